"""Strava is read before, during and after its move to another address, with one sign-in."""

from contextlib import closing
from datetime import date

import pytest

from loom.core.errors import Unavailable
from loom.core.settings import load_settings
from loom.features.fitness import strava
from tests.support.chat.fake import Reply
from tests.support.fitness import FakeStrava
from tests.support.platforms.serving import serving

BEFORE, DURING, AFTER = date(2027, 1, 2), date(2027, 1, 4), date(2027, 6, 1)
FIRST = date(2026, 12, 1)


@pytest.fixture
def hosts(monkeypatch):
    """Both of Strava's own addresses are fakes here, and LOOM_STRAVA_URL is not set."""
    with serving(FakeStrava(), monkeypatch) as old, closing(FakeStrava()) as new:
        monkeypatch.setattr(strava, "OLD_URL", f"{old.url}/api")
        monkeypatch.setattr(strava, "NEW_URL", f"{new.url}/api")
        monkeypatch.delenv("LOOM_STRAVA_URL")
        new.access_tokens, new.activities = old.access_tokens, old.activities
        old.activity(FIRST, "Canal loop")
        old.sign_in()
        old.requests.clear()
        yield old, new


def names_on(day, monkeypatch):
    monkeypatch.setattr(strava, "date", type("Then", (date,), {"today": staticmethod(lambda: day)}))
    return [each["name"] for each in strava.activities(load_settings(), FIRST)]


@pytest.mark.parametrize(
    ("day", "is_new"), [(BEFORE, False), (DURING, False), (date(2027, 5, 31), False), (AFTER, True)]
)
def test_only_the_address_that_is_due_is_asked(hosts, monkeypatch, day, is_new):
    old, new = hosts
    assert names_on(day, monkeypatch) == ["Canal loop"]
    assert (bool(old.requests), bool(new.requests)) == (not is_new, is_new)


@pytest.mark.parametrize(
    "refusal", ["lost", Reply(410, {}), Reply(401, {}), Reply(301, b"Moved"), Reply(200, b"<html>")], ids=str
)
@pytest.mark.parametrize("day", [DURING, AFTER])
def test_a_move_that_is_early_or_late_is_survived(hosts, monkeypatch, day, refusal):
    due = hosts[day == AFTER]
    if refusal == "lost":
        due.fault = lambda request: "lost"
    else:
        due.refusal = refusal
    assert names_on(day, monkeypatch) == ["Canal loop"]
    assert {request.query["page"] for request in due.requests if request.query} == {"1"}


def test_the_old_address_in_the_settings_moves_too(hosts, monkeypatch):
    monkeypatch.setenv("LOOM_STRAVA_URL", strava.OLD_URL)
    assert names_on(AFTER, monkeypatch) == ["Canal loop"] and not hosts[0].requests


def test_the_error_is_that_of_the_address_that_is_due_and_a_limit_is_not_dodged(hosts, monkeypatch):
    old, new = hosts
    old.refusal = Reply(429, {})
    with pytest.raises(Unavailable, match="quarter hour"):
        names_on(BEFORE, monkeypatch)
    assert not new.requests
    old.refusal, new.refusal = Reply(503, {}), Reply(404, {})
    with pytest.raises(Unavailable, match=r"down \(503\)"):
        names_on(BEFORE, monkeypatch)
