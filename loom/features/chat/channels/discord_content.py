"""What a Discord message holds, and text that Discord shows as it is."""

import re
from typing import Any, NamedTuple

from loom.features.chat.channels.channel import Attachment, Incoming

Json = dict[str, Any]
EPOCH_MILLISECONDS = 1_420_070_400_000
SPOKEN_TYPES = (0, 19)  # a message and a reply; the rest are joins, pins and the like
VOICE_FLAG = 1 << 13
# Discord reads no markup within an address, so a backslash there would break it.
_ADDRESS = r"(https?://[^\s<]+<?)"
_MARKUP = re.compile(rf"{_ADDRESS}|(^ *\d+(?=\. )|^ *(?=[#>-])|(?=[\\*_~`|\[<]))(.)", re.MULTILINE)
_ESCAPE = re.compile(rf"{_ADDRESS}|\\(.)")


class FileRef(NamedTuple):
    message_path: str
    id: str
    url: str
    size: int


def id_at(seconds: float) -> int:
    """Make an id that comes before any that was made later, since ids begin with their time."""
    return max(int(seconds * 1000) - EPOCH_MILLISECONDS, 0) << 22


def escaped(text: str) -> str:
    return _MARKUP.sub(lambda found: found[1] or f"{found[2]}\\{found[3]}", text)


def is_by_person(message: Json) -> bool:
    return message.get("type", 0) in SPOKEN_TYPES and not (message["author"].get("bot") or message.get("webhook_id"))


def name_of(user: Json) -> str:
    return str(user.get("global_name") or user.get("username") or user["id"])


def files_of(message: Json) -> list[Json]:
    return [file for part in _parts(message) for file in part.get("attachments") or ()]


def text_of(message: Json) -> str:
    lines = []
    for part in _parts(message):
        lines += [part.get("content"), *(f"[Sticker: {each['name']}]" for each in part.get("sticker_items") or ())]
        if poll := part.get("poll"):
            lines.append(f"[Poll: {poll['question'].get('text', '')}]")
    return "\n".join(filter(None, lines))


def incoming(message: Json, chat: str, path: str, bot: str) -> Incoming:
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
        text=re.sub(rf"\A<@!?{bot}>\s*", "", text_of(message)),
        attachments=[
            Attachment(
                file["filename"],
                FileRef(f"{path}/{message['id']}", file.get("id", ""), file["url"], file.get("size", 0)),
                is_voice,
            )
            for file in files_of(message)
        ],
        is_forward=bool(message.get("message_snapshots")),
        quoted=quoted,
        sender_name=name_of(message["author"]),
    )


def _parts(message: Json) -> list[Json]:
    """List a message's parts. A forward keeps its text and files in snapshots."""
    return [message, *(snapshot["message"] for snapshot in message.get("message_snapshots") or ())]
