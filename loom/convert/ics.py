"""Read a calendar one event or series at a time, so that a bad one costs only itself. It runs in the child process."""

import re
import signal
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from hashlib import sha256
from itertools import islice, pairwise
from math import prod
from typing import Any, NoReturn
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events

from loom.convert.formats import Unreadable
from loom.convert.ics_rows import Occurrence, Reading

MOST_EVENTS, MOST_ROWS, MOST_STALLS = 50_000, 500_000, 2
# The wait for the next occurrence. It is the processor's time, which a busy machine does not use up.
SECONDS_A_SERIES, SECONDS_A_YEAR = 2, 0.02
EDGE = re.compile(r"^(BEGIN|END):(VEVENT|VTIMEZONE|VCALENDAR)$", re.MULTILINE | re.IGNORECASE)
RECURS = re.compile(r"^(?:RRULE|RDATE|EXDATE|RECURRENCE-ID)[;:]", re.MULTILINE | re.IGNORECASE)
RULE = re.compile(r"^RRULE[;:].*", re.MULTILINE | re.IGNORECASE)
EMPTY = re.compile(r"(?im)^(?:RRULE|RDATE|EXDATE|RECURRENCE-ID|DTEND|DURATION)(?:;[^:\n]*)?:\n")
ENDLESS = "its rule takes too long to work out, and may never end"
TIMES = ("DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID")
TURNS_A_DAY = {"SECONDLY": 86400, "MINUTELY": 1440, "HOURLY": 24}
FINER_PARTS = {"SECONDLY": (), "MINUTELY": ("BYSECOND",), "HOURLY": ("BYSECOND", "BYMINUTE")}
MOST_A_DAY, FEW = 48, 1000
DAY, ANY_ZONE = timedelta(days=1), timedelta(days=2)


class Stalled(BaseException):
    """Raised when a series takes too long. It is no `Exception`, which the libraries would catch."""


def read(text: str, years: range) -> Reading:
    """Read every single event, and the occurrences of each series in those years."""
    if not (text := _mended(_plain_lines(text))):
        raise Unreadable("It is empty. Sync again, or export it again.")
    if not re.match(r"(?i)BEGIN:VCALENDAR$", text, re.MULTILINE):
        raise Unreadable("It is not an ICS calendar, and may be a sign-in page. Check its address or path.")
    if not re.search(r"(?im)^END:VCALENDAR$", text[[*EDGE.finditer(text)][-1].start() :]):
        raise Unreadable("It is cut off before its end. Sync again, or export it again.")
    parts: dict[str, list[str]] = defaultdict(list)
    for kind, part in _parts(text):
        parts[kind].append(part)
    if len(parts["VEVENT"]) > MOST_EVENTS:
        raise Unreadable(f"It has more than {MOST_EVENTS:,} events. Export or publish fewer years.")
    zone = _value(text, "X-WR-TIMEZONE")
    reader, groups = _Reader(_use_zones(parts["VTIMEZONE"], zone), years), _by_uid(parts["VEVENT"])
    for uid, events in groups:
        reader.take(uid, events)
    if groups and reader.left_out == len(groups) and not reader.recurring:
        first = (reader.problems or reader.series_problems)[0]
        raise Unreadable(f"None of its events can be read. {first} Export it again.")
    series = [f"BEGIN:VCALENDAR\nX-WR-TIMEZONE:{zone}", *parts["VTIMEZONE"], *reader.recurring, "END:VCALENDAR"]
    recurring, name = "\n".join(series) if reader.recurring else "", _value(text, "X-WR-CALNAME")[:80]
    return Reading(reader.rows, reader.problems, name, len(groups), recurring, tuple(reader.series_problems))


class _Reader:
    def __init__(self, zone: str, years: range) -> None:
        self._zone, self._years, self._stalls, self.left_out = zone, years, 0, 0
        self._seconds = SECONDS_A_SERIES + SECONDS_A_YEAR * min(max(len(years), years[-1] - date.today().year), 300)
        self.rows: list[Occurrence] = []
        self.recurring: list[str] = []
        self.problems: list[str] = []
        self.series_problems: list[str] = []

    def take(self, uid: str, texts: list[str]) -> None:
        is_private = any(_value(text, "CLASS").upper() not in ("", "PUBLIC") for text in texts)
        recurs = any(map(RECURS.search, texts))
        problems, events = self.series_problems if recurs else self.problems, []
        for text in texts:
            try:
                events.append(event := _parse_event(text))
                if zone := _unknown_zone(event):
                    problems.append(f"{_named(text, is_private)} is taken as local time: its zone {zone!r} is unknown.")
            except Exception as error:  # the libraries' errors have no root class
                problems.append(f"{_named(text, is_private)} is left out: {_why(error)}.")
        if not events:
            self.left_out += 1
            return
        self.recurring += texts if recurs else []
        try:
            rows = _occurrences_of(events, uid, self._zone, self._years if recurs else None, is_private)
            self.rows += list(islice(_unless_stalled(rows, self._seconds), MOST_ROWS + 1))
        except (Exception, Stalled) as error:
            self.left_out += 1
            if isinstance(error, Stalled):
                self._stalls += 1
            problems.append(f"{_named(texts[0], is_private)} is left out: {_why(error)}.")
        if self._stalls > MOST_STALLS:
            raise Unreadable(f"More than {MOST_STALLS} of its series take too long to work out. {problems[-1]}")
        if len(self.rows) > MOST_ROWS:
            span = f"from {self._years[0]} to {self._years[-1]}"
            raise Unreadable(f"It has more than {MOST_ROWS:,} occurrences {span}. Ask for less, or export less.")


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


def _by_uid(events: list[str]) -> list[tuple[str, list[str]]]:
    groups: dict[str, list[str]] = defaultdict(list)
    for text in events:
        groups[_value(text, "UID") or sha256(text.encode()).hexdigest()].append(text)
    found = []
    for uid, texts in groups.items():
        # Some programs give one id to events that have nothing to do with each other.
        are_versions = len({_value(text, "SEQUENCE") for text in texts}) > 1
        are_one = are_versions or any(_value(text, "RECURRENCE-ID") for text in texts)
        if are_one or not texts[1:]:
            found.append((uid, texts))
        else:
            found += [(f"{uid} {_value(text, 'SUMMARY')}", [text]) for text in texts]
    return found


def _value(text: str, name: str) -> str:
    own = re.sub(r"(?ism)^BEGIN:VALARM$.*?(?:^END:VALARM$|\Z)", "", text) if name != "CLASS" else text
    found = re.search(rf"(?im)^{name}[ \t]*(?:;[^:\n]*)?:(.*)$", own)
    return found[1].strip() if found else ""


def _named(text: str, is_private: bool) -> str:
    day = re.match(r"(\d{4})(\d\d)(\d\d)", _value(text, "DTSTART"))
    what = "A private event" if is_private else f"“{_value(text, 'SUMMARY')[:60] or 'An event'}”"
    return f"{what} of {'-'.join(day.groups())}" if day else what


def _why(error: BaseException) -> str:
    """Word an error, without the library's message, which may quote a private event."""
    if isinstance(error, Stalled):
        return ENDLESS
    return str(error) if isinstance(error, Unreadable) else "it is malformed"


def _unless_stalled(rows: Iterator[Occurrence], seconds: float) -> Iterator[Occurrence]:
    """Yield the rows, and raise `Stalled` if one takes longer than `seconds`.

    The search for a date that never comes, such as 30 February, would not end by itself.
    """

    def stop(*_: Any) -> NoReturn:
        raise Stalled

    signal.signal(signal.SIGVTALRM, stop)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
        for row in rows:
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
            yield row
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _use_zones(definitions: list[str], default: str) -> str:
    """Make one calendar's zones known, in place of the last one's. Gives its default zone, if there is such a zone."""
    icalendar.use_zoneinfo()  # type: ignore[no-untyped-call]
    for text in definitions:
        with suppress(Exception):  # an event that needs it is reported
            icalendar.Calendar.from_ical(f"BEGIN:VCALENDAR\n{text}\nEND:VCALENDAR\n".encode())
    try:
        return ZoneInfo(default).key
    except (KeyError, ValueError, OSError):
        return ""


def _parse_event(text: str) -> Any:
    event: Any = icalendar.Event.from_ical(text.encode())
    if broken := next((name for name, _ in event.errors if str(name).upper() in TIMES), None):
        raise Unreadable(f"its {broken} cannot be read")
    if "DTSTART" not in event:
        if "RECURRENCE-ID" not in event:
            raise Unreadable("it has no start")
        event["DTSTART"] = event["RECURRENCE-ID"]  # enough for a cancellation
    for rule in event.rrules:
        _require_modest(rule)
        _include_last_day(rule, event["DTSTART"].dt)
    return event


def _unknown_zone(event: Any) -> str:
    start = event["DTSTART"]
    return str(start.params.get("TZID", ""))[:60] if isinstance(start.dt, datetime) and not start.dt.tzinfo else ""


def _occurrences_of(
    events: list[Any], uid: str, zone: str, years: range | None, is_private: bool
) -> Iterator[Occurrence]:
    """Yield a series' occurrences in those years. With no `years`, yield the single event, whatever its date."""
    calendar = icalendar.Calendar({"X-WR-TIMEZONE": zone} if zone else {})
    calendar.subcomponents = events
    query: Any = recurring_ical_events.of(calendar)
    masters = [event for event in events if "RECURRENCE-ID" not in event]
    master = max(masters, key=lambda event: event.get("SEQUENCE", -1)) if masters[1:] else (masters or events)[0]
    if masters and _is_cancelled(master):
        return
    for series in query.series:
        if years:
            found = series.between(date(years[0], 1, 1) - ANY_ZONE, date(years[-1], 12, 31) + ANY_ZONE)
        for each in found if years else series.components:
            event = each.as_component(False) if years and events[1:] else master
            if not _is_cancelled(event):
                title = _title(event) or _title(master) or "(no title)"
                yield Occurrence(
                    *_edges(each.start, each.end, event), uid, title, _is_busy(event, each.start), is_private
                )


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


def _edges(start: date, end: date, event: Any) -> tuple[str, str]:
    if not isinstance(start, datetime) or not isinstance(end, datetime):
        return start.isoformat(), max(end, start + DAY).isoformat()
    if start.tzinfo:
        start, end = start.astimezone(UTC), end.astimezone(UTC)
        if "DURATION" in event and "DTEND" not in event and timedelta() < event["DURATION"].dt < DAY:
            end = start + event["DURATION"].dt  # real hours, also when the clocks change
    return start.isoformat(), end.isoformat()


def _text(event: Any, name: str) -> str:
    value = event.get(name, "")
    return " ".join(str(value[0] if isinstance(value, list) else value).split())


def _title(event: Any) -> str:
    return _text(event, "SUMMARY")[:300]


def _is_cancelled(event: Any) -> bool:
    return _text(event, "STATUS").upper() == "CANCELLED"


def _is_busy(event: Any, start: date) -> bool:
    """Tell whether an event takes time. An all-day one that does not say is free, as birthdays and holidays are."""
    if said := _text(event, "X-MICROSOFT-CDO-BUSYSTATUS").upper() or _text(event, "TRANSP").upper():
        return said not in ("TRANSPARENT", "FREE", "WORKINGELSEWHERE")
    return isinstance(start, datetime)
