import json
from datetime import date, timedelta

import pytest

from loom.core.settings import load_settings
from loom.features.accounts.google import SCOPE, provider
from tests.support.chat.phone import Phone, start_fake
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json
from tests.support.platforms.gcal import ME, GoogleCalendar

OWN = "1@group.calendar.google.com"


@pytest.fixture
def google(box, monkeypatch):
    fake = GoogleCalendar()
    switches = {"LOOM_CALENDAR": "1", "LOOM_CALENDAR_WRITE": "1", "LOOM_CALENDAR_HOURS": "12:00-18:00"}
    for name, value in (fake.env | switches).items():
        monkeypatch.setenv(name, value)
    fake.sign_in()
    fake.invite("exam", days=30, summary="Linear Algebra exam", response="accepted")
    yield fake
    fake.close()
    assert fake.violations == []


def writes(google):
    return [each for each in google.requests if each.method != "GET" and each.path != "/token"]


def blocks(google):
    return [each for each in google.calendars.get(OWN, {}).values() if each["status"] != "cancelled"]


def propose(*arguments):
    return loom_json("calendar", "study", "linear", "algebra", *arguments)["id"]


def carry_out(box, id):
    loom("approve", id, status=None)
    clock = Clock(box)
    clock.tick("tasks")
    return " ".join(clock.sent("terminal")[-1:])


def test_only_the_scopes_in_use_are_asked_for(google, monkeypatch):
    assert provider(load_settings()).optional_scopes == (f"{SCOPE}.app.created",)
    monkeypatch.delenv("LOOM_CALENDAR_WRITE")
    assert provider(load_settings()).optional_scopes == ()
    assert "LOOM_CALENDAR_WRITE=1" in loom("calendar", "study", "algebra", status=1).err
    monkeypatch.setenv("LOOM_LOOP", "1")
    assert provider(load_settings()).optional_scopes == (f"{SCOPE}.events",)


def test_googles_events_are_busy_or_not_and_a_lapsed_sign_in_keeps_the_copy(google, monkeypatch):
    monkeypatch.setenv("LOOM_GCAL_CALENDARS", "primary,en#holiday@example.org")
    day = date.today() + timedelta(days=2)
    google.invite("Zebra", visibility="private")
    google.invite("declined", days=3, response="declined")
    whole = {"start": {"date": str(day)}, "end": {"date": str(day + timedelta(days=1))}}
    google.invite("Holiday", calendar="en#holiday@example.org", transparency="transparent", **whole)
    assert [each["title"] for each in loom_json("tool", "calendar_agenda")["events"]] == ["Busy", "Holiday", "declined"]
    assert loom_json("calendar", "busy")["hours"] == 1
    assert "only from" in loom("calendar", "--from", "2001-01-01").err
    google.access_tokens, google.refresh_tokens = set(), set()
    assert "loom connect gcal" in loom("calendar", "sync", status=1).err
    assert [exam["days_left"] for exam in loom_json("calendar", "exams")["exams"]] == [30]


def test_blocks_wait_for_a_yes_and_go_into_free_time_in_looms_own_calendar(box, google):
    google.invite("lecture", days=29, response="accepted")
    id = propose("--hours", "3")
    assert (propose("--hours", "3"), writes(google)) == (id, [])
    assert "Added 3 study blocks" in carry_out(box, id)
    expected = [
        f"{date.today() + timedelta(days=days)}T{hour}:00:00+00:00" for days, hour in ((15, 12), (22, 12), (29, 13))
    ]
    assert [each["start"]["dateTime"] for each in blocks(google)] == expected
    assert list(google.calendars[ME]) == ["exam", "lecture"]
    shown = loom_json("calendar", "--to", str(date.today() + timedelta(days=20)))["events"]
    assert [(each["title"], each["is_looms"]) for each in shown] == [("Study: linear algebra", True)]
    assert propose("--hours", "3") is None
    carry_out(box, propose("--hours", "4"))
    assert (len(blocks(google)), len(google.calendars)) == (4, 2)


def test_a_calendar_of_the_same_name_is_not_looms(box, google):
    google.calendars["mine"], google.details["mine"] = {}, {"summary": "Loom study blocks", "accessRole": "owner"}
    carry_out(box, propose("--hours", "1"))
    assert [len(events) for events in google.calendars.values()] == [1, 0, 1]


def test_a_block_that_clashes_is_moved(box, google):
    carry_out(box, propose("--hours", "2"))
    assert propose("--move") is None
    google.invite("dentist", days=29, response="accepted")
    assert "Moved 1 study block " in carry_out(box, propose("--move"))
    assert [each["start"]["dateTime"][11:16] for each in blocks(google)] == ["12:00", "13:00"]


def test_only_signed_and_unchanged_events_are_removed(box, google):
    carry_out(box, propose("--hours", "3"))
    google.invite("by hand", days=5, calendar=OWN, summary="Study: linear algebra")
    id = propose("--clear")
    unsigned, moved, _, mine = blocks(google)
    del unsigned["extendedProperties"]
    moved |= {"start": mine["start"], "end": mine["end"]}
    assert "Left out 2 study blocks" in carry_out(box, id)
    assert blocks(google) == [unsigned, moved, mine]


def test_switching_it_off_stops_an_open_proposal(box, google, monkeypatch):
    id = propose()
    monkeypatch.delenv("LOOM_CALENDAR_WRITE")
    assert "Nothing was written" in carry_out(box, id)
    assert writes(google) == []


def test_a_lost_answer_is_not_repeated_unasked_and_a_retry_adds_nothing_twice(box, google):
    google.fault = lambda request: "lost" if request.method == "POST" and len(blocks(google)) == 1 else None
    assert "unknown" in carry_out(box, propose("--hours", "3"))
    assert len(blocks(google)) == 2
    (task,) = [each["item"] for each in box.events("item.failed")]
    loom("queue", "retry", task)
    Clock(box).tick("tasks")
    assert len(blocks(google)) == 3


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["chemistry"], "No coming exam"),
        (["algebra", "--hours", "101"], "at most 100 hours"),
        (["algebra", "--hours", "nan"], "use a number"),
        (["algebra", "--before", "2001-01-01"], "after today"),
        (["x" * 81], "80 characters"),
    ],
)
def test_a_bad_wish_names_its_cause(box, google, arguments, why):
    assert why in loom("calendar", "study", *arguments, status=None).err
    assert loom_json("proposals")["proposals"] == []


def test_a_model_can_only_propose(google):
    asked = loom_json("tool", "calendar_study", json.dumps({"subject": "Algebra", "hours": 2}))
    assert (asked["shown"].count("Add "), writes(google)) == (2, [])
    assert [each["id"] for each in loom_json("proposals")["proposals"]] == [asked["proposal"]]


def test_blocks_from_a_chat(box, google, monkeypatch):
    fake = start_fake("telegram")
    try:
        for name, value in (fake.env | {"LOOM_CHAT_QUIET_HOURS": "none"}).items():
            monkeypatch.setenv(name, value)
        phone = Phone(box, fake)
        phone.poll()
        fake.say("/blocks algebra 2h")
        assert "2 h of study" in " ".join(phone.replies())
        (id,) = [each["id"] for each in loom_json("proposals")["proposals"]]
        assert "Study: algebra" in phone.send(f"/show {id}")
        fake.say("yes")
        assert "Added 2 study blocks" in " ".join(phone.replies())
    finally:
        fake.close()
