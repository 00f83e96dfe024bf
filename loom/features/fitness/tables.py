"""The two tables of a monthly note. Their columns, and the values that a cell may hold."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from loom.vault import markdown, tables
from loom.vault.note import Note
from loom.vault.tables import Row, join_row
from loom.when.dates import period_of

FIRST_YEAR, LAST_YEAR, LONGEST_TEXT = 1970, 2200, 200
DATED = re.compile(r"^[^\S\n]*\|[^\S\n]*\d{4}-\d\d?-\d", re.MULTILINE)
HIDDEN = ("fence", "comment")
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


class LogTable(NamedTuple):
    shape: Shape
    keys: Sequence[str]  # of each column, the owner's own too
    rows: list[Row]
    rule_end: int


def tables_in(note: Note) -> tuple[list[LogTable], list[int]]:
    """The tables that have one of the two shapes, and the offsets of dated rows that belong to no table."""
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
