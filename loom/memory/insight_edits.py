"""Edits to an insight's note. Each splices, so the rest stays as the owner left it."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from loom.core.errors import Refused, UsageError
from loom.index.validity import VALID_UNTIL
from loom.memory.insight import CHOICES, SUPERSEDED_BY, TIMELINE, Insight, parts_of
from loom.memory.ownership import is_looms_own, with_owner_kept
from loom.vault import markdown
from loom.vault.note import Note
from loom.vault.properties import Splice


def require_choices(given: Mapping[str, Any]) -> None:
    for key, choices in CHOICES.items():
        if given.get(key) not in (None, *choices):
            raise UsageError(f"The {key} cannot be {given[key][:40]!r}. Use one of: {', '.join(choices)}.")


def require_span(first: date | None, until: date | None) -> None:
    if first and until and until <= first:
        raise UsageError(
            f"Valid-until ({until}) must be after valid-from ({first}). It is the first day on which the insight no "
            "longer holds."
        )


def with_section_text(note: Note, section: str, text: str) -> Note:
    if markdown.ends_in_open_fence(note.text):
        raise Refused(f"{note.path} ends in an open code block, which would swallow the update. Close it first.")
    parts = parts_of(note)
    if section in parts:
        start, end = parts[section]
        end = start + len(note.text[start:end].rstrip())
        return note.spliced(Splice(end, end, ("\n" if section == TIMELINE or end == start else "\n\n") + text.rstrip()))
    block = f"## {section}\n{text.rstrip()}\n"
    if TIMELINE not in parts:
        return note.appended(block)
    at = note.text.rfind("\n", 0, parts[TIMELINE][0]) + 1
    return note.spliced(Splice(at, at, f"{block}\n"))


def retitled(note: Note, old: str, new: str) -> Note:
    """A description that only repeats the title follows it."""
    start, end = parts_of(note)[""]
    if note.text[start:end].strip() != old:
        return note
    at = note.text.index(old, start)
    return note.spliced(Splice(at, at + len(old), new))


def closed(note: Note, day: date, by: str) -> Note:
    """`by` is a link to the insight that replaces it. One that ended earlier keeps its end."""
    until = Insight.of(note).valid_until
    ended = note if until and until <= day else note.with_property(VALID_UNTIL, day)
    return with_owner_kept(note, ended.with_list_item(SUPERSEDED_BY, by))


def moves_owners_end(before: Note, after: Note) -> bool:
    return not is_looms_own(before) and before.get(VALID_UNTIL) not in ("", after.get(VALID_UNTIL))
