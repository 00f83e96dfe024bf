import json
import re

import pytest
from mcp.types import CallToolResult, TextContent

from loom.core.errors import LoomError, NothingDone, SettingError, Unavailable, UsageError
from loom.core.settings import load_settings
from loom.features.loop.platforms import open_platform
from loom.features.loop.platforms.mcp import failures_in, signals_in
from tests.support.platforms.mcp_server import TaskServer
from tests.support.sandbox import CHECKOUT


@pytest.fixture(scope="module")
def server():
    server = TaskServer()
    yield server
    server.close()


@pytest.fixture
def opened(server, monkeypatch):
    server.called.clear()

    def with_settings(**settings):
        for name, value in (server.env | {f"LOOM_MCP_{key.upper()}": each for key, each in settings.items()}).items():
            monkeypatch.setenv(name, value)
        return open_platform("mcp", load_settings())

    return with_settings


def test_polling_calls_only_what_is_listed_and_reads(server, opened):
    platform = opened(calls='close_task {"id": 7}, unmarked, broken, absent, tasks {"state": "open"}')
    payload = {"id": "tasks:7", "title": "An open task", "text": "By Friday", "from": "ann@example.org", "url": ""}
    assert platform.pull({}).signals == [("mcp", "mcp_item", {"tool": "tasks", **payload})]
    with pytest.raises(NothingDone, match=r"close_task is not marked read-only.*unmarked is not.*no tool absent"):
        platform.account()
    assert server.called == ["tasks"]


def test_a_call_that_fails_among_others_is_named(opened):
    pulled = opened(calls="tasks, broken").pull({})
    assert pulled.signals and [problem.split(":")[0] for problem in pulled.problems] == ["broken failed"]


def test_an_unmarked_tool_is_called_once_it_is_vouched_for(server, opened):
    with pytest.raises(Unavailable, match="LOOM_MCP_VOUCHED"):
        opened(calls="unmarked").pull({})
    platform = opened(vouched="unmarked, close_task")
    assert [each.payload["title"] for each in platform.pull({}).signals] == ["The lift is out of order"]
    assert (platform.account(), server.called) == ("Tasks, polling unmarked", ["unmarked"])


def test_an_action_is_one_call_whose_failure_leaves_the_effect_open(server, opened):
    assert opened().perform({"action": "call", "tool": "close_task", "arguments": {"id": 7}}) == "Called close_task."
    with pytest.raises(UsageError, match="no tool"):
        opened().perform({"action": "call", "tool": "absent"})
    with pytest.raises(LoomError, match="broken failed") as raised:
        opened().perform({"action": "call", "tool": "broken"})
    assert (type(raised.value), server.called) == (LoomError, ["close_task 7"])


def test_a_call_that_gets_no_answer_is_made_once_and_not_called_undone(server, opened, monkeypatch):
    monkeypatch.setattr("loom.features.loop.platforms.mcp.SECONDS", 2)
    with pytest.raises(Unavailable, match="in the middle of a call") as raised:
        opened().perform({"action": "call", "tool": "slow_to_answer"})
    assert (type(raised.value), server.called) == (Unavailable, ["slow_to_answer"])


def test_a_wrong_key_or_address_is_named_and_not_repeated(server, opened, caplog):
    with pytest.raises(NothingDone, match="refuses the key"):
        opened(key="another-key").account()
    with pytest.raises(NothingDone, match=r"no MCP answer \(404\)") as raised:
        opened(url=f"{server.url}/hush").account()
    assert "hush" not in f"{raised.value}{caplog.text}"


@pytest.mark.parametrize("calls", ["tasks {state: open}", "tasks [1]", "my tasks", '{"tool": "tasks"}'])
def test_malformed_calls_are_refused(opened, calls):
    with pytest.raises(SettingError, match="arguments as JSON"):
        opened(calls=calls)


def result_of(value):
    return CallToolResult(content=[TextContent(type="text", text=json.dumps(value))])


@pytest.mark.parametrize(
    ("value", "titles"),
    [
        ({"data": {"messages": [{"messageId": "1", "subject": "Hi"}]}, "logs": ["a", "b"], "successful": True}, ["Hi"]),
        ({"data": {"messages": [], "count": 0}}, []),
        ({"id": 1, "title": "One", "labels": [{"name": "bug"}]}, ["One"]),
        (["Milk", "Eggs"], ["Milk", "Eggs"]),
        ({"open": 3}, ['{"open": 3}']),
        (None, []),
    ],
)
def test_items_are_found_in_any_envelope(value, titles):
    assert [each.payload["title"] for each in signals_in("list", result_of(value))] == titles


def test_a_failure_inside_a_result_is_one():
    assert failures_in("list", result_of({"successful": False, "error": "No account"})) == ["list failed: No account"]


MULTI = "COMPOSIO_MULTI_EXECUTE_TOOL"


def outlook_mail(number):
    sender = {"emailAddress": {"name": "Ann Lee", "address": "ann@example.org"}}
    words = {"subject": f"Mail {number}", "bodyPreview": "Tea?", "body": {"contentType": "html", "content": "<p>"}}
    return {"id": f"AAMk{number}", "from": sender, "webLink": "https://outlook.example/1", **words}


def answered(data):
    return {"response": {"successful": True, "data": data}}


def running(*slugs):
    return {"tools": [{"tool_slug": slug, "arguments": {}} for slug in slugs], "sync_response_to_workbench": False}


def test_the_documented_composio_call_gives_a_signal_a_mail_that_keeps_its_id(server, opened):
    calls = re.search(r"--set 'calls=(.*?)'", (CHECKOUT / "docs/accounts/mcp.md").read_text(), re.DOTALL)[1]
    platform = opened(calls=calls, vouched=MULTI)
    server.composio["OUTLOOK_LIST_MESSAGES"] = answered({"value": [outlook_mail(number) for number in (1, 2, 3)]})
    first = platform.pull({}).signals
    server.composio["OUTLOOK_LIST_MESSAGES"] = answered({"value": [outlook_mail(number) for number in (0, 1, 2, 3)]})

    assert len(first) == 3 and platform.pull({}).signals[1:] == first
    assert first[0].payload == {
        "tool": "OUTLOOK_LIST_MESSAGES",
        "id": "OUTLOOK_LIST_MESSAGES:AAMk1",
        "title": "Mail 1",
        "text": "Tea?",
        "from": "ann@example.org",
        "url": "https://outlook.example/1",
    }


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"response": {"successful": False, "data": {}, "error": "No account"}}, "BAD failed: No account"),
        ({"response": {"successful": False, "data": {"message": "No"}}}, "BAD failed"),
        ({"error": "No such tool"}, "BAD failed: No such tool"),
        ({"response": {"successful": True, "data_preview": {"value": ["...9 more items"]}}}, "BAD found too much"),
    ],
)
def test_a_tool_that_fails_inside_composio_is_named_and_hides_no_other(server, opened, entry, said):
    server.composio = {"GOOD": answered({"value": [outlook_mail(1)]}), "EMPTY": answered({"value": []}), "BAD": entry}
    pulled = opened(calls=f"{MULTI} {json.dumps(running('BAD', 'EMPTY', 'GOOD'))}", vouched=MULTI).pull({})
    assert [each.payload["id"] for each in pulled.signals] == ["GOOD:AAMk1"]
    assert [problem[: len(said)] for problem in pulled.problems] == [said]


def test_an_action_that_fails_inside_composio_is_not_reported_as_done(server, opened):
    server.composio = {"SEND": {"response": {"successful": False, "error": "No account"}}}
    with pytest.raises(LoomError, match="SEND failed: No account"):
        opened().perform({"action": "call", "tool": MULTI, "arguments": running("SEND")})
