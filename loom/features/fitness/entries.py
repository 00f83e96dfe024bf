"""What each monthly note says, and a cache of that, so that only a note that has changed is read again."""

import json
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

from loom.core.errors import Conflict
from loom.features.fitness import log as logs
from loom.features.fitness.load import Athlete
from loom.features.fitness.log import Log
from loom.features.fitness.places import log_paths
from loom.features.fitness.tables import ACTIVITIES, values_of
from loom.vault import files
from loom.vault.names import digest
from loom.vault.vault import Vault

Entry = dict[str, Any]  # a row's values, with the `path` of its note

CACHE_VERSION = 2  # raise it when an entry, or how it is worked out, changes


class Entries(NamedTuple):
    """Those of one note."""

    path: str
    version: str
    activities: list[Entry]
    nights: list[Entry]
    problems: list[str]


def entries_in(vault: Vault, found: list[Log]) -> list[Entries]:
    receipts = {key: marks for log in found for key, marks in log.receipts.items()}
    return [_entries(Athlete.of(vault.settings), log, receipts) for log in found]


def cached_entries(vault: Vault) -> tuple[list[Entries], dict[str, str]]:
    """Of every note. Also why the others cannot be read, by their paths."""
    file, paths = vault.cache_folder / "fitness.json", log_paths(vault)
    key = digest(ascii((CACHE_VERSION, Athlete.of(vault.settings))).encode())
    known: dict[str, Entries] = {}
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept = (Entries(*each) for each in json.loads(file.read_bytes())[key])
        known = {each.path: _dated(each) for each in kept if each.path in paths and _holds(vault, each)}
    found, unreadable = logs.read_logs(vault, [path for path in paths if path not in known])
    borrowers = {log.note.path for log in found if _borrows_receipts(log)}
    fresh = {each.path: each for each in entries_in(vault, logs.read_logs(vault)[0] if borrowers else found)}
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
    """A row that was moved here from another note has its receipt there, so this note's bytes do not settle it."""
    rows = (row for table in log.tables if table.shape is ACTIVITIES for row in table.rows)
    return not {logs.key_of(ACTIVITIES, row.cells) for row in rows} <= {"", *log.receipts}


def _entries(athlete: Athlete, log: Log, receipts: dict[str, str]) -> Entries:
    path = log.note.path
    entries = Entries(path, log.note.version, [], [], [])
    faults = [(start, "the row is left out. Move it into its table") for start in log.strays]
    for table, row in ((each, row) for each in log.tables for row in each.rows if any(row.cells.values())):
        values, wrong = values_of(table.shape, row.cells)
        if values["date"] and table.shape is ACTIVITIES:
            key = logs.key_of(ACTIVITIES, row.cells)
            receipt = logs.unpacked(ACTIVITIES, log.receipts.get(key) or receipts.get(key, ""))
            if not (wrong or values["minutes"] or values["effort"] or values["tss"] is not None):
                wrong = ["the activity adds no load. Give it minutes or a TSS"]
            tss, method = logs.score(athlete, row.cells, values, receipt)
            entries.activities.append(values | {"tss": tss, "method": method, "path": path})
        elif values["date"]:
            entries.nights.append(values | {"path": path})
        faults += [(row.start, fault) for fault in wrong]
    entries.problems.extend(f"{path}, line {log.note.line_at(start)}: {fault}." for start, fault in sorted(faults))
    return entries
