"""A model on the owner's hardware is free and may be slow. A gateway at the same address is paid for."""

import time
from contextlib import suppress

import pytest

from loom.agent import budget, runner
from loom.agent.session import Session
from loom.agent.skill import Skill
from loom.core.errors import ModelUnavailable, RunFailed
from loom.core.settings.fields import all_fields
from loom.run import checks
from tests.agent.asking import ANSWER, is_answered, notice_of_fallback
from tests.support.model import HttpError, after, call, gap, say

pytestmark = pytest.mark.usefixtures("boiler")
LOADING = HttpError(503, "unavailable_error", "Loading model")


def listing(*names, owner="library"):
    return {"/v1/models": {"data": [{"id": name, "owned_by": owner} for name in names]}}


def llama_cpp():
    return listing("tiny.gguf", owner="llamacpp")


def ollama(name="mistral:latest", context=32768, **more):
    tags, loaded = [{"name": name, **more}], [{"name": name, "context_length": context}]
    return {**listing(name), "/api/tags": {"models": tags}, "/api/ps": {"models": loaded}}


def lm_studio(context=32768):
    instances = [{"id": "mistral", "config": {"context_length": context}}]
    return {**listing("mistral"), "/api/v1/models": {"models": [{"key": "mistral", "loaded_instances": instances}]}}


@pytest.fixture
def server(model, monkeypatch):
    monkeypatch.delenv("LOOM_ANTHROPIC_KEY")
    monkeypatch.setenv("LOOM_MODEL", "mistral")
    model.respond = lambda request: ANSWER
    return model


def doctor(box):
    return " ".join(f"{found.level}: {found.message}" for found in checks.claude(box.vault()))


@pytest.mark.parametrize(
    ("pages", "settings"),
    [
        (llama_cpp(), {"MODEL": "sonnet", "ANTHROPIC_KEY": "dummy-key-for-tests"}),
        (ollama(), {}),
        (lm_studio(), {}),
        ({}, {"MODEL": "qwen3:8b"}),
        ({}, {"METERED": "off"}),
    ],
)
def test_a_local_model_costs_nothing(box, server, monkeypatch, pages, settings):
    for name, value in {**settings, "DAILY_BUDGET": "0", "RUN_BUDGET": "0.0001"}.items():
        monkeypatch.setenv(f"LOOM_{name}", value)
    server.pages = pages
    server.script(call("search", query="boiler"), ANSWER)

    assert is_answered(box)

    assert [(run["cost_usd"], run["estimated"]) for run in box.events("agent.run")] == [
        (0, False)
    ] * 2  # and the referee
    assert [message["role"] for message in server.requests[0].body["messages"]] == ["user"]


@pytest.mark.parametrize(
    ("pages", "settings"),
    [
        ({}, {"MODEL": "sonnet"}),
        (listing("smart"), {"MODEL": "smart"}),
        (ollama("claude-sonnet-5"), {"MODEL": "claude-sonnet-5"}),
        (ollama(remote_host="https://ollama.example"), {}),
        (ollama(), {"MODEL": "gpt-oss:120b-cloud"}),
        ({}, {"MODEL": "llama-3.3-70b", "ANTHROPIC_KEY": "dummy-key-for-tests"}),
        (ollama(), {"METERED": "on"}),
    ],
)
def test_the_budget_holds_at_a_local_address_that_may_be_paid_for(box, server, monkeypatch, pages, settings):
    for name, value in {**settings, "DAILY_BUDGET": "0.0001"}.items():
        monkeypatch.setenv(f"LOOM_{name}", value)
    server.pages = pages

    assert is_answered(box) and budget.spent_today(box.vault()) > 0
    assert "Today's budget" in notice_of_fallback(box)


@pytest.mark.parametrize(("provider", "times"), [("claude", 1), ("none", 0)])
def test_a_run_lists_the_local_models_once_and_only_with_a_provider(box, server, monkeypatch, provider, times):
    monkeypatch.setenv("LOOM_PROVIDER", provider)
    asked = []
    server.pages = {"/v1/models": lambda: asked.append(True) or llama_cpp()["/v1/models"]}
    server.script(say("Done."))

    with suppress(ModelUnavailable):
        runner.run(Session(box.vault(), "test"), Skill("plain", "", "Reply.", (), ()), [], "Hello")

    assert len(asked) == len(server.requests) == times


def test_a_local_server_may_be_slow_to_start(box, server, monkeypatch):
    for name in ("silence_seconds", "run_seconds"):
        monkeypatch.setattr(all_fields()[name], "default", "2")
    server.script(after(lambda: time.sleep(2.5), ANSWER))

    assert is_answered(box) and len(server.requests) == 1


def test_a_run_waits_until_llama_cpp_has_loaded_its_model(box, server):
    waiting = [LOADING] * 3
    server.pages = {"/v1/models": lambda: waiting.pop() if waiting else llama_cpp()["/v1/models"]}
    server.respond = lambda request: LOADING if waiting else ANSWER

    assert is_answered(box) and budget.spent_today(box.vault()) == 0


@pytest.mark.parametrize("pages", [ollama(context=1024), lm_studio(context=1024)])
def test_a_loaded_model_whose_context_is_too_small_is_not_asked(box, server, pages):
    server.pages = pages

    assert "context is too small. It holds 1,024 tokens" in notice_of_fallback(box)
    assert not server.requests and "warn: mistral has a context of 1,024" in doctor(box)


def test_no_gap_is_filed_on_the_word_of_a_model_that_was_loaded_with_too_small_a_context(box, server):
    server.pages = ollama() | {"/api/ps": {"models": []}}
    server.script(after(lambda: server.pages.update(ollama(context=1024)), gap()))

    assert "context is too small" in notice_of_fallback(box)


def test_last_words_from_too_small_a_context_are_not_used(box, server):
    server.pages = ollama() | {"/api/ps": {"models": []}}
    server.script(after(lambda: server.pages.update(ollama(context=1024)), say("Made up.")))

    with pytest.raises(RunFailed, match="context is too small"):
        runner.run(Session(box.vault(), "test"), Skill("plain", "", "Reply.", (), ()), [], "word " * 2000)


def test_a_conversation_that_outgrows_the_context_is_stopped(box, server):
    box.write("Long.md", "Nothing about that is written down here.\n\n" * 300)
    server.pages = ollama(context=8192)
    server.script(*[call("read", path="Long.md")] * 4, gap())

    assert "context is too small" in notice_of_fallback(box)
    assert 1 < len(server.requests) < 5


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "prompt is too long: 250000 tokens > 200000 maximum"),
        (400, "request (3005 tokens) exceeds the available context size (2048 tokens), try increasing it"),
        (500, "Cannot truncate prompt with n_keep (11378) >= n_ctx (4096)"),
    ],
)
def test_a_refusal_for_length_names_the_context(box, server, status, words):
    server.respond = lambda request: HttpError(status, "invalid_request_error", words)

    assert "context is too small" in notice_of_fallback(box)


@pytest.mark.parametrize(
    ("pages", "name", "words"),
    [
        (ollama(), "sonnet", "fail: The endpoint does not have the model sonnet. Set LOOM_MODEL to one that it has: m"),
        (ollama("qwen3:8b"), "qwen3", "fail: The endpoint does not have the model qwen3."),
        ({"/v1/models": {"data": None}}, "mistral", "fail: The endpoint does not have the model mistral. It has none."),
        (listing("claude-haiku-4-5-20251001"), "claude-haiku-4", "fail: The endpoint does not have"),
        (listing("claude-haiku-4-5-20251001"), "claude-haiku-4-5", "ok: claude-haiku-4-5 may be paid for"),
        (listing("claude-sonnet-5"), "sonnet", "ok: sonnet may be paid for"),
        (listing("anthropic/*"), "anthropic/claude-sonnet-5", "ok: anthropic/claude-sonnet-5 may be paid for"),
        (ollama(), "mistral", "ok: mistral runs on Ollama, and costs nothing."),
        (llama_cpp(), "sonnet", "ok: tiny.gguf runs on llama.cpp, and costs nothing."),
        (ollama(remote_host="https://ollama.example"), "mistral", "warn: mistral is a cloud model"),
        ({}, "mistral", "warn: The endpoint answers 404"),
    ],
)
def test_the_doctor_checks_the_model(box, server, monkeypatch, pages, name, words):
    monkeypatch.setenv("LOOM_MODEL", name)
    server.pages = pages

    assert words in doctor(box)


def test_the_doctor_checks_each_agents_own_model(box, server, monkeypatch):
    monkeypatch.setenv("LOOM_CHAT_MODEL", "mistrall")
    server.pages = ollama()

    assert "does not have the model mistrall. Set LOOM_CHAT_MODEL" in doctor(box)


def test_an_address_that_ends_in_v1_is_named_as_the_cause(box, server, monkeypatch):
    monkeypatch.setenv("LOOM_ANTHROPIC_URL", f"{server.url}/v1")
    server.respond = lambda request: HttpError(404)

    assert "Take /v1 off" in notice_of_fallback(box) and "fail: The endpoint answers 404. Take /v1" in doctor(box)
