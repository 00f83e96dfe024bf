"""A note: its exact bytes, and the text that they hold. An edit gives a new note and keeps every other byte."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from loom.core.errors import Refused
from loom.vault import files, properties
from loom.vault.names import digest, stem
from loom.vault.private_marks import declares_private
from loom.vault.properties import Splice, as_list

LINE_END = re.compile(r"\r\n|\r|\n")
BYTE_ORDER_MARKS = {b"": "utf-8"} | {
    "\ufeff".encode(name): name for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
}


class Written(bytes):
    """Bytes that Loom has just made from text, so their encoding is known."""


def decode(data: bytes) -> tuple[str, str]:
    """The text in some bytes, and its encoding."""
    if isinstance(data, Written):
        return data.decode(), "utf-8"
    if len(data) <= 4 and data in BYTE_ORDER_MARKS:
        return "", BYTE_ORDER_MARKS[data]  # the library takes an empty text for a failure, and prints a warning
    from bs4.dammit import UnicodeDammit  # slow to import, and a search that finds no edit reads no note

    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


class Note:
    def __init__(self, path: str, data: bytes, decoded: tuple[str, str] | None = None) -> None:
        self.path, self.data = path, data
        self._raw, self.encoding = decoded or decode(data)
        # A lone CR reads as a line end. The length stays the same, so offsets hold for both texts.
        self.text = re.sub(r"\r(?!\n)", "\n", self._raw) if "\r" in self._raw else self._raw

    @classmethod
    def from_text(cls, path: str, text: str) -> "Note":
        return cls(path, Written(text.encode()), (text, "utf-8"))

    @property
    def title(self) -> str:
        return stem(self.path)

    @property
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
        """All that it is called."""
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
        """For reading only: pasted text has no-break spaces. Offsets in the text still hold."""
        return Note.from_text(self.path, self.text.replace("\xa0", " "))

    def with_splices(self, splices: Iterable[Splice]) -> "Note":
        """Several that do not overlap, each with offsets into this note's text."""
        return self.spliced(*sorted(splices))

    def appended(self, block: str) -> "Note":
        """Add a block at the end, after a blank line."""
        tail = self.text[-4:].replace("\r", "")
        gap = "" if not tail or tail.endswith("\n\n") else "\n" if tail.endswith("\n") else "\n\n"
        return self.spliced(Splice(len(self.text), len(self.text), gap + block))

    def with_property(self, key: str, value: Any) -> "Note":
        return self._property_edit(key, properties.setting(self.text, self.front, key, value))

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
    """Straight from the disk, so whether it is private is the caller's to ask."""
    data = files.read(root / path)
    return None if data is None else Note(path, data)
