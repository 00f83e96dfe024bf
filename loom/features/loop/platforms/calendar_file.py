"""Turn the events of an .ics file into signals."""

from loom.convert import child_process, ics_events
from loom.convert.formats import Unreadable
from loom.convert.ics_rows import WrittenEvent
from loom.core.errors import UsageError
from loom.features.loop.platforms.platform import Signal

SECONDS = 120
AS_THEY_ARE = ("title", "location", "description", "url", "status", "start", "end")


def signals_from_ics(text: str, own_address: str, problems: list[str]) -> list[Signal]:
    try:
        events, faults = child_process.run(SECONDS, ics_events.events_in, text)
    except Unreadable as error:
        raise UsageError(" ".join(str(error).split())) from None
    problems += faults
    return [_signal(event, own_address.lower()) for event in events]


def _signal(event: WrittenEvent, own_address: str) -> Signal:
    payload = {
        "id": f"{event.uid} {event.replaces}" if event.replaces else event.uid,
        **{name: getattr(event, name) for name in AS_THEY_ARE},
        "organizer": str(event.organizer or ""),
        "attendees": list(map(str, event.guests)),
        "response_status": _response(event, own_address),
        "recurring_id": event.uid if event.rule or event.replaces else "",
    }
    return Signal("ics", "calendar_event", {name: value for name, value in payload.items() if value})


def _response(event: WrittenEvent, own_address: str) -> str:
    """Find the owner's answer. If no guest is known to be the owner, it is open while any has yet to answer."""
    organizer = event.organizer.address if event.organizer else ""
    if own_address and organizer == own_address:
        return "accepted"
    guests = [each for each in event.guests if each.address != organizer]
    answers = [each.answer for each in [each for each in guests if each.address == own_address] or guests]
    return "needsAction" if not answers or "needs-action" in answers else answers[0]
