"""Read a JSON file by what it holds: conversations, references, or anything else as text."""

from contextlib import suppress

import orjson

from loom.convert import bibliography, chats
from loom.convert.formats import HEAD_BYTES, ChatTurn, Extracted, Unreadable
from loom.convert.text import decoded


def read_json(data: bytes) -> Extracted:
    if bibliography.is_csl(data[:HEAD_BYTES]):
        return bibliography.read_bibliography(data)
    return _read(decoded(data))


def read_text(data: bytes) -> Extracted:
    """Read a file of any other name. An export is still one when it is called .txt."""
    text = decoded(data)
    return _read(text) if chats.has_models_words(text) else Extracted(text)


def _read(text: str) -> Extracted:
    has_models_words = chats.has_models_words(text)
    try:
        if chats.is_export(value := orjson.loads(text)):
            return chats.read_export(value)
    except orjson.JSONDecodeError:
        if has_models_words and any(sign in text for sign in chats.SIGNS) and not _is_whole(text.partition("\n")[0]):
            raise Unreadable("It is an export of chats that is damaged or cut short. Download it again.") from None
    if has_models_words:  # as plain text, they would count as evidence
        return Extracted("", turns=[ChatTurn("A chat with a model", text, True)])
    return Extracted(text)


def _is_whole(line: str) -> bool:
    """Whether a line is JSON by itself, as each line of a log is."""
    with suppress(orjson.JSONDecodeError):
        return bool(orjson.loads(line))
    return False
