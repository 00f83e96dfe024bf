"""The tools with which a model reads the vault and hands in an answer."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Json, Tool
from loom.changes.evidence import Quote
from loom.core.errors import Refused, UsageError
from loom.features.ask.answer import Answer
from loom.features.ask.checks import checked_answer, proved_answer
from loom.features.ask.retrieve import file_gap, record_answer, record_question
from loom.features.search import ops as search_ops
from loom.index.scores import Match
from loom.operation.conversation import GAP
from loom.privacy.gate import Gate
from loom.vault.authorship import wholly_by_loom

PAGE_BYTES = 24_000  # above about 50 KB the SDK hands the model a file path instead of the result
QUERY = (
    'Words, or a whole question. It may name a time ("last week", "March 2025"), and filter with tag:x, path:x, '
    '[property:value] and "exact phrase".'
)
NotePath = Annotated[str, Field(description="A note's path, name or [[link]].")]


def passages_for(notes: Gate, query: str, limit: int = 8) -> list[Json]:
    return [as_passage(match) for match in notes.search(query, limit)]


def as_passage(match: Match) -> Json:
    validity = {"validity": match.validity} if match.validity else {}
    return {**match.hit._asdict(), "snippet": match.text or match.hit.snippet, **validity}


def search(
    session: Session,
    query: Annotated[str, Field(description=QUERY)],
    limit: Annotated[int, Field(ge=1, le=25)] = 8,
) -> Json:
    """Search the notes.

    Gives the best passage of each matching note, best first, in text that you can quote.
    A hit may be merely the nearest thing, and a note may say more than its passage. A "quoted word" must occur."""
    session.progress(f"Searching for {query}")
    with session.notes() as notes:
        return {"hits": passages_for(notes, query, limit)}


def read(
    session: Session,
    path: NotePath,
    offset: Annotated[int, Field(ge=0, description="Where to go on from: an earlier `next_offset`.")] = 0,
    line: Annotated[int, Field(ge=0, description="Or the line to start at, such as a search hit's.")] = 0,
) -> Json:
    """Read a note.

    A long one comes in pages. `version` is what an edit to this note must present."""
    with session.notes() as notes:
        note = notes.read(path)
        start = offset or sum(len(text) + 1 for text in note.text.split("\n")[: max(0, line - 1)])
        if start > len(note.text):
            raise UsageError(f"{note.path} is not that long. Read it from the start.")
        end = start + len(note.text[start : start + PAGE_BYTES].encode()[:PAGE_BYTES].decode(errors="ignore"))
        session.progress(f"Reading {note.path}")
        session.versions[note.path] = note.version
        return {
            "path": note.path,
            "version": note.version,
            "written_by_loom": wholly_by_loom(note),
            "text": notes.masked(note.text, note.path, start, end),
            "next_offset": end if end < len(note.text) else None,
        }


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


FOR_READING: tuple[Tool | Callable[..., Any], ...] = (search, read, search_ops.links)
FOR_ANSWERING = (*FOR_READING, submit_answer, report_gap)
