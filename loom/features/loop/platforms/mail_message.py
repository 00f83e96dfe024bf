"""Turn a mail message into a signal, whether it was pulled or saved as a file."""

import csv
import re
from email.headerregistry import Address
from html.parser import HTMLParser

from loom.convert import child_process, mail
from loom.convert.formats import Unreadable
from loom.convert.mail import Body, MailMessage
from loom.core.errors import UsageError
from loom.core.result import Json
from loom.features.loop.platforms import mail_forgery
from loom.features.loop.platforms.platform import Signal

MOST_CHARACTERS = 20_000  # of the body
INVITATION_SECONDS = 20
MOST_HTML_CHARACTERS = 500_000
BULK_HEADERS = ("List-Id", "List-Unsubscribe", "Precedence", "Auto-Submitted")
CATEGORIES = ("promotions", "social", "forums", "updates")
SYSTEM_LABELS = ("inbox", "sent", "spam", "trash", "important", "starred", "unread", "draft")
MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,900}>")
BLOCKS = ("p", "div", "br", "tr", "li", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6")


def signal_from_eml(data: bytes) -> Signal:
    """Parse a message. `to`, `cc`, `references` and `labels` are lists. A field with nothing in it is left out."""
    try:
        message = MailMessage(data)
    except Unreadable as error:
        raise UsageError(str(error)) from None
    if not (senders := _addresses(message, "from")):
        raise UsageError("This is no mail message: it has no From header. Save it from your mail program as .eml.")
    own, parent, references = (message_ids(message.first(name)) for name in ("message-id", "in-reply-to", "references"))
    labels = next(csv.reader([message.header("x-gmail-labels")], skipinitialspace=True), [])
    payload: Json = {
        "from": senders[0],
        "to": _addresses(message, "to"),
        "cc": _addresses(message, "cc"),
        "reply_to": next(iter(_addresses(message, "reply-to")), ""),
        "subject": message.header("subject"),
        "body": _text(message)[:MOST_CHARACTERS],
        "date": message.date,
        "labels": [gmail_label(label) for label in labels if label],
        "message_id": next(iter(own), ""),
        "in_reply_to": next(iter(parent), ""),
        "references": references,
        "thread_id": message.first("x-gm-thrid") or next(iter([*references, *parent, *own]), ""),
        "headers": {name: message.header(name) for name in BULK_HEADERS if message.written(name)},
    }
    if failure := mail_forgery.failure_in("; ".join(message.written(mail_forgery.HEADER))):
        payload["headers"][mail_forgery.HEADER] = failure
    payload["from_me"] = "SENT" in payload["labels"] and not failure  # Gmail labels by the From address
    source = "gmail" if message.written("x-gmail-labels") or message.written("x-gm-thrid") else "mail"
    return Signal(source, "email", {key: value for key, value in payload.items() if value})


def message_ids(text: str) -> list[str]:
    return MESSAGE_ID.findall(text)


def gmail_label(label: str) -> str:
    """Spell a label as Gmail's API does: `Category Social` is CATEGORY_SOCIAL, and `\\Inbox` INBOX."""
    name = label.strip().removeprefix("\\").lower()
    return name.upper().replace(" ", "_") if name in SYSTEM_LABELS or name.startswith("category ") else label.strip()


def _addresses(message: MailMessage, header: str) -> list[str]:
    parts = ((name, *address.rpartition("@")) for name, address in message.people(header))
    return [str(Address(name, user.strip('"'), domain)) for name, user, _, domain in parts]


def _text(message: MailMessage) -> str:
    """Give the body as plain text. An invitation comes first, since only the start of a long body is kept."""
    content = message.content(prefer=mail.PLAIN)
    invitation = next((body for body in content.bodies if body.type == mail.CALENDAR), None)
    texts = [_invitation(invitation)] if invitation else []
    for body in content.bodies:
        if body.type in (mail.PLAIN, mail.HTML):
            texts.append(str(_HtmlText(body.text)) if body.type == mail.HTML else body.text.strip())
    if mail.ENCRYPTED in content.problems:
        texts.append("(This mail is encrypted, so Loom cannot read it.)")
    return "\n\n".join(filter(None, texts))


def _invitation(body: Body) -> str:
    from loom.convert import ics_events

    try:
        found = child_process.run(INVITATION_SECONDS, ics_events.describe, body.text)
    except Unreadable:
        return "(This mail has an invitation that Loom cannot read.)"
    return "\n".join(filter(None, [found.text, found.problem]))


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
