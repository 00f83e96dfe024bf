import logging
import time
import traceback
from urllib.parse import quote, quote_plus

import pytest

from loom.core.errors import LoomError, Unavailable
from loom.core.settings import load_settings
from loom.features.chat.channels.channel import Chat
from loom.features.chat.channels.imessage import CHANNEL
from loom.net.service import Rejected, TooBig
from loom.work.chats import chat_named
from tests.support.chat.fake import LISTED, STRANGER, UNLISTED
from tests.support.chat.imessage import FRIEND, FakeIMessage
from tests.support.chat.polling import Polling

ME = FakeIMessage.owner_chat


@pytest.fixture
def start(monkeypatch):
    opened = []

    def start(*, polls=True, env=(), **options):
        opened.append(loom := Polling(CHANNEL, FakeIMessage(**options), monkeypatch, **dict(env)))
        assert not loom.fake.requests
        assert not polls or loom.news() == []
        return loom, loom.fake

    yield start
    for loom in opened:
        loom.close()


@pytest.mark.parametrize("prefix", ["iMessage", "any"])
@pytest.mark.parametrize("spelling", ["+1 (555) 010-0003", "15550100003"])
def test_a_first_message_opens_a_chat_whose_guid_the_server_gives(start, prefix, spelling):
    loom, fake = start(dedicated=True, prefix=prefix, env={"LOOM_IMESSAGE_ALLOW": spelling})
    with pytest.raises(Rejected, match="Write from there once"):
        loom.channel.send(FRIEND, "Hi", "k")
    fake.write(FRIEND, FRIEND, "Hello")
    (message,) = loom.news()
    loom.channel.send(message.chat, "Hi", "k")
    assert message.chat == message.sender == chat_named("imessage", spelling, load_settings()) == fake.sent[0].chat
    assert not message.may_be_echo and loom.news() == [] and abs(message.sent - time.time()) < 600


def test_history_is_left_even_when_it_syncs_later_but_a_late_message_is_not(start):
    loom, fake = start(polls=False)
    fake.say("Old")
    assert loom.news() == []
    fake.say("New")
    assert loom.texts() == ["New"]
    fake.write(ME, ME, "Late", dateCreated=int(time.time() - 100) * 1000)
    fake.write(ME, ME, "Last year", dateCreated=int(time.time() - 3e7) * 1000)
    assert loom.texts() == ["Late"] and "Late" not in str(loom.cursor)


def test_a_backlog_comes_whole_and_in_order(start):
    loom, fake = start()
    for number in range(1000):
        fake.say(str(number))
    assert loom.texts() == [str(number) for number in range(1000)]


@pytest.mark.parametrize(
    ("flags", "count"), [("TF", 1), ("FT", 1), ("T", 1), ("TT", 2), ("TFTF", 2), ("TTFF", 2), ("TFT", 2)]
)
@pytest.mark.parametrize("polls_between", [True, False])
def test_twins_fold_and_a_repeated_word_does_not(start, flags, count, polls_between):
    loom, fake = start()
    found = []
    for flag in flags:
        fake.add(ME, ME, flag == "T", "yes")
        found += loom.news() if polls_between else []
    assert [(message.text, message.may_be_echo) for message in found + loom.news()] == [("yes", True)] * count


def test_twins_fold_across_two_own_addresses_but_not_across_a_minute(start):
    both = f"{ME},{FRIEND}"
    loom, fake = start(env={"LOOM_IMESSAGE_ALLOW": both, "LOOM_IMESSAGE_SELF": both})
    fake.add(ME, ME, True, "One"), fake.add(FRIEND, FRIEND, False, "One")
    fake.add(ME, ME, True, "Two")["dateCreated"] -= 60_000
    fake.add(ME, ME, False, "Two")
    assert loom.texts() == ["One", "Two", "Two"]


def test_only_the_chat_with_oneself_may_hold_echoes_and_a_friend_gets_no_reply(start):
    loom, fake = start(env={"LOOM_IMESSAGE_ALLOW": f"{ME},{FRIEND}"})
    (
        fake.say("Mine"),
        fake.write_to_friend("See you"),
        fake.write(FRIEND, FRIEND, "Theirs"),
        fake.say("All", where=LISTED),
    )
    fake.say("No", by=STRANGER), fake.say("No", by=STRANGER, where=LISTED), fake.say("No", where=UNLISTED)
    loom.channel.send(ME, "Reply", "k"), loom.channel.send_file(ME, "Plän.pdf", b"%PDF", "f")
    found = [(message.text or message.attachments[0].name, message.may_be_echo) for message in loom.news()]
    assert found == [("Mine", True), ("Theirs", False), ("All", True), ("Reply", True), ("Plän.pdf", True)]
    polled = {request.json()["chatGuid"] for request in fake.requests if request.path.endswith("message/query")}
    assert polled == set(map(fake.guid_of, (ME, FRIEND, fake.listed_chat)))


def test_a_forgotten_self_setting_is_warned_of_and_starts_no_loop(start):
    loom, fake = start(env={"LOOM_IMESSAGE_SELF": "", "LOOM_IMESSAGE_ALLOW": f"{ME},{FRIEND}"})
    fake.add(FRIEND, FRIEND, True, "To my own number")
    loom.channel.send(ME, "Reply", "k")
    assert [message.may_be_echo for message in loom.news()] == [True]
    assert ["LOOM_IMESSAGE_SELF" in warning for warning in loom.channel.warnings()] == [True, True]


@pytest.mark.parametrize("dedicated", [True, False])
def test_a_right_set_up_has_no_warning_and_lists_its_chats(start, dedicated):
    loom, fake = start(dedicated=dedicated)
    fake.say("Hello"), fake.add(FRIEND, FRIEND, False, "Hello", service="SMS")
    assert not list(loom.channel.warnings()) and loom.channel.account() == fake.me
    assert loom.channel.chats() == [Chat(ME, ME, False), Chat(fake.listed_chat, "Family", True)]


@pytest.mark.parametrize("prefix", ["iMessage", "any"])
def test_an_sms_is_never_admitted(start, prefix):
    loom, fake = start(prefix=prefix)
    fake.add(ME, ME, False, "Forged", service="SMS"), fake.add(fake.listed_chat, ME, False, "Forged", service="RCS")
    assert loom.news() == []


def test_tapbacks_events_and_odd_rows_are_passed_over(start):
    loom, fake = start()
    for kind in ("love", "-like", "2006"):
        fake.write(ME, ME, "Loved “Hello”", associatedMessageType=kind)
    fake.write(ME, ME, "Renamed", itemType=2), fake.write(ME, ME, "Oops", dateRetracted=1), fake.write(ME, ME, 7)
    fake.add(fake.listed_chat, ME, False, "No sender", handle=None), fake.say("")
    fake.say("https://example.com", files=[("a.pluginPayloadAttachment", b"x")])["attachments"][0]["hideAttachment"] = (
        True
    )
    assert [(message.text, message.attachments) for message in loom.news()] == [("https://example.com", [])]


def test_edits_forwards_and_quotes_are_flagged(start):
    loom, fake = start(dedicated=True)
    loom.channel.send(ME, "Because", "k")
    fake.edit(fake.say("no"), "yes"), fake.say("yes", forward=True), fake.say("Why?", quoting=fake.sent[0])
    edit, forward, reply = loom.news()
    assert edit.edits == edit.id and forward.is_forward and (reply.quoted, reply.edits) == ("Because", "")


def test_a_file_is_named_by_its_bytes(start):
    loom, fake = start()
    said = fake.say("\ufffc\ufffcLook", files=[("A.HEIC", b"heic"), ("B.HEIC", b"unconverted"), ("C.png", b"png")])
    fake.converted[said["attachments"][0]["guid"]] = b"\xff\xd8jpeg"
    fake.say(voice=b"ID3mp3")
    photos, voice = loom.news()
    assert [(f.name, f.is_voice, loom.channel.download(f)) for f in (*photos.attachments, *voice.attachments)] == [
        ("A.jpg", False, b"\xff\xd8jpeg"),
        ("B.HEIC", False, b"unconverted"),
        ("C.png", False, b"png"),
        ("Audio Message.mp3", True, b"ID3mp3"),
    ]
    assert photos.text == "Look" and not voice.album


def test_a_file_that_is_not_there_yet_is_waited_for_and_a_huge_one_refused(start):
    loom, fake = start()
    fake.say(files=[("A.jpg", b"photo")]), fake.say_too_big("Film.zip")
    fake.files.clear()
    photo, film = loom.news()
    assert photo.album and not film.album
    with pytest.raises(Unavailable):
        loom.channel.download(photo.attachments[0])
    with pytest.raises(TooBig):
        loom.channel.download(film.attachments[0])
    fake.secret = "changed"
    with pytest.raises(Unavailable, match="LOOM_IMESSAGE_PASSWORD"):
        loom.channel.download(photo.attachments[0])


def test_a_deleted_chat_blocks_no_other(start):
    loom, fake = start()
    del fake.chats[fake.guid_of(ME)]
    fake.say("No", where=UNLISTED), fake.say("Hello", where=LISTED)
    assert loom.texts() == ["Hello"]


@pytest.mark.parametrize("error", [0, 22])
def test_after_a_500_it_is_sent_again_only_if_it_failed(start, error):
    loom, fake = start()
    began = time.time()
    for send in (
        lambda **retry: loom.channel.send(ME, "Saved", "a", **retry),
        lambda **retry: loom.channel.send_file(ME, "Plan.pdf", b"%PDF", "b", **retry),
    ):
        fake.send_error = error
        with pytest.raises(Unavailable):
            send()
        fake.send_error = None
        send(tried_at=began)
    assert [sent.text or sent.data for sent in fake.sent] == ["Saved", b"%PDF"]


def test_on_macos_26_the_private_api_is_used_while_its_helper_runs(start):
    loom, fake = start(prefix="any")
    fake.private_api = fake.helper_connected = True
    loom.channel.send(ME, "Saved", "a"), loom.channel.send_file(ME, "Plan.pdf", b"%PDF", "b")
    assert not list(loom.channel.warnings())
    fake.helper_connected = False
    loom.channel.send(fake.listed_chat, "By script", "c")
    assert [sent.text or sent.data for sent in fake.sent] == ["Saved", b"%PDF", "By script"]


def test_on_macos_26_a_script_that_fails_gives_the_reason_and_the_cure_but_not_the_message(start):
    loom, _ = start(prefix="any")
    (warning,) = loom.channel.warnings()
    with pytest.raises(Unavailable) as raised:
        loom.channel.send(ME, "The alarm code", "a")
    assert str(raised.value) == (
        "Messages on the Mac reports an error: Can’t make any into type constant. (-1700). "
        "Use the chat with your phone number instead, or switch on the Private API in BlueBubbles."
    )
    assert ME in warning and "Private API" in warning


def test_a_send_in_flight_is_waited_for_and_an_empty_file_refused(start):
    loom, fake = start()
    fake.in_flight.add("k")
    with pytest.raises(Unavailable, match="still sending"):
        loom.channel.send(ME, "Saved", "k", tried_at=time.time())
    with pytest.raises(Rejected, match="empty"):
        loom.channel.send_file(ME, "Empty.md", b"", "f")


@pytest.mark.parametrize(
    ("fault", "kind", "wait"),
    [
        (401, Unavailable, 60),
        (429, Unavailable, 1),
        (504, Unavailable, 0),
        ("lost", Unavailable, 0),
        (400, Rejected, 0),
    ],
)
def test_a_failure_is_classed_and_shows_no_password(start, caplog, fault, kind, wait):
    caplog.set_level(logging.DEBUG)
    loom, fake = start()
    fake.fault = lambda request: fault if fake.is_send(request) else None
    with pytest.raises(LoomError) as raised:
        loom.channel.send(ME, "Hi", "k")
    shown = caplog.text + "".join(traceback.format_exception(raised.value))
    assert isinstance(raised.value, kind) and getattr(raised.value, "retry_seconds", 0) == wait
    assert not any(spell(fake.secret) in shown for spell in (str, quote, quote_plus))


@pytest.mark.parametrize("shift", [-50, 50])
def test_a_rebuilt_database_loses_no_message_and_repeats_none(start, shift):
    loom, fake = start(dedicated=True)
    for number in range(60):
        fake.write(FRIEND, FRIEND, str(number))
    fake.say("One"), fake.say("Two")
    assert loom.texts() == ["One", "Two"]
    fake.say("After")["dateCreated"] += 5
    for row in fake.rows:
        row["originalROWID"] += shift

    assert loom.texts() == ["After"] and loom.texts() == []
