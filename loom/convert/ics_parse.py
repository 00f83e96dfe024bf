"""Parse a calendar one event at a time, so that a bad one costs only itself. Everything that reads ICS uses this.

It runs in the child process, since a calendar's zones replace those of the last, and their rules may never end.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from math import prod
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import icalendar
from icalendar.timezone import tzp

from loom.convert.formats import Unreadable
from loom.when import zones

MOST_EVENTS, DAY = 50_000, timedelta(days=1)
EDGE = re.compile(r"^(BEGIN|END):(VEVENT|VTIMEZONE|VCALENDAR)$", re.MULTILINE | re.IGNORECASE)
RULE = re.compile(r"^RRULE[;:].*", re.MULTILINE | re.IGNORECASE)
EMPTY = re.compile(r"(?im)^(?:RRULE|RDATE|EXDATE|RECURRENCE-ID|DTEND|DURATION)(?:;[^:\n]*)?:\n")
TIMES = ("DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID")
TURNS_A_DAY = {"SECONDLY": 86400, "MINUTELY": 1440, "HOURLY": 24}
FINER_PARTS = {"SECONDLY": (), "MINUTELY": ("BYSECOND",), "HOURLY": ("BYSECOND", "BYMINUTE")}
MOST_A_DAY, FEW = 48, 1000
ZONE_ID = re.compile(r""";TZID=(?:"([^"\n]*)"|((?:\(?(?:UTC|GMT)[-+]\d\d?:\d\d(?!\d))?[^";:\n]*))""", re.IGNORECASE)


class Calendar(NamedTuple):
    text: str
    events: list[str]  # the text of each
    definitions: list[str]  # of its zones
    zone: str  # for times that name none


def split(text: str) -> Calendar:
    """Split a calendar into its events, and make its zones the ones that `parsed` knows."""
    if not (text := _mended(_plain_lines(text))):
        raise Unreadable("It is empty. Sync again, or export it again.")
    if not re.match(r"(?i)BEGIN:VCALENDAR$", text, re.MULTILINE):
        raise Unreadable("It is not an ICS calendar, and may be a sign-in page. Check its address or path.")
    if not re.search(r"(?im)^END:VCALENDAR$", text[[*EDGE.finditer(text)][-1].start() :]):
        raise Unreadable("The calendar is cut off before its end. Sync again, or export it again.")
    parts: dict[str, list[str]] = defaultdict(list)
    for kind, part in _parts(text):
        parts[kind].append(part)
    if len(parts["VEVENT"]) > MOST_EVENTS:
        raise Unreadable(f"It has more than {MOST_EVENTS:,} events. Export or publish fewer years.")
    zone = _use_zones(parts["VTIMEZONE"], value_in(text, "X-WR-TIMEZONE"))
    return Calendar(text, parts["VEVENT"], parts["VTIMEZONE"], zone)


def parsed(text: str, is_private: bool, problems: list[str]) -> Any:
    """Parse one event, or give None. What is wrong with it is added to `problems`."""
    try:
        event = _parse_event(ZONE_ID.sub(_known_zone, text))
        if zone := _unknown_zone(event):
            problems.append(f"{_named(text, is_private)} is taken as local time: its zone {zone!r} is unknown.")
    except Exception as error:  # the libraries' errors have no root class
        problems.append(left_out(text, is_private, error))
        return None
    return event


def left_out(text: str, is_private: bool, error: BaseException) -> str:
    """Name an event that failed, without the library's message, which may quote a private one."""
    why = str(error) if isinstance(error, Unreadable) else "it is malformed"
    return f"{_named(text, is_private)} is left out: {why}."


def says_private(text: str) -> bool:
    return value_in(text, "CLASS").upper() not in ("", "PUBLIC")


def edges(start: date, end: date, event: Any) -> tuple[date, date]:
    """Mend the start and end that a library worked out."""
    if not isinstance(start, datetime) or not isinstance(end, datetime):
        return start, max(end, start + DAY)
    if start.tzinfo and "DURATION" in event and timedelta() < event["DURATION"].dt < DAY:
        end = (start.astimezone(UTC) + event["DURATION"].dt).astimezone(start.tzinfo)  # real hours, if clocks change
    return start, end


def guests(event: Any) -> list[Any]:
    listed = event.get("ATTENDEE", [])
    return listed if isinstance(listed, list) else [listed]


def address_of(person: Any) -> str:
    """Give a guest's mail address. iCloud puts it in a parameter."""
    address = str(person).strip().lower().removeprefix("mailto:")
    return address if "@" in address else str(getattr(person, "params", {}).get("EMAIL", address)).lower()


def answer_of(guest: Any) -> str:
    return str(guest.params.get("PARTSTAT", "NEEDS-ACTION")).lower()


def value_in(text: str, name: str) -> str:
    own = re.sub(r"(?ism)^BEGIN:VALARM$.*?(?:^END:VALARM$|\Z)", "", text) if name != "CLASS" else text
    found = re.search(rf"(?im)^{name}[ \t]*(?:;[^:\n]*)?:(.*)$", own)
    return found[1].strip() if found else ""


def text_of(event: Any, name: str) -> str:
    value = event.get(name, "")
    return " ".join(str(value[0] if isinstance(value, list) else value).split())


def is_cancelled(event: Any) -> bool:
    return text_of(event, "STATUS").upper() == "CANCELLED"


def _plain_lines(text: str) -> str:
    text = re.sub(r"\r*\n|\r", "\n", text.replace("\ufeff", "")).strip(" \t\n\0\x1a")
    text = re.sub(r"\n[ \t]", "", re.sub(r"(?m)^[ \t]+\n(?![ \t])", "", re.sub(r"\n\n+", "\n", text)))
    return "\n".join(line.rstrip() for line in unicodedata.normalize("NFC", text).split("\n"))


def _mended(text: str) -> str:
    """Drop properties with no value, as in holiday feeds, and the spaces that Exchange puts into a rule."""
    return RULE.sub(lambda rule: rule[0].replace(" ", ""), EMPTY.sub("", text))


def _parts(text: str) -> Iterator[tuple[str, str]]:
    """Split a calendar into its parts. Each ends where the next begins, even if its own end is missing."""
    for edge, following in pairwise(EDGE.finditer(text)):
        if edge[1].upper() == "BEGIN":
            yield edge[2].upper(), f"{text[edge.start() : following.start()]}END:{edge[2]}"


def _named(text: str, is_private: bool) -> str:
    day = re.match(r"(\d{4})(\d\d)(\d\d)", value_in(text, "DTSTART"))
    what = "A private event" if is_private else f"“{value_in(text, 'SUMMARY')[:60] or 'An event'}”"
    return f"{what} of {'-'.join(day.groups())}" if day else what


def _use_zones(definitions: list[str], default: str) -> str:
    """Make one calendar's zones known, in place of the last one's. Gives its default zone, if there is such a zone."""
    icalendar.use_zoneinfo()  # type: ignore[no-untyped-call]
    for text in definitions:
        with suppress(Exception):  # an event that needs it is reported
            icalendar.Calendar.from_ical(f"BEGIN:VCALENDAR\n{text}\nEND:VCALENDAR\n".encode())
    try:
        return ZoneInfo(default).key
    except (KeyError, ValueError, OSError):
        return zones.key_for_label(default) if default else ""


def _known_zone(found: re.Match[str]) -> str:
    """Replace the name of a zone that the calendar does not define, such as a label from Outlook's menu."""
    label = found[1] or found[2] or ""
    with suppress(Exception):
        if tzp.timezone(label):
            return f';TZID="{label}"'
    return f';TZID="{zones.key_for_label(label) or label}"'


def _parse_event(text: str) -> Any:
    event: Any = icalendar.Event.from_ical(text.encode())
    if broken := next((name for name, _ in event.errors if str(name).upper() in TIMES), None):
        raise Unreadable(f"its {broken} cannot be read")
    if "DTSTART" not in event:
        if "RECURRENCE-ID" not in event:
            raise Unreadable("it has no start")
        event["DTSTART"] = event["RECURRENCE-ID"]  # enough for a cancellation
    if "DTEND" in event:
        event.pop("DURATION", None)  # Thunderbird leaves one in an event that was moved
    for rule in event.rrules:
        _require_modest(rule)
        _include_last_day(rule, event["DTSTART"].dt)
    return event


def _unknown_zone(event: Any) -> str:
    start = event["DTSTART"]
    return str(start.params.get("TZID", ""))[:60] if isinstance(start.dt, datetime) and not start.dt.tzinfo else ""


def _require_modest(rule: Any) -> None:
    frequency, interval = str(rule.get("FREQ", [""])[0]).upper(), int(rule.get("INTERVAL", [1])[0])
    if not frequency or interval < 1:
        raise Unreadable("its RRULE never moves on")
    finer = FINER_PARTS.get(frequency, ("BYSECOND", "BYMINUTE", "BYHOUR"))
    a_day = max(1, TURNS_A_DAY.get(frequency, 1) / interval) * prod(len(rule.get(part, [0])) for part in finer)
    if a_day > MOST_A_DAY and not 0 < int(rule.get("COUNT", [0])[0]) <= FEW:
        raise Unreadable(f"it repeats more than {MOST_A_DAY} times a day")


def _include_last_day(rule: Any, start: date) -> None:
    """Extend a bare UNTIL date to the end of that day, which is what the programs that write one mean."""
    until = rule.get("UNTIL", [None])[0]
    if isinstance(start, datetime) and until and not isinstance(until, datetime) and until.year < date.max.year:
        end = datetime.combine(until, time(23, 59, 59), start.tzinfo)
        rule["UNTIL"] = [end.astimezone(UTC) if end.tzinfo else end]
