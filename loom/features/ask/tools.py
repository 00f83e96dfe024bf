"""The tools with which a model hands in an answer, or says that the notes have none."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Arguments
from loom.changes.evidence import Quote
from loom.core.errors import Refused, UsageError
from loom.core.result import Json
from loom.features.ask.answer import Answer, file_gap, record_answer, record_question
from loom.features.ask.checks import CheckedAnswer, checked_answer, proved_answer
from loom.features.query.ops import query
from loom.features.query.reading import read_all
from loom.features.search.tools import FOR_READING
from loom.operation.conversation import GAP
from loom.query import kept


class Statement(Arguments):
    sql: str


def submit_answer(
    session: Session,
    answer: Annotated[
        str, Field(pattern=r"\S", max_length=20_000, description="The answer. It says only what is cited.")
    ],
    citations: Annotated[Sequence[Quote], Field(max_length=20)] = (),
    queries: Annotated[
        Sequence[str | Statement], Field(max_length=10, description="SQL for each figure or list that is worked out.")
    ] = (),
) -> Json:
    """Hand in an answer.

    Code checks each quote against its note, runs each query again, and checks each sentence against them: its numbers,
    dates, names and denials. If Loom has a model, that then judges whether each sentence follows.
    """
    statements = [each if isinstance(each, str) else each.sql for each in queries]
    if not (citations or statements):
        raise UsageError("An answer needs `citations`, `queries` or both.")
    session.progress("Checking the quotes")
    return hand_in(session, _checked(session, answer, citations, statements))


def hand_in(session: Session, checked: CheckedAnswer) -> Json:
    """End the run with what stands of a text, once the model has had one chance to correct the rest."""
    left, faults = checked
    if left:
        _keep_rows(session, left)
    if faults:
        session.refusals += 1
        if session.refusals == 1:
            session.last_resort = partial(setattr, session, "outcome", left)
            chance = "" if session.hosted else " You may correct this once."
            raise Refused(f"{faults}{chance} If no note says it, do not claim it.")
    session.outcome = left
    if not left and session.last_resort:
        session.last_resort()  # what stood of the first try
    if not isinstance(session.outcome, Answer):
        session.outcome = refusal = Refused(faults)
        raise refusal
    return session.outcome.as_json()


def _checked(session: Session, answer: str, quotes: Sequence[Quote], statements: Sequence[str]) -> CheckedAnswer:
    if not session.evidence_only:
        return checked_answer(session, answer, quotes, statements)
    try:
        return CheckedAnswer(proved_answer(session, answer, quotes, session.question, statements), "")
    except Refused as fault:
        return CheckedAnswer(None, str(fault))


def _keep_rows(session: Session, answer: Answer) -> None:
    """Keep the rows behind each figure, for `loom rows`."""
    for cited in answer.queries:
        rows = [row[:3] for row in cited.rests_on]
        with suppress(OSError):  # the answer is still worth showing
            record = {"sql": cited.sql, "paths": cited.paths, "rows": rows, "by_loom": cited.by_loom}
            kept.keep(session.vault, kept.CITED, cited.id, record)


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


FOR_ANSWERING = (*FOR_READING, query, read_all, submit_answer, report_gap)
