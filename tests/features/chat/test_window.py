"""What the transcript keeps of a chat, and what a model is later shown of it."""

from loom.agent.session import Session
from loom.features.ask.history import shown_turns
from loom.features.chat.window import Window
from loom.work import transcripts
from tests.support.command_line import loom

PRIVATE = "---\nloom: private\n---\n"


def shown_to_a_model(phone):
    vault = phone.box.vault()
    with Session(vault, "chat").notes() as notes:
        return str(shown_turns(notes, Window(vault, phone.address).earlier()))


def test_a_private_note_that_a_command_saves_stays_out_of_the_transcript(phone):
    phone.send(f"/save {PRIVATE}The biopsy")

    assert [turn.text for turn in transcripts.said(phone.box.vault(), phone.address)] == ["(a private note)", "Saved."]


def test_no_caption_reminder_or_summary_outlives_its_note_turning_private(phone):
    phone.fake.say("The biopsy scan", files=[("Scan.txt", b"Nothing found.")])
    phone.replies()
    phone.send("Remind me in 2 hours to ask about the biopsy")
    phone.send("The biopsy is on Monday")
    for text in ("/reminders", "undo", "/status"):
        phone.send(text)
    for path in (*phone.box.notes_in("inbox"), *phone.box.notes_in("ops/schedules")):
        phone.box.write(path, PRIVATE)

    assert "/status" in shown_to_a_model(phone) and "biopsy" not in shown_to_a_model(phone)


def test_a_link_in_a_quote_reads_as_a_name_and_is_masked_once_private(phone):
    phone.box.write("Party.md", "The party is for [[Surprise|Ana]], see ![[Plan]] *soon*.")
    phone.box.write("Surprise.md", "x")

    assert "“The party is for Ana, see Plan *soon*.”" in phone.send("Who is the party for?")
    phone.box.write("Surprise.md", PRIVATE)
    assert "The party is for [private]" in shown_to_a_model(phone)


def test_new_starts_a_chat_afresh_and_the_transcript_keeps_all(phone):
    phone.box.write("Boiler.md", "The boiler was serviced in May.")
    phone.send("When was the boiler serviced?")
    assert "boiler" in shown_to_a_model(phone)

    assert phone.send("/new") == "The next question starts afresh."

    assert "boiler" not in shown_to_a_model(phone) and "no question yet" in phone.send("/gap")
    assert transcripts.said(phone.box.vault(), phone.address)[0].text == "When was the boiler serviced?"


def test_gap_files_the_last_question_of_this_chat_only(phone):
    phone.box.write("Boiler.md", "The boiler was serviced in May.")
    phone.send("Who serviced the boiler?")
    loom("retrieve", "When was the boiler serviced?")
    phone.fake.say("/gap")

    assert phone.replies("retrieve", "telegram")[0].startswith("Filed gap")
    assert phone.box.read(*phone.box.notes_in("builder-inbox/todo")).endswith("\nWho serviced the boiler?\n")


def test_an_answer_in_a_chat_does_not_tell_that_a_private_note_matches(phone):
    phone.box.write("Biopsy.md", f"{PRIVATE}The biopsy is on Monday.")
    phone.fake.say("/ask When is the biopsy?")

    assert phone.replies("retrieve", "telegram") == [
        "Your notes do not have this. Loom has noted the gap, and will send the answer once it is closed."
    ]
    assert "Private notes were left out" in loom("retrieve", "When is the biopsy?").out
