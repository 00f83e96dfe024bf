"""Bring the index's tables in line with the files."""

import re
import sqlite3
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import NamedTuple

from loom.index import departures, rows
from loom.index.parallel import mapped
from loom.vault.files import MAX_NOTE_BYTES
from loom.vault.names import digest, has_text, is_note
from loom.vault.scan import Scan, Stamp
from loom.vault.vault import Vault

# A file system with coarse times can give a second edit the same stamp as the first.
STAMP_TRUSTED_AFTER_NS = 2_000_000_000
Progress = Callable[[int, int], None]


class Reading(NamedTuple):
    stamp: Stamp  # with a change time of 0 if the file must be read again next time
    version: str | None
    entry: rows.Entry | None  # none: the index has this version


def update(database: sqlite3.Connection, vault: Vault, scan: Scan, progress: Progress | None = None) -> int:
    """Returns how many notes were added, edited or removed."""
    if database.execute("SELECT fingerprint FROM last_scan").fetchone() == (scan.fingerprint,):
        return 0
    known = {row[0]: row[1:] for row in database.execute("SELECT path, modified, changed, size FROM files")}
    was_unsearched = dict(database.execute("SELECT path, unsearched FROM files WHERE unsearched IS NOT NULL"))
    refiled = {path for path, _ in was_unsearched.items() ^ scan.unsearched.items()}
    stale = sorted(
        refiled.intersection(scan.files).union(p for p, stamp in scan.files.items() if known.get(p) != stamp)
    )
    changed, is_trusted, day_first = list(known.keys() - scan.files.keys()), True, _day_comes_first(vault)
    stored_as = "SELECT version FROM files WHERE path = ?"
    versions = {p: database.execute(stored_as, (p,)).fetchone()[0] for p in stale if p in known and p not in refiled}

    def read(path: str) -> Reading:
        return _read(vault, scan, path, versions.get(path, ""), day_first)

    with database, closing(mapped(read, stale)) as readings:
        before: list[departures.Contents] = []

        def remove(path: str) -> None:
            before.append(departures.contents_of(database, vault, path))
            rows.remove(database, path)

        for path in changed:
            remove(path)
        for done, (path, (stamp, version, entry)) in enumerate(zip(stale, readings, strict=True), 1):
            if entry:
                changed.append(path)
                if path in known:
                    remove(path)
                rows.insert(database, path, entry, scan.unsearched.get(path), stamp, version)
            else:
                database.execute("UPDATE files SET modified = ?, changed = ?, size = ? WHERE path = ?", (*stamp, path))
            is_trusted = is_trusted and bool(stamp[1])
            if progress:
                progress(done, len(stale))
        if changed:
            _count_languages(database)
            added = [path for path in stale if path not in known]
            departures.note_departures(database, vault, before, added, scan.files.__contains__)
        database.execute("DELETE FROM last_scan")
        if is_trusted:
            database.execute("INSERT INTO last_scan VALUES (?)", (scan.fingerprint,))
    return sum(map(is_note, changed))


def stage(database: sqlite3.Connection, vault: Vault, scan: Scan, staged: Mapping[str, bytes | None]) -> None:
    """Index contents that are not on the disk."""
    for path, data in staged.items():
        rows.remove(database, path)
        if data is not None:
            entry = _parsed(scan, path, data, _day_comes_first(vault))
            rows.insert(database, path, entry, scan.unsearched.get(path), (time.time_ns(), 0, len(data)), None)
    _count_languages(database)


def _read(vault: Vault, scan: Scan, path: str, indexed_version: str | None, day_first: bool | None) -> Reading:
    modified, changed, size = scan.files[path]
    stamp = (modified, changed if time.time_ns() - changed > STAMP_TRUSTED_AFTER_NS else 0, size)
    if not has_text(path):
        return Reading(scan.files[path], None, None if indexed_version is None else rows.Entry())
    problem = f"it is larger than {MAX_NOTE_BYTES // 1_000_000} MB, so it is not searched; split it"
    if size <= MAX_NOTE_BYTES:
        try:
            with open(f"{vault.root}/{path}", "rb", buffering=0) as stream:
                version = digest(data := stream.read())
            return Reading(stamp, version, None if version == indexed_version else _parsed(scan, path, data, day_first))
        except OSError as error:
            problem, stamp = f"it cannot be read ({error.strerror})", (modified, 0, size)
    return Reading(stamp, problem, None if problem == indexed_version else rows.unreadable(problem))


def _parsed(scan: Scan, path: str, data: bytes, day_first: bool | None) -> rows.Entry:
    from loom.index.entries import entry_of  # a search that finds no edit parses nothing

    try:
        return entry_of(path, data, searched=path not in scan.unsearched, day_first=day_first)
    except Exception as error:  # one odd note never stops the rest
        return rows.unreadable(f"Loom could not make sense of it ({type(error).__name__}); please report this")


def _count_languages(database: sqlite3.Connection) -> None:
    database.execute("DELETE FROM languages")
    database.execute(
        "INSERT INTO languages SELECT language, count(*), sum(passages), sum(length) FROM files "
        "WHERE language IS NOT NULL GROUP BY language"
    )


def _day_comes_first(vault: Vault) -> bool | None:
    """How to read 03-04-2025, if the vault's daily notes are named that way."""
    order = re.search(r"([DM])\1?[-/][DM]{1,2}[-/]Y", str(vault.obsidian().read("daily-notes").get("format")))
    return order[1] == "D" if order else None
