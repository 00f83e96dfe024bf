"""Turn the events of an .ics file into signals."""

import re
from typing import Any

from icalendar import Calendar

from loom.core.errors import UsageError
from loom.features.loop.platforms.platform import Signal

TEXTS = {"title": "SUMMARY", "location": "LOCATION", "description": "DESCRIPTION", "url": "URL", "status": "STATUS"}


def signals_from_ics(text: str, own_address: str = "") -> list[Signal]:
    # A space before a folded line is part of the text. At the end of a whole line, it would spoil a date.
    text = re.sub(r"(?<![ \t])[ \t]++\n(?![ \t])", "\n", re.sub(r"\r\n?", "\n", text) + "\n")
    try:
        signals = [
            _signal(event, str(calendar.get("METHOD", "")).upper(), own_address.lower())
            for calendar in Calendar.from_ical(text.encode(), multiple=True)
            for event in calendar.walk("VEVENT")
        ]
    except (ValueError, AttributeError, TypeError, LookupError) as error:
        raise UsageError(f"The calendar cannot be read ({str(error)[:100]}). Export it again.") from None
    if not signals:
        raise UsageError("The calendar has no event, or is cut off. Export it again.")
    return signals


def _signal(event: Any, method: str, own_address: str) -> Signal:
    uid, attendees = str(event.get("UID", "")), event.attendees
    payload = {
        "id": f"{uid} {event['RECURRENCE-ID'].dt.isoformat()}" if "RECURRENCE-ID" in event else uid,
        **{name: str(event.get(key, "")) for name, key in TEXTS.items()},
        "start": event.start.isoformat(),
        "end": event.end.isoformat(),
        "organizer": _person(event["ORGANIZER"]) if "ORGANIZER" in event else "",
        "attendees": list(map(_person, attendees)),
        "response_status": _response(event, own_address),
        "recurring_id": uid if "RRULE" in event or "RECURRENCE-ID" in event else "",
        **({"status": "cancelled"} if method == "CANCEL" else {}),
    }
    return Signal("ics", "calendar_event", {name: value for name, value in payload.items() if value})


def _response(event: Any, own_address: str) -> str:
    """Find the owner's answer. If no guest is known to be the owner, it is open while any has yet to answer."""
    organizer = _address(event.get("ORGANIZER", ""))
    if own_address and organizer == own_address:
        return "accepted"
    guests = [each for each in event.attendees if _address(each) != organizer]
    own = [each for each in guests if _address(each) == own_address]
    answers = [str(each.params.get("PARTSTAT", "NEEDS-ACTION")).lower() for each in own or guests]
    return "needsAction" if not answers or "needs-action" in answers else answers[0]


def _address(person: Any) -> str:
    return str(person).lower().removeprefix("mailto:")


def _person(person: Any) -> str:
    name = str(person.params.get("CN", "")).replace('"', "")
    return f'"{name}" <{_address(person)}>' if name else _address(person)
