"""Google Calendar for the Loop: open invitations and recurring meetings come in, and an RSVP goes out."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from email.headerregistry import Address
from typing import Any

from loom.core.errors import NotFound, NothingDone, Refused, UsageError
from loom.core.result import Json
from loom.core.settings import Settings
from loom.features.accounts import GoogleSettings
from loom.features.accounts.google import CalendarApi, is_busy, own_entry, own_response
from loom.features.loop import LoopSettings
from loom.features.loop.platforms.platform import RSVP_ANSWERS, Platform, Pulled, Signal
from loom.net.service import before_acting

MOST_CHARACTERS, MOST_PEOPLE, MOST_CLASHES = 20_000, 100, 20


class GoogleCalendar(Platform):
    def __init__(self, settings: LoopSettings) -> None:
        self._api = CalendarApi(Settings.of(settings))
        google = GoogleSettings.of(settings)
        self._calendars, self._days = google.gcal_calendars, google.gcal_days

    def close(self) -> None:
        self._api.close()

    def account(self) -> str:
        return next((str(entry["id"]) for entry in self._api.calendars() if entry.get("primary")), "Google")

    def pull(self, cursor: Mapping[str, Any]) -> Pulled:
        """Fetch the whole window. A series is one signal: its next open invitation, or else its next meeting."""
        now, signals = datetime.now(UTC), []
        for calendar in self._calendars:
            events = [*filter(_matters, self._events(calendar, now, now + timedelta(days=self._days)))]
            self._set_apart(calendar, [event for event in events if own_response(event) == "needsAction"])
            by_series: dict[str, Json] = {}
            for event in sorted(events, key=lambda event: own_response(event) != "needsAction"):
                by_series.setdefault(event.get("recurringEventId") or event["id"], event)
            signals += [_signal(calendar, event) for event in by_series.values()]
        return Pulled(signals)

    def settled(self, signals: Sequence[Signal]) -> list[Signal]:
        return [signal for signal in signals if signal.source == "gcal" and self._is_settled(signal.payload)]

    def context(self, signal: Signal) -> Json:
        """List what else the owner has at that time."""
        payload = signal.payload
        try:
            start, end = (datetime.fromisoformat(str(payload.get(edge))).astimezone() for edge in ("start", "end"))
        except ValueError:
            return {}
        events = [event for name in self._calendars if start < end for event in self._events(name, start, end)]
        clashes = [event for event in events if event["id"] != payload.get("id") and is_busy(event)]
        return {"clashes": [_outline(event) for event in clashes[:MOST_CLASHES]]}

    def perform(self, action: Mapping[str, Any]) -> str:
        if action.get("action") != "rsvp" or action.get("response") not in RSVP_ANSWERS:
            raise UsageError("Google Calendar takes the action rsvp, with accepted, declined or tentative.")
        calendar, id = str(action.get("calendar") or "primary"), str(action.get("event") or "")
        try:
            with before_acting():
                event = self._api.event(calendar, id)
        except NotFound as error:
            raise Refused(str(error)) from None
        if event.get("status") == "cancelled" or not (me := own_entry(event)):
            raise Refused("The event was cancelled, or you are no longer invited. Nothing was sent.")
        # Without the flag, this list would replace the guests.
        answer = {"attendeesOmitted": True, "attendees": [{"email": me["email"], "responseStatus": action["response"]}]}
        self._api.patch(calendar, id, answer, notify=True)
        title = " ".join(event.get("summary", "the invitation").split())
        extent = ""
        if "recurringEventId" in event:
            extent = ", for this date only"
        elif "recurrence" in event:
            extent = ", for the whole series"
        return f"Answered {action['response']} to {title}{extent}."

    def _set_apart(self, calendar: str, invitations: Sequence[Json]) -> None:
        """Make an invitation of its own of each date that asks anew in an answered series, as a moved one does."""
        series = {event["recurringEventId"] for event in invitations if "recurringEventId" in event}
        still_open = {id for id in series if self._is_open(calendar, id)}
        for event in invitations:
            if event.get("recurringEventId") not in still_open:
                event.pop("recurringEventId", None)

    def _is_open(self, calendar: str, series: str) -> bool:
        try:
            return own_response(self._api.event(calendar, series)) == "needsAction"
        except (NotFound, Refused):  # the owner is a guest on single dates only
            return False

    def _events(self, calendar: str, start: datetime, end: datetime) -> list[Json]:
        try:
            return self._api.events(calendar, start, end)
        except NotFound:
            raise NothingDone(f"Google has no calendar {calendar}. Check LOOM_GCAL_CALENDARS.") from None

    def _is_settled(self, payload: Json) -> bool:
        if not payload.get("id"):
            return False
        try:
            event = self._api.event(str(payload.get("calendar") or "primary"), str(payload["id"]))
        except (NotFound, Refused, UsageError):  # it may be another account's
            return False
        return event.get("status") == "cancelled" or own_response(event) in RSVP_ANSWERS


def _matters(event: Json) -> bool:
    has_others = any(not guest.get("self") and not guest.get("resource") for guest in event.get("attendees", []))
    is_regular = "recurringEventId" in event and has_others and own_response(event) != "declined"
    return is_regular or own_response(event) == "needsAction"


def _outline(event: Json) -> Json:
    """Give the title and times. An all-day event has dates, and its end is the day after."""
    times = {edge: event.get(edge, {}) for edge in ("start", "end")}
    return {"title": event.get("summary", "")} | {
        edge: at.get("dateTime", at.get("date")) for edge, at in times.items()
    }


def _signal(calendar: str, event: Json) -> Signal:
    guests = [guest for guest in event.get("attendees", []) if guest.get("email") and not guest.get("resource")]
    payload = _outline(event) | {
        "id": event["id"],
        "calendar": calendar,
        "organizer": _person(event.get("organizer", {})),
        "attendees": [_person(guest) for guest in guests[:MOST_PEOPLE]],
        "response_status": own_response(event),
        "status": event.get("status"),
        "recurring_id": event.get("recurringEventId"),
        "location": event.get("location"),
        "description": event.get("description", "")[:MOST_CHARACTERS],
        "url": event.get("htmlLink"),
    }
    return Signal("gcal", "calendar_event", {key: value for key, value in payload.items() if value})


def _person(person: Json) -> str:
    user, _, domain = person.get("email", "").rpartition("@")
    return str(Address(" ".join(person.get("displayName", "").split()), user, domain)) if user else ""


PLATFORM = GoogleCalendar
