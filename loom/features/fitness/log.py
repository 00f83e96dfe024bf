"""A monthly note, and the receipts by which the owner's corrections in it are told from what was synced."""

import re
from base64 import urlsafe_b64encode
from collections.abc import Mapping
from typing import Any, NamedTuple
from zlib import crc32

from loom.core.errors import explain
from loom.features.fitness.load import BY_HAND, METHODS, Athlete
from loom.features.fitness.places import RECEIPTS_START, log_paths
from loom.features.fitness.tables import ACTIVITIES, LogTable, Shape, day_in, tables_in
from loom.vault import files
from loom.vault.note import Note
from loom.vault.vault import Vault

RECEIPTS = re.compile(rf"{re.escape(RECEIPTS_START)}([\w\s:.-]*)%%")
MARK_LENGTH = 4
SCORED_FROM = "scored from"  # stands for the cells that the stored TSS was computed from
STRAVA_ID = re.compile(r"strava\s+(\d+)", re.IGNORECASE)

Receipt = dict[str, str]  # a mark for each cell, as it was last synced


class Log(NamedTuple):
    note: Note
    tables: list[LogTable]
    strays: list[int]
    receipts: dict[str, str]  # packed, by the key of each row


def read_logs(vault: Vault, paths: list[str] | None = None) -> tuple[list[Log], dict[str, str]]:
    """Also why the others cannot be read, by their paths."""
    logs, unreadable = [], {}
    for path in log_paths(vault) if paths is None else paths:
        try:
            if (vault.root / path).stat().st_size > files.MAX_NOTE_BYTES:
                unreadable[path] = f"It is over {files.MAX_NOTE_BYTES // 1_000_000} MB. Split it."
            elif "\0" in (note := Note(path, (vault.root / path).read_bytes())).text:
                unreadable[path] = "It is binary data, or UTF-16 with no byte-order mark. Save it as UTF-8."
            else:
                logs.append(log_of(note))
        except OSError as error:
            unreadable[path] = explain(error)
    return logs, unreadable


def log_of(note: Note) -> Log:
    pairs = (word.partition(":") for line in RECEIPTS.findall(note.text) for word in line.split())
    receipts = {key: marks for key, _, marks in pairs}
    return Log(note, *tables_in(note), receipts)


def receipts_line(receipts: Mapping[str, str]) -> str:
    pairs = "".join(f" {key}:{marks}" for key, marks in receipts.items())
    return f"{RECEIPTS_START}{pairs}%%"


def key_of(shape: Shape, cells: Mapping[str, str]) -> str:
    """Strava's id or Oura's day. A row that was added by hand has none."""
    if shape is ACTIVITIES:
        return found[1] if (found := STRAVA_ID.fullmatch(cells.get("source", ""))) else ""
    return str(day_in(cells.get("date", "")) or "") if cells.get("source", "").lower() == "oura" else ""


def mark(cell: str) -> str:
    return urlsafe_b64encode(crc32(cell.encode()).to_bytes(4)[:3]).decode()


def packed(shape: Shape, receipt: Receipt) -> str:
    return "".join(receipt.get(key, "." * MARK_LENGTH) for key in _marked(shape))


def unpacked(shape: Shape, marks: str) -> Receipt:
    keys = _marked(shape)
    fits = len(marks) == len(keys) * MARK_LENGTH
    return {key: marks[at * MARK_LENGTH : (at + 1) * MARK_LENGTH] for at, key in enumerate(keys)} if fits else {}


def _marked(shape: Shape) -> list[str]:
    return [*(key for key in shape.columns if key != "source"), *[SCORED_FROM] * (shape is ACTIVITIES)]


def scored_from(cells: Mapping[str, str]) -> str:
    return mark("|".join([cells.get(key, "") for key in ("sport", "minutes", "hr", "watts", "effort")]))


def score(athlete: Athlete, cells: Mapping[str, str], values: Mapping[str, Any], receipt: Receipt) -> tuple[float, str]:
    """A stored TSS stands, so a new FTP does not rewrite the past, unless its row changed or a better method fits."""
    stored, method = values["tss"], values["method"]
    if stored is not None and mark(cells["tss"]) != receipt.get("tss"):
        return stored, method if method in METHODS and not receipt else BY_HAND
    tss, best = athlete.stress(values)
    is_as_good = method not in METHODS or METHODS.index(method) <= METHODS.index(best)
    if stored is not None and is_as_good and receipt[SCORED_FROM] == scored_from(cells):
        return stored, method or best
    return round(tss, 1), best
