"""Read the `when` of a schedule, and work out the times at which it is due."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from loom.core.errors import UsageError
from loom.when import SECONDS, WEEKDAYS

FORMS = "`once 2027-06-12 09:00`, `every 30m` (or 2h, 1d), `daily 07:30`, `weekdays 07:30` or `mon,thu 07:30`"
DAY_GROUPS = {"daily": range(7), "day": range(7), "weekday": range(5), "weekend": range(5, 7)}
UNITS = {name: SECONDS[name[0]] for name in ("minutes", "mins", "hours", "hrs", "days", "weeks")}
LONGEST_SPEC_WORDS = 12
CLOCK = r"(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::00)?)?(?: ?(?P<half>[ap])m)?"


class Slot(NamedTuple):
    at: datetime
    name: str  # for a time of day it is the wall clock's, so an hour that comes twice is still one slot


class Once(NamedTuple):
    wall: datetime

    @property
    def when(self) -> str:
        """The text for a schedule's `when` property."""
        return f"once {self.wall:%Y-%m-%d %H:%M}"

    def after(self, moment: datetime, since: datetime) -> Slot | None:
        return slot if (slot := _on_the_wall(self.wall)).at > moment else None

    def latest(self, now: datetime, since: datetime) -> Slot | None:
        return slot if (slot := _on_the_wall(self.wall)).at <= now else None


class Interval(NamedTuple):
    length: timedelta

    def after(self, moment: datetime, since: datetime) -> Slot | None:
        return self._slot(since, max(0, (moment - since) // self.length) + 1)

    def latest(self, now: datetime, since: datetime) -> Slot | None:
        return self._slot(since, count) if (count := (now - since) // self.length) > 0 else None

    def _slot(self, since: datetime, count: int) -> Slot:
        at = since.astimezone(UTC) + count * self.length
        return Slot(at, at.isoformat())


class Weekly(NamedTuple):
    days: frozenset[int]
    clock: time

    def after(self, moment: datetime, since: datetime) -> Slot | None:
        return next(slot for slot in self._around(moment) if slot.at > moment)

    def latest(self, now: datetime, since: datetime) -> Slot | None:
        return max((slot for slot in self._around(now) if since < slot.at <= now), default=None)

    def _around(self, moment: datetime) -> Iterator[Slot]:
        dates = (moment.astimezone().date() + timedelta(days=offset) for offset in range(-8, 9))
        return (_on_the_wall(datetime.combine(day, self.clock)) for day in dates if day.weekday() in self.days)


Timing = Once | Interval | Weekly


def parse_timing(spec: str) -> Timing:
    try:
        return _parse(re.sub(r" at ", " ", " ".join(spec.lower().split())))
    except ValueError:
        raise UsageError(f"{spec[:80]!r} is not a schedule. Use {FORMS}.") from None


def split_timing(words: Sequence[str]) -> tuple[str, Sequence[str]]:
    """Split a command's words into the schedule that they start with, quoted or not, and the rest."""
    for length in range(min(len(words), LONGEST_SPEC_WORDS), 1, -1):
        with suppress(UsageError):
            parse_timing(spec := " ".join(words[:length]))
            return spec, words[length:]
    return words[0], words[1:]


def weekdays_in(text: str) -> frozenset[int]:
    """Read "mon,thu", "mon-fri" or "weekends" as the numbers of those days. Monday is 0."""
    words = re.findall(r"[a-z-]+", text.replace(" and ", " "))
    return frozenset(day for word in words for day in _days(word))


def hour_of_day(hour: int, half: str | None) -> int:
    """Give an hour on the 24-hour clock. `half` is the "a" of am or the "p" of pm, if one was written."""
    if not half:
        return hour
    return hour % 12 + 12 if half.lower() == "p" else hour % 12


def clock_of(found: re.Match[str]) -> time:
    """Read a match of `CLOCK`, or raise `ValueError`."""
    hour, half = int(found["hour"]), found["half"]
    if not (1 <= hour <= 12 if half else found["minute"]):  # a bare 7 could be morning or evening
        raise ValueError(found[0])
    return time(hour_of_day(hour, half), int(found["minute"] or 0))


def _parse(spec: str) -> Timing:
    if once := re.fullmatch(rf"(?:once )?(?P<date>2\d{{3}}-\d\d-\d\d)[ t]{CLOCK}", spec):
        return Once(datetime.combine(date.fromisoformat(once["date"]), clock_of(once)))
    if every := re.fullmatch(r"every (?:0*([1-9]\d{0,3}) ?)?([a-z]+)", spec):
        return Interval(timedelta(seconds=int(every[1] or 1) * _only(UNITS, every[2])))
    weekly = re.fullmatch(rf"(?:every |weekly |on )?(?P<days>[a-z, -]+) {CLOCK}", spec)
    if weekly and (days := weekdays_in(weekly["days"])):
        return Weekly(days, clock_of(weekly))
    raise ValueError(spec)


def _days(word: str) -> list[int]:
    if group := DAY_GROUPS.get(word.removesuffix("s")):
        return list(group)
    numbers = {f"{name}s": number for number, name in enumerate(WEEKDAYS)}
    ends = [_only(numbers, part) for part in word.split("-", 1)]
    return [(ends[0] + offset) % 7 for offset in range((ends[-1] - ends[0]) % 7 + 1)]


def _only(meanings: dict[str, int], start: str) -> int:
    """Look up a shortened name. Raise `ValueError` if it has no meaning, or more than one."""
    (meaning,) = {meaning for name, meaning in meanings.items() if name.startswith(start)}
    return meaning


def _on_the_wall(wall: datetime) -> Slot:
    # `timestamp` takes the first of a repeated hour, and moves a time that the clocks skip to after the change.
    return Slot(datetime.fromtimestamp(wall.timestamp(), UTC), wall.isoformat())
