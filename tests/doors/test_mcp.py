"""`loom-mcp`, driven over stdio by the official client."""

import json
import os
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from jsonschema import Draft202012Validator
from mcp import Client, MCPError, StdioServerParameters

from tests.support.switches import SWITCHES

FACT = "The Vaillant is serviced every May."
QUESTION = "When is the boiler checked?"
NEED_A_CARD = ("read_card", "submit_draft")


class Host:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def request(self, method, *arguments):
        return self.portal.call(partial(getattr(self.client, method), *arguments))

    def use(self, tool, /, **arguments):
        result = self.request("call_tool", tool, arguments)
        assert not result.is_error, result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def refusal(self, tool, /, **arguments):
        result = self.request("call_tool", tool, arguments)
        assert result.is_error
        return result.content[0].text


@contextmanager
def connected():
    server = StdioServerParameters(command=str(Path(sys.executable).with_name("loom-mcp")), env=dict(os.environ))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Host(portal, client)


@pytest.fixture
def host(box, monkeypatch):
    monkeypatch.setenv("LOOM_PROVIDER", "hermes")
    box.write("Heating.md", f"{FACT}\n")
    with connected() as host:
        yield host


def configure(*lines):
    (config := Path.home() / ".config/loom").mkdir(parents=True, exist_ok=True)
    (config / "env").write_text("".join(f"{line}\n" for line in lines))


@pytest.mark.parametrize("switches", [[], SWITCHES], ids=["by default", "with every feature"])
def test_the_everyday_tools_are_listed_in_under_20_kb_and_the_rest_are_described_on_request(box, host, switches):
    configure(*(f"LOOM_{switch.upper()}=1" for switch in switches))
    response = host.request("list_tools")
    assert len(response.model_dump_json(by_alias=True, exclude_none=True).encode()) < 20_000

    listed = {tool.name: tool for tool in response.tools}
    more = listed.pop("more_tools")
    everyday = "retrieve complain inbox_status loom_status search read query capture submit_answer report_gap get_skill"
    assert {*everyday.split(), "add", "todo", "todo_add", "todo_done", "set_property"} <= set(listed)
    Draft202012Validator.check_schema(more.input_schema)
    others = more.input_schema["properties"]["name"]["enum"]
    every = {tool["name"]: tool for tool in box.json("tool")["tools"]}
    assert sorted([*listed, *others]) == sorted(every)

    before = box.snapshot()
    assert [host.use("more_tools", name=name) for name in others] == [every[name] for name in others]
    assert box.snapshot() == before


def test_the_pass_through_has_true_hints_and_calls_no_tool_that_reaches_the_web_or_destroys(host):
    configure("LOOM_JOBS=1", "LOOM_HOST_TOOLS=all")
    every = {tool.name: tool.annotations for tool in host.request("list_tools").tools}
    risky = {name for name, hints in every.items() if hints.open_world_hint or hints.destructive_hint}
    configure("LOOM_JOBS=1")
    listed = {tool.name: tool.annotations for tool in host.request("list_tools").tools}

    hints = listed["more_tools"]
    assert (hints.read_only_hint, hints.destructive_hint, hints.open_world_hint) == (False, False, False)
    assert {"graft", "remove_job"} <= risky <= set(listed)
    for name in risky:
        assert "Call it directly" in host.refusal("more_tools", name=name, arguments={})


def test_a_call_through_the_pass_through_ends_as_a_direct_one_does(box, host):
    def refusal(name, /, **arguments):
        direct = host.refusal(name, **arguments)
        assert host.refusal("more_tools", name=name, arguments=arguments) == direct
        return direct

    box.write("Private/Party.md", "At Quillon Hall.\n")
    assert "Quillon" not in refusal("memory_read", path="Party")
    assert "switched off" in refusal("list_jobs")
    assert "There is no tool" in refusal("approve", id="abcd")
    assert "It takes text" in refusal("memory_add", txet="The well is dry.")
    path = host.use("more_tools", name="memory_add", arguments={"text": "The well is dry."})["path"]
    assert "written-by: loom" in box.read(path)
    assert host.use("more_tools", name="list_changes", arguments={}) == host.use("list_changes")

    configure("LOOM_READ_ONLY=1")
    before = box.snapshot()
    assert "read-only" in refusal("memory_add", text="The pond is full.")
    assert box.snapshot() == before


def test_the_catalogue_has_schemas_and_true_hints_and_no_way_to_approve(box, host):
    configure("LOOM_HOST_TOOLS=all")
    tools = {tool.name: tool for tool in host.request("list_tools").tools}
    assert list(tools) == [tool["name"] for tool in box.json("tool")["tools"]]
    assert {"search", "read", "links", "edit", "retrieve", "complain", "inbox_status", "loom_status"} <= set(tools)
    assert not [name for name in tools if "approve" in name or "job" in name]
    given = {"query": "May", "path": "Heating", "answer": FACT, "citations": [{"path": "Heating.md", "quote": FACT}]}
    box.write("Other.md", "Nobody ever services it.")
    given |= {"first": given["citations"][0], "second": {"path": "Other.md", "quote": "Nobody ever"}, "about": "it"}
    host.use("save_checkpoint", title="A talk", state="Begun.", restart="Go on.")
    given |= {
        "item": "Heating",
        "name": "help",
        "text": "Yes.",
        "id": host.use("insight_add", title="The boiler is old")["id"],
    }
    before, logged = box.snapshot(), box.read("events.jsonl")
    for tool in tools.values():
        Draft202012Validator.check_schema(tool.input_schema)
        assert tool.description and tool.annotations.destructive_hint is False
        if tool.annotations.read_only_hint:
            call = host.refusal if tool.name in NEED_A_CARD else host.use
            needed = [*tool.input_schema.get("required", ()), *{"citations"} & tool.input_schema["properties"].keys()]
            call(tool.name, **{name: given[name] for name in needed})
    host.use("memory_read", path="Heating")
    assert box.snapshot() | {"events.jsonl": logged.encode()} == before
    added = box.read("events.jsonl").removeprefix(logged).splitlines()
    assert [json.loads(line)["type"] for line in added] == ["memory.used"] * 2  # insight_show and memory_read

    assert "It takes query, limit" in host.refusal("search", qurey="May")
    assert "The nearest is search" in host.refusal("serch")
    prompts = {prompt.name for prompt in host.request("list_prompts").prompts}
    assert "builder" in prompts and prompts.isdisjoint({"plan", "find", "chat", "referee"})
    prompt = host.request("get_prompt", "retrieve", {"request": QUESTION}).messages[0].content.text
    assert "submit_answer" in prompt and prompt.endswith(QUESTION)
    with pytest.raises(MCPError, match="There is no skill"):
        host.request("get_prompt", "absent")


def test_a_host_plays_retrieve_and_builder_under_the_same_checks(box, host):
    true, invented = ([{"path": "Heating.md", "quote": quote}] for quote in (FACT, "It is checked in June."))
    assert not host.use("search", query="boiler")["hits"]
    assert "Quote 1" in host.refusal("submit_answer", answer="In June.", citations=invented)
    id = host.use("report_gap", question=QUESTION)["complaint"]
    assert box.json("builder")["deferred"] == 1

    assert host.use("claim_complaint")["complaint"]["id"] == id
    version = host.use("read", path="Heating")["version"]
    edits = [{"action": "alias", "path": "Heating.md", "text": "boiler", "version": version}]
    repair = {"id": id, "diagnosis": "It has another name.", "edits": edits, "answer": FACT}
    assert "Quote 1" in host.refusal("finish_complaint", **repair, citations=invented)
    assert host.use("finish_complaint", **repair, citations=true)["state"] == "done"
    assert host.use("search", query="boiler")["hits"][0]["path"] == "Heating.md"

    version = host.use("read", path="Heating")["version"]
    rewrite = {"action": "rewrite", "path": "Heating.md", "old": "every May", "text": "in May", "version": version}
    assert host.use("edit", summary="Shorten", reason="Asked.", edits=[rewrite])["status"] == "proposed"
    (proposal,) = box.notes_in("ops/proposals")
    tick = {"action": "rewrite", "path": proposal, "old": "[ ] Approve", "text": "[x] Approve"}
    assert "Nothing was changed" in host.refusal("edit", summary="Tick", reason="Mine.", edits=[tick])
    assert FACT in box.read("Heating.md")


def test_a_folder_made_private_is_so_for_a_host_that_is_connected_already(box, host):
    box.write("Diary/Zanzibar.md", "I dreamt of the Vaillant. [[Heating]]\n")
    assert "Zanzibar" in json.dumps(host.use("search", query="Vaillant"))
    configure("LOOM_PRIVATE=Diary", "LOOM_JOBS=1")
    seen = [
        host.use("search", query="Vaillant"),
        host.use("links", path="Heating"),
        host.use("retrieve", question="Which Vaillant?"),
        host.use("loom_status"),
    ]
    assert "Zanzibar" not in json.dumps(seen) and "dreamt" not in json.dumps(seen)
    assert host.refusal("read", path="Zanzibar") == host.refusal("read", path="Zimbabwe").replace("imbabwe", "anzibar")
    assert [tool.name for tool in host.request("list_tools").tools if tool.annotations.destructive_hint] == [
        "remove_job"
    ]

    configure("LOOM_PRIVATE Diary")
    assert "Line 1" in host.refusal("search", query="Vaillant")
    with pytest.raises(MCPError, match="Line 1"):
        host.request("list_tools")
