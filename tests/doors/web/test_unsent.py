"""The server tells of an approval that failed or was cut off, whichever process had it."""

import pytest

from loom.features.loop.cards import Cards
from tests.support.browser import file_card
from tests.support.clock import Clock
from tests.support.command_line import loom_json
from tests.support.platforms.serving import serving
from tests.support.platforms.slack import FakeSlack


@pytest.fixture
def slack(box, monkeypatch):
    with serving(FakeSlack(), monkeypatch) as fake:
        yield fake


def unsent(api, after=""):
    return [(each["id"], each["status"]) for each in api.ok("GET", "/api/unsent", params={"after": after})["unsent"]]


@pytest.mark.parametrize("kind", ["card", "message"])
def test_a_send_is_underway_while_its_process_lives_and_unknown_once_that_has_died(api, box, slack, kind):
    if kind == "card":
        id = Cards(box.vault()).run(file_card(box, "Ann").id, text="Yes.").id
    else:
        id = loom_json("send", "#general", "Yes.")["id"]
    meanwhile = []

    def die(request):
        meanwhile.append((unsent(api), api.ok("GET", f"/api/decision/{id}")["underway"]))
        process.kill()

    slack.fault = die
    process = box.start("approve", id)
    assert process.wait(120) == -9

    assert meanwhile == [([], True)] and unsent(api) == [(id, "failed")]
    assert "unknown" in api.ok("GET", f"/api/decision/{id}")["result"]
    assert unsent(api, api.ok("GET", "/api/unsent")["last"]) == []
    assert [api.code("POST", f"/api/{verb}/{id}") for verb in ("approve", "reopen")] == [(403, "refused")] * 2
    assert len(slack.posted) == 1


def test_a_workers_send_that_is_turned_away_is_told_unless_it_is_private(api, box, slack, monkeypatch):
    box.write("People/Ann.md", "Likes tea.\n")
    card = Cards(box.vault()).run(file_card(box, "Ann", refs=["[[People/Ann]]"]).id, text="Yes.")
    slack.errors["chat.postMessage"] = "not_in_channel"
    box.write(card.path, card.item.note.text.replace("- [ ] Approve", "- [x] Approve"))
    Clock(box).tick("builder", "tasks")

    assert unsent(api) == [(card.id, "pending")]
    monkeypatch.setenv("LOOM_PRIVATE", "People")
    assert unsent(api) == []
    assert api.code("POST", f"/api/reopen/{card.id}") == (404, "not_found")
