"""Google Calendar as rows, and the signatures by which Loom knows its own calendar and events."""

from contextlib import closing
from datetime import UTC, date, datetime

from loom.convert.ics_rows import Occurrence, Reading
from loom.core.errors import NotFound
from loom.core.result import Json
from loom.core.settings import Settings
from loom.features.accounts import GoogleSettings
from loom.features.accounts.google import CalendarApi, is_busy
from loom.features.calendar.blocks import part_of
from loom.vault.names import one_line

TO_READ, TO_WRITE = "readonly", "app.created"  # scopes
TITLE = "Loom study blocks"
MARK = "[loom:study]"
DESCRIPTION = f"Loom keeps your study blocks here. It knows the calendar by this mark: {MARK}"
SIGNATURE = {"loom": "study"}


def own_calendar(api: CalendarApi) -> str:
    """Find the id of Loom's own calendar. It is empty if Loom has made none."""
    owned = (each for each in api.calendars() if each.get("accessRole") == "owner" and not each.get("primary"))
    return min((str(each["id"]) for each in owned if MARK in each.get("description", "")), default="")


def private_properties(event: Json) -> Json:
    return dict(event.get("extendedProperties", {}).get("private", {}))


def is_signed(event: Json) -> bool:
    return SIGNATURE.items() <= private_properties(event).items()


def row_of(event: Json, *, in_own_calendar: bool = True) -> Occurrence:
    start, end = (
        at.get("date") or datetime.fromisoformat(at["dateTime"]).astimezone(UTC).isoformat()
        for at in (event["start"], event["end"])
    )
    title, uid = one_line(event.get("summary", ""), 300) or "(no title)", event.get("iCalUID") or event["id"]
    is_private = event.get("visibility") in ("private", "confidential")
    return Occurrence(start, end, uid, title, is_busy(event), is_private, in_own_calendar and is_signed(event))


def read(settings: Settings, first: date, last: date) -> Reading:
    rows, problems = [], []
    with closing(CalendarApi(settings)) as api:
        own = own_calendar(api)
        for calendar in dict.fromkeys(filter(None, [*GoogleSettings.of(settings).gcal_calendars, own])):
            try:
                events = api.events(calendar, part_of(first).start, part_of(last).end)
            except NotFound:
                raise NotFound(f"Google has no calendar {calendar}. Check LOOM_GCAL_CALENDARS.") from None
            for event in events:
                try:
                    rows.append(row_of(event, in_own_calendar=calendar == own))
                except (KeyError, ValueError):
                    problems.append(f"The event {event.get('id')} is left out, since its time cannot be read.")
    return Reading(rows, problems, events=len(rows))
