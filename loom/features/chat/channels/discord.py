"""Discord, by polling each chat over REST. The cursor holds the id of the last message read in each."""

import hashlib
import json
import logging
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote

from loom.core.errors import LoomError, NothingDone, Unavailable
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
    Start,
    StartOf,
    from_now,
)
from loom.net.service import MISCONFIGURED_SECONDS, Rejected, Service, TooBig, before_acting

NONCE_SECONDS = 120  # Discord remembers one for "a few minutes"
MOST_CHANNELS_READ = 20  # for the people in them, when listing chats
TEXT_CHANNELS = (0, 5)
NO_PREVIEW_FLAG = 1 << 2
NO_INTENT = "Switch on Message Content Intent on the developer portal's Bot page."
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError)
LONGEST_SLEEP_SECONDS = 2
CLOUDFLARE_BLOCK, TOO_LARGE = 40333, 40005
_PERMISSIONS = "Let the bot view the channel, read its history, send messages and attach files."
_ADVICE = {
    10003: "Check the channel's id with `loom discord --list-chats`.",
    10013: "Check the user's id in LOOM_DISCORD_ALLOW.",
    50001: _PERMISSIONS,
    50013: _PERMISSIONS,
    50007: "Share a server with the bot, allow direct messages from that server, and unblock the bot.",
    50278: "The bot shares no server with that person. Add it to one that they are in.",
}
EPOCH_MILLISECONDS = 1_420_070_400_000
SPOKEN_TYPES = (0, 19)  # a message and a reply; the rest are joins, pins and the like
VOICE_FLAG = 1 << 13
# Discord reads no markup within an address, so a backslash there would break it.
_ADDRESS = r"(https?://[^\s<]+<?)"
_MARKUP = re.compile(rf"{_ADDRESS}|(^ *\d+(?=\. )|^ *(?=[#>-])|(?=[\\*_~`|\[<]))(.)", re.MULTILINE)
_ESCAPE = re.compile(rf"{_ADDRESS}|\\(.)")
log = logging.getLogger(__name__)


class Discord(Channel):
    title = "Discord"
    longest_text = 2000
    most_upload_bytes = 10 * 2**20
    pause_seconds = 1

    def __init__(self, settings: Settings) -> None:
        self._api = _Api(ChatSettings.of(settings).discord_url, settings.discord_token)
        super().__init__(self._api.service, settings.discord_allow, settings.discord_chats)
        self._direct: dict[str, str] = {}
        # Discord blocks an address that is refused too often, so such a chat is left alone for a while.
        self._unreadable: dict[str, tuple[float, str]] = {}

    def account(self) -> str:
        return _name_of(self._api.call("GET", "/users/@me"))

    def warnings(self) -> Iterator[str]:
        in_use = {each["id"] for _, each in self._channels() if each.get("last_message_id")} if self.groups else set()
        for chat in (*self.senders, *self.groups):
            try:
                page = self._page(chat)
            except Rejected as error:
                yield f"Chat {chat} cannot be read. {error}"
                continue
            if not page and chat in in_use:
                yield f"Channel {chat} looks empty. Give the bot the permission Read Message History."
            if any(_is_by_person(each) and not (_text_of(each) or _files_of(each)) for each in page):
                yield f"Messages in {chat} arrive blank. {NO_INTENT}"

    def chats(self) -> list[Chat]:
        """List channels, and the people who wrote in them, since a bot cannot list its direct messages."""
        channels, people = list(self._channels()), {}
        latest = sorted(channels, key=lambda pair: int(pair[1].get("last_message_id") or 0))[-MOST_CHANNELS_READ:]
        for chat in [*self.senders, *(channel["id"] for _, channel in latest)]:
            with suppress(Rejected):
                for author in (each["author"] for each in self._page(chat) if _is_by_person(each)):
                    people[author["id"]] = Chat(author["id"], _name_of(author), False)
        groups = [Chat(each["id"], f"{server} #{each.get('name', '')}", True) for server, each in channels]
        return [*people.values(), *groups]

    def poll(self, cursor: Cursor, *, wait: bool, start_of: StartOf = from_now) -> Batch:
        chats, began = (*self.senders, *self.groups), time.time()
        moved = {chat: last for chat in chats if (last := str(cursor.get(chat))).isdecimal()}
        messages: list[Incoming] = []
        outage = None
        for chat in chats:
            start = Start() if chat in moved else start_of(chat)
            if start.is_resumed:
                moved[chat] = str(_id_at(start.at))
            try:
                if self._unreadable.get(chat, (0, ""))[0] < time.monotonic():
                    if chat not in moved:
                        moved[chat] = str(self._first_place(chat, start))
                    messages += self._advance(chat, moved)
                    self._unreadable.pop(chat, None)
            except Rejected as error:
                if chat not in self._unreadable:
                    log.warning("Discord chat %s cannot be read. %s", chat, error)
                self._unreadable[chat] = time.monotonic() + MISCONFIGURED_SECONDS, str(error)
            except Unavailable as error:
                outage = error
            if chat not in self.senders:  # a new channel starts here, however late it can first be read
                moved.setdefault(chat, str(_id_at(start.at or self._api.answered_at or began)))
        if moved == cursor and outage:
            raise outage
        if moved == cursor and chats and len(self._unreadable) == len(set(chats)):
            raise self.service.misconfigured(f"No Discord chat can be read. {self._unreadable[chats[0]][1]}")
        return Batch(sorted(messages, key=lambda message: int(message.id)), moved)

    def download(self, attachment: Attachment) -> bytes:
        ref = FileRef(*attachment.ref)
        if ref.size > MOST_DOWNLOAD_BYTES:
            raise TooBig(f"It is larger than {MOST_DOWNLOAD_BYTES // 1_000_000} MB.")
        try:
            return self.service.download(ref.url, MOST_DOWNLOAD_BYTES)
        except TooBig:
            raise
        except Rejected:  # the address is signed, and expires
            for file in _files_of(self._api.call("GET", ref.message_path)):
                if file.get("id") == ref.id:
                    return self.service.download(file["url"], MOST_DOWNLOAD_BYTES)
            raise

    def length_of(self, text: str) -> int:
        return super().length_of(_escaped(text))

    def send(self, chat: str, text: str, key: str, *, tried_at: float = 0) -> None:
        shown = _escaped(text)
        if not any(each.get("content") == shown.strip() for each in self._sent_since(chat, tried_at)):
            self._api.call("POST", self._path(chat), json=_envelope(key) | {"content": shown})

    def send_file(self, chat: str, name: str, data: bytes, key: str, *, tried_at: float = 0) -> None:
        # By size, since Discord rewrites a file's name.
        earlier = (file for each in self._sent_since(chat, tried_at) for file in _files_of(each))
        if not any(file.get("size") == len(data) for file in earlier):
            form = {"payload_json": json.dumps(_envelope(key))}
            self._api.call("POST", self._path(chat), data=form, files={"files[0]": (name, data)})

    @cached_property
    def _bot(self) -> str:
        return str(self._api.call("GET", "/users/@me")["id"])

    def _path(self, chat: str) -> str:
        if not (chat.isascii() and chat.isdecimal()):
            raise Rejected(f"{chat} is not a Discord chat. Use an id that `loom discord --list-chats` shows.")
        if chat in self.senders and chat not in self._direct:
            with before_acting():
                self._direct[chat] = self._api.call("POST", "/users/@me/channels", json={"recipient_id": chat})["id"]
        return f"/channels/{self._direct.get(chat, chat)}/messages"

    def _page(self, chat: str, **query: Any) -> list[Json]:
        rows = self._api.call("GET", self._path(chat), params={"limit": 100, **query}) or ()
        return [row for row in rows if isinstance(row, dict) and str(row.get("id")).isdecimal()]

    def _first_place(self, chat: str, start: Start) -> int:
        """Find the id to read on from. A direct message is always to the bot, so all since its last word is read."""
        page = self._page(chat)
        own = [int(row["id"]) for row in page if row.get("author", {}).get("id") == self._bot]
        if chat in self.senders:
            return max(own, default=0)
        if start.at:
            return max([_id_at(start.at), *own])
        return max((int(row["id"]) for row in page), default=_id_at(self._api.answered_at or time.time()))

    def _advance(self, chat: str, cursor: dict[str, str]) -> list[Incoming]:
        page = self._page(chat, after=cursor[chat])
        messages = [message for row in page if (message := self._incoming(row, chat))]
        if page:
            cursor[chat] = str(max(int(row["id"]) for row in page))
        return messages

    def _incoming(self, row: Json, chat: str) -> Incoming | None:
        try:
            if not _is_by_person(row):
                return None
            message = _as_incoming(row, chat, self._path(chat), self._bot)
        except _MALFORMED as error:
            log.warning("Discord sent a message that Loom cannot read (%s).", type(error).__name__)
            return None
        if self.admits(message) and not (_text_of(row) or message.attachments):
            log.warning("A Discord message in %s arrived blank. %s", chat, NO_INTENT)
        return message

    def _sent_since(self, chat: str, tried_at: float) -> list[Json]:
        """List Loom's own messages since a try, once Discord may have forgotten its nonce.

        The try's very second is left out, since a message from then may be another one.
        """
        if not tried_at or time.time() - tried_at < NONCE_SECONDS:
            return []
        page = self._page(chat, after=_id_at(tried_at + 1))
        return [row for row in page if row.get("author", {}).get("id") == self._bot]

    def _channels(self) -> Iterator[tuple[str, Json]]:
        for server in self._api.call("GET", "/users/@me/guilds") or ():
            with suppress(Rejected):
                for channel in self._api.call("GET", f"/guilds/{server['id']}/channels") or ():
                    if channel.get("type", 0) in TEXT_CHANNELS:
                        yield server.get("name", ""), channel


class _Api:
    def __init__(self, url: str, token: str) -> None:
        # Quoted, since the HTTP library logs a header that it cannot send. A true token is left as it is.
        token = quote(token)
        headers = {"Authorization": f"Bot {token}", "User-Agent": "DiscordBot (Loom, 1)"}
        self.service = Service("Discord", "LOOM_DISCORD_URL", headers)
        self.answered_at = 0.0  # by Discord's own clock
        self._url, self._token = url, token
        self._closed_until: dict[str, float] = {}  # by route, and "" for all of them

    def call(self, method: str, path: str, **options: Any) -> Any:
        route = f"{method} {path}"
        self._wait_for(route)
        response = self.service.request(method, self._url + path, **options)
        with suppress(KeyError, ValueError):
            self.answered_at = parsedate_to_datetime(response.headers["Date"]).timestamp()
        if response.headers.get("X-RateLimit-Remaining") == "0":
            with suppress(KeyError, ValueError):
                self._closed_until[route] = time.monotonic() + float(response.headers["X-RateLimit-Reset-After"])
        body = {"code": TOO_LARGE} if response.status_code == 413 else self.service.json(response)
        if response.is_success:
            return body
        error = body if isinstance(body, dict) else {}
        try:
            self.service.require_up(response, error.get("retry_after"))
        except Unavailable as busy:
            self._closed_until["" if error.get("global") else route] = time.monotonic() + busy.retry_seconds
            raise
        raise self._refusal(response.status_code, error)

    def _wait_for(self, route: str) -> None:
        seconds = max(self._closed_until.get(each, 0) for each in (route, "")) - time.monotonic()
        if seconds > LONGEST_SLEEP_SECONDS:
            raise NothingDone("Discord asks Loom to slow down.", seconds)
        if seconds > 0:
            time.sleep(seconds)

    def _refusal(self, status: int, error: dict[str, Any]) -> LoomError:
        code = error.get("code")
        if status == 401:
            return self.service.misconfigured(
                "Discord does not accept LOOM_DISCORD_TOKEN (401). Copy it from the developer portal's Bot page."
            )
        if not code or code == CLOUDFLARE_BLOCK:
            return self.service.misconfigured(
                f"The call did not reach Discord's API ({status}). Check LOOM_DISCORD_URL."
            )
        if code == TOO_LARGE:
            return TooBig("Discord lets a bot send files of up to 10 MB.")
        reason = str(error.get("message", "no reason")).replace(self._token, "…")
        return Rejected(f"Discord says: {reason} ({code}). {_ADVICE.get(code, '')}".strip())


class FileRef(NamedTuple):
    message_path: str
    id: str
    url: str
    size: int


def _envelope(key: str) -> Json:
    nonce = hashlib.sha256(key.encode()).hexdigest()[:25]
    return {"allowed_mentions": {"parse": []}, "flags": NO_PREVIEW_FLAG, "nonce": nonce, "enforce_nonce": True}


def _id_at(seconds: float) -> int:
    """Make an id that comes before any that was made later, since ids begin with their time."""
    return max(int(seconds * 1000) - EPOCH_MILLISECONDS, 0) << 22


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda found: found[1] or f"{found[2]}\\{found[3]}", text)


def _is_by_person(message: Json) -> bool:
    return message.get("type", 0) in SPOKEN_TYPES and not (message["author"].get("bot") or message.get("webhook_id"))


def _name_of(user: Json) -> str:
    return str(user.get("global_name") or user.get("username") or user["id"])


def _files_of(message: Json) -> list[Json]:
    return [file for part in _parts(message) for file in part.get("attachments") or ()]


def _text_of(message: Json) -> str:
    lines = []
    for part in _parts(message):
        lines += [part.get("content"), *(f"[Sticker: {each['name']}]" for each in part.get("sticker_items") or ())]
        if poll := part.get("poll"):
            lines.append(f"[Poll: {poll['question'].get('text', '')}]")
    return "\n".join(filter(None, lines))


def _as_incoming(message: Json, chat: str, path: str, bot: str) -> Incoming:
    is_voice = any(part.get("flags", 0) & VOICE_FLAG for part in _parts(message))
    replied_to = message.get("referenced_message") or {}
    quoted = replied_to.get("content") or ""
    if replied_to.get("author", {}).get("id") == bot:
        quoted = _ESCAPE.sub(lambda found: found[1] or found[2], quoted)
    return Incoming(
        id=message["id"],
        chat=chat,
        sender=message["author"]["id"],
        sent=((int(message["id"]) >> 22) + EPOCH_MILLISECONDS) / 1000,
        text=re.sub(rf"\A<@!?{bot}>\s*", "", _text_of(message)),
        attachments=[
            Attachment(
                file["filename"],
                FileRef(f"{path}/{message['id']}", file.get("id", ""), file["url"], file.get("size", 0)),
                is_voice,
            )
            for file in _files_of(message)
        ],
        is_forward=bool(message.get("message_snapshots")),
        quoted=quoted,
        sender_name=_name_of(message["author"]),
    )


def _parts(message: Json) -> list[Json]:
    """List a message's parts. A forward keeps its text and files in snapshots."""
    return [message, *(snapshot["message"] for snapshot in message.get("message_snapshots") or ())]


CHANNEL = Discord
