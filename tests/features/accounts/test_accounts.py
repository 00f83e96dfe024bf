import stat
import threading
from contextlib import ExitStack, closing

import pytest

from loom.core.errors import LoomError
from loom.core.settings import load_settings
from loom.core.settings.fields import all_fields
from loom.core.settings.store import settings_file
from loom.features.accounts.account import account_named, all_accounts
from loom.net import token_store
from loom.work.proposals import APPROVED, Proposals
from loom.work.tasks import every_task
from loom.work.worker import Worker
from tests.support.chat.phone import FAKES, start_fake
from tests.support.command_line import exit_status, loom, loom_json, on_terminal
from tests.support.platforms import mail
from tests.support.platforms.gcal import GoogleCalendar
from tests.support.platforms.github import FakeGitHub
from tests.support.platforms.mcp_server import TaskServer
from tests.support.platforms.oauth import CLIENT_ID, CLIENT_SECRET, browse
from tests.support.platforms.serving import serving
from tests.support.platforms.slack import BOT_TOKEN, FakeSlack


@pytest.fixture
def serve(monkeypatch):
    """Its address is always set. With `connected=False`, nothing else is."""
    with ExitStack() as stack:

        def start(fake, *, connected=True):
            fake.env = {name: value for name, value in fake.env.items() if connected or name.endswith("_URL")}
            return stack.enter_context(serving(fake, monkeypatch))

        yield start


def test_a_token_is_checked_then_saved_for_the_owner_alone_and_can_be_forgotten(serve):
    hub = serve(FakeGitHub(), connected=False)
    assert "Nothing was saved" in loom("connect", "gh", input=b"a-wrong-token\n", status=1).err
    assert not settings_file().exists()
    assert loom_json("connect", "GH", input=f"\ufeff{hub.secret} \r\n".encode())["account"] == "octocat"
    assert stat.S_IMODE(settings_file().stat().st_mode) == 0o600
    loom("connect", "gh", input=b"a-wrong-token\n", status=1)
    assert [(row["name"], row["status"]) for row in loom_json("accounts")["accounts"]] == [("github", "ok")]
    assert [row["name"] for row in loom_json("platforms")["platforms"] if row["connected"]] == ["github"]
    assert loom_json("accounts", "disconnect", "gh")["was_connected"]
    assert hub.secret not in settings_file().read_text()
    assert loom_json("accounts", "status") == {"accounts": []}


@pytest.mark.parametrize("name", FAKES)
def test_a_chat_service_connects_the_same_way(serve, name):
    fake = serve(start_fake(name), connected=False)
    ran = loom("connect", name, "--set", "allow=4915112345678", input=fake.secret.encode())
    assert fake.secret in load_settings().secrets and fake.secret not in ran.out + ran.err
    assert load_settings().value(f"{name}_allow") == ("4915112345678",)


def test_a_terminal_is_asked_and_does_not_show_the_secret(serve):
    serve(FakeSlack(), connected=False)
    child = on_terminal("connect", "slack")
    child.expect("bot token.*: ")
    child.sendline(BOT_TOKEN)
    child.expect("member ID: ")
    assert BOT_TOKEN not in child.before
    child.sendline("@me")
    child.expect("(?s)such as U012AB3CD.*member ID: ")
    child.sendline("U0ME")
    child.expect("the bot loom in Acme, for U0ME")
    assert (exit_status(child), load_settings().value("slack_user")) == (0, "U0ME")


@pytest.mark.parametrize(
    ("arguments", "input", "advice"),
    [
        (["github", "--set", "token=not-here-please"], b"", "Pipe it in"),
        (["github"], b"", "LOOM_GITHUB_TOKEN is missing"),
        (["github"], b"a\0b\0c\0", "UTF-8"),
        (["github", "--set", "vault=/"], b"", "the names are github_url"),
        (["mail", "--set", "address=me@example.org"], b"a-password", "--set imap_url="),
        (["rss"], b"", "--set rss_feeds="),
        (["githib"], b"", "Did you mean github"),
        (["notion"], b"", "through `mcp`"),
    ],
)
def test_misuse_is_explained_before_any_request(serve, arguments, input, advice):
    hub = serve(FakeGitHub(), connected=False)
    said = loom("connect", *arguments, input=input, status=2).err
    assert advice in said and "not-here-please" not in said
    assert hub.requests == [] and not settings_file().exists()


def test_accounts_are_asked_at_once_and_one_that_is_down_hides_none(serve, box):
    hub, team, both = serve(FakeGitHub()), serve(FakeSlack()), threading.Barrier(2, timeout=20)
    hub.fault = lambda request: both.wait() * 0 + 503
    team.fault = lambda request: both.wait() * "" if request.path == "/auth.test" else None
    down, up = loom_json("accounts")["accounts"]
    assert (down["status"], up["account"]) == ("down", "me in Acme") and "503" in down["problem"]
    hub.fault, team.fault = lambda request: 503, lambda request: None
    report = loom("doctor", "--all", status=1).out
    assert all(said in report for said in ("GitHub is down", "me in Acme", "loom connect rss"))


def test_a_token_in_the_environment_is_not_said_to_be_gone(serve):
    serve(FakeGitHub())
    assert "LOOM_GITHUB_TOKEN is still set" in loom("accounts", "disconnect", "github", status=1).err


def test_a_sign_in_that_fails_its_check_leaves_the_one_before():
    def refuse(settings):
        raise LoomError("No.")

    def sign_in(settings, tell):
        token_store.save("gcal", {"access_token": "new"})

    with token_store.locked("gcal"):
        token_store.save("gcal", {"access_token": "old"})
    account = account_named("gcal", load_settings())._replace(check=refuse, sign_in=sign_in)
    with pytest.raises(LoomError):
        account.connect(load_settings(), {}, print)
    assert token_store.read("gcal") == {"access_token": "old"}
    loom("accounts", "disconnect", "calendar")
    assert not token_store.is_signed_in("gcal")


def test_google_is_signed_in_to_through_the_browser(serve):
    serve(GoogleCalendar(), connected=False)
    child = on_terminal("connect", "gcal")
    for prompt, answer in [("client's id: ", CLIENT_ID), ("secret: ", CLIENT_SECRET)]:
        child.expect(prompt)
        child.sendline(answer)
    child.expect("Paste")
    browse(child.before)
    assert exit_status(child) == 0
    assert [row["account"] for row in loom_json("accounts")["accounts"]] == ["me@example.org"]


def test_the_doctor_tightens_a_token_that_others_can_read(serve, box):
    serve(GoogleCalendar()).sign_in()
    (file := token_store.token_file("gcal")).chmod(0o644)
    assert f"Other users can read {file}" in loom("doctor", status=None).out
    loom("doctor", "--fix", status=None)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_mail_is_connected_and_then_sent_through(box, tmp_path):
    authority = mail.Authority(tmp_path)
    with closing(mail.Dovecot(authority)) as dovecot, closing(mail.Smtp(authority)) as smtp:
        given = dovecot.env("me@example.org") | {"LOOM_SMTP_URL": smtp.url}
        password = given.pop("LOOM_MAIL_PASSWORD")
        loom("connect", "gmail", *(f"--set={name}={value}" for name, value in given.items()), input=password.encode())
        Proposals(box.vault()).put_in(loom_json("send", "ann@example.org", "Tea at five?")["id"], APPROVED)
        Worker(box.vault(), [every_task(box.vault())], quiet=0).drain()
    (envelope,) = smtp.received
    assert envelope.rcpt_tos == ["ann@example.org"] and b"Subject: Tea at five?" in envelope.content


def test_an_mcp_server_is_not_saved_with_a_call_that_may_write():
    with closing(TaskServer()) as server:
        command = ("connect", "composio", "--set", f"url={server.url}", "--set", "header=x-consumer-api-key")
        key = server.secret.encode()
        assert "not marked read-only" in loom(*command, "--set", "calls=unmarked", input=key, status=1).err
        assert "read-only: tasks, broken" in loom(*command, input=key).out
        assert "polling tasks" in loom("connect", "mcp", "--set", 'calls=tasks {"state": "open"}').out
    assert (load_settings().value("mcp_calls"), server.called) == ((("tasks", {"state": "open"}),), [])


def test_the_table_asks_only_for_settings_that_exist():
    asked = {question.setting for account in all_accounts(load_settings()) for question in account.questions}
    assert asked and asked <= all_fields().keys()
