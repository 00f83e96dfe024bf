"""Turn a mail message into a signal, whether it was pulled or saved as a file."""

import codecs
import csv
import re
from contextlib import suppress
from datetime import UTC
from email import message_from_bytes, policy
from email.headerregistry import Address
from email.message import Message
from email.utils import getaddresses, parsedate_to_datetime
from html.parser import HTMLParser

from bs4.dammit import UnicodeDammit

from loom.core.errors import UsageError
from loom.core.result import Json
from loom.features.loop.platforms import mail_forgery
from loom.features.loop.platforms.platform import Signal

MOST_CHARACTERS = 20_000  # of the body, and of one header
MOST_HTML_CHARACTERS = 500_000
BULK_HEADERS = ("List-Id", "List-Unsubscribe", "Precedence", "Auto-Submitted")
CATEGORIES = ("promotions", "social", "forums", "updates")
SYSTEM_LABELS = ("inbox", "sent", "spam", "trash", "important", "starred", "unread", "draft")
MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,900}>")
BLOCKS = ("p", "div", "br", "tr", "li", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6")


def signal_from_eml(data: bytes) -> Signal:
    """Parse a message. `to`, `cc`, `references` and `labels` are lists. A field with nothing in it is left out."""
    try:
        message = message_from_bytes(data.removeprefix(codecs.BOM_UTF8).lstrip())
        raw, body = _raw_headers(message), _body(message)
    except (RecursionError, TypeError, ValueError):
        raise UsageError("The message's parts, or their Content-Type headers, are too malformed to read.") from None
    if not (senders := _addresses(raw.get("from", ""))):
        raise UsageError("This is no mail message: it has no From header. Save it from your mail program as .eml.")
    own, parent, references = (message_ids(raw.get(name, "")) for name in ("message-id", "in-reply-to", "references"))
    labels = next(csv.reader([_decoded(raw.get("x-gmail-labels", ""))], skipinitialspace=True), [])
    payload: Json = {
        "from": senders[0],
        "to": _addresses(raw.get("to", "")),
        "cc": _addresses(raw.get("cc", "")),
        "reply_to": next(iter(_addresses(raw.get("reply-to", ""))), ""),
        "subject": _decoded(raw.get("subject", "")),
        "body": body[:MOST_CHARACTERS],
        "date": _date(raw.get("date", "")),
        "labels": [gmail_label(label) for label in labels if label],
        "message_id": next(iter(own), ""),
        "in_reply_to": next(iter(parent), ""),
        "references": references,
        "thread_id": raw.get("x-gm-thrid") or next(iter([*references, *parent, *own]), ""),
        "headers": {name: _decoded(raw[name.lower()]) for name in BULK_HEADERS if name.lower() in raw},
    }
    verdicts = (value for name, value in message.raw_items() if name.lower() == mail_forgery.HEADER.lower())
    if failure := mail_forgery.failure_in("; ".join(verdicts)):
        payload["headers"][mail_forgery.HEADER] = failure
    payload["from_me"] = "SENT" in payload["labels"] and not failure  # Gmail labels by the From address
    source = "gmail" if "x-gmail-labels" in raw or "x-gm-thrid" in raw else "mail"
    return Signal(source, "email", {key: value for key, value in payload.items() if value})


def message_ids(text: str) -> list[str]:
    return MESSAGE_ID.findall(text)


def gmail_label(label: str) -> str:
    """Spell a label as Gmail's API does: `Category Social` is CATEGORY_SOCIAL, and `\\Inbox` INBOX."""
    name = label.strip().removeprefix("\\").lower()
    return name.upper().replace(" ", "_") if name in SYSTEM_LABELS or name.startswith("category ") else label.strip()


def _raw_headers(message: Message) -> dict[str, str]:
    """Unfold the first header of each name. The library's structured ones raise on much that real senders write."""
    found: dict[str, str] = {}
    for name, value in message.raw_items():
        text = value[:MOST_CHARACTERS]
        if not text.isascii():
            text = _text(text.encode(errors="surrogateescape"), "utf-8", message.get_content_charset())
        found.setdefault(name.lower(), " ".join(text.split()))
    return found


def _decoded(header: str) -> str:
    if "=?" in header:
        with suppress(ValueError):  # an encoded word that is no text stays as it was written
            header = str(policy.default.header_factory("subject", header))
    return " ".join(header.replace("\0", "").split()).encode(errors="replace").decode()


def _addresses(header: str) -> list[str]:
    """Split a list of addresses, and only then decode the names, so that none can pose as an address."""
    found = []
    with suppress(RecursionError):  # comments within comments
        for name, address in getaddresses([header]):
            user, _, domain = address.rpartition("@")
            if user and domain:
                found.append(str(Address(_decoded(name), user.strip('"'), domain)))
    return found


def _date(header: str) -> str:
    try:
        date = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return ""
    return (date if date.tzinfo else date.replace(tzinfo=UTC)).isoformat()


def _body(part: Message) -> str:
    if part.get_content_disposition() == "attachment" or part.get_content_maintype() == "message":
        return ""
    if part.is_multipart():
        parts = [inner for inner in part.get_payload() if isinstance(inner, Message)]
        if part.get_content_subtype() != "alternative":
            return "\n\n".join(filter(None, map(_body, parts)))
        plain_first = sorted(parts, key=lambda inner: inner.get_content_type() != "text/plain")
        return next(filter(None, map(_body, plain_first)), "")
    data = part.get_payload(decode=True)
    if part.get_content_type() not in ("text/plain", "text/html") or not isinstance(data, bytes):
        return ""
    text = _text(data, part.get_content_charset(), "utf-8")
    text = str(_HtmlText(text)) if part.get_content_subtype() == "html" else text
    return "\n".join(line.rstrip() for line in text.replace("\0", "").splitlines()).strip()


def _text(data: bytes, *charsets: str | None) -> str:
    text = (UnicodeDammit(data, list(filter(None, charsets))).unicode_markup or "") if data else ""
    return text.encode(errors="replace").decode()


class _HtmlText(HTMLParser):
    """Take the text out of HTML in one pass: building a tree takes minutes for a message that nests deeply."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._is_hidden = False
        # The parser raises on a `<![` that it does not know, and holds back text until the next tag.
        self.feed(" ".join(html[:MOST_HTML_CHARACTERS].split()).replace("<![", "<! [") + "<p>")

    def __str__(self) -> str:
        return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(self._pieces).splitlines())))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._is_hidden = tag in ("title", "style", "script")

    def handle_endtag(self, tag: str) -> None:
        self._is_hidden = False
        self._pieces.append("\n" if tag in BLOCKS else " " if tag in ("td", "th") else "")

    def handle_data(self, data: str) -> None:
        if not self._is_hidden:
            self._pieces.append(data)
