"""Write one message and hand it over, telling a sure failure from an unknown outcome."""

import re
import smtplib
from base64 import b64encode
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from email import charset, policy
from email.header import Header
from email.message import Message
from email.utils import formataddr, formatdate, getaddresses, make_msgid
from typing import Any, NamedTuple

from loom.core.errors import LoomError, NothingDone, Refused, Unavailable, UsageError
from loom.features.loop import LoopSettings
from loom.features.loop.platforms.mail_message import message_ids
from loom.features.loop.platforms.mail_servers import MailServer, checked_tls, credentials, smtp_server
from loom.net.service import SECONDS

CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]")
ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w-]+(\.[\w-]+)*", re.ASCII)
CLIENT_NAME = "[127.0.0.1]"  # the machine's own name would go into the message's headers


class Outgoing(NamedTuple):
    sender: str
    recipients: list[str]
    message_id: str
    data: bytes


def compose(action: Mapping[str, Any], own_address: str) -> Outgoing:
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


def send(mail: Outgoing, settings: LoopSettings) -> None:
    """Send it to every recipient or to none."""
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
