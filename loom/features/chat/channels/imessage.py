"""iMessage, through a BlueBubbles server. The cursor follows row numbers, since a message can sync late."""

import hashlib
import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import httpx

from loom.core.errors import Unavailable
from loom.core.result import Json
from loom.core.settings import Settings
from loom.features.chat import ChatSettings
from loom.features.chat.channels.channel import (
    MOST_DOWNLOAD_BYTES,
    Attachment,
    Batch,
    Channel,
    Chat,
    Cursor,
    Incoming,
    StartOf,
    from_now,
)
from loom.net.service import Missing, Rejected, Service, TooBig, before_acting
from loom.work.chats import imessage_address

PAGE = 1000
CLOCK_SLACK_MS = 300_000  # how far this machine's clock may be ahead of the Mac's
RELIST_SECONDS = 60
TEXT_SECONDS, FILE_SECONDS = 130, 1210  # just past the server's own waits
JPEG, MP3 = (".jpg", (b"\xff\xd8",)), (".mp3", (b"ID3", b"\xff"))
CONVERTED = {"heic": JPEG, "heif": JPEG, "tif": JPEG, "tiff": JPEG, "caf": MP3}
PRIVATE_API, APPLE_SCRIPT = "private-api", "apple-script"
SCRIPT_ADVICE = "Use the chat with your phone number instead, or switch on the Private API in BlueBubbles."
log = logging.getLogger(__name__)


class Twins:
    """Pairs the two rows, sent and received, that a message to oneself may have. Each pairs with one at most."""

    def __init__(self, unpaired: list[list[Any]]) -> None:
        self._unpaired = list(unpaired)  # [digest, is from me, date]

    def is_second(self, row: dict[str, Any], place: str) -> bool:
        contents = ascii([place, text_of(row), [stem(file.get("transferName")) for file in files_of(row)]])
        digest = hashlib.sha256(contents.encode()).hexdigest()[:12]
        is_mine, date = bool(row.get("isFromMe")), int(row["dateCreated"])
        for other in self._unpaired:
            if other[0] == digest and other[1] != is_mine and abs(other[2] - date) <= TWIN_MS:
                self._unpaired.remove(other)
                return True
        self._unpaired.append([digest, is_mine, date])
        return False

    def unpaired(self) -> list[list[Any]]:
        return [row for row in self._unpaired[-MOST_UNPAIRED:] if row[2] >= self._unpaired[-1][2] - UNPAIRED_MS]


class IMessage(Channel):
    title = "iMessage"
    longest_text = 4000
    most_upload_bytes = 100_000_000
    pause_seconds = 0.5
    shares_account = True

    def __init__(self, settings: Settings) -> None:
        senders, groups, self._own = (
            list(dict.fromkeys(map(imessage_address, names)))
            for names in (settings.imessage_allow, settings.imessage_chats, ChatSettings.of(settings).imessage_self)
        )
        super().__init__(Service("BlueBubbles", "LOOM_IMESSAGE_URL"), senders, groups)
        self._url, self._password = (
            f"{ChatSettings.of(settings).imessage_url}/api/v1",
            {"password": settings.imessage_password},
        )
        self._guids: dict[str, list[str]] = {}
        self._listed: tuple[object, float] = (None, 0)  # how many chats there were, and when

    def account(self) -> str:
        return str(self._server("server/info")["data"].get("detected_imessage") or "the Mac's Apple ID")

    def warnings(self) -> Iterator[str]:
        signed_in, by_script = imessage_address(self.account()), self._method() == APPLE_SCRIPT
        for name in (*self.senders, *self.groups):
            if not self._guids_of(name):
                yield f"The Mac has no iMessage chat with {name}. Write from there once, and check the country code."
            elif name in self.senders and name not in self._own and (name == signed_in or self._looks_own(name)):
                yield f"{name} looks like the Mac's own address. If so, add it to LOOM_IMESSAGE_SELF."
            elif by_script and name in self._own and "@" in name and self._guids[name][0].startswith("any;"):
                yield f"On macOS 26, Messages may refuse to send to {name}. {SCRIPT_ADVICE}"
        for name in set(self._own) - set(self.senders):
            yield f"{name} is in LOOM_IMESSAGE_SELF but not in LOOM_IMESSAGE_ALLOW, so Loom ignores that chat."

    def chats(self) -> list[Chat]:
        found = {}
        for row in self._chats({"with": ["lastMessage"], "sort": "lastmessage"}):
            name, people = (
                imessage_address(row["guid"]),
                [person["address"] for person in row.get("participants") or ()],
            )
            found[name] = Chat(name, row.get("displayName") or ", ".join(people), ";+;" in row["guid"])
        return list(found.values())

    def poll(self, cursor: Cursor, *, wait: bool, start_of: StartOf = from_now) -> Batch:
        self._list_if_changed()
        places: Json = {}
        news: list[tuple[Json, str, str]] = []
        for chat in (*self.senders, *self.groups):
            known = cursor.get("chats", {}).get(chat)
            if not known and (start := start_of(chat).at):
                known = {"since": int(start * 1000), "rows": {}}
            place = known or {"since": int(time.time() * 1000) - CLOCK_SLACK_MS, "rows": {}}
            rows, places[chat] = self._news(chat, place)
            news += [(row, chat, guid) for row, guid in rows if known]
        twins, messages = Twins(cursor.get("unpaired", [])), list[Incoming]()
        for row, chat, guid in sorted(news, key=lambda new: new[0]["originalROWID"]):
            try:
                messages += self._incoming(row, chat, guid, twins)
            except (AttributeError, KeyError, TypeError, ValueError):
                log.warning("Passed over an iMessage that BlueBubbles gave in a shape Loom does not know.")
        return Batch(messages, {"chats": places, "unpaired": twins.unpaired()})

    def download(self, attachment: Attachment) -> bytes:
        guid, size = attachment.ref
        if size > MOST_DOWNLOAD_BYTES:
            raise TooBig(f"It is larger than {MOST_DOWNLOAD_BYTES // 1_000_000} MB.")
        url = f"{self._url}/attachment/{quote(guid, safe='')}/download"
        try:
            return self.service.download(url, MOST_DOWNLOAD_BYTES, params=self._password)
        except Rejected:
            self._server("ping")  # a changed password is no reason to give up on the file
            raise

    def send(self, chat: str, text: str, key: str, *, tried_at: float = 0) -> None:
        guid = self._guid_to_send(chat)
        if not self._went(guid, tried_at, lambda row: text_of(row) == text_of({"text": text})):
            fields = {"chatGuid": guid, "tempGuid": key, "method": self._method(), "message": text}
            self._call("message/text", "POST", json=fields, timeout=TEXT_SECONDS)

    def send_file(self, chat: str, name: str, data: bytes, key: str, *, tried_at: float = 0) -> None:
        if not data:
            raise Rejected("iMessage cannot carry an empty file.")
        guid = self._guid_to_send(chat)
        if not self._went(guid, tried_at, lambda row: stem(name) in [stem(f["transferName"]) for f in files_of(row)]):
            fields = {"chatGuid": guid, "tempGuid": key, "method": self._method(), "name": name}
            self._call(
                "message/attachment", "POST", data=fields, files={"attachment": (name, data)}, timeout=FILE_SECONDS
            )

    def _method(self) -> str:
        """Choose how to send. AppleScript fails on some chats since macOS 26, and the helper comes and goes."""
        with before_acting():
            server = self._server("server/info")["data"]
        return PRIVATE_API if server.get("private_api") and server.get("helper_connected") else APPLE_SCRIPT

    def _news(self, chat: str, place: Json) -> tuple[list[tuple[Json, str]], Json]:
        """Fetch the new rows. `since` keeps out the history that iCloud may fill in under new row numbers."""
        since, last, ids = place["since"], dict(place["rows"]), dict(place.get("ids", {}))
        newest, news = place.get("newest") or since, []
        for guid in self._guids.get(chat, ()):
            after = last.get(guid, 0)
            rows = self._rows(guid, since, after - 1 if guid in ids else after)
            if guid in ids and not (rows and rows.pop(0).get("guid") == ids[guid]):
                # The last row that was read is gone. If the database was rebuilt, only dates still hold.
                return self._news(chat, {"since": place["newest"] + 1, "rows": {}})
            for row in rows:
                last[guid], ids[guid] = row["originalROWID"], row.get("guid")
                date = row.get("dateCreated")
                if isinstance(date, int) and newest < date < time.time() * 1000 + CLOCK_SLACK_MS:
                    newest = date
                news.append((row, guid))
        return news, {"since": since, "rows": last, "ids": ids, "newest": newest}

    def _incoming(self, row: Json, chat: str, guid: str, twins: Twins) -> Iterator[Incoming]:
        if row.get("associatedMessageType") is not None or row.get("itemType") or row.get("dateRetracted"):
            return  # a tapback, a group's event, or a message that was taken back
        handle, is_own_chat = row.get("handle") or {}, chat in self._own
        if not row.get("isFromMe") and handle.get("service", guid.partition(";")[0]) != "iMessage":
            return  # anyone can forge the sender of an SMS
        if not row.get("isFromMe"):
            sender = imessage_address(handle["address"]) if chat in self.groups else chat
        elif chat in self.groups:
            sender = next((name for name in self._own if name in self.senders), "")
        else:
            sender = chat if is_own_chat else ""
        # Between two of one's own addresses, the twins land in different chats.
        is_second = twins.is_second(row, "" if is_own_chat else chat)
        if not sender or (is_second and sender in self._own) or not (text_of(row) or files_of(row)):
            return
        is_admitted, files = sender in self.senders, files_of(row)
        is_pictures = files and all(str(file.get("mimeType")).startswith(("image/", "video/")) for file in files)
        yield Incoming(
            *(str(row["guid"]), chat, sender, row["dateCreated"] / 1000, text_of(row)),
            attachments=[self._attachment(file, bool(row.get("isAudioMessage"))) for file in files if is_admitted],
            album="pictures" if is_pictures else "",
            edits=row["guid"] if row.get("dateEdited") else "",
            is_forward=bool(row.get("isForward")),
            quoted=self._quoted(row) if is_admitted else "",
            may_be_echo=sender in self._own or is_second,  # the latter stops a loop if LOOM_IMESSAGE_SELF is not set
        )

    def _attachment(self, file: Json, is_voice: bool) -> Attachment:
        name = str(file.get("transferName") or "file")
        attachment = Attachment(name, [str(file["guid"]), int(file.get("totalBytes") or 0)], is_voice)
        if not (converted := CONVERTED.get(name.rpartition(".")[2].lower())):
            return attachment
        suffix, starts = converted
        with suppress(Rejected, Unavailable):  # `download` meets the same failure, and reports it
            if not self.download(attachment).startswith(starts):  # only the bytes tell that a conversion failed
                return attachment
        return attachment._replace(name=stem(name) + suffix)

    def _quoted(self, row: Json) -> str:
        with suppress(Rejected):
            if guid := row.get("threadOriginatorGuid"):
                return text_of(self._call(f"message/{quote(guid, safe='')}")["data"])
        return ""

    def _looks_own(self, chat: str) -> bool:
        query = {"chatGuid": self._guids_of(chat)[0], "with": ["attachment"], "sort": "DESC", "limit": 20}
        rows, twins = self._call("message/query", "POST", json=query)["data"], Twins([])
        rows = [row for row in rows if row.get("dateCreated")]
        return bool(rows) and (all(row["isFromMe"] for row in rows) or any(twins.is_second(r, "") for r in rows))

    def _went(self, guid: str, tried_at: float, is_it: Callable[[Json], bool]) -> bool:
        rows = self._rows(guid, int(tried_at * 1000), 0) if tried_at else []
        return any(row.get("isFromMe") and not row.get("error") and is_it(row) for row in rows)

    def _rows(self, guid: str, since: int, last: int) -> list[Json]:
        where = [{"statement": "message.ROWID > :n", "args": {"n": last}}]
        query = {"chatGuid": guid, "with": ["attachment"], "after": since, "where": where, "sort": "ASC"}
        rows = [row for row in self._pages("message/query", query) if isinstance(row.get("originalROWID"), int)]
        return sorted({row["originalROWID"]: row for row in rows}.values(), key=lambda row: row["originalROWID"])

    def _guid_to_send(self, chat: str) -> str:
        with before_acting():
            guids = self._guids_of(chat)
        if not guids:
            raise Rejected(f"The Mac has no iMessage chat with {chat}. Write from there once.")
        return guids[0]

    def _guids_of(self, chat: str) -> list[str]:
        self._list_if_changed()
        return self._guids.get(chat, [])

    def _list_if_changed(self) -> None:
        """List the chats' guids anew if their count has changed, since listing is slow and counting is not."""
        total = (self._server("chat/query", "POST", json={"limit": 1}).get("metadata") or {}).get("total")
        if total is None or total != self._listed[0] or time.monotonic() - self._listed[1] > RELIST_SECONDS:
            guids: dict[str, list[str]] = {}
            for row in self._chats({}):
                guids.setdefault(imessage_address(row["guid"]), []).append(row["guid"])
            self._guids, self._listed = guids, (total, time.monotonic())

    def _chats(self, query: Json) -> list[Json]:
        return [
            row for row in self._pages("chat/query", query) if str(row.get("guid")).startswith(("iMessage;", "any;"))
        ]

    def _pages(self, path: str, query: Json) -> list[Json]:
        rows: list[Any] = []
        while True:
            try:
                page = self._call(path, "POST", json=query | {"offset": len(rows), "limit": PAGE})["data"]
            except Missing:
                self._server("ping")  # so the address is right, and the chat was deleted
                return []
            rows += page
            if len(page) < PAGE:
                return [row for row in rows if isinstance(row, dict)]

    def _server(self, path: str, method: str = "GET", **options: Any) -> Json:
        """Make a call that every BlueBubbles server answers."""
        try:
            return self._call(path, method, **options)
        except Rejected:
            advice = "LOOM_IMESSAGE_URL is not a BlueBubbles server. Give only its host and port."
            raise self.service.misconfigured(advice) from None

    def _call(self, path: str, method: str = "GET", **options: Any) -> Json:
        response = self.service.request(method, f"{self._url}/{path}", params=self._password, **options)
        status = response.status_code
        if status == 500 and (reason := self._why_messages_failed(response)):
            advice = f" {SCRIPT_ADVICE}" if re.search(r"-1700|-1728", reason) else ""
            raise Unavailable(f"Messages on the Mac reports an error: {reason.rstrip('.')}.{advice}")
        self.service.require_up(response)
        if status in (401, 403):
            raise self.service.misconfigured("BlueBubbles refuses the password. Check LOOM_IMESSAGE_PASSWORD.")
        if status == 413:
            raise TooBig("It is larger than BlueBubbles takes.")
        if status == 400 and "already queued" in response.text:
            raise Unavailable("BlueBubbles is still sending that message.")
        if response.is_client_error:
            raise (Missing if status == 404 else Rejected)(f"BlueBubbles refused the request ({status}).")
        if not isinstance(body := self.service.json(response), dict) or "data" not in body:
            raise self.service.not_understood(response)
        return body

    def _why_messages_failed(self, response: httpx.Response) -> str:
        """Give the server's reason for a failed send, without the script before it, which holds the message."""
        with suppress(ValueError, LookupError, TypeError):
            if (error := response.json()["error"])["type"] == "iMessage Error":
                reason = str(error["message"]).replace(self._password["password"], "…")
                return " ".join(reason.rpartition("execution error:")[2].split())[-200:]
        return ""


CHANNEL = IMessage


TWIN_MS = 5_000  # between the dates of the two rows of one message
UNPAIRED_MS, MOST_UNPAIRED = 300_000, 1000  # how long a row waits for a twin, which may never come


def text_of(row: dict[str, Any]) -> str:
    return "".join((row.get("text") or "").split("\ufffc")).strip()  # that sign stands where a file is shown


def files_of(row: dict[str, Any]) -> list[dict[str, Any]]:
    """List a row's files, without stickers and the hidden previews of links."""
    return [file for file in row.get("attachments") or () if not (file.get("hideAttachment") or file.get("isSticker"))]


def stem(name: object) -> str:
    return str(name or "file").rsplit(".", 1)[0]
