"""Turn the phrases of one time into a schedule. `ValueError` means that they name no time that is sure."""

import calendar
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from loom.work.time_phrases import MONTHS, Phrase, number, seconds_in
from loom.work.timing import DAYS, parse_timing

Fields = dict[str, str]
Said = dict[str, Fields]  # by the kind of phrase

USUAL_HOUR = {"": 9, "morning": 9, "afternoon": 15, "evening": 18, "night": 20}
EARLIEST_BARE_HOUR = 7  # "at 6" is in the evening, and "at 7" in the morning
DAYS_IN = {"d": 1, "w": 7, "fortnight": 14}
MINUTE, HALF_DAY = timedelta(minutes=1), timedelta(hours=12)


def spec_for(phrases: Iterable[Phrase], now: datetime) -> str:
    said: Said = {}
    for phrase in phrases:
        if said.setdefault(phrase.kind, phrase.fields) != phrase.fields:
            raise ValueError(phrase.kind)
    parts = {fields["part"] for fields in said.values() if "part" in fields}
    (part,) = parts or {""}
    match sorted(said):
        case ["delay"]:
            return _after(now, seconds_in(said["delay"]["length"]))
        case ["interval"]:
            return _every(seconds_in(said["interval"]["length"]) / 60, "m")
        case ["long interval"]:
            return _every(number(said["long interval"]["count"]), said["long interval"]["unit"])
    clock, today = said.pop("clock", {}), now.astimezone().date()
    said.pop("part", None)
    if set(said) in ({"repeat"}, {"repeat", "weekly"}, {"weekday", "weekly"}):
        days = said["weekday"]["name"] if "weekday" in said else said["repeat"].get("days", "daily")
        return _repeated(days, _times(clock, part, as_written=True)[0])
    times = _times(clock, part, as_written="year" in said.get("date", {}))
    for day in _days(said, today):
        # Only today can "at 8" be the evening, once the morning has gone.
        for since_midnight in times if day == today and "weekday" not in said else times[:1]:
            if (wall := datetime.combine(day, time()) + since_midnight).timestamp() > now.timestamp():
                return _once(wall)
    raise ValueError("past")


def _once(wall: datetime) -> str:
    return f"once {wall:%Y-%m-%d %H:%M}"


def _after(now: datetime, seconds: float) -> str:
    if not seconds:
        raise ValueError("now")
    due = datetime.fromtimestamp(math.ceil((now.timestamp() + seconds) / 60) * 60, UTC)
    wall = due.astimezone().replace(tzinfo=None)
    while wall.timestamp() < due.timestamp():  # a schedule cannot name the second pass of an hour that comes twice
        wall += MINUTE
    return _once(wall)


def _every(count: float, unit: str) -> str:
    if unit == "m" and count % 60 == 0:
        count, unit = count / 60, "h"
    return f"every {count:g}{unit}"


def _repeated(days: str, since_midnight: timedelta) -> str:
    days = re.sub(r"week day|work(?:ing )?day", "weekday", days).replace("weds", "wed")
    days = re.sub(r",? and |, ?| ?& ?", ",", re.sub(r" to | through | ?[-–] ?", "-", days))
    clock = f"{datetime.min + since_midnight:%H:%M}"
    if since_midnight.days and days != "daily":  # Friday at midnight is on Saturday
        timing = parse_timing(f"{days} {clock}")
        days = ",".join(DAYS[(day + 1) % 7] for day in sorted(getattr(timing, "days", ())))
    return f"{days} {clock}"


def _times(clock: Fields, part: str, *, as_written: bool) -> list[timedelta]:
    """What a clock may mean, the likeliest first. `as_written` reads 6:30 with no "at" as a schedule does."""
    if "word" in clock:
        return [timedelta(hours=24 if clock["word"] == "midnight" else 12)]
    if not clock:
        return [timedelta(hours=USUAL_HOUR[part])]
    hour, minute = number(clock["hour"]), number(clock.get("minute") or clock.get("spoken") or clock.get("offset", "0"))
    if hour > 23 or minute > 59 or ("half" in clock and hour > 12 and clock["half"] == "a"):
        raise ValueError("clock")
    past = timedelta(minutes=-minute if clock.get("side") == "to" else minute)
    morning, exact = timedelta(hours=hour % 12) + past, timedelta(hours=hour) + past
    is_small_hours = part == "night" and hour % 12 < 5 and hour <= 12 and clock.get("half") != "p"
    if is_small_hours:
        return [morning + 2 * HALF_DAY]
    if "half" in clock:
        return [morning + HALF_DAY * (clock["half"] == "p")]
    if hour > 12 or (clock["hour"][0] == "0" and not part):
        return [exact]
    if part:
        return [morning + HALF_DAY * (part != "morning")]
    if hour == 12 or (as_written and "minute" in clock and "at" not in clock):
        return [exact]
    return [morning, morning + HALF_DAY] if hour >= EARLIEST_BARE_HOUR else [morning + HALF_DAY]


def _days(said: Said, today: date) -> list[date]:
    """The days that fit all that was said, soonest first."""
    weekday = _place_in(DAYS, said["weekday"]["name"]) if "weekday" in said else None
    match sorted(said.keys() - {"weekday"}):
        case []:
            first = "next" in said.get("weekday", {})
            days = [today + timedelta(days=ahead) for ahead in range(first, 8)]
        case ["next week"] if weekday is not None:
            days = [today + timedelta(days=7 - today.weekday() + weekday)]
        case ["ahead"]:
            days = [_ahead(said["ahead"], today)]
        case ["date"]:
            days = list(_dates(said["date"], today))[:2]
        case ["figures"]:
            days = list(_dates(_day_and_month(said["figures"]), today))[:2]
        case _:
            raise ValueError("days")
    if weekday is not None and len(said) > 1:
        days = days[:1]  # the wrong weekday is a slip, not a wish for the year in which it fits
    return [day for day in days if weekday in (None, day.weekday())]


def _ahead(fields: Fields, today: date) -> date:
    if "count" not in fields:
        word = fields.get("word", "today")
        return today + timedelta(days=(word != "today") + ("after" in word))
    if fields["unit"] in DAYS_IN:
        return today + timedelta(days=number(fields["count"]) * DAYS_IN[fields["unit"]])
    year, month = divmod(today.year * 12 + today.month - 1 + number(fields["count"]), 12)
    return date(year, month + 1, min(today.day, calendar.monthrange(year, month + 1)[1]))


def _dates(fields: Fields, today: date) -> Iterator[date]:
    years = [int(fields["year"])] if "year" in fields else range(today.year, today.year + 5)
    name = fields.get("month", "")
    months = [int(name) if name.isdecimal() else _place_in(MONTHS, name) + 1] if name else range(1, 13)
    for year in years:
        for month in months:
            with suppress(ValueError):  # the month has no such day
                if (day := date(year, month, number(fields["day"]))) >= today:
                    yield day


def _day_and_month(figures: Fields) -> Fields:
    month, day = sorted([int(figures["one"]), int(figures["two"])])
    if month != day <= 12:
        raise ValueError("3/4 is in March or in April")
    year = {"year": f"20{figures['year']}"[-4:]} if "year" in figures else {}
    return {"day": str(day), "month": str(month), **year}


def _place_in(names: Iterable[str], name: str) -> int:
    return [each[:3] for each in names].index(name[:3])
