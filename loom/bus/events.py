"""Write and read the event log, which is the audit trail and the wake-up signal, but never the record of pending work.

An event that names something private goes whole into the private log, and leaves a stub here.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import orjson

from loom.vault import files
from loom.vault.private_folders import PRIVATE_FOLDER
from loom.vault.vault import Vault

ROLL_BYTES = 4_000_000  # below Obsidian Sync's smallest cap on a file
DAY = timedelta(days=1)
MOST_DAYS_SOUGHT = 40
Event = dict[str, Any]

STUB_MARK = "private"  # the field that marks a stub
WORDED = ("text", "title", "summary", "outcome", "reason", "notice")
TELLING = (*WORDED, "paths", "cited", "about")


def record(vault: Vault, actor: str, type: str, *, private: bool = False, **details: Any) -> None:
    """Append one event. In read-only mode and away from home it goes to this machine's own log instead."""
    in_vault = not vault.settings.read_only and vault.is_home
    if in_vault:
        vault.require_writable()
    log = vault.root / vault.layout["event_log"] if in_vault else local_log(vault)
    with vault.lock("events"):
        stamp = vault.now().isoformat(timespec="milliseconds")
        event = {"id": os.urandom(8).hex(), "ts": stamp, "actor": actor, "type": type}
        event |= _plain(vault, details) | event
        if private and in_vault:
            _keep_private(vault, [event])
            event = stub_of(event)
        line = orjson.dumps(event, option=orjson.OPT_APPEND_NEWLINE)
        if log.exists() and log.stat().st_size + len(line) > ROLL_BYTES:
            older = vault.root / vault.layout["events"] if in_vault else log.with_suffix("")
            files.move(log, files.free_name(older / f"{vault.now().astimezone(UTC):%Y%m%dT%H%M%S%f}.jsonl"))
        log.parent.mkdir(parents=True, exist_ok=True)
        _append_lines(log, line)


def announce(vault: Vault, actor: str, type: str, **details: Any) -> None:
    """Record something that is safely in a note already. A full disk must not make it look as if it failed."""
    with suppress(OSError):
        record(vault, actor, type, **details)


def local_log(vault: Vault) -> Path:
    return vault.state_folder / "events.jsonl"


def newest_first(
    vault: Vault, *, since: datetime | None = None, type: str = "", local: bool = False, before: str = ""
) -> Iterator[Event]:
    """Yield events from the newest back, so that a look at today costs the same however long the log is.

    With `since`, an event that a wrong clock dated too early or too late is passed over, and hides no other.
    With `before`, only those come that were logged before the event with that id.
    """
    until = vault.now() + DAY
    log = local_log(vault) if local else vault.root / vault.layout["event_log"]
    older = log.with_suffix("") if local else vault.root / vault.layout["events"]
    with vault.lock("events"):  # a roll between these two would hide a part
        rolled, newest = parts_in(older), files.read(log)
    restored = Restorer(vault)
    for part in [log, *reversed(rolled)]:
        # A part is named for the moment it was rolled, so all of it is older than that.
        if since and part != log and part.name < f"{since.astimezone(UTC):%Y%m%dT%H%M%S}":
            return
        data = (newest if part == log else files.read(part)) or b""
        if before:
            if (at := data.rfind(orjson.dumps(before))) < 0:
                continue
            data, before = data[: data.rfind(b"\n", 0, at) + 1], ""
        for line in _last_lines_first(_from_first_of(data, since, until) if since else data, type.encode()):
            event = parse(line)
            if event and event["type"].startswith(type) and (not since or since <= time_of(event) <= until):
                yield restored(event)


def _from_first_of(data: bytes, since: datetime, until: datetime) -> bytes:
    """The log from the first line that names a day of this period. No line before it needs to be parsed."""
    days = (until - since).days + 3
    if days > MOST_DAYS_SOUGHT:
        return data
    start = len(data)
    for number in range(days):
        if (at := data.find(f"{since + (number - 1) * DAY:%Y-%m-%d}".encode(), 0, start)) >= 0:
            start = data.rfind(b"\n", 0, at) + 1
    return data[start:]


def _last_lines_first(data: bytes, holding: bytes) -> Iterator[bytes]:
    """Yield the lines that hold some bytes, last first and one at a time, since most readers stop after a few."""
    end = len(data)
    while end > 0 and (at := data.rfind(holding, 0, end)) >= 0:
        start, stop = data.rfind(b"\n", 0, at), data.find(b"\n", at, end)
        yield data[start + 1 : end if stop < 0 else stop]
        end = start


def seclude(vault: Vault, is_private: Callable[[Event], bool], since: float = 0) -> int:
    """Move the words of private events to the private log. Returns how many. Parts older than `since` are left."""
    log, count = vault.root / vault.layout["event_log"], 0
    for part in [log, *parts_in(vault.root / vault.layout["events"])]:
        if not part.exists() or part.stat().st_ctime < since:
            continue
        # Judged before the lock is taken, since that is slow and every writer waits for it.
        data, now = part.read_bytes(), vault.now()
        lines = (_from_first_of(data, datetime.fromtimestamp(since, UTC), now) if since else data).split(b"\n")
        told = ((line, event) for line in lines if (event := parse(line)) and tells_anything(event))
        found = {line: event for line, event in told if is_private(event)}
        if found:
            with vault.lock("events"):
                _keep_private(vault, list(found.values()))
                _replace_by_stubs(part, found)
            count += len(found)
    return count


def _replace_by_stubs(part: Path, found: dict[bytes, Event]) -> None:
    """Replace lines by stubs of the same length, so that a reader's offset into the file still holds."""
    stubs = {line: orjson.dumps(stub_of(event)).ljust(len(line)) for line, event in found.items()}
    before = part.read_bytes()
    files.write(part, b"\n".join(stubs.get(line, line) for line in before.split(b"\n")), before)


def follow(vault: Vault, interval: float = 0.25) -> Iterator[Event]:
    """Yield each event that is logged from this call on, even when the log is rolled."""
    log, older = vault.root / vault.layout["event_log"], vault.root / vault.layout["events"]

    def after(seen: set[Path], offset: int) -> Iterator[Event]:
        while True:
            lines: list[bytes] = []
            with vault.lock("events"):
                for part in parts_in(older):
                    if part not in seen:
                        lines += _lines_from(part, offset)[0]
                        seen.add(part)
                        offset = 0
                newest, offset = _lines_from(log, offset)
            yield from map(Restorer(vault), filter(None, map(parse, lines + newest)))
            time.sleep(interval)

    with vault.lock("events"):
        return after(set(parts_in(older)), log.stat().st_size if log.exists() else 0)


def parts_in(folder: Path) -> list[Path]:
    """List the rolled parts of the log, oldest first."""
    return sorted(
        (folder / name for name in files.names_in(folder) if name.endswith(".jsonl")), key=lambda part: part.stem
    )


def _lines_from(part: Path, offset: int) -> tuple[list[bytes], int]:
    """The whole lines after an offset, and the offset after them."""
    try:
        with part.open("rb") as stream:
            stream.seek(offset if offset <= os.fstat(stream.fileno()).st_size else 0)
            *lines, unfinished = stream.read().split(b"\n")
            return lines, stream.tell() - len(unfinished)
    except FileNotFoundError:
        return [], 0


def _plain(vault: Vault, value: Any) -> Any:
    """Convert a value to what JSON can hold, with secrets masked. A file name need not be valid Unicode."""
    if isinstance(value, dict):
        return {_plain(vault, str(key)): _plain(vault, item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [_plain(vault, item) for item in value]
    if value is None or isinstance(value, int | float):
        return value
    return vault.redact(str(value)).encode(errors="replace").decode()


def time_of(event: Event) -> datetime:
    return datetime.fromisoformat(event["ts"]).astimezone()


def parse(line: bytes) -> Event | None:
    try:
        event: Event = orjson.loads(line.removeprefix(b"\xef\xbb\xbf"))
        time_of(event)
        return event if all(isinstance(event[key], str) for key in ("id", "actor", "type")) else None
    except (ValueError, KeyError, TypeError):
        return None


def stub_of(event: Event) -> Event:
    """Strip an event of its words. Ids, times and figures stay, so budgets and stories need no private log."""
    kept = {key: value for key, value in event.items() if not _tells(key, value)}
    return kept | {STUB_MARK: True}


def tells_anything(event: Event) -> bool:
    return any(value and _tells(key, value) for key, value in event.items())


def _tells(key: str, value: object) -> bool:
    return key in TELLING and not (key == "about" and str(value).replace(":", "").isalnum())  # an id tells nothing


def _keep_private(vault: Vault, events: list[Event]) -> None:
    """Append events to the private log, which has a file a month so that sync tools can carry it.

    The caller holds the log's lock.
    """
    for month in {_month(event) for event in events}:
        file = _private_log(vault, month)
        file.parent.mkdir(parents=True, exist_ok=True)
        _append_lines(file, b"".join(orjson.dumps(event) + b"\n" for event in events if _month(event) == month))


def _append_lines(log: Path, lines: bytes) -> None:
    with log.open("a+b") as stream:
        if stream.tell() and os.pread(stream.fileno(), 1, stream.tell() - 1) != b"\n":
            lines = b"\n" + lines  # a crash tore the last line
        stream.write(lines)
        stream.flush()
        os.fsync(stream.fileno())


class Restorer:
    """Gives stubs their words back. They stay marked, so the gate still withholds them."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._months: dict[str, dict[str, Event]] = {}

    def __call__(self, event: Event) -> Event:
        if not event.get(STUB_MARK):
            return event
        if (month := _month(event)) not in self._months:
            self._months[month] = dict(filter(None, map(_id_and_event, self._lines(month))))
        return self._months[month].get(event["id"], {}) | event

    def _lines(self, month: str) -> list[bytes]:
        return (files.read(_private_log(self._vault, month)) or b"").split(b"\n")


def _id_and_event(line: bytes) -> tuple[str, Event] | None:
    try:
        event = orjson.loads(line)
        return str(event["id"]), event
    except (ValueError, KeyError, TypeError):
        return None


def _month(event: Event) -> str:
    return "".join(char for char in event["ts"][:7] if char.isdecimal() or char == "-")


def _private_log(vault: Vault, month: str) -> Path:
    return vault.root / vault.layout["events"] / PRIVATE_FOLDER / f"{month}.jsonl"
