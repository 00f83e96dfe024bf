"""What a Telegram message holds, as plain text and files."""

import mimetypes
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

from loom.features.chat.channels.channel import Attachment
from loom.features.chat.channels.telegram_rich import every_block, markdown_of

Json = dict[str, Any]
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


def typed_text(message: Json) -> str:
    """With the address of each link that hides behind words. Offsets count UTF-16 units."""
    if rich := message.get("rich_message"):
        return markdown_of(rich["blocks"])
    units = _utf16(message.get("text") or message.get("caption") or "")
    entities = message.get("entities") or message.get("caption_entities") or ()
    links = [(entity["offset"] + entity["length"], entity["url"]) for entity in entities if entity.get("url")]
    for end, url in sorted(links, reverse=True):
        units = units[: 2 * end] + _utf16(f" ({url})") + units[2 * end :]
    return units.decode("utf-16-le", "replace")


def text_of(message: Json) -> str:
    lines = [typed_text(message)]
    venue = message.get("venue") or {}
    if spot := venue.get("location") or message.get("location"):
        place = (venue.get("title"), venue.get("address"), f"{spot['latitude']}, {spot['longitude']}")
        lines.append("Location: " + ", ".join(filter(None, place)))
    if contact := message.get("contact"):
        lines += [f"Contact: {name_of(contact)}, {contact.get('phone_number', '')}", contact.get("vcard", "")]
    for kind in (kind for kind in _NAMED_ONLY if kind in message):
        label = next(filter(None, map(message[kind].get, ("emoji", "question", "title"))), "")
        lines.append(f"[{kind.replace('_', ' ').capitalize()}{': ' if label else ''}{label}]")
    return "\n".join(filter(None, lines))


def attachments_of(message: Json) -> Iterator[Attachment]:
    yield from _file_in(message)
    for block in every_block((message.get("rich_message") or {}).get("blocks", ())):
        yield from _file_in(block)


def _file_in(message: Json) -> Iterator[Attachment]:
    """A block of a rich message holds a file just as a message does."""
    if sizes := message.get("photo"):
        largest = max(reversed(sizes), key=lambda size: size.get("width", 0) * size.get("height", 0))
        yield Attachment("photo.jpg", largest["file_id"])
    elif kind := next(filter(message.get, _FILE_ENDINGS), None):
        file = message[kind]
        name = PureWindowsPath(file.get("file_name") or "").name.strip(". ") or kind.replace("_", " ")
        if "." not in name:
            name += _FILE_ENDINGS[kind] or mimetypes.guess_extension(file.get("mime_type") or "") or ""
        yield Attachment(name, file["file_id"], is_voice=kind == "voice")


def name_of(who: Json) -> str:
    person = " ".join(filter(None, (who.get("first_name"), who.get("last_name"))))
    return str(who.get("title") or person or who.get("username") or who.get("id", ""))


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")
