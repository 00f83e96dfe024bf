from contextlib import closing
from datetime import datetime, timedelta

import pytest

from loom.core.errors import NothingDone, Refused, Unavailable, UsageError
from loom.core.settings import load_settings
from loom.features.accounts.google import SCOPE, CalendarApi
from loom.features.loop.platforms import connected, open_platform
from loom.features.loop.platforms.platform import Signal
from tests.support.chat.fake import Reply, Request
from tests.support.chat.specs import load
from tests.support.platforms.discovery import discovery_violations
from tests.support.platforms.gcal import ME, GoogleCalendar

RSVP = {"platform": "gcal", "action": "rsvp", "calendar": "primary", "event": "tea", "response": "accepted"}


@pytest.fixture
def google(monkeypatch):
    fake = GoogleCalendar()
    for name, value in fake.env.items():
        monkeypatch.setenv(name, value)
    yield fake
    fake.close()
    assert fake.violations == []


@pytest.fixture
def gcal(google):
    google.sign_in()
    with open_platform("gcal", load_settings()) as platform:
        yield platform


def ids(signals):
    return [signal.payload["id"] for signal in signals]


def test_it_is_connected_once_signed_in_even_to_read_only(google):
    assert connected(load_settings()) == []
    google.withheld = (f"{SCOPE}.events",)
    google.sign_in()
    assert connected(load_settings()) == ["gcal"]
    assert google.requests[0].query["access_type"] == "offline"


def test_open_invitations_and_each_series_are_pulled_by_reading_only(google, gcal):
    tea = google.invite("tea", location="Room 2")
    google.invite("answered", response="accepted")
    google.invite("past", days=-2)
    google.invite("far", days=40)
    google.invite("hosted", organizer={"email": ME, "self": True})
    google.invite("gym_1", recurringEventId="gym", attendees=[])
    for day in (2, 3, 4):
        google.invite(f"standup_{day}", days=day, response="accepted", recurringEventId="standup")
        google.invite(
            f"club_{day}", days=day, response="needsAction" if day > 2 else "accepted", recurringEventId="club"
        )
    google.series["club"]["attendees"][1]["responseStatus"] = "needsAction"
    signals = gcal.pull({}).signals
    assert ids(signals) == ["tea", "club_3", "standup_2"]
    assert signals[0][:2] == ("gcal", "calendar_event")
    assert signals[0].payload == {
        "id": "tea",
        "calendar": "primary",
        "title": "tea",
        "start": tea["start"]["dateTime"],
        "end": tea["end"]["dateTime"],
        "organizer": "Ada Lovelace <ada@example.org>",
        "attendees": ["Ada Lovelace <ada@example.org>", ME],
        "response_status": "needsAction",
        "status": "confirmed",
        "location": "Room 2",
    }
    assert gcal.account() == ME
    assert {request.method for request in google.requests if request.path != "/token"} == {"GET"}


def test_an_rsvp_keeps_the_other_guests_and_settles_the_invitation(google, gcal):
    tea, off, _ = map(google.invite, ("tea", "off", "open"))
    signals = [*gcal.pull({}).signals, Signal("gcal", "calendar_event", {"id": "injected"})]
    assert gcal.perform(RSVP | {"response": "declined"}) == "Answered declined to tea."
    assert google.requests[-1].query == {"sendUpdates": "all"}
    assert [guest["responseStatus"] for guest in tea["attendees"]] == ["accepted", "declined"]
    off["status"] = "cancelled"
    assert ids(gcal.settled(signals)) == ["tea", "off"]
    for change in ({"event": "off"}, {"event": "gone"}, {"event": ".."}, {"response": "perhaps"}):
        with pytest.raises((Refused, UsageError)):
            gcal.perform(RSVP | change)
    assert [request.method for request in google.requests].count("PATCH") == 1
    google.invite("club_1", summary="Club", recurringEventId="club")
    assert gcal.perform(RSVP | {"event": "club_1"}) == "Answered accepted to Club, for this date only."


@pytest.mark.parametrize("method, is_sure", [("GET", True), ("PATCH", False)])
def test_only_a_lost_answer_to_the_rsvp_itself_is_unknown(google, gcal, method, is_sure):
    google.invite("tea")
    google.fault = lambda request: "lost" if request.method == method else None
    with pytest.raises(Unavailable) as raised:
        gcal.perform(RSVP)
    assert isinstance(raised.value, NothingDone) == is_sure


def test_context_names_what_really_clashes(google, gcal):
    google.invite("tea")
    google.invite("dentist", attendees=[])
    google.invite("no", response="declined")
    google.invite("free", attendees=[], transparency="transparent")
    google.invite("office", attendees=[], eventType="workingLocation")
    today, tomorrow = ({"date": str(datetime.now().date() + timedelta(days=days))} for days in (0, 1))
    google.invite("ends before", attendees=[], start=today, end=tomorrow)
    assert [clash["title"] for clash in gcal.context(gcal.pull({}).signals[0])["clashes"]] == ["dentist"]


def test_a_revoked_token_is_renewed_and_a_lapse_names_the_testing_screen(google, gcal):
    google.access_tokens.clear()
    assert gcal.account() == ME
    google.access_tokens.clear()
    google.refresh_tokens.clear()
    with pytest.raises(NothingDone, match=r"loom connect gcal.*Testing"):
        gcal.pull({})


@pytest.mark.parametrize(
    "status, reason, advice",
    [
        (403, "rateLimitExceeded", "slow down"),
        (429, "rateLimitExceeded", "slow down"),
        (403, "accessNotConfigured", "Enable the Google Calendar API"),
        (403, "insufficientPermissions", "tick every box"),
        (404, "notFound", "LOOM_GCAL_CALENDARS"),
        (503, "backendError", "is down"),
    ],
)
def test_a_failure_gives_advice(google, gcal, status, reason, advice):
    google.fault, google.reason = lambda request: status, reason
    with pytest.raises(Unavailable, match=advice):
        gcal.pull({})


def test_the_client_makes_changes_and_removes_its_own_events(google, gcal):
    holidays = "en.uk#holiday@group.v.calendar.google.com"
    block = {edge: google.invite("holiday", calendar=holidays)[edge] for edge in ("start", "end")}
    window = datetime.now(), datetime.now() + timedelta(days=3)
    with closing(CalendarApi(load_settings())) as api:
        assert [event["id"] for event in api.events(holidays, *window)] == ["holiday"]
        study = api.make_calendar("Study")["id"]
        assert [calendar["id"] for calendar in api.calendars()] == [ME, holidays, study]
        signed = block | {"extendedProperties": {"private": {"loom": "1"}}}
        assert api.insert(study, "abc123", signed) == api.insert(study, "abc123", signed)
        api.insert(study, "def456", block)
        api.patch(study, "abc123", {"summary": "Algebra"})
        assert [event["summary"] for event in api.events(study, *window, signed="loom=1")] == ["Algebra"]
        assert (api.delete(study, "abc123"), api.delete(study, "abc123")) == (True, False)


def test_the_check_against_the_discovery_document_finds_faults():
    if not load(name := "google-calendar.discovery.json"):
        pytest.skip("the specs are not here")
    request = Request("GET", "calendars/primary/events", {"timeMin": "2026-01-01T00:00:00", "limit": "1"}, {}, b"")
    assert len(discovery_violations(name, request, Reply(200, {"items": [{"title": "x"}]}), prefix="")) == 3
