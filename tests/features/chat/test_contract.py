"""What every chat service must do alike."""

import logging

import pytest

from loom.core.settings.fields import all_fields
from loom.core.settings.values import CHAT_SWITCHES
from loom.features.chat.channels import open_channel
from loom.features.chat.echoes import MARK
from loom.work import outbox, transcripts
from loom.work.schedules import Schedules
from tests.support.chat.fake import LISTED, STRANGER, UNLISTED
from tests.support.command_line import loom, loom_json
from tests.support.samples import pdf, picture, saved
from tests.support.sandbox import eventually


def once(fault, when):
    faults = [fault]
    return lambda request: faults.pop() if faults and when(request) else None


def test_a_thought_is_saved_and_a_question_answered_in_order(any_phone):
    phone = any_phone
    for text in ("The ladder is with the neighbours 🪜", "Who has the ladder?", "Rain again", "Rain again"):
        phone.fake.say(text)

    saved_it, answer, *rest = phone.replies()

    assert (saved_it, rest) == ("Saved.", ["Saved.", "Saved."])
    assert "“The ladder is with the neighbours 🪜”" in answer and "[[" not in answer
    assert sorted(phone.captures()) == ["Rain again\n", "Rain again\n", "The ladder is with the neighbours 🪜\n"]
    assert phone.replies() == [] == phone.box.notes_in("ops/queues")


def test_only_listed_senders_in_listed_chats_get_in(any_phone):
    phone, fake = any_phone, any_phone.fake
    fake.say("STRANGE direct", by=STRANGER)
    fake.say("STRANGE in the group", by=STRANGER, where=LISTED, files=[("STRANGE.txt", b"STRANGE")])
    fake.say("STRANGE elsewhere?", where=UNLISTED)
    fake.say("In the listed group", where=LISTED)

    assert phone.replies() == ["Saved."]
    assert fake.sent[0].chat == fake.listed_chat
    everything = [file.read_bytes() for file in phone.box.root.parent.rglob("*") if file.is_file()]
    assert not any(b"STRANGE " in data for data in everything)


def test_an_empty_list_admits_nobody_and_list_chats_helps_to_fill_it(any_phone, monkeypatch):
    phone, name = any_phone, any_phone.fake.name
    monkeypatch.delenv(f"LOOM_{name.upper()}_ALLOW")
    phone.fake.say("Hello")
    phone.fake.say("Hello", where=LISTED)

    assert phone.replies() == [] == phone.captures()
    assert phone.fake.owner_chat in [chat["id"] for chat in loom_json(name, "--list-chats")["chats"]]
    assert "nobody is admitted" in loom(name, "--check").out


def test_files_are_stored_and_an_album_is_one_capture(any_phone):
    phone = any_phone
    photos = [(f"{size}.jpg", saved(picture(size=(size, size)), "JPEG")) for size in (8, 9, 10)]
    phone.fake.say("From the trip", files=photos)

    assert phone.replies("retrieve", phone.fake.name, seconds=3) == ["Got 3 files. Loom is reading them."]
    (task,) = phone.box.notes_in("ops/queues/tasks")
    assert "From the trip" in phone.box.read(task)
    assert {data for _, data in photos} <= set(phone.box.snapshot().values())


def test_a_file_that_is_too_big_gets_a_reply_and_keeps_nothing_waiting(any_phone):
    any_phone.fake.say_too_big("Film.mp4")
    any_phone.fake.say("Next")

    too_big, after = any_phone.replies(seconds=3)

    assert "Film.mp4 is too big" in too_big and after == "Saved."


def test_a_vault_file_is_sent_and_does_not_come_back_in(any_phone):
    any_phone.box.write("Papers/Lease.pdf", data := pdf("The deposit"))

    assert any_phone.send("send me the lease") == "Lease.pdf"
    assert [(sent.file, sent.data) for sent in any_phone.fake.sent if sent.file] == [("Lease.pdf", data)]
    assert any_phone.replies(seconds=3) == [] == any_phone.captures()


def test_a_long_reply_is_split_within_the_limit_and_loses_no_word(any_phone):
    words = [f"😀word{number}" for number in range(9000)]
    with open_channel(any_phone.fake.name, any_phone.box.vault().settings) as channel:
        longest = channel.longest_text
    words = words[: longest // 4]
    outbox.deliver(any_phone.box.vault(), any_phone.address, " ".join(words), "long")

    parts = any_phone.replies()

    assert len(parts) > 1 and " ".join(parts).split() == words
    assert any_phone.replies() == []


@pytest.mark.parametrize("status", [429, 502])
def test_an_outage_delays_replies_in_order_and_never_drops_one(any_phone, status):
    phone, fake = any_phone, any_phone.fake
    for text in ("first", "second"):
        outbox.deliver(phone.box.vault(), phone.address, text, text)
    fake.fault = lambda request: status if fake.is_send(request) else None

    for hours in range(7):
        assert phone.replies(fake.name, hours=hours) == []
    fake.fault = lambda request: None

    assert phone.replies(fake.name, hours=8) == ["first", "second"]


def test_a_send_whose_answer_is_lost_is_repeated_only_where_the_service_cannot_tell(any_phone):
    phone, fake = any_phone, any_phone.fake
    fake.fault = once("lost", fake.is_send)
    fake.say("A thought")

    replies = phone.replies() + phone.replies(seconds=5)

    assert replies == ["Saved."] * (2 if fake.name == "telegram" else 1)
    assert phone.replies(seconds=10) == [] and phone.captures() == ["A thought\n"]


def test_a_crash_before_the_cursor_moves_captures_nothing_twice(any_phone):
    phone, fake = any_phone, any_phone.fake
    cursor = phone.box.root / f"ops/queues/chat-in/{fake.name}.json"
    before = cursor.read_bytes() if cursor.exists() else b"{}"
    fake.say("Only once")
    polls = len(fake.requests)
    # Telegram forgets a message at the next poll, which a listener that crashed would not have made.
    fake.fault = lambda request: 500 if fake.name == "telegram" and len(fake.requests) > polls + 1 else None
    loom(fake.name, "--poll", status=None)
    fake.fault = lambda request: None
    loom("worker", "retrieve")
    cursor.write_bytes(before)

    assert phone.replies() == ["Saved."] and phone.captures() == ["Only once\n"]


def test_no_secret_is_stored_sent_logged_or_printed(any_phone, caplog, monkeypatch):
    phone, fake = any_phone, any_phone.fake
    caplog.set_level(logging.INFO)
    phone.box.write("Keys.md", f"The bot key is {fake.secret} now.")
    assert "The bot key is" in phone.send("What is the bot key?")
    phone.send(f"Keep {fake.secret}")
    fake.fault = lambda request: 500
    down = loom(fake.name, "--poll", status=1)
    fake.fault = lambda request: None
    monkeypatch.setenv(all_fields()[CHAT_SWITCHES[fake.name]].variable, "123456:wrong-secret")
    refused = loom(fake.name, "--check", status=1)

    stored = [data.decode() for path, data in phone.box.snapshot().items() if path != "Keys.md"]
    assert not any(fake.secret in text for text in (*stored, *fake.texts(), down.err, caplog.text))
    assert all_fields()[CHAT_SWITCHES[fake.name]].variable in refused.err and "wrong-secret" not in refused.err


def test_the_doctor_probes_it_and_it_gets_a_unit(any_phone, tmp_path):
    name = any_phone.fake.name

    assert loom_json(name, "--check")["ok"]
    assert "answers, and Loom is" in loom("doctor", status=None).out
    loom("service", "install", "--dir", tmp_path / "units")
    assert f"{name} --watch" in (tmp_path / "units" / f"loom-{name}.service").read_text()
    assert "read-only" in loom("--read-only", name, "--poll", status=1).err


def test_watching_replies_with_no_further_command(any_phone):
    phone = any_phone
    listener = phone.box.start(phone.fake.name, "--watch")
    phone.box.start("worker", "retrieve", "--watch")
    phone.fake.say("While watching")

    assert eventually(phone.fake.texts)[0].endswith("Saved.")
    assert phone.poll()["stored"] == 0
    listener.terminate()
    assert listener.wait(60) == 0 and phone.captures() == ["While watching\n"]


@pytest.mark.parametrize("name", ["whatsapp", "imessage"])
def test_in_a_chat_with_oneself_the_owner_is_heard_and_loom_is_not(connect, name):
    phone = connect(name)
    phone.fake.write_to_friend("What is the alarm code?")

    assert phone.send("First") == "Saved."
    assert phone.send("Saved.") == "Saved."
    assert phone.send(f"{MARK}A thread to pick up") == "Saved."
    assert phone.replies() == [] and len(phone.captures()) == 3


def test_one_reply_that_always_fails_lets_the_rest_by_and_is_not_dropped(any_phone):
    phone, fake = any_phone, any_phone.fake
    for text in ("Cursed", "Next"):
        outbox.deliver(phone.box.vault(), phone.address, text, text)
    fake.fault = lambda request: 500 if fake.is_send(request) and b"Cursed" in request.body else None

    assert [phone.replies(fake.name, minutes=2 * tries) for tries in range(11)] == [[]] * 10 + [["Next"]]
    fake.fault = lambda request: None
    assert phone.replies(fake.name, hours=1) == ["Cursed"]


@pytest.mark.parametrize("name", ["whatsapp", "imessage"])
def test_a_chat_has_one_transcript_however_it_is_spelt(connect, monkeypatch, name):
    phone = connect(name)
    chat = phone.fake.owner_chat
    spelt = f"{name}:+{chat[:2]} {chat[2:].partition('@')[0]}" if name == "whatsapp" else f"{name}:{chat.upper()}"
    monkeypatch.setenv("LOOM_HOME_CHAT", spelt)
    for to in ("chat", name, spelt):
        outbox.deliver(phone.box.vault(), to, "Hello", to)
    Schedules(phone.box.vault()).add("daily 03:00", "stretch", {"kind": "reminder", "reply_to": spelt})

    assert phone.replies() == ["Hello"] * 3 and "stretch" in phone.send("/reminders")
    assert len(transcripts.channels(phone.box.vault())) == 1


def test_a_reply_stays_in_its_topic_of_a_private_telegram_chat(phone):
    in_topic = {"message_thread_id": 7, "is_topic_message": True}
    phone.fake.say("Not mine", by=STRANGER, **in_topic)

    assert phone.send("A thought", **in_topic) == "Saved."
    assert phone.fake.sent[0].chat == f"{phone.fake.owner_chat}/7" and phone.captures() == ["A thought\n"]
