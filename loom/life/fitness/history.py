"""All that the monthly notes say."""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

import loom
from loom.errors import Conflict
from loom.life.fitness import log as logs
from loom.life.fitness.load import DAY, Athlete, Load, mornings
from loom.life.fitness.log import Log
from loom.life.fitness.places import log_paths
from loom.life.fitness.tables import ACTIVITIES, values_of
from loom.vault import files
from loom.vault.names import digest
from loom.vault.vault import Vault

if TYPE_CHECKING:
    from loom.index.public import PublicNotes

Entry = dict[str, Any]  # a row's values, with the `path` of its note
RECENT = timedelta(days=180)  # an older day weighs next to nothing in today's load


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
        """Up to tomorrow morning."""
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
    """For the owner's own terminal. It is cached for as long as the day, the settings and every note's bytes hold."""
    file, key = vault.cache_folder / "fitness.json", _cache_key(vault)
    with suppress(OSError, ValueError, KeyError, TypeError):
        if (kept := json.loads(file.read_bytes())).pop("key") == key:
            for entry in (*kept["activities"], *kept["nights"]):
                entry["date"] = date.fromisoformat(entry["date"])
            kept["nights"] = {night["date"]: night for night in kept["nights"]}
            return History(vault.now().date(), Athlete.of(vault.settings), **kept)
    found, unreadable = logs.read_logs(vault)
    history = _history(vault, found, unreadable)
    kept = {name: getattr(history, name) for name in ("activities", "problems", "sources", "is_private")}
    with suppress(OSError, Conflict):
        if found and not unreadable and key and key == _cache_key(vault):  # no note changed while it was read
            data = json.dumps({"key": key, "nights": list(history.nights.values()), **kept}, default=str)
            files.private_folder(file.parent)
            files.write(file, data.encode(), files.read(file))
    return history


def _cache_key(vault: Vault) -> str:
    try:
        notes = [(path, digest((vault.root / path).read_bytes())) for path in log_paths(vault)]
    except OSError:
        return ""
    rest = (loom.__version__, vault.now().date(), Athlete.of(vault.settings), vault.private_folders)
    return digest(ascii((notes, rest)).encode())


def public_history(notes: "PublicNotes") -> History:
    history = _history(notes.vault, [log for log in logs.read_logs(notes.vault)[0] if _is_shown(notes, log)], {})
    for activity in history.activities:
        for key in ("sport", "name", "method", "source"):
            activity[key] = notes.masked(activity[key], activity["path"]) if "[" in activity[key] else activity[key]
    for night in history.nights.values():
        night["source"] = notes.masked(night["source"], night["path"]) if "[" in night["source"] else night["source"]
    return history


def _is_shown(notes: "PublicNotes", log: Log) -> bool:
    return not log.is_private and notes.shows_name(log.note.path)


def history_for_notes(vault: Vault) -> History:
    """Advice needs every recent day, and is private if one is. An old private month need not make it so."""
    found, _ = logs.read_logs(vault)
    whole = _history(vault, found, {})
    public = [log for log in found if not log.is_private]
    return whole if whole.is_private or len(public) == len(found) else _history(vault, public, {})


def _history(vault: Vault, found: list[Log], unreadable: dict[str, str]) -> History:
    history = History(vault.now().date(), Athlete.of(vault.settings))
    history.problems += [f"{path} is left out. {why}" for path, why in unreadable.items()]
    receipts = {key: marks for log in found for key, marks in log.receipts.items()}
    for log in found:
        path, newest = log.note.path, date.min
        faults = [(start, "the row is left out. Move it into its table") for start in log.strays]
        for table, row in ((each, row) for each in log.tables for row in each.rows if any(row.cells.values())):
            values, wrong = values_of(table.shape, row.cells)
            if values["date"] and table.shape is ACTIVITIES:
                receipt = logs.unpacked(ACTIVITIES, receipts.get(logs.key_of(ACTIVITIES, row.cells), ""))
                if not (wrong or values["minutes"] or values["effort"] or values["tss"] is not None):
                    wrong = ["the activity adds no load. Give it minutes or a TSS"]
                tss, method = logs.score(history.athlete, row.cells, values, receipt)
                history.activities.append(values | {"tss": tss, "method": method, "path": path})
            elif values["date"]:
                _add_night(history, values | {"path": path})
            faults += [(row.start, fault) for fault in wrong]
            newest = max(newest, values["date"] or newest)
        history.problems += [f"{path}, line {log.note.line_at(start)}: {fault}." for start, fault in sorted(faults)]
        if newest >= history.today - RECENT:
            history.sources.append(path)
            history.is_private |= log.is_private
    history.activities.sort(key=lambda activity: activity["date"])
    return history


def _add_night(history: History, night: Entry) -> None:
    """Where a day has two rows, what was typed wins over what was synced."""
    under, over = history.nights.get(night["date"], {}), night
    if under and night["source"].lower() == "oura":
        under, over = over, under
    history.nights[night["date"]] = over | {key: value for key, value in under.items() if over[key] is None}
