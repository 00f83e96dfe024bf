"""Read and write the Loop's own files. Each holds many records, so that a thousand signals cost a few writes."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import orjson

from loom.core.result import Json
from loom.vault import files
from loom.vault.private_folders import PRIVATE_FOLDER
from loom.vault.vault import Vault

MOST_SEEN = 100_000  # about 2 MB
HORIZON = "horizon"
TRIAGED, NOTICES = "signals.jsonl", "notices.jsonl"
WITH_WORDS = {TRIAGED: "triage", NOTICES: "notices"}  # each with the lock that its writers take


def signals_folder(vault: Vault) -> Path:
    return vault.root / vault.layout["signals"]


def kept(vault: Vault, name: str) -> Path:
    return signals_folder(vault) / "kept" / name


def kept_privately(vault: Vault, name: str) -> Path:
    """Name a file for records that repeat words of notes and cards, any of which may turn private."""
    private = kept(vault, f"{PRIVATE_FOLDER}/{name}")
    # An older vault has the file outside, until the first sweep.
    return kept(vault, name) if kept(vault, name).exists() and not private.exists() else private


def put_away(vault: Vault) -> None:
    """Move the records that an older vault has outside the private folder into it."""
    for name, lock in WITH_WORDS.items():
        if kept(vault, name).exists():
            with vault.lock(lock):
                files.move(kept(vault, name), files.free_name(kept(vault, f"{PRIVATE_FOLDER}/{name}")))


def records_in(file: Path) -> list[Json]:
    return parsed(files.read(file) or b"")


def parsed(data: bytes) -> list[Json]:
    """Read a file's records, passing over any line that a hand or a sync tool has spoilt."""
    found = []
    for line in data.removeprefix(b"\xef\xbb\xbf").splitlines():
        with suppress(ValueError):
            if isinstance(record := orjson.loads(line), dict):
                found.append(record)
    return found


def as_line(record: Json) -> bytes:
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def save(file: Path, records: Iterable[Json]) -> None:
    """Replace the records. The caller holds the lock that writers of this file take."""
    files.write(file, b"".join(map(as_line, records)), files.read(file))


class Seen:
    """The id of each signal that was triaged, with the time at which it was written.

    Past the cap the oldest go, and a horizon stands for them: whatever is dated before it counts as seen.
    """

    def __init__(self, vault: Vault) -> None:
        self._file, self._now = kept(vault, "seen.txt"), vault.now().timestamp()
        self._before = files.read(self._file)
        pairs = (line.partition(" ") for line in (self._before or b"").decode("utf-8-sig", "replace").splitlines())
        self._times = {id: int(time) for id, _, time in pairs if time.isdecimal()}
        self._horizon = self._times.pop(HORIZON, 0)

    def has(self, id: str, time: float) -> bool:
        return id in self._times or 0 < int(time) <= self._horizon

    def add(self, times: Mapping[str, float]) -> None:
        # A date in the future must not become the horizon, or nothing would count as new.
        self._times |= {id: int(time) if time <= self._now else 0 for id, time in times.items()}
        if (surplus := len(self._times) - MOST_SEEN) > 0:
            for id in sorted(self._times, key=lambda id: self._times[id] or self._now + 1)[:surplus]:
                self._horizon = max(self._horizon, self._times.pop(id))
        lines = (f"{id} {time}\n" for id, time in {HORIZON: self._horizon, **self._times}.items())
        files.write(self._file, "".join(lines).encode(), self._before)
