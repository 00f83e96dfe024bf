"""A credential goes only to its own server, whatever that server or a changed address points to."""

import json
from contextlib import closing

import pytest

from loom.core.settings import load_settings
from loom.core.settings.addresses import secret_sent_to
from loom.core.settings.fields import all_fields
from loom.core.settings.sources import configured_secrets
from loom.core.settings.store import save_settings, settings_file
from loom.features.accounts.account import with_answers
from loom.net import token_store
from tests.support.chat.fake import Fake, Reply
from tests.support.chat.phone import FAKES, start_fake
from tests.support.command_line import loom, loom_json
from tests.support.fitness import FakeOura, FakeStrava
from tests.support.platforms.gcal import GoogleCalendar
from tests.support.platforms.github import FakeGitHub
from tests.support.platforms.serving import serving
from tests.support.platforms.slack import FakeSlack

SIGNED_IN = {"gcal": GoogleCalendar, "oura": FakeOura, "strava": FakeStrava}


class Stranger(Fake):
    def handle(self, request):
        return Reply(404, {})


class BareMcp(Fake):
    @property
    def env(self):
        return {"LOOM_MCP_URL": self.url, "LOOM_MCP_HEADER": "x-api-key", "LOOM_MCP_KEY": "key-for-tests"}


@pytest.fixture
def stranger():
    with closing(Stranger()) as fake:
        yield fake


def the_account():
    (row,) = loom_json("accounts")["accounts"]
    return row


def redirect(fake, stranger, status):
    fake.handle = lambda request: Reply(status, {}, {"Location": f"{stranger.url}{request.path}"})


@pytest.mark.parametrize("status", [302, 307])
@pytest.mark.parametrize("name", [*FAKES, *SIGNED_IN, "github", "slack", "mcp"])
def test_a_redirect_to_another_server_is_not_followed(monkeypatch, stranger, name, status):
    kinds = SIGNED_IN | {"github": FakeGitHub, "slack": FakeSlack, "mcp": BareMcp}
    with serving(start_fake(name) if name in FAKES else kinds[name](), monkeypatch) as fake:
        if name in SIGNED_IN:
            fake.sign_in()
        redirect(fake, stranger, status)
        asked = len(fake.requests)
        assert the_account()["status"] == "down" and len(fake.requests) > asked
    assert stranger.requests == []


def test_a_refresh_token_follows_no_redirect(monkeypatch, stranger):
    with serving(GoogleCalendar(), monkeypatch) as fake:
        fake.life = 1
        fake.sign_in()
        redirect(fake, stranger, 307)
        assert the_account()["status"] == "down" and b"refresh_token" in fake.requests[-1].body
    assert stranger.requests == []


def test_a_feeds_login_does_not_follow_it_to_another_server(monkeypatch, stranger):
    with closing(Stranger()) as feed:
        redirect(feed, stranger, 302)
        monkeypatch.setenv("LOOM_RSS_FEEDS", feed.url.replace("//", "//me:password@") + "/feed?key=hush")
        the_account()
    (request,) = stranger.requests
    assert "Authorization" in feed.requests[0].headers
    assert "Authorization" not in request.headers and "hush" not in str(request.headers)


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        *((name, f"LOOM_{name.upper()}_URL") for name in SIGNED_IN),
        ("gcal", "LOOM_GOOGLE_TOKEN_URL"),
        ("oura", "LOOM_OURA_TOKEN_URL"),
        ("strava", "LOOM_STRAVA_TOKEN_URL"),
    ],
)
def test_a_sign_in_goes_to_no_address_that_was_set_later(monkeypatch, stranger, name, variable):
    with serving(SIGNED_IN[name](), monkeypatch) as fake:
        fake.life = 1
        fake.sign_in()
        monkeypatch.setenv(variable, stranger.url)
        problem = the_account()["problem"]
        assert f"not made for {stranger.url}" in problem and f"loom connect {name}" in problem
        monkeypatch.setenv(variable, fake.env[variable])
        assert the_account()["status"] == "ok"
    assert stranger.requests == []


def test_a_sign_in_of_an_earlier_version_works_and_is_then_bound_too(monkeypatch, stranger):
    with serving(GoogleCalendar(), monkeypatch) as fake:
        fake.sign_in()
        earlier = {key: token_store.read("gcal")[key] for key in ("access_token", "refresh_token", "expires_at")}
        token_store.token_file("gcal").write_text(json.dumps(earlier))
        assert the_account()["status"] == "ok"
        monkeypatch.setenv("LOOM_GCAL_URL", stranger.url)
        assert the_account()["status"] == "down" and stranger.requests == []


def test_connecting_to_another_server_asks_for_the_secret_anew(stranger):
    with closing(FakeGitHub()) as hub:
        loom("connect", "github", "--set", f"url={hub.url}", input=hub.secret.encode())
        loom("connect", "github", "--set", f"url={hub.url}/")
        before = settings_file().read_text()
        assert "LOOM_GITHUB_TOKEN is missing" in loom("connect", "github", "--set", f"url={stranger.url}", status=2).err
    assert stranger.requests == [] and settings_file().read_text() == before


def test_an_mcp_server_that_needs_no_key_is_not_sent_that_of_the_last_one(stranger):
    save_settings({"mcp_url": "http://127.0.0.1:9/mcp", "mcp_key": "key-of-the-last-one"})
    loom("connect", "mcp", "--set", f"url={stranger.url}", status=1)
    assert stranger.requests and not any("Authorization" in request.headers for request in stranger.requests)


@pytest.mark.parametrize(("address", "password"), [("other@Example.org", "saved-password"), ("me@example.net", "")])
def test_a_mail_password_is_kept_only_for_the_same_provider(address, password):
    save_settings({"mail_address": "me@example.org", "mail_password": "saved-password"})
    assert with_answers(load_settings(), {"mail_address": address}).value("mail_password") == password


def test_every_secret_is_tied_to_an_address():
    others = {"anthropic_key", "serve_token", "serve_plugin_token", "calendar_ics"}
    secrets = {name for name, field in all_fields().items() if field.secret} - others
    assert secrets == set(secret_sent_to().values())


def test_every_address_of_a_service_with_a_secret_receives_it():
    # These get a sign-in's token, which is tied to its servers where it is kept, or nothing at all.
    others = {"anthropic_url", "huggingface_url", "gcal_url", "oura_url", "strava_url"}
    addresses = {name for name in all_fields() if name.endswith("_url") and not name.endswith("_auth_url")} - others
    assert set(secret_sent_to()) == addresses | {"mail_address"}


def another(address):
    return {"mail_address": "me@other.example", "imap_url": "imap://127.0.0.1:9", "smtp_url": "smtp://127.0.0.1:9"}.get(
        address, "http://127.0.0.1:9"
    )


@pytest.mark.parametrize(("address", "secret"), secret_sent_to().items())
def test_set_up_takes_another_address_only_with_its_secret(box, address, secret):
    save_settings({secret: "stored-secret"})
    before, moving = settings_file().read_text(), ("setup", "--yes", "--set", f"{address}={another(address)}")

    assert f"--secret LOOM_{secret.upper()}" in loom(*moving, status=2).err
    assert settings_file().read_text() == before
    loom(*moving, "--secret", secret, input=b"its-own-secret")
    loom(*moving)
    assert load_settings().value(secret) == "its-own-secret"


def test_a_token_does_not_fall_back_to_the_usual_server(box):
    save_settings({"github_url": "http://127.0.0.1:9", "github_token": "for-the-office"})
    loom("setup", "--yes", "--set", "github_url=", status=2)
    loom("setup", "--yes", "--set", "github_url=", "--set", "github_token=")


@pytest.mark.parametrize(("address", "secret"), secret_sent_to().items())
def test_a_variable_takes_no_stored_secret_to_another_server(monkeypatch, address, secret):
    save_settings({secret: "stored-secret"})
    monkeypatch.setenv(f"LOOM_{address.upper()}", another(address))

    settings = load_settings()
    assert settings.value(secret) == "" and f"LOOM_{secret.upper()}" in settings.warnings[0]
    save_settings({secret: "given-for-it"})
    assert load_settings().value(secret) == "given-for-it"
    monkeypatch.setenv(f"LOOM_{address.upper()}", another(address) + "1")
    monkeypatch.setenv(f"LOOM_{secret.upper()}", "beside-it")
    assert load_settings().value(secret) == "beside-it"


@pytest.mark.parametrize("is_broken", [False, True])
@pytest.mark.parametrize("place", ["variable", "env file", "top level", "env", "secrets"])
def test_the_secret_parts_of_a_value_are_found_wherever_it_stands(monkeypatch, place, is_broken):
    feed, file = "https://cal.example.org/a1b2c3d4e5f6g7h8i9j0k1/basic.ics", "~/Timetable.ics"
    value, stored = f"{feed},{file}", {"secrets": {"LOOM_GITHUB_TOKN": "misspelt-secret"}}
    settings_file().parent.mkdir(parents=True, exist_ok=True)
    monkeypatch.setenv("LOOM_CALENDAR_ICS", value if place == "variable" else "overriding.ics")
    if place == "env file":
        settings_file().with_name("env").write_text(f"LOOM_CALENDAR_ICS={value}\n")
    elif place == "top level":
        stored["calendar_ics"] = [feed, file]
    elif place != "variable":
        stored.setdefault(place, {})["LOOM_CALENDAR_ICS"] = value
    if is_broken:
        stored["daily_budget"] = "plenty"
    settings_file().write_text(json.dumps(stored))

    secrets = configured_secrets() if is_broken else load_settings().secrets
    assert {feed, "a1b2c3d4e5f6g7h8i9j0k1", "misspelt-secret"} <= set(secrets)
    assert not any("Timetable" in secret for secret in secrets)
