"""The Loop: signals from the owner's accounts become cards, and nothing goes out until a card is approved."""

import json
import re
from collections.abc import Callable
from typing import Any

from loom.core.errors import SettingError
from loom.core.feature import ALWAYS, Adds, Check, DecisionKind, Feature, Hook, Op, Steps
from loom.core.settings.values import Field, Given, count, names, one_of, path, switch, url

UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
SHORTEST_INTERVAL = 30

ToolCall = tuple[str, dict[str, Any]]


def interval(value: str) -> int:
    found = re.fullmatch(r"(\d{1,7}) ?(s|m|min|h|d|)", value.strip().lower())
    if not found or (seconds := int(found[1]) * UNITS[found[2]]) < SHORTEST_INTERVAL:
        raise ValueError(f"use {SHORTEST_INTERVAL} seconds or more, written as 600, 10m or 2h")
    return seconds


def mail_url(scheme: str) -> Callable[[str], str]:
    def parse(value: str) -> str:
        if "@" in value:  # a ValueError would show the value, and so the password
            where = "LOOM_MAIL_LOGIN and LOOM_MAIL_PASSWORD"
            raise SettingError(f"LOOM_{scheme.upper()}_URL cannot hold a login. That goes in {where}.")
        found = re.fullmatch(rf"{scheme}s?://(?:[\w.-]+|\[[\da-f:]+\])(?::(\d{{1,5}}))?/?", value.lower(), re.ASCII)
        if value and not (found and int(found[1] or 0) < 65536):
            raise ValueError(f"use {scheme}s://HOST[:PORT] for TLS, or {scheme}://HOST[:PORT] for STARTTLS")
        return value.lower().rstrip("/")

    return parse


def feed_addresses(value: str) -> tuple[str, ...]:
    """Split a list of addresses, any of which may have a comma of its own."""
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


class LoopSettings(Given):
    loop = Field(switch, "0", "Watch your accounts, and make cards of what needs you.")
    loop_model = Field(str, "", "The model that classifies signals and prepares actions.")
    loop_max_cards = Field(count, "500", "Finished cards that are kept. Older ones go to the trash.")
    loop_max_signals = Field(count, "2000", "Triaged signals that are kept, each with what became of it.")
    loop_interval = Field(interval, "10m", "How often the Loop pulls from your accounts: seconds, or 10m, or 2h.")
    loop_tick_seconds = Field(count, "120", "Seconds that a tick waits for your accounts and the model.")
    loop_skip_noreply = Field(switch, "1", "Skip mail from no-reply senders.")
    loop_skip_labels = Field(switch, "1", "Skip Gmail's Promotions, Social, Forums, Updates and Spam.")
    loop_notify = Field(
        one_of("auto", "desktop", "chat", "none"),
        "auto",
        "Where new cards are announced. `auto`: in the home chat if there is one, or else on the desktop.",
    )

    mail_address = Field(str, "", "Your mail address.", receives="mail_password")
    mail_password = Field(str, "", "Its password, or an app password, which switches mail on.", secret=True)
    mail_login = Field(str, "", "The name to log in with. Empty: the address.")
    imap_url = Field(
        mail_url("imap"),
        "",
        "`imaps://HOST`, or `imap://HOST` for STARTTLS. Empty: a known provider's.",
        receives="mail_password",
    )
    smtp_url = Field(
        mail_url("smtp"),
        "",
        "`smtps://HOST`, or `smtp://HOST` for STARTTLS. Empty: a known provider's.",
        receives="mail_password",
    )
    mail_ca_file = Field(path, "", "A PEM file with a private authority's certificate, to trust for mail.")
    mail_days = Field(count, "3", "How many days back the first look at the inbox goes.")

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


CARD_OPERATIONS = [
    Op("cards.ops:inbox", cli=("loop inbox", "loop")),
    Op(
        "cards.ops:run",
        cli="loop run",
        tool="prepare_card",
        http="POST /run/{id}",
        http_as_owner=True,
        busy="Preparing",
    ),
    Op("cards.ops:approve", cli="loop approve", busy="Working"),
    Op("cards.ops:done", cli="loop done", http="POST /done/{id}", http_as_owner=True),
    Op("cards.ops:dismiss", cli="loop dismiss"),
    Op("cards.ops:reopen", cli="loop reopen", http="POST /reopen/{id}", http_as_owner=True),
    Op("unsent:list_unsent", http="GET /unsent", http_as_owner=True, read_only=True),
    Op("cards.ops:reply", chat="/reply", switch="loop"),
    Op("cards.ops:list_cards", tool="list_cards", read_only=True, for_skills=True),
    Op("cards.ops:read_card", tool="read_card", read_only=True, for_skills=True),
]

# It has no switch of its own: LOOM_LOOP only starts the watching, and every command works without it.
FEATURE = Feature(
    __name__,
    "One queue of decisions from mail, calendar, GitHub and Slack.",
    group="The Loop",
    needs=["accounts", "chat", "ingest", "memory", "review"],
    settings=LoopSettings,
    operations=[
        *CARD_OPERATIONS,
        Op("ops:run_tick", cli="loop tick", busy="Fetching"),
        Op("ops:inject", cli="loop inject"),
        Op("ops:analyze", cli="loop analyze", busy="Making cards"),
        Op("ops:list_signals", cli="loop signals", http="GET /signals", read_only=True),
        Op("timeline:timeline", http="GET /timeline", read_only=True),
        Op("ops:schedule", cli="loop schedule"),
        Op("ops:config", cli="loop config"),
        Op("ops:contacts", cli="contacts", tool="contacts", read_only=True, for_skills=True),
        Op("messages:send", cli="send", tool="propose_send", for_skills=True),
        Op("ops:notifications", http="GET /notifications", read_only=True),
        Op("ops:notify", http="POST /notify"),
    ],
    steps=[Steps("loop", "tick:steps", switch="loop")],
    doctor=[Check("loop", "ops:check", switch="loop")],
    skills=["loop-classify", "loop-prepare"],
    hooks=[
        Adds(Hook.REDRAW, "record_files:put_away"),
        Adds(Hook.ACCOUNT, "platforms:ACCOUNTS", switch=ALWAYS),
        Adds(Hook.QUEUE_ALERTS, "alerts:alerts", switch=ALWAYS),
        Adds(Hook.DAY_PLAN, "day_plan:SOURCE", switch="loop"),
        DecisionKind("card", "cards.kind:KIND", keeps_notes=True, switch=ALWAYS),
        DecisionKind("send", "messages:KIND", switch=ALWAYS),
    ],
)
