"""The private log. It has the whole of each event that names something private; the log itself keeps a stub."""

import os
from pathlib import Path
from typing import Any

import orjson

from loom.vault import files
from loom.vault.private_folders import PRIVATE_FOLDER
from loom.vault.vault import Vault

PRIVATE = "private"  # the field that marks a stub
WORDED = ("text", "title", "summary", "outcome", "reason", "notice")
TELLING = (*WORDED, "paths", "cited", "about")


def stub_of(event: dict[str, Any]) -> dict[str, Any]:
    """Its ids, times and figures stay, so that budgets and stories hold without the private log."""
    kept = {key: value for key, value in event.items() if not _tells(key, value)}
    return kept | {PRIVATE: True}


def tells_anything(event: dict[str, Any]) -> bool:
    return any(value and _tells(key, value) for key, value in event.items())


def _tells(key: str, value: object) -> bool:
    return key in TELLING and not (key == "about" and str(value).replace(":", "").isalnum())  # an id tells nothing


def keep(vault: Vault, events: list[dict[str, Any]]) -> None:
    """The caller holds the lock of the log. Each month has a file, so that none outgrows what sync tools carry."""
    for month in {_month(event) for event in events}:
        file = _file(vault, month)
        file.parent.mkdir(parents=True, exist_ok=True)
        append(file, b"".join(orjson.dumps(event) + b"\n" for event in events if _month(event) == month))


def append(log: Path, lines: bytes) -> None:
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
        self._months: dict[str, dict[str, dict[str, Any]]] = {}

    def __call__(self, event: dict[str, Any]) -> dict[str, Any]:
        if not event.get(PRIVATE):
            return event
        if (month := _month(event)) not in self._months:
            self._months[month] = dict(filter(None, map(_parsed, self._lines(month))))
        return self._months[month].get(event["id"], {}) | event

    def _lines(self, month: str) -> list[bytes]:
        return (files.read(_file(self._vault, month)) or b"").split(b"\n")


def _parsed(line: bytes) -> tuple[str, dict[str, Any]] | None:
    try:
        event = orjson.loads(line)
        return str(event["id"]), event
    except (ValueError, KeyError, TypeError):
        return None


def _month(event: dict[str, Any]) -> str:
    return "".join(char for char in event["ts"][:7] if char.isdecimal() or char == "-")


def _file(vault: Vault, month: str) -> Path:
    return vault.root / vault.layout["events"] / PRIVATE_FOLDER / f"{month}.jsonl"
