"""The model that reads a message into steps. It sees only what the owner has typed, so no note can steer it."""

import json
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from loom.agent.failures import Inconclusive
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.agent.tool import Arguments
from loom.core.errors import UsageError
from loom.core.result import Json
from loom.core.settings import Settings
from loom.features.conversation import step as kinds
from loom.features.conversation.step import Step
from loom.index.query import require_short
from loom.privacy.gate import Gate
from loom.work import slash

if TYPE_CHECKING:
    from loom.features.conversation.doing import Doing

MOST_TURNS, MOST_STEPS = 3, 20
LONGEST_EARLIER = 300  # a longer thought is likely to have been pasted
NEEDS_TEXT = (
    kinds.ADD,
    kinds.TASK,
    kinds.DONE,
    kinds.MOVE,
    kinds.SET,
    kinds.GENERAL,
    kinds.ASK,
    kinds.CANNOT,
    kinds.SAY,
)


class PlannedStep(Arguments):
    do: Literal[
        "save", "add", "task", "tasks", "done", "move", "set", "keep", "undo", "command",
        "answer", "write", "revise", "general", "ask", "cannot", "say",
    ]  # fmt: skip
    text: Annotated[str, Field(max_length=10_000)] = ""
    note: Annotated[str, Field(max_length=300)] = ""
    under: Annotated[str, Field(max_length=300)] = ""
    key: Annotated[str, Field(max_length=100)] = ""
    due: Annotated[str, Field(max_length=100)] = ""
    new: bool = False
    look: bool = False
    several: bool = False

    def as_step(self) -> Step:
        return Step(**self.model_dump())._replace(key=self.key.strip("/ "))


def plan(doing: "Doing") -> list[Step]:
    from loom.agent import runner  # the SDK takes over a second to import

    vault, settings = doing.request.vault, doing.request.settings
    require_short(doing.text)
    doing.request.progress("Working out what you mean")
    # `evidence_only` keeps the profile notes out of its prompt.
    session = Session(vault, "conversation", subject=doing.id, evidence_only=True)
    with session.notes() as notes:
        notes.require_open()
        brief = {
            "now": f"{doing.request.said_at:%A %Y-%m-%d %H:%M}",
            "commands": {} if doing.only_reads else offered(settings),
            "may_only_read": doing.only_reads,
            "earlier": earlier_messages(doing, notes),
            "message": notes.masked(doing.text),
        }
    prompt = json.dumps({key: value for key, value in brief.items() if value}, ensure_ascii=False)
    limits = runner.Limits(MOST_TURNS, settings.run_seconds, settings.run_budget)
    runner.run(
        session, shipped_skill("plan"), [submit_plan], prompt, doing.model or settings.retrieve_model, limits=limits
    )
    if not isinstance(session.outcome, list):
        raise Inconclusive("The model gave no plan.")
    return session.outcome


def submit_plan(
    session: Session, steps: Annotated[list[PlannedStep], Field(min_length=1, max_length=MOST_STEPS)]
) -> Json:
    """Hand in the steps for the message, in order. Loom carries them out, and tells the owner what happened."""
    planned = [each.as_step() for each in steps]
    for step in planned:
        if step.do == kinds.COMMAND and step.key not in offered(session.settings):
            raise UsageError(f"A command's `key` is one of: {', '.join(offered(session.settings))}.")
        if step.do in NEEDS_TEXT and not step.text.strip():
            raise UsageError(f"`{step.do}` needs `text`.")
    session.outcome = [step._replace(look=False) if step.do in kinds.ONLY_READS else step for step in planned]
    return {"taken": len(planned)}


def offered(settings: Settings) -> dict[str, str]:
    """Describe each command that the model may choose, by its name."""
    choosable = (each for each in slash.offered(settings) if each.op.in_plain_words)
    return {each.name[1:]: f"{each.takes}: {each.op.summary}".strip(": ") for each in choosable}


def earlier_messages(doing: "Doing", notes: Gate) -> list[Json]:
    """List the owner's earlier messages, but for those that went into a note which is private or has gone."""
    listed = []
    for said in doing.thread.turns:
        is_pasted = len(said.message) > LONGEST_EARLIER and any(each["do"] == kinds.SAVE for each in said.did)
        is_shown = not is_pasted and notes.shows_message(said.message) and all(map(notes.shows, said.kept_in))
        outcomes = [{key: each[key] for key in ("do", "outcome")} for each in said.did]
        listed.append({"message": said.message, "steps": said.did} if is_shown else {"steps": outcomes})
    return listed
