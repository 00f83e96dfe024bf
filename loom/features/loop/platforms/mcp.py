"""Any other platform, through an MCP server. Polling makes only the owner's listed calls, and only those that read."""

import json
import logging
import re
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Mapping
from hashlib import sha256
from typing import Any, NamedTuple, TypeVar

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, TextContent, Tool

from loom.core.errors import LoomError, NothingDone, Unavailable, UsageError
from loom.core.result import Json
from loom.features.loop import LoopSettings
from loom.features.loop.platforms.platform import Platform, Pulled, Signal
from loom.net.service import MISCONFIGURED_SECONDS, SECONDS

MOST_ITEMS, MOST_TEXT, MOST_LINE = 200, 4000, 500
NAMES = {
    "id": ("id", "messageid", "uuid", "gid", "identifier", "key"),
    "title": ("title", "subject", "name", "summary"),
    "text": ("text", "body", "messagetext", "content", "description", "bodypreview", "snippet", "notes"),
    "from": ("from", "sender", "author", "creator", "user"),
    "url": ("htmlurl", "weburl", "weblink", "permalink", "url", "link"),
}
PERSON_NAMES = ("email", "emailaddress", "address", "name", "login", "displayname")
NO_REASON = "it gave no reason"
T = TypeVar("T")
Tools = Mapping[str, Tool]
MOST_PAGES, SESSION_SECONDS = 50, 4 * SECONDS


class ToolRun(NamedTuple):
    """What one tool gave."""

    tool: str
    value: Any = None
    error: str = ""
    is_cut_short: bool = False


def text_in(result: CallToolResult) -> str:
    return "\n".join(block.text for block in result.content if isinstance(block, TextContent))


def failure(tool: str, said: str) -> str:
    return f"{tool} failed: {' '.join(said.split())[:200]}"


def failures_in(tool: str, result: CallToolResult) -> list[str]:
    return [failure(run.tool, run.error) for run in _runs(tool, result) if run.error]


def problems_in(tool: str, result: CallToolResult) -> list[str]:
    """List what kept a poll from its items."""
    cut_short = [run.tool for run in _runs(tool, result) if run.is_cut_short]
    advice = "found too much, so Composio sent only a preview. Ask it for fewer items or fields."
    return [*failures_in(tool, result), *(f"{name} {advice}" for name in cut_short)]


def signals_in(tool: str, result: CallToolResult) -> list[Signal]:
    items: dict[str, list[Any]] = defaultdict(list)
    for run in _runs(tool, result):
        items[run.tool] += filter(None, _items(run.value))
    return [
        Signal("mcp", "mcp_item", {"tool": name, **_payload(name, item)})
        for name, found in items.items()
        for item in found[:MOST_ITEMS]
    ]


def _runs(tool: str, result: CallToolResult) -> list[ToolRun]:
    """Split a result by tool. Composio runs several in one call, and reports a failure inside the result."""
    runs = []
    for value in _values(result):
        data = value.get("data") if isinstance(value, dict) else None
        entries = data.get("results") if isinstance(data, dict) else None
        if isinstance(entries, list) and entries and all(map(_is_a_run, entries)):
            runs += [_run_in(entry, tool) for entry in entries]
        elif result.is_error:
            break
        elif isinstance(value, dict) and value.get("successful") is False:
            runs.append(ToolRun(tool, error=str(value.get("error") or text_in(result) or NO_REASON)))
        else:
            runs.append(ToolRun(tool, value))
    if result.is_error and not any(run.error for run in runs):
        return [ToolRun(tool, error=text_in(result) or NO_REASON)]
    return runs


def _is_a_run(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    response = entry.get("response")
    return "tool_slug" in entry or (isinstance(response, dict) and bool({"successful", "data"} & response.keys()))


def _run_in(entry: Json, outer_tool: str) -> ToolRun:
    tool = str(entry.get("tool_slug") or outer_tool)[:MOST_LINE]
    response = entry["response"] if isinstance(entry.get("response"), dict) else {}
    error = entry.get("error") or response.get("error")
    if error or not response or response.get("successful") is False:
        return ToolRun(tool, error=str(error or NO_REASON))
    return ToolRun(tool, response.get("data"), is_cut_short="data_preview" in response and not response.get("data"))


def _values(result: CallToolResult) -> list[Any]:
    value = result.structured_content
    if value is None:
        return [_parsed(block.text) for block in result.content if isinstance(block, TextContent)]
    return [_parsed(value["result"]) if isinstance(value, dict) and list(value) == ["result"] else value]


def _parsed(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _items(value: Any) -> list[Any]:
    """Find the longest list in an envelope. What has its own id and words is an item, whatever lists it holds."""
    if isinstance(value, list):
        return value
    lists, waiting = [], deque([value] if isinstance(value, dict) else [])
    while waiting:
        inner = waiting.popleft()
        if _field(inner, NAMES["id"]) and _field(inner, NAMES["title"] + NAMES["text"]):
            lists.append([inner])
        else:
            lists += [each for each in inner.values() if isinstance(each, list)]
            waiting += (each for each in inner.values() if isinstance(each, dict))
    return max(lists, key=lambda each: (any(isinstance(item, dict) for item in each), len(each)), default=[value])


def _payload(tool: str, item: Any) -> Json:
    """Find an item's fields by their usual names, since shapes differ by tool."""
    whole = item if isinstance(item, str) else json.dumps(item, ensure_ascii=False, sort_keys=True)
    found = {field: _field(item, names) if isinstance(item, dict) else "" for field, names in NAMES.items()}
    text = found["text"] or ("" if found["title"] else whole)
    id = found["id"] or sha256(whole.encode(errors="replace")).hexdigest()[:16]
    return {
        "id": f"{tool}:{id}"[:MOST_LINE],
        "title": " ".join((found["title"] or text[:80]).split())[:MOST_LINE],
        "text": text[:MOST_TEXT],
        "from": found["from"][:MOST_LINE],
        "url": found["url"][:MOST_TEXT] if found["url"].startswith(("http://", "https://")) else "",
    }


def _field(item: Json, names: tuple[str, ...]) -> str:
    values = {re.sub("[_-]", "", key).lower(): value for key, value in item.items()}
    for value in map(values.get, names):
        if isinstance(value, dict) and names in (NAMES["from"], PERSON_NAMES):
            value = _field(value, PERSON_NAMES)
        if isinstance(value, str | int) and value != "":
            return str(value)
    return ""


class McpServer(Platform):
    def __init__(self, settings: LoopSettings) -> None:
        self._url, self._calls, self._vouched = settings.mcp_url, settings.mcp_calls, settings.mcp_vouched
        header, key = settings.mcp_header, settings.mcp_key
        needs_scheme = header.lower() == "authorization" and " " not in key
        self._headers = {header: f"Bearer {key}" if needs_scheme else key} if key else {}
        for name in ("httpx2", "mcp.client"):  # they log the address, which may hold a key
            logging.getLogger(name).setLevel(logging.CRITICAL)

    def account(self) -> str:
        async def look(client: Client, tools: Tools) -> tuple[str, Tools]:
            return client.server_info.name[:80] if client.server_info else "an MCP server", tools

        name, tools = self._in_session(look)
        if objections := [each for tool, _ in self._calls if (each := self._objection(tool, tools))]:
            raise NothingDone(" ".join(objections), MISCONFIGURED_SECONDS)
        if self._calls:
            return f"{name}, polling {', '.join(dict.fromkeys(tool for tool, _ in self._calls))}"
        return f"{name}, polling nothing until LOOM_MCP_CALLS is set ({_reading(tools)})"

    def _objection(self, name: str, tools: Tools) -> str:
        if name not in tools:
            return f"The MCP server has no tool {name} ({_reading(tools)}). Correct LOOM_MCP_CALLS."
        if not _only_reads(tools[name]) and name not in self._vouched:
            return f"{name} is not marked read-only, so Loom does not call it. If it is, add it to LOOM_MCP_VOUCHED."
        return ""

    def pull(self, cursor: Mapping[str, Any]) -> Pulled:
        signals: list[Signal] = []
        problems: list[str] = []

        async def poll(client: Client, tools: Tools) -> None:
            for tool, arguments in self._calls:
                if objection := self._objection(tool, tools):  # asked each time, since a server can change
                    problems.append(objection)
                    continue
                try:
                    result = await client.call_tool(tool, arguments)
                except MCPError as error:
                    problems.append(failure(tool, str(error)))
                    continue
                signals.extend(signals_in(tool, result))
                if said := problems_in(tool, result):
                    problems.append(" ".join(said))

        if self._calls:
            self._in_session(poll)
        if problems and not signals and len(problems) == len(self._calls):
            raise Unavailable(" ".join(problems), MISCONFIGURED_SECONDS)
        return Pulled(signals, problems=problems)

    def perform(self, action: Mapping[str, Any]) -> str:
        tool, arguments = action.get("tool"), action.get("arguments") or {}
        if action.get("action") != "call" or not isinstance(tool, str) or not isinstance(arguments, dict):
            raise UsageError("Through MCP, Loom can make a call, which takes a tool and its arguments.")

        async def call(client: Client, tools: Tools) -> CallToolResult | None:
            return await client.call_tool(tool, arguments) if tool in tools else None

        if not (result := self._in_session(call)):
            raise UsageError(f"The MCP server has no tool {tool}.")
        if failures := failures_in(tool, result):
            raise LoomError(" ".join(failures))  # it may have failed halfway
        return f"Called {tool}."

    def _in_session(self, work: Callable[[Client, Tools], Awaitable[T]]) -> T:
        statuses: list[int] = []
        has_begun = False

        async def note(response: httpx2.Response) -> None:
            statuses.append(response.status_code)

        async def run() -> T:
            nonlocal has_begun
            with anyio.fail_after(SESSION_SECONDS):
                async with (
                    httpx2.AsyncClient(
                        headers=self._headers, timeout=SECONDS, event_hooks={"response": [note]}
                    ) as http,
                    Client(streamable_http_client(self._url, http_client=http), read_timeout_seconds=SECONDS) as client,
                ):
                    tools = await _tools_of(client)
                    has_begun = True
                    return await work(client, tools)

        try:
            with start_blocking_portal() as portal:  # the caller's thread may run a loop of its own
                return portal.call(run)
        except Exception:
            if has_begun:
                raise Unavailable("The MCP server stopped answering in the middle of a call.") from None
            if {401, 403} & set(statuses):
                advice = "The MCP server refuses the key. Check LOOM_MCP_KEY and LOOM_MCP_HEADER."
                raise NothingDone(advice, MISCONFIGURED_SECONDS) from None
            trouble = f"gives no MCP answer ({statuses[-1]})" if statuses else "cannot be reached"
            raise NothingDone(f"The MCP server {trouble}. Check the network and LOOM_MCP_URL.") from None


async def _tools_of(client: Client) -> Tools:
    tools, cursor = {}, None
    for _ in range(MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools.update({tool.name: tool for tool in page.tools})
        if not (cursor := page.next_cursor):
            break
    return tools


def _only_reads(tool: Tool) -> bool:
    return bool(tool.annotations and tool.annotations.read_only_hint)


def _reading(tools: Tools) -> str:
    return f"read-only: {', '.join(name for name, tool in tools.items() if _only_reads(tool))[:500] or 'none'}"


PLATFORM = McpServer
