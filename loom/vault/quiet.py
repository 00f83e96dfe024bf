"""Store Loom's records so that Obsidian finds no link, tag or task in them, and read them back as they were.

An invisible character splits each such piece of syntax. The text looks the same, and Loom still has the links by which
a record turns private with a note.
"""

import re
from itertools import pairwise

from loom.core.patterns import compiled_on_use
from loom.vault import markdown
from loom.vault.note import TAG, Note
from loom.vault.properties import Splice

SPLIT = "\u2060"  # the word joiner, which has no width and can be no part of a tag
SYNTAX = compiled_on_use(
    rf"""\[(?=\[)(?!\[[^\[\]\n]*/voice/\w+\.\w+\]\])              # a voice note plays only where it is embedded
      | \](?=\((?![A-Za-z][A-Za-z0-9+.-]*:|//))                 # a Markdown link, unless it leads out of the vault
      | (?<![^\s*_>\[\]])\#(?=[^\s\#{SPLIT}])(?!(?i:{TAG}))         # the tag that makes a record private stays one
      | ^[ \t>]*+(?:(?:[-*+]|\d{{1,9}}[.)])[ \t]++)++(?=\[[^\[\n]\ufe0f?\])""",
    re.MULTILINE | re.VERBOSE,
)


def quieted(text: str) -> str:
    text = text.replace(SPLIT, 2 * SPLIT)  # so that one that was there already comes back
    # Only fences are passed over: a stray backtick in a quote makes Obsidian and Loom differ on what else is code.
    ends = [0, *(found.end() for found in SYNTAX.finditer(markdown.blank(text, "fence"))), len(text)]
    return SPLIT.join(text[start:end] for start, end in pairwise(ends))


def restored(text: str) -> str:
    return re.sub(f"{SPLIT}({SPLIT}?)", r"\1", text) if SPLIT in text else text


def as_written(note: Note) -> Note:
    """Give a note that may have been quieted with its links again."""
    return Note.from_text(note.path, restored(note.text)) if SPLIT in note.text else note


class QuietNote(Note):
    """A record with the bytes that are on disk, and the text that it had before it was quieted."""

    def __init__(self, stored: Note) -> None:
        super().__init__(stored.path, stored.data, (restored(stored._raw), stored.encoding))

    def spliced(self, *splices: Splice) -> Note:
        return Note.from_text(self.path, self._raw).spliced(*splices)
