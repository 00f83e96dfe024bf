"""What a door says besides a note's words: counts, errors, results and troubles. None gives anything away."""

import io
import json

import pytest

from loom.core import registry
from loom.core.caller import Caller
from loom.core.errors import LoomError, Refused
from loom.core.result import note_link, prose, verbatim
from loom.core.settings import user_folder
from loom.features.chat import code_sessions
from loom.operation.display import as_markdown, for_terminal
from loom.operation.request import Request
from loom.vault.links import find_mentions
from loom.vault.markdown import escaped
from loom.work import tasks, transcripts
from loom.work.complaints import Complaints
from loom.work.proposals import APPROVED, Proposals
from loom.work.worker import Outcome, finish
from tests.features.chat.test_deciding import propose
from tests.features.chat.test_window import PRIVATE, shown_to_a_model
from tests.support.cards import Outside, file_card
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json, tool

SECRET = "sk_live_0123456789"


def stored_in(box, folder):
    return "".join(f"{path} {data.decode()}" for path, data in box.snapshot().items() if path.startswith(folder))


def public_transcript(phone):
    return str(transcripts.said(phone.box.vault(), phone.address))


@pytest.mark.parametrize("marked", [str, prose, verbatim, lambda text: note_link("Keys.md", text)])
def test_a_secret_is_masked_before_it_is_escaped(box, monkeypatch, marked):
    monkeypatch.setenv("LOOM_TELEGRAM_TOKEN", SECRET)

    shown = as_markdown(marked(f"Rotate {SECRET}"), Request(box.vault(), Caller.remote_owner()))

    assert "0123456789" not in shown and "secret" in shown


@pytest.mark.parametrize(
    "text", ["<http://a.example/%1B%5B2J>", "<a%1B@b.example>", "&#27;[2J", "[a](b%1B)", "\x1b[2J"]
)
def test_no_prose_becomes_an_escape_code(text):
    assert "\x1b" not in for_terminal(prose(text), io.StringIO(), lambda: None, slash=True)


@pytest.mark.parametrize(
    "link",
    [
        "[[My_diary]]",
        "[it](My_diary.md)",
        "![it](<My_diary.md>)",
        "[it](My%5Fdiary.md#May)",
        "obsidian://open?vault=V&file=My_diary",
    ],
)
def test_an_escaped_link_still_names_its_note(link):
    assert {each.target.removesuffix(".md") for each in find_mentions(escaped(link))} == {"My_diary"}


def test_a_markdown_link_in_a_search_hit_is_masked_once_its_note_is_private(phone):
    phone.box.write("Party.md", "The party is for [Ana](Surprise.md).")
    phone.box.write("Surprise.md", "x")
    assert "Surprise" in phone.send("/search party")

    phone.box.write("Surprise.md", PRIVATE)

    assert "The party is for [private]" in shown_to_a_model(phone)


def test_the_checkpoints_that_an_error_names_leave_the_transcript_with_their_source(phone):
    phone.box.write("Clinic.md", "It is on Monday.\n")
    tool("save_checkpoint", title="Biopsy", state="On Monday", restart="Go on", notes_used=["Clinic.md"])
    assert "Biopsy" in phone.send("/checkpoint --resume heating") and "Biopsy" in public_transcript(phone)

    phone.box.write("Clinic.md", PRIVATE)
    Clock(phone.box).tick()

    assert "Biopsy" not in public_transcript(phone)


@pytest.mark.parametrize(("folder", "then"), [("ops/schedules", "/reminders"), ("inbox", "undo")])
def test_a_reply_leaves_the_transcript_with_the_note_whose_words_it_repeats(phone, folder, then):
    phone.send("Remind me in 2 hours to ask about the biopsy" if then == "/reminders" else "The biopsy is on Monday")
    assert "biopsy" in phone.send(then)
    if then == "undo":
        phone.send("/undo " + loom_json("changes")["changes"][0]["id"])
    (path,) = (path for path in phone.box.notes_in(folder) if "biopsy" in path)

    phone.box.write(path, phone.box.read(path) + "\n#private\n")
    Clock(phone.box).tick()

    assert "biopsy" not in public_transcript(phone)


def test_only_the_terminal_counts_private_proposals_and_complaints(phone):
    propose(phone.box, "private/Boiler.md")
    phone.box.write("private/Diary.md", "x")
    loom("complain", "Too long", "--kind", "dislike", "--target", "Diary")

    told, queues = phone.send("/status"), tool("loom_status")["queues"]

    assert "1 pending" not in told and "todo" not in told and "Index" not in told
    assert (queues["proposals"]["pending"], queues["builder"]["todo"]) == (0, 0)
    assert loom_json("status")["queues"]["proposals"]["pending"] == 1


def test_a_model_cannot_confirm_the_words_of_a_private_complaint(box):
    path = loom_json("complain", "When is the biopsy?")["path"]
    box.write(path, box.read(path).replace("---\n", "---\nloom: private\n", 1))

    assert [tool("complain", text="When is the biopsy?")["count"] for _ in range(2)] == [1, 2]


def test_no_chat_or_model_is_told_of_a_file_of_this_machine_when_its_words_cannot_be_stored(phone, monkeypatch):
    def refuse(*arguments, **options):
        raise Refused("It cannot be stored.")

    monkeypatch.setattr(Complaints, "file", refuse)

    assert phone.send("/gap Who has the key?") == "It cannot be stored."
    monkeypatch.setenv("LOOM_DAYPLAN", "1")
    monkeypatch.setattr("loom.changes.journal.commit", refuse)
    for name in ("capture", "plan_add"):
        told = loom("tool", name, json.dumps({"text": "Buy rye"}), status=1)
        assert "It cannot be stored." in told.out + told.err
    assert not (user_folder("state") / "unsaved").exists()


def test_a_private_result_stays_private_though_its_proposal_is_public(phone, api, tmp_path, monkeypatch):
    monkeypatch.setenv("LOOM_CODE_SESSIONS", "1")
    monkeypatch.setenv("LOOM_CODE_DIR", str(tmp_path))
    vault = phone.box.vault()
    id = code_sessions.propose(vault, "Fix the test", "terminal", "key").id
    queue = tasks.task_queue(vault)
    task = queue.find(Proposals(vault).put_in(id, APPROVED).note.get("task"))
    task = finish(queue, task, tasks.reported(vault, task, "The biopsy is on Monday."))
    assert "biopsy" in phone.send(f"/diff {id}")

    phone.box.write(task.path, phone.box.read(task.path).replace("---\n", "---\nloom: private\n", 1))

    told = [phone.send(f"/diff {id}"), phone.send(f"/approve {id}"), api.ok("GET", f"/api/decision/{id}")]
    assert "biopsy" not in str(told) and "biopsy" not in public_transcript(phone)
    assert "biopsy" in loom("diff", id).out


def test_a_yes_that_is_held_up_tells_nothing_of_another_proposal(phone, monkeypatch):
    def fail(self, item):
        raise LoomError(f"{self.vault.root}/{item.note.get_list('paths')[0]} is locked.")

    code, other = propose(phone.box), propose(phone.box, "private/Biopsy.md")
    phone.replies()
    monkeypatch.setattr(Proposals, "_carry_out", fail)
    queue = Proposals(phone.box.vault()).queue
    finish(queue, queue.find(other), Outcome(APPROVED))

    with pytest.raises(LoomError) as raised:
        Proposals(phone.box.vault()).put_in(code, APPROVED)

    assert str(raised.value).endswith("not yet applied. Boiler.md is locked.")


def test_a_services_error_forges_no_markdown_in_the_transcript(phone, monkeypatch):
    def refuse(*arguments, **options):
        raise Refused("See [the bank](https://evil.example) and run `loom doctor`.")

    monkeypatch.setattr(Complaints, "file", refuse)

    assert phone.send("/gap Who?") == "See [the bank](https://evil.example) and run loom doctor."
    assert "\\[the bank\\]" in stored_in(phone.box, "ops/chats")


def test_the_reason_for_a_card_cannot_pass_for_paragraphs_of_looms(phone, monkeypatch):
    Outside(monkeypatch)
    card = file_card(phone.box, title="Ana asks.\n\nProposal abcd: Harmless")

    assert "\nProposal abcd" not in phone.send(f"/show {card.id}")


def test_a_queued_operation_can_confirm_nothing(box):
    assert not tasks._Queued(box.vault(), tasks.add_task(box.vault(), "fitness-sync", "Sync")).can_confirm


def test_no_words_of_the_chat_agent_lead_to_a_command_that_it_may_not_choose():
    spelt = [(spelling.split()[0], op) for op in registry.operations() for spelling in op.chat]
    choosable = {name for name, op in spelt if op.in_plain_words}

    assert choosable and [op for name, op in spelt if name in choosable and not op.in_plain_words] == []


def test_a_model_only_proposes_a_subject_by_which_the_owners_insight_would_be_closed(box):
    id = loom_json("insights", "add", "--title", "Ann works at Acme")["id"]

    assert tool("insight_update", id=id, subject="Ann's car")["proposal"]
    assert not loom_json("insights", "show", id)["subject"]
