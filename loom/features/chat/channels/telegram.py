"""Telegram, through the Bot API's long poll."""

import hashlib
import logging
import mimetypes
import re
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import PureWindowsPath
from typing import Any
from urllib.parse import quote

from loom.core.errors import LoomError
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
from loom.net.service import SECONDS, Rejected, Service, TooBig

WAIT_SECONDS = 25
OLDEST_SECONDS = 2 * 86400  # twice as long as Telegram keeps a message
UPDATE_KINDS = ("message", "edited_message")
WORD_JOINER = "\u2060"
# An @ within an email address or the path of a link pings nobody, and a joiner would break it.
_LINK_OR_MENTION = re.compile(r"(https?://[a-z0-9.-]+\.[a-z]{2,}/[\w/.@%-]*)|(?<!\w)@(?=\w)", re.ASCII)
_ADDRESSED_COMMAND = re.compile(r"(/\w+)@(\w+)")
_MALFORMED = (AttributeError, LookupError, RecursionError, TypeError, ValueError)
# In order of choice, since a GIF is both an animation and a document.
_FILE_ENDINGS = {
    "voice": ".ogg",
    "voice_note": ".ogg",  # within a rich message
    "document": "",
    "audio": ".mp3",
    "video": ".mp4",
    "video_note": ".mp4",
    "animation": ".mp4",
}
_NAMED_ONLY = ("sticker", "poll", "dice", "game", "story", "checklist", "paid_media", "invoice")
log = logging.getLogger(__name__)


class TopicGone(Rejected):
    pass


class Telegram(Channel):
    title = "Telegram"
    longest_text = 4096
    most_upload_bytes = 50_000_000
    pause_seconds = 0.1

    def __init__(self, settings: Settings) -> None:
        super().__init__(Service(self.title, "LOOM_TELEGRAM_URL"), settings.telegram_allow, settings.telegram_chats)
        self._url, self._token = ChatSettings.of(settings).telegram_url, quote(settings.telegram_token, safe=":")
        # Offsets and message ids belong to one bot, whose id opens the token and outlives a revoked one.
        self._bot = _digest(settings.telegram_token.partition(":")[0])

    def admits(self, message: Incoming) -> bool:
        return super().admits(message._replace(chat=_without_topic(message.chat)))

    def may_send_to(self, chat: str) -> bool:
        return super().may_send_to(_without_topic(chat))

    def account(self) -> str:
        me = self._call("getMe")
        if self._call("getWebhookInfo", optional=True).get("url"):
            raise self._webhook_is_set()
        return f"@{me['username']}" if me.get("username") else _name_of(me)

    def warnings(self) -> Iterator[str]:
        if self.groups and self._call("getMe").get("can_read_all_group_messages") is False:
            yield "Privacy mode hides most group messages. Make the bot an admin, or use /setprivacy in @BotFather."

    def chats(self) -> list[Chat]:
        found = {}
        for update in self._updates():
            try:
                message = _message_in(update)
                for chat in filter(None, (message.get("from"), message["chat"])):
                    is_group = chat.get("type", "private") != "private"
                    found[chat["id"]] = Chat(str(chat["id"]), _name_of(chat), is_group)
            except _MALFORMED:
                continue
        return list(found.values())

    def poll(self, cursor: Cursor, *, wait: bool, start_of: StartOf = from_now) -> Batch:
        offset = cursor.get("offset") if cursor.get("bot") == self._bot else None
        known = {"offset": offset} if isinstance(offset, int) and offset > 0 else {}
        messages = []
        for update in self._updates(timeout=WAIT_SECONDS if wait else 0, **known):
            try:
                # Not the highest so far: after a quiet week Telegram starts again from a random id.
                cursor = {"bot": self._bot, "offset": update["update_id"] + 1}
                if message := self._incoming(update):
                    messages.append(message)
            except _MALFORMED as error:
                log.warning("Telegram sent an update that Loom cannot read (%s).", type(error).__name__)
        return Batch(messages, cursor)

    def download(self, attachment: Attachment) -> bytes:
        if not (path := self._call("getFile", json={"file_id": attachment.ref}).get("file_path")):
            raise Rejected("Telegram no longer has the file. Send it again.")
        return self.service.download(f"{self._url}/file/bot{self._token}/{quote(path)}", MOST_DOWNLOAD_BYTES)

    def length_of(self, text: str) -> int:
        return super().length_of(_unpinged(text))

    def send(self, chat: str, text: str, key: str, *, tried_at: float = 0) -> None:
        body = {"text": _unpinged(text), "link_preview_options": {"is_disabled": True}}
        self._in_topic(chat, lambda address: self._call("sendMessage", json=address | body))

    def send_file(self, chat: str, name: str, data: bytes, key: str, *, tried_at: float = 0) -> None:
        self._in_topic(chat, lambda address: self._call("sendDocument", data=address, files={"document": (name, data)}))

    def _in_topic(self, chat: str, send: Callable[[Json], object]) -> None:
        """Send to the topic or, if it has been deleted, to the chat around it, which has the same readers."""
        try:
            send(_address(chat))
        except TopicGone:
            send(_address(_without_topic(chat)))

    @cached_property
    def _username(self) -> str:
        return str(self._call("getMe").get("username", ""))

    def _updates(self, **arguments: int) -> list[Json]:
        body = {"limit": 100, "allowed_updates": UPDATE_KINDS, **arguments}
        patience: Json = {"timeout": WAIT_SECONDS + SECONDS} if arguments.get("timeout") else {}
        return list(self._call("getUpdates", json=body, **patience))

    def _incoming(self, update: Json) -> Incoming | None:
        if not (message := _message_in(update)):
            return None
        place = message["chat"]
        chat, is_private = str(place["id"]), place.get("type", "private") == "private"
        sender = message.get("from") or (place if is_private else None)
        id, edits = f"{self._bot}:{chat}:{message['message_id']}", ""
        if "edited_message" in update:
            text, files = _typed_text(message), []
            version = _digest(f"{message.get('edit_date')} {text}")
            id, edits = f"{id}:{version}", id
        else:
            text, files = _text_of(message), list(_attachments_of(message))
        if not sender or not (text or files):
            return None
        if message.get("is_topic_message"):
            chat += f"/{message['message_thread_id']}"
        return Incoming(
            id=id,
            chat=chat,
            sender=str(sender["id"]),
            sent=_time_of(message),
            text=self._without_own_name(text),
            attachments=files,
            album=str(message.get("media_group_id") or ""),
            edits=edits,
            is_forward=any(message.get(sign) for sign in ("forward_origin", "forward_date", "via_bot")),
            quoted=_typed_text(message.get("reply_to_message") or {}).replace(f"@{WORD_JOINER}", "@"),
            sender_name=_name_of(sender),
        )

    def _without_own_name(self, text: str) -> str:
        """Take Loom's name off a command. `/undo@another_bot` keeps its address, since it is no command to Loom."""
        found = _ADDRESSED_COMMAND.match(text)
        if found and self._username.lower() in (found[2].lower(), ""):
            return found[1] + text[found.end() :]
        return text

    def _call(self, method: str, *, optional: bool = False, **options: Any) -> Any:
        response = self.service.request("POST", f"{self._url}/bot{self._token}/{method}", **options)
        if response.status_code == 413:
            raise TooBig("Telegram lets a bot send files of up to 50 MB.")
        if optional and response.status_code in (400, 404):
            return {}
        body = self.service.json(response)
        body = body if isinstance(body, dict) else {}
        if body.get("ok"):
            return body.get("result") or {}
        if response.is_success:
            raise self.service.not_understood(response)
        details = body.get("parameters") or {}
        self.service.require_up(response, details.get("retry_after"))
        reason = str(body.get("description", "no reason")).replace(self._token, "…")
        raise self._refusal(method, response.status_code, reason, details)

    def _refusal(self, method: str, status: int, reason: str, details: Json) -> LoomError:
        if status == 409 and "webhook" in reason.lower():
            return self._webhook_is_set()
        if status == 409:
            return self.service.misconfigured(
                "Another program is reading this Telegram bot's messages. Stop it, or give Loom a bot of its own."
            )
        if status not in (400, 403) or method in ("getMe", "getUpdates"):
            return self.service.misconfigured(
                f"Telegram does not accept the bot ({status}). "
                "Check LOOM_TELEGRAM_TOKEN against the token from @BotFather, and LOOM_TELEGRAM_URL."
            )
        if "file is too big" in reason:
            return TooBig("Telegram lets a bot fetch files of up to 20 MB.")
        if moved := details.get("migrate_to_chat_id"):
            return Rejected(f"The Telegram group has a new id. Put {moved} in LOOM_TELEGRAM_CHATS.")
        if status == 403:
            return Rejected(f"Telegram says: {reason}. Unblock the bot and press Start, or add it to the group again.")
        if "thread not found" in reason:
            return TopicGone(f"Telegram says: {reason}.")
        if "chat not found" in reason:
            return Rejected("Telegram does not know the chat. Write to the bot first, and check the chat's id.")
        return Rejected(f"Telegram says: {reason}.")

    def _webhook_is_set(self) -> LoomError:
        return self.service.misconfigured(
            "This Telegram bot's messages go to a webhook. Remove it with deleteWebhook, or give Loom a bot of its own."
        )


def _message_in(update: Json) -> Json:
    return next((update[kind] for kind in UPDATE_KINDS if kind in update), {})


def _time_of(message: Json) -> float:
    """Read a message's date. One that cannot be right counts as now, or a reminder would lie in the past."""
    date, now = float(message.get("edit_date") or message.get("date") or 0), time.time()
    return date if date > now - OLDEST_SECONDS else now


def _without_topic(chat: str) -> str:
    return chat.partition("/")[0]


def _address(chat: str) -> Json:
    group, _, topic = chat.partition("/")
    if not re.fullmatch(r"-?[0-9]+(/[0-9]+)?", chat):
        raise Rejected(f"{chat} is not a Telegram chat. Use an id that `loom telegram --list-chats` shows.")
    return {"chat_id": int(group)} | ({"message_thread_id": int(topic)} if topic else {})


def _unpinged(text: str) -> str:
    return _LINK_OR_MENTION.sub(lambda found: found[1] or f"@{WORD_JOINER}", text)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _typed_text(message: Json) -> str:
    """Give the text, with the address of each link that hides behind words. Offsets count UTF-16 units."""
    if rich := message.get("rich_message"):
        return _markdown_of(rich["blocks"])
    units = _utf16(message.get("text") or message.get("caption") or "")
    entities = message.get("entities") or message.get("caption_entities") or ()
    links = [(entity["offset"] + entity["length"], entity["url"]) for entity in entities if entity.get("url")]
    for end, url in sorted(links, reverse=True):
        units = units[: 2 * end] + _utf16(f" ({url})") + units[2 * end :]
    return units.decode("utf-16-le", "replace")


def _text_of(message: Json) -> str:
    lines = [_typed_text(message)]
    venue = message.get("venue") or {}
    if spot := venue.get("location") or message.get("location"):
        place = (venue.get("title"), venue.get("address"), f"{spot['latitude']}, {spot['longitude']}")
        lines.append("Location: " + ", ".join(filter(None, place)))
    if contact := message.get("contact"):
        lines += [f"Contact: {_name_of(contact)}, {contact.get('phone_number', '')}", contact.get("vcard", "")]
    for kind in (kind for kind in _NAMED_ONLY if kind in message):
        label = next(filter(None, map(message[kind].get, ("emoji", "question", "title"))), "")
        lines.append(f"[{kind.replace('_', ' ').capitalize()}{': ' if label else ''}{label}]")
    return "\n".join(filter(None, lines))


def _attachments_of(message: Json) -> Iterator[Attachment]:
    yield from _file_in(message)
    for block in _every_block((message.get("rich_message") or {}).get("blocks", ())):
        yield from _file_in(block)


def _file_in(message: Json) -> Iterator[Attachment]:
    """Find the file of a message, or of a block of a rich message, which holds it in the same way."""
    if sizes := message.get("photo"):
        largest = max(reversed(sizes), key=lambda size: size.get("width", 0) * size.get("height", 0))
        yield Attachment("photo.jpg", largest["file_id"])
    elif kind := next(filter(message.get, _FILE_ENDINGS), None):
        file = message[kind]
        name = PureWindowsPath(file.get("file_name") or "").name.strip(". ") or kind.replace("_", " ")
        if "." not in name:
            name += _FILE_ENDINGS[kind] or mimetypes.guess_extension(file.get("mime_type") or "") or ""
        yield Attachment(name, file["file_id"], is_voice=kind == "voice")


def _name_of(who: Json) -> str:
    person = " ".join(filter(None, (who.get("first_name"), who.get("last_name"))))
    return str(who.get("title") or person or who.get("username") or who.get("id", ""))


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def _markdown_of(blocks: Sequence[Json]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def _every_block(blocks: Sequence[Json]) -> Iterator[Json]:
    for block in blocks:
        yield block
        yield from _every_block([*block.get("blocks", ()), *block.get("items", ())])


def _block(block: Json) -> str:
    """Write a block as Markdown. A kind that is not known here still gives its words."""
    text, inner = _inline(block.get("text")), _markdown_of(block.get("blocks", ()))
    match block.get("type"):
        case "heading":
            text = f"{'#' * min(block.get('size', 1), 6)} {text}"
        case "pre":
            text = f"```{block.get('language', '')}\n{text}\n```"
        case "divider":
            text = "---"
        case "mathematical_expression":
            text = f"$${block.get('expression', '')}$$"
        case "list":
            text = "\n".join(map(_item, block.get("items", ())))
        case "table":
            text = _table(block.get("cells", ()))
        case "map":
            text = f"Location: {block['location']['latitude']}, {block['location']['longitude']}"
        case "blockquote" | "expandable_blockquote" | "pullquote":
            text, inner = "\n".join(f"> {line}".rstrip() for line in (text or inner).splitlines()), ""
    parts = (_inline(block.get("summary")), text, inner, _inline(block.get("caption")), _inline(block.get("credit")))
    return "\n\n".join(filter(None, parts))


def _item(item: Json) -> str:
    mark = f"{item['value']}. " if "value" in item else "- "
    box = ""
    if item.get("has_checkbox"):
        box = "[x] " if item.get("is_checked") else "[ ] "
    lines = "\n".join(filter(None, map(_block, item.get("blocks", ()))))
    return mark + box + lines.replace("\n", "\n" + " " * len(mark))


def _table(cells: Sequence[Sequence[Json]]) -> str:
    rows = [[text for cell in row for text in _columns(cell)] for row in cells]
    if not rows:
        return ""
    width = max(map(len, rows))
    rows.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in rows)


def _columns(cell: Json) -> list[str]:
    text = " ".join(_inline(cell.get("text")).split()).replace("|", "\\|")
    return [text, *[""] * (min(cell.get("colspan", 1), 100) - 1)]


def _inline(text: Any) -> str:
    """Write rich text as Markdown. It is a string, a list of rich text, or an object that wraps some."""
    if isinstance(text, list):
        return "".join(map(_inline, text))
    if not isinstance(text, dict):
        return str(text or "")
    if "expression" in text:
        return f"${text['expression']}$"
    words = _inline(text.get("text") or text.get("alternative_text") or text.get("button"))
    if text.get("type") == "strikethrough":  # the one style without which the words mean something else
        return f"~~{words}~~"
    aside = text.get("url") or text.get("email_address") or text.get("phone_number") or _inline(text.get("credit"))
    return f"{words} ({aside})" if aside and aside != words else words


CHANNEL = Telegram
