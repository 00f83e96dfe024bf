"""The functions and fields of Obsidian's Bases.

A function takes the scope first, and a method then its subject. A parameter of type `str` or `float` is checked, and a
note that lacks the value makes the result empty.
"""

import math
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial
from typing import Any

from loom.features.bases import values
from loom.features.bases.files import BaseFile, BaseLink, BaseTag
from loom.features.bases.limits import Mismatch, require_room
from loom.features.bases.patterns import BasePattern
from loom.features.bases.scope import BaseScope
from loom.features.bases.times import UNITS, BaseDate, BaseDuration, date_at, read_date, read_duration
from loom.features.bases.values import BaseValue, are_equal, as_list, as_number, as_text, type_name
from loom.vault.names import fold, is_under, stem
from loom.when.moment_format import formatted

Function = Callable[..., BaseValue]
TEXTS = (str, BaseTag, BaseLink, values.BaseHtml, values.BaseIcon, values.BaseImage)
ANY = tuple(values.TYPE_NAMES)
TAKES_MANY = 0x04  # the flag of a code object with `*arguments`
HTML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;"})


class BaseFunction:
    def __init__(self, name: str, function: Function, *, is_method: bool) -> None:
        code = function.__code__
        self._name, self._function, self._given = name, function, int(is_method)
        kinds = [function.__annotations__.get(each) for each in code.co_varnames[1 : code.co_argcount]]
        self._checked = [(at, kind) for at, kind in enumerate(kinds) if kind in (str, float)]
        self._least = len(kinds) - len(function.__defaults__ or ())
        self._most = math.inf if code.co_flags & TAKES_MANY else len(kinds)

    def takes(self, count: int) -> bool:
        return self._least <= count + self._given <= self._most

    def __call__(self, scope: BaseScope, arguments: list[BaseValue]) -> BaseValue:
        for at, kind in self._checked:
            if at < len(arguments) and type(value := arguments[at]) is not kind:
                if value is None:
                    return None
                arguments[at] = _plain_text(value) if kind is str else self._number(value)
        return self._function(scope, *arguments)

    def _number(self, value: BaseValue) -> float:
        if (number := as_number(value)) is None:
            raise Mismatch(f'"{self._name}" takes a Number, and was given type {type_name(value)}')
        return number


GLOBALS: dict[str, BaseFunction] = {}
METHODS: dict[str, dict[type, BaseFunction]] = defaultdict(dict)


def offered(name: str, *subjects: type) -> Callable[[Function], Function]:
    """Offer a function by itself, or as a method of these types."""

    def offer(function: Function) -> Function:
        if subjects:
            METHODS[name] |= dict.fromkeys(subjects, BaseFunction(name, function, is_method=True))
        else:
            GLOBALS[name] = BaseFunction(name, function, is_method=False)
        return function

    return offer


def _plain_text(value: BaseValue) -> str:
    return value.target if isinstance(value, BaseLink) else as_text(value)


def _each(scope: BaseScope, arguments: Sequence[BaseValue]) -> Iterator[BaseValue]:
    """Go through arguments, of which any may be a list of them."""
    for argument in arguments:
        for each in as_list(argument):
            scope.effort.seconds_left()
            yield each


def numbers_in(items: Sequence[BaseValue]) -> list[float]:
    return [each for each in items if isinstance(each, float)]


def _whole(number: float) -> int:
    return 0 if math.isnan(number) else int(max(-1e18, min(number, 1e18)))


# Global functions

offered("now")(lambda scope: scope.now)
offered("today")(lambda scope: scope.now.day())
offered("random")(lambda _: random.random())
offered("list")(lambda _, value: as_list(value))
offered("min")(lambda scope, *given: min(_as_numbers(scope, given), default=None))
offered("max")(lambda scope, *given: max(_as_numbers(scope, given), default=None))


def _as_numbers(scope: BaseScope, given: Sequence[BaseValue]) -> list[float]:
    return numbers_in([_number(scope, each) for each in _each(scope, given)])


@offered("number")
def _number(_: BaseScope, value: BaseValue) -> float | None:
    if isinstance(value, BaseDate | BaseDuration):
        return value.ms if isinstance(value, BaseDate) else float(value.total_ms)
    if (number := as_number(value)) is None and not values.is_empty(value):
        raise Mismatch(f'Cannot read "{as_text(value)[:40]}" as a number')
    return number


@offered("date")
def _date(_: BaseScope, value: BaseValue) -> BaseDate | None:
    if isinstance(value, BaseDate) or values.is_empty(value):
        return value or None
    text = _plain_text(value).strip()
    if compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d))?", text):
        text = "-".join(compact.groups()[:3]) + (f" {compact[4]}:{compact[5]}" if compact[4] else "")
    elif isinstance(value, float):
        return date_at(value / 1000)
    if date := read_date(text):
        return date
    raise Mismatch(f'Cannot read "{text[:40]}" as a date. Write it as YYYY-MM-DD HH:mm:ss')


@offered("duration")
def _duration(_: BaseScope, value: BaseValue) -> BaseDuration | None:
    if isinstance(value, BaseDuration) or values.is_empty(value):
        return value or None
    if duration := read_duration(as_text(value)):
        return duration
    raise Mismatch(f'Cannot read "{as_text(value)[:40]}" as a duration, such as "2 weeks" or "1M"')


@offered("link")
def _link(scope: BaseScope, target: BaseValue, label: BaseValue = None) -> BaseLink | None:
    if values.is_empty(target):
        return None
    link = scope.link(target if isinstance(target, BaseFile | BaseLink) else as_text(target))
    return link if label is None else link.labelled(as_text(label))


@offered("file")
@offered("asFile", BaseLink, BaseFile)
def _file(scope: BaseScope, target: BaseValue) -> BaseFile | None:
    link = _link(scope, target)
    file = target if isinstance(target, BaseFile) else link.file if link else None
    if file:
        scope.reached.add(file)
    return file


@offered("escapeHTML")
def _escape_html(_: BaseScope, text: str) -> str:
    return text.translate(HTML_ESCAPES)


@offered("html")
def _html(_: BaseScope, text: str) -> str:
    return values.BaseHtml(text)


@offered("icon")
def _icon(_: BaseScope, name: str) -> str:
    return values.BaseIcon(name)


@offered("image")
def _image(_: BaseScope, address: str) -> str:
    return values.BaseImage(f"![]({address})")


# Any value

offered("isTruthy", *ANY)(lambda _, value: values.is_truthy(value))
offered("isEmpty", *ANY)(lambda _, value: values.is_empty(value))
offered("toString", *ANY)(lambda _, value: str(as_text(value)))


@offered("isType", *ANY)
def _is_type(_: BaseScope, value: BaseValue, name: str) -> bool:
    return name.lower() in (type_name(value).lower(), "any") or (name.lower() == "string" and isinstance(value, str))


# Texts and lists


@offered("contains", *TEXTS)
def _text_contains(_: BaseScope, text: BaseValue, part: BaseValue) -> bool:
    if isinstance(text, BaseLink) and isinstance(part, BaseLink | BaseFile):
        return are_equal(text, part)
    return part is not None and fold(_plain_text(part)) in fold(_plain_text(text))


@offered("contains", list)
def _list_contains(_: BaseScope, items: list[BaseValue], wanted: BaseValue) -> bool:
    if type(wanted) is BaseLink:  # the commonest filter of all
        for each in items:
            if each.identity == wanted.identity if type(each) is BaseLink else are_equal(each, wanted):
                return True
        return False
    for each in items:
        if each.is_within(wanted) if type(each) is BaseTag and isinstance(wanted, str) else are_equal(each, wanted):
            return True
    return False


def _offer_containing(name: str, enough: Callable[[Iterator[bool]], bool]) -> None:
    @offered(name, list, *TEXTS)
    def contains_some(scope: BaseScope, whole: BaseValue, *parts: BaseValue) -> bool:
        contains = _list_contains if isinstance(whole, list) else _text_contains
        return enough(contains(scope, whole, part) for part in _each(scope, parts))


_offer_containing("containsAny", any)
_offer_containing("containsAll", all)


@offered("slice", list, *TEXTS)
def _slice(_: BaseScope, whole: BaseValue, start: float, end: float = math.inf) -> BaseValue:
    return (whole if isinstance(whole, list) else _plain_text(whole))[_whole(start) : _whole(end)]


offered("reverse", list, *TEXTS)(lambda _, whole: (whole if isinstance(whole, list) else _plain_text(whole))[::-1])
offered("lower", *TEXTS)(lambda _, text: _plain_text(text).lower())
offered("upper", *TEXTS)(lambda _, text: _plain_text(text).upper())
offered("trim", *TEXTS)(lambda _, text: _plain_text(text).strip())


@offered("title", *TEXTS)
def _title(_: BaseScope, text: str) -> str:
    return re.sub(r"\w[\w'’]*", lambda word: word[0].capitalize(), text)


@offered("startsWith", *TEXTS)
def _starts_with(_: BaseScope, text: str, start: str) -> bool:
    return text.startswith(start)


@offered("endsWith", *TEXTS)
def _ends_with(_: BaseScope, text: str, end: str) -> bool:
    return text.endswith(end)


@offered("repeat", *TEXTS)
def _repeat(_: BaseScope, text: str, count: float) -> str:
    require_room(len(text) * _whole(count))
    return text * _whole(count)


@offered("replace", *TEXTS)
def _replace(scope: BaseScope, text: str, old: BaseValue, new: str) -> str:
    if isinstance(old, BasePattern):
        return old.replace(text, new, scope.effort)
    require_room(text.count(as_text(old)) * len(new))
    return text if old is None else text.replace(as_text(old), new)


@offered("split", *TEXTS)
def _split(scope: BaseScope, text: str, separator: BaseValue, most: float = math.inf) -> list[str]:
    if isinstance(separator, BasePattern):
        return separator.split(text, scope.effort)[: _whole(most)]
    return (text.split(as_text(separator)) if as_text(separator) else list(text))[: _whole(most)]


@offered("matches", BasePattern)
def _matches(scope: BaseScope, pattern: BasePattern, text: str) -> bool:
    return pattern.matches(text, scope.effort)


@offered("join", list)
def _join(_: BaseScope, items: list[BaseValue], separator: str = ",") -> str:
    require_room(len(items) * len(separator))
    return separator.join(map(as_text, items))


@offered("flat", list)
def _flat(scope: BaseScope, items: list[BaseValue]) -> list[BaseValue]:
    return [inner for each in items for inner in (_flat(scope, each) if isinstance(each, list) else [each])]


@offered("unique", list)
def _unique(_: BaseScope, items: list[BaseValue]) -> list[BaseValue]:
    return list({values.sameness(each): each for each in items}.values())


offered("sort", list)(lambda _, items: sorted(items, key=lambda each: (each is None, values.sort_key(each))))
offered("keys", dict)(lambda _, entries: list(entries))
offered("values", dict)(lambda _, entries: list(entries.values()))


def total(numbers: Sequence[float]) -> float:
    return math.fsum(numbers) if all(map(math.isfinite, numbers)) else sum(numbers)


def mean(numbers: Sequence[float]) -> float:
    return total(numbers) / len(numbers)


def median(numbers: Sequence[float]) -> float:
    return mean(sorted(numbers)[(len(numbers) - 1) // 2 : len(numbers) // 2 + 1])


def deviation(numbers: Sequence[float]) -> float:
    middle = mean(numbers)
    return math.sqrt(mean([(each - middle) * (each - middle) for each in numbers]))


def _offer_statistic(name: str, statistic: Callable[[Sequence[float]], float]) -> None:
    offered(name, list)(lambda _, items: statistic(numbers) if (numbers := numbers_in(items)) else None)


offered("sum", list)(lambda _, items: total(numbers_in(items)))
_offer_statistic("mean", mean)
_offer_statistic("median", median)
_offer_statistic("stddev", deviation)
_offer_statistic("min", min)
_offer_statistic("max", max)


# Numbers

offered("abs", float)(lambda _, number: abs(number))
offered("ceil", float)(lambda _, number: float(math.ceil(number)) if math.isfinite(number) else number)
offered("floor", float)(lambda _, number: float(math.floor(number)) if math.isfinite(number) else number)


@offered("round", float)
def _round(_: BaseScope, number: float, digits: float = 0) -> float:
    scale = 10.0 ** max(-100, min(_whole(digits), 100))
    return math.floor(number * scale + 0.5) / scale if abs(number * scale) < 2**52 else number


@offered("toFixed", float)
def _to_fixed(_: BaseScope, number: float, digits: float = 0) -> str:
    if not 0 <= digits <= 100:
        raise Mismatch('"toFixed" takes from 0 to 100 digits')
    if not abs(number) < 1e21:
        return as_text(number)
    return f"{Decimal(number).quantize(Decimal(10) ** -int(digits), ROUND_HALF_UP, Context(prec=130)):f}"


# Dates

offered("date", BaseDate)(lambda _, date: date.day())
offered("time", BaseDate)(lambda _, date: f"{date.wall:%H:%M:%S}")


@offered("format", BaseDate)
def _format(_: BaseScope, date: BaseDate, pattern: str) -> str:
    require_room(len(pattern) * 100)
    return formatted(date.wall, pattern)


@offered("relative", BaseDate)
def _relative(scope: BaseScope, date: BaseDate) -> str:
    gap = date.since(scope.now)
    return f"in {gap}" if gap.total_ms > 0 else f"{gap} ago"


# Files and links

offered("asLink", BaseFile)(lambda _, file, label=None: file.as_link(as_text(label)))


@offered("hasLink", BaseFile)
@offered("linksTo", BaseLink)
def _has_link(scope: BaseScope, source: BaseValue, target: BaseValue) -> bool:
    file = source if isinstance(source, BaseFile) else _file(scope, source)
    if not file or values.is_empty(target):
        return False
    if not isinstance(target, BaseFile | BaseLink):
        target = scope.files.link(as_text(target), file.path)
    return (target.identity if isinstance(target, BaseLink) else target) in file.linked


@offered("hasProperty", BaseFile)
def _has_property(_: BaseScope, file: BaseFile, name: str) -> bool:
    return file.key_of(name) is not None


@offered("hasTag", BaseFile)
def _has_tag(scope: BaseScope, file: BaseFile, *wanted: BaseValue) -> bool:
    return any(tag.is_within(as_text(each)) for each in _each(scope, wanted) for tag in file.tags)


@offered("inFolder", BaseFile)
def _in_folder(_: BaseScope, file: BaseFile, folder: str = "") -> bool:
    return not folder.strip("/") or is_under(file.folder, folder.strip("/"))


def _backlinks(scope: BaseScope, file: BaseFile) -> list[BaseLink]:
    scope.reached.update(file.backlinks)
    return [each.as_link(each.name) for each in file.backlinks]


def _part_of_date(name: str, _: BaseScope, date: BaseDate) -> float:
    return float(getattr(date.wall, name))


def _length_in(unit: str, _: BaseScope, duration: BaseDuration) -> float:
    return duration.in_unit(unit)


def _length(_: BaseScope, value: BaseValue) -> float:
    return float(len(value if isinstance(value, list) else _plain_text(value)))


FIELDS: dict[type, dict[str, Callable[[BaseScope, Any], BaseValue]]] = {
    **{kind: {"length": _length} for kind in (list, *TEXTS)},
    BaseDate: {
        **{name: partial(_part_of_date, name) for name in ("year", "month", "day", "hour", "minute", "second")},
        "millisecond": lambda _, date: float(date.wall.microsecond // 1000),
    },
    BaseDuration: {unit: partial(_length_in, unit) for unit in UNITS},
    BaseFile: {
        "name": lambda _, file: file.name,
        "basename": lambda _, file: stem(file.path),
        "fullname": lambda _, file: file.full_name,
        "path": lambda _, file: file.path,
        "folder": lambda _, file: file.folder or "/",
        "ext": lambda _, file: file.full_name.rpartition(".")[2].lower() if "." in file.full_name else "",
        "size": lambda _, file: float(file.size),
        "ctime": lambda _, file: file.created,
        "mtime": lambda _, file: file.modified,
        "properties": lambda _, file: file.properties,
        "tags": lambda _, file: file.tags,
        "links": lambda _, file: file.links,
        "embeds": lambda _, file: [link for link in file.links if link.is_embed],
        "backlinks": _backlinks,
        "file": lambda _, file: file,
    },
}
