"""Read a reminder in plain English, with no model: tell the words of its time from those of its message."""

import re
from datetime import datetime
from difflib import get_close_matches
from typing import NamedTuple

from loom.core.errors import UsageError
from loom.when import WEEKDAYS
from loom.when.phrases import TIME_OF_DAY, Phrase, Unsure, phrases_in, schedule_for
from loom.when.schedule_times import parse_timing
from loom.when.zone_words import zone_at

Run = list[Phrase]  # phrases that follow one another: "on Friday" "at 9"

LONGEST = 10_000  # characters
MARKS = " ,.;:!?-–—"
OPENING = re.compile(r"(?:[ ,:]|please\b|me\b)*", re.IGNORECASE)
CLOSING = re.compile(r"(?:[ ,.!?]|\b(?:please|thanks|thank you)\b)*", re.IGNORECASE)
LEAD_IN = re.compile(r"(?:to|about|that|of)\b[ ,:]*", re.IGNORECASE)
# After these, a time is part of the message: "a table for Friday".
BINDS_A_TIME = re.compile(
    r"\b(?:for|until|till|by|from|before|after|since|of|to|on|at|in|the|a|an|my|our|about|and|or|than|every|each|last"
    r"|next|is|are|was|were|be|due|look|looking|except|not) $",
    re.IGNORECASE,
)
# These go on with the time, in a way that no schedule can hold.
QUALIFIES_A_TIME = re.compile(
    r"(?:and|or|until|till|except|but|starting|from|before|after|next|every|past|week|ago|(?:at|for|to) \d+"
    r"|(?:at )?\d\d?(?::\d\d|[ap]m)[a-z+-]\w*)\b",
    re.IGNORECASE,
)
RELATIVE = re.compile(
    r"(?:(?:\S+ ){1,3}(?:hour|day|night|evening|morning|week|month)s? )?(?:before|after|ahead of|when|once) .* to \w",
    re.IGNORECASE,
)
DAY_WORDS = ("today", "tonight", "tomorrow", *WEEKDAYS)
RESUMES = re.compile(r",? (?:about|to|because|so|and|that|if)\b", re.IGNORECASE)


class Reminder(NamedTuple):
    when: str  # the property of its schedule
    text: str


def understand(text: str, now: datetime) -> Reminder | None:
    """Read the words after "remind me". Return None unless both the time and the message are sure.

    A time whose zone leaves it with several readings raises `UsageError`, which asks for the one that is meant.
    """
    if len(text) > LONGEST:
        return None
    words = text.split()
    line = " ".join(words)
    try:
        chosen = _time_in(line)
        when = schedule_for([phrase for run in chosen for phrase in run], now)
        parse_timing(when)
    except Unsure as question:
        raise UsageError(str(question)) from None
    except (ValueError, OverflowError, UsageError):
        return None
    message = _without(line, chosen)
    return Reminder(when, _with_its_spacing(message, text)) if message and not _still_tells_when(message) else None


def _still_tells_when(message: str) -> bool:
    """Tell whether a message opens with a time that was not understood, such as a misspelt day."""
    opening = (word for word in message.lower().split()[:2] if not word.startswith(DAY_WORDS))
    is_misspelt = any(get_close_matches(word.strip(MARKS), DAY_WORDS, 1, 0.85) for word in opening)
    return bool(is_misspelt or RELATIVE.match(message) or _has_stray_zone(message))


def _has_stray_zone(message: str) -> bool:
    """Tell whether a zone stands apart from its time, before the message or set off at its end."""
    aside = re.search(r"(?:, | \()[^,(]{1,40}$", message)
    closing = aside and zone_at(message, aside.start(), after_clock=True)
    return bool(zone_at(f" {message}", 0, after_clock=False) or (closing and closing.end == len(message)))


def _time_in(line: str) -> list[Run]:
    runs = _runs_in(line)
    if runs and OPENING.fullmatch(line[: runs[0][0].start]):
        first, last = runs[0], runs[-1]
        rest = line[first[-1].end :].lstrip(MARKS)
        if QUALIFIES_A_TIME.match(rest):
            raise ValueError(rest)
        is_statement = rest.lower().startswith("that ")  # "tomorrow that the shop shuts at 5"
        is_split = last is not first and _ends(line, last) and _is_free(line, last) and _completes(first, last)
        return [first, last] if is_split and not is_statement else [first]
    chosen = [run for run in runs if _is_free(line, run) and (_ends(line, run) or RESUMES.match(line, run[-1].end))]
    if not chosen or any(_leaves_doubt(line, run, chosen) for run in runs if run not in chosen):
        raise ValueError(line)
    return chosen


def _runs_in(line: str) -> list[Run]:
    runs: list[Run] = []
    for phrase in phrases_in(line):
        if runs and not line[runs[-1][-1].end : phrase.start].strip(" ,."):
            runs[-1].append(phrase)
        else:
            runs.append([phrase])
    return runs


def _ends(line: str, run: Run) -> bool:
    return bool(CLOSING.fullmatch(line, run[-1].end))


def _is_free(line: str, run: Run) -> bool:
    has_preposition = line[run[0].start :].lower().startswith(("at ", "in ", "on ", "every ", "tomorrow", "tonight"))
    binding = BINDS_A_TIME.search(line, 0, run[0].start)
    return not binding or (has_preposition and binding[0].lower() in ("on ", "in "))  # "put the oven on at 5"


def _completes(first: Run, last: Run) -> bool:
    """Tell whether one run gives the day and the other the hour. If not, the last is part of the message."""
    early, late = ({phrase.kind for phrase in run} for run in (first, last))
    if early & late or "delay" in early | late:
        return False
    return early <= TIME_OF_DAY or late <= TIME_OF_DAY


def _leaves_doubt(line: str, run: Run, chosen: list[Run]) -> bool:
    """Tell whether a run that was not chosen may be the day, as in "to pay on Friday without fail at 5"."""
    names_a_day = any(phrase.kind not in TIME_OF_DAY for each in chosen for phrase in each)
    return not names_a_day and _is_free(line, run) and any(each.kind not in (*TIME_OF_DAY, "figures") for each in run)


def _without(line: str, chosen: list[Run]) -> str:
    for run in reversed(chosen):
        after = "" if _ends(line, run) else line[run[-1].end :]
        line = line[: run[0].start].rstrip(" ,") + after
    line = line[opening.end() if (opening := OPENING.match(line)) else 0 :].lstrip(MARKS)
    lead_in = LEAD_IN.match(line)
    return line[lead_in.end() if lead_in and line[lead_in.end() :][:1] != "-" else 0 :].rstrip(" ,.;:")


def _with_its_spacing(message: str, text: str) -> str:
    """Give the message the spacing that it was typed with, so that a list keeps its lines."""
    found = re.search(r"\s+".join(map(re.escape, message.split())), text)
    return found[0] if found else message
