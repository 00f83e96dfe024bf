"""Tell when a note's fact holds: from `valid-from` up to, but not including, `valid-until`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import TYPE_CHECKING, NamedTuple

from loom.vault.timestamps import as_local
from loom.when.dates import Period, period_of

if TYPE_CHECKING:
    from loom.vault.note import Note

VALID_FROM, VALID_UNTIL = "valid-from", "valid-until"
INSIGHT = "insight"  # a note's `kind`
NO = ("", "false", "no", "off", "0", "null", "~")
# Every insight has these, so their words say nothing of any one.
BOOKKEEPING = (
    *("kind", "id", "type", "importance", "urgency", "favourite", "created", "archived", "written-by"),
    *(VALID_FROM, VALID_UNTIL, "supersedes", "superseded-by", "merged", "digest"),
)


class Lifetime(NamedTuple):
    """When a note holds, as the index keeps it. Days are ordinals."""

    valid_from: int | None = None
    valid_until: int | None = None
    archived: bool = False
    created: int | None = None  # in seconds
    unclear: str | None = None  # why it cannot be told

    @property
    def is_bounded(self) -> bool:
        return bool(self.valid_from or self.valid_until)

    def holds_in(self, periods: Sequence[Period]) -> bool:
        first, until = self.valid_from or 0, self.valid_until or date.max.toordinal() + 1
        return any(max(first, each.first.toordinal()) < min(until, each.last.toordinal() + 1) for each in periods)

    @property
    def days(self) -> tuple[date | None, date | None]:
        first, until = (date.fromordinal(day) if day else None for day in self[:2])
        return first, until


def in_words(first: date | None, until: date | None, archived: bool = False) -> str:
    span = " ".join(f"{word} {day}" for word, day in (("from", first), ("until", until)) if day)
    return ", ".join(filter(None, [span and f"valid {span}", "archived" if archived else ""]))


def is_set(note: "Note", key: str) -> bool:
    return note.get(key).lower() not in NO


def is_insight(note: "Note") -> bool:
    return note.get("kind").lower() == INSIGHT


def bookkeeping_spans(note: "Note") -> list[tuple[int, int]]:
    from loom.vault.authorship import LOOM_WROTE  # slow to import, and a search that finds no edit reads no note
    from loom.vault.properties import ENTRY

    keys = {LOOM_WROTE, *(BOOKKEEPING if is_insight(note) else ())}.intersection(note.front.values)
    entries = ENTRY.finditer(note.text, note.front.start, note.front.end) if keys else ()
    return [entry.span() for entry in entries if entry[1].lower() in keys]


def lifetime_of(note: "Note") -> Lifetime:
    if not note.front.values:
        is_torn = not note.front.body_start and re.match(r"\s*---\s+[\w-]+ *:", note.text)
        return Lifetime(unclear="its properties must start on the first line and end with ---" if is_torn else None)
    written = created_at(note)
    is_archived = is_insight(note) and is_set(note, "archived")
    lifetime = Lifetime(archived=is_archived, created=int(written.timestamp()) if written else None)
    periods = {key: period_of(as_local(note.get(key))) for key in (VALID_FROM, VALID_UNTIL) if is_set(note, key)}
    if faulty := next((key for key, period in periods.items() if not period), None):
        return lifetime._replace(unclear=f"its `{faulty}` is not a clear date; write it like 2025-03-14")
    first, until = (each.first.toordinal() if (each := periods.get(key)) else None for key in (VALID_FROM, VALID_UNTIL))
    if first and until and until < first:  # equal days are a fact that was corrected on its first day
        return lifetime._replace(unclear=f"its `{VALID_UNTIL}` is before its `{VALID_FROM}`")
    return lifetime._replace(valid_from=first, valid_until=until)


def created_at(note: "Note") -> datetime | None:
    with suppress(ValueError, OverflowError, OSError):
        written = datetime.fromisoformat(note.get("created").strip("[]"))
        return written if written.tzinfo else written.astimezone()
    return None
