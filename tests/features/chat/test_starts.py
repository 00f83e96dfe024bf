"""What waits in a chat is read, once, also before the first poll and after the cursor is lost. History is not."""

import os
import shutil
import time
from datetime import datetime, timedelta

import pytest

from loom.core.settings.store import save_settings
from loom.work import transcripts
from tests.support.chat.fake import DIRECT, LISTED
from tests.support.chat.phone import Phone, start_fake
from tests.support.platforms.serving import serving

SHARED = [("whatsapp", DIRECT), ("whatsapp", LISTED), ("imessage", DIRECT), ("imessage", LISTED), ("discord", LISTED)]


def say_earlier(fake, text, hours, where=DIRECT):
    seconds = int(hours * 3600)
    if fake.name == "discord":
        fake.say(text, where=where, ago=seconds)
    elif fake.name == "whatsapp":
        fake.say(text, where=where)["at"] -= seconds
    else:
        fake.say(text, where=where)
        for row in (row for row in fake.rows if row["text"] == text):
            row["dateCreated"] -= seconds * 1000


def admit(fake, monkeypatch, hours_ago):
    lists = [variable for variable in fake.env if variable.endswith(("_ALLOW", "_CHATS"))]
    file = save_settings({variable.removeprefix("LOOM_").lower(): fake.env[variable] for variable in lists})
    os.utime(file, (time.time() - hours_ago * 3600,) * 2)
    for variable in lists:
        monkeypatch.delenv(variable)


def cursor_of(phone):
    return phone.box.root / f"ops/queues/chat-in/{phone.fake.name}.json"


@pytest.mark.parametrize("loss", ["deleted", "garbled", "with the event log"])
def test_a_lost_cursor_drops_nothing_and_repeats_nothing(any_phone, loss):
    phone = any_phone
    assert [phone.send("Before"), phone.send("Before, in the group", where=LISTED)] == ["Saved."] * 2
    phone.fake.say("Waiting"), phone.fake.say("Waiting in the group", where=LISTED)
    cursor_of(phone).unlink()
    if loss == "garbled":
        cursor_of(phone).write_text('{"chats')
    if loss == "with the event log":
        (phone.box.root / "events.jsonl").unlink()

    assert phone.replies() == ["Saved."] * 2 and phone.replies() == []
    assert sorted(phone.captures()) == ["Before\n", "Before, in the group\n", "Waiting\n", "Waiting in the group\n"]


@pytest.mark.parametrize(("name", "where"), SHARED)
def test_after_a_lost_cursor_what_has_waited_for_days_is_read_and_history_is_not(box, monkeypatch, name, where):
    with serving(start_fake(name), monkeypatch) as fake:
        chat = fake.owner_chat if where == DIRECT else fake.listed_chat
        then = box.vault(now=lambda: datetime.now().astimezone() - timedelta(days=20))
        transcripts.add_turn(then, f"{name}:{chat}", transcripts.OWNER, "The last that Loom heard", id="heard")
        say_earlier(fake, "History", 21 * 24, where)
        say_earlier(fake, "Waiting", 19 * 24, where)
        phone = Phone(box, fake)

        assert phone.replies() == ["Saved."] and phone.captures() == ["Waiting\n"]


def test_a_direct_message_on_discord_waits_for_the_first_poll(box, monkeypatch):
    with serving(start_fake("discord"), monkeypatch) as fake:
        say_earlier(fake, "Last week", 7 * 24)
        fake.fault = lambda request: 502
        box.run("discord", "--poll", status=1)
        fake.fault = lambda request: None
        phone = Phone(box, fake)

        assert phone.replies() == ["Saved."] and phone.captures() == ["Last week\n"]


@pytest.mark.parametrize(("admitted", "history"), [(2, 3), (500, 25)])
@pytest.mark.parametrize(("name", "where"), SHARED)
def test_the_first_poll_reads_from_the_admission_up_to_a_day_back(box, monkeypatch, name, where, admitted, history):
    with serving(start_fake(name), monkeypatch) as fake:
        say_earlier(fake, "History", history, where)
        say_earlier(fake, "Waiting", 1, where)
        admit(fake, monkeypatch, admitted)
        phone = Phone(box, fake)

        assert phone.replies() == ["Saved."] and phone.captures() == ["Waiting\n"]


@pytest.mark.parametrize(("name", "where"), [*SHARED, ("discord", DIRECT)])
def test_a_new_vault_does_not_repeat_what_was_answered_for_another(connect, monkeypatch, name, where):
    phone = connect(name)
    admit(phone.fake, monkeypatch, 1)
    phone.send("For the old vault", where=where)
    shutil.rmtree(phone.box.root)
    phone.box.root.mkdir()

    assert phone.send("For the new vault", where=where) == "Saved." and phone.captures() == ["For the new vault\n"]


@pytest.mark.parametrize("name", ["whatsapp", "imessage", "discord"])
def test_what_was_said_while_a_group_was_off_the_list_is_not_read(connect, monkeypatch, name):
    phone, variable = connect(name), f"LOOM_{name.upper()}_CHATS"
    phone.send("While listed", where=LISTED)
    monkeypatch.delenv(variable)
    phone.fake.say("While not listed", where=LISTED)
    phone.poll()
    monkeypatch.setenv(variable, phone.fake.listed_chat)

    assert phone.replies() == [] and phone.captures() == ["While listed\n"]
