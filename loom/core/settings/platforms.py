"""The settings of GitHub, Slack, feeds and the MCP server that stands for other platforms."""

import json
import re
from typing import Any

from loom.core.settings.values import Field, Given, names, url

ToolCall = tuple[str, dict[str, Any]]


def feed_addresses(value: str) -> tuple[str, ...]:
    """An address may have a comma of its own."""
    found = re.split(r",(?=https?://)|,*\s[,\s]*", value.replace('"', "").strip(", "))
    if not all(re.match(r"https?://[^/]", each) for each in found if each):
        raise ValueError("use addresses that start with http:// or https://, with commas between them")
    return tuple(dict.fromkeys(filter(None, found)))


def slack_member(value: str) -> str:
    if value and not re.fullmatch(r"[UW][A-Z0-9]+", value):
        raise ValueError("use the member ID from your Slack profile, such as U012AB3CD")
    return value


def header_name(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", value):
        raise ValueError("use only the header's name, such as x-api-key")
    return value


def tool_calls(value: str) -> tuple[ToolCall, ...]:
    calls, rest = [], value.strip(", \n")
    advice = 'use tools with commas, each followed by any arguments as JSON: my_tasks, search {"state": "open"}'
    while rest:
        if not (named := re.match(r"([\w./-]+)\s*(?=[,{]|$)", rest)):
            raise ValueError(advice)
        rest = rest[named.end() :]
        try:
            arguments, end = json.JSONDecoder().raw_decode(rest) if rest.startswith("{") else ({}, 0)
        except ValueError:
            raise ValueError(advice) from None
        calls.append((named[1], arguments))
        rest = rest[end:].lstrip(", \n")
    return tuple(calls)


class PlatformSettings(Given):
    github_token = Field(str, "", "A GitHub token, which switches GitHub on.", secret=True)
    github_url = Field(url, "https://api.github.com", "The GitHub API's address.", receives="github_token")
    slack_token = Field(str, "", "A Slack user or bot token, which switches Slack on.", secret=True)
    slack_user = Field(slack_member, "", "Your Slack member ID, which only a bot token needs.")
    slack_url = Field(url, "https://slack.com/api", "The Slack API's address.", receives="slack_token")
    rss_feeds = Field(feed_addresses, "", "The addresses of feeds, with commas.")
    mcp_url = Field(url, "", "An MCP server, such as Composio's, for any other platform.", receives="mcp_key")
    mcp_header = Field(header_name, "Authorization", "The header that carries its key.")
    mcp_key = Field(str, "", "Its key, if it needs one.", secret=True)
    mcp_calls = Field(tool_calls, "", 'What to call on each tick, such as `my_tasks, search {"state": "open"}`.')
    mcp_vouched = Field(names, "", "Tools that you know only read, although the server does not mark them so.")
