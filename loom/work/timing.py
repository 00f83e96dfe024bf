"""When a schedule is due. Nothing here reads a file or the clock."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from loom.core.errors import UsageError

FORMS = "`once 2027-06-12 09:00`, `every 30m` (or 2h, 1d), `daily 07:30`, `weekdays 07:30` or `mon,thu 07:30`"
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAY_GROUPS = {"daily": range(7), "day": range(7), "weekday": range(5), "weekend": range(5, 7)}
UNITS = {"minutes": 60, "mins": 60, "hours": 3600, "hrs": 3600, "days": 86400, "weeks": 604800}
LONGEST_SPEC_WORDS = 12
CLOCK = r"(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::00)?)?(?: ?(?P<half>[ap])m)?"


class Slot(NamedTuple):
    at: datetime
    name: str  # for a time of day it is the wall clock's, so an hour that comes twice is still one slot


class Once(NamedTuple):
    wall: datetime

    def after(self, moment: datetime, since: datetime) -> Slot | None:
        return slot if (slot := _on_the_wall(self.wall)).at > moment else None

    def latest(self, now: datetime, since: datetime) -> Slot | None:
        return slot if (slot := _on_the_wall(self.wall)).at <= now else None


class Every(NamedTuple):
    interval: timedelta

    def after(self, moment: datetime, since: datetime) -> Slot | None:
        return self._slot(since, max(0, (moment - since) // self.interval) + 1)

    def latest(self, now: datetime, since: datetime) -> Slot | None:
        return self._slot(since, count) if (count := (now - since) // self.interval) > 0 else None

    def _slot(self, since: datetime, count: int) -> Slot:
        at = since.astimezone(UTC) + count * self.interval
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


Timing = Once | Every | Weekly


def parse_timing(spec: str) -> Timing:
    try:
        return _parse(re.sub(r" at ", " ", " ".join(spec.lower().split())))
    except ValueError:
        raise UsageError(f"{spec[:80]!r} is not a schedule. Use {FORMS}.") from None


def split_timing(words: Sequence[str]) -> tuple[str, Sequence[str]]:
    """The schedule that a command's words start with, quoted or not, and the words after it."""
    for length in range(min(len(words), LONGEST_SPEC_WORDS), 1, -1):
        with suppress(UsageError):
            parse_timing(spec := " ".join(words[:length]))
            return spec, words[length:]
    return words[0], words[1:]


def _parse(spec: str) -> Timing:
    if once := re.fullmatch(rf"(?:once )?(?P<date>2\d{{3}}-\d\d-\d\d)[ t]{CLOCK}", spec):
        return Once(datetime.combine(date.fromisoformat(once["date"]), _clock(once)))
    if every := re.fullmatch(r"every (?:0*([1-9]\d{0,3}) ?)?([a-z]+)", spec):
        return Every(timedelta(seconds=int(every[1] or 1) * _only(UNITS, every[2])))
    if weekly := re.fullmatch(rf"(?:every |weekly |on )?(?P<days>[a-z, -]+) {CLOCK}", spec):
        words = re.findall(r"[a-z-]+", weekly["days"].replace(" and ", " "))
        if days := frozenset(day for word in words for day in _days(word)):
            return Weekly(days, _clock(weekly))
    raise ValueError(spec)


def _days(word: str) -> list[int]:
    if group := DAY_GROUPS.get(word.removesuffix("s")):
        return list(group)
    numbers = {f"{name}s": number for number, name in enumerate(DAYS)}
    ends = [_only(numbers, part) for part in word.split("-", 1)]
    return [(ends[0] + offset) % 7 for offset in range((ends[-1] - ends[0]) % 7 + 1)]


def _only(meanings: dict[str, int], start: str) -> int:
    """The meaning of the names that start this way, or `ValueError` if they differ or there is none."""
    (meaning,) = {meaning for name, meaning in meanings.items() if name.startswith(start)}
    return meaning


def _clock(found: re.Match[str]) -> time:
    hour, half = int(found["hour"]), found["half"]
    if not (1 <= hour <= 12 if half else found["minute"]):  # a bare 7 could be morning or evening
        raise ValueError(found[0])
    return time(hour % 12 + 12 * (half == "p") if half else hour, int(found["minute"] or 0))


def _on_the_wall(wall: datetime) -> Slot:
    # `timestamp` takes the first of a repeated hour, and moves a time that the clocks skip to after the change.
    return Slot(datetime.fromtimestamp(wall.timestamp(), UTC), wall.isoformat())
