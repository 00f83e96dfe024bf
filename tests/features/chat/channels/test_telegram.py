import json
import logging
import re
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from loom.core.errors import LoomError, Unavailable
from loom.core.settings import load_settings
from loom.features.chat.channels import open_channel, telegram
from loom.features.chat.channels.channel import Attachment, Chat
from loom.net import service
from loom.net.service import Rejected, TooBig
from tests.support.chat.fake import LISTED, STRANGER, UNLISTED, Reply
from tests.support.chat.telegram import GROUPS, FakeTelegram
from tests.support.sandbox import eventually


@pytest.fixture
def fake():
    server = FakeTelegram()
    yield server
    server.close()
    assert server.violations == []


@pytest.fixture
def connect(fake, monkeypatch):
    opened = []

    def connect(**changes):
        for name, value in (fake.env | changes).items():
            monkeypatch.setenv(name, value)
        opened.append(open_channel("telegram", load_settings()))
        return opened[-1]

    yield connect
    for channel in opened:
        channel.service.close()


@pytest.fixture
def channel(connect):
    return connect()


def drain(channel, cursor=None):
    messages, cursor = [], cursor or {}
    while (batch := channel.poll(cursor, wait=False)).cursor != cursor:
        messages, cursor = [*messages, *batch.messages], batch.cursor
    return messages, cursor


def texts(channel, cursor=None):
    return [message.text for message in drain(channel, cursor)[0]]


def test_opening_asks_nothing_and_the_account_is_the_bot(fake, channel):
    assert fake.requests == []
    assert channel.account() == "@loom_test_bot"


def test_an_update_comes_again_until_the_cursor_that_passes_it_is_used(fake, channel):
    said = fake.say("one")
    first, again = channel.poll({}, wait=False), channel.poll({}, wait=False)
    [message] = first.messages
    assert first == again
    assert (message.chat, message.sender, message.sent) == (fake.owner_chat, fake.owner_chat, said["date"])
    assert channel.admits(message)
    assert channel.poll(first.cursor, wait=False) == ([], first.cursor)
    assert fake.updates == []


def test_a_short_page_is_not_the_end(fake, channel):
    channel.poll({}, wait=False)
    fake.checks_spec = False
    for number in range(150):
        fake.say(str(number))
    assert texts(channel) == [str(number) for number in range(150)]


def test_a_negative_offset_is_never_sent(fake, channel):
    fake.say("one")
    fake.say("two")
    cursor = channel.poll({}, wait=False).cursor
    assert texts(channel, cursor | {"offset": -1}) == ["one", "two"]


def test_the_cursor_follows_ids_that_start_again_lower(fake, channel):
    fake.say("before")
    _, cursor = drain(channel)
    fake.next_update_id = 1000
    fake.say("a week later")
    messages, cursor = drain(channel, cursor)
    assert ([message.text for message in messages], cursor["offset"]) == (["a week later"], 1001)


@pytest.mark.parametrize(("token", "expected"), [("99:another-bot", ["one"]), ("8000000001:renewed-token", [])])
def test_a_cursor_belongs_to_one_bot(fake, connect, token, expected):
    fake.say("one")
    first = connect().poll({}, wait=False)
    fake.secret = token
    messages, _ = drain(connect(LOOM_TELEGRAM_TOKEN=token), first.cursor)
    assert [message.text for message in messages] == expected
    assert first.messages[0].id not in [message.id for message in messages]


def test_the_kinds_that_an_earlier_program_asked_for_are_replaced(fake, channel):
    fake.allowed_updates = ["poll"]
    channel.poll({}, wait=False)
    fake.say("one")
    assert texts(channel) == ["one"]


def test_a_webhook_is_named(fake, channel):
    fake.webhook = "https://example.org/hook"
    for call in (channel.account, channel.chats, lambda: drain(channel)):
        with pytest.raises(Unavailable, match="deleteWebhook"):
            call()


def test_a_second_poller_ends_the_earlier_poll_and_a_message_ends_the_later(fake, connect):
    with ThreadPoolExecutor() as pool:
        earlier = pool.submit(connect().poll, {}, wait=True)
        eventually(lambda: fake.requests)
        later = pool.submit(connect().poll, {}, wait=True)
        with pytest.raises(Unavailable, match="Another program"):
            earlier.result()
        fake.say("one")
        assert later.result().messages[0].text == "one"


def test_a_long_poll_outlasts_the_usual_timeout(connect, monkeypatch):
    monkeypatch.setattr(service, "SECONDS", 0.1)
    monkeypatch.setattr(telegram, "WAIT_SECONDS", 1)
    assert connect().poll({}, wait=True) == ([], {})


def test_listing_chats_uses_up_nothing(fake, channel):
    fake.say("one", where=LISTED)
    assert channel.chats() == [Chat(fake.owner_chat, "Owner", False), Chat(fake.listed_chat, "Listed", True)]
    assert texts(channel) == ["one"]


def test_privacy_mode_is_a_warning_only_with_groups(fake, connect):
    assert list(connect().warnings()) == []
    fake.privacy_mode = True
    assert "/setprivacy" in next(connect().warnings())
    assert list(connect(LOOM_TELEGRAM_CHATS="").warnings()) == []


def test_unknown_and_malformed_updates_block_nothing(fake, channel):
    fake.checks_spec = False
    fake.push({"a_new_kind": {"text": "no"}})
    fake.push({"message": "nonsense"})
    fake.say(new_chat_title="A service message")
    fake.say("no", chat=None)
    fake.say(photo=[{}])
    fake.push({"message": {"message_id": 9, "chat": {"id": int(fake.owner_chat)}, "text": "lean"}})
    assert {chat.id for chat in channel.chats()} == {fake.owner_chat}
    [message], _ = drain(channel)
    assert (message.text, channel.admits(message)) == ("lean", True)


def test_one_message_id_in_several_chats_gives_several_ids(fake, channel):
    said = [fake.say("a"), fake.say("b", by=STRANGER), fake.say("c", where=LISTED), fake.say("d", where=UNLISTED)]
    messages, _ = drain(channel)
    assert {message["message_id"] for message in said} == {1}
    assert len({message.id for message in messages}) == 4
    assert [channel.admits(message) for message in messages] == [True, False, True, False]


def test_each_edit_has_its_own_id_and_a_moving_location_has_none(fake, channel):
    said = fake.say("no", files=[("a.pdf", b"%PDF")])
    fake.edit(said, "maybe")
    fake.edit(said, "yes")
    live = fake.say(location={"latitude": 1.5, "longitude": 2.5, "live_period": 60})
    fake.push({"edited_message": live | {"edit_date": live["date"] + 5}})
    (first, *edits, _), _ = drain(channel)
    assert [(edit.text, edit.edits, edit.attachments) for edit in edits] == [
        ("maybe", first.id, []),
        ("yes", first.id, []),
    ]
    assert len({first.id, *(edit.id for edit in edits)}) == 3


def test_an_album_has_one_caption_and_its_largest_photos(fake, channel):
    fake.say("Holiday", files=[("a.jpg", b"first"), ("b.jpg", b"second")])
    (one, two), _ = drain(channel)
    assert (one.text, two.text) == ("Holiday", "")
    assert one.album == two.album != ""
    assert [channel.download(message.attachments[0]) for message in (one, two)] == [b"first", b"second"]


@pytest.mark.parametrize(
    ("kind", "fields", "name"),
    [
        ("voice", {}, "voice.ogg"),
        ("audio", {"duration": 1, "file_name": "Song.flac"}, "Song.flac"),
        ("video", {"duration": 1, "width": 1, "height": 1}, "video.mp4"),
        ("video_note", {"duration": 1, "length": 1}, "video note.mp4"),
        ("document", {"mime_type": "application/pdf"}, "document.pdf"),
        ("document", {"file_name": "../..\\Tax.pdf"}, "Tax.pdf"),
        ("document", {"file_name": "..", "mime_type": "../x"}, "document"),
    ],
)
def test_a_file_keeps_a_plain_name_from_its_message(fake, channel, kind, fields, name):
    fake.say(**{kind: b"data" if kind == "voice" else fake.file(b"data") | fields})
    [file] = drain(channel)[0][0].attachments
    assert (file.name, file.is_voice, channel.download(file)) == (name, kind == "voice", b"data")


def test_a_gif_is_one_file(fake, channel):
    file = fake.file(b"gif") | {"file_name": "cat.gif.mp4"}
    fake.say(animation=file, document=file)
    assert [file.name for file in drain(channel)[0][0].attachments] == ["cat.gif.mp4"]


def test_a_file_that_is_too_big_or_gone_is_final(fake, channel):
    fake.say_too_big("film.mkv")
    with pytest.raises(TooBig, match="20 MB"):
        channel.download(drain(channel)[0][0].attachments[0])
    with pytest.raises(Rejected, match="invalid file_id"):
        channel.download(Attachment("a.pdf", "gone"))


def test_only_a_topic_is_sent_back_as_a_thread(fake, channel):
    fake.say("thread", where=LISTED, message_thread_id=5)
    fake.say("topic", where=LISTED, message_thread_id=7, is_topic_message=True)
    for message in drain(channel)[0]:
        channel.send(message.chat, message.text, "key")
    channel.send_file(f"{fake.listed_chat}/7", "Café plan.md", b"\r\n\xff", "key")
    topic = f"{fake.listed_chat}/7"
    assert [sent[:4] for sent in fake.sent] == [
        (fake.listed_chat, "thread", "", b""),
        (topic, "topic", "", b""),
        (topic, "", "Café plan.md", b"\r\n\xff"),
    ]


def test_a_reply_to_a_deleted_topic_goes_to_the_chat_around_it(fake, channel):
    fake.deleted_topics.add(7)
    channel.send(f"{fake.owner_chat}/7", "Reminder", "key")
    channel.send_file(f"{fake.owner_chat}/7", "Plan.md", b"Plan", "key")
    assert [sent.chat for sent in fake.sent] == [fake.owner_chat] * 2


def test_a_rich_message_keeps_its_words_its_shape_and_its_files(fake, channel):
    def paragraph(*text):
        return {"type": "paragraph", "text": list(text)}

    fake.checks_spec = False  # the spec at hand has no blocks
    link = {"type": "url", "text": {"type": "bold", "text": "the map"}, "url": "https://a.example"}
    nested = {"type": "list", "items": [{"label": "1.", "value": 1, "blocks": [paragraph("Poles")]}]}
    items = [
        {"label": "•", "has_checkbox": True, "is_checked": True, "blocks": [paragraph("Tent"), nested]},
        {"label": "•", "has_checkbox": True, "blocks": [paragraph("Stove")]},
    ]
    photo = {"type": "photo", "photo": [fake.file(b"lake")], "caption": {"text": "The lake", "credit": "Ann"}}
    blocks = [
        {"type": "heading", "size": 2, "text": "Trip"},
        paragraph("See ", link, " on ", {"type": "strikethrough", "text": "Friday"}, " Sunday."),
        {"type": "list", "items": items},
        {"type": "table", "cells": [[{"text": "Day"}, {"text": "km"}], [{"text": "a|b"}]]},
        {"type": "blockquote", "blocks": [paragraph("Go west")], "credit": "Bo"},
        {"type": "details", "summary": "Pictures", "blocks": [photo]},
        {"type": "pre", "language": "sh", "text": "ls"},
        {"type": "of_a_later_version", "text": "Kept too"},
    ]
    fake.say(rich_message={"blocks": blocks})
    (message,), _ = drain(channel)
    assert message.text.split("\n\n") == [
        "## Trip",
        "See the map (https://a.example) on ~~Friday~~ Sunday.",
        "- [x] Tent\n  1. Poles\n- [ ] Stove",
        "| Day | km |\n| --- | --- |\n| a\\|b |  |",
        *("> Go west", "Bo", "Pictures", "The lake (Ann)"),
        "```sh\nls\n```",
        "Kept too",
    ]
    assert [channel.download(each) for each in message.attachments] == [b"lake"]


def test_a_hidden_link_is_placed_by_utf16_units(fake, channel):
    link = {"type": "text_link", "length": 4}
    entities = [link | {"offset": 5, "url": "https://a.example"}, link | {"offset": 14, "url": "https://b.example"}]
    fake.say("😀😀 this and that.", entities=entities)
    assert texts(channel) == ["😀😀 this (https://a.example) and that (https://b.example)."]


def test_what_is_not_text_or_a_file_is_put_in_words(fake, channel):
    spot = {"latitude": 51.5, "longitude": -0.12}
    fake.say(location=spot)
    fake.say(location=spot, venue={"location": spot, "title": "Café", "address": "1 High St"})
    fake.say(contact={"first_name": "Plumber", "phone_number": "+15550100"})
    fake.say(sticker={"emoji": "👍"})
    fake.say(poll={"question": "Lunch?"})
    fake.say(story={})
    assert texts(channel) == [
        "Location: 51.5, -0.12",
        "Location: Café, 1 High St, 51.5, -0.12",
        "Contact: Plumber, +15550100",
        "[Sticker: 👍]",
        "[Poll: Lunch?]",
        "[Story]",
    ]


def test_a_forward_and_an_inline_bots_text_are_not_the_owners(fake, channel):
    fake.say("yes")
    fake.say("yes", forward=True)
    fake.say("yes", via_bot={"id": 5, "is_bot": True, "first_name": "Inline"})
    assert [message.is_forward for message in drain(channel)[0]] == [False, True, True]


def test_a_command_loses_only_this_bots_name(fake, channel):
    for text in ("/ask@Loom_Test_Bot who is a@b?", "/undo@other_bot", "see /ask@loom_test_bot"):
        fake.say(text)
    assert texts(channel) == ["/ask who is a@b?", "/undo@other_bot", "see /ask@loom_test_bot"]


def test_text_goes_plain_with_no_preview_and_no_ping_and_is_quoted_as_written(fake, channel):
    text = "@someone (@other) [[a_b]] *c a@example.org https://example.org/@page"
    channel.send(fake.owner_chat, text, "key")
    assert fake.requests[-1].json()["link_preview_options"] == {"is_disabled": True}
    assert re.findall(r"@\w+", fake.texts()[0]) == ["@example", "@page"]
    fake.say("yes", quoting=fake.sent[0])
    assert drain(channel)[0][0].quoted == text


@pytest.mark.parametrize("piece", ["a", "😀", " @a"])
def test_the_longest_text_fits(fake, channel, piece):
    channel.send(fake.owner_chat, piece * (channel.longest_text // channel.length_of(piece)), "key")
    assert len(fake.texts()[0].encode("utf-16-le")) == 2 * 4096


def test_a_chat_that_cannot_be_written_to_is_final_with_advice(fake, channel):
    fake.blocked.add(fake.owner_chat)
    fake.moved[GROUPS[LISTED]["id"]] = -1009
    cases = {
        fake.owner_chat: "Unblock",
        fake.listed_chat: "Put -1009 in",
        "5": "Write to the bot",
        "@me": "--list-chats",
    }
    for chat, advice in cases.items():
        with pytest.raises(Rejected, match=advice):
            channel.send(chat, "one", "key")


@pytest.mark.parametrize(("fault", "seconds"), [(429, 1), (502, 0), ("lost", 0)])
def test_an_outage_is_waited_out(fake, channel, fault, seconds):
    fake.fault = lambda request: fault
    with pytest.raises(Unavailable) as raised:
        channel.send(fake.owner_chat, "one", "key")
    assert raised.value.retry_seconds == seconds


@pytest.mark.parametrize("token", ["1:wrong", "no colon", "1:curly”/quote?"])
def test_a_bad_token_is_named_and_waited_out(fake, connect, token):
    channel = connect(LOOM_TELEGRAM_TOKEN=token)
    for call in (channel.account, lambda: channel.send(fake.owner_chat, "one", "key")):
        with pytest.raises(Unavailable, match="LOOM_TELEGRAM_TOKEN"):
            call()


def test_the_token_reaches_no_error_log_or_cursor(fake, channel, caplog):
    caplog.set_level(logging.DEBUG)
    fake.say(files=[("a.pdf", b"%PDF")])
    batch = channel.poll({}, wait=False)
    shown = json.dumps(batch)
    echo = {"ok": False, "description": f"Cannot POST /bot{fake.secret}/x"}
    for reply in (
        Reply(400, echo),
        Reply(404, echo),
        Reply(500, echo),
        Reply(200, fake.secret.encode()),
        Reply(200, []),
    ):
        fake.handle = lambda request, reply=reply: reply
        for call in (channel.account, lambda: channel.download(batch.messages[0].attachments[0])):
            with pytest.raises(LoomError) as raised:
                call()
            shown += "".join(traceback.format_exception(raised.value))
    assert fake.secret.partition(":")[2] not in shown + caplog.text
