"""Google's sign-in, and a small client for Google Calendar v3. Events and calendars are Google's own JSON."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote

import httpx

from loom.core import registry
from loom.core.errors import Conflict, NotFound, NothingDone, Refused, Unavailable, UsageError
from loom.core.feature import Hook
from loom.core.result import Json
from loom.core.settings import Settings
from loom.core.settings.fields import all_fields
from loom.features.accounts import GoogleSettings
from loom.net.oauth import Provider, access_token
from loom.net.service import Service

SCOPE = "https://www.googleapis.com/auth/calendar"
PAGE_SIZE, MOST_PAGES = 250, 200
THROTTLED = {"rateLimitExceeded", "userRateLimitExceeded", "quotaExceeded"}


def provider(settings: Settings) -> Provider:
    google = GoogleSettings.of(settings)
    return Provider(
        name="gcal",
        title="Google Calendar",
        prefix="LOOM_GOOGLE",
        client_id=google.google_client_id,
        client_secret=google.google_client_secret,
        authorize_url=google.google_auth_url,
        token_urls=(google.google_token_url,),
        scopes=(f"{SCOPE}.readonly",),
        api_urls=(google.gcal_url,),
        optional_scopes=tuple(_scopes_for_writing(settings)),
        # Without the prompt, only the very first sign-in brings a refresh token.
        parameters={"access_type": "offline", "prompt": "consent"},
        lapse_advice="If that happens every week, publish your app's consent screen: it is still in Testing.",
    )


def _scopes_for_writing(settings: Settings) -> Iterator[str]:
    """Ask for no more than the features that are on can use. One that is not installed counts as off."""
    asked = registry.hooked(Hook.CALENDAR_SCOPE, settings)
    if ("loop" in all_fields() and settings.value("loop")) or "readonly" not in asked:
        yield f"{SCOPE}.events"  # for the Loop's RSVPs
    if "app.created" in asked:
        yield f"{SCOPE}.app.created"  # study blocks need only a calendar of Loom's own


class CalendarApi:
    """Call Google Calendar. It raises `NotFound` for what is gone, and `Refused` for any other no."""

    def __init__(self, settings: Settings) -> None:
        self._provider, self._url = provider(settings), GoogleSettings.of(settings).gcal_url
        self._service = Service("Google Calendar", "LOOM_GCAL_URL")

    def close(self) -> None:
        self._service.close()

    def calendars(self) -> list[Json]:
        return self._pages("/users/me/calendarList", {})

    def make_calendar(self, title: str, description: str = "") -> Json:
        return self._call("POST", "/calendars", json={"summary": title, "description": description})

    def events(self, calendar: str, start: datetime, end: datetime, *, signed: str = "") -> list[Json]:
        """List each occurrence that touches the window, in order. `signed` is a private property, as `key=value`."""
        window = {"timeMin": _instant(start), "timeMax": _instant(end)}
        query = window | {"singleEvents": "true", "orderBy": "startTime"}
        query |= {"privateExtendedProperty": signed} if signed else {}
        found = self._pages(_path("calendars", calendar, "events"), query)
        return [event for event in found if event.get("status") != "cancelled"]

    def event(self, calendar: str, id: str) -> Json:
        return self._call("GET", _path("calendars", calendar, "events", id))

    def insert(self, calendar: str, id: str, event: Mapping[str, Any]) -> Json:
        """Add an event. `id` is ours, so a repeat gives the first event, even one since cancelled."""
        try:
            return self._call("POST", _path("calendars", calendar, "events"), json={**event, "id": id})
        except Conflict:
            return self.event(calendar, id)

    def patch(self, calendar: str, id: str, changes: Mapping[str, Any], *, notify: bool = False) -> Json:
        """Change an event. A list in `changes` replaces the whole list. `notify` lets Google mail the guests."""
        query = {"sendUpdates": "all" if notify else "none"}
        return self._call("PATCH", _path("calendars", calendar, "events", id), params=query, json=dict(changes))

    def delete(self, calendar: str, id: str) -> bool:
        """Delete an event. Returns False if it was gone already."""
        try:
            self._call("DELETE", _path("calendars", calendar, "events", id))
        except NotFound:
            return False
        return True

    def _pages(self, path: str, query: Mapping[str, str]) -> list[Json]:
        items: list[Json] = []
        page = {"maxResults": str(PAGE_SIZE), **query}
        for _ in range(MOST_PAGES):  # a page can be empty with more to come
            answer = self._call("GET", path, params=page)
            items += answer.get("items", [])
            if not answer.get("nextPageToken"):
                return items
            page["pageToken"] = answer["nextPageToken"]
        raise Unavailable(f"Google Calendar has over {MOST_PAGES} pages for those days. Ask for fewer.")

    def _call(self, method: str, path: str, **options: Any) -> Json:
        token = ""
        for _ in range(2):
            token = access_token(self._provider, rejected=token)
            headers = {"Authorization": f"Bearer {token}"}
            response = self._service.request(method, self._url + path, headers=headers, **options)
            if response.status_code != 401:
                break
        self._service.require_up(response)
        answer = {} if response.status_code == 204 else self._service.json(response)
        if not isinstance(answer, dict):
            raise Unavailable("The answer is not Google Calendar's. Check LOOM_GCAL_URL.")
        if not response.is_success:
            raise self._refusal(response, answer.get("error"))
        return answer

    def _refusal(self, response: httpx.Response, error: object) -> Exception:
        status = response.status_code
        reasons = {str(entry.get("reason")) for entry in error.get("errors", [])} if isinstance(error, dict) else set()
        if reasons & THROTTLED:
            return NothingDone(f"Google Calendar asks Loom to slow down ({status}).")
        if "accessNotConfigured" in reasons:
            return self._service.misconfigured("Enable the Google Calendar API in your Google Cloud project.")
        if status == 401 or "insufficientPermissions" in reasons:
            advice = "Run `loom connect gcal` and tick every box."
            return self._service.misconfigured(f"The sign-in to Google Calendar does not allow that. {advice}")
        if status in (404, 410):
            return NotFound("Google Calendar has no such event or calendar. It may have been deleted.")
        kind = Conflict if status == 409 else Refused
        return kind(f"Google Calendar refuses that ({', '.join([str(status), *sorted(reasons)])}).")


def is_busy(event: Json) -> bool:
    is_marker = event.get("eventType") in ("workingLocation", "birthday")
    return not is_marker and event.get("transparency") != "transparent" and own_response(event) != "declined"


def own_entry(event: Json) -> Json:
    return next((guest for guest in event.get("attendees", []) if guest.get("self")), {})


def own_response(event: Json) -> str:
    response = str(own_entry(event).get("responseStatus", ""))
    is_host = event.get("organizer", {}).get("self")
    return "accepted" if is_host and response in ("", "needsAction") else response


def _path(*parts: str) -> str:
    if not all(part.strip(".") for part in parts):
        raise UsageError("The id of the calendar or of the event is missing.")
    return "".join("/" + quote(part, safe="") for part in parts)  # a holiday calendar's id has a # in it


def _instant(time: datetime) -> str:
    return time.astimezone().isoformat(timespec="seconds")
