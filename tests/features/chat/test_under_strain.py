"""A chat with a long day behind it, or a disk that is full for a moment."""

import errno

import pytest

from loom.bus import events
from loom.bus.queue import Queue
from loom.changes import journal
from loom.features.chat.decision_prompts import Pusher
from loom.work import chats, outbox, transcripts
from loom.work.complaints import WAITING, Complaints


def counted(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(arguments) or real(*arguments))
    return calls


def test_a_thought_that_meets_a_full_disk_is_saved_later(phone, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    phone.fake.say("Buy beans")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(journal, "commit", full)
        phone.replies()
    assert (phone.replies(), phone.captures()) == (["Saved."], ["Buy beans\n"])


def test_a_question_with_no_model_does_not_read_the_days_turns(box, phone, monkeypatch):
    box.write("Beans.md", "The beans go in after the last frost.\n")
    reads = counted(monkeypatch, transcripts, "said")
    assert "last frost" in phone.send("When do the beans go in?")
    assert phone.address not in [channel for _, channel, *_ in reads]


def test_the_look_for_a_prompt_stops_at_the_first_unsent_message(box, phone, monkeypatch):
    vault = box.vault()
    Complaints(vault).queue.add("Who?", "Who tuned it?", {}, state=WAITING)
    for number in range(5):
        outbox.deliver(vault, phone.address, "Hello", str(number))
    reads = counted(monkeypatch, Queue, "read")
    Pusher(vault, "telegram").push(None)
    assert (len(reads), chats.outgoing(vault, phone.address).count("todo")) == (1, 5)


@pytest.mark.parametrize("ending", [b"", b"\n", b'\n{"torn'])
@pytest.mark.parametrize("type", ["", "chat.sent"])
def test_the_log_is_read_backwards_whatever_it_ends_in(box, ending, type):
    for number in range(3):
        events.record(box.vault(), "outbox", "chat.sent", number=number, text="chat.sent")
    log = box.root / "events.jsonl"
    log.write_bytes(log.read_bytes().rstrip().replace(b"\n", b"\n\n", 1) + ending)
    assert [event["number"] for event in events.newest_first(box.vault(), type=type)] == [2, 1, 0]
