"""Find the next day of a rule such as "every 2 weeks on Monday", as the Tasks plugin does."""

import re
from datetime import date, datetime

from dateutil import rrule
from dateutil.relativedelta import relativedelta

from loom.when import COUNTS, MONTHS, WEEKDAYS

UNITS = {"day": rrule.DAILY, "week": rrule.WEEKLY, "month": rrule.MONTHLY, "year": rrule.YEARLY}
ADVERBS = {"daily": "day", "weekly": "week", "monthly": "month", "yearly": "year", "annually": "year"}
PLACES = {"first": 1, "second": 2, "third": 3, "fourth": 4}
FROM_DONE = " when done"
RULE = re.compile(r"every (?:(?P<count>[1-9]\d{0,2}) )?(?:(?P<unit>day|week|month|year)s?\b)?(?P<rest>.*)")


def counts_from_done(rule: str) -> bool:
    return rule.lower().rstrip(" !").endswith(FROM_DONE)


def next_day(rule: str, after: date) -> date | None:
    """Give the first day of a rule after a day, or None if the rule cannot be read."""
    words = re.findall(r"\w+", rule.lower().rstrip(" !").removesuffix(FROM_DONE))
    plain = " ".join(str({**COUNTS, "other": 2}.get(word, word)) for word in words)
    found = RULE.fullmatch(f"every {ADVERBS[plain]}" if plain in ADVERBS else plain)
    if not found or not (found["unit"] or found["rest"]):
        return None
    count, rest = int(found["count"] or 1), found["rest"].split()
    if not rest:  # the month after 31 January ends in February, where a calendar's rule would skip it
        later: date = after + relativedelta(**{f"{found['unit']}s": count})
        return later
    if not (parts := _parts(rest)):
        return None
    weekdays, days, months = parts
    usual = "year" if months else "month" if days or any(each.n for each in weekdays) else "week"
    start = datetime(after.year, after.month, after.day)
    every = rrule.rrule(
        UNITS[found["unit"] or usual],
        start,
        count,
        until=start + relativedelta(years=8 * count),
        byweekday=weekdays or None,
        bymonthday=days or None,
        bymonth=months or None,
    )
    following = every.after(start)
    return following.date() if following else None


def _parts(words: list[str]) -> tuple[list[rrule.weekday], list[int], list[int]] | None:
    """Read "on the 2nd last Friday", "on the 1st and 15th" or "January" into weekdays, days and months."""
    weekdays, months, places = list[rrule.weekday](), list[int](), list[int]()
    for before, word in zip(["", *words], words, strict=False):
        if word == "weekday":
            weekdays += rrule.weekdays[:5]
        elif named := [at for at, name in enumerate(WEEKDAYS) if word.removesuffix("s") in (name, name[:3])]:
            if any(abs(place) > 5 for place in places):
                return None
            weekdays += map(rrule.weekdays[named[0]], places) if places else [rrule.weekdays[named[0]]]
            places = []
        elif word in MONTHS:
            months.append(MONTHS.index(word) + 1)
        elif word == "last":
            places.append(-places.pop() if places and before not in ("the", "and") else -1)
        elif place := PLACES.get(word) or _ordinal(word):
            places.append(place)
        elif word not in ("on", "the", "and", "day"):
            return None
    return (weekdays, places, months) if weekdays or places or months else None


def _ordinal(word: str) -> int:
    found = re.fullmatch(r"([12]?\d|3[01])(?:st|nd|rd|th)?", word)
    return int(found[1]) if found else 0
