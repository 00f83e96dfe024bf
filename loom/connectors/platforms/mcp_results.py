"""Turn what an MCP tool returned into signals. Shapes differ by tool, so fields are found by their usual names."""

import json
import re
from collections import deque
from hashlib import sha256
from typing import Any

from mcp.types import CallToolResult, TextContent

from loom.connectors.platforms.platform import Json, Signal

MOST_ITEMS, MOST_TEXT, MOST_LINE = 200, 4000, 500
NAMES = {
    "id": ("id", "messageid", "uuid", "gid", "identifier", "key"),
    "title": ("title", "subject", "name", "summary"),
    "text": ("text", "body", "messagetext", "content", "description", "snippet", "notes"),
    "from": ("from", "sender", "author", "creator", "user"),
    "url": ("htmlurl", "weburl", "permalink", "url", "link"),
}
PERSON_NAMES = ("email", "name", "login", "displayname")


def text_in(result: CallToolResult) -> str:
    return "\n".join(block.text for block in result.content if isinstance(block, TextContent))


def has_failed(result: CallToolResult) -> bool:
    """Composio says so inside a result."""
    said = (value.get("successful") for value in _values(result) if isinstance(value, dict))
    return result.is_error or any(each is False for each in said)


def signals_in(tool: str, result: CallToolResult) -> list[Signal]:
    items = [item for value in _values(result) for item in _items(value) if item]
    return [Signal("mcp", "mcp_item", {"tool": tool, **_payload(tool, item)}) for item in items[:MOST_ITEMS]]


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
        if isinstance(value, dict) and names == NAMES["from"]:
            value = _field(value, PERSON_NAMES)
        if isinstance(value, str | int) and value != "":
            return str(value)
    return ""
