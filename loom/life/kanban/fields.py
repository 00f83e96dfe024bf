"""A task's due date, priority and length, as people type them."""

import re
from contextlib import suppress
from datetime import date, datetime, time

from loom.core.errors import UsageError
from loom.work.time_phrases import STRETCHES, phrases_in, seconds_in
from loom.work.time_specs import spec_for

PRIORITIES = HIGH, NORMAL, LOW = "high", "normal", "low"
OTHER_NAMES = {"urgent": HIGH, "highest": HIGH, "1": HIGH, "medium": NORMAL, "2": NORMAL, "3": LOW, "lowest": LOW}
DAY_MINUTES = 24 * 60


def priority_in(text: str) -> str:
    word = text.strip().lower() or NORMAL
    if (word := OTHER_NAMES.get(word.removeprefix("p"), word)) not in PRIORITIES:
        raise UsageError(f"{text[:40]!r} is not a priority. Use high, normal or low.")
    return word


def day_in(text: str, today: date | None = None) -> date:
    """Words such as "Friday" are read only with `today`, since in a note they would mean another day each week."""
    words = " ".join(text[:100].strip("[] ").split())
    with suppress(ValueError):
        return datetime.fromisoformat(words).date()
    phrases = list(phrases_in(words))
    if today and phrases and " ".join(words[each.start : each.end] for each in phrases) == words:
        with suppress(ValueError, OverflowError):
            return date.fromisoformat(spec_for(phrases, datetime.combine(today, time()).astimezone()).split()[1])
    raise UsageError(f"{text[:40]!r} is not a date. Write it as 2027-06-12{', tomorrow or friday' * bool(today)}.")


def minutes_in(text: str, most: int = DAY_MINUTES) -> int:
    words = " ".join(text[:60].lower().split()).replace(",", ".")
    words = re.sub(r"^(\d\d?)[:h](\d\d)(?: ?h)?$", r"\1h \2m", words) + "m" * words.isdecimal()
    if re.fullmatch(STRETCHES, words) and 0 < (minutes := round(seconds_in(words) / 60)) <= most:
        return minutes
    raise UsageError(f"{text[:40]!r} is not a length of up to {most // 60} hours. Write it as 45m, 2h or 1h30.")


def length(minutes: int) -> str:
    hours, rest = divmod(minutes, 60)
    return " ".join([f"{hours} h"] * bool(hours) + [f"{rest} min"] * bool(rest or not hours))
