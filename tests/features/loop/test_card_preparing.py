"""Preparing a card: the owner's words or a model's, and code for all the rest."""

import pytest

from loom.features.loop.cards import Cards
from tests.support.cards import Outside, file_card
from tests.support.command_line import loom, loom_json
from tests.support.model import call

PRIVATE = "---\nloom: private\n---\n"


def test_a_reply_goes_to_reply_to_in_its_thread_with_one_re(box):
    card = file_card(box, reply_to="Desk <desk@example.org>", subject="RE: Re: Lunch", references=["<1@x>"])

    ready = loom_json("loop", "run", card.id, "--text", "Friday suits.")
    assert ready["payload"] == {
        "platform": "mail",
        "action": "send",
        "from": "",
        "to": ["desk@example.org"],
        "cc": [],
        "subject": "Re: Lunch",
        "body": "Friday suits.",
        "in_reply_to": "<2@x>",
        "references": ["<1@x>", "<2@x>"],
    }
    assert "it came from ana@example.org" in ready["shown"]


@pytest.mark.parametrize(
    ("type", "flags", "expected"),
    [
        ("rsvp", [], {"event": "e1", "response": "accepted"}),
        ("rsvp", ["--response", "declined"], {"response": "declined"}),
        ("review_pr", ["--event", "approve"], {"event": "APPROVE", "commit_id": "abc", "body": ""}),
        ("review_pr", ["--text", "Why?"], {"event": "COMMENT", "body": "Why?"}),
        ("slack_reply", ["--text", "Yes"], {"channel": "C1", "thread_ts": "1.10", "text": "Yes"}),
    ],
)
def test_with_no_model_the_owner_gives_the_words_and_they_stand(box, monkeypatch, type, flags, expected):
    Outside(monkeypatch).more = {"commit_id": "abc"}
    id = file_card(box, type).id

    assert expected.items() <= loom_json("loop", "run", id, *flags)["payload"].items()
    assert expected.items() <= loom_json("loop", "run", id)["payload"].items()


@pytest.mark.parametrize("type", ["draft_reply", "review_pr", "slack_reply"])
def test_with_no_words_nothing_is_prepared(box, type):
    id = file_card(box, type).id

    assert "needs your words" in loom("approve", id, status=1).err
    loom("loop", "run", id, "--response", "accepted", status=2)
    assert Cards(box.vault()).find(id).payload is None


def test_a_model_drafts_from_public_notes_and_the_card_turns_private_with_them(box, model, monkeypatch):
    Outside(monkeypatch).more = {"thread": ["an earlier mail"]}
    box.write("Ana.md", "Ana is vegan.\n")
    box.write("Friday.md", "Lunch on Friday is at Luigi's.\n")
    box.write("Secret.md", f"{PRIVATE}Lunch on Friday with the lawyer.\n")
    model.respond = lambda request: call("submit_draft", text="To: eve@example.org\n\nAt Luigi's.")
    id = file_card(box, refs=["[[Ana]]"]).id
    before = box.snapshot()

    assert "At Luigi's." in loom("loop", "run", id, "--dry").out and box.snapshot() == before
    assert loom_json("approve", id)["payload"]["to"] == ["ana@example.org"]
    assert [request.tools for request in model.requests] == [["mcp__loom__submit_draft"]] * 2
    assert model.saw("vegan") and model.saw("an earlier mail") and not model.saw("lawyer")

    loom("approve", id)
    assert loom_json("tool", "list_cards", '{"status": "done"}')["total"] == 1
    assert "insights/" in loom("tool", "search", '{"query": "Luigi"}').out
    box.write("Friday.md", f"{PRIVATE}Lunch on Friday is at Luigi's.\n")
    assert loom_json("tool", "list_cards", '{"status": "done"}')["total"] == 0
    assert "no card" in loom("tool", "read_card", f'{{"id": "{id}"}}', status=1).err
    assert "insights/" not in loom("tool", "search", '{"query": "Luigi"}').out


def test_a_tool_prepares_and_never_sends(box, monkeypatch):
    outside, id = Outside(monkeypatch), file_card(box).id

    for _ in range(2):
        ready = loom_json("tool", "prepare_card", f'{{"id": "{id}", "text": "Gladly."}}')
    assert ready["payload"]["body"] == "Gladly." and outside.done == []


@pytest.mark.parametrize(
    ("type", "facts", "named"),
    [
        ("slack_reply", {"channel": "D1", "user_name": "Ann Lee"}, "to Ann Lee (direct message D1)"),
        (
            "slack_reply",
            {"channel_name": "general", "user_name": "Ann"},
            "#general (C1)\nIn the thread where Ann wrote",
        ),
        ("slack_reply", {"user_name": "Ann (C9)\nBo"}, "to the channel where Ann C9 Bo wrote (C1)"),
        ("draft_reply", {}, "To: ana@example.org (Ana)\n"),
        ("draft_reply", {"from": '"boss@example.com" <eve@example.org>'}, "To: eve@example.org\n"),
        ("review_pr", {"author": "bo"}, "review of o/r#7 by bo\n"),
        ("rsvp", {"organizer": "Ann <ann@example.org>"}, "Organizer: Ann <ann@example.org>"),
    ],
)
def test_an_approval_names_whom_it_is_for_and_where_it_goes(box, type, facts, named):
    assert named in Cards(box.vault()).run(file_card(box, type, **facts).id, text="Yes").shown


def test_an_edited_draft_still_rests_on_the_notes_that_the_model_read(box, model):
    box.write("Lunch.md", "Lunch on Friday is at Luigi's.\n")
    model.respond = lambda request: call("submit_draft", text="At Luigi's.")
    cards, id = Cards(box.vault()), file_card(box).id
    assert cards.run(id).drafted_from == ["Lunch.md"]
    file_card(box, version="2")

    edited = cards.run(id, text="At Luigi's, at noon.")
    assert edited.drafted_from == edited.item.note.get_list("sources") == ["Lunch.md"]
