"""Keep withheld words from the reader, also where it takes them from outside a passage: a heading, a speaker, a column.

A stand-in is as long as its words, so offsets hold. It looks like a name, so a speaker's "I" is still not the owner.
"""

import re

from loom.privacy.gate import WITHHELD, Gate
from loom.vault.note import Note

SYLLABLE = "Xq"
STAND_IN = re.compile(rf"(?:{SYLLABLE}){{2,}}X?")


def with_stand_ins(notes: Gate, note: Note) -> Note:
    text = note.text
    for start, end in (withheld := notes.withheld_spans(text, note.path)):
        lines = re.sub(r"[^\r\n]+", lambda line: (SYLLABLE * len(line[0]))[: len(line[0])], text[start:end])
        text = text[:start] + lines + text[end:]
    return Note.from_text(note.path, text) if withheld else note


def as_withheld(text: str) -> str:
    return STAND_IN.sub(WITHHELD, text)
