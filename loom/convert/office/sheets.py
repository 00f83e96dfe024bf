"""Write a workbook's sheets as tables, with each cell as its format shows it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal

from loom.convert import looks, markup, tables
from loom.convert.looks import Look
from loom.convert.office import numbers

Place = tuple[int, int]  # the row and the column, from 0
Cell = tuple[object, str, Look]  # the value, and its format and look
PLAIN_FORMATS = ("General", "GENERAL", "@", "")
COLOURED = re.compile(r";\[(?:red|blue|green|magenta|cyan|yellow|color ?\d+)]", re.IGNORECASE)
ONLY_A_FIGURE = re.compile(r"[^-−–(▼▲△\d]*\d[^-−–)]*")
CLOCK = re.compile(r"(?:\[\$[^]]*])?(?:hh?|mm?):[^dy]*$", re.IGNORECASE)
ONLY_A_WEEKDAY = re.compile(r"(?:\[\$[^]]*])?ddd(d)?(?:;@)?", re.IGNORECASE)
FIRST_YEAR = 1904
EMPTY: Cell = (None, "", Look())


@dataclass
class Worksheet:
    name: str
    is_hidden: bool
    rows: list[list[Cell]] = field(default_factory=list)
    merges: list[tables.MergedCells] = field(default_factory=list)
    links: dict[Place, str] = field(default_factory=dict)
    asides: list[tuple[Place, str]] = field(default_factory=list)  # comments, with their marks
    below: list[str] = field(default_factory=list)


def texts_of(rows: Sequence[Sequence[Cell]]) -> list[list[str]]:
    cells = (cell for row in rows for cell in row if cell[1] not in PLAIN_FORMATS)
    formatted = numbers.shown(
        {
            (value, format)
            for value, format, _ in cells
            if isinstance(value, int | float) and not isinstance(value, bool)
        }
    )
    return [[_shown(cell, formatted) if cell[0] is not None else "" for cell in row] for row in rows]


def written(sheets: Sequence[Worksheet]) -> str:
    parts = []
    for sheet in sheets:
        rows = texts_of(sheet.rows)
        for (row, column), address in sheet.links.items():
            if row < len(rows) and column < len(rows[row]):
                rows[row][column] = markup.link(rows[row][column], address)
        tables.unmerge(rows, sheet.merges)
        below = []
        for (row, column), aside in sheet.asides:
            if row < len(rows) and column < len(rows[row]) and rows[row][column]:
                rows[row][column] += aside
            else:
                below.append(aside)
        if blocks := list(filter(None, [tables.table(rows), *below, *sheet.below])):
            parts += [f"## {sheet.name}{' (hidden)' if sheet.is_hidden else ''}", *blocks]
    return "\n\n".join(parts)


def _shown(cell: Cell, formatted: dict[tuple[float, str], str]) -> str:
    value, format, look = cell
    if isinstance(value, str):
        text = value
    elif isinstance(value, bool):
        text = str(value).upper()
    elif isinstance(value, int | float):
        text = formatted[value, format] if format not in PLAIN_FORMATS else _general(value)
        if value < 0 and COLOURED.search(format) and ONLY_A_FIGURE.fullmatch(text):  # only its colour says so
            text = f"-{text.strip()}"
        elif value < 0 and text.rstrip().endswith(")") and not re.search("[-−]", text):  # (3) has two readings
            text = "-" + re.sub("[()]", "", text).strip()
    elif isinstance(value, datetime) and value.year <= FIRST_YEAR and (name := ONLY_A_WEEKDAY.fullmatch(format)):
        # A weekday's number. Excel's calendar has a 29 February 1900, so its first weeks are a day off.
        text = f"{value - timedelta(days=value < datetime(1900, 3, 1)):{'%A' if name[1] else '%a'}}"
    elif isinstance(value, datetime) and value.year <= FIRST_YEAR and CLOCK.match(format):
        text = _moment(value.time(), format)  # a time past midnight, whose day is only the start of the calendar
    else:
        text = _moment(value, format)
    return looks.as_seen(text, look) if any(look) and text else text


def _general(number: float) -> str:
    return str(number) if isinstance(number, int) else f"{Decimal(f'{number:.15g}'):f}"  # Excel's own precision


def _moment(value: object, format: str) -> str:
    """Write a date as ISO, whatever its format, since 3/4/27 has two readings."""
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds")
    if isinstance(value, time):
        if value.microsecond and re.search(r"s\.0", format):  # as in a lap time
            return value.isoformat("milliseconds").rstrip("0")
        return value.isoformat("seconds" if value.second else "minutes")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        sign = "-" if value < timedelta() else ""
        return f"{sign}{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
    return value.isoformat() if isinstance(value, date) else str(value)
