"""Compare, combine, order and write out the values of a base. Where Obsidian's manual is silent, JavaScript decides.

A value is None, a bool, a float, a str, a list, a dict, or one of the classes that `TYPE_NAMES` lists.
"""

import math
import operator
import re
import unicodedata
from collections.abc import Callable, Hashable
from typing import Any

from loom.features.bases.files import BaseFile, BaseLink, BaseTag
from loom.features.bases.limits import LARGEST_VALUE, Mismatch
from loom.features.bases.patterns import BasePattern
from loom.features.bases.times import BaseDate, BaseDuration, read_date, read_duration
from loom.privacy.gate import WITHHELD

BaseValue = Any
DECIMAL = re.compile(r"\s*+[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?\s*+", re.ASCII)
FIGURES = re.compile(r"0*([0-9]+)")


class BaseHtml(str):
    pass


class BaseIcon(str):
    pass


class BaseImage(str):
    pass


TYPE_NAMES: dict[type, str] = {
    type(None): "Null",
    bool: "Boolean",
    float: "Number",
    str: "String",
    list: "List",
    dict: "Object",
    BaseDate: "Date",
    BaseDuration: "Duration",
    BaseFile: "File",
    BaseLink: "Link",
    BaseTag: "Tag",
    BasePattern: "RegExp",
    BaseHtml: "HTML",
    BaseIcon: "Icon",
    BaseImage: "Image",
}


def type_name(value: BaseValue) -> str:
    return TYPE_NAMES[type(value)]


def is_truthy(value: BaseValue) -> bool:
    return bool(value) and value == value  # NaN is not


def is_empty(value: BaseValue) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def as_list(value: BaseValue) -> list[BaseValue]:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def as_number(value: BaseValue) -> float | None:
    if isinstance(value, float | bool):
        return float(value)
    return float(value) if isinstance(value, str) and DECIMAL.fullmatch(value) else None


def as_text(value: BaseValue) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        if not math.isfinite(value):
            return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
        return str(int(value)) if value.is_integer() and abs(value) < 1e21 else repr(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {as_text(each)}" for key, each in value.items()) + "}"
    return "" if value is None else str(value)


def as_json(value: BaseValue) -> Any:
    """Write a value for programs: a link as its target, a date in ISO form and a duration in words."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return int(value) if value.is_integer() and abs(value) < 2**53 else value
    if isinstance(value, list):
        return [*map(as_json, value)]
    if isinstance(value, dict):
        return {key: as_json(each) for key, each in value.items()}
    return value.target if isinstance(value, BaseLink) else str(as_text(value))


def size_of(value: BaseValue) -> int:
    """Count characters and items, as far as the limit. A list may hold another many times over."""
    size, waiting = 0, [value]
    while waiting and size <= LARGEST_VALUE:
        value = waiting.pop()
        if isinstance(value, str | list | dict):
            size += len(value)
            if not isinstance(value, str):
                waiting += [*value, *value.values()] if isinstance(value, dict) else value
        elif isinstance(value, BaseLink):
            size += len(value.target) + len(value.label)
        elif isinstance(value, BaseFile | BasePattern):
            size += len(str(value))
    return size


def sameness(value: BaseValue) -> Hashable:
    """Give what values share if they are written alike."""
    return type_name(value), as_text(value)


def are_equal(left: BaseValue, right: BaseValue) -> bool:
    if type(left) is type(right):
        if isinstance(left, BaseLink):
            return bool(left.identity == right.identity)
        if type(left) is str:
            return bool(left == right) and WITHHELD not in left  # two withheld links may have led anywhere
        if isinstance(left, list):
            return len(left) == len(right) and all(map(are_equal, left, right))
        if isinstance(left, dict):
            return left.keys() == right.keys() and all(are_equal(each, right[key]) for key, each in left.items())
    if left is None or right is None:
        return left is right
    return _is_like(left, right) or _is_like(right, left) or bool(left == right)


def _is_like(one: BaseValue, other: BaseValue) -> bool:
    if isinstance(one, list):
        return len(one) == 1 and are_equal(one[0], other)
    if isinstance(one, BaseLink):
        return (WITHHELD not in other and one.is_named(other)) if isinstance(other, str) else one.file is other
    if isinstance(one, BaseTag):
        return isinstance(other, str) and one.lower() == other.lower().lstrip("#")
    if isinstance(one, BaseDate):
        if not isinstance(other := read_date(other) if isinstance(other, str) else other, BaseDate):
            return False
        return one.wall == other.wall if one.has_time and other.has_time else one.wall.date() == other.wall.date()
    if isinstance(one, BaseDuration):
        return one.total_ms == _milliseconds(other)
    if isinstance(one, bool):
        return isinstance(other, str) and other == as_text(one)
    if isinstance(one, BaseFile):
        return isinstance(other, str) and other == one.path
    return isinstance(one, float) and one == as_number(other)


def compared(test: Callable[[Any, Any], bool], left: BaseValue, right: BaseValue) -> bool:
    """Apply `<` or its like. Values that have no order between them, such as a number and nothing, fail every test."""
    if type(left) is float and type(right) is float:
        return test(left, right)
    pair = [each[0] if isinstance(each, list) and len(each) == 1 else each for each in (left, right)]
    pair = [each.target if isinstance(each, BaseLink) else each for each in pair]
    kinds = set(map(type, pair))
    if BaseDate in kinds:
        dates = [read_date(each) if isinstance(each, str) else each for each in pair]
        pair = [each.wall if isinstance(each, BaseDate) else None for each in dates]
    elif BaseDuration in kinds:
        pair = [*map(_milliseconds, pair)]
    elif not all(isinstance(each, str) for each in pair):
        pair = [*map(as_number, pair)]
    return None not in pair and test(*pair)


def _milliseconds(value: BaseValue) -> float | None:
    value = read_duration(value) if isinstance(value, str) else value
    return value.total_ms if isinstance(value, BaseDuration) else value if isinstance(value, float) else None


def _divided(left: float, right: float) -> float:
    return left / right if right else left * math.inf


def _remainder(left: float, right: float) -> float:
    return math.fmod(left, right) if right and math.isfinite(left) else math.nan


ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divided,
    "%": _remainder,
}


def combined(sign: str, left: BaseValue, right: BaseValue) -> BaseValue:
    if type(left) is float and type(right) is float:
        return ARITHMETIC[sign](left, right)
    if isinstance(left, BaseDate | BaseDuration) and (result := _with_time(sign, left, right)):
        return result
    if sign == "+" and (isinstance(left, str | BaseLink) or isinstance(right, str | BaseLink)):
        # A note that lacks the date in `due + "1d"` has no such day.
        is_offset = left is None and isinstance(right, str) and read_duration(right)
        return None if is_offset else as_text(left) + as_text(right)
    if left is None or right is None:
        return None
    if sign == "+" and isinstance(left, list) and isinstance(right, list):
        return left + right
    first, second = as_number(left), as_number(right)
    if first is None or second is None:
        raise Mismatch(f'Cannot use "{sign}" on types {type_name(left)} and {type_name(right)}')
    return ARITHMETIC[sign](first, second)


def _with_time(sign: str, left: BaseDate | BaseDuration, right: BaseValue) -> BaseDate | BaseDuration | None:
    if isinstance(right, str):
        right = read_duration(right) or read_date(right)
    if isinstance(right, BaseDate):
        return left.since(right) if sign == "-" and isinstance(left, BaseDate) else None
    if isinstance(right, BaseDuration) and sign in "+-":
        right = right if sign == "+" else right.times(-1)
        if isinstance(left, BaseDate):
            return left.plus(right)
        return BaseDuration(left.months + right.months, left.ms + right.ms)
    if isinstance(left, BaseDuration) and isinstance(right, float) and sign in "*/":
        scaled = left.times(right if sign == "*" else _divided(1, right))
        return scaled if math.isfinite(scaled.total_ms) else None
    return None


def sort_key(value: BaseValue) -> tuple[int, Any]:
    """Order values as people expect: texts without regard to case or accents, and "Part 2" before "Part 10"."""
    if isinstance(value, float | bool) and value == value:
        return 0, value
    if isinstance(value, BaseDate):
        return 1, value.wall
    if isinstance(value, BaseDuration):
        return 2, value.total_ms
    if isinstance(value, list):
        return sort_key(value[0]) if len(value) == 1 else (3, "\0".join(map(_collated, value)))
    return 3, _collated(value)


def _collated(value: BaseValue) -> str:
    text = (value.label or value.target if isinstance(value, BaseLink) else as_text(value)).casefold()
    if not text.isascii():
        text = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    return FIGURES.sub(_by_length, text)


def _by_length(figures: re.Match[str]) -> str:
    return f"{len(figures[1]):03}{figures[1]}"
