"""One IMAP session. Folders are opened read-only and messages only peeked at, so nothing is marked as read."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from typing import Any

from imapclient import IMAPClient, imap_utf7
from imapclient.datetime_util import format_criteria_date
from imapclient.exceptions import CapabilityError, IMAPClientError, LoginError
from imapclient.imapclient import ALL, ANSWERED, ARCHIVE, SEEN, SENT

from loom.core.errors import UsageError
from loom.features.loop import LoopSettings
from loom.features.loop.platforms.mail_message import CATEGORIES, gmail_label, signal_from_eml
from loom.features.loop.platforms.mail_servers import checked_tls, credentials, imap_server
from loom.features.loop.platforms.platform import Json
from loom.net.service import SECONDS

INBOX = "INBOX"
WITH_TEXT = "BODY.PEEK[]<0.400000>"  # the text comes before the attachments
ONLY_HEADERS = "BODY.PEEK[HEADER.FIELDS (FROM TO CC MESSAGE-ID IN-REPLY-TO REFERENCES AUTO-SUBMITTED)]"
AT_ONCE = 200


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
def logged_in(settings: LoopSettings) -> Iterator[Mailbox]:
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


def since(day: date) -> str:
    return f"SINCE {format_criteria_date(day).decode()}"


def with_header(name: str, id: str) -> str:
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
