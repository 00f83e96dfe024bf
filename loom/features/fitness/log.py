"""The monthly notes: where they are, their two tables, and their receipts.

A receipt records each cell as it was synced, and so tells the owner's corrections apart.

The names of the fitness notes cannot be mistaken for the owner's daily or monthly notes.
"""

import re
from base64 import urlsafe_b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple
from zlib import crc32

from loom.core.errors import explain
from loom.features.fitness.training_load import BY_HAND, METHODS, Athlete
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault import files, markdown, tables
from loom.vault.names import SYNC_CONFLICT, is_note, is_under
from loom.vault.note import Note
from loom.vault.scan import Scan
from loom.vault.tables import Row, join_row
from loom.vault.vault import Vault
from loom.when.dates import period_of

RECEIPTS_START = "%%Loom tells your corrections from what it synced by this line."
MONTH_NOTE = re.compile(r"(?:^|/)Fitness \d{4}-\d\d\.md$", re.IGNORECASE)
FIRST_YEAR, LAST_YEAR, LONGEST_TEXT = 1970, 2200, 200
DATED = re.compile(r"^[^\S\n]*\|[^\S\n]*\d{4}-\d\d?-\d", re.MULTILINE)
HIDDEN = ("fence", "comment")
NUMBER = re.compile(r"([+-]?\d+(?:\.\d+|,\d\d?)?)\s*([^\d\s]*)")
RECEIPTS = re.compile(rf"{re.escape(RECEIPTS_START)}([\w\s:.-]*)%%")
MARK_LENGTH = 4
SCORED_FROM = "scored from"  # stands for the cells that the stored TSS was computed from
STRAVA_ID = re.compile(r"strava\s+(\d+)", re.IGNORECASE)
Receipt = dict[str, str]  # a mark for each cell, as it was last synced
Entry = dict[str, Any]  # a row's values, with the `path` of its note


def month_path(vault: Vault, day: date) -> str:
    return _inside(vault, f"log/Fitness {day:%Y-%m}.md")


def plan_home(vault: Vault, day: date) -> str:
    """Give the usual path of a day's training note. It is in the shelter while a month that it counts is private."""
    return _inside(vault, f"training/Training {day}.md")


def overview_home(vault: Vault) -> str:
    return _inside(vault, "Fitness overview.md")


def _inside(vault: Vault, path: str) -> str:
    return vault.layout.existing_case(f"{vault.layout['life']}/fitness/{path}")


def log_paths(vault: Vault) -> list[str]:
    """Find the monthly notes, also those that were moved, or a sync would bring a private one back in public."""
    folder = _inside(vault, "log")
    notes = [path for path in Scan(vault).files if is_note(path) and not SYNC_CONFLICT.search(path)]
    place = Judge(vault).place
    renamed = (path for path in notes if place(path) is PRIVATE and _was_synced(vault, path))
    return sorted({*renamed, *(path for path in notes if MONTH_NOTE.search(path) or is_under(path, folder))})


def _was_synced(vault: Vault, path: str) -> bool:
    with suppress(OSError):
        return RECEIPTS_START.encode() in files.read_start(vault.root / path)
    return False


class Column(NamedTuple):
    title: str
    most: float = 0  # 0 for text
    decimals: int = 0
    unit: str = ""  # a pattern for what may be typed after the number
    least: float = 0


class Shape(NamedTuple):
    heading: str
    columns: Mapping[str, Column]
    known_by: frozenset[str]


ACTIVITIES = Shape(
    "Activities",
    {
        "date": Column("Date"),
        "sport": Column("Sport"),
        "name": Column("Name"),
        "minutes": Column("Minutes", 6000, 0, "m|mins?|minutes"),
        "km": Column("km", 3000, 1, "km?"),
        "hr": Column("HR", 260, 0, "bpm"),
        "watts": Column("Watts", 2500, 0, "w|watts"),
        "effort": Column("Effort", 3000),
        "tss": Column("TSS", 3000, 1),
        "method": Column("Method"),
        "source": Column("Source"),
    },
    frozenset({"minutes", "tss"}),
)
NIGHTS = Shape(
    "Sleep and readiness",
    {
        "date": Column("Date"),
        "readiness": Column("Readiness", 100),
        "sleep_score": Column("Sleep score", 100),
        "sleep_hours": Column("Sleep hours", 24, 1, "h|hours"),
        "hrv": Column("HRV", 500, 0, "ms"),
        "lowest_hr": Column("Lowest HR", 200, 0, "bpm"),
        "temperature": Column("Temperature", 10, 1, "°c?", -10),
        "source": Column("Source"),
    },
    frozenset({"readiness", "sleep_score", "sleep_hours"}),
)


class LogTable(NamedTuple):
    shape: Shape
    keys: Sequence[str]  # of each column, the owner's own too
    rows: list[Row]
    rule_end: int


def tables_in(note: Note) -> tuple[list[LogTable], list[int]]:
    """Find the tables that have one of the two shapes, and the offsets of dated rows that are in no table."""
    every = tables.tables_in(note.text, skip=HIDDEN, across_gaps=True)
    known = [LogTable(shape, each.keys, each.rows, each.rule_end) for each in every if (shape := _shape_of(each.keys))]
    taken = {table.start for table in every} | {row.start for table in every for row in table.rows}
    dated = DATED.finditer(markdown.blank(note.text, *HIDDEN))
    return known, [row.start() for row in dated if row.start() not in taken]


def _shape_of(keys: Sequence[str]) -> Shape | None:
    return next((shape for shape in (ACTIVITIES, NIGHTS) if "date" in keys and shape.known_by.intersection(keys)), None)


def head_of(shape: Shape) -> Iterator[str]:
    yield join_row(column.title for column in shape.columns.values())
    yield join_row("--:" if column.most else "---" for column in shape.columns.values())


def cell_for(column: Column, value: Any) -> str:
    if value is None:
        return ""
    if column.most:
        return f"{round(value, column.decimals) + 0.0:.{column.decimals}f}"
    return " ".join(re.sub("[\0-\x1f\x7f-\x9f\ud800-\udfff]", " ", str(value))[:LONGEST_TEXT].split())


def values_of(shape: Shape, cells: Mapping[str, str]) -> tuple[dict[str, Any], list[str]]:
    """Read a row's values, and say what is wrong with it. A fault never repeats a cell, which may be private."""
    values: dict[str, Any] = {}
    faults = []
    for key, column in shape.columns.items():
        cell = cells.get(key, "")
        if not column.most:
            values[key] = cell
        elif cell in ("", "-", "–", "—"):
            values[key] = None
        elif (number := _number(column, cell)) is not None:
            values[key] = number
        else:
            values[key] = None
            faults.append(f"{column.title} is left out. Write one number from {column.least:g} to {column.most:g}")
    values["date"] = day_in(values["date"])
    return values, faults if values["date"] else ["the row is left out. Write its date as YYYY-MM-DD"]


def _number(column: Column, cell: str) -> float | None:
    try:
        number = float(cell)
    except ValueError:
        found = NUMBER.fullmatch(cell.strip("*").replace("−", "-"))
        if not found or not re.fullmatch(f"{column.unit}|", found[2], re.IGNORECASE):
            return None
        number = float(found[1].replace(",", "."))
    return number if column.least <= number <= column.most else None


def day_in(text: str) -> date | None:
    """Read a row's date, which must name one day."""
    period = period_of(text)
    return period.first if period and period.days == 1 and FIRST_YEAR <= period.first.year <= LAST_YEAR else None


class Log(NamedTuple):
    note: Note
    tables: list[LogTable]
    strays: list[int]
    receipts: dict[str, str]  # packed, by the key of each row


def read_logs(vault: Vault, paths: list[str] | None = None) -> tuple[list[Log], dict[str, str]]:
    """Read monthly notes. Also say, by path, why some cannot be read."""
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
    """Give a row's key, which is Strava's id or Oura's day. A row that was added by hand has none."""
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
    keys = [key for key in shape.columns if key != "source"]
    return [*keys, SCORED_FROM] if shape is ACTIVITIES else keys


def scored_from(cells: Mapping[str, str]) -> str:
    return mark("|".join([cells.get(key, "") for key in ("sport", "minutes", "hr", "watts", "effort")]))


def score(athlete: Athlete, cells: Mapping[str, str], values: Mapping[str, Any], receipt: Receipt) -> tuple[float, str]:
    """Give a row's TSS and method. A stored TSS stands unless its row changed or a better method fits."""
    stored, method = values["tss"], values["method"]
    if stored is not None and mark(cells["tss"]) != receipt.get("tss"):
        return stored, method if method in METHODS and not receipt else BY_HAND
    tss, best = athlete.stress(values)
    is_as_good = method not in METHODS or METHODS.index(method) <= METHODS.index(best)
    if stored is not None and is_as_good and receipt[SCORED_FROM] == scored_from(cells):
        return stored, method or best
    return round(tss, 1), best
