"""Tell which figures of a query's result a claim may state, and as what."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from loom.changes.figures import NamedDay, Number

if TYPE_CHECKING:
    from loom.query.cited import CitedQuery
    from loom.query.engine import Value

COUNTABLE = ("", "day", "week", "month", "year")
COUNTS_DAYS = re.compile(r"count|julianday|strftime|unixepoch", re.IGNORECASE)
MAY_AVERAGE = re.compile(r"avg|averag|mean|schnitt|moyen|promedio|/", re.IGNORECASE)
MONTH_OR_DAY = re.compile(r"(\d{4})-(\d\d)(?:-(\d\d))?")


def figures_of(rows: Sequence[Sequence["Value"]]) -> list[Decimal]:
    every = (Decimal(str(value)) for row in rows for value in row if isinstance(value, int | float))
    return [each for each in every if each.is_finite()]


def columns_of(query: "CitedQuery") -> Iterator[list[Decimal]]:
    """Yield the figures of each column that has several."""
    columns = (figures_of([column]) for column in zip(*query.rows, strict=True))
    return (column for column in columns if len(column) > 1)


def may_have_unit(query: "CitedQuery", number: Number) -> bool:
    """A result is in the unit of its amounts, unless it counts them or the statement converts them."""
    converts = any(re.search(r"\d", each) for each in query.constants) or (number.unit == "%" and "/" in query.sql)
    is_count = number.unit in COUNTABLE and (not number.unit or bool(COUNTS_DAYS.search(query.sql)))
    return not query.units or number.unit in query.units or is_count or converts


def rows_named(query: "CitedQuery", claim: str, days: Sequence[NamedDay]) -> list[list["Value"]]:
    """Find the rows that a claim names by a label, a note, a month or a day."""
    return [row for row in query.rows if any(isinstance(each, str) and _is_named(each, claim, days) for each in row)]


def _is_named(label: str, claim: str, days: Sequence[NamedDay]) -> bool:
    label = label.strip("[]").rpartition("/")[2].removesuffix(".md")
    if found := MONTH_OR_DAY.fullmatch(label):
        year, month, day = (int(part or 0) for part in found.groups())
        return any(each.month == month and each.year in (0, year) and day in (0, each.day) for each in days)
    return len(label) > 2 and bool(re.search(rf"(?<!\w){re.escape(label)}(?!\w)", claim, re.IGNORECASE))
