"""Bring a signal into one shape, and work out its thread, version, time, sender and title."""

import re
from contextlib import suppress
from datetime import datetime
from email.utils import parseaddr, parsedate_to_datetime
from typing import Any, NamedTuple

import orjson

from loom.core.errors import UsageError
from loom.core.result import Json
from loom.features.loop.platforms.platform import Signal
from loom.vault.names import digest, fold, id_for, one_line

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
REPLY_PREFIXES = re.compile(r"^(?:(?:re|aw|sv|fwd?|wg) ?: ?)+", re.IGNORECASE)
STANDING = ("replied", "from_me", "state", "draft", "user_is_reviewer", "user_is_assignee", "response_status", "status")
LONGEST_NAME = 500


def bare(name: str) -> str:
    """Reduce a name to its letters and digits, so that `Reply-To`, `replyTo` and `reply_to` are one name."""
    return re.sub(r"[\W_]", "", name.lower())


def checked_signal(given: Any) -> Signal:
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


class Correspondent(NamedTuple):
    name: str = ""
    address: str = ""  # a mail address, or a handle such as github:octocat

    def __str__(self) -> str:
        return one_line(self.name or self.address or "Someone", 60)


def _person_in(text: str) -> Correspondent:
    """Split a name from its address, which is what the last angle brackets hold, whatever the name looks like."""
    text = " ".join(text[-LONGEST_NAME:].split())
    if found := re.fullmatch(r"(.*)< ?(?:mailto:)?([^<> ]+@[^<> ]+) ?>", text):
        return Correspondent(re.sub(r"\\(.)", r"\1", found[1].strip().strip("\"'")), fold(found[2]))
    with suppress(RecursionError):
        name, address = parseaddr(text.removeprefix("mailto:"))
        if "@" in address[1:]:
            return Correspondent(name, fold(address))
    return Correspondent(text)


def sender_of(signal: Signal) -> Correspondent:
    field = signal.payload.get
    if signal.type in (PULL, ISSUE) and field("author"):
        return Correspondent(field("author", ""), fold(f"github:{field('author')}"))
    if signal.type == SLACK and field("user"):
        is_an_id = re.fullmatch(r"[UWB][A-Z0-9]+", field("user", ""))
        return Correspondent(field("user_name") or ("" if is_an_id else field("user", "")), f"slack:{field('user')}")
    return _person_in(field("from") or field("organizer") or field("user_name") or "")


def subject_of(signal: Signal) -> str:
    field = signal.payload.get
    subject = field("subject") or field("title") or field("summary") or field("text") or field("body") or ""
    return REPLY_PREFIXES.sub("", one_line(subject[:1000], 200))


def title_of(signal: Signal) -> str:
    subject, field = one_line(subject_of(signal), 100) or "(no subject)", signal.payload.get
    if signal.type in (PULL, ISSUE):
        return f"{subject} ({one_line(field('repo', ''))}#{field('number')})"
    return f"{sender_of(signal)}: {subject}" if signal.type in (EMAIL, SLACK) else subject


def thread_of(signal: Signal) -> str:
    field = signal.payload.get
    if signal.type == EMAIL:
        ids = (field("thread_id"), *field("references", ()), field("in_reply_to"), field("message_id"))
        other = _person_in(field("to", "")[0]) if field("from_me") and field("to") else sender_of(signal)
        named = next(filter(None, ids), "").strip("<>")
        return id_for(EMAIL, named or (other.address or other.name, fold(subject_of(signal))))
    if signal.type in (PULL, ISSUE):
        return id_for("github", fold(field("repo", "")), field("number"))
    if signal.type == EVENT:
        return id_for(EVENT, field("recurring_id") or occurrence_of(signal))
    if signal.type == SLACK:
        return id_for(SLACK, field("channel"), field("thread_ts") or field("ts") or _content(signal))
    place = field("feed") if signal.type == FEED else "" if signal.type == INSIGHT else signal.source
    return id_for(signal.type, place, field("thread_id") or field("id") or field("url") or _content(signal))


def occurrence_of(event: Signal) -> str:
    return str(event.payload.get("id") or f"{subject_of(event)} {event.payload.get('start')}")


def version_of(signal: Signal) -> str:
    """Make a mark that changes when the thread asks for the owner anew, and not for a new label or comment."""
    field = signal.payload.get
    if signal.type == EMAIL:
        return id_for(field("message_id", "").strip("<>") or [*map(field, ("from", "subject", "body", "date"))])
    if signal.type == EVENT:  # a series is asked about once, unless its time of day moves
        return id_for(field("start", "")[10:16] if field("recurring_id") else moment(field("start", "")))
    if signal.type in (PULL, SLACK):
        return id_for(field("updated_at") or field("ts"))
    return id_for(signal.type in (ISSUE, FEED, INSIGHT) or _content(signal))


def id_of(signal: Signal) -> str:
    """Make an id that stays the same when a signal is pulled again, unless it was settled or unsettled since."""
    standing = [(name, signal.payload[name]) for name in STANDING if signal.payload.get(name)]
    standing += [("asked", "user_is_reviewer" in signal.payload or "user_is_assignee" in signal.payload)]
    occurrence = signal.type == EVENT and occurrence_of(signal)
    return id_for(thread_of(signal), version_of(signal), occurrence, standing, "SPAM" in labels_of(signal))


def labels_of(signal: Signal) -> set[str]:
    """List the labels in one spelling: `CATEGORY_SOCIAL`, `Category Social` and `social` are one label."""
    return {re.sub(r"^\\|^CATEGORY[ _:]", "", label.upper()) for label in signal.payload.get("labels", ())}


def time_of(signal: Signal) -> float:
    """Give the time at which it was written, or 0 if it does not say."""
    field = signal.payload.get
    return moment(field("updated_at") or field("date") or field("ts") or "")


def moment(text: str) -> float:
    if re.fullmatch(r"[0-9]{9,10}(\.[0-9]+)?", text):
        return float(text)
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError, OSError):
            return max(0, parse(text).timestamp())
    return 0


def _content(signal: Signal) -> str:
    said = {name: value for name, value in signal.payload.items() if name not in STANDING}
    return digest(orjson.dumps(said, option=orjson.OPT_SORT_KEYS))
