"""A yes performs only the payload that it was given for, and only once."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import pytest

from loom.core.errors import Conflict, NothingDone, Refused
from loom.features.loop import messages
from loom.features.loop.cards import Cards
from loom.work.proposals import Proposals
from tests.support.cards import Outside, file_card, say_yes
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json
from tests.support.sandbox import LOOM


@pytest.fixture
def outside(box, monkeypatch):
    return Outside(monkeypatch)


def only_insight():
    (listed,) = loom_json("insights", "list")["insights"]
    return loom_json("insights", "show", listed["id"])


def now(box, card):
    return Cards(box.vault()).find(card.id)


def ticked(card):
    return card.item.note.text.replace("- [ ] Approve", "- [x] Approve")


def work(box):
    Clock(box).tick("builder", "tasks")


def tick(box, card):
    box.write(now(box, card).path, ticked(now(box, card)))
    work(box)


def move(box, card):
    path = now(box, card).path
    box.write(f"ops/proposals/approved/{path.rpartition('/')[2]}", box.read(path))
    (box.root / path).unlink()
    work(box)


ROUTES = [
    tick,
    move,
    lambda box, card: loom("approve", card.id),
    lambda box, card: loom("loop", "approve", card.id),
]


@pytest.mark.parametrize("approve", ROUTES)
def test_the_first_yes_prepares_and_the_second_performs(box, outside, approve):
    card = file_card(box, "rsvp", organizer="Ana <ana@example.org>")

    approve(box, card)
    ready = now(box, card)
    assert (ready.item.state, outside.done) == ("pending", []) and "- [ ] Approve" in ready.item.note.text
    approve(box, card)
    assert outside.done == [ready.payload]
    assert (now(box, card).status, now(box, card).result) == ("done", "It went out.")
    insight = only_insight()
    assert (insight["channels"], insight["people"], insight["source"]) == (["gcal"], ["Ana"], f"card {card.id}")

    assert "done already" in loom("approve", card.id, status=1).err
    move(box, card)
    assert len(outside.done) == 1 and now(box, card).status == "done"
    assert box.notes_in(".trash") == []


@pytest.mark.parametrize("replaces", [False, True])
@pytest.mark.parametrize("was", ["new", "another payload", "an older signal", "sent"])
def test_a_stale_ticked_copy_performs_nothing(box, outside, was, replaces):
    cards, old = Cards(box.vault()), file_card(box, "rsvp")
    old = old if was == "new" else cards.run(old.id)
    if was == "an older signal":
        file_card(box, "rsvp", version="2")
    newest = cards.run(old.id, response="declined" if was == "another payload" else "")
    newest = say_yes(box, old.id) if was == "sent" else newest
    if replaces:
        (box.root / newest.path).unlink()

    box.write(old.path, ticked(old))
    work(box)
    assert len(outside.done) == (was == "sent")
    assert len(box.notes_in("ops/proposals")) == 1 and box.notes_in("ops/proposals/approved") == []


def test_a_move_or_a_ticked_line_that_sync_replays_on_the_prepared_card_performs_nothing(box, outside):
    new = file_card(box, "rsvp")
    ready = Cards(box.vault()).run(new.id)

    box.write(ready.path, ready.item.note.text.replace("- [ ] Dismiss", "- [x] Approve: prepare it\n- [ ] Dismiss"))
    work(box)
    (box.root / now(box, new).path).rename(box.root / new.path.replace("pending", "approved"))
    work(box)
    assert outside.done == [] and "before this was prepared" in now(box, new).notice
    tick(box, new)
    assert len(outside.done) == 1


def test_a_newer_signal_cancels_a_yes_that_is_still_waiting(box, outside):
    cards = Cards(box.vault())
    ready = cards.run(file_card(box, "rsvp").id)
    box.write(ready.path, ticked(ready))
    Clock(box).tick("builder")

    file_card(box, "rsvp", version="2")
    work(box)
    assert cards.run(ready.id).payload == ready.payload
    with pytest.raises(Conflict):
        say_yes(box, ready.id, ready.seal)
    assert outside.done == []


def test_words_typed_in_the_note_are_shown_before_they_are_sent(box, outside):
    card = file_card(box)
    tick(box, card)
    assert "needs your words" in box.read(now(box, card).path)

    for words in ("Friday suits.\r\n", "Bring Bo.\r\n"):
        box.write(
            now(box, card).path, ("\ufeff" + ticked(now(box, card)).lstrip("\ufeff").replace("\n", "\r\n")) + words
        )
        work(box)
        assert outside.done == []
    tick(box, card)
    assert outside.done[0]["body"].split() == ["Friday", "suits.", "Bring", "Bo."]


def test_an_edited_payload_is_not_sent_and_the_edit_is_kept(box, outside):
    ready = Cards(box.vault()).run(file_card(box).id, text="Friday suits.")
    box.write(ready.path, ticked(ready).replace("Friday suits", "Monday suits"))

    work(box)
    assert outside.done == [] and "was edited" in now(box, ready).notice
    assert "Monday suits" in dict(now(box, ready).item.sections)["Your notes"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_what_the_owner_writes_elsewhere_in_a_card_stays_in_it_and_is_not_sent(box, outside, line_end):
    card, aside = file_card(box), "## Mine\n- [x] Ask Bo\n\n    first"
    text = ticked(card).replace("## Why", f"{aside}\n\n## Why").replace("Answer it.", "Answer it. Be kind.", 1)
    box.write(card.path, f"{text}Friday suits.\n".replace("\n", line_end))
    work(box)
    file_card(box, version="2")
    tick(box, card)
    tick(box, card)

    assert [action["body"] for action in outside.done] == ["Friday suits."] and box.notes_in(".trash") == []
    assert dict(now(box, card).item.sections)["Your notes"].strip() == f"Answer it. Be kind.\n\n{aside}"


def test_with_the_platform_missing_or_down_nothing_is_lost(box, monkeypatch):
    ready = Cards(box.vault()).run(file_card(box).id, text="Friday suits.")
    assert "loom connect mail" in loom("approve", ready.id, status=1).err

    outside = Outside(monkeypatch)
    outside.error = NothingDone("The server is down.")
    tick(box, ready)
    assert (now(box, ready).notice, now(box, ready).payload) == ("The server is down.", ready.payload)
    outside.error = None
    work(box)
    assert outside.done == []
    assert "It went out." in loom("approve", ready.id).out


@pytest.mark.parametrize("error", [TimeoutError("no answer"), KeyboardInterrupt()])
def test_an_action_that_was_cut_off_is_unknown_and_not_repeated(box, outside, error):
    cards = Cards(box.vault())
    ready, outside.error = cards.run(file_card(box, "rsvp").id), error
    with suppress(KeyboardInterrupt):
        say_yes(box, ready.id)

    outside.error = None
    work(box)
    assert "unknown" in loom("approve", ready.id, status=1).err and outside.done == []
    assert cards.run(ready.id).status == "pending"


def test_many_at_once_perform_it_once(box, outside):
    ready = Cards(box.vault()).run(file_card(box, "rsvp").id)

    def approve(_):
        with suppress(Refused, Conflict):
            say_yes(box, ready.id, ready.seal)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(approve, range(4)))
    assert len(outside.done) == 1


def test_a_todo_becomes_an_action_item(box):
    tick(box, card := file_card(box, "todo", title="Fix the crash"))

    insight = only_insight()
    assert (insight["title"], insight["type"], insight["people"]) == ("Fix the crash", "action_item", ["bo"])
    assert now(box, card).status == "done"


def test_away_from_home_a_yes_waits_for_home(box, outside, monkeypatch):
    ready = Cards(box.vault()).run(file_card(box, "rsvp").id)
    with monkeypatch.context() as away:
        away.setenv("LOOM_MACHINE", "laptop")
        assert loom_json("approve", ready.id)["state"] == "approved" and outside.done == []

    work(box)
    assert outside.done == [ready.payload]


def test_picking_shows_the_payload_before_it_offers_to_approve(box, outside):
    file_card(box)

    loom("loop", "inbox", "--pick", input=b"1\napprove\nwords\nGladly.\napprove\n")
    assert [action["body"] for action in outside.done] == ["Gladly."]


def test_approving_a_message_sends_it_with_no_worker(box, outside, monkeypatch):
    monkeypatch.setattr(messages, "connected", lambda settings: ["slack"])
    monkeypatch.setattr(messages, "open_platform", lambda name, settings: outside)
    action = {"platform": "slack", "action": "post", "channel": "C1", "text": "Hi"}
    id = Proposals(box.vault()).file_action("send", "Say hi", "", action, "Hi").id

    assert "It went out." in loom("approve", id).out
    work(box)
    assert outside.done == [action]


def by_a_host(card, text):
    loom("tool", "prepare_card", json.dumps({"id": card.id, "text": text}))


@pytest.mark.parametrize("approve", [["approve"], ["loop", "approve"]])
@pytest.mark.parametrize("show", [["loop", "run"], ["loop", "run", "--dry"], ["diff"], ["queue", "show"]], ids=" ".join)
def test_the_terminal_sends_only_what_it_showed_last(box, outside, show, approve):
    card = file_card(box)
    by_a_host(card, "No, not before Friday.")
    assert "No, not before Friday." in loom(*show, card.id).out
    by_a_host(card, "Yes, ship it today.")

    assert "Yes, ship it today." in loom(*approve, card.id, status=1).err and outside.done == []
    by_a_host(card, "Yes, and pay them.")
    assert "Yes, and pay them." in loom(*approve, card.id, status=1).err and outside.done == []
    loom(*approve, card.id)
    assert [action["body"] for action in outside.done] == ["Yes, and pay them."]


@pytest.mark.parametrize("listing", [["loop", "inbox"], ["proposals"]])
def test_a_yes_to_a_card_that_was_listed_as_unprepared_sends_nothing(box, outside, listing):
    card = file_card(box)
    loom(*listing)
    by_a_host(card, "Yes.")
    loom(*listing)
    assert "Yes." in loom("approve", card.id, status=1).err and outside.done == []


@pytest.mark.parametrize(
    ("history", "sent"),
    [(["A"], 1), (["A", "A"], 1), (["A", "B"], 0), (["A", "a newer signal", "A"], 0), (["a host"], 0)],
)
def test_a_terminal_that_showed_nothing_sends_only_the_first_payload_that_the_owner_asked_for(
    box, outside, history, sent
):
    card = file_card(box)
    for step in history:
        if step == "a newer signal":
            file_card(box, version="2")
        elif step == "a host":
            by_a_host(card, "Yes, ship it today.")
        else:
            Cards(box.vault()).run(card.id, text=step)
    loom("approve", card.id, status=0 if sent else 1)
    assert len(outside.done) == sent


def test_a_seal_needs_no_showing(box, outside):
    card = file_card(box)
    loom("loop", "run", card.id, "--text", "A")
    by_a_host(card, "B")
    loom("loop", "approve", card.id, "--seal", now(box, card).seal)
    assert [action["body"] for action in outside.done] == ["B"]


def test_what_a_script_is_shown_does_not_count_for_the_owners_window(box):
    card = file_card(box)
    owner, window = os.openpty()

    def in_the_window(*arguments):
        return subprocess.run([*LOOM, *arguments], stdin=window, capture_output=True, text=True)

    in_the_window("loop", "run", card.id, "--text", "No.")
    box.run("loop", "run", card.id, "--text", "Yes.")
    first, second = (in_the_window("approve", card.id).stderr for _ in range(2))
    os.close(owner)
    os.close(window)
    assert "has changed" in first and "not connected" in second


def tick_this_instant(box, card):
    box.write(now(box, card).path, ticked(now(box, card)), settled=False)
    work(box)


@pytest.mark.parametrize("approve", [tick_this_instant, move])
@pytest.mark.parametrize("was_prepared", [False, True])
def test_a_yes_in_obsidian_just_as_the_payload_changed_is_asked_again(box, outside, approve, was_prepared):
    card = file_card(box)
    if was_prepared:
        Cards(box.vault()).run(card.id, text="No.")
    by_a_host(card, "Yes.")

    approve(box, card)
    assert outside.done == [] and "changed just as" in now(box, card).notice
    approve(box, card)
    assert [action["body"] for action in outside.done] == ["Yes."]


def test_a_tick_after_time_to_read_counts_at_once(box, outside):
    card = file_card(box)
    by_a_host(card, "Yes.")
    later = Clock(box)
    later.now += timedelta(minutes=1)
    later.save(now(box, card).path, ticked(now(box, card)))
    later.tick("builder", "tasks")
    assert len(outside.done) == 1
