"""Work out a calendar's occurrences, one series at a time. It runs in the child process."""

import re
import signal
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from hashlib import sha256
from itertools import islice
from typing import Any, NoReturn

import icalendar
import recurring_ical_events

from loom.convert import ics_parse
from loom.convert.formats import Unreadable
from loom.convert.ics_parse import is_cancelled, text_of, value_in
from loom.convert.ics_rows import Occurrence, Reading

MOST_ROWS, MOST_STALLS = 500_000, 2
# The wait for the next occurrence. It is the processor's time, which a busy machine does not use up.
SECONDS_A_SERIES, SECONDS_A_YEAR = 2, 0.02
RECURS = re.compile(r"^(?:RRULE|RDATE|EXDATE|RECURRENCE-ID)[;:]", re.MULTILINE | re.IGNORECASE)
ENDLESS = "its rule takes too long to work out, and may never end"
ANY_ZONE = timedelta(days=2)


class Stalled(BaseException):
    """Raised when a series takes too long. It is no `Exception`, which the libraries would catch."""


def read(text: str, years: range, own_address: str = "") -> Reading:
    """Read every single event, and the occurrences of each series in those years."""
    text, texts, definitions, zone = ics_parse.split(text)
    reader, groups = _Reader(zone, years, own_address.lower()), _by_uid(texts)
    for uid, events in groups:
        reader.take(uid, events)
    if groups and reader.left_out == len(groups) and not reader.recurring:
        first = (reader.problems or reader.series_problems)[0]
        raise Unreadable(f"None of its events can be read. {first} Export it again.")
    series = [f"BEGIN:VCALENDAR\nX-WR-TIMEZONE:{zone}", *definitions, *reader.recurring, "END:VCALENDAR"]
    recurring, name = "\n".join(series) if reader.recurring else "", value_in(text, "X-WR-CALNAME")[:80]
    return Reading(reader.rows, reader.problems, name, len(groups), recurring, tuple(reader.series_problems))


class _Reader:
    def __init__(self, zone: str, years: range, own_address: str) -> None:
        self._own_address = own_address
        self._zone, self._years, self._stalls, self.left_out = zone, years, 0, 0
        self._seconds = SECONDS_A_SERIES + SECONDS_A_YEAR * min(max(len(years), years[-1] - date.today().year), 300)
        self.rows: list[Occurrence] = []
        self.recurring: list[str] = []
        self.problems: list[str] = []
        self.series_problems: list[str] = []

    def take(self, uid: str, texts: list[str]) -> None:
        is_private, recurs = any(map(ics_parse.says_private, texts)), any(map(RECURS.search, texts))
        problems = self.series_problems if recurs else self.problems
        events = [event for text in texts if (event := ics_parse.parsed(text, is_private, problems))]
        if not events:
            self.left_out += 1
            return
        self.recurring += texts if recurs else []
        try:
            rows = _occurrences_of(
                events, uid, self._zone, self._years if recurs else None, is_private, self._own_address
            )
            self.rows += list(islice(_unless_stalled(rows, self._seconds), MOST_ROWS + 1))
        except (Exception, Stalled) as error:
            self.left_out += 1
            if isinstance(error, Stalled):
                self._stalls += 1
            cause = Unreadable(ENDLESS) if isinstance(error, Stalled) else error
            problems.append(ics_parse.left_out(texts[0], is_private, cause))
        if self._stalls > MOST_STALLS:
            raise Unreadable(f"More than {MOST_STALLS} of its series take too long to work out. {problems[-1]}")
        if len(self.rows) > MOST_ROWS:
            span = f"from {self._years[0]} to {self._years[-1]}"
            raise Unreadable(f"It has more than {MOST_ROWS:,} occurrences {span}. Ask for less, or export less.")


def _by_uid(events: list[str]) -> list[tuple[str, list[str]]]:
    groups: dict[str, list[str]] = defaultdict(list)
    for text in events:
        groups[value_in(text, "UID") or sha256(text.encode()).hexdigest()].append(text)
    found = []
    for uid, texts in groups.items():
        # Some programs give one id to events that have nothing to do with each other.
        are_versions = len({value_in(text, "SEQUENCE") for text in texts}) > 1
        are_one = are_versions or any(value_in(text, "RECURRENCE-ID") for text in texts)
        if are_one or not texts[1:]:
            found.append((uid, texts))
        else:
            found += [(f"{uid} {value_in(text, 'SUMMARY')}", [text]) for text in texts]
    return found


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


def _occurrences_of(
    events: list[Any], uid: str, zone: str, years: range | None, is_private: bool, own_address: str
) -> Iterator[Occurrence]:
    """Yield a series' occurrences in those years. With no `years`, yield the single event, whatever its date."""
    calendar = icalendar.Calendar({"X-WR-TIMEZONE": zone} if zone else {})
    calendar.subcomponents = events
    query: Any = recurring_ical_events.of(calendar)
    masters = [event for event in events if "RECURRENCE-ID" not in event]
    master = max(masters, key=lambda event: event.get("SEQUENCE", -1)) if masters[1:] else (masters or events)[0]
    if masters and is_cancelled(master):
        return
    for series in query.series:
        if years:
            found = series.between(date(years[0], 1, 1) - ANY_ZONE, date(years[-1], 12, 31) + ANY_ZONE)
        for each in found if years else series.components:
            event = each.as_component(False) if years and events[1:] else master
            if not is_cancelled(event):
                title = _title(event) or _title(master) or "(no title)"
                start, end = map(_written, ics_parse.edges(each.start, each.end, event))
                is_declined = _is_declined(event if ics_parse.guests(event) else master, own_address)
                yield Occurrence(start, end, uid, title, _is_busy(event, each.start) and not is_declined, is_private)


def _written(edge: date) -> str:
    return (edge.astimezone(UTC) if isinstance(edge, datetime) and edge.tzinfo else edge).isoformat()


def _is_declined(event: Any, own_address: str) -> bool:
    own = (guest for guest in ics_parse.guests(event) if own_address and ics_parse.address_of(guest) == own_address)
    return any(ics_parse.answer_of(guest) == "declined" for guest in own)


def _title(event: Any) -> str:
    return text_of(event, "SUMMARY")[:300]


def _is_busy(event: Any, start: date) -> bool:
    """Tell whether an event takes time. An all-day one that does not say is free, as birthdays and holidays are."""
    if said := text_of(event, "X-MICROSOFT-CDO-BUSYSTATUS").upper() or text_of(event, "TRANSP").upper():
        return said not in ("TRANSPARENT", "FREE", "WORKINGELSEWHERE")
    return isinstance(start, datetime)
