"""Store signals until they are triaged, and then keep each with what became of it."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from loom.bus import events
from loom.core.errors import UsageError
from loom.core.nested import with_strings_changed
from loom.core.result import Json
from loom.features.loop import LoopSettings, record_files
from loom.features.loop.platforms.platform import Signal
from loom.features.loop.signal_fields import checked_signal, id_of, moment, time_of, title_of
from loom.features.loop.skip_rules import seen_as
from loom.vault import files
from loom.vault.names import new_id
from loom.vault.private_folders import PRIVATE_FOLDER
from loom.vault.vault import Vault

if TYPE_CHECKING:
    from loom.privacy.gate import Gate

WAITING, CARD, SKIPPED, SETTLED, NO_CARD = "waiting", "card", "skipped", "settled", "no_card"
VAULT_NOTE = "vault_note"  # in a payload: the path of the note that was injected
MOST_FILE_BYTES = 4_000_000  # below Obsidian Sync's smallest cap on a file
MOST_SIGNAL_BYTES = 500_000
KEPT_CHARACTERS = 300  # of each text, once it is triaged. A card has the whole
CUT_LINK = re.compile(r"\[\[[^\[\]]*\]?$")


class Taken(NamedTuple):
    ids: list[str]  # of those that are new
    repeats: int
    problems: Sequence[str] = ()  # with single events of a calendar


class Waiting(NamedTuple):
    id: str
    received: str
    signal: Signal

    @property
    def at(self) -> float:
        """When it was written, though no later than it came: a forged date must not outlast every later message."""
        return min(time_of(self.signal), moment(self.received))


def take(vault: Vault, signals: Sequence[Signal]) -> Taken:
    """Store the signals that have not been seen. With none, nothing is written."""
    if not signals:
        return Taken([], 0)
    known, seen, now = {each.id for each in waiting_in(batches(vault))}, record_files.Seen(vault), vault.timestamp()
    settings = LoopSettings.of(vault.settings)
    lines: dict[str, bytes] = {}
    for given in signals:
        signal = Signal(**vault.redact.deep(given._asdict()))
        if (id := id_of(signal)) not in known and not seen.has(seen_as(signal, settings), time_of(signal)):
            lines.setdefault(id, record_files.as_line({"received": now, **signal._asdict()}))
    if lines:
        vault.require_writable()
        public, private = _waiting_folders(vault)
        folder = private if any(note_behind(each.type, each.payload) for each in signals) else public
        for part in _in_parts(lines.values()):
            files.create(folder / f"{time.time_ns()}-{new_id()}.jsonl", b"".join(part))
        events.announce(vault, "loop", "signals.stored", count=len(lines))
    return Taken(list(lines), len(signals) - len(lines))


def of_allowed_size(signal: Signal) -> Signal:
    if len(record_files.as_line(signal.payload)) > MOST_SIGNAL_BYTES:
        raise UsageError(f"One signal can be {MOST_SIGNAL_BYTES // 1000} kB at most. Leave attachments out of it.")
    return signal


def batches(vault: Vault) -> list[Path]:
    """List the files of signals that wait, oldest first."""
    found = (folder / name for folder in _waiting_folders(vault) for name in files.names_in(folder))
    return sorted(
        (file for file in found if file.name[0] != "." and file.suffix == ".jsonl"), key=lambda file: file.name
    )


def _waiting_folders(vault: Vault) -> tuple[Path, Path]:
    """Give the folder for signals from outside, and the private one for those that repeat a note."""
    return record_files.kept(vault, WAITING), record_files.kept(vault, f"{PRIVATE_FOLDER}/{WAITING}")


def waiting_in(parts: Iterable[Path]) -> list[Waiting]:
    found: dict[str, Waiting] = {}
    for record in (record for part in parts for record in record_files.records_in(part)):
        with suppress(UsageError):  # only an edit by hand makes one that is malformed
            signal = checked_signal(record)
            found.setdefault(id := id_of(signal), Waiting(id, str(record.get("received", "")), signal))
    return list(found.values())


def record_of(waiting: Waiting, outcome: str, reason: str = "", **more: Any) -> Json:
    signal = waiting.signal
    payload = {name: _shortened(value) for name, value in signal.payload.items()}
    facts = {"id": waiting.id, "received": waiting.received, "source": signal.source, "type": signal.type}
    return {**facts, "title": title_of(signal), "outcome": outcome, "reason": reason, **more, "payload": payload}


def triaged(vault: Vault) -> list[Json]:
    """List the records of triaged signals, oldest first."""
    return record_files.records_in(record_files.kept_privately(vault, record_files.TRIAGED))


def keep(vault: Vault, records: Sequence[Json]) -> None:
    lines = map(record_files.as_line, reversed(records[-LoopSettings.of(vault.settings).loop_max_signals :]))
    file = record_files.kept_privately(vault, record_files.TRIAGED)
    files.write(file, b"".join(reversed(next(_in_parts(lines), []))), files.read(file))


def stored(notes: "Gate", limit: int = 100) -> list[Json]:
    """List the signals that may be shown, with their outcomes, newest first."""
    records = newest_first(notes.vault)
    return [masked(notes, each) for each in islice(filter(shown_among(notes, records), records), limit)]


def masked(notes: "Gate", record: Json) -> Json:
    """Take the names of private notes out of a record. Its texts were cut short, and half a link cannot be judged."""
    if notes.caller.sees_private:
        return record
    return dict(with_strings_changed(record, lambda text: CUT_LINK.sub("…", notes.masked(text))))


def newest_first(vault: Vault) -> list[Json]:
    waiting = waiting_in(batches(vault))  # first, or one that is triaged meanwhile would be in neither list
    file = record_files.kept_privately(vault, record_files.TRIAGED)
    done = _parsed(files.read(file) or b"")
    known = {record.get("id") for record in done}
    return [*done, *(record_of(each, WAITING) for each in waiting if each.id not in known)][::-1]


@lru_cache(maxsize=1)
def _parsed(data: bytes) -> Sequence[Json]:
    """Keep the last reading, since the page asks again after every event."""
    return record_files.parsed(data)


def shown_among(notes: "Gate", records: Iterable[Json]) -> Callable[[Json], bool]:
    """Make the test for these records. One is withheld with its note, or with any card of its thread."""
    cards: dict[object, set[str]] = {}
    for record in records:
        if record.get("card"):
            cards.setdefault(record.get("thread"), set()).add(str(record["card"]))

    def is_shown(record: Json) -> bool:
        of_thread = cards.get(record.get("thread"), ())
        return all(map(notes.shows_proposal, of_thread)) and all(map(notes.shows, _notes_behind(record)))

    return is_shown


def _notes_behind(record: Json) -> list[str]:
    return [*record.get("notes", ()), *filter(None, [note_behind(record.get("type"), record.get("payload", {}))])]


def note_behind(type: Any, payload: Json) -> str:
    """Give the path of the insight or other note whose words a signal has, if there is one."""
    return str(payload.get("path" if type == "insight" else VAULT_NOTE, ""))


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(each) for key, each in list(value.items())[:20]}
    if isinstance(value, list):
        return [_shortened(each) for each in value[:20]]
    return value[:KEPT_CHARACTERS] if isinstance(value, str) else value


def _in_parts(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    part: list[bytes] = []
    size = 0
    for line in lines:
        if part and size + len(line) > MOST_FILE_BYTES:
            yield part
            part, size = [], 0
        part.append(line)
        size += len(line)
    if part:
        yield part
