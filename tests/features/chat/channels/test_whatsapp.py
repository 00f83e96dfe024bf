import logging
import time
import traceback
from urllib.parse import quote, quote_plus

import pytest

from loom.core.errors import LoomError, Unavailable
from loom.core.settings import load_settings
from loom.features.chat.channels.channel import Chat
from loom.features.chat.channels.whatsapp import CHANNEL
from loom.net.service import Rejected, TooBig
from loom.work.chats import chat_named
from tests.support.chat.fake import LISTED, STRANGER, UNLISTED, Reply, Sent
from tests.support.chat.polling import Polling
from tests.support.chat.whatsapp import FRIEND, OWNER_LID, FakeWhatsApp
from tests.support.command_line import loom as command

ME = FakeWhatsApp.owner_chat


@pytest.fixture
def start(monkeypatch):
    opened = []

    def start(*, polls=True, env=(), **options):
        opened.append(loom := Polling(CHANNEL, FakeWhatsApp(**options), monkeypatch, **dict(env)))
        assert not loom.fake.requests
        assert not polls or loom.news() == []
        return loom, loom.fake

    yield start
    for loom in opened:
        loom.close()


@pytest.mark.parametrize(
    "spelling", ["+49 (151) 234-00001", "004915123400001", ME, ME[:-4] + "s.whatsapp.net", OWNER_LID]
)
def test_any_spelling_admits_the_owner_and_can_be_answered(start, spelling):
    loom, fake = start(env={"LOOM_WHATSAPP_ALLOW": spelling})
    fake.say("Hello")
    (message,) = loom.news()
    loom.channel.send(message.chat, "Hi", "k")
    assert message.chat == message.sender == chat_named("whatsapp", spelling, load_settings()) == fake.sent[0].chat


def test_history_is_left_and_the_same_second_is_not(start):
    loom, fake = start(polls=False)
    old = fake.say("Old")
    assert loom.news() == []
    fake.say("New")["at"] = old["at"]
    assert loom.texts() == ["New"]
    fake.say("Late")["at"] -= 100
    assert loom.texts() == ["Late"] and "Late" not in str(loom.cursor)


def test_a_backlog_comes_whole_and_in_order_through_short_pages_while_it_grows(start):
    loom, fake = start()
    fake.checks_spec = False
    fake.say("0")

    def grow(request):
        if request.query.get("offset") == "500" and len(fake.messages) == 1:
            for number in range(1, 1200):
                fake.say(str(number))
                if number % 100 == 0:
                    fake.add(ME, ME, "A system notice", hidden=True)

    fake.fault = grow
    assert loom.texts() == [str(number) for number in range(1200)]


def test_a_server_that_ignores_the_sort_order_is_sorted_here(start):
    loom, fake = start()
    fake.sorts = False
    fake.say("One")["at"] -= 5
    fake.say("Two"), fake.say("Three")
    assert loom.texts() == ["One", "Two", "Three"]


@pytest.mark.parametrize("merges", [True, False])
def test_a_chat_split_between_number_and_lid_is_one_chat(start, merges):
    loom, fake = start(dedicated=True, env={"LOOM_WHATSAPP_ALLOW": f"{OWNER_LID}, {ME}"})
    fake.merges = merges
    fake.say("One"), fake.add(OWNER_LID, ME, "Two"), fake.say("Three", where=LISTED)
    found = [(message.text, message.chat, message.sender) for message in loom.news()]
    assert found == [("One", ME, ME), ("Two", ME, ME), ("Three", fake.listed_chat, ME)]


def test_the_digits_of_a_lid_are_no_phone_number(start):
    loom, fake = start()
    fake.add(fake.listed_chat, ME.replace("c.us", "lid"), "Let me in")
    assert loom.news() == []


@pytest.mark.parametrize("engine", ["WEBJS", "NOWEB"])
def test_only_the_chat_with_oneself_may_hold_echoes_and_a_friend_gets_no_reply(start, engine):
    loom, fake = start(engine=engine, env={"LOOM_WHATSAPP_ALLOW": f"{ME},{FRIEND}"})
    fake.say("Mine"), fake.write_to_friend("See you"), fake.add(FRIEND, FRIEND, "Theirs")
    fake.say("No", by=STRANGER), fake.say("No", by=STRANGER, where=LISTED), fake.say("No", where=UNLISTED)
    loom.channel.send(ME, "Reply", "k")
    loom.channel.send_file(ME, "Plan.pdf", b"%PDF", "f")
    found = {message.text or message.attachments[0].name: message.may_be_echo for message in loom.news()}
    assert found == {"Mine": True, "Reply": True, "Plan.pdf": True, "Theirs": False}
    polled = {request.path.split("/")[4] for request in fake.requests if request.path.endswith("/messages")}
    assert polled == {ME, OWNER_LID, FRIEND, fake.listed_chat}


def test_a_dedicated_account_does_not_hear_itself(start):
    loom, fake = start(dedicated=True)
    loom.channel.send(ME, "Reply", "a"), loom.channel.send(fake.listed_chat, "Reply", "b"), fake.say("Hello")
    assert [(message.text, message.may_be_echo) for message in loom.news()] == [("Hello", False)]


@pytest.mark.parametrize("engine", ["WEBJS", "NOWEB", "GOWS"])
def test_each_engine_tells_of_files_voice_forwards_and_quotes(start, engine):
    loom, fake = start(engine=engine)
    fake.say("Look", files=[("a.jpg", b"photo"), ("Plan.pdf", b"%PDF")]), fake.say(voice=b"OggS")
    fake.say("yes", forward=True), fake.say("Why?", quoting=Sent(ME, "Because"))
    photo, plan, voice, forward, reply = loom.news()
    assert not fake.on_disk, "a listing downloads nothing"
    files = [(f.name, f.is_voice, loom.channel.download(f)) for m in (photo, plan, voice) for f in m.attachments]
    assert files == [("image.jpg", False, b"photo"), ("Plan.pdf", False, b"%PDF"), ("audio.ogg", True, b"OggS")]
    assert photo.text == "Look" and photo.album and not plan.album
    assert forward.is_forward and not reply.is_forward and reply.quoted == "Because"


def test_a_message_edited_before_it_was_seen_is_marked(start):
    loom, fake = start()
    fake.edit(fake.say("no"), "yes")
    (message,) = loom.news()
    assert message.edits == message.id


def test_a_file_is_named_without_engine_data_and_fetched_anew_after_its_deletion(start):
    loom, fake = start()
    said = fake.say(files=[("Plan.pdf", b"%PDF")])
    said["shape"] = {"_data": {}}
    (file,) = loom.news()[0].attachments
    fake.on_disk.clear()
    said["pending"] = True
    with pytest.raises(Unavailable, match="not fetched"):
        loom.channel.download(file)
    said["pending"] = False
    assert (file.name, loom.channel.download(file)) == ("Plan.pdf", b"%PDF")


def test_a_file_store_gets_its_signed_address_and_not_the_key(start):
    (_, store), (loom, fake) = start(polls=False), start()
    store.handle, fake.file_host = lambda request: Reply(200, b"stored"), f"{store.url}/bucket?signature=abc&file="
    fake.say(files=[("Plan.pdf", b"")])
    assert loom.channel.download(loom.news()[0].attachments[0]) == b"stored"
    assert store.requests[0].query["signature"] == "abc" and "X-Api-Key" not in store.requests[0].headers


def test_a_huge_file_is_refused_unfetched(start):
    loom, fake = start()
    fake.say_too_big("Film.zip")
    with pytest.raises(TooBig):
        loom.channel.download(loom.news()[0].attachments[0])
    assert not fake.on_disk


def test_odd_messages_block_nothing(start):
    loom, fake = start()
    fake.checks_spec = False
    for shape in ({"timestamp": None}, {"id": None}, {"body": 7}, {"replyTo": "x"}, {"body": None}):
        fake.add(ME, ME, "Odd", shape=shape)
    fake.add(ME, ME, "/9j/thumbnail", shape={"location": {"latitude": "52.5", "longitude": "13.4"}})
    fake.say("From the future")["at"] += 10**6
    assert loom.texts() == ["Location: 52.5, 13.4", "From the future"]
    fake.say("After")
    assert loom.texts() == ["After"]


def test_a_chat_that_fails_silences_no_other_and_loses_nothing(start):
    loom, fake = start()
    fake.say("Direct"), fake.say("Group", where=LISTED)
    fake.fault = lambda request: 500 if "@g.us" in request.path else None
    messages, loom.cursor = loom.channel.poll(loom.cursor, wait=False)
    with pytest.raises(Unavailable):
        loom.news()
    fake.fault = lambda request: None
    assert [message.text for message in messages] + loom.texts() == ["Direct", "Group"]


@pytest.mark.parametrize(("failing", "working"), [(ME, OWNER_LID), (OWNER_LID, ME)])
def test_a_spelling_that_fails_silences_no_other_and_is_read_once_it_answers(start, failing, working):
    loom, fake = start(dedicated=True)
    fake.merges, loom.cursor[ME]["since"] = False, int(time.time()) - 7200
    fake.add(failing, ME, "An hour ago")["at"] -= 3600
    fake.add(working, ME, "Now")
    fake.fault = lambda request: 500 if f"chats/{failing}/" in request.path else None
    assert loom.texts() == ["Now"]
    (warning,) = loom.channel.warnings()
    assert failing in warning
    fake.fault = lambda request: None
    assert loom.texts() == ["An hour ago"] and not list(loom.channel.warnings())


def test_the_check_fails_if_a_chat_cannot_be_read_at_all(box, start):
    _, fake = start()
    fake.fault = lambda request: 500 if request.path.endswith("/messages") else None
    assert "(500)" in command("whatsapp", "--check", status=1).err


@pytest.mark.parametrize(
    "receipt", [lambda m: m, lambda m: {"id": {"_serialized": m["id"]}}, lambda m: {"key": {"id": m["id"][-20:]}}]
)
def test_a_retry_looks_first_and_is_not_fooled_by_an_equal_reply(start, receipt):
    loom, fake = start()
    fake.checks_spec, fake.receipt, began = False, receipt, time.time()
    loom.channel.send(ME, "*Saved*", "a")
    fake.fault = lambda request: "lost" if fake.is_send(request) else None
    for send in (
        lambda: loom.channel.send(ME, "*Saved*", "b", tried_at=began),
        lambda: loom.channel.send_file(ME, "Plan.pdf", b"%PDF", "c", tried_at=began),
    ):
        with pytest.raises(Unavailable):
            send()
        send()
    assert [sent.text or sent.data for sent in fake.sent] == ["∗Saved∗", "∗Saved∗", b"%PDF"]


def test_markup_and_mentions_are_defused_and_the_rest_is_left(start):
    loom, fake = start()
    untouched = "snake_case_name, 2 * 3 * 4, ~5 min, a@1.example, https://example.com/_a_/*b*"
    loom.channel.send(ME, "*a* _b_ ~c~ ```d``` @4915123400002", "a"), loom.channel.send(ME, untouched, "b")
    assert fake.texts() == ["∗a∗ ＿b＿ ∼c∼ ‵‵‵d‵‵‵ ＠4915123400002", untouched]
    assert fake.requests[-1].json()["linkPreview"] is False


def test_chats_are_listed_by_number_without_broadcasts(start):
    loom, fake = start()
    for chat in (OWNER_LID, ME, "status@broadcast", "1@newsletter", fake.listed_chat):
        fake.add(chat, ME, "Hello")
    assert loom.channel.chats() == [Chat(ME, "", False), Chat(fake.listed_chat, "Family", True)]
    assert loom.channel.account() == f"Home ({ME})" and not list(loom.channel.warnings())


def test_a_session_that_is_not_working_is_waited_for(start):
    loom, fake = start()
    fake.status = "SCAN_QR_CODE"
    for call in (loom.channel.account, loom.news, lambda: loom.channel.send(ME, "Hi", "k")):
        with pytest.raises(Unavailable, match=r"SCAN_QR_CODE.*dashboard"):
            call()
    with pytest.raises(Unavailable, match="LOOM_WHATSAPP_SESSION"):
        start(env={"LOOM_WHATSAPP_SESSION": "other"})


def test_an_old_core_image_and_a_missing_store_are_explained(start):
    loom, fake = start(engine="NOWEB")
    fake.version, fake.has_store = "2025.9.1", False
    store, files = loom.channel.warnings()
    assert "store.enabled" in store and "2026.6.1" in files
    with pytest.raises(Unavailable, match=r"store\.enabled"):
        loom.news()
    with pytest.raises(Rejected, match="Update WAHA"):
        loom.channel.send_file(ME, "Plan.pdf", b"%PDF", "k")


@pytest.mark.parametrize(
    ("fault", "kind", "wait"),
    [
        (401, Unavailable, 60),
        (429, Unavailable, 1),
        (503, Unavailable, 0),
        ("lost", Unavailable, 0),
        (400, Rejected, 0),
    ],
)
def test_a_failure_is_classed_and_shows_no_key(start, caplog, fault, kind, wait):
    caplog.set_level(logging.DEBUG)
    loom, fake = start()
    fake.fault = lambda request: fault
    with pytest.raises(LoomError) as raised:
        loom.channel.send(ME, "Hi", "k")
    shown = caplog.text + "".join(traceback.format_exception(raised.value))
    assert isinstance(raised.value, kind) and getattr(raised.value, "retry_seconds", 0) == wait
    assert not any(spell(fake.secret) in shown for spell in (str, quote, quote_plus))
