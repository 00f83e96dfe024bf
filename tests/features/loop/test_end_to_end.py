"""From a connector to a card to an action that is performed, by the commands as they are typed."""

import socket
from contextlib import ExitStack, closing
from email import message_from_bytes, policy
from email.utils import formatdate
from itertools import count

import pytest

from tests.support.command_line import loom, loom_json
from tests.support.model import call
from tests.support.platforms import feeds, github, mail, slack
from tests.support.platforms.gcal import GoogleCalendar
from tests.support.platforms.serving import serving
from tests.support.sandbox import eventually

OWNERS = (f"owner{number}@example.org" for number in count())


@pytest.fixture
def serve(box, monkeypatch):
    monkeypatch.setenv("LOOM_LOOP_NOTIFY", "none")
    with ExitStack() as stack:
        yield lambda fake: stack.enter_context(serving(fake, monkeypatch))


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    authority = mail.Authority(tmp_path_factory.mktemp("authority"))
    with closing(mail.Dovecot(authority)) as dovecot, closing(mail.Smtp(authority)) as smtp:
        yield dovecot, smtp


@pytest.fixture
def post(servers, serve, monkeypatch):
    """The owner's mail program, and what has gone out."""
    (dovecot, smtp), owner = servers, next(OWNERS)
    for name, value in (dovecot.env(owner) | {"LOOM_SMTP_URL": smtp.url}).items():
        monkeypatch.setenv(name, value)
    smtp.received.clear()
    with dovecot.client(owner) as client:
        yield client, smtp.received


@pytest.fixture
def google(serve):
    fake = serve(GoogleCalendar())
    fake.sign_in()
    return fake


def letter(id, sender="From: Ann Lee <ann@example.org>\r\n", more=""):
    return (
        f"{sender}Subject: Lunch\r\nMessage-ID: <{id}@x>\r\nDate: {formatdate()}\r\n{more}\r\nOn Friday?\r\n".encode()
    )


def tick():
    return loom_json("loop", "tick")


def inbox():
    return loom_json("loop", "inbox")["decisions"]


def nothing_is_left():
    report = tick()
    return (report["cards"], report["down"], report["problems"], inbox()) == ([], {}, [], [])


def test_a_mail_is_answered_in_its_thread(box, post):
    client, sent = post
    client.append("INBOX", letter("1"))
    client.append("INBOX", letter("2", "From: Shop <noreply@example.org>\r\n"))
    (card,) = box.json("loop", "tick")["cards"]
    assert "To: ann@example.org" in box.run("loop", "run", card["id"], "--text", "Friday suits. Grüße").stdout
    assert sent == []
    assert "Sent to ann@example.org." in box.run("approve", card["id"]).stdout

    reply = message_from_bytes(sent[0].content, policy=policy.default)
    assert (reply["Subject"], reply["In-Reply-To"]) == ("Re: Lunch", "<1@x>")
    assert reply.get_content().strip() == "Friday suits. Grüße"
    assert nothing_is_left() and len(sent) == 1

    client.append("INBOX", letter("3", more=f"In-Reply-To: {reply['Message-ID']}\r\nReferences: <1@x>\r\n"))
    assert [card["confidence"] for card in tick()["cards"]] == [0.85]


def test_a_model_drafts_from_the_thread_on_the_server(post, model):
    client, sent = post
    client.append(mail.Dovecot.SENT, letter("0", "From: me@x.org\r\nTo: ann@example.org\r\n") + b"At the harbour.")
    client.append("INBOX", letter("1", more="References: <0@x>\r\n"))
    model.script(call("classify_signals", choices=[{"id": "1", "type": "draft_reply", "why": "Ann asks."}]))
    (card,) = tick()["cards"]
    model.script(call("submit_draft", text="See you there."))
    assert "See you there." in loom("approve", card["id"]).out and sent == []
    assert "At the harbour." in model.requests[-1].prompt
    loom("approve", card["id"])
    assert b"See you there." in sent[0].content


def test_a_mail_with_no_sender_is_mentioned(post):
    post[0].append("INBOX", letter("1", sender=""))
    assert "no sender" in loom("loop", "tick").err
    assert nothing_is_left()


def test_a_review_names_the_commit_that_was_read(box, serve):
    hub = serve(github.FakeGitHub())
    pull = hub.add(7, reviewers=[github.ME])
    hub.add(8, is_pr=False, assignees=[github.ME])
    cards = {card["type"]: card["id"] for card in box.json("loop", "tick")["cards"]}
    loom("loop", "run", cards["review_pr"], "--event", "APPROVE")
    pull["sha"] = "b" * 40
    assert "new commits" in loom("approve", cards["review_pr"], status=1).err

    assert "b" * 40 in loom("loop", "run", cards["review_pr"]).out
    box.run("approve", cards["review_pr"])
    assert "action item" in loom("approve", cards["todo"]).out
    assert hub.posted == [(7, "reviews", {"commit_id": "b" * 40, "event": "APPROVE", "body": ""})]
    assert nothing_is_left()


def test_a_mention_is_answered_in_its_thread(box, serve):
    team = serve(slack.FakeSlack())
    ts = team.add(f"<@{slack.ME}> is it ready?")
    (card,) = box.json("loop", "tick")["cards"]
    loom("loop", "run", card["id"], "--text", "Yes, <!channel>")
    box.run("approve", card["id"])
    assert [(each["thread_ts"], each["text"]) for each in team.posted] == [(ts, "Yes, &lt;!channel&gt;")]
    assert nothing_is_left()


def answers(*events):
    return [event["attendees"][1]["responseStatus"] for event in events]


def test_an_invitation_to_a_series_is_answered_for_the_series(box, google):
    dates = [google.invite(f"club_{day}", days=day, summary="Club", recurringEventId="club") for day in (1, 8, 15)]
    (card,) = box.json("loop", "tick")["cards"]
    assert "whole series" in loom("approve", card["id"]).out
    assert "whole series" in box.run("approve", card["id"]).stdout
    assert answers(*dates) == ["accepted"] * 3 and nothing_is_left()

    dates[1] = google.invite("club_8", days=9, summary="Club", recurringEventId="club")  # moved, so it asks again
    (card,) = tick()["cards"]
    assert "series" not in loom("loop", "run", card["id"], "--response", "declined").out
    assert "this date only" in loom("approve", card["id"]).out
    assert answers(*dates) == ["accepted", "declined", "accepted"] and nothing_is_left()


def test_what_is_settled_elsewhere_closes_and_cannot_be_sent(post, serve, google):
    (client, sent), hub, team = post, serve(github.FakeGitHub()), serve(slack.FakeSlack())
    client.append("INBOX", letter("1"))
    pull, ts, tea = hub.add(7, reviewers=[github.ME]), team.add(f"<@{slack.ME}> ready?"), google.invite("tea")
    ids = [card["id"] for card in tick()["cards"]]
    for id in ids:
        loom("loop", "run", id, "--text", "Yes")

    client.append(mail.Dovecot.SENT, letter("2", "From: me@x.org\r\nTo: ann@example.org\r\n", "In-Reply-To: <1@x>\r\n"))
    pull["state"], tea["attendees"][1]["responseStatus"] = "closed", "declined"
    team.add("Yes.", by=slack.ME, thread=ts, ago=0)
    assert sorted(tick()["closed"]) == sorted(ids) and len(ids) == 4
    for id in ids:
        assert "done already" in loom("approve", id, status=1).err
    assert (sent, hub.posted, team.posted, answers(tea)) == ([], [], [], ["declined"]) and nothing_is_left()


def test_one_that_is_down_and_one_that_hangs_hold_up_no_other(box, serve, monkeypatch):
    hub, team = serve(github.FakeGitHub()), serve(slack.FakeSlack())
    hub.fault = lambda request: 503
    team.add(f"<@{slack.ME}> ready?")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("LOOM_RSS_FEEDS", f"http://127.0.0.1:{silent.getsockname()[1]}/feed")
        monkeypatch.setenv("LOOM_LOOP_TICK_SECONDS", "6")
        report = box.json("loop", "tick")
    assert [card["type"] for card in report["cards"]] == ["slack_reply"]
    assert "503" in report["down"]["github"] and "did not answer" in report["down"]["rss"]


def test_a_feed_that_fails_among_others_is_named(serve, monkeypatch):
    site = serve(feeds.FakeFeeds())
    site.pages["/feed"] = feeds.rss(feeds.item("Tulips"))
    monkeypatch.setenv("LOOM_RSS_FEEDS", f"{site.url}/feed,{site.url}/gone")
    monkeypatch.setenv("LOOM_LOOP", "1")
    report = tick()
    assert (report["pulled"], report["down"]) == ({"rss": 1}, {}) and "Feed 2" in report["problems"][0]
    assert "At the last tick, rss: Feed 2" in loom("doctor", status=None).out
    assert [each["title"] for each in loom_json("loop", "signals")["signals"]] == ["Tulips"]


def test_a_message_goes_out_once_on_each_platform(post, serve):
    (_, sent), hub, team = post, serve(github.FakeGitHub()), serve(slack.FakeSlack())
    hub.add(7)
    ids = [loom_json("send", to, "It is done.")["id"] for to in ("ann@example.org", "acme/app#7", "#general")]
    assert (sent, hub.posted, team.posted) == ([], [], [])
    said = [loom("approve", id).out.split()[0] for id in ids]
    loom("tick")
    assert said == ["Sent", "Commented", "Posted"] and list(map(len, (sent, hub.posted, team.posted))) == [1, 1, 1]


def test_approving_carries_out_a_calendar_action_with_no_worker(serve, monkeypatch):
    monkeypatch.setenv("LOOM_CALENDAR", "1")
    monkeypatch.setenv("LOOM_CALENDAR_WRITE", "1")
    (google := serve(GoogleCalendar())).sign_in()
    google.invite("exam", days=20, summary="Algebra exam", response="accepted")
    id = loom_json("calendar", "study", "algebra")["id"]
    assert len(google.calendars) == 1
    assert "queued" not in loom("approve", id).out
    assert [*google.calendars.values()][1]


def test_with_the_workers_up_two_ticked_boxes_send_a_reply(box, post, monkeypatch):
    client, sent = post
    client.append("INBOX", letter("1"))
    monkeypatch.setenv("LOOM_LOOP", "1")
    workers = box.start("up")

    def tick_box(name, words=""):
        (path,) = eventually(lambda: [path for path in box.notes_in("ops/proposals/pending") if name in path])
        box.write(path, box.read(path).replace("- [ ] Approve", "- [x] Approve") + words)

    try:
        tick_box("Lunch", "Friday suits.\n")
        eventually(lambda: box.events("card.prepared"))
        assert sent == []
        tick_box("(ready")
        eventually(lambda: box.notes_in("memory/insights"))
    finally:
        workers.terminate()
        workers.wait()
    assert [b"Friday suits." in each.content for each in sent] == [True]
    assert "Sent to ann@example.org." in box.read(*box.notes_in("ops/proposals/done"))
    assert "loop: " not in loom("replay").out
