"""The retrieve agent: a model that starts from the best passages and reads on as it sees fit."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from loom.agent import runner
from loom.agent.failures import Inconclusive
from loom.agent.session import Session
from loom.agent.skill import Skill, shipped_skill
from loom.agent.tool import Tool
from loom.core.errors import LoomError
from loom.features.ask import tools
from loom.features.ask.answer import Answer
from loom.features.ask.history import shown_turns
from loom.features.query.ops import on_tables
from loom.features.search.tools import first_look
from loom.operation.conversation import MOST_EXCHANGES, Exchange
from loom.privacy.gate import Gate
from loom.query.picture import picture_of

FOR_A_PROOF = (
    "Cite only the owner's own words. Where Loom wrote a passage, follow its link and quote the source. "
    "Answer in one or two sentences that keep to the language, words, names and numbers of your quotes."
)


def ask_model(session: Session, question: str, history: Sequence[Exchange] = ()) -> Answer:
    """Get an answer with checked quotes, or a gap that is not yet filed and whose text restates the question."""
    model = session.vault.settings.retrieve_model
    converse(session, shipped_skill("retrieve"), tools.FOR_ANSWERING, question, history[-MOST_EXCHANGES:], model)
    return answer_of(session)


def converse(
    session: Session,
    skill: Skill,
    offered: Sequence[Tool | Callable[..., Any]],
    question: str,
    history: Sequence[Exchange],
    model: str,
    **more: object,
) -> None:
    session.question = question
    with session.notes() as notes:
        brief = {
            "today": f"{session.vault.now():%A %Y-%m-%d}",
            **more,
            "vault": _picture(session, notes),
            "earlier_turns": shown_turns(notes, history),
            "passages": first_look(session, notes, question),
            "question": notes.masked(question),
        }
    session.progress("Reading the best passages")
    prompt = json.dumps(
        {key: value for key, value in brief.items() if value},
        ensure_ascii=False,
        separators=(",", ":"),
    )
    if session.evidence_only:
        prompt += f"\n\n{FOR_A_PROOF}"
    runner.run(session, skill, offered, prompt, model)


def answer_of(session: Session) -> Answer:
    if isinstance(session.outcome, Answer):
        return session.outcome
    if session.refusals:
        raise Inconclusive(
            "Your notes did not bear the model's answer out, so it was withheld. Ask again in other words."
        )
    raise Inconclusive("The model gave no quotes to check, so its answer was withheld. Ask again.")


def _picture(session: Session, notes: Gate) -> dict[str, str]:
    """Most questions need no tables, so a fault in them is left for a query to report."""
    try:
        return on_tables(session, notes, lambda engine: picture_of(engine.database))
    except LoomError:
        return {}
