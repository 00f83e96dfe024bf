"""The tools with which a model searches and reads the vault."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Tool
from loom.core.errors import UsageError
from loom.core.feature import Hook
from loom.core.registry import hooked
from loom.core.result import Json
from loom.features.search.ops import links
from loom.features.search.pages import HitPage, LineHit, page_of
from loom.index.scores import Match
from loom.privacy.gate import Gate
from loom.vault.authorship import wholly_by_loom
from loom.vault.note import Note

PAGE_BYTES = 24_000  # above about 50 KB the SDK hands the model a file path instead of the result
FOR_OWN_RUNS, FOR_HOSTS = 2000, 8000  # the characters of a search's result; a host's hits are wordier
QUERY = (
    'Words, or a whole question. It may name a time ("last week", "mid-March", "10 November"). Filters: tag:x, '
    "path:x (several are alternatives), date:2025-06-07, date:2025-06, date:2025-06-01..2025-06-07, [property:value], "
    '[rating:>=7] and "exact phrase". A date with no other word lists all lines of that time in order.'
)
NotePath = Annotated[str, Field(description="A note's path, name or [[link]].")]


def passages_for(notes: Gate, query: str, limit: int = 8) -> list[Json]:
    return [as_passage(match) for match in notes.search(query, limit)]


def as_passage(match: Match) -> Json:
    validity = {"validity": match.validity} if match.validity else {}
    return {**match.hit._asdict(), "snippet": match.text or match.hit.snippet, **validity}


def first_look(session: Session, notes: Gate, question: str) -> Json:
    """Search for a question as Loom's own runs do."""
    return _result(session, page_of(notes, question, characters=FOR_OWN_RUNS))


def search(
    session: Session,
    query: Annotated[str, Field(description=QUERY)],
    limit: Annotated[int, Field(ge=0, le=100, description="At most this many hits. 0 gives as many as fit.")] = 0,
    offset: Annotated[int, Field(ge=0, description="How many hits to skip: those that you have seen.")] = 0,
) -> Json:
    """Search the notes for sentences, list items and table rows, best first.

    A hit has its path, its line, its date if the path lacks it, and text that you can quote. … marks a cut, which
    `read` with `line` and `lines` fills. A hit may be merely the nearest thing. `more` counts the hits after these,
    and with `uncounted` there are still others."""
    session.progress(f"Searching for {query}")
    shown_as, characters = (LineHit.as_object, FOR_HOSTS) if session.hosted else (LineHit.as_text, FOR_OWN_RUNS)
    with session.notes() as notes:
        page = page_of(notes, query, offset=offset, limit=limit or None, characters=characters, shown_as=shown_as)
    return _result(session, page)


def _result(session: Session, page: HitPage) -> Json:
    hits = [hit.as_object() if session.hosted else _unless_shown(session, hit) for hit in page.hits]
    return {"hits": hits, "more": page.more} | ({} if page.is_counted else {"uncounted": True})


def _unless_shown(session: Session, hit: LineHit) -> str:
    """Give only the place of a hit whose words the run has had already."""
    place = f"{hit.path}:{hit.line}"
    if hit.snippet and hit.snippet.strip("…") in session.shown_hits.get(place, ""):
        return f"{place} (as before)"
    session.shown_hits[place] = f"{session.shown_hits.get(place, '')}\n{hit.snippet}"
    return hit.as_text()


def read(
    session: Session,
    path: NotePath,
    offset: Annotated[int, Field(ge=0, description="Where to go on from: an earlier `next_offset`.")] = 0,
    line: Annotated[int, Field(ge=0, description="Or the line to start at, such as a search hit's.")] = 0,
    lines: Annotated[int, Field(ge=0, description="Read only this many lines.")] = 0,
) -> Json:
    """Read a note, or a .base file. A base, also one in a note, comes as its rows.

    A long one comes in pages. `version` is what an edit to this note must present."""
    with session.notes() as notes:
        if other_file := _added_by_features(notes, path):
            return other_file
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
            **({} if offset or lines else _added_by_features(notes, note)),
        }


def _added_by_features(notes: Gate, wanted: str | Note) -> Json:
    found = (add(notes, wanted) for add in hooked(Hook.READING, notes.vault.settings))
    return {name: value for each in found for name, value in each.items()}


FOR_READING: tuple[Tool | Callable[..., Any], ...] = (search, read, links)
