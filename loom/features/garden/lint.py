"""What is amiss in the vault, found with no model."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from loom.changes.evidence import stale_supports
from loom.features.garden import leftovers
from loom.features.garden.broken import broken_links
from loom.features.garden.frontmatter import faults_in
from loom.features.garden.references import LINK_FORMS
from loom.features.garden.survey import Survey
from loom.features.garden.twins import Twins, twins_among
from loom.vault import markdown
from loom.vault.names import SYNC_CONFLICT, is_under, stem
from loom.when.dates import day_in

Finding = dict[str, Any]
MERGE_MARKS = re.compile(r"^<{7} .*\n(?:(?![<=]{7}).*\n)*+={7}\r?\n(?:(?![<>]{7}).*\n)*+>{7} ", re.MULTILINE)
WEEK_OR_MONTH = re.compile(r"\d{4}-(?:W\d\d?|\d\d|Q\d)")


def lint(survey: Survey) -> list[Finding]:
    """Each finding has a `kind` and a `path`."""
    return [{"kind": kind, **finding} for kind, check in CHECKS.items() for finding in check(survey)]


def is_dated(path: str) -> bool:
    """A daily note is found by its date, so it needs no link, and one is much like the next."""
    name = stem(path)
    return bool(WEEK_OR_MONTH.fullmatch(name) or (day_in(name, True) and len(re.findall(r"[^\W\d_]+", name)) <= 3))


def duplicates(survey: Survey) -> Iterator[Twins]:
    templates = (note for path, note in survey.texts.items() if path in survey.templates)
    notes = (note for note in survey.notes if survey.shows(note.path) and not note.get("excalidraw-plugin"))
    return twins_among(notes, templates)


def _unreadable(survey: Survey) -> Iterator[Finding]:
    with_properties = {note.path for note in survey.notes}
    others = {
        path: why
        for path, why in survey.index.problems().items()
        if path in survey.texts and path not in with_properties
    }
    for path, why in (others | survey.unreadable).items():
        is_reported_otherwise = path in survey.templates or SYNC_CONFLICT.search(path)
        # What cannot be read may well be private.
        if survey.for_owner and survey.is_tended(path) and not is_reported_otherwise:
            yield {"path": path, "problem": why}


def _conflicts(survey: Survey) -> Iterator[Finding]:
    yield from (copy._asdict() for copy in leftovers.conflict_copies(survey))
    for note in survey.notes:
        marks = "<<<<<<< " in note.text and MERGE_MARKS.search(markdown.blank(note.text, "fence"))
        if marks and survey.shows(note.path):
            yield {"path": note.path, "line": note.line_at(marks.start()), "problem": "it has git's conflict marks"}


def _frontmatter(survey: Survey) -> Iterator[Finding]:
    for note in (note for note in survey.notes if survey.shows(note.path)):
        yield from ({"path": note.path, "line": line, "problem": problem} for line, problem in faults_in(note))


def _stale(survey: Survey) -> Iterator[Finding]:
    for support in stale_supports(survey.index):
        note = survey.texts.get(support.path) if survey.shows(support.path) else None
        if note and not any(start <= support.mark[0] <= end for start, end in survey.withheld_spans(note)):
            yield {"path": support.path, "line": support.line, "source": support.target}


def _duplicates(survey: Survey) -> Iterator[Finding]:
    for paths, similarity in duplicates(survey):
        yield {"path": paths[0], "twins": paths[1:], "similarity": similarity}


def _orphans(survey: Survey) -> Iterator[Finding]:
    """As in Obsidian's graph: no link leads in, and none leads out."""
    empty, inbox = set(leftovers.empty_notes(survey)), survey.vault.layout["inbox"]
    daily = survey.vault.obsidian().read("daily-notes").get("folder")
    unlinked_by_nature = [inbox, *([daily.strip("/")] if isinstance(daily, str) and daily.strip("/") else [])]
    for path in (note.path for note in survey.owners_notes if note.path not in empty):
        has_links = path in survey.backlinks or any(each.form in LINK_FORMS for each in survey.references[path])
        if not (has_links or is_dated(path) or any(is_under(path, folder) for folder in unlinked_by_nature)):
            yield {"path": path}


CHECKS: dict[str, Callable[[Survey], Iterator[Finding]]] = {
    "unreadable": _unreadable,
    "conflict": _conflicts,
    "frontmatter": _frontmatter,
    "broken_link": lambda survey: (link._asdict() for link in broken_links(survey)),
    "stale": _stale,
    "duplicate": _duplicates,
    "empty": lambda survey: ({"path": path} for path in leftovers.empty_notes(survey)),
    "unused_attachment": lambda survey: ({"path": path} for path in leftovers.unused_attachments(survey)),
    "orphan": _orphans,
}


def counts_of(findings: list[Finding]) -> dict[str, int]:
    kinds = [finding["kind"] for finding in findings]
    return {kind: kinds.count(kind) for kind in dict.fromkeys([*CHECKS, *kinds])}
