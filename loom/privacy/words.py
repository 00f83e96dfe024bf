"""Find where some words stand now. A new note can take an old one's name unseen, as the next Untitled does."""

from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING

from loom.vault.names import has_text
from loom.vault.note import Note
from loom.vault.private_folders import outside_shelter

if TYPE_CHECKING:
    from loom.privacy.judge import Judge


class Words:
    def __init__(self, judge: "Judge") -> None:
        self._judge = judge
        self._of: dict[str, str] = {}
        self._lines = cache(lambda path: frozenset(self._text(path).splitlines()))

    def stand_in(self, path: str, words: str) -> bool:
        if path not in self._of:
            self._of[path] = _spaced(self._text(path))
        return _spaced(words) in self._of[path]

    def are_private(self, words: str) -> bool:
        return _spaced(words) in self._private

    def went_private(self, path: str, version: bytes) -> bool:
        """Whether most of an earlier version has left a note, and its longest lines lead to a private one."""
        lines = set(Note(path, version).body.splitlines())
        lost = sorted(filter(str.strip, lines - self._lines(path)), key=lambda line: (-len(line), line))
        return sum(map(len, lost)) * 2 > sum(map(len, lines)) and any(map(self.are_private, lost[:3]))

    def _text(self, path: str) -> str:
        with suppress(OSError, ValueError):
            if has_text(path) and (note := self._judge.read(path)):
                return note.text
        return ""

    @cached_property
    def _private(self) -> str:
        """What the owner wrote in private notes. Loom's own text is left out, since it quotes public ones."""
        vault, index = self._judge.vault, self._judge.index
        paths = {*index.marked_private(), *filter(vault.in_private_folder, index.notes())}
        return _spaced(" ".join(index.owners_text(path) for path in paths if outside_shelter(vault, path) == path))


def _spaced(text: str) -> str:
    return " ".join(text.split())
