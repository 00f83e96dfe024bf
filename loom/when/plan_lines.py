"""Read the times and lengths in a line of a day plan or a brain dump. A time is in minutes after midnight."""

import re
from contextlib import suppress
from datetime import date, datetime, time
from typing import NamedTuple

from loom.core.errors import UsageError
from loom.when import DAY_MINUTES, forms
from loom.when.phrases import EARLIEST_BARE_HOUR, STRETCHES, TIME_OF_DAY, Phrase, moment_for, phrases_in
from loom.when.reminder_text import BINDS_A_TIME
from loom.when.schedule_times import hour_of_day
from loom.when.zone_words import zone_at

NOON = 12 * 60
CLOCK = r"(2[0-4]|[01]?\d)(?:[:.]([0-5]\d))?(?: ?([ap])\.?m\b\.?)?"
RANGE = rf"{CLOCK} ?(?:[-–—]|to|until|till) ?{CLOCK}"
LEADING = re.compile(rf"[*_]*(?:{RANGE}|{CLOCK})[*_:]*(?: |$)", re.IGNORECASE)
ANY_RANGE = re.compile(rf"(?<![\w:.$£€/-])(?:from |at )?{RANGE}(?![\w/-]|[:.]\d)", re.IGNORECASE)
LENGTH = re.compile(rf"(?<![\w.,$£€])(?:for )?(?:about |around |~ ?)?(\d\d?h\d\d|{STRETCHES})(?![\w'’])", re.IGNORECASE)
LONGEST_IN_BARE_M = 90  # "400m" is a distance
PARTS = {"afternoon": NOON, "after lunch": 13 * 60, "evening": 17 * 60, "tonight": 18 * 60, "after work": 17 * 60}
WHEN = {"clock", "delay", "ahead", "weekday", "date", "nth", "part"}


class Said(NamedTuple):
    text: str  # without the words that gave the rest
    day: date
    at: int | None
    minutes: int | None


def leading_time(words: str) -> tuple[int | None, int | None, str]:
    """Split a line into the start and the end that it opens with, and the rest."""
    found = LEADING.match(words)
    if not found or not any(found.group(2, 3, 5, 6, 8, 9)):  # "2-3 eggs" is no time
        return None, None, words
    if found[7]:
        return _minutes(*found.group(7, 8, 9)), None, words[found.end() :]
    return *_span(found), words[found.end() :]


def not_before(text: str) -> int:
    return max((start for words, start in PARTS.items() if re.search(rf"\b{words}\b", text, re.IGNORECASE)), default=0)


def read_item(words: str, now: datetime) -> Said:
    """Take the day, the time and the length out of a line. What is not sure, such as "at 3 or 4", stays in it."""
    text, day, at, minutes = " ".join(words.split()), now.date(), None, None
    found = next((each for each in ANY_RANGE.finditer(text) if any(each.group(2, 3, 5, 6))), None)
    if found and zone_at(text, found.end(), after_clock=True):
        return Said(text, day, None, None)
    if found:
        at, end = _span(found, in_speech=True)
        text, minutes = _without(text, [found.span()]), end - at
    phrases = _free_phrases(text)
    if phrases and (wall := _moment(phrases, now)):
        has_clock = any(phrase.kind in ("clock", "delay") for phrase in phrases)
        day, at = wall.date(), wall.hour * 60 + wall.minute if has_clock and at is None else at
        text = _without(text, [phrase[1:3] for phrase in phrases if has_clock or "part" not in phrase.fields])
    if not minutes and (stretch := length_in(text)):
        text, minutes = _without(text, [stretch[1]]), stretch[0]
    return Said(text, day, at, minutes)


def length_in(text: str) -> tuple[int, tuple[int, int]] | None:
    for found in LENGTH.finditer(text):
        is_length = re.search(r"\d ?[hm]|hour|min", found[1], re.IGNORECASE)  # "am" is not "a minute"
        if is_length and not re.search(r"\b(?:in|every|within) $", text[: found.start()], re.IGNORECASE):
            with suppress(UsageError):
                minutes = forms.minutes(found[1])
                if minutes <= LONGEST_IN_BARE_M or not re.fullmatch(r"\d+ ?m", found[1]):
                    return minutes, found.span()
    return None


def _free_phrases(text: str) -> list[Phrase]:
    free: list[Phrase] = []
    for phrase in phrases_in(text):
        if phrase.kind == "clock" and re.match(r" (?:or|and) (?:at )?\d", text[phrase.end :]):
            return []
        leads_itself = re.match(r"at |@|in |on |tomorrow|tonight", text[phrase.start :], re.IGNORECASE)
        binding = BINDS_A_TIME.search(text, 0, phrase.start)
        is_free = not binding or (leads_itself and binding[0].lower() in ("on ", "in ", "is ", "are "))
        if phrase.kind == "zone":
            is_free = bool(free) and not text[free[-1].end : phrase.start].strip(" ,")
        if phrase.kind in (*WHEN, "zone") and is_free:
            free.append(phrase)
    return free


def _moment(phrases: list[Phrase], now: datetime) -> datetime | None:
    """Work out when an item starts. An hour that has passed is still today's, unlike a reminder's."""
    names_a_day = any(phrase.kind not in TIME_OF_DAY for phrase in phrases)
    has_clock = any(phrase.kind in ("clock", "delay") for phrase in phrases)
    midnight = datetime.combine(now.date(), time()).astimezone()
    for since in [now, midnight] if has_clock else [midnight]:
        with suppress(ValueError, OverflowError):
            wall = moment_for(phrases, since)
            if names_a_day or wall.date() == now.date():
                return wall
    return None


def _span(found: re.Match[str], *, in_speech: bool = False) -> tuple[int, int]:
    start, end = _minutes(*found.group(1, 2, 3)), _minutes(*found.group(4, 5, 6))
    is_early = in_speech and not found[6] and found[1][0] != "0" and int(found[1]) < EARLIEST_BARE_HOUR
    if not found[3] and start < NOON and (is_early or ((found[6] or "").lower() == "p" and start + NOON < end)):
        start += NOON
    if end < start and not found[6] and found[4][0] != "0" and start < end + NOON:
        end += NOON
    return start, end if end >= start else DAY_MINUTES


def _minutes(hour: str, minute: str | None, half: str | None) -> int:
    return hour_of_day(int(hour), half) * 60 + int(minute or 0)


def _without(text: str, places: list[tuple[int, int]]) -> str:
    for start, end in sorted(places, reverse=True):
        text = f"{text[:start]} {text[end:]}"
    return re.sub(r" (?=[,;])", "", " ".join(re.sub(r"\([\s,]*\)", "", text).split())).strip(" ,;:-–—")
