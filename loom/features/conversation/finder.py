"""The model that looks a step's details up in the notes. It can only fill in the step that the owner asked for."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from loom.agent.failures import Inconclusive
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.agent.tool import Tool
from loom.core.errors import UsageError
from loom.core.result import Json
from loom.features.ask import agent
from loom.features.conversation import step as kinds
from loom.features.conversation.planner import MOST_STEPS, PlannedStep
from loom.features.conversation.reader import LONGEST_QUESTION_BACK, informing_tools, with_tools
from loom.features.conversation.step import Step
from loom.features.conversation.wording import as_typed, own_texts
from loom.features.query.ops import query
from loom.features.search.tools import read, search
from loom.when import MONTHS, WEEKDAYS

if TYPE_CHECKING:
    from loom.features.conversation.doing import Doing

HAS_WORDS_TO_WRITE = (kinds.ADD, kinds.TASK, kinds.SET)
LONGEST_VALUE = 200


@dataclass
class FindRun(Session):
    asked: Step = Step("")  # noqa: RUF009 - it is a tuple
    said: str = ""  # all that the owner has typed lately


def find(doing: "Doing", step: Step) -> Json:
    """Give the `steps` as they are filled in, or a `question` for the owner, and the notes that were `read`."""
    request = doing.request
    said = "\n".join([doing.text, *(each.message for each in doing.thread.turns)])
    session = FindRun(request.vault, "conversation", subject=doing.id, progress=request.progress, asked=step, said=said)
    tools: list[Tool | Callable[..., Any]] = [search, read, query, *informing_tools(session), submit_steps]
    model = doing.model or request.settings.retrieve_model
    skill = with_tools(shipped_skill("find"), tools)
    agent.converse(session, skill, tools, doing.text, doing.history(), model, step=step.as_json())
    if not isinstance(session.outcome, dict):
        raise Inconclusive("The model did not say what it found.")
    return {**session.outcome, "read": sorted(session.caller.read)}


def submit_steps(
    session: FindRun,
    steps: Annotated[tuple[PlannedStep, ...], Field(max_length=MOST_STEPS)] = (),
    question: Annotated[str, Field(max_length=LONGEST_QUESTION_BACK, description="In place of steps.")] = "",
) -> Json:
    """Hand in the step with its details, or a question for the owner. With neither, nothing fits."""
    if steps[1:] and not session.asked.several:
        raise UsageError("The owner asked for one thing. Give one step, or ask which they mean.")
    filled = [] if question else [_filled(session, each.as_step()) for each in steps]
    session.outcome = {"steps": [each.as_json() for each in filled], "question": question.strip()}
    return {"taken": len(filled)}


def _filled(session: FindRun, found: Step) -> Step:
    asked = session.asked
    if found.do != asked.do:
        raise UsageError(f"The owner asked for `{asked.do}`, so only that can be done.")
    step = found._replace(key=asked.key or found.key, due=asked.due or found.due)
    if asked.do in HAS_WORDS_TO_WRITE and not asked.look:
        step = step._replace(text=asked.text)  # only the place was missing
    if step.do == kinds.SET:
        step = step._replace(new=asked.new)
    elif step.new and _new_words(session, step.note.rpartition("/")[2].removesuffix(".md")):
        raise UsageError("A new note has to be named in the owner's words.")
    if _new_words(session, step.under) and not _has_heading(session, step):
        raise UsageError("`under` has to be a heading of the note at that path, or in the owner's words.")
    if step.do == kinds.SET and len(step.text) > LONGEST_VALUE:
        raise UsageError(f"A value that you work out can have {LONGEST_VALUE} characters at most.")
    if step.do in (kinds.ADD, kinds.TASK) and step.text != asked.text and not _is_copied(session, step.text):
        raise UsageError("Copy each line of `text` exactly from the owner's message or from a note that you have seen.")
    if step.do == kinds.COMMAND and step.key != "file" and (words := _new_words(session, step.text)):
        raise UsageError(f"Keep to the owner's words, and add only dates and times. Leave out: {', '.join(words)}.")
    return step


def _new_words(session: FindRun, text: str) -> list[str]:
    known = {*re.findall(r"\w+", f"{session.said} {session.asked.text} {session.asked.note}".lower())}
    return sorted(set(re.findall(r"[^\W\d_]{3,}", text.lower())).difference(known, MONTHS, WEEKDAYS))


def _is_copied(session: FindRun, text: str) -> bool:
    """A model's own sentences would be claims, and those have to be checked, as a draft is."""
    with session.notes() as notes:
        return bool(as_typed(text, [session.said, *own_texts(notes, session.caller.read).values()]))


def _has_heading(session: FindRun, step: Step) -> bool:
    with session.notes() as notes:
        return bool(as_typed(step.under.lstrip("# "), own_texts(notes, [step.note]).values()))
