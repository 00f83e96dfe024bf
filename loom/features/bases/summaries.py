"""The summaries that Obsidian offers for a column. Each passes over the values that are not of its type."""

from collections.abc import Callable, Sequence

from loom.features.bases.functions import deviation, mean, median, numbers_in, total
from loom.features.bases.times import BaseDate
from loom.features.bases.values import BaseValue, is_empty, sameness, sort_key

Summarise = Callable[[list[BaseValue]], BaseValue]


def _of_numbers(statistic: Callable[[Sequence[float]], float]) -> Summarise:
    return lambda column: statistic(numbers) if (numbers := numbers_in(column)) else None


def _dates_in(column: list[BaseValue]) -> list[BaseDate]:
    return sorted((each for each in column if isinstance(each, BaseDate)), key=sort_key)


def _range(column: list[BaseValue]) -> BaseValue:
    if numbers := numbers_in(column):
        return max(numbers) - min(numbers)
    return dates[-1].since(dates[0]) if (dates := _dates_in(column)) else None


def _counting(test: Callable[[BaseValue], bool]) -> Summarise:
    return lambda column: float(sum(map(test, column)))


SUMMARIES: dict[str, Summarise] = {
    "average": _of_numbers(mean),
    "min": _of_numbers(min),
    "max": _of_numbers(max),
    "sum": lambda column: total(numbers_in(column)),
    "range": _range,
    "median": _of_numbers(median),
    "stddev": _of_numbers(deviation),
    "earliest": lambda column: next(iter(_dates_in(column)), None),
    "latest": lambda column: next(reversed(_dates_in(column)), None),
    "checked": _counting(lambda value: value is True),
    "unchecked": _counting(lambda value: value is False),
    "empty": _counting(is_empty),
    "filled": _counting(lambda value: not is_empty(value)),
    "unique": lambda column: float(len({sameness(each) for each in column if not is_empty(each)})),
}
