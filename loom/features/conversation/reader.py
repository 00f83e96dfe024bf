"""The model that answers and writes from the notes. It has no tool that changes anything."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from pydantic import Field

from loom.agent.session import Session
from loom.agent.skill import Skill, shipped_skill
from loom.agent.tool import Tool
from loom.changes.evidence import Quote
from loom.core import registry
from loom.core.errors import NotFound, UsageError
from loom.core.result import Json
from loom.features.ask import agent, tools
from loom.features.ask.answer import Answer, file_gap, record_answer, record_question
from loom.features.ask.checks import checked_draft
from loom.features.conversation import drafts
from loom.features.conversation.step import ANSWER, REVISE, Step
from loom.features.memory.schemas.sets import recalled_for_prompt
from loom.index.query import require_short
from loom.operation.conversation import GAP, MOST_EXCHANGES
from loom.operation.request import call

if TYPE_CHECKING:
    from loom.features.conversation.doing import Doing

LONGEST_QUESTION_BACK = 400
HANDED_BACK = "handed back"


class QuestionBack(NamedTuple):
    question: str


@dataclass
class ReadingRun(Session):
    looked_up: dict[str, str] = field(default_factory=dict)  # the results of the informing tools, by call
    drawn_on: set[str] = field(default_factory=set)  # the notes that those name
    earlier: dict[str, Any] | None = None  # the last draft or answer, if that may be shown


def read(doing: "Doing", step: Step, question: str, *, may_hand_back: bool) -> Answer | QuestionBack | None:
    """Get a checked answer or draft, or a question back. A gap is filed here. None means that it was handed back."""
    request, vault, history = doing.request, doing.request.vault, doing.history()
    require_short(question)
    request.progress("Searching your notes")
    session = ReadingRun(vault, "retrieve", subject=doing.id, reply_to=request.reply_to, progress=request.progress)
    with session.notes() as notes:
        notes.require_open()
        about_them = recalled_for_prompt(notes)
        if step.do == REVISE:
            session.earlier = drafts.if_public(notes, doing.written)
            if not session.earlier:
                raise NotFound("There is no draft to work on. Ask for one first.")
    at_hand: list[Tool | Callable[..., Any]] = [*tools.FOR_ANSWERING, *informing_tools(session), submit_draft, ask_back]
    if may_hand_back:
        at_hand.append(hand_back)
    own = with_tools(shipped_skill("chat"), at_hand)
    agent.converse(
        session,
        own._replace(prompt=f"{shipped_skill('retrieve').prompt}\n\n{own.prompt}"),
        at_hand,
        f"{session.earlier['asked']}\n{question}" if session.earlier else question,
        history[-MOST_EXCHANGES:],
        doing.model or vault.settings.retrieve_model,
        time=f"{request.said_at:%H:%M}",
        memory=about_them,
        asked_in_note=request.asked_in,
        wants="a draft" if step.do != ANSWER else "",
        last_draft=session.earlier and {key: session.earlier[key] for key in ("text", "citations", "queries")},
    )
    if session.outcome == HANDED_BACK:
        return None
    if isinstance(session.outcome, QuestionBack):
        request.caller.read.update(session.caller.read)
        return session.outcome
    answer = agent.answer_of(session)
    record_question(vault, question, doing.id, request.asked_in)
    if answer.status == GAP:
        # A follow-up such as "and hers?" would mean nothing to the builder, so the model's full wording is filed.
        filed = answer.answer if history else question
        by_model = bool(request.asked_in) or not doing.owners_spelling(filed)  # a line in a note may have been clipped
        answer = file_gap(vault, filed, by_model=by_model, key=doing.id, asked_in=request.asked_in)
    return record_answer(vault, answer._replace(id=doing.id))


def with_tools(skill: Skill, at_hand: Sequence[Tool | Callable[..., Any]]) -> Skill:
    """Give a skill the tools of this run, which depend on the message and on what is switched on."""
    return skill._replace(tools=tuple(Tool.of(each).name for each in at_hand))


def informing_tools(session: Session) -> list[Tool]:
    """List the features' tools that tell of tasks, events and people."""
    declared = (op for op in registry.operations() if op.informs and session.settings.is_on(*op.switch))
    return [_noting(Tool(op.load(), op)) for op in declared]


def _noting(tool: Tool) -> Tool:
    """Keep what the tool gives, so that the referee can hold a draft against it."""

    def noted(session: Session, **arguments: Any) -> Json:
        before, session.caller.read = session.caller.read, set()
        try:
            result = call(tool.function, session, arguments)
            data = result.json() if result else {}
            if isinstance(session, ReadingRun):
                session.looked_up[f"{tool.name} {json.dumps(arguments)}"] = json.dumps(data, ensure_ascii=False)
                session.drawn_on.update(path for path in session.caller.read if path in str(data))
            return data
        finally:
            session.caller.read |= before

    return tool.done_by(noted)


def submit_draft(
    session: ReadingRun,
    title: Annotated[str, Field(pattern=r"\w", max_length=80, description="A name for it, should it be saved.")],
    text: Annotated[str, Field(pattern=r"\S", max_length=20_000, description="Markdown, with [1] after each fact.")],
    citations: Annotated[Sequence[Quote], Field(max_length=40)] = (),
    queries: Annotated[Sequence[str], Field(max_length=10)] = (),
) -> Json:
    """Hand in a draft, a summary, a brief or a review. When you revise one, leave out `citations` to keep its own."""
    session.progress("Checking the quotes")
    earlier = session.earlier or {}
    if not (citations or queries):
        citations, queries = [Quote(**each) for each in earlier.get("citations", ())], earlier.get("queries", ())
    looked_up = {**earlier.get("looked_up", {}), **session.looked_up}
    checked = checked_draft(session, text, citations, queries, looked_up)
    if checked.answer:
        drawn_on = sorted({*earlier.get("drawn_on", ()), *session.drawn_on})
        checked = checked._replace(answer=checked.answer._replace(title=title, looked_up=looked_up, drawn_on=drawn_on))
    return tools.hand_in(session, checked)


def ask_back(session: Session, question: Annotated[str, Field(max_length=LONGEST_QUESTION_BACK)]) -> Json:
    """Ask the owner which of several things they mean. This ends your turn."""
    if not question.rstrip().endswith(("?", "？", "؟")):
        raise UsageError("That has to be a question, and end in a question mark.")
    session.outcome = QuestionBack(question.strip())
    return {"asked": True}


def hand_back(session: Session) -> Json:
    """Say that the message is no question about the notes. Loom then deals with it. This ends your turn."""
    session.outcome = HANDED_BACK
    return {"taken": True}
