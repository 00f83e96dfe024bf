"""The tools with which a model hands in an answer, or says that the notes have none."""

from typing import Annotated

from pydantic import Field

from loom.agent.session import Session
from loom.changes.evidence import Quote
from loom.core.errors import Refused
from loom.core.result import Json
from loom.features.ask.answer import Answer, file_gap, record_answer, record_question
from loom.features.ask.checks import checked_answer, proved_answer
from loom.features.search.tools import FOR_READING
from loom.operation.conversation import GAP


def submit_answer(
    session: Session,
    answer: Annotated[str, Field(pattern=r"\S", description="The answer. It says only what the quotes support.")],
    citations: Annotated[list[Quote], Field(min_length=1, max_length=20)],
) -> Json:
    """Hand in an answer.

    Code checks each quote against its note, and refuses the answer if one is not there, if it drops or adds a denial,
    or if it takes nothing from its quotes.
    """
    session.progress("Checking the quotes")
    check = proved_answer if session.evidence_only else checked_answer
    try:
        with session.notes() as notes:
            checked = check(notes, answer, citations, session.question)
    except Refused as fault:
        session.refusals += 1
        if session.refusals == 1:
            chance = "" if session.hosted else " You may correct this once."
            raise Refused(f"{fault}{chance} If no note says it, do not claim it.") from None
        session.outcome = fault
        raise
    session.outcome = checked
    return checked.as_json()


def report_gap(
    session: Session,
    question: Annotated[
        str, Field(pattern=r"\S", max_length=2000, description="The question, worded to stand on its own.")
    ],
) -> Json:
    """Say that the notes do not hold the answer, which files a complaint for the builder.

    Search thoroughly first.
    """
    if session.hosted:
        id = record_question(session.vault, question)
        return record_answer(session.vault, file_gap(session.vault, question, by_model=True)._replace(id=id)).as_json()
    session.outcome = Answer(GAP, question)
    return {"status": GAP}


FOR_ANSWERING = (*FOR_READING, submit_answer, report_gap)
