"""How WhatsApp spells ids and markup, and where WAHA's engines put what they know of a message."""

import mimetypes
import re
from typing import Any

LOOK_ALIKES = {"*": "∗", "_": "＿", "~": "∼", "`": "‵", "@": "＠"}  # none is a letter, so an echo still matches
LINK_OR_MARK = re.compile(r"https?://\S+|[*_~`]|(?<!\w)@(?=\d)")
SUFFIXES = {"audio/ogg": ".ogg", "audio/mp4": ".m4a", "audio/amr": ".amr", "image/webp": ".webp"}
EDIT_SIGNS = ("isedit", "latesteditmsgkey", "latesteditsendertimestampms", "editedmessage")


def raw_id(message: Any) -> str:
    """The part of a message's id that stays when its chat is spelt another way, from any engine's shape."""
    if isinstance(message, dict):
        return raw_id(message.get("_serialized") or message.get("id") or message.get("key"))
    parts = message.split("_") if isinstance(message, str) else [""]
    return parts[2] if len(parts) > 2 else "_".join(parts)


def plain(text: str) -> str:
    """WhatsApp has no escape, so a mark that could style or mention gives way to its look-alike."""

    def shown(found: re.Match[str]) -> str:
        mark, before, after = found[0], text[: found.start()][-1:], text[found.end() :][:1]
        is_harmless = (before.isalnum() and after.isalnum()) or not (before + after).strip() or text.count(mark) < 2
        return mark if is_harmless and mark != "@" else LOOK_ALIKES.get(mark, mark)

    return LINK_OR_MARK.sub(shown, text)


def facts_of(message: dict[str, Any]) -> dict[str, Any]:
    """`media` and `_data` made flat. Engines nest and capitalise these differently, but use the same words."""
    facts: dict[str, Any] = {}
    levels = [message.get("media"), message.get("_data")]
    for level in levels:
        for name, value in level.items() if isinstance(level, dict) else ():
            if value and not name.lower().startswith("quoted"):
                facts.setdefault(name.lower(), value)
                levels.append(value)
    return facts


def text_of(message: dict[str, Any]) -> str:
    if place := message.get("location"):  # its body may be a thumbnail
        return f"Location: {place['latitude']}, {place['longitude']}"
    return "\n".join(message.get("vCards") or [message.get("body") or ""])


def media_type(facts: dict[str, Any]) -> str:
    return str(facts.get("mimetype", "")).partition(";")[0]


def file_name(facts: dict[str, Any]) -> str:
    kind = media_type(facts)
    suffix = SUFFIXES.get(kind) or mimetypes.guess_extension(kind) or ""
    return str(facts.get("filename") or (kind.partition("/")[0].replace("application", "") or "file") + suffix)
