"""Turn what an MCP tool returned into signals. Shapes differ by tool, so fields are found by their usual names."""

import json
import re
from collections import defaultdict, deque
from hashlib import sha256
from typing import Any, NamedTuple

from mcp.types import CallToolResult, TextContent

from loom.features.loop.platforms.platform import Json, Signal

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


class Run(NamedTuple):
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
    """What kept a poll from its items."""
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


def _runs(tool: str, result: CallToolResult) -> list[Run]:
    """Composio runs several tools in one call, and reports a failure inside a result."""
    runs = []
    for value in _values(result):
        data = value.get("data") if isinstance(value, dict) else None
        entries = data.get("results") if isinstance(data, dict) else None
        if isinstance(entries, list) and entries and all(map(_is_a_run, entries)):
            runs += [_run_in(entry, tool) for entry in entries]
        elif result.is_error:
            break
        elif isinstance(value, dict) and value.get("successful") is False:
            runs.append(Run(tool, error=str(value.get("error") or text_in(result) or NO_REASON)))
        else:
            runs.append(Run(tool, value))
    if result.is_error and not any(run.error for run in runs):
        return [Run(tool, error=text_in(result) or NO_REASON)]
    return runs


def _is_a_run(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    response = entry.get("response")
    return "tool_slug" in entry or (isinstance(response, dict) and bool({"successful", "data"} & response.keys()))


def _run_in(entry: Json, outer_tool: str) -> Run:
    tool = str(entry.get("tool_slug") or outer_tool)[:MOST_LINE]
    response = entry["response"] if isinstance(entry.get("response"), dict) else {}
    error = entry.get("error") or response.get("error")
    if error or not response or response.get("successful") is False:
        return Run(tool, error=str(error or NO_REASON))
    return Run(tool, response.get("data"), is_cut_short="data_preview" in response and not response.get("data"))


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
    """The longest list in an envelope. What has an id and words of its own is an item, whatever lists it holds."""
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
