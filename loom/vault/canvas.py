"""The words on a JSON Canvas, as a note that can be searched and quoted but not edited."""

import json

from loom.vault.links import wikilink
from loom.vault.names import is_canvas
from loom.vault.note import Note, decode
from loom.vault.private_marks import declares_private


def readable_note(path: str, data: bytes) -> Note:
    """Raises `ValueError` for a canvas that is not valid."""
    if not is_canvas(path):
        return Note(path, data)
    try:
        canvas = json.loads(decode(data)[0].strip() or "{}")
        cards = [_words_on(card) for card in [*canvas.get("nodes", []), *canvas.get("edges", [])]]
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise ValueError("it is not a valid canvas; open it in Obsidian and save it again") from None
    # A canvas has no properties of its own, so those of any card make it private.
    text = "\n\n".join(sorted(filter(None, cards), key=lambda card: not declares_private(card)))
    return Note(path, data, (text.encode(errors="replace").decode(), "utf-8"))


def _words_on(card: dict[str, object]) -> str:
    file = card.get("file")
    return (
        wikilink(file) if isinstance(file, str) else str(card.get("text") or card.get("label") or card.get("url") or "")
    )
