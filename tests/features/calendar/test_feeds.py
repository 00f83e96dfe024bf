import json
from datetime import date

import pytest

from loom.core.redact import Redactor
from loom.core.settings import load_settings, user_folder
from tests.support.calendars import event, ics
from tests.support.chat.fake import Reply
from tests.support.chat.phone import Phone, start_fake
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json
from tests.support.platforms.feeds import FakeFeeds

TOKEN = "MTIzNDU2Nzg5c2VjcmV0dG9rZW4"
PATH = f"/published/2/{TOKEN}"


def calendar(title, *more):
    return ics(event(title, f"{date.today():%Y%m%d}T090000", "DURATION:PT1H", *more))


def titles():
    return [each["title"] for each in loom_json("calendar", "agenda")["events"]]


@pytest.fixture
def site(box, monkeypatch):
    fake = FakeFeeds()
    fake.pages[PATH] = calendar("Tea")
    monkeypatch.setenv("LOOM_CALENDAR", "1")
    monkeypatch.setenv("LOOM_CALENDAR_ICS", fake.url + PATH)
    yield fake
    fake.close()


def test_it_is_off_until_switched_on(site, monkeypatch):
    monkeypatch.delenv("LOOM_CALENDAR")
    assert "LOOM_CALENDAR=1" in loom("calendar", "sync", status=1).err
    assert "switched off" in loom("tool", "calendar_agenda", status=2).err
    loom("tick")
    assert site.requests == []


def test_a_feed_is_fetched_once_through_a_redirect_and_the_vault_is_untouched(box, site):
    site.pages |= {"/moved": site.pages[PATH], PATH: Reply(302, b"", {"Location": "/moved"})}
    assert titles() == titles() == ["Tea"]
    assert (len(site.requests), box.snapshot()) == (2, {})


@pytest.mark.parametrize(
    ("page", "why"),
    [
        (Reply(503, b""), "is down"),
        (Reply(404, b""), "Publish the calendar again"),
        (b"<html>Sign in</html>", "not an ICS"),
        (calendar("Coffee")[:-20], "cut off"),
        (calendar("Coffee") + calendar("Cake")[:-20], "cut off"),
        (ics(event("Coffee", "never")), "None of its events"),
    ],
)
def test_a_failed_feed_keeps_its_last_good_copy_and_says_so(site, page, why):
    loom("calendar", "sync")
    site.pages[PATH] = page
    for ran in (loom("calendar", "sync", status=1), loom("calendar", "agenda")):
        assert why in ran.err
        assert "last good copy" in ran.err
        assert TOKEN not in ran.out + ran.err
    assert titles() == ["Tea"]
    site.pages[PATH] = calendar("Tea")
    loom("calendar", "sync")
    assert loom("calendar", "agenda").err == ""


def test_one_failed_feed_leaves_the_others_and_webcal_means_https(site, monkeypatch):
    monkeypatch.setenv("LOOM_CALENDAR_ICS", f"{site.url.replace('http', 'webcal')}{PATH},{site.url}{PATH}")
    shown = loom_json("calendar", "agenda")
    assert [each["title"] for each in shown["events"]] == ["Tea"]
    assert shown["problems"][0].startswith("Feed 1 (127.0.0.1): The feed cannot be reached (ConnectError)")


@pytest.mark.parametrize("place", ["env", "secrets"])
def test_an_address_is_a_secret_and_a_path_is_not(place):
    user_folder("config").mkdir(parents=True)
    stored = {place: {"LOOM_CALENDAR_ICS": ["/data/term.ics", f"webcal://example.org{PATH}"]}}
    (user_folder("config") / "settings.json").write_text(json.dumps(stored))
    masked = Redactor(load_settings().secrets)(f"/data/term.ics https://example.org{PATH} {TOKEN}")
    assert masked == "/data/term.ics https://[secret] [secret]"


def test_the_schedule_refreshes_hourly_and_writes_nothing(box, site):
    clock = Clock(box, f"{date.today()}T08:10")
    clock.tick("tasks")
    before, site.pages[PATH] = box.snapshot(), calendar("Coffee")
    clock.tick("tasks", minutes=1)
    assert len(site.requests) == 1
    clock.tick("tasks", hours=1)
    assert (len(site.requests), titles(), box.snapshot()) == (2, ["Coffee"], before)


def test_a_damaged_cache_is_cleared_and_filled_again(box, site):
    loom("calendar", "sync")
    next(box.vault().cache_folder.glob("calendars*")).write_bytes(b"rubbish" * 999)
    assert titles() == ["Tea"]


def test_the_doctor_names_a_failed_feed(site):
    site.pages[PATH] = Reply(503, b"")
    loom("calendar", "sync", status=1)
    said = loom("doctor", status=None).out
    assert ("The feed is down" in said, TOKEN in said) == (True, False)


def test_a_chat_queues_the_fetch_and_then_answers_from_the_copy(box, site, monkeypatch):
    fake = start_fake("telegram")
    try:
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        phone, site.pages[PATH] = Phone(box, fake), calendar("Zebra", "CLASS:PRIVATE")
        phone.poll()
        fake.say("/agenda")
        assert "will answer here" in phone.replies("retrieve", "telegram")[0]
        assert site.requests == []
        (answer,) = phone.replies()
        assert answer.endswith("09:00-10:00  Busy")
        assert phone.send("/agenda today") == answer
        assert "08:00-20:00" in phone.send("/free tomorrow")
        assert "No exam" in phone.send("/exams")
    finally:
        fake.close()
