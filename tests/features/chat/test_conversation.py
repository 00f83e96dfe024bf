"""Saving, asking and requests, from the phone."""

import json
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loom.core.settings import user_folder
from loom.features.chat import listener, sender
from loom.work import outbox
from tests.support.command_line import loom
from tests.support.model import HttpError, answer, plan, say
from tests.support.samples import docx, pdf, zipped
from tests.support.site import Site, article


def test_documents_and_a_zip_become_one_capture_that_answers_questions(phone):
    sent = [
        ("Lease.pdf", pdf("The deposit is held by Marlowe.")),
        ("More.zip", zipped({"a.docx": docx("Bees swarm.")})),
    ]
    phone.fake.say("From the agent", files=sent)

    assert phone.replies(seconds=3) == ["Got 2 files. Loom is reading them.", "Saved Lease, More."]
    (capture,) = phone.captures()
    assert "From the agent" in capture and "Lease.pdf" in capture and "More.zip" in capture
    assert "Lease, Page 1" in phone.send("Who holds the deposit?")
    assert not list((phone.box.root / "ops/queues/chat-in/files").iterdir())


def test_a_caption_that_asks_is_answered_once_the_file_is_read(phone):
    phone.fake.say("Who holds the deposit?", files=[("../../Lease.txt", b"The deposit is held by Marlowe.")])

    assert "held by Marlowe" in phone.replies()[-1]


def test_a_file_that_never_comes_holds_up_the_chat_only_for_a_while(phone, monkeypatch):
    phone.fake.fault = lambda request: 500 if "/file/" in request.path else None
    phone.fake.say("The receipt", files=[("Receipt.txt", b"12")])
    loom("telegram", "--poll", status=1)
    monkeypatch.setattr(listener, "FILE_PATIENCE_SECONDS", 0)

    assert "Receipt.txt could not be fetched" in phone.replies()[0] and phone.captures() == ["The receipt\n"]


def test_a_link_is_saved_at_once_and_read_later(phone, monkeypatch):
    monkeypatch.setenv("LOOM_FETCH_PRIVATE_ADDRESSES", "1")
    site = Site()
    address = site.put("/bees", article("On bees", "A swarm leaves the hive in May."))
    phone.fake.say(f"Read this: {address}.")

    assert phone.replies("retrieve", "telegram") == ["Saved. Loom is reading the link."] and site.requests == []
    assert phone.replies() == ["Clipped as On bees."] and phone.captures() == []
    phone.send(f"Click {site.url}/unsubscribe", forward=True)
    assert site.requests == ["/bees"]
    site.close()


def test_a_forward_is_kept_as_someone_elses_words(phone):
    phone.send("/undo #tag [[Boiler]] ![](https://example.com/a.png)?", forward=True)

    assert phone.captures() == [
        "---\nvia: forward\n---\n> /undo \\#tag \\[\\[Boiler]] [image](https://example.com/a.png)?\n"
    ]


def test_an_edit_is_added_to_its_capture(phone):
    first = phone.fake.say("Dentist on Monday")
    phone.replies()
    phone.fake.edit(first, "Dentist on Tuesday")
    phone.replies()

    assert phone.captures() == ["Dentist on Monday\n\nEdited: Dentist on Tuesday\n"]


@pytest.mark.parametrize(
    "name",
    ["Diary", "Marked", "scan.pdf", ".obsidian/app.json", "../outside.txt", "out.txt", "events.jsonl", "ops/Vault"],
)
def test_a_private_hidden_or_outside_file_is_as_if_absent(phone, name):
    box = phone.box
    box.write("private/Diary.md", "![[scan.pdf]]"), box.write("Marked.md", "---\nloom: private\n---\n")
    box.write("scan.pdf", "x"), box.write(".obsidian/app.json", "{}")
    (box.root / "out.txt").symlink_to(box.write("../outside.txt", "x"))

    assert phone.send(f"/file {name}").startswith("Your vault has no file")
    assert not any(sent.file for sent in phone.fake.sent)


def test_a_note_goes_without_its_private_links_and_two_of_a_name_are_a_question(phone):
    phone.box.write("private/Surprise.md", "x"), phone.box.write("a/Plan.md", "See [[Surprise]].")
    phone.box.write("b/Plan.md", "Other")

    assert phone.send("/file plan") == "Which one?\n/file a/Plan.md\n/file b/Plan.md"
    phone.send("/file a/Plan.md")
    assert [sent.data for sent in phone.fake.sent if sent.file] == [b"See [private]."]


def test_a_reply_that_waited_is_withheld_if_its_note_turned_private(phone):
    phone.box.write("Safe.md", "The safe opens with 417.")
    phone.fake.say("What opens the safe?")
    phone.replies("retrieve")
    phone.box.write("Safe.md", "---\nloom: private\n---\nThe safe opens with 417.")

    assert "withheld" in (reply := phone.replies()[0]) and "417" not in reply


def test_a_reminder_in_plain_words_comes_back_to_its_chat(phone):
    assert "call the bank" in phone.send("Remind me in 2 hours to call the bank", where="listed")
    code = re.search(r"/cancel (\w+)", phone.send("/remind in 1 hour to stretch"))[1]
    assert phone.send(f"/cancel {code}") == "Cancelled: stretch"
    assert "No reminder is set" in phone.send("Remind me to buy lemons")

    assert phone.replies(minutes=110) == []
    assert phone.replies("telegram", minutes=122) == ["Reminder: call the bank"]  # with the tasks worker busy
    assert phone.fake.sent[-1].chat == phone.fake.listed_chat


def test_commands_explain_themselves(phone):
    assert "/remind WHEN WHAT" in phone.send("/start")
    assert phone.send("/serch x") == "There is no /serch. Did you mean /search?"
    assert phone.send("/ask") == "Use: /ask QUESTION"
    assert "waits until there is one" in phone.send("/research bees")
    assert re.search("Tasks: +1 todo", phone.send("/status"))
    assert "LOOM_CODE_SESSIONS" in (refusal := phone.send("/code fix it")) and "Remote code execution" in refusal


def test_nothing_is_sent_to_a_chat_that_is_not_listed(phone):
    outbox.deliver(phone.box.vault(), "telegram:999", "For a stranger", "key")

    assert phone.replies() == [] and len(phone.box.notes_in("ops/queues/to-telegram/failed")) == 1


def test_an_idle_chat_writes_nothing_and_needs_nothing_outside_the_vault(phone):
    phone.send("A thought")
    before = phone.box.snapshot()
    for kind in ("state", "cache"):
        shutil.rmtree(user_folder(kind), ignore_errors=True)

    assert phone.replies() == [] and phone.box.snapshot() == before


def test_a_follow_up_sees_the_window_but_not_what_has_turned_private(phone, model):
    phone.box.write("Boiler.md", "Serviced in May by Marlowe."), phone.box.write("Safe.md", "It opens with 417.")
    model.script(
        answer("With 417.", "Safe.md", "It opens with 417."),
        answer("In May.", "Boiler.md", "Serviced in May"),
        answer("Marlowe.", "Boiler.md", "by Marlowe."),
    )
    phone.send("What opens the safe?")
    assert phone.send("When was the boiler serviced?").startswith("In May.\n\n“Serviced in May”\n— Boiler\n\n")
    phone.box.write("Safe.md", "---\nloom: private\n---\nIt opens with 417.")

    assert phone.send("And by whom?").startswith("Marlowe.")
    turns = json.loads(model.requests[-1].prompt[model.requests[-1].prompt.index('{"today') :])["earlier_turns"]
    assert [turn["question"] for turn in turns] == ["When was the boiler serviced?"]


def test_a_model_may_pick_a_command_but_never_approve_or_speak_unchecked(phone, model):
    phone.box.write("Papers/Tenancy.pdf", pdf("x"))
    commands = [{"key": "approve", "text": "abcd"}, {"key": "file", "text": "Papers/Tenancy.pdf"}]
    model.planner = lambda request: plan({"do": "command", **commands.pop(0)}) if commands else HttpError(529)
    model.script(say("INVENTED"))

    assert phone.send("Could you send me what I signed for the flat?") == "Tenancy.pdf"
    assert "is one of" in model.plans[1].results[0]
    assert "INVENTED" not in phone.send("When is the rent due?")
    phone.fake.say("Find a plumber")
    assert phone.replies("retrieve", "telegram")[0].startswith("Saved. Loom could not act on it.")


def test_markdown_reads_as_plain_text_and_a_payload_stays_exact():
    text = "## Plan\n- **a\\_b** [[x/Note|label]] [[x/Other]] [site](https://e.org/a_b) `c*d`\n\n"
    text += "```\n- **as** [[is]]\n```\n"

    assert sender.as_plain_text(text) == "Plan\n• a_b label Other site (https://e.org/a_b) c*d\n\n- **as** [[is]]"


@given(st.text("ab 😀\n.", max_size=200), st.integers(2, 30))
def test_pieces_fit_and_lose_nothing(text, longest):
    def units(piece):
        return len(piece.encode("utf-16-le")) // 2

    pieces = list(sender.split_to_fit(text, longest, units))

    assert all(0 < units(piece) <= longest for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


def test_a_date_that_cannot_be_right_counts_as_now(phone):
    phone.send("Remind me in 2 hours to call the bank", date=1_700_000_000)

    assert phone.replies(minutes=122) == ["Reminder: call the bank"]


def test_the_agent_command_is_listed_only_when_it_is_on(phone, monkeypatch):
    assert "/agent" not in phone.send("/help") and "LOOM_FULL_AGENT" in phone.send("/agent list my files")
    monkeypatch.setenv("LOOM_FULL_AGENT", "1")
    assert "/agent REQUEST" in phone.send("/help")


def test_words_after_a_command_that_only_shows_something_do_no_harm(phone, monkeypatch):
    monkeypatch.setenv("LOOM_FITNESS", "1")

    assert phone.send("/start from-a-link") == phone.send("/help me") == phone.send("/help")
    assert phone.send("/proposals please") == "No proposal waits for you."
    assert phone.send("/new Who fitted it?") == "Use: /new"
    assert phone.send("/fitness week 2020-01-06") == "Use: /fitness week"
    assert phone.send("/fitness juggle") == "Use: /fitness or /fitness sync or /fitness week or /fitness plan"


def test_a_wrong_id_is_answered_with_the_command_that_lists_them_here(phone):
    assert phone.send("/approve zzzz") == "There is no open proposal 'zzzz'. /proposals lists them."
    assert phone.send("/undo zzzz") == "There is no change 'zzzz'. /changes lists them."
    assert phone.send("/show zzzz").endswith("/changes or /proposals lists them.")
    assert "`loom proposals` lists them" in loom("approve", "zzzz", status=1).err
    assert "`loom changes` lists them" in loom("undo", "zzzz", status=1).err


def test_search_and_status_are_laid_out_for_a_phone(phone):
    phone.box.write("Boiler.md", "The boiler is under the [[Roof]].\n")
    phone.box.write("Roof.md", "It leaks over the boiler.\n")

    hits = phone.send("/search boiler").split("\n\n")
    assert hits == ["Boiler\nThe boiler is under the Roof.", "Roof\nIt leaks over the boiler."]
    status = phone.send("/status")
    assert "Model: none" in status and "  " not in status and "Chat-in" not in status


def test_a_queued_command_that_is_refused_says_why_and_leaves_no_failed_task(phone, monkeypatch):
    monkeypatch.setenv("LOOM_FITNESS", "1")
    phone.fake.say("/fitness sync")

    assert phone.replies()[-1].startswith("Neither Oura nor Strava is connected.")
    assert not phone.box.notes_in("ops/queues/tasks/failed")
