"""What a model proposes to remember of one stretch of a conversation."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from loom.agent.tool import Arguments
from loom.features.memory.insights.insight import Level

Quote = Annotated[str, Field(pattern=r"\S", max_length=2000, description="The owner's sentence, copied exactly.")]
Sentence = Annotated[str, Field(pattern=r"\w", max_length=200)]


class NewInsight(Arguments):
    title: Sentence
    quote: Quote
    description: str = Field(default="", max_length=1000)
    type: Literal["decision", "action_item", "note", "preference", "relationship", "event"] = "note"
    importance: Level = "medium"
    urgency: Level = "low"
    people: list[Sentence] = Field(default=[], max_length=10)
    valid_from: date | None = Field(default=None, description="Default: the day it was said.")
    valid_until: date | None = Field(default=None, description="The first day on which it no longer holds.")
    subject: str = Field(default="", max_length=80, description="What has one value at a time, such as `home town`.")
    replaces: str = Field(default="", max_length=40, description="The id of the current insight that it contradicts.")


class LastingFact(Arguments):
    note: Literal["profile", "projects"]
    text: Sentence
    quote: Quote
    replaces: str = Field(default="", max_length=200, description="One of that note's `replaceable` facts, exactly.")


class CheckpointUpdate(Arguments):
    path: str = Field(max_length=500)
    text: Sentence
    quote: Quote


class MemoryPlan(Arguments):
    title: str = Field(default="", max_length=80, description="Of the episode.")
    summary: str = Field(default="", max_length=3000, description="Empty: nothing here is worth an episode.")
    insights: list[NewInsight] = Field(default=[], max_length=12)
    lasting: list[LastingFact] = Field(default=[], max_length=6)
    checkpoints: list[CheckpointUpdate] = Field(default=[], max_length=4)
