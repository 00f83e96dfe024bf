"""Mail for the Loop: peek at the inbox over IMAP, so that nothing is marked as read, and send over SMTP.

`loop.skip_rules` decides which of the mails get no card.
"""

import logging
import re
import smtplib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, date, datetime, timedelta
from email import charset, policy
from email.header import Header
from email.message import Message
from email.utils import formataddr, formatdate, getaddresses, make_msgid
from typing import Any, NamedTuple

from imapclient import IMAPClient, imap_utf7
from imapclient.datetime_util import format_criteria_date
from imapclient.exceptions import CapabilityError, IMAPClientError, LoginError
from imapclient.imapclient import ALL, ANSWERED, ARCHIVE, SEEN, SENT

from loom.core.errors import LoomError, NothingDone, Refused, Unavailable, UsageError
from loom.core.result import Json
from loom.features.loop import LoopSettings
from loom.features.loop.platforms.mail_forgery import may_be_forged
from loom.features.loop.platforms.mail_message import CATEGORIES, gmail_label, message_ids, signal_from_eml
from loom.features.loop.platforms.mail_servers import MailServer, checked_tls, credentials, imap_server, smtp_server
from loom.features.loop.platforms.platform import Platform, Pulled, Signal
from loom.net.service import SECONDS

INBOX = "INBOX"
WITH_TEXT = "BODY.PEEK[]<0.400000>"  # the text comes before the attachments
ONLY_HEADERS = "BODY.PEEK[HEADER.FIELDS (FROM TO CC MESSAGE-ID IN-REPLY-TO REFERENCES AUTO-SUBMITTED)]"
AT_ONCE = 200
CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]")
ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w-]+(\.[\w-]+)*", re.ASCII)
CLIENT_NAME = "[127.0.0.1]"  # the machine's own name would go into the message's headers
MOST_PULLED = 200  # the rest come with the next pull
MOST_COMPARED = 2000  # of the newest messages in a folder, in the search for replies
MOST_IN_THREAD, MOST_CHARACTERS = 10, 4000
EARLIEST = datetime(1990, 1, 1, tzinfo=UTC)


class Outgoing(NamedTuple):
    sender: str
    recipients: list[str]
    message_id: str
    data: bytes


class Mail(Platform):
    def __init__(self, settings: LoopSettings) -> None:
        self._settings = settings

    def account(self) -> str:
        with _logged_in(self._settings):
            return self._settings.mail_address

    def pull(self, cursor: Mapping[str, Any]) -> Pulled:
        with _logged_in(self._settings) as mailbox:
            inbox = f"{self._settings.mail_address} {mailbox.open(INBOX)}"  # a UID means nothing in any other
            if cursor.get("inbox") != inbox or cursor["since"] > date.today().isoformat():  # the clock was wrong
                first_day = date.today() - timedelta(days=self._settings.mail_days)
                cursor = {"inbox": inbox, "uid": 0, "since": first_day.isoformat()}
            found = mailbox.search(f"UID {cursor['uid'] + 1}:* {_since_criterion(date.fromisoformat(cursor['since']))}")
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
        with _logged_in(self._settings) as mailbox:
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
        tests = [_header_criterion("References", ids[0]), *(_header_criterion("Message-ID", id) for id in near)]
        with _logged_in(self._settings) as mailbox:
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
        mail = _compose(action, self._settings.mail_address)
        _send(mail, self._settings)
        try:
            is_filed = self._file_in_sent(mail)
        except Unavailable:  # the mail is out, so an error from here would invite a second one
            is_filed = False
        return f"Sent to {', '.join(mail.recipients)}." + ("" if is_filed else " No copy could be put in Sent.")

    def _file_in_sent(self, mail: Outgoing) -> bool:
        with _logged_in(self._settings) as mailbox:
            if mailbox.is_gmail:  # which files it itself
                return True
            if folder := mailbox.sent_folder():
                mailbox.open(folder)
                if not mailbox.search(_header_criterion("Message-ID", mail.message_id)):
                    mailbox.add_read(folder, mail.data)
            return bool(folder)

    def _is_own(self, mail: Json) -> bool:
        looks_own = self._settings.mail_address.lower() in _people(mail, "from") or "SENT" in mail.get("labels", [])
        return looks_own and not may_be_forged(mail)

    def _outline(self, mail: Json) -> Json:
        brief = {key: mail.get(key, "")[:MOST_CHARACTERS] for key in ("from", "date", "subject", "body")}
        return brief | {"from_me": self._is_own(mail)}


class Mailbox:
    def __init__(self, client: Any) -> None:
        self._client = client
        self.is_gmail: bool = client.has_capability("X-GM-EXT-1")  # which is only listed after the login

    def open(self, folder: str) -> int:
        """Open a folder to read, and return its UIDVALIDITY."""
        return int(self._client.select_folder(folder, readonly=True)[b"UIDVALIDITY"])

    def sent_folder(self) -> str | None:
        folder: str | None = self._client.find_special_folder(SENT)  # by its flag, since names are translated
        return folder

    def thread_folders(self) -> list[str]:
        if self.is_gmail and (everything := self._client.find_special_folder(ALL)):
            return [everything]
        return list(filter(None, [INBOX, self.sent_folder(), self._client.find_special_folder(ARCHIVE)]))

    def search(self, criteria: str) -> list[int]:
        return sorted(self._client.search(criteria))

    def messages(self, uids: Sequence[int], part: str = WITH_TEXT) -> dict[int, Json]:
        """Fetch payloads by UID. One with no sender is left out."""
        items = [part, "FLAGS", "INTERNALDATE", *(["X-GM-MSGID", "X-GM-THRID", "X-GM-LABELS"] if self.is_gmail else [])]
        found = {}
        for start in range(0, len(uids), AT_ONCE):
            for uid, fetched in self._client.fetch(uids[start : start + AT_ONCE], items).items():
                with suppress(UsageError):
                    found[uid] = _payload(fetched)
        return found

    def categories(self, uids: Sequence[int]) -> Iterator[tuple[int, str]]:
        """Search for each message's tab in Gmail, which IMAP does not give as a label."""
        for name in CATEGORIES if self.is_gmail and uids else ():
            for uid in self.search(f'UID {min(uids)}:{max(uids)} X-GM-RAW "category:{name}"'):
                yield uid, gmail_label(f"category {name}")

    def add_read(self, folder: str, message: bytes) -> None:
        self._client.append(folder, message, [SEEN])


@contextmanager
def _logged_in(settings: LoopSettings) -> Iterator[Mailbox]:
    logging.getLogger("imapclient").setLevel(logging.ERROR)  # below that it logs the whole conversation
    (login, password), server, tls = credentials(settings), imap_server(settings), checked_tls(settings)
    client = None
    try:
        client = IMAPClient(server.host, server.port, ssl=not server.starts_plain, ssl_context=tls, timeout=SECONDS)
        if server.starts_plain:
            client.starttls(tls)
        (client.login if (login + password).isascii() else client.plain_login)(login, password)
        yield Mailbox(client)
        with suppress(IMAPClientError, OSError):
            client.logout()
    except LoginError:
        raise server.bad_login() from None
    except CapabilityError:
        raise server.without_starttls() from None
    except (IMAPClientError, OSError, UnicodeError) as error:
        raise server.failure(error) from None
    finally:
        if client:
            with suppress(OSError):
                client.shutdown()


def _since_criterion(day: date) -> str:
    return f"SINCE {format_criteria_date(day).decode()}"


def _header_criterion(name: str, id: str) -> str:
    """Word a search for a header. `id` came through `message_ids`, so it is printable ASCII."""
    escaped = id.replace("\\", "\\\\").replace('"', '\\"')
    return f'HEADER {name} "{escaped}"'


def _payload(fetched: dict[bytes, Any]) -> Json:
    data = next((value for key, value in fetched.items() if key.startswith(b"BODY[")), None)
    payload = signal_from_eml(data or b"").payload
    for key in ("labels", "from_me"):  # these came from a header, which the sender can write
        payload.pop(key, None)
    if arrival := fetched.get(b"INTERNALDATE"):
        payload.setdefault("date", arrival.astimezone().isoformat())
    if ANSWERED in fetched.get(b"FLAGS", ()):
        payload["replied"] = True
    if b"X-GM-MSGID" in fetched:  # 64 bits, which a reader of JSON may round
        labels = [gmail_label(str(imap_utf7.decode(label))) for label in fetched.get(b"X-GM-LABELS", ())]
        payload |= {"id": str(fetched[b"X-GM-MSGID"]), "thread_id": str(fetched[b"X-GM-THRID"]), "labels": labels}
    return payload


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
    return _since_criterion(oldest.date() - timedelta(days=2))  # the server counts days in a zone of its own


def _compose(action: Mapping[str, Any], own_address: str) -> Outgoing:
    sender = _mailbox(action.get("from") or own_address)
    to, cc = ([_mailbox(entry) for entry in _as_list(action.get(key))] for key in ("to", "cc"))
    if not to:
        raise UsageError("The mail has no recipient.")
    subject, message_id = _one_line(action.get("subject") or ""), make_msgid(domain=sender[1].rpartition("@")[2])
    is_plain = subject.isascii() and "=?" not in subject and len(subject) < 900
    headers = {
        "From": formataddr(sender),
        "To": ", ".join(map(formataddr, to)),
        "Cc": ", ".join(map(formataddr, cc)),
        "Subject": subject if is_plain else Header(subject, "utf-8", header_name="Subject").encode(),
        "Date": formatdate(localtime=True),
        "Message-ID": message_id,
        "In-Reply-To": _ids(action.get("in_reply_to")),
        "References": _ids(action.get("references")),
    }
    # The newer policy decodes what looks like an encoded word, line breaks too, and garbles long ids.
    message, utf8 = Message(policy.compat32.clone(linesep="\r\n")), charset.Charset("utf-8")
    utf8.body_encoding = charset.QP
    for name, value in headers.items():
        if value:
            message[name] = value
    message.set_payload(str(action.get("body") or ""), utf8)
    return Outgoing(sender[1], list(dict.fromkeys(address for _, address in to + cc)), message_id, message.as_bytes())


def _send(mail: Outgoing, settings: LoopSettings) -> None:
    """Send a mail to every recipient or to none."""
    (login, password), server, tls = credentials(settings), smtp_server(settings), checked_tls(settings)
    with ExitStack() as stack:
        try:
            if server.starts_plain:
                client = stack.enter_context(closing(smtplib.SMTP(server.host, server.port, CLIENT_NAME, SECONDS)))
                client.ehlo()
                if not client.has_extn("starttls"):
                    raise server.without_starttls()
                client.starttls(context=tls)
            else:
                secure = smtplib.SMTP_SSL(server.host, server.port, CLIENT_NAME, timeout=SECONDS, context=tls)
                client = stack.enter_context(closing(secure))
            _log_in(client, login, password)
            _require(client.mail(mail.sender)[0], server, f"the sender {mail.sender}")
            for recipient in mail.recipients:
                _require(client.rcpt(recipient)[0], server, f"the recipient {recipient}")
        except smtplib.SMTPAuthenticationError:
            raise server.bad_login() from None
        except (OSError, UnicodeError) as error:
            raise server.failure(error) from None
        _hand_over(client, mail.data, server)
        with suppress(OSError):
            client.quit()


def _log_in(client: smtplib.SMTP, login: str, password: str) -> None:
    client.ehlo()
    if (login + password).isascii():
        client.login(login, password)
        return
    code, _ = client.docmd("AUTH PLAIN", b64encode(f"\0{login}\0{password}".encode()).decode())  # smtplib takes ASCII
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, "")


def _hand_over(client: smtplib.SMTP, data: bytes, server: MailServer) -> None:
    try:
        code = client.data(data)[0]
    except smtplib.SMTPDataError as error:  # before any of the message
        raise _refusal(error.smtp_code, server, "the message") from None
    except OSError:
        code = 0
    if code >= 400:
        raise _refusal(code, server, "the message")
    if code != 250:
        raise Unavailable(f"{server.host} did not say whether it took the mail. It may have gone out.")


def _require(code: int, server: MailServer, what: str) -> None:
    if code not in (250, 251):
        raise _refusal(code, server, what)


def _refusal(code: int, server: MailServer, what: str) -> LoomError:
    if code >= 500:
        return Refused(f"{server.host} refuses {what} ({code}). Nothing was sent.")
    return NothingDone(f"{server.host} cannot take {what} for now ({code}). Nothing was sent.")


def _as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value] if value else []


def _one_line(value: object) -> str:
    if not isinstance(value, str) or CONTROL.search(value):
        raise UsageError("A mail's addresses, subject and message ids must each be one line of text.")
    return value


def _ids(value: object) -> str:
    return " ".join(id for entry in _as_list(value) for id in message_ids(_one_line(entry)))


def _mailbox(entry: object) -> tuple[str, str]:
    (name, address), *more = getaddresses([_one_line(entry)]) or [("", "")]
    user, _, domain = address.rpartition("@")
    with suppress(UnicodeError):
        address = f"{user}@{domain.encode('idna').decode()}"
    if more or not ADDRESS.fullmatch(address):
        raise UsageError(f"{entry!r} is not one mail address. Write it as ada@example.org or Ada <ada@example.org>.")
    return name, address


PLATFORM = Mail
