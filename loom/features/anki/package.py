"""Build an .apkg file. Its ids depend only on names, so importing a later one updates the cards in place."""

import json
import sqlite3
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import closing
from hashlib import blake2b
from io import BytesIO
from itertools import count

import genanki

from loom.features.anki.note_type import BACK, CSS, FIELDS, FRONT, ID_FIELD, NOTE_TYPE, TAG, TEMPLATE


def package(cards: Iterable[tuple[str, Mapping[str, str]]], timestamp: float) -> bytes:
    """Pack cards, each given as its deck and its fields."""
    template = {"name": TEMPLATE, "qfmt": FRONT, "afmt": BACK}
    note_type = genanki.Model(_number(NOTE_TYPE), NOTE_TYPE, [{"name": name} for name in FIELDS], [template], CSS)
    decks: dict[str, genanki.Deck] = {}
    for deck, fields in cards:
        note = genanki.Note(note_type, [fields[name] for name in FIELDS], tags=[TAG], guid=f"loom-{fields[ID_FIELD]}")
        decks.setdefault(deck, genanki.Deck(_number(deck), deck)).add_note(note)
    # genanki's own way to a file leaves a copy of the cards in the temporary folder.
    with closing(sqlite3.connect(":memory:")) as database:
        genanki.Package(list(decks.values())).write_to_db(database.cursor(), timestamp, count(int(timestamp * 1000)))
        database.commit()
        collection = database.serialize()
    with zipfile.ZipFile(data := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("collection.anki2", collection)
        archive.writestr("media", json.dumps({}))
    return data.getvalue()


def _number(name: str) -> int:
    return (1 << 40) + int.from_bytes(blake2b(name.encode(), digest_size=5).digest())
