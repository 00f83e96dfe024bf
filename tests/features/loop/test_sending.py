import pytest

from loom.work.proposals import APPROVED, Proposals
from loom.work.tasks import every_task, task_queue
from loom.work.worker import Worker
from tests.support.chat.phone import start_fake
from tests.support.command_line import loom, loom_json, tool
from tests.support.platforms.github import FakeGitHub
from tests.support.platforms.serving import serving
from tests.support.platforms.slack import FakeSlack


@pytest.fixture
def team(box, monkeypatch):
    """Mail counts as connected, but no test here approves any."""
    people = {
        "Ann Lee": "[ann@example.org, 'slack:U0ANN']",
        "Ann Wu": "[wu@example.org, Ann Wu <WU@example.org>]",
        "Bo Berg": "[bo@example.org, bo@work.example]",
        "Cy Dahl": "['+49 151 2345678']",
    }
    for name, addresses in people.items():
        box.write(f"People/{name}.md", f"---\nentity: person\naddresses: {addresses}\n---\n")
    box.write("People/Zed Quill.md", "---\nentity: person\nloom: private\naddresses: ['slack:U0ANN']\n---\n")
    monkeypatch.setenv("LOOM_MAIL_ADDRESS", "me@example.org")
    monkeypatch.setenv("LOOM_MAIL_PASSWORD", "password-for-tests")
    with serving(FakeSlack(), monkeypatch) as fake:
        yield fake


def approve(box, id):
    Proposals(box.vault()).put_in(id, APPROVED)


def work(box):
    Worker(box.vault(), [every_task(box.vault())], quiet=0).drain()


def test_contacts_lists_all_who_match(team):
    assert {each["name"]: each["routes"] for each in loom_json("contacts", "ann")["contacts"]} == {
        "Ann Lee": ["mail:ann@example.org", "slack:U0ANN"],
        "Ann Wu": ["mail:wu@example.org"],
    }


def test_a_message_waits_for_a_yes_goes_once_and_can_be_sent_anew(box, team):
    command = ("send", "Ann Lee", "- [x] Approve", "--via", "slack")
    id = loom_json(*command)["id"]
    assert loom_json(*command)["id"] == id
    loom("tick")
    assert team.requests == []
    approve(box, id)
    work(box)
    work(box)
    assert [(each["channel"], each["text"]) for each in team.posted] == [("U0ANN", "- [x] Approve")]
    assert loom_json(*command)["id"] != id


def test_a_mail_is_shown_whole_and_its_subject_is_one_line(team):
    assert loom_json("send", "wu", "--subject", "Hi\nBcc: x@example.org", input=b"One\nTwo\n")["payload"] == {
        "platform": "mail",
        "action": "send",
        "from": "me@example.org",
        "to": ["wu@example.org"],
        "cc": [],
        "subject": "Hi Bcc: x@example.org",
        "body": "One\nTwo",
    }


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["Ann", "Hi"], ["Ann Lee", "Ann Wu"]),
        (["Ann Lee", "Hi"], ["mail:ann@example.org", "slack:U0ANN"]),
        (["Bo", "Hi", "--via", "gmail"], ["bo@example.org", "bo@work.example"]),
        (["Bo", "Hi", "--via", "slack"], ["no address for slack"]),
        (["Cy", "Hi"], ["whatsapp is not connected"]),
        (["DAN", "Hi", "--via", "slack"], ["knows no 'DAN'"]),
        (["a@example.org, B <b@example.org>", "Hi"], ["one address"]),
        (["Bo", "Hi", "--via", "rss"], ["no messages through rss"]),
        (["#general", "x" * 4001], ["4000"]),
        (["#general", "Hi", "--via", "slack", "--subject", "S"], ["Only mail"]),
        (["#general", " "], ["nothing to send"]),
    ],
)
def test_doubt_is_an_error_that_files_nothing(box, team, arguments, said):
    ran = loom("send", *arguments, status=None)
    assert ran.status and all(each in ran.err for each in said), ran.err
    assert box.notes_in("ops/proposals") == []


def test_a_comment_goes_to_github(box, monkeypatch):
    with serving(FakeGitHub(), monkeypatch) as hub:
        hub.add(12)
        approve(box, loom_json("send", "acme/app#12", "Fixed")["id"])
        work(box)
        assert hub.posted == [(12, "comments", {"body": "Fixed"})]


@pytest.mark.parametrize("name", ["telegram", "whatsapp", "imessage", "discord"])
def test_a_chat_message_goes_only_to_a_chat_that_is_still_allowed(box, monkeypatch, name):
    with serving(start_fake(name), monkeypatch) as fake:
        fake.say("Hello")
        assert "_ALLOW" in loom("send", "999888777", "Hi", "--via", name, status=2).err
        first, second = (loom_json("send", f"{name}:{fake.owner_chat}", text)["id"] for text in ("Tea?", "Cake?"))
        approve(box, first)
        work(box)
        loom("tick")
        approve(box, second)
        monkeypatch.delenv(f"LOOM_{name.upper()}_ALLOW")
        work(box)
        loom("tick")
        assert [text[-4:] for text in fake.texts() if text.endswith(("Tea?", "Cake?"))] == ["Tea?"]
        assert len(task_queue(box.vault()).items("failed")) == 1


def test_a_model_can_only_propose_and_sees_no_private_person(box, team):
    assert tool("contacts", name="Zed") == {"contacts": []}
    assert "U0ANN" not in str(tool("propose_send", status=1, to="Zed", text="Hi"))
    assert tool("propose_send", to="slack:U0ANN", text="Hello")["shown"] == "On Slack, to Ann Lee (U0ANN):\n\nHello"
    assert "/private/" in loom_json("send", "Zed", "Hi")["path"]
    assert team.requests == []
