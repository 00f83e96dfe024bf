import asyncio
import json
import signal
import socket
import threading
from datetime import timedelta
from pathlib import Path

import pytest

from loom.agent import budget, runner
from loom.agent.session import Session
from loom.agent.skill import Skill
from loom.core.errors import ModelUnavailable, UsageError
from loom.features.ask.retrieve import retrieve
from loom.features.builder.tools import edit
from loom.vault.vault import local_now
from tests.agent.asking import ANSWER, QUESTION, SERVICED, notice_of_fallback
from tests.support.model import HttpError, after, call, say
from tests.support.sandbox import eventually

pytestmark = pytest.mark.usefixtures("boiler")


def test_a_file_named_in_a_question_is_not_read(box, model, tmp_path):
    (file := tmp_path / "diary.txt").write_text("OUTSIDE-THE-VAULT")
    model.script(say("Nothing."))

    runner.run(Session(box.vault(), "test"), Skill("plain", "", "Reply.", (), ()), [], f"@{file} and the boiler?")
    retrieve(box.vault(), f"What does @{file} say?")

    assert str(file) in model.requests[0].prompt and str(file) in model.requests[-1].prompt
    assert not model.saw("OUTSIDE-THE-VAULT")


def test_instructions_hooks_and_servers_of_claude_code_are_not_loaded(box, model, tmp_path, monkeypatch):
    ran = tmp_path / "ran"
    hook = [{"hooks": [{"type": "command", "command": f"touch {ran}"}]}]
    servers = json.dumps({"mcpServers": {"planted": {"command": "touch", "args": [str(ran)]}}})
    for folder in (box.root, Path.home(), tmp_path):  # the last is above the folder that the run starts in
        (folder / ".claude").mkdir()
        (folder / ".claude/CLAUDE.md").write_text("PLANTED-INSTRUCTION")
        (folder / "CLAUDE.md").write_text("PLANTED-INSTRUCTION")
        (folder / ".claude/settings.json").write_text(json.dumps({"hooks": {"SessionStart": hook, "PreToolUse": hook}}))
        (folder / ".mcp.json").write_text(servers)
        (folder / ".claude.json").write_text(servers)
    monkeypatch.chdir(box.root)
    model.script(ANSWER)

    assert retrieve(box.vault(), QUESTION).status == "answered"

    assert not model.saw("PLANTED-INSTRUCTION")
    assert not ran.exists()
    assert not any(
        SERVICED.encode() in file.read_bytes() for file in Path.home().glob(".claude/**/*.*") if file.is_file()
    )


def test_only_looms_own_key_goes_to_its_endpoint_with_the_chosen_model(box, model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "dummy-token-of-another-program")
    monkeypatch.setenv("LOOM_RETRIEVE_MODEL", "claude-haiku-4-5")
    model.script(ANSWER)

    retrieve(box.vault(), QUESTION)

    (request,) = model.requests
    assert request.headers["x-api-key"] == "dummy-key-for-tests"
    assert "another-program" not in str(request.headers)
    assert request.body["model"] == box.events("agent.run")[0]["model"] == "claude-haiku-4-5"


@pytest.mark.parametrize(
    ("status", "words"),
    [(401, "rejected the key"), (429, "rate limit"), (529, "overloaded"), (404, "LOOM_MODEL"), (400, "refused")],
)
def test_a_provider_error_gives_passages_and_a_plain_message(box, model, status, words):
    model.respond = lambda request: HttpError(status)

    assert words in notice_of_fallback(box)


def test_not_signed_in(box, anthropic):
    assert "Not signed in" in notice_of_fallback(box)
    assert not anthropic.requests


def test_a_dead_endpoint(box, model, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        monkeypatch.setenv("LOOM_ANTHROPIC_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")

    assert "cannot be reached" in notice_of_fallback(box)


@pytest.mark.parametrize(
    ("limit", "words"),
    [("LOOM_SILENCE_SECONDS", "raise LOOM_SILENCE_SECONDS"), ("LOOM_RUN_SECONDS", "took over 1 seconds")],
)
def test_a_silent_endpoint(box, model, monkeypatch, limit, words):
    monkeypatch.setenv(limit, "1")
    over = threading.Event()
    model.respond = lambda request: (over.wait(120), ANSWER)[1]

    try:
        assert words in notice_of_fallback(box)
        assert len(model.requests) <= 1
    finally:
        over.set()


def test_the_turn_limit_ends_a_run_and_it_is_paid_for(box, model, monkeypatch):
    monkeypatch.setenv("LOOM_MAX_TURNS", "3")
    model.respond = lambda request: call("search", query="boiler")

    assert "LOOM_MAX_TURNS" in notice_of_fallback(box)
    assert len(model.requests) == 3
    assert budget.spent_today(box.vault()) == pytest.approx(box.events("agent.run")[0]["cost_usd"]) != 0


@pytest.mark.parametrize("limit", ["LOOM_RUN_BUDGET", "LOOM_DAILY_BUDGET"])
def test_a_spending_limit_ends_a_run_and_is_named(box, model, monkeypatch, limit):
    monkeypatch.setenv(limit, "0.0001")
    model.respond = lambda request: call("search", query="boiler")

    assert limit in notice_of_fallback(box)
    assert len(model.requests) == 1


@pytest.mark.parametrize("read_only", ["0", "1"])
def test_a_spent_daily_budget_stops_requests_until_midnight(box, model, monkeypatch, read_only):
    monkeypatch.setenv("LOOM_DAILY_BUDGET", "0.0001")
    monkeypatch.setenv("LOOM_READ_ONLY", read_only)
    model.respond = lambda request: ANSWER

    assert retrieve(box.vault(), QUESTION).status == "answered"

    assert "Today's budget" in notice_of_fallback(box)
    assert len(model.requests) == 1
    assert budget.allowance(box.vault(now=lambda: local_now() + timedelta(days=1))) == 0.0001


def test_a_run_budget_of_zero_allows_no_run(box, model, monkeypatch):
    monkeypatch.setenv("LOOM_RUN_BUDGET", "0")

    with pytest.raises(ModelUnavailable, match="LOOM_RUN_BUDGET"):
        budget.allowance(box.vault())


def test_a_run_can_start_inside_an_event_loop(box, model):
    async def in_a_notebook():
        return retrieve(box.vault(), QUESTION)

    model.script(ANSWER)

    assert asyncio.run(in_a_notebook()).status == "answered"


def test_a_skill_has_only_its_own_tools_and_folders(box, model):
    skill = Skill("tidy", "", "Tidy up.", ("edit",), ("Garden",))
    alias = {"action": "alias", "path": "Boiler.md", "text": "Furnace"}
    model.script(call("edit", summary="Alias", reason="Why not", edits=[alias]), say("Done."))

    assert runner.run(Session(box.vault(), "test"), skill, [edit], "Go.") == "Done."

    assert model.requests[0].tools == ["mcp__loom__edit"]
    assert "only in Garden" in model.requests[1].results[0]
    with pytest.raises(UsageError, match="cannot have: edit"):
        runner.run(Session(box.vault(), "test"), skill, [], "Go.")


@pytest.fixture
def waiting_for_second_reply(box, model):
    over = threading.Event()
    model.script(call("search", query="boiler"), after(lambda: over.wait(120), ANSWER))
    asking = box.start("retrieve", QUESTION)
    eventually(lambda: len(model.requests) == 2)
    yield asking
    over.set()


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_a_run_that_is_stopped_ends_quietly_and_is_charged_once(box, waiting_for_second_reply, stop, status):
    waiting_for_second_reply.send_signal(stop)

    assert waiting_for_second_reply.communicate(timeout=60)[0] == ""
    assert waiting_for_second_reply.returncode == status
    budget.allowance(box.vault())
    assert [(run["ended"], run["requests"]) for run in box.events("agent.run")] == [("cancelled", 1)]


def test_a_run_that_is_killed_is_charged_once_before_the_next(box, waiting_for_second_reply):
    vault = box.vault()
    budget.allowance(vault)
    assert not box.events("agent.run")

    waiting_for_second_reply.kill()
    waiting_for_second_reply.wait()
    budget.allowance(vault), budget.allowance(vault)

    assert [(run["ended"], run["requests"]) for run in box.events("agent.run")] == [("killed", 2)]
    assert budget.spent_today(vault) == round(2 * vault.settings.run_budget / vault.settings.max_turns, 6)
