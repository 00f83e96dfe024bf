"""The dates and durations of a base. Obsidian words them with Moment.js, so its formats and thresholds hold here."""

import math
import re
from calendar import monthrange
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache

DAY_MS = 86_400_000
MONTH_MS = DAY_MS * 146_097 / 4800  # on average
UNIT_MS = {"weeks": 7 * DAY_MS, "days": DAY_MS, "hours": 3_600_000, "minutes": 60_000, "seconds": 1000}
UNIT_MS["milliseconds"] = 1
UNIT_MONTHS = {"years": 12, "months": 1}
UNITS = [*UNIT_MONTHS, *UNIT_MS]
SHORT_UNITS = dict(zip(("y", "M", "w", "d", "h", "m", "s", "ms"), UNITS, strict=True))

WRITTEN_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?)?", re.ASCII)
DURATION_PART = re.compile(r"\s*+([-+]?\d{1,15}(?:\.\d+)?)\s*([A-Za-z]+)[\s,]*+")
ISO_DURATION = re.compile(r"P(?=.)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?")
MONTHS = "January February March April May June July August September October November December"
WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday"


@dataclass(frozen=True, slots=True)
class BaseDuration:
    months: float = 0
    ms: float = 0
    ends: tuple[datetime, datetime] | None = None  # of a difference, so that an age turns on the birthday

    @property
    def total_ms(self) -> float:
        return self.months * MONTH_MS + self.ms

    def times(self, factor: float) -> "BaseDuration":
        return BaseDuration(self.months * factor, self.ms * factor)

    def in_unit(self, unit: str) -> float:
        if unit in UNIT_MS:
            return self.total_ms / UNIT_MS[unit]
        return (_months_between(*self.ends) if self.ends else self.months + self.ms / MONTH_MS) / UNIT_MONTHS[unit]

    def __str__(self) -> str:
        if abs(self.total_ms) < 44_500:
            return "a few seconds"
        for unit, one, too_many in (("minutes", "a", 45), ("hours", "an", 22), ("days", "a", 26), ("months", "a", 11)):
            if (count := math.floor(abs(self.in_unit(unit)) + 0.5)) < too_many:
                return f"{count} {unit}" if count > 1 else f"{one} {unit[:-1]}"
        years = math.floor(abs(self.in_unit("years")) + 0.5)
        return f"{years} years" if years > 1 else "a year"


@dataclass(frozen=True, slots=True)
class BaseDate:
    wall: datetime  # in the machine's time zone
    has_time: bool = True

    @property
    def ms(self) -> float:
        return float(round(self.wall.timestamp() * 1000))

    def day(self) -> "BaseDate":
        return BaseDate(self.wall.replace(hour=0, minute=0, second=0, microsecond=0), has_time=False)

    def plus(self, duration: BaseDuration) -> "BaseDate":
        whole = int(duration.months)
        ms = duration.ms + round((duration.months - whole) * MONTH_MS / DAY_MS) * DAY_MS
        return BaseDate(_months_on(self.wall, whole) + timedelta(milliseconds=ms), self.has_time or ms % DAY_MS != 0)

    def since(self, earlier: "BaseDate") -> BaseDuration:
        """Subtract a date. Two days with no time are whole days apart, even if the clocks change between them."""
        is_timed = self.has_time or earlier.has_time
        ms = self.ms - earlier.ms if is_timed else (self.wall - earlier.wall).days * DAY_MS
        return BaseDuration(0, ms, (earlier.wall, self.wall))

    def __str__(self) -> str:
        return self.wall.isoformat(timespec="seconds") if self.has_time else self.wall.date().isoformat()


def date_at(seconds: float) -> BaseDate:
    wall = datetime.fromtimestamp(seconds)
    return BaseDate(wall.replace(microsecond=wall.microsecond // 1000 * 1000))


@lru_cache(maxsize=4096)
def read_date(text: str) -> BaseDate | None:
    if not WRITTEN_DATE.fullmatch(text):
        return None
    try:
        wall = datetime.fromisoformat(text)
        return BaseDate(wall.astimezone().replace(tzinfo=None) if wall.tzinfo else wall, len(text) > 10)
    except (ValueError, OverflowError):
        return None


def read_duration(text: str) -> BaseDuration | None:
    if len(text) > 200:
        return None
    if iso := ISO_DURATION.fullmatch(text):
        parts = [(count, unit) for count, unit in zip(iso.groups(), UNITS, strict=False) if count]
    elif text and not DURATION_PART.sub("", text):
        written = DURATION_PART.findall(text)
        parts = [(count, SHORT_UNITS.get(unit, f"{unit.lower().removesuffix('s')}s")) for count, unit in written]
    else:
        return None
    if any(unit not in UNITS for _, unit in parts):
        return None
    months, ms = (sum(float(count) * each.get(unit, 0) for count, unit in parts) for each in (UNIT_MONTHS, UNIT_MS))
    return BaseDuration(months, ms)


def _months_on(wall: datetime, months: int) -> datetime:
    year, month = divmod(wall.year * 12 + wall.month - 1 + months, 12)
    return wall.replace(year, month + 1, min(wall.day, monthrange(year, month + 1)[1]))


def _months_between(first: datetime, last: datetime) -> float:
    if last < first:
        return -_months_between(last, first)
    whole = (last.year - first.year) * 12 + last.month - first.month
    if _months_on(first, whole) > last:
        whole -= 1
    reached = _months_on(first, whole)
    return whole + (last - reached) / (_months_on(first, whole + 1) - reached)


def _weekday(wall: datetime) -> int:
    return wall.isoweekday() % 7


def _week_from_sunday(wall: datetime) -> tuple[int, int]:
    """Give the year and the week as in the United States, where week 1 holds 1 January."""
    saturday = wall + timedelta(days=6 - _weekday(wall))
    return saturday.year, (saturday.timetuple().tm_yday + 6) // 7


def _ordinal(number: int) -> str:
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


# A token's length is the width that its figures are padded to, and an `o` after it makes an ordinal.
FIGURES: dict[str, Callable[[datetime], int]] = {
    "YYYY Y y": lambda wall: wall.year,
    "YY": lambda wall: wall.year % 100,
    "Q Qo": lambda wall: (wall.month + 2) // 3,
    "M MM Mo": lambda wall: wall.month,
    "D DD Do": lambda wall: wall.day,
    "d e do": _weekday,
    "E": datetime.isoweekday,
    "w ww wo": lambda wall: _week_from_sunday(wall)[1],
    "gggg": lambda wall: _week_from_sunday(wall)[0],
    "gg": lambda wall: _week_from_sunday(wall)[0] % 100,
    "W WW Wo": lambda wall: wall.isocalendar().week,
    "GGGG": lambda wall: wall.isocalendar().year,
    "GG": lambda wall: wall.isocalendar().year % 100,
    "H HH": lambda wall: wall.hour,
    "h hh": lambda wall: wall.hour % 12 or 12,
    "k kk": lambda wall: wall.hour or 24,
    "m mm": lambda wall: wall.minute,
    "s ss": lambda wall: wall.second,
    "S": lambda wall: wall.microsecond // 100_000,
    "SS": lambda wall: wall.microsecond // 10_000,
    "SSS": lambda wall: wall.microsecond // 1000,
    "X": lambda wall: math.floor(wall.timestamp()),
    "x": lambda wall: round(wall.timestamp() * 1000),
}
FIGURE_OF = {token: figure for tokens, figure in FIGURES.items() for token in tokens.split()}
WORDS: dict[str, Callable[[datetime], str]] = {
    "MMMM": lambda wall: MONTHS.split()[wall.month - 1],
    "MMM": lambda wall: MONTHS.split()[wall.month - 1][:3],
    "dddd": lambda wall: WEEKDAYS.split()[_weekday(wall)],
    "ddd": lambda wall: WEEKDAYS.split()[_weekday(wall)][:3],
    "dd": lambda wall: WEEKDAYS.split()[_weekday(wall)][:2],
    "DDDD": lambda wall: f"{wall:%j}",
    "DDD": lambda wall: f"{wall:%j}".lstrip("0"),
    "DDDo": lambda wall: _ordinal(wall.timetuple().tm_yday),
    "A": lambda wall: "AM" if wall.hour < 12 else "PM",
    "a": lambda wall: "am" if wall.hour < 12 else "pm",
    "ZZ": lambda wall: f"{wall.astimezone():%z}"[:5],
    "Z": lambda wall: re.sub(r"(...)(..).*", r"\1:\2", f"{wall.astimezone():%z}"),
}
PRESETS = {
    "LT": "h:mm A",
    "LTS": "h:mm:ss A",
    "L": "MM/DD/YYYY",
    "l": "M/D/YYYY",
    "LL": "MMMM D, YYYY",
    "ll": "MMM D, YYYY",
    "LLL": "MMMM D, YYYY h:mm A",
    "lll": "MMM D, YYYY h:mm A",
    "LLLL": "dddd, MMMM D, YYYY h:mm A",
    "llll": "ddd, MMM D, YYYY h:mm A",
}
TOKEN = r"\[([^\[\]]*+)\]|\\(.)|" + "|".join(sorted([*FIGURE_OF, *WORDS, *PRESETS], key=len, reverse=True))


def formatted(wall: datetime, pattern: str) -> str:
    def filled(found: re.Match[str]) -> str:
        token = found[0]
        if found.lastindex:
            return found[found.lastindex]
        if token in PRESETS:
            return formatted(wall, PRESETS[token])
        if token in WORDS:
            return WORDS[token](wall)
        figure = FIGURE_OF[token](wall)
        return _ordinal(figure) if token.endswith("o") else f"{figure:0{len(token)}}"

    return re.sub(TOKEN, filled, pattern)
