"""One event or series of an ICS calendar, as occurrences."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from math import prod
from typing import Any
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events

from loom.convert.extracted import Unreadable
from loom.convert.ics_rows import Occurrence

TIMES = ("DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID")
TURNS_A_DAY = {"SECONDLY": 86400, "MINUTELY": 1440, "HOURLY": 24}
FINER_PARTS = {"SECONDLY": (), "MINUTELY": ("BYSECOND",), "HOURLY": ("BYSECOND", "BYMINUTE")}
MOST_A_DAY, FEW = 48, 1000
DAY, ANY_ZONE = timedelta(days=1), timedelta(days=2)


def use_zones(definitions: list[str], default: str) -> str:
    """Make one calendar's zones known, in place of the last one's. Gives its default zone, if there is such a zone."""
    icalendar.use_zoneinfo()  # type: ignore[no-untyped-call]
    for text in definitions:
        with suppress(Exception):  # an event that needs it is reported
            icalendar.Calendar.from_ical(f"BEGIN:VCALENDAR\n{text}\nEND:VCALENDAR\n".encode())
    try:
        return ZoneInfo(default).key
    except (KeyError, ValueError, OSError):
        return ""


def parse(text: str) -> Any:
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


def unknown_zone(event: Any) -> str:
    start = event["DTSTART"]
    return str(start.params.get("TZID", ""))[:60] if isinstance(start.dt, datetime) and not start.dt.tzinfo else ""


def rows(events: list[Any], uid: str, zone: str, years: range | None, is_private: bool) -> Iterator[Occurrence]:
    """With no `years`, it is a single event, which is given whatever its date."""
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
    """Some programs end a series of timed events with a bare date, and mean the whole of that day."""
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
    """An all-day event that does not say is mostly a birthday or a holiday."""
    if said := _text(event, "X-MICROSOFT-CDO-BUSYSTATUS").upper() or _text(event, "TRANSP").upper():
        return said not in ("TRANSPARENT", "FREE", "WORKINGELSEWHERE")
    return isinstance(start, datetime)
