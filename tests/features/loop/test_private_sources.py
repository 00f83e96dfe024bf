"""Signals and cards, once a note that they rest on is private."""

import json

import pytest

from loom.core.caller import Caller
from loom.features.loop import notices, signals, tick
from loom.features.loop.cards import Cards
from loom.features.memory.insights.changes import add_insight
from loom.privacy.gate import Gate
from tests.support.cards import Outside, file_card
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json, tool
from tests.support.hiding import Hidden, every_way, files_showing
from tests.support.model import call


def told(box):
    with Gate(box.vault()) as notes:
        listed = signals.stored(notes)
    return [
        listed,
        tool("list_cards"),
        loom_json("tool", "list_cards", '{"status": "done"}'),
        tool("search", query="done lunch hay"),
    ]


@every_way
def test_a_signal_and_its_card_go_with_their_insight(box, way):
    insight = add_insight(box.vault(), Caller.terminal(), "Feed the quagga", type="action_item", channels=["gmail"])
    (card,) = tick.tick(box.vault()).cards
    Hidden(box, insight.path, way).require_gone("quagga", told=told(box))
    assert "quagga" in loom("loop", "inbox").out and "quagga" in loom("loop", "signals").out
    assert loom_json("loop", "done", card.id)["status"] == "done"
    assert [event for event in box.events() if "quagga" in json.dumps(event)] == []


@every_way
def test_a_note_that_was_injected_is_followed(box, way):
    loom("loop", "inject", box.write("Okapi.md", "The quagga needs hay.\n"))
    assert files_showing(box, "quagga") == ["Okapi.md"]
    assert len(loom_json("loop", "analyze")["cards"]) == 1
    Hidden(box, "Okapi.md", way).require_gone("quagga", "okapi", told=told(box))


@every_way
def test_a_draft_and_what_was_learned_from_it_go_with_their_note(box, way, model, monkeypatch):
    Outside(monkeypatch)
    box.write("Okapi.md", "Lunch on Friday is at the Quagga.\n")
    model.respond = lambda request: call("submit_draft", text="At the Quagga.")
    id = file_card(box).id
    loom("approve", id)
    assert loom_json("approve", id)["status"] == "done" and "insights/" in str(told(box))
    hidden = Hidden(box, "Okapi.md", way)
    hidden.require_gone("quagga", "okapi", told=told(box))
    hidden.restore()
    assert "insights/" in str(told(box))


def test_the_records_of_an_older_vault_are_read_and_then_put_away(box):
    box.write("ops/signals/kept/signals.jsonl", '{"id": "a", "title": "Quagga", "outcome": "skipped"}\n')
    box.write("ops/signals/kept/notices.jsonl", '{"id": "b", "title": "Quagga", "body": ""}\n')
    for _ in range(2):
        assert "Quagga" in loom("loop", "signals").out and len(notices.recent(box.vault())) == 1
        Clock(box).tick("tasks")
    assert files_showing(box, "quagga") == []


def test_signals_wait_while_a_private_folder_is_missing(box, monkeypatch):
    loom("loop", "inject", box.write("Okapi.md", "The quagga needs hay.\n"))
    monkeypatch.setenv("LOOM_PRIVATE", "Journal")
    assert "Journal" in loom("loop", "analyze").err and not box.notes_in("ops/proposals")
    box.write("Journal/Today.md", "x")
    assert len(loom_json("loop", "analyze")["cards"]) == 1


@pytest.mark.parametrize("link", ["[[Zanzibar clinic results]]", "[this](<Zanzibar clinic results.md>)"])
@pytest.mark.parametrize("words_before", range(15, 20))
def test_a_title_that_is_cut_short_keeps_no_half_of_a_link(box, link, words_before):
    box.write("private/Zanzibar clinic results.md", "Fine.\n")
    pull = {"repo": "a/b", "number": 3, "title": "word " * words_before + link, "user_is_reviewer": True}
    loom("loop", "inject", "-", input=json.dumps({"source": "github", "type": "github_pr", "payload": pull}).encode())
    loom("loop", "analyze")
    (card,) = Cards(box.vault()).all()
    with Gate(box.vault()) as gate:
        assert "Zanzibar" not in card.title or not gate.shows_item(card.item.note)
