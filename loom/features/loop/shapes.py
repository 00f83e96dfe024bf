"""Bring a signal into one shape, however it was written, so that later code can rely on its fields' types."""

import re
from typing import Any

from loom.core.errors import UsageError
from loom.features.loop.platforms.platform import Json, Signal

EMAIL, PULL, ISSUE, EVENT = "email", "github_pr", "github_issue", "calendar_event"
SLACK, FEED, INSIGHT, NOTE = "slack_message", "rss_item", "insight", "note"
SOURCES = {EMAIL: "mail", PULL: "github", ISSUE: "github", EVENT: "gcal", SLACK: "slack", FEED: "rss"}
TYPES = {"gmail": EMAIL, "mail": EMAIL, "gcal": EVENT, "ics": EVENT, "calendar": EVENT, "slack": SLACK, "rss": FEED}
OTHER_TYPE_NAMES = {"mail": EMAIL, "calendar": EVENT, "calendar_invite": EVENT, "slack": SLACK, "pull_request": PULL}
LONGEST_TEXT = 20_000
EXAMPLE = '{"source": "gmail", "type": "email", "payload": {"from": "…", "subject": "…"}}'

FLAGS = ("replied", "from_me", "user_is_reviewer", "user_is_assignee", "draft", "is_dm")
LISTS = ("to", "cc", "labels", "references", "attendees")
TEXTS = (
    *("from", "reply_to", "subject", "body", "date", "message_id", "in_reply_to", "thread_id", "repo", "title"),
    *("state", "author", "url", "updated_at", "id", "calendar", "start", "end", "organizer", "response_status"),
    *("status", "recurring_id", "location", "description", "channel", "channel_name", "ts", "thread_ts", "user"),
    *("user_name", "text", "feed", "summary"),
)
FIELDS = {name.replace("_", ""): name for name in (*FLAGS, *LISTS, *TEXTS, "number", "headers")}
RESPONSES = {name.lower(): name for name in ("needsAction", "accepted", "declined", "tentative")}
NEEDED = {EMAIL: ("from",), PULL: ("repo", "number"), ISSUE: ("repo", "number")}


def bare(name: str) -> str:
    """Reduce a name to its letters and digits, so that `Reply-To`, `replyTo` and `reply_to` are one name."""
    return re.sub(r"[\W_]", "", name.lower())


def checked(given: Any) -> Signal:
    if not isinstance(given, dict):
        raise UsageError(f"A signal is an object, such as {EXAMPLE}.")
    fields = {bare(key): value for key, value in given.items()}
    source, type = (_name(fields.get(key), key) for key in ("source", "type"))
    type = OTHER_TYPE_NAMES.get(type, type) or TYPES.get(source, "")
    source, payload = source or SOURCES.get(type, ""), fields.get("payload")
    if not (source and type and isinstance(payload, dict) and payload):
        raise UsageError(f"A signal needs a source, a type and a payload, as in {EXAMPLE}.")
    named = {FIELDS.get(bare(key)) or str(key): value for key, value in payload.items() if value is not None}
    shaped = {name: _value(name, value) for name, value in named.items()}
    if lacking := [name for name in NEEDED.get(type, ()) if not shaped.get(name)]:
        raise UsageError(f"The payload of this {type} needs `{lacking[0]}`.")
    return Signal(source, type, shaped)


def _name(value: Any, what: str) -> str:
    if value is not None and not (isinstance(value, str) and re.fullmatch(r"[\w .:-]{0,60}", value)):
        raise UsageError(f"A signal's {what} is a short name, as in {EXAMPLE}.")
    return re.sub(r"[ -]", "_", value.strip().lower()) if value and what == "type" else (value or "").strip().lower()


def _value(name: str, value: Any) -> Any:
    if name in FLAGS:
        if (word := str(value).strip().lower()) not in ("true", "yes", "1", "false", "no", "0", ""):
            raise UsageError(f"`{name}` must be true or false.")
        return word in ("true", "yes", "1")
    if name == "number":
        if not re.fullmatch(r"#?[0-9]{1,15}", str(value).strip()):
            raise UsageError("`number` must be a whole number.")
        return int(str(value).strip().removeprefix("#"))
    if name == "headers":
        if not isinstance(value, dict):
            raise UsageError('`headers` must be an object, such as {"List-Id": "…"}.')
        return {key: _text(key, each) for key, each in value.items()}
    if name in LISTS:
        return [_text(name, each) for each in (value if isinstance(value, list) else _parts(name, value))]
    if name == "response_status":
        return RESPONSES.get(bare(_text(name, value)), _text(name, value))
    if name in ("state", "status"):
        return _text(name, value).lower()
    return _text(name, value) if name in TEXTS else value


def _parts(name: str, value: Any) -> list[Any]:
    if not isinstance(value, str):
        return [value]
    return value.split() if name == "references" else re.findall(r'(?:"[^"]*"|[^,"])+', value[:LONGEST_TEXT])


def _text(name: str, value: Any) -> str:
    if isinstance(value, dict):
        value = _spelt_out(value)
    if not isinstance(value, str | int | float):
        raise UsageError(f"`{name[:40]}` must be text.")
    return str(value)[:LONGEST_TEXT].replace("\0", "").strip()


def _spelt_out(value: Json) -> Any:
    """Turn a person or a time from a service's own JSON into text."""
    parts = {bare(key): each for key, each in value.items() if isinstance(each, str)}
    name, address = parts.get("name") or parts.get("displayname"), parts.get("email") or parts.get("address")
    if name and address:
        return '"{}" <{}>'.format(re.sub(r'["\\]', "", name), address)
    return address or parts.get("login") or name or parts.get("datetime") or parts.get("date")
