"""Read the event log from where an earlier process stopped, for a cache that is folded from it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import orjson

from loom.bus import events
from loom.vault import files
from loom.vault.cache import CacheOutdated
from loom.vault.names import digest
from loom.vault.vault import Vault


class Bookmark(NamedTuple):
    parts: int = 0  # how many rolled parts were read to their end
    listing: str = digest(b"")  # of their names and sizes
    offset: int = 0  # in the file after them, which may have been rolled since
    start: str = digest(b"")  # of that file, up to the offset


class LogRewritten(CacheOutdated):
    """Raised when what was read is no longer the start of the log, so the reader must begin again."""


def lines_after(vault: Vault, mark: Bookmark) -> Iterator[tuple[list[bytes], Bookmark]]:
    """Yield the new lines, a file at a time, each with the bookmark after them. An unfinished last line waits."""
    with vault.lock("events"):  # a roll between these two would hide a part
        rolled = events.parts_in(vault.root / vault.layout["events"])
        newest = files.read(vault.root / vault.layout["event_log"]) or b""
    listing = list(map(_listed, rolled))
    if digest(b"".join(listing[: mark.parts])) != mark.listing:
        raise LogRewritten
    for number in range(mark.parts, len(rolled)):
        lines = _unread(rolled[number].read_bytes(), mark)
        mark = Bookmark(number + 1, digest(b"".join(listing[: number + 1])))
        yield _restored(vault, lines), mark
    whole = newest[: newest.rfind(b"\n") + 1]
    if any(lines := _unread(whole, mark)):
        yield _restored(vault, lines), mark._replace(offset=len(whole), start=digest(whole))


def _restored(vault: Vault, lines: list[bytes]) -> list[bytes]:
    restored, mark = events.Restorer(vault), f'"{events.STUB_MARK}":true'.encode()
    stubs = ((line, events.parse(line) if mark in line else None) for line in lines)
    return [orjson.dumps(restored(stub)) if stub else line for line, stub in stubs]


def _listed(part: Path) -> bytes:
    return repr((part.name, part.stat().st_size)).encode()


def _unread(data: bytes, mark: Bookmark) -> list[bytes]:
    if digest(data[: mark.offset]) != mark.start:
        raise LogRewritten
    return data[mark.offset :].split(b"\n")
