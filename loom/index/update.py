"""Bring the index's tables in line with the files, on several processes if there are many to read."""

import os
import re
import sqlite3
import threading
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from loom.index.database import IndexEntry, insert_file, remove_file, unreadable
from loom.vault.files import MAX_NOTE_BYTES
from loom.vault.names import digest, has_text, is_note
from loom.vault.scan import STAMP_TRUSTED_AFTER_NS, Scan, Stamp
from loom.vault.timestamps import MAY_BE_ZONED, local_zone
from loom.vault.vault import Vault

if TYPE_CHECKING:
    from multiprocessing.connection import Connection


Progress = Callable[[int, int], None]

T = TypeVar("T")
R = TypeVar("R")
WORTH_IT = 300  # items
BATCH = 12  # about as much as a pipe holds
MOST_PROCESSES = 3  # more would only wait for the one that writes the results


class FileState(NamedTuple):
    stamp: Stamp  # with a change time of 0 if the file must be read again next time
    version: str | None
    entry: IndexEntry | None  # none: the index keeps what it has


def update(database: sqlite3.Connection, vault: Vault, scan: Scan, progress: Progress | None = None) -> int:
    """Index the files that have changed, and return how many notes were added, edited or removed."""
    zone = local_zone()
    if database.execute("SELECT fingerprint, zone FROM last_scan, last_zone").fetchone() == (scan.fingerprint, zone):
        return 0
    from loom.index import departures  # most searches find nothing changed, and have no use for it

    known = {row[0]: row[1:] for row in database.execute("SELECT path, modified, changed, size FROM files")}
    was_unsearched = dict(database.execute("SELECT path, unsearched FROM files WHERE unsearched IS NOT NULL"))
    refiled = {path for path, _ in was_unsearched.items() ^ scan.unsearched.items()}
    if database.execute("SELECT zone FROM last_zone").fetchone() != (zone,):  # a timestamp may be of another day now
        timed = "SELECT path FROM properties JOIN files ON id = file WHERE value GLOB ?"
        refiled.update(path for (path,) in database.execute(timed, (MAY_BE_ZONED,)))
    stale = sorted(
        refiled.intersection(scan.files).union(p for p, stamp in scan.files.items() if known.get(p) != stamp)
    )
    changed, is_trusted, day_first = list(known.keys() - scan.files.keys()), True, day_comes_first(vault)
    stored_as = "SELECT version FROM files WHERE path = ?"
    versions = {p: database.execute(stored_as, (p,)).fetchone()[0] for p in stale if p in known and p not in refiled}

    def read(path: str) -> FileState:
        return _read(vault, scan, path, versions.get(path, ""), day_first)

    with database, closing(mapped(read, stale)) as readings:
        before: list[departures.Contents] = []

        def remove(path: str) -> None:
            before.append(departures.contents_of(database, vault, path))
            remove_file(database, path)

        for path in changed:
            remove(path)
        for done, (path, (stamp, version, entry)) in enumerate(zip(stale, readings, strict=True), 1):
            if entry:
                changed.append(path)
                if path in known:
                    remove(path)
                insert_file(database, path, entry, scan.unsearched.get(path), stamp, version)
            else:
                database.execute("UPDATE files SET modified = ?, changed = ?, size = ? WHERE path = ?", (*stamp, path))
            is_trusted = is_trusted and bool(stamp[1])
            if progress:
                progress(done, len(stale))
        if changed:
            _count_languages(database)
            added = [path for path in changed if path not in known]
            departures.note_departures(database, vault, before, added, scan.files.__contains__)
        database.execute("REPLACE INTO last_zone (rowid, zone) VALUES (1, ?)", (zone,))
        database.execute("DELETE FROM last_scan")
        if is_trusted:
            database.execute("INSERT INTO last_scan VALUES (?)", (scan.fingerprint,))
    return len([path for path in changed if is_note(path)])


def stage(database: sqlite3.Connection, vault: Vault, scan: Scan, staged: Mapping[str, bytes | None]) -> None:
    """Index contents that are not on the disk."""
    for path, data in staged.items():
        remove_file(database, path)
        if data is not None:
            entry = _parsed(scan, path, data, day_comes_first(vault))
            insert_file(database, path, entry, scan.unsearched.get(path), (time.time_ns(), 0, len(data)), None)
    _count_languages(database)


def _read(vault: Vault, scan: Scan, path: str, indexed_version: str | None, day_first: bool | None) -> FileState:
    modified, changed, size = scan.files[path]
    stamp = (modified, changed if time.time_ns() - changed > STAMP_TRUSTED_AFTER_NS else 0, size)
    if not has_text(path):
        return FileState(scan.files[path], None, None if indexed_version is None else IndexEntry())
    problem = f"it is larger than {MAX_NOTE_BYTES // 1_000_000} MB, so it is not searched; split it"
    if size <= MAX_NOTE_BYTES:
        try:
            with open(f"{vault.root}/{path}", "rb", buffering=0) as stream:
                version = digest(data := stream.read())
            return FileState(
                stamp, version, None if version == indexed_version else _parsed(scan, path, data, day_first)
            )
        except FileNotFoundError:  # moved since the scan. The next one follows it by the contents that the index has
            return FileState((modified, 0, size), indexed_version, None)
        except OSError as error:
            problem, stamp = f"it cannot be read ({error.strerror})", (modified, 0, size)
    return FileState(stamp, problem, None if problem == indexed_version else unreadable(problem))


def _parsed(scan: Scan, path: str, data: bytes, day_first: bool | None) -> IndexEntry:
    from loom.index.entries import entry_of  # a search that finds no edit parses nothing

    try:
        return entry_of(path, data, searched=path not in scan.unsearched, day_first=day_first)
    except Exception as error:  # one odd note never stops the rest
        return unreadable(f"Loom could not make sense of it ({type(error).__name__}); please report this")


def _count_languages(database: sqlite3.Connection) -> None:
    database.execute("DELETE FROM languages")
    database.execute(
        "INSERT INTO languages SELECT language, count(*), sum(passages), sum(length) FROM files "
        "WHERE language IS NOT NULL GROUP BY language"
    )


def day_comes_first(vault: Vault) -> bool | None:
    """How to read 03-04-2025, if the vault's daily notes are named that way."""
    order = re.search(r"([DM])\1?[-/][DM]{1,2}[-/]Y", str(vault.obsidian().read("daily-notes").get("format")))
    return order[1] == "D" if order else None


def mapped(function: Callable[[T], R], items: Sequence[T]) -> Generator[R, None, None]:
    """Map on several processes. A pool would pile results up in memory, and wait for ever for one that was killed."""
    count = min(MOST_PROCESSES, os.cpu_count() or 1)
    if len(items) < WORTH_IT or count < 2 or threading.active_count() > 1:  # a fork copies other threads' locks
        yield from map(function, items)
        return
    import multiprocessing

    batches = [items[at : at + BATCH] for at in range(0, len(items), BATCH)]
    with ExitStack() as stack:
        pipes = []
        for number in range(count):
            receiving, sending = multiprocessing.Pipe(duplex=False)
            pipes.append(stack.enter_context(receiving))
            arguments = (function, batches[number::count], sending, pipes)
            process = multiprocessing.get_context("fork").Process(target=_work, args=arguments)
            with sending:
                process.start()
            stack.callback(process.join)
            stack.callback(process.kill)
        for number, batch in enumerate(batches):
            try:
                results = pipes[number % count].recv()
            except (EOFError, OSError):
                results = map(function, batch)
            yield from results


def _work(
    function: Callable[[T], R], batches: Sequence[Sequence[T]], sending: "Connection", inherited: list["Connection"]
) -> None:
    try:
        for pipe in inherited:  # or the parent's death would not break the pipe
            pipe.close()
        for batch in batches:
            sending.send(list(map(function, batch)))
    finally:
        os._exit(0)  # whatever went wrong here, the parent meets it too
