"""The dates and durations of a base. Obsidian words them with Moment.js, so its thresholds hold here."""

import math
import re
from calendar import monthrange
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
