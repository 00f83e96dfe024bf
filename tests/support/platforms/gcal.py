"""A fake Google Calendar with its sign-in. It keeps occurrences, not rules, and pages them two at a time."""

import re
from copy import deepcopy
from datetime import UTC, datetime, timedelta

from loom.core.settings import load_settings
from loom.features.accounts.google import provider
from loom.net import oauth
from tests.support.chat.fake import Reply
from tests.support.platforms.discovery import discovery_violations
from tests.support.platforms.oauth import CLIENT_ID, CLIENT_SECRET, OAuthServer, browse

ME, PREFIX, PAGE = "me@example.org", "/calendar/v3/", 2
ADA = {"email": "ada@example.org", "displayName": "Ada Lovelace"}


def _at(edge):
    return datetime.fromisoformat(edge.get("dateTime") or edge["date"]).astimezone()


class GoogleCalendar(OAuthServer):
    def __init__(self):
        super().__init__()
        self.calendars, self.reason = {ME: {}}, "backendError"
        self.series = {}  # by id. Each began as its first occurrence
        self.details = {}  # what the list says of a calendar, beyond its id
        self.env = {
            "LOOM_GOOGLE_CLIENT_ID": CLIENT_ID,
            "LOOM_GOOGLE_CLIENT_SECRET": CLIENT_SECRET,
            "LOOM_GOOGLE_AUTH_URL": f"{self.url}/authorize",
            "LOOM_GOOGLE_TOKEN_URL": f"{self.url}/token",
            "LOOM_GCAL_URL": self.url + PREFIX,
        }

    def sign_in(self):
        """`env` must be set."""
        oauth.sign_in(provider(load_settings()), browse)

    def invite(self, id, *, days=1, response="needsAction", calendar=ME, **fields):
        start = datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0) + timedelta(days=days)
        event = {
            "id": id,
            "status": "confirmed",
            "summary": id,
            "start": {"dateTime": start.isoformat()},
            "end": {"dateTime": (start + timedelta(hours=1)).isoformat()},
            "organizer": ADA,
            "attendees": [
                ADA | {"responseStatus": "accepted"},
                {"email": ME, "self": True, "responseStatus": response},
            ],
        }
        self.calendars.setdefault(calendar, {})[id] = event = event | fields
        if series := event.get("recurringEventId"):
            first = {key: deepcopy(value) for key, value in event.items() if key != "recurringEventId"}
            self.series.setdefault(series, first | {"id": series, "recurrence": ["RRULE:FREQ=WEEKLY"]})
        return event

    def handle(self, request):
        if not request.path.startswith(PREFIX):
            return super().handle(request)
        if request.headers["Authorization"].removeprefix("Bearer ") not in self.access_tokens:
            return self.error(401, "authError")
        reply = self._answer(request, *request.path.removeprefix(PREFIX).split("/"))
        self.violations += discovery_violations("google-calendar.discovery.json", request, reply, prefix=PREFIX)
        return reply

    def error(self, status, reason=""):
        return Reply(
            status, {"error": {"code": status, "message": "No", "errors": [{"reason": reason or self.reason}]}}
        )

    def _answer(self, request, root, calendar="", collection="", id=""):
        if root == "users":
            listed = [{"id": name, "primary": name == ME} | self.details.get(name, {}) for name in self.calendars]
            return self._page(listed, request.query)
        if not calendar:
            self.calendars[made := f"{len(self.calendars)}@group.calendar.google.com"] = {}
            self.details[made] = request.json() | {"accessRole": "owner"}
            return Reply(200, request.json() | {"id": made})
        calendar = ME if calendar == "primary" else calendar
        if id in self.series:
            for event in self.calendars[calendar].values():
                if event.get("recurringEventId") == id:
                    self._one(request, event)
            return self._one(request, self.series[id])
        if (events := self.calendars.get(calendar)) is None or (id and id not in events):
            return self.error(404, "notFound")
        if id:
            return self._one(request, events[id])
        return self._list(events, request.query) if request.method == "GET" else self._insert(events, request.json())

    def _list(self, events, query):
        assert query.get("singleEvents") == "true" or "orderBy" not in query
        start, end = (datetime.fromisoformat(query[key]) for key in ("timeMin", "timeMax"))
        found = [event for event in events.values() if _at(event["end"]) > start and _at(event["start"]) < end]
        if signed := query.get("privateExtendedProperty"):
            pair = tuple(signed.split("=", 1))
            found = [event for event in found if pair in event.get("extendedProperties", {}).get("private", {}).items()]
        found = [event for event in found if event["status"] != "cancelled"]
        return self._page(sorted(found, key=lambda event: _at(event["start"])), query)

    def _page(self, items, query):
        if "pageToken" not in query:
            return Reply(200, {"items": [], "nextPageToken": "0"})
        end = int(query["pageToken"]) + PAGE
        return Reply(200, {"items": items[end - PAGE : end]} | ({"nextPageToken": str(end)} if items[end:] else {}))

    def _insert(self, events, event):
        assert re.fullmatch(r"[a-v0-9]{5,1024}", event["id"])
        if event["id"] in events:
            return self.error(409, "duplicate")
        return Reply(200, events.setdefault(event["id"], {"status": "confirmed"} | event))

    def _one(self, request, event):
        if request.method == "DELETE":
            was, event["status"] = event["status"], "cancelled"
            return self.error(410, "deleted") if was == "cancelled" else Reply(204, b"")
        changes = request.json() if request.method == "PATCH" else {}
        if changes.pop("attendeesOmitted", False):
            answers = {guest["email"]: guest for guest in changes["attendees"]}
            changes["attendees"] = [guest | answers.get(guest["email"], {}) for guest in event["attendees"]]
        event |= changes
        return Reply(200, event)
