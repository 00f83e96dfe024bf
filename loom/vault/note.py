"""Hold a note's exact bytes and the text in them, and tell whether it is marked private.

An edit gives a new note and keeps every other byte. A canvas reads as a note, but cannot be edited.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from loom.core.errors import Refused
from loom.core.patterns import compiled_on_use
from loom.vault import files, markdown, properties
from loom.vault.links import find_links, wikilink
from loom.vault.names import digest, is_canvas, stem
from loom.vault.properties import Splice, as_list

LINE_END = compiled_on_use(r"\r\n|\r|\n")
BYTE_ORDER_MARKS = {b"": "utf-8"} | {
    "\ufeff".encode(name): name for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
}

# All are matched in the raw text, so that no YAML mistake or blank first line can make a private note public.
LOOSE_BLOCK = compiled_on_use(r"\A[\s\ufeff]*+---(.*?)(?:^---[ \t\r]*$|\Z)", re.DOTALL | re.MULTILINE)
MARKING_ENTRY = compiled_on_use(
    r"""^[ \t]*+["']?(loom|private|tags?)["']?[ \t]*+:(.*(?:\n(?:[ \t\r#-].*|$))*)""", re.IGNORECASE | re.MULTILINE
)
ALIAS = r"\A\s*\*"  # a YAML alias could stand for anything
YES = r"(?:true|yes|on|y|1)\b"
MISSPELT = r"\bp(?:riv|rvi|irv|rav|rva)\w*"
TAG = r"private(?![\w-])"
MARKING_VALUES = {
    "loom": re.compile(rf"{MISSPELT}|{ALIAS}", re.IGNORECASE),
    "private": re.compile(rf"""\A[\s"'\[-]*{YES}|{ALIAS}""", re.IGNORECASE),
    "tag": re.compile(rf"(?<![\w/-]){TAG}(?![ \t]+\w)|\A[ \t]*(?:[\w#/-]+[ \t]+)*#?{TAG}", re.IGNORECASE),
}
WORD = compiled_on_use(r"priv\w*")
IN_BODY = compiled_on_use(
    rf"""(?<![^\s*,%])\#{TAG}                                          # a tag
      | (?:^[ \t>*+-]*+|[\[(])\**loom\**::[ \t]*+["']?{MISSPELT}        # Dataview's inline fields
      | (?:^[ \t>*+-]*+|[\[(])\**private\**::[ \t]*+["']?{YES}
      | ^loom[ \t]*+:[ \t]*+["']?{MISSPELT}["']?[ \t\r]*$               # properties that are not at the top
      | ^private[ \t]*+:[ \t]*+["']?{YES}["']?[ \t\r]*$
      | ^tags?[ \t]*+:[ \t]*+(?:\[(?:[^\]\n]*[ ,"'])?|(?:\r?\n[ \t]*+-.*)*?\r?\n[ \t]*+-[ \t]++)?
        ["'\#]*{TAG}(?![ \t]+\w)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


class Utf8Bytes(bytes):
    """Bytes that Loom has just made from text, so their encoding is known."""


def decode(data: bytes) -> tuple[str, str]:
    """The text in some bytes, and its encoding."""
    if isinstance(data, Utf8Bytes):
        return data.decode(), "utf-8"
    if len(data) <= 4 and data in BYTE_ORDER_MARKS:
        return "", BYTE_ORDER_MARKS[data]  # the library takes an empty text for a failure, and prints a warning
    from bs4.dammit import UnicodeDammit  # slow to import, and a search that finds no edit reads no note

    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


def plain_spaces(text: str) -> str:
    """Turn no-break spaces into plain ones, but for those that group thousands."""
    return re.sub(r"(?<!\d)\xa0|\xa0(?!\d{3})", " ", text)


class Note:
    def __init__(self, path: str, data: bytes, decoded: tuple[str, str] | None = None) -> None:
        self.path, self.data = path, data
        self._raw, self.encoding = decoded or decode(data)
        # A lone CR reads as a line end. The length stays the same, so offsets hold for both texts.
        self.text = re.sub(r"\r(?!\n)", "\n", self._raw) if "\r" in self._raw else self._raw

    @classmethod
    def from_text(cls, path: str, text: str) -> "Note":
        return cls(path, Utf8Bytes(text.encode()), (text, "utf-8"))

    @property
    def title(self) -> str:
        return stem(self.path)

    @cached_property
    def version(self) -> str:
        return digest(self.data)

    @cached_property
    def front(self) -> properties.Frontmatter:
        return properties.parse(self.text)

    @property
    def body(self) -> str:
        return self.text[self.front.body_start :]

    def get(self, key: str) -> str:
        """A property as text, or the first entry of a list. Empty when there is none."""
        return next(iter(self.get_list(key)), "")

    def get_list(self, key: str) -> list[str]:
        return as_list(self.front.values.get(key))

    @property
    def aliases(self) -> list[str]:
        return self.get_list("aliases") + self.get_list("alias")

    @property
    def names(self) -> list[str]:
        """Its file name, its aliases and its `title`."""
        return list(dict.fromkeys(filter(None, [self.title, *self.aliases, self.get("title")])))

    @property
    def marked_private(self) -> bool:
        return declares_private(self.text)

    def line_at(self, offset: int) -> int:
        return bisect_left(self._line_ends, offset) + 1

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.text)]

    def spliced(self, *splices: Splice) -> "Note":
        """Replace spans that are given in order. The new text takes the note's own line ends and encoding."""
        if not splices:
            return self
        line_end = found[0] if (found := LINE_END.search(self._raw)) else "\n"
        fitted = (Splice(start, end, LINE_END.sub(line_end, new)) for start, end, new in splices)
        text = properties.spliced(self._raw, fitted)
        try:
            unchanged, changed = self._raw.encode(self.encoding), text.encode(self.encoding)
        except UnicodeError:
            raise self._wrong_encoding() from None
        mark = self.data[: len(self.data) - len(unchanged)]
        if mark not in BYTE_ORDER_MARKS or mark + unchanged != self.data:
            raise self._wrong_encoding()
        return Note(self.path, mark + changed, (text, self.encoding))

    def with_plain_spaces(self) -> "Note":
        """A copy for reading, with plain spaces for the no-break ones in pasted text. Offsets still hold."""
        return Note.from_text(self.path, plain_spaces(self.text)) if "\xa0" in self.text else self

    def with_splices(self, splices: Iterable[Splice]) -> "Note":
        """Make several splices that do not overlap, in any order, each with offsets into this note's text."""
        return self.spliced(*sorted(splices))

    def appended(self, block: str) -> "Note":
        """Add a block at the end, after a blank line."""
        tail = self.text[-4:].replace("\r", "")
        gap = "" if not tail or tail.endswith("\n\n") else "\n" if tail.endswith("\n") else "\n\n"
        return self.spliced(Splice(len(self.text), len(self.text), gap + block))

    def with_property(self, key: str, value: Any) -> "Note":
        return self._property_edit(key.lower(), properties.setting(self.text, self.front, key, value))

    def with_list_item(self, key: str, item: str) -> "Note":
        if item in self.get_list(key):
            return self
        edited = self._property_edit(key, properties.adding(self.text, self.front, key, item))
        if edited.get_list(key) != [*self.get_list(key), item]:
            raise self._odd_properties(key)
        return edited

    def _property_edit(self, key: str, splice: Splice) -> "Note":
        edited = self.spliced(splice)
        others_kept = {**edited.front.values, key: None} == {**self.front.values, key: None}
        took_effect = bool(splice.text) == (key in edited.front.values)
        exposed = self.marked_private and not edited.marked_private and key != "loom"
        broken = edited.front.problem and not self.front.problem
        if not took_effect or not others_kept or edited.body != self.body or exposed or broken:
            raise self._odd_properties(key)
        return edited

    def _odd_properties(self, key: str) -> Refused:
        return Refused(f"Loom cannot safely set `{key}` in the properties of {self.path}. Rewrite them as plain YAML.")

    def _wrong_encoding(self) -> Refused:
        return Refused(f"{self.path} is saved as {self.encoding}, which cannot hold this edit. Save it as UTF-8 first.")


def note_at(root: Path, path: str) -> Note | None:
    """Read a note straight from the disk, or give None. The caller has to ask whether it is private."""
    data = files.read(root / path)
    return None if data is None else Note(path, data)


def targets_in(note: Note) -> list[str]:
    """What the note links to, once each. Code and comments make no links."""
    texts = [value for key in note.front.values for value in note.get_list(key)] + [markdown.prose(note.body)]
    return list(dict.fromkeys(link.target for text in texts for link in find_links(text)))


def readable_note(path: str, data: bytes) -> Note:
    """Read a note, or the words on a canvas as one. Raises `ValueError` for a canvas that is not valid."""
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


def declares_private(text: str, *, in_body: bool = True) -> bool:
    """Whether a note's text has a mark. Without `in_body`, only its properties count."""
    text = text.replace("\0", "").replace("\xa0", " ")  # UTF-16 with no byte-order mark has a NUL beside each letter
    block = LOOSE_BLOCK.match(text)
    if block and _marks_in_properties(block[1]):
        return True
    if not in_body or not any(map(_may_be_mark, WORD.finditer(text.lower()))):  # few notes get further
        return False
    return bool(IN_BODY.search(markdown.blank(text, "fence", "span")))


def _may_be_mark(word: re.Match[str]) -> bool:
    before, after = word.string[max(0, word.start() - 20) : word.start()], word.string[word.end() : word.end() + 20]
    return before.rstrip(" \t\"'").endswith(tuple("#:-[,")) or after.lstrip(" \t*").startswith(":")


def _marks_in_properties(source: str) -> bool:
    if source.lstrip().startswith("{"):
        source = re.sub(r"""[{,](?=\s*["']?[\w -]+["']?\s*:)""", "\n", source)  # JSON, whose keys need not start a line
    entries = MARKING_ENTRY.findall(source)
    return any(MARKING_VALUES[key.lower().removesuffix("s")].search(value) for key, value in entries)
