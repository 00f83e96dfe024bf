"""List a calendar's events with their guests, and word them for a person. This runs in the child process."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from loom.convert import ics_parse
from loom.convert.formats import Extracted, Unreadable
from loom.convert.ics_parse import text_of
from loom.convert.ics_rows import Guest, WrittenEvent

KINDS = {"REQUEST": "Invitation", "REPLY": "Answer to an invitation", "COUNTER": "New time proposed"}
MOST_NAMED_PROBLEMS = 10


def events_in(text: str) -> tuple[list[WrittenEvent], list[str]]:
    """List the events, and what is wrong with single ones. A series is one event."""
    problems: list[str] = []
    events = [event for _, event in _events(text, problems)]
    if not events:
        raise Unreadable(f"No event of the calendar can be read. {' '.join(problems[:1])} Export it again.")
    more = len(problems) - MOST_NAMED_PROBLEMS
    return events, [*problems[:MOST_NAMED_PROBLEMS], *([f"{more:,} more have such faults."] if more > 0 else [])]


def describe(text: str) -> Extracted:
    """Say what, when and where each event is."""
    problems: list[str] = []
    described = [_described(event, method) for method, event in _events(text, problems)]
    if not described and not problems:
        problems.append("Its calendar has no event, and was not read.")
    return Extracted("\n\n".join(described), problem=" ".join(problems[:MOST_NAMED_PROBLEMS]) or None)


def _events(text: str, problems: list[str]) -> Iterator[tuple[str, WrittenEvent]]:
    calendar = ics_parse.split(text)
    method = ics_parse.value_in(calendar.text, "METHOD").upper()
    for written in calendar.events:
        is_private = ics_parse.says_private(written)
        if event := ics_parse.parsed(written, is_private, problems):
            try:
                yield method, _event(event, method, calendar.zone)
            except Exception as error:  # the library's errors have no root class
                problems.append(ics_parse.left_out(written, is_private, error))


def _event(event: Any, method: str, zone: str) -> WrittenEvent:
    start = event["DTSTART"].dt
    if "DTEND" in event:
        end = event["DTEND"].dt
    else:
        end = start + (event["DURATION"].dt if "DURATION" in event else timedelta())
    start, end = ics_parse.edges(_in_zone(start, zone), _like(_in_zone(end, zone), start), event)
    description = event.get("DESCRIPTION", "")
    return WrittenEvent(
        uid=text_of(event, "UID"),
        replaces=event["RECURRENCE-ID"].dt.isoformat() if "RECURRENCE-ID" in event else "",
        start=start.isoformat(),
        end=end.isoformat(),
        rule=" and ".join(rule.to_ical().decode() for rule in event.rrules),
        title=text_of(event, "SUMMARY"),
        location=text_of(event, "LOCATION"),
        description=str(description[0] if isinstance(description, list) else description).strip(),
        url=text_of(event, "URL"),
        status="cancelled" if method == "CANCEL" else text_of(event, "STATUS").lower(),
        organizer=_guest(event["ORGANIZER"]) if hasattr(event.get("ORGANIZER"), "params") else None,
        guests=[_guest(guest) for guest in ics_parse.guests(event)],
    )


def _in_zone(edge: date, zone: str) -> date:
    return edge.replace(tzinfo=ZoneInfo(zone)) if zone and isinstance(edge, datetime) and not edge.tzinfo else edge


def _like(end: date, start: date) -> date:
    """Make the end a date if the start is one, and otherwise a time."""
    if not isinstance(start, datetime):
        return end.date() if isinstance(end, datetime) else end
    return end if isinstance(end, datetime) else max(start, datetime.combine(end, datetime.min.time(), start.tzinfo))


def _guest(person: Any) -> Guest:
    name = " ".join(str(person.params.get("CN", "")).replace('"', "").split())
    return Guest(name, ics_parse.address_of(person), ics_parse.answer_of(person))


def _described(event: WrittenEvent, method: str) -> str:
    guests = (f"{guest} ({guest.answer})".removesuffix(" (needs-action)") for guest in event.guests)
    lines = {
        "Cancelled event" if event.status == "cancelled" else KINDS.get(method, "Event"): event.title or "(no title)",
        "When": _when(event.start, event.end),
        "Changes only the date": event.replaces[:10],
        "Repeats": event.rule,
        "Where": event.location,
        "Link": event.url,
        "Organizer": str(event.organizer or ""),
        "Guests": ", ".join(guests),
    }
    facts = "\n".join(f"- {name}: {value}" for name, value in lines.items() if value)
    return f"{facts}\n\n{event.description}".strip()


def _when(start: str, end: str) -> str:
    first, last = datetime.fromisoformat(start), datetime.fromisoformat(end)
    if "T" not in start:
        last -= timedelta(days=1)  # a calendar names the day after
        return f"{first:%A %Y-%m-%d}{f' to {last:%A %Y-%m-%d}' if last > first else ''}, all day"
    if first.tzinfo:
        last = last.astimezone(first.tzinfo) if last.tzinfo else last.replace(tzinfo=first.tzinfo)
    zone = first.tzname() or ""
    until = "" if last == first else f" to {last:%H:%M}"
    if last.date() != first.date():
        until = f" to {last:%A %Y-%m-%d %H:%M}"
    return f"{first:%A %Y-%m-%d %H:%M}{until} {zone}".strip()
