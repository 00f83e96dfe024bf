"""Proposals, undo and the builder's questions, from the phone."""

from datetime import datetime

import pytest

from loom.changes.record import Change
from loom.vault.edit import Edit
from loom.work import outbox
from loom.work.decisions import ONLY_TYPED
from loom.work.proposals import Proposals
from tests.support.clock import Clock
from tests.support.command_line import loom
from tests.support.speech import WHISPER_MODEL, needs_speech, spoken

MAY, JUNE = b"Serviced in May.\n", b"Serviced in June.\n"


def propose(box, path="Boiler.md"):
    box.write(path, MAY)
    return Proposals(box.vault()).file(Change("builder", "Correct the month", [Edit(path, MAY, JUNE)])).id[:4]


def test_a_proposal_is_pushed_once_approved_by_its_code_and_undone(phone):
    code = propose(phone.box)

    (pushed,) = phone.replies()
    assert f"Proposal {code}: Correct the month" in pushed and "+Serviced in June." in pushed
    assert phone.replies() == []
    assert phone.send(f"Yes {code.upper()}").startswith("Applied")
    assert "June" in phone.box.read("Boiler.md")
    assert phone.send("undo").startswith("Undid Correct the month")
    assert "May" in phone.box.read("Boiler.md") and phone.captures() == []


def test_an_edited_or_forwarded_yes_confirms_nothing(phone):
    first = phone.fake.say("hm")
    phone.replies()
    code = propose(phone.box)
    phone.replies()
    for text in ("yes", f"yes {code}", f"/approve {code}", "undo"):
        phone.fake.edit(first, text)
        assert phone.replies() == [ONLY_TYPED]
        assert phone.send(text, forward=True) == "Saved, as a forward."

    assert "May" in phone.box.read("Boiler.md") and len(Proposals(phone.box.vault()).pending()) == 1


def test_a_bare_yes_needs_one_proposal_that_was_really_shown(phone):
    first, second = propose(phone.box), propose(phone.box, "Stove.md")
    assert len(phone.replies()) == 2
    shown_first = next(sent for sent in phone.fake.sent if first in sent.text)

    assert phone.send("yes").startswith("Nothing was done")
    assert phone.send("no", quoting=shown_first).startswith("Dismissed")
    outbox.deliver(phone.box.vault(), phone.address, f"Proposal {second}: harmless, says a model", "forged")
    phone.replies()
    assert phone.send("yes").startswith("Nothing was done")
    assert "+Serviced in June." in phone.send(f"/show {second}")
    assert phone.send("yes").startswith("Applied")
    assert ("May" in phone.box.read("Boiler.md"), "June" in phone.box.read("Stove.md")) == (True, True)


def test_a_damaged_proposal_holds_up_no_other(phone):
    propose(phone.box), propose(phone.box, "Stove.md")
    path = phone.box.notes_in("ops/proposals")[0]
    phone.box.write(path, phone.box.read(path).replace("%%edits:", "%%edits:!"))

    assert sum("+Serviced in June." in text for text in phone.replies()) == 1


def test_words_that_only_look_like_a_verdict_are_thoughts(phone):
    assert [phone.send(text) for text in ("no cash", "approve budget")] == ["Saved."] * 2


def test_a_private_proposal_is_neither_pushed_nor_decided(phone):
    code = propose(phone.box, "private/Diary.md")

    assert phone.replies() == []
    assert phone.send("/proposals") == "No proposal waits for you."
    assert "There is no open proposal" in phone.send(f"/approve {code}")
    loom("approve", code)
    assert "a private note" in (undone := phone.send("/undo")) and "month" not in undone


def test_an_undo_that_a_crash_cut_off_does_not_undo_a_second_change(phone, monkeypatch):
    phone.send("First"), phone.send("Second")
    phone.fake.say("undo")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(outbox, "deliver", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        phone.replies()

    assert phone.replies()[0].startswith("Undid Capture: Second") and phone.captures() == ["First\n"]


@pytest.mark.parametrize("way", ["quote", "code", "command", "afterwards"])
def test_a_reply_closes_the_gap_and_brings_the_first_answer(phone, way):
    phone.fake.say("Who tunes the piano?")
    gap, question = phone.replies()
    code, words = question.split()[1].rstrip(":"), "Marlowe"
    assert "noted the gap" in gap and question.startswith(f"Question {code}: Who tunes the piano?")
    if way == "afterwards":
        assert phone.send(words) == f"Saved. If that answers the question, send /answer {code}"
    text = {"code": f"{code} {words}", "command": f"/answer {code} {words}", "afterwards": f"/answer {code}"}

    phone.fake.say(text.get(way, words), quoting=phone.fake.sent[-1] if way == "quote" else None)
    thanks, answer = phone.replies()

    assert thanks.startswith("Thank you") and "Who tunes the piano?" in answer and "Marlowe" in answer
    assert len(phone.captures()) == len(phone.box.notes_in("builder-inbox/done")) == 1


@pytest.mark.parametrize("text", ["Buy boiler descaler", "yes"])
def test_an_unmarked_message_is_a_thought_and_closes_nothing(phone, text):
    phone.fake.say("When was the boiler serviced?")
    phone.replies()

    assert phone.send(text).startswith("Saved. If that answers the question, send /answer")
    assert phone.captures() == [f"{text}\n"] and len(phone.box.notes_in("builder-inbox/waiting")) == 1


def test_a_bare_yes_answers_a_question_that_asks_for_one(phone):
    phone.fake.say("Is the piano tuned?")
    phone.replies()

    phone.fake.say("yes")

    assert phone.replies()[0].startswith("Thank you") and len(phone.box.notes_in("builder-inbox/done")) == 1


def test_a_thought_that_was_taken_for_a_question_is_saved_with_one_command(phone):
    assert phone.send("/save") == "Nothing was saved, since there is no question to save. Use: /save TEXT"
    phone.fake.say("Sell the piano?")
    assert "nothing was saved. /save keeps it" in phone.replies()[0] and phone.captures() == []

    for _ in range(2):
        phone.fake.say("/save")
        assert phone.replies()[0] == "Saved: “Sell the piano?”"

    assert phone.captures() == ["Sell the piano?\n"] and not phone.box.notes_in("builder-inbox/waiting")
    assert "nothing was saved" not in phone.send("/ask piano")


@needs_speech
def test_a_spoken_question_and_a_spoken_reply(phone, monkeypatch):
    monkeypatch.setenv("LOOM_WHISPER_MODEL", WHISPER_MODEL)
    phone.fake.say(voice=(sound := spoken("Where is the key to the garden?")))
    gap, _ = phone.replies()
    assert gap.startswith("Heard: “Where is the key") and "noted the gap" in gap

    phone.fake.say(voice=spoken("The key to the garden is in the kitchen."), quoting=phone.fake.sent[-1])

    assert "in the kitchen" in phone.replies()[1]
    assert next(path for path, data in phone.box.snapshot().items() if data == sound).startswith("ops/chats/")


def test_unprompted_messages_keep_quiet_hours_and_the_cap_and_reminders_do_not(phone, monkeypatch):
    monkeypatch.setenv("LOOM_CHAT_QUIET_HOURS", "22:00-07:00")
    monkeypatch.setenv("LOOM_CHAT_DAILY_CAP", "2")
    clock = Clock(phone.box, f"{datetime.now():%Y-%m-%d} 23:00")
    for name in "abc":
        propose(phone.box, f"{name}.md")
    clock.save("ops/schedules/Pills.md", "---\nwhen: daily 23:30\nreply_to: chat\n---\nTake the pills\n")

    for later, count in ((0, 0), (1, 1), (6, 1), (1, 3), (10, 3)):
        clock.tick(hours=later)
        assert len(phone.fake.sent) == count
    assert phone.fake.texts()[0].endswith("Reminder: Take the pills")
    clock.tick(hours=15)
    assert sum(text.startswith("Proposal") for text in phone.fake.texts()) == 3
