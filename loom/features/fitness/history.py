"""Read the monthly notes into one history. A cache spares reading those that have not changed."""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

from loom.core.errors import Conflict
from loom.features.fitness.log import ACTIVITIES, Entry, Log, key_of, log_paths, read_logs, score, unpacked, values_of
from loom.features.fitness.training_load import DAY, Athlete, Load, mornings
from loom.privacy.gate import Gate
from loom.privacy.judge import Judge
from loom.privacy.standing import IN_DOUBT, PRIVATE, PUBLIC
from loom.vault import files
from loom.vault.names import digest
from loom.vault.private_folders import require_private_folders
from loom.vault.vault import Vault

CACHE_VERSION = 2  # raise it when an entry, or how it is worked out, changes
RECENT = timedelta(days=180)  # an older day weighs next to nothing in today's load


class Entries(NamedTuple):
    """The activities and nights of one note."""

    path: str
    version: str
    activities: list[Entry]
    nights: list[Entry]
    problems: list[str]


@dataclass
class History:
    today: date
    athlete: Athlete
    activities: list[Entry] = field(default_factory=list)
    nights: dict[date, Entry] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)  # the notes with recent rows
    is_private: bool = False  # whether one of those is

    @cached_property
    def loads(self) -> dict[date, Load]:
        """The load on each morning, up to tomorrow's."""
        stress: dict[date, float] = defaultdict(float)
        for activity in self.activities:
            stress[activity["date"]] += activity["tss"]
        return mornings(stress, self.today + DAY)

    @property
    def days(self) -> int:
        return max(0, len(self.loads) - 2)

    def between(self, first: date, last: date) -> list[Entry]:
        return [activity for activity in self.activities if first <= activity["date"] <= last]

    def nights_between(self, first: date, last: date) -> list[Entry]:
        return [self.nights[day] for day in sorted(self.nights) if first <= day <= last]


def whole_history(vault: Vault) -> History:
    """Read every month, private ones too, for the owner's own terminal."""
    found, unreadable = _cached_entries(vault)
    history = _history(vault, found)
    history.problems[:0] = [f"{path} is left out. {why}" for path, why in unreadable.items()]
    return history


def shown_history(notes: Gate) -> History:
    """Read the months that the caller may see."""
    notes.require_open()
    history = _history(notes.vault, [each for each in _cached_entries(notes.vault)[0] if notes.shows_name(each.path)])
    for activity in history.activities:
        for key in ("sport", "name", "method", "source"):
            activity[key] = notes.masked(activity[key], activity["path"]) if "[" in activity[key] else activity[key]
    for night in history.nights.values():
        night["source"] = notes.masked(night["source"], night["path"]) if "[" in night["source"] else night["source"]
    notes.caller.read.update(history.sources)
    return history


def history_for_notes(vault: Vault) -> History:
    """Read the months that Loom's notes are written from. The result is private if a recent month is.

    An old private month is left out, and so is one that is only in doubt, such as a copy of a private one.
    """
    require_private_folders(vault)
    with Judge(vault) as judge:
        judged = [(each, judge.file(each.path)) for each in _cached_entries(vault)[0]]
    whole = _history(vault, [each for each, standing in judged if standing is not IN_DOUBT])
    private = {each.path for each, standing in judged if standing is PRIVATE}
    whole.is_private = not private.isdisjoint(whole.sources)
    if whole.is_private or not private:
        return whole
    return _history(vault, [each for each, standing in judged if standing is PUBLIC])


def _history(vault: Vault, found: list[Entries]) -> History:
    history = History(vault.now().date(), Athlete.of(vault.settings))
    since = history.today - RECENT
    for each in found:
        history.activities += each.activities
        history.problems += each.problems
        for night in each.nights:
            _add_night(history, night)
        if any(entry["date"] >= since for entry in (*each.activities, *each.nights)):
            history.sources.append(each.path)
    history.activities.sort(key=lambda activity: activity["date"])
    return history


def _add_night(history: History, night: Entry) -> None:
    """Add a night. Where a day has two rows, what was typed wins over what was synced."""
    under, over = history.nights.get(night["date"], {}), night
    if under and night["source"].lower() == "oura":
        under, over = over, under
    history.nights[night["date"]] = over | {key: value for key, value in under.items() if over[key] is None}


def _entries_in(vault: Vault, found: list[Log]) -> list[Entries]:
    receipts = {key: marks for log in found for key, marks in log.receipts.items()}
    return [_entries(Athlete.of(vault.settings), log, receipts) for log in found]


def _cached_entries(vault: Vault) -> tuple[list[Entries], dict[str, str]]:
    """Read every monthly note. Also say, by path, why some cannot be read."""
    file, paths = vault.cache_folder / "fitness.json", log_paths(vault)
    key = digest(ascii((CACHE_VERSION, Athlete.of(vault.settings))).encode())
    known: dict[str, Entries] = {}
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept = (Entries(*each) for each in json.loads(file.read_bytes())[key])
        known = {each.path: _dated(each) for each in kept if each.path in paths and _holds(vault, each)}
    found, unreadable = read_logs(vault, [path for path in paths if path not in known])
    borrowers = {log.note.path for log in found if _borrows_receipts(log)}
    fresh = {each.path: each for each in _entries_in(vault, read_logs(vault)[0] if borrowers else found)}
    known |= fresh
    if len(found) > len(borrowers):
        data = json.dumps({key: [each for each in known.values() if each.path not in borrowers]}, default=str)
        with suppress(OSError, Conflict):
            files.private_folder(file.parent)
            files.write(file, data.encode(), files.read(file))
    return [known[path] for path in sorted(known)], unreadable


def _holds(vault: Vault, entries: Entries) -> bool:
    return digest(files.read_note(vault.root / entries.path)) == entries.version


def _dated(entries: Entries) -> Entries:
    for entry in (*entries.activities, *entries.nights):
        entry["date"] = date.fromisoformat(entry["date"])
    return entries


def _borrows_receipts(log: Log) -> bool:
    """Tell whether a row was moved here and has its receipt in another note, so that this one cannot be cached."""
    rows = (row for table in log.tables if table.shape is ACTIVITIES for row in table.rows)
    return not {key_of(ACTIVITIES, row.cells) for row in rows} <= {"", *log.receipts}


def _entries(athlete: Athlete, log: Log, receipts: dict[str, str]) -> Entries:
    path = log.note.path
    entries = Entries(path, log.note.version, [], [], [])
    faults = [(start, "the row is left out. Move it into its table") for start in log.strays]
    for table, row in ((each, row) for each in log.tables for row in each.rows if any(row.cells.values())):
        values, wrong = values_of(table.shape, row.cells)
        if values["date"] and table.shape is ACTIVITIES:
            key = key_of(ACTIVITIES, row.cells)
            receipt = unpacked(ACTIVITIES, log.receipts.get(key) or receipts.get(key, ""))
            if not (wrong or values["minutes"] or values["effort"] or values["tss"] is not None):
                wrong = ["the activity adds no load. Give it minutes or a TSS"]
            tss, method = score(athlete, row.cells, values, receipt)
            entries.activities.append(values | {"tss": tss, "method": method, "path": path})
        elif values["date"]:
            entries.nights.append(values | {"path": path})
        faults += [(row.start, fault) for fault in wrong]
    entries.problems.extend(f"{path}, line {log.note.line_at(start)}: {fault}." for start, fault in sorted(faults))
    return entries
