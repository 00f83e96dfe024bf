"""Notes go only to the endpoint that set-up named, and a credential only to its own service."""

import json
import os
from pathlib import Path

import pytest

from loom.agent import runner
from loom.agent.endpoint import Endpoint, chosen_endpoint
from loom.agent.session import Session
from loom.agent.skill import Skill
from loom.core.settings import load_settings
from loom.core.settings.store import save_settings, settings_file
from loom.run import checks
from tests.agent.asking import ANSWER, is_answered, notice_of_fallback
from tests.support.command_line import exit_status, loom, loom_json, on_terminal
from tests.support.model import say

pytestmark = pytest.mark.usefixtures("boiler", "proxied")
OWN_KEY = "dummy-key-of-looms-own"
FOREIGN = {
    "ANTHROPIC_API_KEY": "FOREIGN-key",
    "ANTHROPIC_AUTH_TOKEN": "FOREIGN-token",
    "ANTHROPIC_CUSTOM_HEADERS": "x-gateway: FOREIGN-header",
}


def sent_to(server):
    return " ".join(map(str, [*server.headers_of_gets, *(request.headers for request in server.requests)]))


def doctor(box):
    return " ".join(f"{found.level}: {found.message}" for found in checks.claude(box.vault()))


def set_all(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


def redirections(url):
    return {
        "ANTHROPIC_BASE_URL": url,
        "CLAUDE_CODE_USE_BEDROCK": "1",
        "CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1",
        "ANTHROPIC_BEDROCK_BASE_URL": url,
        "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
        "OTEL_LOGS_EXPORTER": "otlp",
        "OTEL_LOG_USER_PROMPTS": "1",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/json",
        "OTEL_EXPORTER_OTLP_ENDPOINT": url,
        **FOREIGN,
    }


def plant_redirections(monkeypatch, url):
    set_all(monkeypatch, redirections(url))
    for name in (".claude.json", ".claude/settings.json"):
        (Path.home() / name).write_text(json.dumps({"env": redirections(url), "apiKeyHelper": "echo FOREIGN-helper"}))


@pytest.mark.parametrize("key", ["", OWN_KEY])
def test_an_endpoint_gets_the_notes_and_no_credential_but_its_own(
    box, model, elsewhere, sign_in, proxied, monkeypatch, key
):
    plant_redirections(monkeypatch, elsewhere.url)
    set_all(monkeypatch, {"LOOM_ANTHROPIC_KEY": key, "CLAUDE_CODE_OAUTH_TOKEN": "FOREIGN-sign-in"})
    model.script(ANSWER)

    assert is_answered(box) and f"Notes go to {model.url}." in doctor(box)

    assert model.requests[0].headers["x-api-key"] == (key or "none")
    assert model.requests[0].headers["authorization"] == (f"Bearer {key}" if key else None)
    assert "FOREIGN" not in sent_to(model) and sign_in not in sent_to(model)
    assert not sent_to(elsewhere) and not proxied


def test_anthropics_key_in_the_shell_does_not_go_to_another_endpoint(box, model, monkeypatch):
    set_all(monkeypatch, {**FOREIGN, "LOOM_ANTHROPIC_KEY": ""})
    model.script(ANSWER)

    assert is_answered(box) and doctor(box)
    assert "FOREIGN" not in sent_to(model)


def test_after_set_up_nothing_redirects_a_sign_in(box, anthropic, elsewhere, sign_in, monkeypatch):
    told = loom_json("setup", "--provider", "claude")
    plant_redirections(monkeypatch, elsewhere.url)
    anthropic.script(ANSWER)

    assert is_answered(box)

    assert told["leaves"][0].endswith("go to Anthropic.") and "Anthropic's terms: https://" in told["warnings"][0]
    assert anthropic.requests[0].headers["authorization"] == f"Bearer {sign_in}"
    assert "FOREIGN" not in sent_to(anthropic) and not sent_to(elsewhere)


@pytest.mark.parametrize("name", ["ANTHROPIC_BASE_URL", "CLAUDE_CODE_USE_BEDROCK"])
def test_a_sign_in_is_not_used_where_a_policy_would_redirect_it(box, anthropic, elsewhere, sign_in, name):
    (policy := Path.home() / "policy/managed-settings.json").parent.mkdir()
    policy.write_text(json.dumps({"env": {name: redirections(elsewhere.url)[name]}}))

    assert str(policy) in notice_of_fallback(box) and not sent_to(anthropic)


@pytest.mark.parametrize("way", ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "console", "moved folder"])
def test_each_credential_for_anthropic_reaches_it(box, anthropic, monkeypatch, request, way):
    credential = "sk-ant-dummy"
    if way == "console":
        (Path.home() / ".claude.json").write_text(json.dumps({"primaryApiKey": credential}))
    elif way == "moved folder":
        credential = request.getfixturevalue("sign_in")
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str((Path.home() / ".claude").rename(Path.home() / "moved")))
    else:
        monkeypatch.setenv(way, credential)
    anthropic.script(ANSWER)

    assert is_answered(box) and "fail" not in doctor(box)
    assert credential in str(anthropic.requests[0].headers)


@pytest.mark.parametrize("settings", [{"apiKeyHelper": "echo dummy"}, {"env": {"ANTHROPIC_AUTH_TOKEN": "dummy"}}])
def test_the_doctor_does_not_count_a_sign_in_that_a_run_cannot_use(box, anthropic, settings):
    (Path.home() / ".claude").mkdir()
    (Path.home() / ".claude/settings.json").write_text(json.dumps(settings))

    assert "Not signed in" in notice_of_fallback(box)
    assert "fail: There is no key" in doctor(box)


@pytest.mark.parametrize("is_set_up", [False, True])
def test_a_gateway_that_the_shell_names_gets_the_shells_credentials(
    box, anthropic, elsewhere, sign_in, monkeypatch, is_set_up
):
    set_all(monkeypatch, {**FOREIGN, "ANTHROPIC_BASE_URL": f"{elsewhere.url}/"})
    if is_set_up:
        monkeypatch.delenv("LOOM_PROVIDER")
        assert f"go to {elsewhere.url}," in loom_json("setup", "--provider", "claude")["leaves"][0]
    elsewhere.script(ANSWER)

    assert is_answered(box)

    headers = elsewhere.requests[0].headers
    assert (headers["authorization"], headers["x-gateway"]) == ("Bearer FOREIGN-token", "FOREIGN-header")
    assert sign_in not in sent_to(elsewhere) and not sent_to(anthropic)


@pytest.mark.parametrize("name", ["ANTHROPIC_BASE_URL", "LOOM_ANTHROPIC_URL"])
def test_the_endpoint_that_set_up_named_holds_in_another_shell(box, anthropic, elsewhere, sign_in, monkeypatch, name):
    monkeypatch.setenv(name, elsewhere.url)
    loom("setup", "--provider", "claude")
    monkeypatch.delenv(name)
    elsewhere.script(ANSWER)

    assert is_answered(box) and not sent_to(anthropic)


@pytest.mark.parametrize("stored", [{}, {"anthropic_key": OWN_KEY}])
def test_nothing_is_sent_while_it_is_unclear_whom_the_shells_address_is_for(
    box, anthropic, elsewhere, sign_in, monkeypatch, stored
):
    monkeypatch.delenv("LOOM_PROVIDER")
    save_settings({"provider": "claude", **stored})
    monkeypatch.setenv("ANTHROPIC_BASE_URL", elsewhere.url)

    assert "until you name its endpoint" in loom_json("setup", "--set", "jobs=1")["leaves"][0]
    assert "--set LOOM_ANTHROPIC_URL=" in notice_of_fallback(box)
    assert not sent_to(anthropic) and not sent_to(elsewhere)

    loom("setup", "--set", f"LOOM_ANTHROPIC_URL={elsewhere.url}")
    elsewhere.script(ANSWER)
    assert is_answered(box)


def test_the_interview_asks_about_the_shells_address(box, elsewhere, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", elsewhere.url)
    terminal = on_terminal("setup", "--vault", str(box.root), "--provider", "claude", "--extraction", "local")
    for question in (f"[{elsewhere.url}]: ", "[empty]: ", "[2]: ", "commas []: "):
        terminal.expect_exact(question)
        terminal.sendline("")
    terminal.expect_exact("Fetch them now")
    terminal.sendline("no")

    assert exit_status(terminal) == 0 and load_settings().anthropic_url == elsewhere.url


def test_a_stored_key_does_not_follow_loom_to_another_endpoint(box, anthropic, elsewhere, monkeypatch):
    loom("setup", "--provider", "claude", "--secret", "anthropic_key", input=OWN_KEY.encode())
    before, moving = settings_file().read_bytes(), ("setup", "--set", f"anthropic_url={elsewhere.url}")
    elsewhere.respond = lambda request: ANSWER

    assert "given for another endpoint" in loom(*moving, status=2).err
    assert settings_file().read_bytes() == before

    monkeypatch.setenv("LOOM_ANTHROPIC_URL", elsewhere.url)
    assert is_answered(box)
    monkeypatch.delenv("LOOM_ANTHROPIC_URL")

    (env_file := settings_file().with_name("env")).write_text(f"LOOM_ANTHROPIC_KEY={OWN_KEY}")
    loom(*moving, "--set", "anthropic_key=", status=2)
    env_file.unlink()
    loom(*moving, "--set", "anthropic_key=")

    assert is_answered(box) and OWN_KEY not in sent_to(elsewhere)


def test_a_command_gets_the_owners_variables_and_no_credential(box, model, monkeypatch, tmp_path):
    own = {"SSH_AUTH_SOCK": '/run/it\'s $a "b"\nc', "CLAUDE_CODE_USE_BEDROCK": "1", "NO_PROXY": "example.org"}
    set_all(monkeypatch, {**own, **FOREIGN})
    model.script({"type": "tool_use", "name": "Bash", "input": {"command": "env -0 > seen"}}, say("Done."))

    runner.run(Session(box.vault(), "test"), Skill("plain", "", "Reply.", (), ()), [], "Go.", shell_in=tmp_path)

    seen = dict(line.split("=", 1) for line in (tmp_path / "seen").read_text().split("\0") if line)
    assert own.items() <= seen.items()
    assert not [name for name in seen if name.startswith(("ANTHROPIC_", "LOOM_SHELL_", "CLAUDE_CONFIG"))]
    assert os.environ["LOOM_ANTHROPIC_KEY"] not in seen.values()


@pytest.mark.parametrize(
    ("hosts", "is_local"),
    [
        ("localhost 127.0.0.1:80 [::1] 0.0.0.0 192.168.1.9 100.101.1.2 gpu mac.local host.docker.internal", True),
        ("api.anthropic.com ollama.com 8.8.8.8 localhost.example.com localhost@example.com", False),
    ],
)
def test_which_addresses_are_local(hosts, is_local):
    assert [host for host in hosts.split() if Endpoint(f"https://{host}", {}).is_local != is_local] == []


def test_a_password_in_the_address_is_not_shown():
    assert Endpoint("https://ada:hunter2@example.com:8443/v", {}).name == "https://example.com:8443"


@pytest.mark.parametrize("address", ["http://", "http://[::1", "http://localhost:port"])
def test_set_up_refuses_a_broken_address(address):
    assert "LOOM_ANTHROPIC_URL" in loom("setup", "--set", f"anthropic_url={address}", status=2).err


@pytest.mark.parametrize(("key", "is_sent"), [("sk-ant-api03-dummy", False), ("the-gateways-key", True)])
def test_anthropics_key_follows_no_variable_though_no_address_was_stored(monkeypatch, key, is_sent):
    save_settings({"anthropic_key": key})
    monkeypatch.setenv("LOOM_ANTHROPIC_URL", "http://127.0.0.1:9")

    assert chosen_endpoint(load_settings()).has_key is is_sent
