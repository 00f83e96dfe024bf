"""Read a calendar one event at a time, so that a bad one costs only itself. Call it through `child_process`."""

import re
import signal
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from hashlib import sha256
from itertools import islice, pairwise
from typing import Any, NoReturn

from loom.convert import ics_series
from loom.convert.extracted import Unreadable
from loom.convert.ics_rows import Occurrence, Reading

MOST_EVENTS, MOST_ROWS, MOST_STALLS = 50_000, 500_000, 2
# The wait for the next occurrence. It is the processor's time, which a busy machine does not use up.
SECONDS_A_SERIES, SECONDS_A_YEAR = 2, 0.02
EDGE = re.compile(r"^(BEGIN|END):(VEVENT|VTIMEZONE|VCALENDAR)$", re.MULTILINE | re.IGNORECASE)
RECURS = re.compile(r"^(?:RRULE|RDATE|EXDATE|RECURRENCE-ID)[;:]", re.MULTILINE | re.IGNORECASE)
RULE = re.compile(r"^RRULE[;:].*", re.MULTILINE | re.IGNORECASE)
EMPTY = re.compile(r"(?im)^(?:RRULE|RDATE|EXDATE|RECURRENCE-ID|DTEND|DURATION)(?:;[^:\n]*)?:\n")
ENDLESS = "its rule takes too long to work out, and may never end"


class Stalled(BaseException):
    """Not an `Exception`, which the libraries would catch."""


def read(text: str, years: range) -> Reading:
    """Every single event, and the occurrences of each series in those years."""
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
    reader, groups = _Reader(ics_series.use_zones(parts["VTIMEZONE"], zone), years), _by_uid(parts["VEVENT"])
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
                events.append(event := ics_series.parse(text))
                if zone := ics_series.unknown_zone(event):
                    problems.append(f"{_named(text, is_private)} is taken as local time: its zone {zone!r} is unknown.")
            except Exception as error:  # the libraries' errors have no root class
                problems.append(f"{_named(text, is_private)} is left out: {_why(error)}.")
        if not events:
            self.left_out += 1
            return
        self.recurring += texts if recurs else []
        try:
            rows = ics_series.rows(events, uid, self._zone, self._years if recurs else None, is_private)
            self.rows += list(islice(_unless_stalled(rows, self._seconds), MOST_ROWS + 1))
        except (Exception, Stalled) as error:
            self._stalls, self.left_out = self._stalls + isinstance(error, Stalled), self.left_out + 1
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
    """Holiday feeds write a property with no value, and Exchange puts spaces into a rule's lists."""
    return RULE.sub(lambda rule: rule[0].replace(" ", ""), EMPTY.sub("", text))


def _parts(text: str) -> Iterator[tuple[str, str]]:
    """Each ends where the next begins, even if its own end is missing."""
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
    """A library's message may quote the event, which may be private."""
    if isinstance(error, Stalled):
        return ENDLESS
    return str(error) if isinstance(error, Unreadable) else "it is malformed"


def _unless_stalled(rows: Iterator[Occurrence], seconds: float) -> Iterator[Occurrence]:
    """A rule that no date satisfies, such as every 30 February, is searched without ever giving control back."""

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
