"""What a Telegram message holds, as plain text and files."""

import mimetypes
from collections.abc import Iterator, Sequence
from pathlib import PureWindowsPath
from typing import Any

from loom.features.chat.channels.channel import Attachment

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
    """Give the text, with the address of each link that hides behind words. Offsets count UTF-16 units."""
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


def name_of(who: Json) -> str:
    person = " ".join(filter(None, (who.get("first_name"), who.get("last_name"))))
    return str(who.get("title") or person or who.get("username") or who.get("id", ""))


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def markdown_of(blocks: Sequence[Json]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def every_block(blocks: Sequence[Json]) -> Iterator[Json]:
    for block in blocks:
        yield block
        yield from every_block([*block.get("blocks", ()), *block.get("items", ())])


def _block(block: Json) -> str:
    """Write a block as Markdown. A kind that is not known here still gives its words."""
    text, inner = _inline(block.get("text")), markdown_of(block.get("blocks", ()))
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
