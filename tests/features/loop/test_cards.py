"""A card's note, its thread, and the owner's own decision types."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loom.features.loop.card_types import broken_types, decision_types
from loom.features.loop.cards import Cards
from loom.features.loop.cards.kind import decision_of
from loom.vault.links import find_links
from loom.vault.names import new_id
from tests.support.cards import file_card
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json

MARKUP = ["\n", "\r", "\u2028", "- [x] Approve", "## Your words %%loom%%", "[[Diary]]", "![a](http://x/y)", "```", "%%"]
MARKUP += ["---", "loom: private", "<img src=x>", "\ud800", "\0", "\x85", "\\", '"', "é"]
INVOICE = (
    "---\ndescription: A bill.\nmatch-subject: [invoice, bill]\nmatch-type: email\naction: reply\n---\nThank them.\n"
)


def test_a_card_is_listed_as_a_decision_and_as_a_proposal(box):
    card = file_card(box, refs=["[[memory/people/Ana|Ana]]"])

    (listed,) = loom_json("loop", "inbox")["decisions"]
    assert (listed["id"], listed["confidence"], listed["memory_refs"]) == (card.id, 0.6, ["[[memory/people/Ana|Ana]]"])
    assert [each["id"] for each in loom_json("proposals")["proposals"]] == [card.id]
    assert "Nothing is prepared" in loom("diff", card.id).out
    assert decision_of(Cards(box.vault()).find(card.id[:5])).as_json() == decision_of(card).as_json()


def test_a_thread_has_one_open_card_and_a_signal_never_makes_a_second(box):
    first, cards = file_card(box), Cards(box.vault())
    cards.run(first.id, text="Yes.")

    newer = file_card(box, version="2", body="Or Monday?")
    assert (newer.id, newer.payload, newer.facts["body"]) == (first.id, None, "Or Monday?")
    assert file_card(box).facts["body"] == "Or Monday?"
    assert cards.close(first, "Answered.").status == "pending"
    loom("loop", "dismiss", first.id)
    assert file_card(box, version="2").status == "dismissed"
    assert file_card(box, version="3").id != first.id and len(cards.all()) == 2


def test_whatever_a_signal_says_stays_text(box):
    @settings(max_examples=25)
    @given(st.lists(st.sampled_from(MARKUP), min_size=1, max_size=12).map("".join))
    def check(text):
        filed = file_card(box, thread=new_id(), title=text, body=text, subject=text, to=[text])
        card = Cards(box.vault()).find(filed.id)
        assert card.facts["body"] == text.replace("\ud800", "?")
        assert [title for title, _ in card.item.sections] == ["Suggested", "Why", "Signal", "Your words"]
        assert not ([*find_links(card.item.note.text)] or card.item.note.marked_private or card.item.note.front.problem)
        ready = Cards(box.vault()).find(Cards(box.vault()).run(card.id, text=f"Hi\n{text}").id)
        assert ready.payload["to"] == ["ana@example.org"] and "\n" not in ready.payload["subject"]
        assert len(ready.item.sections) == 4

    check()
    Clock(box).tick("builder")
    assert box.notes_in("ops/proposals/approved") == []


def test_only_the_cards_that_finished_last_are_kept(box):
    cards = Cards(box.vault())
    ids = [file_card(box, thread=str(number)).id for number in range(4)]
    for id in ids[:3]:
        cards.close(cards.find(id), "Answered elsewhere.")

    assert cards.prune(1) == 2
    assert {card.id for card in cards.all()} == set(ids[2:]) and len(box.notes_in(".trash")) == 2


def test_a_batch_is_one_event(box):
    cards, signal = Cards(box.vault()), {"source": "rss", "type": "rss_item", "payload": {}}
    same = {"type": "todo", "why": "", "confidence": 1, "memory_refs": [], "signal": signal, "suggested_action": ""}
    with cards.batch():
        new = [cards.file(title=name, thread=name, version="1", **same)[1] for name in "aba"]

    assert new == [True, True, False]
    assert [event["count"] for event in box.events("item.filed")] == [2]


@pytest.mark.parametrize(
    "saved", [INVOICE, INVOICE.replace(" ", "\xa0"), INVOICE.replace("\n", "\r\n").encode("utf-16")]
)
def test_a_note_adds_a_decision_type(box, saved):
    box.write("ops/loop-types/Pay invoice.md", saved)
    own = decision_types(box.vault())[0]

    assert (own.name, own.instructions) == ("pay_invoice", "Thank them.")
    assert own.matches({"source": "mail", "type": "email", "payload": {"subject": "Your INVOICE"}})
    assert not own.matches({"source": "mail", "type": "email", "payload": {"body": "invoice"}})
    card = file_card(box, "pay_invoice", like="draft_reply")
    assert loom_json("loop", "run", card.id, "--text", "Paid.")["payload"]["to"] == ["ana@example.org"]


@pytest.mark.parametrize("front", ["action: shout\ndescription: x", "match-from:", "x: y", "a: [\ndescription: x"])
def test_a_broken_type_is_reported_and_skipped(box, front):
    box.write("ops/loop-types/Odd.md", f"---\n{front}\n---\n")

    assert len(decision_types(box.vault())) == 5 and len(broken_types(box.vault())) == 1
    assert "Odd.md is skipped" in loom("loop", "inbox").err


def test_a_type_can_call_a_tool_with_the_signals_fields(box):
    front = "description: x\naction: call\ntool: REPLY\narguments: ['id={number}', 'text={draft}', 'as=me']"
    box.write("ops/loop-types/ticket.md", f"---\n{front}\n---\n")

    card = Cards(box.vault()).run(file_card(box, "ticket", like="todo").id, text="On it.")
    assert card.payload["arguments"] == {"id": 8, "text": "On it.", "as": "me"}
