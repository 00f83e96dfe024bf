"""Work out a signal's thread, version, time, sender and title. Nothing here reads a file."""

import re
from contextlib import suppress
from datetime import datetime
from email.utils import parseaddr, parsedate_to_datetime
from typing import NamedTuple

import orjson

from loom.features.loop.platforms.platform import Signal
from loom.features.loop.shapes import EMAIL, EVENT, FEED, INSIGHT, ISSUE, PULL, SLACK
from loom.vault.names import digest, fold, id_for, one_line

REPLY_PREFIXES = re.compile(r"^(?:(?:re|aw|sv|fwd?|wg) ?: ?)+", re.IGNORECASE)
STANDING = ("replied", "from_me", "state", "draft", "user_is_reviewer", "user_is_assignee", "response_status", "status")
LONGEST_NAME = 500


class Correspondent(NamedTuple):
    name: str = ""
    address: str = ""  # a mail address, or a handle such as github:octocat

    def __str__(self) -> str:
        return one_line(self.name or self.address or "Someone", 60)


def person_in(text: str) -> Correspondent:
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
    return person_in(field("from") or field("organizer") or field("user_name") or "")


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
        other = person_in(field("to", "")[0]) if field("from_me") and field("to") else sender_of(signal)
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
