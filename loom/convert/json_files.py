"""Read a JSON file by what it holds: conversations, references, or anything else as text."""

import orjson

from loom.convert import bibliography, chats
from loom.convert.formats import HEAD_BYTES, Extracted, Unreadable
from loom.convert.text import decoded


def read_json(data: bytes) -> Extracted:
    if bibliography.is_csl(data[:HEAD_BYTES]):
        return bibliography.read_bibliography(data)
    text = decoded(data)
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        if any(sign in text for sign in chats.SIGNS):  # as plain text, a model's words would count as evidence
            raise Unreadable("It is an export of chats that is damaged or cut short. Download it again.") from None
        return Extracted(text)
    return chats.read_export(value) if chats.is_export(value) else Extracted(text)
