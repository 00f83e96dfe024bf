"""Have a model look for notes that disagree. A finding stands only on two quotes that code has found."""

import json
from contextlib import suppress
from itertools import islice
from typing import Annotated, Any

from pydantic import Field

from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.agent.tool import Tool
from loom.changes.evidence import Quote, cite_all
from loom.core.errors import Refused
from loom.core.result import Json
from loom.features.garden.survey import Survey
from loom.features.search.similar import SimilarNotes
from loom.features.search.tools import FOR_READING
from loom.vault.names import one_line

MOST_NOTES, MOST_FOUND, SHOWN_LENGTH, RELATED = 12, 20, 1500, 3


def report_contradiction(
    session: Session,
    first: Quote,
    second: Quote,
    about: Annotated[str, Field(description="What they disagree on, in a few words.")],
) -> Json:
    """Check two quotes that cannot both be true. Each must be in its note, and neither may be Loom's own text."""
    with session.notes() as notes:
        quotes = cite_all(notes, [first, second], as_evidence=True)
        about = one_line(notes.masked(about), 120)
    if len(quotes) < 2 or quotes[0].quote in quotes[1].quote or quotes[1].quote in quotes[0].quote:
        raise Refused("Those two quotes say the same. Quote the two passages that disagree.")
    shown = [{"path": each.path, "heading": each.heading, "line": each.line, "quote": each.quote} for each in quotes]
    return {"kind": "contradiction", "path": quotes[0].path, "about": about, "quotes": shown}


def find_contradictions(survey: Survey, found: list[Json]) -> None:
    """Run the model, adding to `found` as it goes, so that a run which is cut short keeps what it had."""
    from loom.agent import runner

    def collect(session: Session, **arguments: Any) -> Json:
        finding = report_contradiction(session, **arguments)
        if _places(finding) not in map(_places, found):
            found.append(finding)
        if len(found) >= MOST_FOUND:
            session.outcome = found
        return {"recorded": len(found)}

    if notes := _edited_last(survey):
        tools = [*FOR_READING, Tool.of(report_contradiction).done_by(collect)]
        brief = json.dumps({"edited_last": notes}, ensure_ascii=False)
        runner.run(Session(survey.vault, "lint"), shipped_skill("contradictions"), tools, brief)


def _places(finding: Json) -> set[tuple[str, int]]:
    return {(quote["path"], quote["line"]) for quote in finding["quotes"]}


def _edited_last(survey: Survey) -> list[Json]:
    """List the notes edited last, with the passages most like them, since a contradiction comes in with new text."""
    notes, edited = survey.public, {}
    for note in survey.notes:
        with suppress(OSError):
            edited[note.path] = (survey.vault.root / note.path).stat().st_mtime
    listed: list[Json] = []
    similar = SimilarNotes(notes)
    for path in sorted(edited, key=edited.__getitem__, reverse=True):
        if len(listed) < MOST_NOTES and notes.shows(path) and (note := survey.texts[path]).body.strip():
            text = notes.masked(note.text, path, 0, SHOWN_LENGTH)
            related = [{"path": each.hit.path, "text": each.text} for each in islice(similar.like(path), RELATED)]
            listed.append({"path": path, "text": text, "related": related})
    return listed
