"""Read a day, a period, a moment or a length of time that a person typed. Every command, tool and route uses these.

`phrases` is imported only where it is needed, since its patterns take long to compile.
"""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Literal

from loom.core.errors import UsageError
from loom.when import COUNTS, DAY_MINUTES, SECONDS
from loom.when.dates import Period, period_of, times_in
from loom.when.schedule_times import CLOCK, clock_of

Lean = Literal["past", "future"]  # which way "friday", "12 June" and "3d" go from today

LONGEST = 100  # characters
FEWEST_BARE_MINUTES = 30  # as a date, "6m" may well be meant as months
LEAP_CYCLE = 8  # the most years from one 29 February to the next
TRAILING_TIME = r"(?:[t ]\d\d?:\d\d[:.\d]*(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[+-]\d\d:?\d\d))?)?"


def day(text: str, now: datetime, *, lean: Lean, last: bool = False) -> date:
    """Read a day. A week, a month or a year stands for its first day, or its `last`."""
    found = period(text, now, lean=lean)
    return found.last if last else found.first


def period(text: str, now: datetime, *, lean: Lean) -> Period:
    """Read a day, a week, a month or a year, or raise `UsageError`."""
    if found := maybe_period(text, now, lean=lean):
        return found
    raise _not_a_date(text, "2027-06-12, 12 June, yesterday, friday or 3d")


def maybe_period(text: str, now: datetime, *, lean: Lean) -> Period | None:
    """Read words that may be a period, or may be something else, such as the end of a title."""
    words = " ".join(text.split()).strip("[] ")
    if len(words) > LONGEST or re.fullmatch(r"(?!19|20)\d{4}", words):  # 1530 is more likely a time than a year
        return None
    if written := period_of(text.strip()):
        return written
    for read in (_counted, _as_in_a_search, _as_in_a_reminder):
        with suppress(ValueError, OverflowError):
            if found := read(words.lower().replace("’", "'"), now, lean):
                return found
    return None


def written_day(text: str, *, last: bool = False) -> date:
    """Read a day from a note's property. Words such as "Friday" are refused: they would mean another day each week."""
    if not (found := period_of(text)):
        raise _not_a_date(text, "2027-06-12 or 12 June 2027")
    return found.last if last else found.first


def past_moment(text: str, now: datetime) -> datetime:
    """Read a moment to look back to: a length of time before now, a time of day, or the start of a period."""
    words = " ".join(text.lower().split())
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(words.upper()).astimezone()
    with suppress(ValueError, OverflowError):
        if (length := _short_length(words)) is not None:
            return now - length
        if timed := re.fullmatch(rf"(?:at )?{CLOCK}", words):
            at = datetime.combine(now.date(), clock_of(timed))
            return (at if at.astimezone() <= now else at - timedelta(days=1)).astimezone()
        if timed := re.fullmatch(rf"(?P<day>.{{1,{LONGEST}}}?),? (?:at )?{CLOCK}", words):
            clock = clock_of(timed)  # first, since the 14 of "March 14" is no time
            return datetime.combine(day(timed["day"], now, lean="past"), clock).astimezone()
    first = day(text, now, lean="past")
    try:
        return datetime.combine(first, time()).astimezone()
    except (ValueError, OverflowError):  # the first and the last day of the calendar have no zone
        raise _not_a_date(text, "2027-06-12") from None


def minutes(text: str, most: int = DAY_MINUTES) -> int:
    """Read a length of time, such as 45, 45m, 1h30 or "an hour and a half", in minutes."""
    from loom.when.phrases import STRETCHES, seconds_in

    words = " ".join(text[:60].lower().split()).replace(",", ".")
    words = f"{words}m" if words.isdecimal() else re.sub(r"^(\d\d?)[:h](\d\d)(?: ?h)?$", r"\1h \2m", words)
    if re.fullmatch(STRETCHES, words) and 0 < (count := round(seconds_in(words) / 60)) <= most:
        return count
    raise UsageError(f"{text[:40]!r} is not a length of up to {most // 60} hours. Write it as 45m, 2h or 1h30.")


def length_text(total_minutes: int) -> str:
    """Write a length for a person, as "1 h 30 min"."""
    hours, rest = divmod(total_minutes, 60)
    if hours and rest:
        return f"{hours} h {rest} min"
    return f"{hours} h" if hours else f"{rest} min"


def _not_a_date(text: str, examples: str) -> UsageError:
    return UsageError(f"{text[:40]!r} is not a date that Loom can be sure of. Write it as {examples}.")


def _short_length(words: str) -> timedelta | None:
    found = re.fullmatch(r"(\d{1,4}) ?([mhdw])", words)
    return timedelta(seconds=int(found[1]) * SECONDS[found[2]]) if found else None


def _counted(words: str, now: datetime, lean: Lean) -> Period | None:
    """Read 12h, 3d or 2w as the day that is so far from now."""
    length = _short_length(words)
    if length is None or (words.endswith("m") and length < timedelta(minutes=FEWEST_BARE_MINUTES)):
        return None
    then = now - length if lean == "past" else now + length
    return Period(then.date(), then.date())


def _as_in_a_search(words: str, now: datetime, lean: Lean) -> Period | None:
    today = now.date()
    words = " ".join(str(COUNTS.get(word, word)) for word in words.split())
    # "on friday" is left to the other grammar, which can lean either way.
    bare = re.sub(r"^on ", "", words)
    for when in times_in(f"in {bare}", today):
        # Part of it is not enough, or "30 February 2025" would be taken for the whole month.
        if when.is_rough or not re.fullmatch(rf"(?:(?:in|on|the|last) )*{re.escape(when.words)}{TRAILING_TIME}", bare):
            continue
        names_no_year = len(when.periods) > 1
        if names_no_year and lean == "future" and not bare.startswith("last "):
            later, *_ = times_in(f"in {when.words}", date(today.year + LEAP_CYCLE, 12, 31))
            return min(each for each in later.periods if each.last >= today)
        return when.periods[0]
    return None


def _as_in_a_reminder(words: str, now: datetime, lean: Lean) -> Period | None:
    from loom.when.phrases import day_for, phrases_in

    # The grammar knows "sat" and "the third" only after "on". It would then take 10-15 for a date too.
    for attempt in [words, f"on {words}"] if re.search(r"[a-z]", words) else [words]:
        phrases = list(phrases_in(attempt))
        covered = " ".join(attempt[each.start : each.end] for each in phrases)
        if phrases and covered.replace(",", "") == attempt.replace(",", ""):
            found = day_for(phrases, now, back=lean == "past")
            return Period(found, found)
    return None
