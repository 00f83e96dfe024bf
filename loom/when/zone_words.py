"""Find the words after a time that give its zone, as in "9am PT" and "3pm Tokyo time"."""

import re
from typing import NamedTuple

from loom.when.zones import ABBREVIATIONS, OFFSET, zones_named

LOCAL = ("my time", "our time", "local time", "my local time")
ALSO_WORDS = ("pt", "ct", "mt")  # "3pm CT scan"
REGIONS = ("pacific", "mountain", "central", "eastern", "us pacific", "us mountain", "us central", "us eastern")
MOST_WORDS = 4
OPENING = r",? \(?(?P<in>in (?:the )?)?"
SIGNED = rf"{OFFSET}(?!\w)|\+\d\d:?\d\d\b|-\d\d[03]0\b"
WORD = r" ?(?:(?:[^\W\d]\.){2,}|[^\W\d][\w/'’]*(?:[.-]\w+)*)"
LEADS_ON = r"\)?,? (?:to|about|that)\b"
# What can follow a time, and so shows that the word before it does not open the message.
CLOSES = rf"{LEADS_ON}|\)|[,.:;!?]|$| (?:[-–—]|on|every|to(?:day|morrow|night)|next|this|daily|please|\w+days?)(?!\w)"
NO_PLACE = r"(?:to|about|that|of|it|it['’]?s|is|the|a|on|at|every|next|this|tomorrow|today)\b"


class Zone(NamedTuple):
    start: int
    end: int
    name: str
    doubt: bool = False  # the words may as well be part of the message, and the time a local one


def zone_at(text: str, at: int, *, after_clock: bool) -> Zone | None:
    """Read the zone that follows the time which ends at `at`. After a bare day, only "… time" is one."""
    if not (opening := re.compile(OPENING, re.IGNORECASE).match(text, at)):
        return None
    first = opening.end()

    def zone(end: int, name: str, *, doubt: bool = False) -> Zone:
        is_bracketed = "(" in opening[0] and text.startswith(")", end)
        return Zone(first - len(opening[0].lstrip(", ")), end + 1 if is_bracketed else end, name, doubt)

    def follows(pattern: str, end: int) -> bool:
        return bool(re.compile(pattern, re.IGNORECASE).match(text, end))

    if after_clock and (signed := re.compile(SIGNED, re.IGNORECASE).match(text, first)):
        if signed["sign"] or signed[0][1] == "0" or follows(CLOSES, signed.end()):
            return zone(signed.end(), signed[0] if signed["sign"] else f"UTC{signed[0]}")
        return zone(signed.end(), f"UTC{signed[0]}", doubt=True)  # "at 9 +1000 steps"
    ends = [first]
    while len(ends) <= MOST_WORDS and (word := re.compile(WORD).match(text, ends[-1])):
        if re.match(NO_PLACE, word[0].strip().lower()):
            break
        ends.append(word.end())
    for end in reversed(ends[1:]):
        name = text[first:end]
        words = name.lower().replace(".", "")
        if re.search(r" time(?: ?zone)?$", words):
            may_be_a_place = follows(LEADS_ON, end) or (name[0].isupper() and end < len(text))
            if words in LOCAL or zones_named(name) or (after_clock and may_be_a_place):
                return zone(end, name)
        elif not after_clock:
            continue
        elif words in ABBREVIATIONS:
            return zone(end, name, doubt=words in ALSO_WORDS and not follows(CLOSES, end))
        elif ("/" in name and (zones_named(name) or _are_two_zones(words))) or (
            words in REGIONS and follows(CLOSES, end)
        ):
            return zone(end, name)
        elif (
            name[0].isupper()
            and text[end:].lstrip()[:1].islower()
            and (words in REGIONS or (not opening["in"] and zones_named(name)))
        ):
            return zone(end, name, doubt=True)  # "at 9 Tokyo call Bob", or "at 9 Central station"
        elif follows(LEADS_ON, end) and (zones_named(name) or re.fullmatch(r"[A-Z]{2,4}T", name)):
            return zone(end, name, doubt=True)  # "at 9 in Tokyo to…" may say where, and not when
    return None


def _are_two_zones(words: str) -> bool:
    """Tell "ET/PT" and "PT/12pm ET" from "CT/MRI". No zone has such a name, so the owner is asked."""
    first, _, second = words.partition("/")
    return first in (*ABBREVIATIONS, *REGIONS) and (second[:1].isdigit() or second in (*ABBREVIATIONS, *REGIONS))
