"""Find what is amiss in the vault, with no model, and word it for the owner."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from loom.changes.evidence import stale_supports
from loom.core.result import bold, dim, note_link
from loom.core.wording import plural
from loom.features.garden import leftovers
from loom.features.garden.broken_links import ALIAS, broken_links
from loom.features.garden.duplicates import Duplicates, duplicates_among
from loom.features.garden.references import LINK_FORMS
from loom.features.garden.survey import Survey
from loom.vault import markdown
from loom.vault.names import SYNC_CONFLICT, fold, is_under, one_line, stem
from loom.vault.note import Note
from loom.vault.properties import BLOCK, ENTRY, TEMPLATE_CODE, parse
from loom.when.dates import day_in

PLURALS = {"tag": "tags", "alias": "aliases", "cssclass": "cssclasses"}
OPENING = re.compile(r"---[ \t]*\r?\n[\w -]{1,40}:(?=\s)")
Fault = dict[str, Any]
MERGE_MARKS = re.compile(r"^<{7} .*\n(?:(?![<=]{7}).*\n)*+={7}\r?\n(?:(?![<>]{7}).*\n)*+>{7} ", re.MULTILINE)
WEEK_OR_MONTH = re.compile(r"\d{4}-(?:W\d\d?|\d\d|Q\d)")
HEADINGS = {
    "contradiction": "Contradictions",
    "unreadable": "Files that Loom cannot read",
    "conflict": "Sync conflicts",
    "frontmatter": "Properties that Obsidian cannot use",
    "mendable": "Broken links with a likely target",
    "stale": "Loom's text whose source has changed",
    "duplicate": "Duplicates",
    "empty": "Empty notes",
    "unused_attachment": "Unused attachments",
    "missing": "Missing attachments",
    "broken_link": "Links to notes that do not exist",
    "orphan": "Orphans, with no link in or out",
}


def find_faults(survey: Survey) -> list[Fault]:
    """Run every check. Each fault has a `kind` and a `path`."""
    return [{"kind": kind, **fault} for kind, check in CHECKS.items() for fault in check(survey)]


def is_dated(path: str) -> bool:
    """Whether a note is named for a day, week or month. It then needs no link, and is much like the next."""
    name = stem(path)
    return bool(WEEK_OR_MONTH.fullmatch(name) or (day_in(name, True) and len(re.findall(r"[^\W\d_]+", name)) <= 3))


def duplicates(survey: Survey) -> Iterator[Duplicates]:
    templates = (note for path, note in survey.texts.items() if path in survey.templates)
    notes = (note for note in survey.notes if survey.shows(note.path) and not note.get("excalidraw-plugin"))
    return duplicates_among(survey.vault, notes, templates)


def _unreadable(survey: Survey) -> Iterator[Fault]:
    with_properties = {note.path for note in survey.notes}
    others = {
        path: why
        for path, why in survey.index.problems().items()
        if path in survey.texts and path not in with_properties
    }
    for path, why in (others | survey.unreadable).items():
        is_reported_otherwise = path in survey.templates or SYNC_CONFLICT.search(path)
        # What cannot be read may well be private.
        if survey.caller.sees_private and survey.is_tended(path) and not is_reported_otherwise:
            yield {"path": path, "problem": why}


def _conflicts(survey: Survey) -> Iterator[Fault]:
    yield from (copy._asdict() for copy in leftovers.conflict_copies(survey))
    for note in survey.notes:
        marks = "<<<<<<< " in note.text and MERGE_MARKS.search(markdown.blank(note.text, "fence"))
        if marks and survey.shows(note.path):
            yield {"path": note.path, "line": note.line_at(marks.start()), "problem": "it has git's conflict marks"}


def _frontmatter(survey: Survey) -> Iterator[Fault]:
    for note in (note for note in survey.notes if survey.shows(note.path)):
        yield from ({"path": note.path, "line": line, "problem": problem} for line, problem in _property_faults(note))


def _stale(survey: Survey) -> Iterator[Fault]:
    for support in stale_supports(survey.index):
        note = survey.texts.get(support.path) if survey.shows(support.path) else None
        if note and not any(start <= support.mark[0] <= end for start, end in survey.withheld_spans(note)):
            yield {"path": support.path, "line": support.line, "source": support.target}


def _duplicates(survey: Survey) -> Iterator[Fault]:
    for paths, similarity in duplicates(survey):
        yield {"path": paths[0], "twins": paths[1:], "similarity": similarity}


def _orphans(survey: Survey) -> Iterator[Fault]:
    """Find the notes with no link in or out, as Obsidian's graph does."""
    empty, inbox = set(leftovers.empty_notes(survey)), survey.vault.layout["inbox"]
    daily = survey.vault.obsidian().read("daily-notes").get("folder")
    unlinked_by_nature = [inbox, *([daily.strip("/")] if isinstance(daily, str) and daily.strip("/") else [])]
    for path in (note.path for note in survey.owners_notes if note.path not in empty):
        has_links = path in survey.backlinks or any(each.form in LINK_FORMS for each in survey.references[path])
        if not (has_links or is_dated(path) or any(is_under(path, folder) for folder in unlinked_by_nature)):
            yield {"path": path}


CHECKS: dict[str, Callable[[Survey], Iterator[Fault]]] = {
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


def counts_of(faults: list[Fault]) -> dict[str, int]:
    kinds = [fault["kind"] for fault in faults]
    return {kind: kinds.count(kind) for kind in dict.fromkeys([*CHECKS, *kinds])}


def as_sections(faults: list[Fault], limit: int) -> Iterator[str]:
    """Word the faults, as a section of `limit` lines for each kind."""
    # Links to one target share a line, and the most wanted come first.
    rows: dict[str, dict[object, list[Fault]]] = defaultdict(lambda: defaultdict(list))
    for number, fault in enumerate(faults):
        heading = "mendable" if fault.get("likely") else fault["kind"]
        heading = "missing" if heading == "broken_link" and leftovers.is_attachment(fault["target"]) else heading
        rows[heading][fold(fault["target"]) if "target" in fault else number].append(fault)
    for kind, heading in HEADINGS.items():
        if listed := sorted(rows[kind].values(), key=len, reverse=True):
            more = [dim(f"  and {len(listed) - limit:,} more; --limit shows them")] if len(listed) > limit else []
            yield "\n".join(
                [bold(f"{heading} ({len(listed):,})"), *(f"  {_line(row)}" for row in listed[:limit]), *more]
            )


def _line(row: list[Fault]) -> str:
    first = row[0]
    place = _place(first)
    match first:
        case {"target": target, "likely": likely}:
            others = f" and {plural(len(row) - 1, 'other note')}" if row[1:] else ""
            guess = f" → {' or '.join(likely)}" if likely else ""
            guess += dim(" (its alias)") if first["because"] == ALIAS else ""
            return f"[[{target}]]{guess}  {dim('in')} {place}{dim(others)}"
        case {"quotes": quotes}:
            return "\n".join(
                [first["about"], *(f"    “{one_line(each['quote'], 200)}”  {_place(each)}" for each in quotes)]
            )
        case {"twins": twins, "similarity": similarity}:
            others = ", ".join(twins[:3]) + (f" and {len(twins) - 3} more" if twins[3:] else "")
            return f"{place}, {others}  {dim('the same' if similarity == 1 else f'{similarity:.0%} alike')}"
        case {"original": original, "adds_nothing": adds_nothing}:
            told = (
                "its original has gone"
                if not original
                else "adds nothing"
                if adds_nothing
                else f"differs from {original}"
            )
            return f"{place}  {dim(told)}"
        case {"source": source}:
            return f"{place}  {dim(f'quotes {source}')}"
    return f"{place}  {dim(first['problem'])}" if "problem" in first else place


def _place(found: Fault) -> str:
    return note_link(found["path"]) + (dim(f":{found['line']}") if "line" in found else "")


def _property_faults(note: Note) -> Iterator[tuple[int, str]]:
    text, front = note.text, note.front
    if not front.body_start:
        if OPENING.match(text) and not BLOCK.match(text):
            yield 1, "the properties have no closing `---`"
        elif OPENING.match(text.lstrip()) and parse(text.lstrip()).values:
            yield 1, "the properties do not start on the first line, so they are read as text"
    elif not TEMPLATE_CODE.search(text, front.start, front.end):
        seen: set[str] = set()
        faults = []
        for entry in ENTRY.finditer(text, front.start, front.end):
            if fault := "stands twice" if entry[1] in seen else _fault_in_property(note, entry):
                key = entry[1] if re.fullmatch(r"[\w -]{1,40}", entry[1]) else "…"
                faults.append((note.line_at(entry.start()), f"`{key}` {fault}"))
            seen.add(entry[1])
        yield from faults or ([(1, "the properties are not valid YAML")] if front.problem else [])


def _fault_in_property(note: Note, entry: re.Match[str]) -> str | None:
    key = entry[1].lower()
    value = note.front.values.get(key)
    if re.search(r"(?:\A[^:]+:|^[ \t]*-)[ \t]+\[\[[^\[\]\"'\n]+\]\]", entry[0], re.MULTILINE) and not isinstance(
        value, str
    ):
        return "has a link with no quotes around it, so it is no link"
    if note.front.problem and parse(f"---\n{entry[0]}---\n").problem:
        return "is not valid YAML"
    if key in PLURALS and value:
        return f"is no longer read by Obsidian; `loom normalize` makes it `{PLURALS[key]}`"
    if key in PLURALS.values() and isinstance(value, str) and "," in value:
        return "is one text with commas; `loom normalize` makes it a list"
    if key == "tags" and not value and re.search(r"(?::|^[ \t]*-)[ \t]+#\w", entry[0], re.MULTILINE):
        return "has a `#` with no quotes around it, which YAML takes for a comment"
    return None
