import json

import pytest

from loom.changes.record import Change
from loom.features.loop import signal_files
from loom.features.loop.cards import Cards
from loom.features.loop.messages import SEND
from loom.features.loop.tick import analyze
from loom.vault.edit import Edit
from loom.work.proposals import Proposals
from tests.support.platforms.serving import serving
from tests.support.platforms.slack import FakeSlack

MAIL = {"source": "gmail", "type": "email", "payload": {"from": "Ann <ann@example.org>", "subject": "Lunch?"}}


@pytest.fixture
def card(box):
    box.write("People/Ann.md", "---\nrole: friend\n---\nAnn likes noodles.\n")
    facts = {"why": "Ann wrote.", "confidence": 0.85, "suggested_action": "Reply", "thread": "t", "version": "1"}
    cards = Cards(box.vault())
    return cards.file(type="draft_reply", title="Lunch?", memory_refs=["[[People/Ann]]"], signal=MAIL, **facts)[0]


@pytest.fixture
def proposal(box):
    box.write("Boiler.md", "Serviced in May.\n")
    edit = Edit("Boiler.md", b"Serviced in May.\n", b"Serviced in June.\n")
    return Proposals(box.vault()).file(Change("builder", "Correct the month", [edit]))


def listed(api, status="pending"):
    return {each["id"]: each["kind"] for each in api.ok("GET", f"/api/decisions?status={status}")["decisions"]}


def test_cards_and_proposals_are_one_queue(api, card, proposal):
    assert listed(api) == {card.id: "card", proposal.id: "proposal"}
    assert api.ok("GET", "/api/state")["counts"] == {"pending": 2, "done": 0, "dismissed": 0, "failed": 0}
    shown, other = (api.ok("GET", f"/api/decision/{each.id}") for each in (card, proposal))
    assert [(note["path"], note["body"]) for note in shown["memory"]] == [("People/Ann.md", "Ann likes noodles.\n")]
    assert shown["payload"] is None and set(other) == set(shown) and "+Serviced in June." in other["shown"]
    assert api.code("POST", f"/api/run/{proposal.id}") == (400, "usage")


def test_a_dry_run_stores_nothing_and_a_run_only_prepares(api, box, card):
    before, words = box.snapshot(), {"words": "Yes, at noon."}
    assert api.ok("POST", f"/api/run/{card.id}?dry=1", json=words)["payload"]["body"] == "Yes, at noon."
    assert box.snapshot() == before
    ran = api.ok("POST", f"/api/run/{card.id}", json=words)
    assert (ran["status"], ran["payload"]["to"]) == ("pending", ["ann@example.org"])
    assert api.ok("GET", f"/api/decision/{card.id}")["seal"] == ran["seal"] != ""


def test_a_yes_holds_only_for_the_payload_that_was_shown(api, card):
    first, last = (api.ok("POST", f"/api/run/{card.id}", json={"words": each})["seal"] for each in ("Yes.", "No."))
    for stale in (first, ""):
        assert api.code("POST", f"/api/approve/{card.id}", json={"seal": stale}) == (409, "conflict")
    assert "not connected" in api.post(f"/api/approve/{card.id}", json={"seal": last}).json()["error"]


def test_a_yes_with_no_seal_holds_only_for_the_payload_that_was_returned_last(api, box, card):
    for words in ("Maybe.", "No."):
        api.ok("POST", f"/api/run/{card.id}", json={"words": words})
    assert "not connected" in api.post(f"/api/approve/{card.id}").json()["error"]
    Cards(box.vault()).run(card.id, text="Yes.")
    assert [api.code("POST", f"/api/approve/{card.id}") for _ in range(2)] == [(409, "conflict")] * 2


def test_a_todo_is_carried_out_once(api, box):
    facts = {"why": "Asked.", "confidence": 0.6, "suggested_action": "Do it", "thread": "u", "version": "1"}
    todo, _ = Cards(box.vault()).file(type="todo", title="Book a table", memory_refs=[], signal=MAIL, **facts)
    seal = api.ok("POST", f"/api/run/{todo.id}")["seal"]
    assert api.ok("POST", f"/api/approve/{todo.id}", json={"seal": seal})["status"] == "done"
    assert api.code("POST", f"/api/approve/{todo.id}", json={"seal": seal})[0] in (403, 409)
    assert len(box.notes_in("memory/insights")) == 1


@pytest.mark.parametrize(("verb", "status"), [("done", "done"), ("dismiss", "dismissed")])
def test_a_card_is_closed(api, card, verb, status):
    assert api.ok("POST", f"/api/{verb}/{card.id}")["status"] == status
    assert listed(api) == {} and listed(api, status) == listed(api, "all") == {card.id: "card"}


def test_an_edit_is_approved_shown_as_a_diff_and_undone(api, box, proposal):
    assert api.code("POST", f"/api/approve/{proposal.id}", json={"seal": "another"}) == (409, "conflict")
    seal = api.ok("GET", f"/api/decision/{proposal.id}")["seal"]
    assert api.ok("POST", f"/api/approve/{proposal.id}", json={"seal": seal})["status"] == "done"
    assert box.read("Boiler.md") == "Serviced in June.\n"
    [change] = api.ok("GET", "/api/changes")["changes"]
    assert "-Serviced in May." in api.ok("GET", f"/api/changes/{change['id']}")["diff"]
    assert api.code("POST", "/api/undo/%20") == (404, "not_found")  # and not "the newest"
    assert api.ok("POST", f"/api/undo/{change['id']}")["paths"] == ["Boiler.md"]
    assert box.read("Boiler.md") == "Serviced in May.\n"


@pytest.mark.parametrize(("channel", "status"), [("C0GENERAL", "done"), ("C0NOWHERE", "failed")])
def test_an_approved_message_goes_at_once_with_no_worker_and_only_once(api, box, monkeypatch, channel, status):
    action = {"platform": "slack", "action": "post", "channel": channel, "text": "Hello"}
    id = Proposals(box.vault()).file_action(SEND, "Send it", "Asked.", action, "Hello").id
    with serving(FakeSlack(), monkeypatch) as slack:
        decided = api.ok("POST", f"/api/approve/{id}")
        assert decided["status"] == status and decided["result"] and "Queued" not in decided["result"]
        assert api.code("POST", f"/api/approve/{id}") == (403, "refused")
        assert [each["text"] for each in slack.posted] == ["Hello"] * (status == "done")


def test_what_turns_private_can_be_neither_seen_nor_decided(api, box, card, proposal, monkeypatch):
    assert "Lunch?" in api.get("/api/activity").text
    monkeypatch.setenv("LOOM_PRIVATE", "People")
    box.write("Boiler.md", "---\nloom: private\n---\nServiced in May.\n")
    assert listed(api, "all") == {} and api.ok("GET", "/api/state")["counts"]["pending"] == 0
    assert api.ok("GET", "/api/activity") == {"events": [], "more": False, "withheld": True}
    for id in (card.id, proposal.id):
        assert api.code("GET", f"/api/decision/{id}") == (404, "not_found")
        for verb in ("run", "approve", "done", "dismiss"):
            assert api.code("POST", f"/api/{verb}/{id}") == (404, "not_found")


def test_read_only_mode_decides_nothing(api, box, card, proposal, monkeypatch):
    monkeypatch.setenv("LOOM_READ_ONLY", "1")
    before = box.snapshot()
    for verb, id in [*((verb, card.id) for verb in ("run", "approve", "done", "dismiss")), ("approve", proposal.id)]:
        assert api.code("POST", f"/api/{verb}/{id}") == (403, "refused")
    assert box.snapshot() == before


def test_signals_notices_and_accounts(api, box):
    signal_files.inject(box.vault(), json.dumps(MAIL).encode(), "mail.json")
    assert [each["payload"]["subject"] for each in api.ok("GET", "/api/signals")["signals"]] == ["Lunch?"]
    api.ok("POST", "/api/notify", json={"title": "Build done", "body": "All green"})
    assert [each["body"] for each in api.ok("GET", "/api/notifications")["notifications"]] == ["All green"]
    found = api.ok("GET", "/api/integrations")
    assert found["accounts"] == [] and "github" in [each["name"] for each in found["platforms"]]


def test_the_signal_of_a_private_card_is_left_out(api, box):
    signal_files.inject(box.vault(), json.dumps(MAIL).encode(), "mail.json")
    analyze(box.vault())
    [card] = api.ok("GET", "/api/decisions")["decisions"]
    assert "Lunch?" in api.get("/api/signals").text
    box.write(card["path"], box.read(card["path"]).replace("---\n", "---\nloom: private\n", 1))
    assert listed(api) == {}
    assert api.ok("GET", "/api/signals") == {"signals": []} and "Lunch?" not in api.get("/api/activity").text
