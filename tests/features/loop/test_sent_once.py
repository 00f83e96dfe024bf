"""An approved message goes out at most once on every service, and what Loom says of it is true."""

from contextlib import closing
from typing import NamedTuple

import pytest

from loom.features.chat.echoes import MARK
from loom.work.tasks import task_queue
from tests.support.chat.fake import Reply
from tests.support.chat.phone import FAKES, Phone, start_fake
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json
from tests.support.platforms import mail
from tests.support.platforms.github import FakeGitHub
from tests.support.platforms.serving import serving
from tests.support.platforms.slack import FakeSlack

TEXT = "- [x] Tea at five?"


class Service(NamedTuple):
    fake: object
    to: str
    is_send: object
    delivered: object


def chat(name):
    fake = start_fake(name)
    return Service(
        fake,
        f"{name}:{fake.owner_chat}",
        lambda request: fake.is_send(request) and b"Tea" in request.body,
        lambda: [text.removeprefix(MARK) for text in fake.texts() if "Tea" in text],
    )


def slack():
    fake = FakeSlack()
    return Service(fake, "#general", is_post, lambda: [each["text"] for each in fake.posted])


def github():
    fake = FakeGitHub()
    fake.add(12)
    return Service(fake, "acme/app#12", is_post, lambda: [body["body"] for _, _, body in fake.posted])


def is_post(request):
    return request.method == "POST"


@pytest.fixture(params=[*FAKES, "slack", "github"])
def service(request, box, monkeypatch):
    started = chat(request.param) if request.param in FAKES else {"slack": slack, "github": github}[request.param]()
    with serving(started.fake, monkeypatch):
        yield started


def propose(to, text="Tea at five?"):
    id = loom_json("send", to, input=text.encode())["id"]
    loom("diff", id)
    return id


def work_for_a_day(box):
    clock = Clock(box)
    for minutes in (1, 10, 1440):
        clock.tick(minutes=minutes)


def the_task(box, state):
    (task,) = [each for each in task_queue(box.vault()).items(state) if each.note.get("kind") == "send"]
    return task


def answer_sends_with(service, reply):
    """The service takes the message, and something between it and Loom answers in its place."""
    handle = service.fake.handle

    def replaced(request):
        real = handle(request)
        return reply if service.is_send(request) else real

    service.fake.handle = replaced


@pytest.mark.parametrize("answer", ["lost", Reply(502, b"Bad gateway"), Reply(200, b"<html>Welcome</html>")], ids=str)
def test_a_send_with_no_clear_answer_is_unknown_and_not_repeated(box, service, answer):
    if answer == "lost":
        service.fake.fault = lambda request: "lost" if service.is_send(request) else None
    else:
        answer_sends_with(service, answer)

    said = loom("approve", propose(service.to), status=1).err
    work_for_a_day(box)

    assert "unknown" in said and "by itself" not in said and "tries again" not in said
    assert service.delivered() == ["Tea at five?"]
    assert sum(map(service.is_send, service.fake.requests)) == 1
    assert "unknown" in the_task(box, "failed").note.text


def test_a_crash_in_the_middle_of_a_send_is_unknown_and_not_repeated(box, service):
    id = propose(service.to)
    service.fake.fault = lambda request: process.kill() if service.is_send(request) else None
    process = box.start("approve", id)
    assert process.wait(120) == -9

    work_for_a_day(box)

    assert service.delivered() == ["Tea at five?"]
    assert "unknown" in the_task(box, "failed").note.text
    assert any("unknown" in text for text in Clock(box).sent("terminal"))


def test_a_send_that_was_turned_away_waits_and_is_reported_only_when_it_has_gone(box, service):
    service.fake.fault = lambda request: 429 if service.is_send(request) else None
    assert "not done yet" in loom("approve", propose(service.to), status=1).err
    assert Clock(box).sent("terminal") == []

    service.fake.fault = lambda request: None
    work_for_a_day(box)

    assert service.delivered() == ["Tea at five?"]
    (told,) = Clock(box).sent("terminal")
    assert told.startswith(("Sent to", "Posted to", "Commented on"))


def test_only_the_owner_sends_it_again(box, service):
    service.fake.fault = lambda request: 502 if service.is_send(request) else None
    loom("approve", propose(service.to), status=1)
    service.fake.fault = lambda request: None
    work_for_a_day(box)
    assert service.delivered() == []

    loom("queue", "retry", the_task(box, "failed").id)
    work_for_a_day(box)

    assert service.delivered() == ["Tea at five?"]


def test_a_mail_whose_answer_is_lost_is_unknown_and_not_repeated(box, tmp_path, monkeypatch):
    authority = mail.Authority(tmp_path)
    with closing(mail.Smtp(authority)) as smtp:
        given = {"MAIL_ADDRESS": "me@example.org", "MAIL_PASSWORD": mail.PASSWORD, "MAIL_CA_FILE": authority.file}
        for name, value in (given | {"SMTP_URL": smtp.url}).items():
            monkeypatch.setenv(f"LOOM_{name}", value)
        smtp.after_data = "lost"
        assert "unknown" in loom("approve", propose("ann@example.org"), status=1).err
        work_for_a_day(box)
    assert len(smtp.received) == 1


@pytest.mark.parametrize("name", FAKES)
def test_a_chat_gets_the_text_as_it_was_shown_and_it_does_not_come_back_in(box, monkeypatch, name):
    service = chat(name)
    with serving(service.fake, monkeypatch):
        phone = Phone(box, service.fake)
        phone.poll()
        assert "Sent to" in loom("approve", propose(service.to, TEXT)).out
        phone.replies(seconds=3)
    assert service.delivered() == [TEXT]
    assert phone.captures() == []


@pytest.mark.parametrize("name", ["discord", "imessage"])
def test_a_failure_to_find_the_chat_has_sent_nothing_and_is_waited_out(box, monkeypatch, name):
    service = chat(name)
    with serving(service.fake, monkeypatch):
        service.fake.fault = lambda request: 502
        assert "not done yet" in loom("approve", propose(service.to), status=1).err
        service.fake.fault = lambda request: None
        work_for_a_day(box)
    assert service.delivered() == ["Tea at five?"]


@pytest.mark.parametrize(("fault", "parts"), [(429, ["Tea1", "Tea2", "Tea3"]), ("lost", ["Tea1", "Tea2"])])
def test_no_part_of_a_long_message_goes_twice(box, monkeypatch, fault, parts):
    service, faults = chat("telegram"), [fault]
    text = "\n\n".join(f"Tea{number} {'x' * 3000}" for number in (1, 2, 3))
    with serving(service.fake, monkeypatch):
        service.fake.fault = lambda request: faults.pop() if faults and b"Tea2" in request.body else None
        said = loom("approve", propose(service.to, text), status=None).err
        work_for_a_day(box)
    assert [each[:4] for each in service.delivered()] == parts
    assert ("1 of the message's 3 parts went out" in said) == (fault == "lost")
