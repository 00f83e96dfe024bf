"""Show rows to a person: as a table with padded columns, or as CSV."""

import io
import re
import unicodedata
from collections.abc import Sequence

from loom.core.result import bold
from loom.query.engine import Value, as_text

WIDEST_PADDED = 60  # a longer cell is shown whole, and pushes the rest of its line along
FORMULA_START = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")


def as_table(columns: Sequence[str], rows: Sequence[Sequence[Value]], *, styled: bool = True) -> list[str]:
    cells = [[" ".join(text.split()) for text in as_text(row)] for row in [columns, *rows]]
    widths = [min(WIDEST_PADDED, max(map(_width, column))) for column in zip(*cells, strict=True)]
    are_numbers = [all(not isinstance(row[at], str) for row in rows) for at in range(len(columns))]
    lines = ["  ".join(map(_padded, row, widths, are_numbers)).rstrip() for row in cells]
    return [bold(lines[0]) if styled else lines[0], *lines[1:]]


def as_csv(columns: Sequence[str], rows: Sequence[Sequence[Value]]) -> str:
    """Write CSV in which a spreadsheet takes no text for a formula."""
    import csv

    written = io.StringIO()
    writer = csv.writer(written, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows([*map(_as_inert, row)] for row in [columns, *rows])
    return written.getvalue().removesuffix("\n")


def _as_inert(value: Value) -> Value:
    if not isinstance(value, str):
        return value
    value = re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", "", value)  # the terminal would, later
    return f"'{value}" if value.lstrip(" ").startswith(FORMULA_START) else value


def _padded(text: str, width: int, to_the_right: bool) -> str:
    padding = " " * (width - _width(text))
    return padding + text if to_the_right else text + padding


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text if not unicodedata.combining(char)
    )
