"""The common requests, with no model."""

from datetime import datetime

import pytest

from loom.features.conversation.forms import readings
from tests.features.conversation.conftest import NOTES
from tests.support.command_line import loom, loom_json

NOW = datetime(2027, 1, 4, 9).astimezone()
LIST, FILM = "Lists/Shopping list.md", "Projects/Film.md"


@pytest.mark.parametrize(
    ("text", "step"),
    [
        ("Add milk to my shopping list.", {"do": "add", "text": "milk", "note": "my shopping list"}),
        ("can you put “go to gym” on the plan list?", {"do": "add", "text": "go to gym", "note": "the plan list"}),
        ("add salt, rice and oil to the list", {"do": "add", "text": "salt\nrice\noil", "note": "the list"}),
        ("add mac and cheese to the list", {"do": "add", "text": "mac and cheese", "note": "the list"}),
        ("add to today: saw a heron", {"do": "add", "text": "saw a heron", "note": "today"}),
        ("add socks to Oslo under Clothes", {"do": "add", "text": "socks", "note": "Oslo", "under": "Clothes"}),
        ("add a task to call Ann by friday", {"do": "task", "text": "call Ann", "due": "friday"}),
        ("todo: go by bike", {"do": "task", "text": "go by bike"}),
        ("mark the credits task as done", {"do": "done", "text": "the credits task"}),
        ("add a task to Film, mix by friday", {"do": "task", "text": "mix", "note": "Film", "due": "friday"}),
        ("tick it off", {"do": "done", "text": "same"}),
        ("push talk to Ann to next friday", {"do": "move", "text": "talk to Ann", "due": "next friday"}),
        ("set the rating of Dune to 7", {"do": "set", "text": "7", "note": "Dune", "key": "rating"}),
        ("whats due tomorrow?", {"do": "tasks", "due": "tomorrow"}),
        ("set a reminder for 9am to stretch", {"do": "command", "text": "9am to stretch", "key": "remind"}),
        ("save that to Dune under Notes", {"do": "keep", "note": "Dune", "under": "Notes"}),
        ("stick that in Dune under a heading Drafts", {"do": "keep", "note": "Dune", "under": "Drafts"}),
        ("log: the hall is cold", {"do": "add", "text": "the hall is cold", "note": "today"}),
        ("oops. undo that, wrong list", {"do": "undo"}),
        ("ok thanks!", {"do": "acknowledge", "text": "You're welcome."}),
    ],
)
def test_a_request_is_read(text, step):
    assert readings(text, NOW, has_model=False)[0].as_json() == step


@pytest.mark.parametrize(
    "text",
    [
        "put the bins on the street",
        "Thanks to Ann, the boiler works",
        "Mark said that the film is nearly ready",
        "move to Oslo one day",
        "what is due diligence?",
        "great talk on herons",
        "to do good is hard",
        "keep it simple",
        "put those on my shopping list",
    ],
)
def test_other_words_are_no_request(text):
    assert readings(text, NOW, has_model=False) == []


def test_the_owners_words_are_added_unmarked_and_undo_takes_them_back(box, say):
    reply = say("add Oat milk to my shopping list")

    assert box.read(LIST) == "- bread\n- tea\n- Oat milk\n" and "Oat milk" in reply and "Shopping list" in reply
    assert "welcome" in say("thanks") and not box.notes_in("inbox")
    assert "Undid" in say("take that back") and box.read(LIST) == NOTES[LIST]


def test_tasks_are_listed_ticked_by_place_and_moved(box, say):
    listed = say("what are my tasks?")
    assert listed.index("credits") < listed.index("studio")

    say("tick off the second one")
    say("move the credits task to 2027-03-05")

    assert "- [ ] Finish the credits 📅 2027-03-05\n- [x] Book the studio" in box.read(FILM)


@pytest.mark.parametrize("choice", ["2", "the second one", "rome"])
def test_an_unclear_target_gets_a_question(box, say, choice):
    question = say("add socks to my packing list")
    assert "Oslo" in question and "Rome" in question and "socks" not in box.read("Trips/Rome packing.md")

    say(choice)

    assert box.read("Trips/Rome packing.md") == "- hat\n- socks\n" and box.read("Trips/Oslo packing.md") == "- boots\n"


def test_a_thought_after_a_question_back_is_only_a_thought(box, say):
    say("add socks to my packing list")
    say("Rome is lovely in May")

    assert "Rome is lovely in May\n" in map(box.read, box.notes_in("inbox"))
    assert box.read("Trips/Rome packing.md") == "- hat\n"


@pytest.mark.parametrize(("reply", "is_made"), [("yes", True), ("no", False)])
def test_a_missing_list_is_made_only_after_a_yes(box, say, reply, is_made):
    assert "Reading list" in say("add Emma to my reading list") and not (box.root / "Reading list.md").exists()

    say(reply)

    assert (box.root / "Reading list.md").exists() is is_made and not box.notes_in("inbox")


@pytest.mark.parametrize(
    "text", ["add more salt to the stew", "mark the zebra task done", "maybe paint the hall green?", "draft a toast"]
)
def test_in_doubt_it_is_saved_and_the_reply_says_so(box, say, text):
    reply = say(text)

    assert [box.read(path) for path in box.notes_in("inbox")] == [f"{text}\n"]
    assert "Saved" in reply or "Captured" in reply


def test_piped_or_forwarded_words_change_no_note(box, phone):
    assert loom_json(input=b"add poison to my shopping list")["action"] == "captured"
    assert phone.send("add poison to my shopping list", forward=True) == "Saved, as a forward."
    assert box.read(LIST) == NOTES[LIST]


def test_only_the_terminal_reaches_a_private_note(box, phone):
    box.write("Private/Gift list.md", "- scarf\n")

    assert "Private" not in phone.send("add ring to my gift list")
    loom("add kite to my gift list")

    assert box.read("Private/Gift list.md") == "- scarf\n- kite\n"
    assert [path for path, data in box.snapshot().items() if b"kite" in data and "private/" not in path.lower()] == []


def test_undo_after_a_reminder_cancels_it_and_then_goes_on_to_the_change_before(box, say):
    say("add milk to my shopping list")
    say("remind me tomorrow at 9 to call the bank")

    assert "Cancelled: call the bank" in say("take that back")
    assert "milk" in box.read(LIST) and not [job for job in loom_json("jobs")["jobs"] if job["kind"] == "reminder"]
    say("take that back")
    assert box.read(LIST) == NOTES[LIST]


def test_undo_passes_over_what_a_worker_has_done_since_but_not_over_a_command(box, say):
    say("add milk to my shopping list")
    box.write("Diary.md", "@loom When was the boiler serviced?\n")
    loom("worker", "retrieve")
    loom("set", "Dune", "rating", "9")

    say("take that back")
    assert "rating: 6" in box.read("Books/Dune.md") and "milk" in box.read(LIST)
    say("take that back")
    assert box.read(LIST) == NOTES[LIST] and "[!loom]" in box.read("Diary.md")


def test_words_that_a_note_cannot_take_are_saved(box, say):
    (box.root / LIST).write_bytes("- café\n".encode("cp1252"))

    say("add 豆腐 to my shopping list")

    assert ["豆腐" in box.read(path) for path in box.notes_in("inbox")] == [True]


@pytest.mark.parametrize(
    "when", ["tommorow at 9", "on wendesday at 9", "two days before the trip at 9", "at 9 after Ann"]
)
def test_a_reminder_whose_time_is_only_partly_understood_is_not_set(box, say, when):
    assert "No reminder is set" in say(f"remind me {when} to pack") and not box.notes_in("ops/schedules")


def test_a_deed_is_saved_and_its_task_ticked_only_after_a_yes(box, phone):
    say = phone.send
    assert "Book the studio" not in say("Booked the ferry")
    assert "Book the studio" in say("Booked the studio") and box.read(FILM) == NOTES[FILM]

    say("yes")

    assert "[x] Book the studio" in box.read(FILM) and len(box.notes_in("inbox")) == 2


@pytest.mark.parametrize(
    "text", ["mark the credits as not done", "check the studio is off", "Check the studio is off?"]
)
def test_a_sentence_that_only_looks_like_a_tick_ticks_nothing(box, say, text):
    say(text)
    assert box.read(FILM) == NOTES[FILM]


@pytest.mark.parametrize("words", ["buy a present for May", "call mum on Sunday at 5pm"])
def test_a_task_keeps_the_words_that_are_no_day(words):
    assert readings(f"add a task to {words}", NOW, has_model=False)[0].as_json() == {"do": "task", "text": words}


@pytest.mark.parametrize(
    "text",
    [
        "keep it to yourself but Ann is expecting",
        "put it in the diary that Ann is expecting",
        "send me reminders less often, Ann is expecting",
        "scratch that, Ann is expecting",
        "add eggs to my shopping list and expecting to my shopping list",
    ],
)
def test_a_message_that_only_looks_like_a_request_is_saved(box, say, text):
    say(text)
    assert [box.read(path) for path in box.notes_in("inbox")] == [f"{text}\n"] and box.read(LIST) == NOTES[LIST]


def test_no_ends_an_offer(box, phone):
    for text in ("Booked the studio", "no", "ok", "add socks to packing", "never mind", "Rome"):
        phone.send(text)

    assert {path: box.read(path) for path in NOTES} == NOTES


def test_words_that_wait_for_a_choice_are_saved_when_the_owner_goes_on(box, say):
    say("add socks to packing")

    assert "saved that as a thought" in say("add milk to my shopping list")

    assert [box.read(path) for path in box.notes_in("inbox")] == ["add socks to packing\n"]


def test_words_for_a_private_note_are_saved_in_private(box, phone):
    box.write("Private/Diary.md", "Dear diary\n")

    assert "There is no note" in phone.send("add to Diary: the quokka is ill")

    holding = [path for path, data in box.snapshot().items() if b"quokka" in data]
    assert holding and all("private/" in path.lower() for path in holding)


def test_undo_takes_nothing_older_back_after_a_message_that_changed_nothing(box, say):
    say("add milk to my shopping list")
    say("set the rating of Dune to 6")

    say("undo that")
    assert "milk" in box.read(LIST)
    say("undo that")
    assert box.read(LIST) == NOTES[LIST]
