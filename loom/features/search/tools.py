"""The tools with which a model searches and reads the vault."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Tool
from loom.core.errors import UsageError
from loom.core.result import Json
from loom.features.search.ops import links
from loom.index.scores import Match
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
    lines: Annotated[int, Field(ge=0, description="Read only this many lines.")] = 0,
) -> Json:
    """Read a note.

    A long one comes in pages. `version` is what an edit to this note must present."""
    with session.notes() as notes:
        note = notes.read(path)
        start = offset or sum(len(text) + 1 for text in note.text.split("\n")[: max(0, line - 1)])
        if start > len(note.text):
            raise UsageError(f"{note.path} is not that long. Read it from the start.")
        end = start + len(note.text[start : start + PAGE_BYTES].encode()[:PAGE_BYTES].decode(errors="ignore"))
        if lines:
            end = min(end, start + sum(len(text) + 1 for text in note.text[start:end].split("\n")[:lines]))
        session.progress(f"Reading {note.path}")
        session.versions[note.path] = note.version
        return {
            "path": note.path,
            "version": note.version,
            "written_by_loom": wholly_by_loom(note),
            "text": notes.masked(note.text, note.path, start, end),
            "next_offset": end if end < len(note.text) else None,
        }


FOR_READING: tuple[Tool | Callable[..., Any], ...] = (search, read, links)
