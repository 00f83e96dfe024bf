import json
import logging
import time
import traceback

import pytest

from loom.core.errors import LoomError, Unavailable
from loom.features.chat.channels import discord
from loom.features.chat.channels.channel import Chat
from loom.net.service import Rejected, TooBig
from tests.support.chat.discord import BOT, DIRECTS, GROUPS, PEOPLE, FakeDiscord
from tests.support.chat.fake import LISTED, STRANGER, UNLISTED, Reply
from tests.support.chat.polling import Polling


@pytest.fixture
def fake():
    server = FakeDiscord()
    yield server
    server.close()
    assert server.violations == []


@pytest.fixture
def connect(fake, monkeypatch):
    opened = []
    yield lambda **env: opened.append(Polling(discord.CHANNEL, fake, monkeypatch, **env)) or opened[-1]
    for each in opened:
        each.channel.service.close()


@pytest.fixture
def loom(connect):
    polling = connect()
    assert polling.news() == []
    return polling


def test_opening_asks_nothing_and_the_account_is_the_bot(fake, connect):
    channel = connect().channel
    assert fake.requests == []
    assert (channel.account(), list(channel.warnings())) == ("Loom", [])


def test_a_new_channel_starts_from_now_whatever_this_machines_clock_says(fake, connect, monkeypatch):
    monkeypatch.setattr(discord, "time", type("Fast", (), {"time": lambda: 4e9, "monotonic": time.monotonic}))
    fake.say("history", where=LISTED)
    loom = connect()
    assert loom.news() == []
    fake.say("first in its channel", where=LISTED)
    fake.say("direct")
    assert [(each.chat, each.text) for each in loom.news()] == [
        (fake.listed_chat, "first in its channel"),
        (fake.owner_chat, "direct"),
    ]
    assert loom.channel.poll(loom.cursor, wait=False) == ([], loom.cursor)


def test_a_first_poll_in_an_outage_still_marks_the_start(fake, connect):
    fake.say("history", where=LISTED, ago=60)
    fake.fault = lambda request: 502
    loom = connect()
    with pytest.raises(Unavailable):
        loom.news()
    fake.say("during", where=LISTED)
    fake.fault = lambda request: None
    assert connect().channel.poll(loom.cursor, wait=False).messages[0].text == "during"


def test_pages_come_newest_first_and_are_read_in_order(fake, loom):
    fake.checks_spec = False
    for number in range(230):
        fake.say(str(number))
    assert loom.texts() == [str(number) for number in range(230)]


def test_ids_are_compared_as_numbers(fake, loom):
    loom.cursor[fake.owner_chat] = "5"
    fake.say("one", id="999")
    fake.say("two", id="1000")
    assert (loom.texts(), loom.cursor[fake.owner_chat]) == (["one", "two"], "1000")


def test_only_people_are_heard_and_a_malformed_message_blocks_nothing(fake, loom):
    loom.channel.send(fake.owner_chat, "Loom's own", "key")
    fake.say("hook", where=LISTED, webhook_id="1")
    fake.say("pinned", type=6)
    fake.say("stranger", by=STRANGER, where=LISTED)
    fake.say("elsewhere", where=UNLISTED)
    assert loom.texts() == []
    fake.checks_spec = False
    fake.say("broken", author=None)
    fake.say("broken", attachments=[{}])
    lean = fake.say("lean")
    for name in lean.keys() - {"id", "channel_id", "author", "content"}:
        del lean[name]
    assert loom.texts() == ["lean"]


def test_an_unreadable_channel_is_rested_and_stops_no_other_and_loses_nothing(fake, connect):
    fake.say("history", where=LISTED, ago=60)
    fake.forbidden.add(fake.listed_chat)
    loom = connect()
    loom.news()
    fake.say("direct")
    fake.say("meanwhile", where=LISTED)
    assert loom.texts() == ["direct"]
    assert sum(fake.listed_chat in request.path for request in fake.requests) == 1
    assert "Missing Access" in next(loom.channel.warnings())
    fake.forbidden.clear()
    assert [each.text for each in connect().channel.poll(loom.cursor, wait=False).messages] == ["meanwhile"]


def test_a_channel_that_is_down_stops_no_other(fake, loom):
    fake.fault = lambda request: 500 if DIRECTS[fake.owner_chat] in request.path else None
    fake.say("one", where=LISTED)
    assert loom.channel.poll(loom.cursor, wait=False).messages[0].text == "one"


def test_no_readable_chat_is_an_error(connect):
    with pytest.raises(Unavailable, match="LOOM_DISCORD_ALLOW"):
        connect(LOOM_DISCORD_ALLOW="5", LOOM_DISCORD_CHATS="").news()


def test_hidden_history_is_a_warning_and_is_not_replayed_once_it_shows(fake, connect):
    fake.say("history", where=LISTED, ago=60)
    fake.shows_history = False
    loom = connect()
    loom.news()
    assert "Read Message History" in next(loom.channel.warnings())
    fake.say("meanwhile", where=LISTED)
    fake.shows_history = True
    assert loom.texts() == ["meanwhile"]


def test_a_missing_intent_is_a_warning_and_a_mention_gets_through(fake, loom, caplog):
    fake.has_intent = False
    fake.say("hidden", where=LISTED)
    fake.say(f"<@{BOT['id']}> /help", where=LISTED)
    assert loom.texts() == ["", "/help"]
    assert "Message Content Intent" in next(loom.channel.warnings())
    assert "Message Content Intent" in caplog.text


def test_listing_finds_channels_and_those_who_wrote_in_them(fake, connect):
    fake.say("hello", by=STRANGER, where=LISTED)
    fake.forbidden.add(GROUPS[UNLISTED])
    assert connect(LOOM_DISCORD_ALLOW="", LOOM_DISCORD_CHATS="").channel.chats() == [
        Chat(PEOPLE[STRANGER]["id"], "Stranger", False),
        Chat(GROUPS[LISTED], "Home #listed", True),
        Chat(GROUPS[UNLISTED], "Home #unlisted", True),
    ]


def test_a_forward_gives_its_snapshot_and_an_edit_gives_nothing(fake, loom):
    fake.say("yes", forward=True, files=[("a.pdf", b"%PDF")])
    said = fake.say("no")
    forward, typed = loom.news()
    assert (forward.text, forward.is_forward, typed.is_forward) == ("yes", True, False)
    assert loom.channel.download(forward.attachments[0]) == b"%PDF"
    fake.edit(said, "yes")
    assert loom.news() == []


def test_a_voice_note_differs_from_an_audio_file_and_a_sticker_is_named(fake, loom):
    fake.say(voice=b"OggS")
    fake.say(files=[("song.ogg", b"OggS")])
    fake.say(sticker_items=[{"id": "1", "name": "Wave", "format_type": 1}])
    voice, song, sticker = loom.news()
    assert (voice.attachments[0].is_voice, song.attachments[0].is_voice, sticker.text) == (
        True,
        False,
        "[Sticker: Wave]",
    )


def test_an_expired_address_is_renewed_until_the_message_is_gone(fake, loom):
    fake.say(files=[("a.pdf", b"first"), ("b.pdf", b"second")])
    files = loom.news()[0].attachments
    assert loom.channel.download(files[0]) == b"first"
    fake.signature = "later"
    assert loom.channel.download(files[1]) == b"second"
    fake.messages[DIRECTS[fake.owner_chat]].clear()
    with pytest.raises(Rejected, match="Unknown Message"):
        loom.channel.download(files[1])


def test_files_past_the_limits_are_too_big(fake, loom):
    fake.say_too_big("film.mkv")
    with pytest.raises(TooBig):
        loom.channel.download(loom.news()[0].attachments[0])
    with pytest.raises(TooBig):
        loom.channel.send_file(fake.owner_chat, "big", bytes(loom.channel.most_upload_bytes + 1), "key")


@pytest.mark.parametrize(
    ("text", "wire"),
    [
        ("*a* _b_ ~~c~~ `d` ||e|| \\", r"\*a\* \_b\_ \~\~c\~\~ \`d\` \|\|e\|\| \\"),
        ("# a\n> b\n - c\n-# d\n7. e - 1. #f", "\\# a\n\\> b\n \\- c\n\\-# d\n7\\. e - 1. #f"),
        ("[a](b) <@1> <t:1> @everyone", r"\[a](b) \<@1> \<t:1> @everyone"),
        ("see https://example.org/a_b_c~d now_", r"see https://example.org/a_b_c~d now\_"),
    ],
)
def test_text_shows_as_it_is_pings_nobody_and_is_quoted_as_written(fake, loom, text, wire):
    loom.channel.send(fake.listed_chat, text, "key")
    assert (fake.requests[-1].json()["content"], fake.texts(), fake.pings) == (wire, [text], [])
    fake.say("yes", where=LISTED, quoting=fake.sent[0])
    assert loom.news()[0].quoted == text


@pytest.mark.parametrize("piece", ["a", "😀", "*"])
def test_the_longest_text_fits(fake, loom, piece):
    text = piece * (loom.channel.longest_text // loom.channel.length_of(piece))
    loom.channel.send(fake.owner_chat, text, "key")
    with pytest.raises(Rejected):
        loom.channel.send(fake.owner_chat, text + piece, "other")
    assert fake.texts() == [text]


def test_a_retry_sends_no_twin_even_once_the_nonce_is_forgotten(fake, loom):
    def send_both(key, **options):
        loom.channel.send(fake.owner_chat, "a_b", f"a key far longer than a nonce may be {key}", **options)
        loom.channel.send_file(fake.owner_chat, "Café.md", b"\r\n\xff", f"file {key}", **options)

    send_both(1)
    send_both(1, tried_at=time.time())
    fake.nonces.clear()
    send_both(1, tried_at=time.time() - 600)
    assert [sent[:4] for sent in fake.sent] == [
        (fake.owner_chat, "a_b", "", b""),
        (fake.owner_chat, "", "Café.md", b"\r\n\xff"),
    ]
    send_both(2, tried_at=time.time() - 5)
    assert len(fake.sent) == 4


def test_a_spent_bucket_is_not_called_and_others_are(fake, loom):
    fake.limit_headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset-After": 300.5}
    loom.channel.send(fake.owner_chat, "one", "1")
    with pytest.raises(Unavailable) as raised:
        loom.channel.send(fake.owner_chat, "two", "2")
    loom.channel.send(fake.listed_chat, "three", "3")
    assert (fake.texts(), raised.value.retry_seconds > 200) == (["one", "three"], True)


def test_a_global_429_gives_fractional_seconds_and_holds_every_call(fake, loom):
    fake.handle = lambda request: Reply(429, {"retry_after": 64.57, "global": True}, {"Retry-After": 65})
    with pytest.raises(Unavailable) as raised:
        loom.channel.send(fake.owner_chat, "one", "1")
    fake.requests.clear()
    with pytest.raises(Unavailable):
        loom.news()
    assert (raised.value.retry_seconds, fake.requests) == (64.57, [])


def test_a_person_who_shares_no_server_with_the_bot_gets_advice(fake, loom):
    fake.error = lambda status: Reply(403, {"code": 50278, "message": "Cannot send messages to this user"})
    fake.fault = lambda request: 403 if fake.is_send(request) else None
    with pytest.raises(Rejected, match=r"\(50278\). The bot shares no server"):
        loom.channel.send(fake.owner_chat, "Hi", "key")


def test_a_chat_that_cannot_be_written_to_is_final_with_advice(fake, loom):
    fake.blocked.add(fake.owner_chat)
    fake.forbidden.add(fake.listed_chat)
    cases = {
        fake.owner_chat: "unblock",
        fake.listed_chat: "Let the bot",
        "5": "Unknown Channel",
        "a/b": "not a Discord",
    }
    for chat, advice in cases.items():
        with pytest.raises(Rejected, match=advice):
            loom.channel.send(chat, "one", "key")


def test_a_bad_token_or_address_is_named_and_waited_out(fake, connect):
    for variable, value in (("LOOM_DISCORD_TOKEN", "wrong"), ("LOOM_DISCORD_URL", fake.url)):
        loom = connect(**{variable: value})
        for call in (loom.channel.account, loom.news):
            with pytest.raises(Unavailable, match=variable):
                call()


@pytest.mark.parametrize("body", [b"<html>Blocked</html>", {"code": 40333, "message": "internal network error"}])
def test_a_block_by_cloudflare_drops_no_reply(fake, loom, body):
    fake.handle = lambda request: Reply(403, body)
    with pytest.raises(Unavailable):
        loom.channel.send(fake.owner_chat, "one", "key")


def test_the_token_reaches_no_error_log_or_cursor(fake, loom, connect, caplog):
    caplog.set_level(logging.DEBUG)
    fake.say(files=[("a.pdf", b"%PDF")])
    shown = json.dumps([loom.news(), loom.cursor])
    for status in (400, 401, 500):
        fake.handle = lambda request, status=status: Reply(
            status, {"code": 1, "message": request.headers["Authorization"]}
        )
        for each in (
            loom,
            connect(LOOM_DISCORD_TOKEN=f"{fake.secret}\nx"),
            connect(LOOM_DISCORD_TOKEN=f"{fake.secret}”"),
        ):
            with pytest.raises(LoomError) as raised:
                each.channel.account()
            shown += "".join(traceback.format_exception(raised.value))
    assert fake.secret not in shown + caplog.text
