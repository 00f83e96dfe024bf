"""Compare a property's value with a number or a date, as `[rating:>=7]` and `[due:<2025-03]` ask."""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import TypeVar

from loom.index.terms import DEFAULT
from loom.vault.amounts import Amount, sole_amount
from loom.vault.timestamps import as_local
from loom.when.dates import period_of, time_named

T = TypeVar("T", Decimal, date)


def comparison(sign: str, typed: str, today: date) -> Callable[[str, str], bool] | None:
    """Make a test of a value and its note's language, or none if there is nothing that can be compared with."""
    amount, when = sole_amount(typed), time_named(typed, today)  # 2025 is both
    if not (amount or when):
        return (lambda value, _: value.strip() == typed) if sign == "=" else None

    def passes(value: str, language: str) -> bool:
        if amount and (own := sole_amount(value, decimal_comma=language != DEFAULT)):
            return _is_same_unit(own, amount) and _holds(sign, (own.number,) * 2, (amount.number,) * 2)
        period = period_of(as_local(value).upper()) if when else None
        return bool(when and period and _holds(sign, period, when.periods[0]))

    return passes


def _is_same_unit(one: Amount, other: Amount) -> bool:
    return not (one.unit and other.unit) or (one.currency or one.unit) == (other.currency or other.unit)


def _holds(sign: str, value: tuple[T, T], wanted: tuple[T, T]) -> bool:
    """Compare two spans. A day is equal to the month that it lies in, and greater only once that is over."""
    (first, last), (least, most) = value, wanted
    return {
        ">": first > most,
        ">=": first >= least,
        "<": last < least,
        "<=": last <= most,
        "=": least <= first and last <= most,
    }[sign]
