"""What the transcript keeps of a chat, and what a model is later shown of it."""

from loom.agent.session import Session
from loom.features.ask.history import shown_turns
from loom.features.chat.window import Window
from loom.work import transcripts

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
