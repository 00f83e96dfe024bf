"""Dismiss and Done can be taken back, and that never sends anything twice."""

import json

import pytest

from loom.changes.record import Change
from loom.core.caller import Caller
from loom.core.errors import Refused
from loom.features.loop import signal_files
from loom.features.loop.cards import Cards
from loom.features.loop.tick import analyze, tick
from loom.operation.request import Request
from loom.vault.edit import Edit
from loom.work import decisions
from loom.work.proposals import Proposals
from tests.support.cards import Outside, file_card, say_yes
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json
from tests.support.platforms.serving import serving
from tests.support.platforms.slack import ME, FakeSlack


@pytest.fixture
def outside(box, monkeypatch):
    return Outside(monkeypatch)


@pytest.fixture
def slack(box, monkeypatch):
    monkeypatch.setenv("LOOM_LOOP_NOTIFY", "none")
    with serving(FakeSlack(), monkeypatch) as fake:
        yield fake


def prepared(box):
    return Cards(box.vault()).run(file_card(box).id, text="Friday suits.")


def now(box, card):
    return Cards(box.vault()).find(card.id)


def work(box):
    Clock(box).tick("builder", "tasks")


@pytest.mark.parametrize(("verb", "closed_as"), [("done", "marked done"), ("dismiss", None)])
def test_a_card_comes_back_with_what_was_prepared_and_is_sent_once(box, outside, verb, closed_as):
    card = prepared(box)
    assert loom_json("loop", verb, card.id)["closed_as"] == closed_as
    with pytest.raises(Refused):
        decisions.reopen(Request(box.vault(), Caller.model()), card.id)

    reopened = loom_json("loop", "reopen", card.id[:5])
    work(box)
    assert (reopened["id"], reopened["status"], reopened["seal"], reopened["result"]) == (
        card.id,
        "pending",
        card.seal,
        "",
    )
    assert outside.done == [] and len(box.events("item.reopened")) == 1
    assert "is pending" in loom("loop", "reopen", card.id, status=1).err

    assert say_yes(box, card.id).closed_as == box.events("item.done")[-1]["closed_as"] == "sent"
    assert "carried out" in loom("loop", "reopen", card.id, status=1).err
    assert len(outside.done) == 1


def test_ticked_boxes_and_copies_from_before_do_not_decide_it_again(box, outside):
    card = prepared(box)
    box.write(card.path, card.item.note.text.replace("- [ ] Dismiss", "- [x] Dismiss") + "My own line.\n")
    work(box)
    dismissed = now(box, card)
    copy = box.read(dismissed.path)
    loom("loop", "reopen", card.id)
    box.write(dismissed.path, copy)
    box.write(card.path.replace("/pending/", "/approved/"), card.item.note.text.replace("[ ] Approve", "[x] Approve"))
    work(box)

    assert now(box, card).status == "pending" and outside.done == []
    assert "My own line." in now(box, card).item.note.text


@pytest.mark.parametrize("answer", [None, TimeoutError()], ids=["sent", "unknown"])
def test_a_dismissed_copy_from_a_backup_is_no_way_to_a_second_send(box, outside, answer):
    card = prepared(box)
    loom("loop", "dismiss", card.id)
    path = now(box, card).path
    backup = box.read(path)
    loom("loop", "reopen", card.id)
    outside.error = answer
    (box.vault().root / say_yes(box, card.id).path).unlink()
    box.write(path, backup)

    loom("loop", "reopen", card.id, status=0 if answer else 1)
    assert now(box, card).status == "dismissed" or now(box, card).payload is None


@pytest.mark.parametrize("is_noted", [True, False], ids=["in the card", "only in the log"])
def test_a_send_with_no_answer_comes_back_as_failed(box, outside, is_noted):
    card, outside.error = prepared(box), TimeoutError()
    say_yes(box, card.id)
    loom("loop", "done", card.id)
    if not is_noted:  # as an earlier release left it
        path = now(box, card).path
        box.write(path, box.read(path).replace(', "was_tried": true', ""))
        assert not now(box, card).was_tried

    reopened = loom_json("loop", "reopen", card.id)
    assert reopened["status"] == "failed" and "unknown" in reopened["result"]
    assert loom_json("loop", "run", card.id)["was_tried"]


def test_a_thread_never_has_two_open_cards_and_a_follow_up_lifts_its_own(box):
    clock, old = Clock(box), file_card(box)
    loom("loop", "dismiss", old.id)
    newer = file_card(box, version="2")
    assert "newer card" in loom("loop", "reopen", old.id, status=1).err

    signal = {"source": "gmail", "type": "email", "payload": {"from": "bo@example.org"}}
    facts = {"type": "todo", "title": "Hi", "why": "", "confidence": 1, "memory_refs": [], "suggested_action": ""}
    for thread in ("other", "t"):
        clock.tick("builder", minutes=5)
        last = Cards(clock.vault).file(thread=thread, version="3", signal=signal, **facts)[0]
    first, second = loom_json("loop", "inbox")["decisions"]
    assert (first["id"], first["followed_up"], second["followed_up"]) == (newer.id, last.followed_up, None)
    assert first["followed_up"] > second["created"] and "followed up" in loom("loop", "inbox").out


@pytest.mark.parametrize("closing", ["tick", "done", "dismiss"])
def test_a_reply_from_before_the_reopening_does_not_close_it_again(box, slack, closing):
    asked = slack.add(f"<@{ME}> Ready?")
    (card,) = tick(box.vault()).cards
    slack.add("Soon.", by=ME, thread=asked, ago=30)
    loom("loop", closing, *([] if closing == "tick" else [card.id]))
    assert now(box, card).closed_as == {"tick": "settled", "done": "marked done", "dismiss": ""}[closing]

    loom("loop", "reopen", card.id)
    assert tick(box.vault()).closed == [] and now(box, card).status == "pending"


def test_a_reply_after_the_reopening_closes_it(box, slack):
    asked = slack.add(f"<@{ME}> Ready?")
    (card,) = tick(box.vault()).cards
    loom("loop", "done", card.id)
    loom("loop", "reopen", card.id)
    slack.add("Yes.", by=ME, thread=asked, ago=0)

    assert tick(box.vault()).closed == [card.id]


def test_a_card_that_is_kept_open_is_settled_by_a_newer_mail_only(box):
    def arrives(**payload):
        mail = {"from": "ann@example.org", "thread_id": "t", "subject": "Lunch", **payload}
        signal_files.inject(box.vault(), json.dumps({"source": "mail", "type": "email", "payload": mail}).encode())
        return analyze(box.vault())

    (card,) = arrives(message_id="1", date="2020-01-01T10:00:00Z").cards
    assert arrives(message_id="2", date="2020-01-01T11:00:00Z", from_me=True).closed == [card.id]
    loom("loop", "reopen", card.id)
    assert arrives(message_id="1", date="2020-01-01T11:30:00Z", replied=True).closed == []
    assert arrives(message_id="3", date="2999-01-01T10:00:00Z", from_me=True).closed == [card.id]


def test_an_edit_is_reopened_with_clear_boxes_and_applied_once(box):
    box.write("Boiler.md", "May.\n")
    item = Proposals(box.vault()).file(Change("builder", "Mend #it", [Edit("Boiler.md", b"May.\n", b"[[June]].\n")]))
    box.write(item.path, item.note.text.replace("- [ ] Dismiss", "* [X] Dismiss, see [[Plan]]"))
    work(box)
    (path,) = box.notes_in("ops/proposals/dismissed")
    box.write(path, copy := box.read(path).replace("- [ ] Approve", "- [x] Approve"))

    assert "* [ ] Dismiss, see [[Plan]]" in box.read(loom_json("loop", "reopen", item.id)["path"])
    box.write(path, copy)
    work(box)
    assert [each.id for each in Proposals(box.vault()).pending()] == [item.id] and box.read("Boiler.md") == "May.\n"

    applied = loom_json("approve", item.id)
    assert box.read("Boiler.md") == "[[June]].\n"
    (box.vault().root / applied["path"]).unlink()
    box.write(path, copy)
    assert "carried out" in loom("loop", "reopen", item.id, status=1).err


def test_a_message_is_not_reopened_beside_the_same_one(box, slack):
    first = loom_json("send", "#general", "Tea?")["id"]
    loom("dismiss", first)
    assert loom_json("loop", "reopen", first)["status"] == "pending"
    loom("dismiss", first)
    second = loom_json("send", "#general", "Tea?")["id"]
    assert loom_json("approve", second)["closed_as"] == "sent"

    assert "proposed again" in loom("loop", "reopen", first, status=1).err
    assert "carried out" in loom("loop", "reopen", second, status=1).err
    assert len(slack.posted) == 1
