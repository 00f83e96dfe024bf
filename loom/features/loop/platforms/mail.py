"""Mail for the Loop: the inbox is read over IMAP, and an approved message goes out over SMTP."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from email.utils import getaddresses
from typing import Any

from loom.core.errors import Unavailable, UsageError
from loom.features.loop import LoopSettings
from loom.features.loop.platforms import mail_smtp
from loom.features.loop.platforms.mail_imap import INBOX, ONLY_HEADERS, Mailbox, logged_in, since, with_header
from loom.features.loop.platforms.mail_message import message_ids
from loom.features.loop.platforms.mail_verdict import may_be_forged
from loom.features.loop.platforms.platform import Json, Platform, Pulled, Signal

MOST_PULLED = 200  # the rest come with the next pull
MOST_COMPARED = 2000  # of the newest messages in a folder, in the search for replies
MOST_IN_THREAD, MOST_CHARACTERS = 10, 4000
EARLIEST = datetime(1990, 1, 1, tzinfo=UTC)


class Mail(Platform):
    def __init__(self, settings: LoopSettings) -> None:
        self._settings = settings

    def account(self) -> str:
        with logged_in(self._settings):
            return self._settings.mail_address

    def pull(self, cursor: Mapping[str, Any]) -> Pulled:
        with logged_in(self._settings) as mailbox:
            inbox = f"{self._settings.mail_address} {mailbox.open(INBOX)}"  # a UID means nothing in any other
            if cursor.get("inbox") != inbox or cursor["since"] > date.today().isoformat():  # the clock was wrong
                first_day = date.today() - timedelta(days=self._settings.mail_days)
                cursor = {"inbox": inbox, "uid": 0, "since": first_day.isoformat()}
            found = mailbox.search(f"UID {cursor['uid'] + 1}:* {since(date.fromisoformat(cursor['since']))}")
            uids = [uid for uid in found if uid > cursor["uid"]][:MOST_PULLED]  # `n:*` matches the newest, even below n
            messages = mailbox.messages(uids)
            labels = defaultdict(list)
            for uid, label in mailbox.categories(uids):
                labels[uid].append(label)
            replies = _replies(mailbox, list(messages.values()))
        signals = []
        for uid, mail in messages.items():
            mail["labels"] = list(dict.fromkeys([INBOX, *mail.get("labels", []), *labels[uid]]))
            mail["replied"] = mail.get("replied", False) or _has_reply(mail, replies)
            mail["from_me"] = self._is_own(mail)
            signals.append(Signal("gmail" if mailbox.is_gmail else "mail", "email", mail))
        left_out = len(uids) - len(messages)
        problems = [f"New mail that has no sender or is malformed, and so gets no card: {left_out}. See your inbox."]
        return Pulled(signals, {**cursor, "uid": max([cursor["uid"], *uids])}, problems if left_out else ())

    def settled(self, signals: Sequence[Signal]) -> list[Signal]:
        if not (mails := [signal for signal in signals if signal.type == "email" and _id(signal.payload)]):
            return []
        payloads = [signal.payload for signal in mails]
        with logged_in(self._settings) as mailbox:
            mailbox.open(INBOX)
            uids = mailbox.search(f"ANSWERED {_since_oldest(payloads)}")[-MOST_COMPARED:]
            answered = {_id(mail) for mail in mailbox.messages(uids, ONLY_HEADERS).values()}
            replies = _replies(mailbox, payloads)
        return [signal for signal in mails if _id(signal.payload) in answered or _has_reply(signal.payload, replies)]

    def context(self, signal: Signal) -> Json:
        """Fetch the thread, oldest first, as far as the sender was part of it: anyone can name a message's id."""
        mail = signal.payload
        found: dict[str, Json] = {}
        if may_be_forged(mail):
            return {}
        if not (ids := message_ids(" ".join([*_texts(mail, "references", "in_reply_to"), _id(mail)]))):
            return {}
        near = dict.fromkeys([ids[0], *ids[-MOST_IN_THREAD:]])
        tests = [with_header("References", ids[0]), *(with_header("Message-ID", id) for id in near)]
        with logged_in(self._settings) as mailbox:
            if mailbox.is_gmail and re.fullmatch(r"[0-9]{1,20}", thread := str(mail.get("thread_id"))):
                tests = [f"X-GM-THRID {thread}"]
            for folder in mailbox.thread_folders():
                mailbox.open(folder)
                uids = mailbox.search("UNDRAFT " + "OR " * (len(tests) - 1) + " ".join(tests))[-MOST_IN_THREAD - 1 :]
                found |= {_id(other): other for other in mailbox.messages(uids).values()}
        shared = [
            other
            for id, other in found.items()
            if id != _id(mail) and "DRAFT" not in other.get("labels", []) and not may_be_forged(other)
            if _people(mail, "from") & _people(other, "from", "to", "cc")
        ]
        return {"thread": [self._outline(other) for other in sorted(shared, key=_sent_at)[-MOST_IN_THREAD:]]}

    def perform(self, action: Mapping[str, Any]) -> str:
        if action.get("action") != "send":
            raise UsageError("Mail takes only the action send.")
        mail = mail_smtp.compose(action, self._settings.mail_address)
        mail_smtp.send(mail, self._settings)
        try:
            is_filed = self._file_in_sent(mail)
        except Unavailable:  # the mail is out, so an error from here would invite a second one
            is_filed = False
        return f"Sent to {', '.join(mail.recipients)}." + ("" if is_filed else " No copy could be put in Sent.")

    def _file_in_sent(self, mail: mail_smtp.Outgoing) -> bool:
        with logged_in(self._settings) as mailbox:
            if mailbox.is_gmail:  # which files it itself
                return True
            if folder := mailbox.sent_folder():
                mailbox.open(folder)
                if not mailbox.search(with_header("Message-ID", mail.message_id)):
                    mailbox.add_read(folder, mail.data)
            return bool(folder)

    def _is_own(self, mail: Json) -> bool:
        looks_own = self._settings.mail_address.lower() in _people(mail, "from") or "SENT" in mail.get("labels", [])
        return looks_own and not may_be_forged(mail)

    def _outline(self, mail: Json) -> Json:
        brief = {key: mail.get(key, "")[:MOST_CHARACTERS] for key in ("from", "date", "subject", "body")}
        return brief | {"from_me": self._is_own(mail)}


def _replies(mailbox: Mailbox, mails: Sequence[Json]) -> dict[str, set[str]]:
    """Map each message's id to those whom the owner has since written to in its thread, absence notices aside."""
    replies: dict[str, set[str]] = defaultdict(set)
    if mails and (folder := mailbox.sent_folder()):
        mailbox.open(folder)
        for sent in mailbox.messages(mailbox.search(_since_oldest(mails))[-MOST_COMPARED:], ONLY_HEADERS).values():
            if sent.get("headers", {}).get("Auto-Submitted", "no").lower() == "no" and not may_be_forged(sent):
                for id in filter(None, [sent.get("in_reply_to"), *sent.get("references", [])]):
                    replies[id] |= _people(sent, "to", "cc")
    return replies


def _has_reply(mail: Json, replies: Mapping[str, set[str]]) -> bool:
    """Tell whether the owner has written to its sender. A forward names the message too, but goes elsewhere."""
    return bool(replies.get(_id(mail), set()) & _people(mail, "from", "reply_to"))


def _id(mail: Json) -> str:
    return next(iter(message_ids(f"<{str(mail.get('message_id') or '').strip('<>')}>")), "")


def _texts(mail: Json, *keys: str) -> list[str]:
    values = [value if isinstance(value, list) else [value] for value in map(mail.get, keys) if value]
    return [str(entry) for entries in values for entry in entries]


def _people(mail: Json, *keys: str) -> set[str]:
    return {address.lower() for _, address in getaddresses(_texts(mail, *keys)) if address}


def _sent_at(mail: Json) -> datetime:
    try:
        return max(datetime.fromisoformat(str(mail.get("date"))).astimezone(UTC), EARLIEST)
    except (ValueError, OverflowError):
        return EARLIEST


def _since_oldest(mails: Sequence[Json]) -> str:
    oldest = min(datetime.now(UTC), *map(_sent_at, mails))
    return since(oldest.date() - timedelta(days=2))  # the server counts days in a zone of its own


PLATFORM = Mail
