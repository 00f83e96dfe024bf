"""The two tables of a monthly note. Columns are known by their headings, in any order and with any padding."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from loom.vault import markdown
from loom.vault.note import Note
from loom.when.dates import period_of

FIRST_YEAR, LAST_YEAR, LONGEST_TEXT = 1970, 2200, 200
LINE = re.compile(r"^.*$", re.MULTILINE)
CELL = re.compile(r"((?:[^|\\]++|\\.?)*+)(?:\||$)")
RULE = re.compile(r"[\s|:]*-[\s|:-]*")
DATED = re.compile(r"\s*\|\s*\d{4}-\d\d?-\d")
NUMBER = re.compile(r"([+-]?\d+(?:\.\d+|,\d\d?)?)\s*([^\d\s]*)")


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


class Table(NamedTuple):
    shape: Shape
    keys: Sequence[str]  # of each column, the owner's own too
    rows: list["Row"]
    rule_end: int


class Row(NamedTuple):
    start: int
    line: str
    keys: Sequence[str]
    cells: dict[str, str]  # as they read, without escapes

    @property
    def end(self) -> int:
        return self.start + len(self.line)

    def with_cells(self, changed: Mapping[str, str]) -> str:
        """The line, with every other cell as it was typed."""
        raw = _split(self.line)
        raw += [" "] * (len(self.keys) - len(raw))
        for key in changed.keys() & set(self.keys):
            raw[self.keys.index(key)] = f" {markdown.literal(changed[key])} ".ljust(len(raw[self.keys.index(key)]))
        return f"|{'|'.join(raw)}|"


def tables_in(note: Note) -> tuple[list[Table], list[int]]:
    """Also where there are dated rows that belong to no table."""
    shown = markdown.blank(note.text, "fence", "comment")
    lines = [(line.start(), line[0].rstrip("\r")) for line in LINE.finditer(shown)]
    tables: list[Table] = []
    strays, table, is_foreign, rule_at = [], None, False, -1
    for number, (start, line) in enumerate(lines):
        if number == rule_at or not line.strip():  # a row below a blank line still counts
            continue
        next_start, below = lines[number + 1] if number + 1 < len(lines) else (0, "")
        if "|" in line and "|" in below and RULE.fullmatch(below):
            table, rule_at = _table(line, next_start + len(below)), number + 1
            is_foreign = not table
            tables += [table] if table else []
        elif "|" not in line or not (line.lstrip()[0] == "|" or lines[number - 1][1].strip()):
            table, is_foreign = None, False
        elif table:
            cells = dict(zip(table.keys, map(_plain if "\\" in line else str.strip, _split(line)), strict=False))
            table.rows.append(Row(start, note.text[start : start + len(line)], table.keys, cells))
        elif not is_foreign and DATED.match(line):
            strays.append(start)
    return tables, strays


def _table(heading: str, rule_end: int) -> Table | None:
    keys = ["_".join(cell.lower().replace("*", "").split()) for cell in _split(heading)]
    shapes = (shape for shape in (ACTIVITIES, NIGHTS) if "date" in keys and shape.known_by.intersection(keys))
    return next((Table(shape, keys, [], rule_end) for shape in shapes), None)


def _split(line: str) -> list[str]:
    inner = line.strip().removeprefix("|")
    cells: list[str] = CELL.findall(inner) if "\\" in inner else inner.split("|")
    return cells if cells[-1] else cells[:-1]


def _plain(cell: str) -> str:
    return re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", cell.strip())


def line_of(keys: Sequence[str], cells: Mapping[str, str]) -> str:
    return "| " + " | ".join(markdown.literal(cells.get(key, "")) for key in keys) + " |"


def head_of(shape: Shape) -> Iterator[str]:
    yield "| " + " | ".join(column.title for column in shape.columns.values()) + " |"
    yield "| " + " | ".join("--:" if column.most else "---" for column in shape.columns.values()) + " |"


def cell_for(column: Column, value: Any) -> str:
    if value is None:
        return ""
    if column.most:
        return f"{round(value, column.decimals) + 0.0:.{column.decimals}f}"
    return " ".join(re.sub("[\0-\x1f\x7f-\x9f\ud800-\udfff]", " ", str(value))[:LONGEST_TEXT].split())


def values_of(shape: Shape, cells: Mapping[str, str]) -> tuple[dict[str, Any], list[str]]:
    """What a row says, and what is wrong with it. A fault never repeats a cell, which may be private."""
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
