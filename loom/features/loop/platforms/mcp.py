"""Any other platform, through an MCP server. Polling makes only the owner's listed calls, and only those that read."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeVar

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, Tool

from loom.core.errors import LoomError, NothingDone, Unavailable, UsageError
from loom.core.settings import Settings
from loom.features.loop.platforms.mcp_results import failure, failures_in, problems_in, signals_in
from loom.features.loop.platforms.platform import Platform, Pulled, Signal
from loom.net.service import MISCONFIGURED_SECONDS, SECONDS

T = TypeVar("T")
Tools = Mapping[str, Tool]
MOST_PAGES, SESSION_SECONDS = 50, 4 * SECONDS


class McpServer(Platform):
    def __init__(self, settings: Settings) -> None:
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
