"""What Loom's text rests on. The quotes stand beside the text, so the notes themselves are the record."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from loom.changes.evidence import stands_in
from loom.index.index import Index
from loom.vault.authorship import LINE_MARK, STALE_MARK, loom_spans
from loom.vault.edit import Edit
from loom.vault.links import find_links
from loom.vault.names import is_under
from loom.vault.note import Note

# A rewrite adds Loom's mark to the line, and Obsidian adds a block id when the owner links to it.
SUPPORT_LINE = re.compile(
    rf"^[> \t]*- “(?P<quote>.*)” — (?P<link>\[.*?[\])])(?P<stale> {STALE_MARK})?(?: {LINE_MARK}| \^[\w-]+)*[ \t\r]*$",
    re.MULTILINE,
)


class Support(NamedTuple):
    path: str  # of the note whose text rests on the quote
    line: int
    mark: tuple[int, int]  # where the stale mark is, or would go
    quote: str
    target: str

    @property
    def is_marked(self) -> bool:
        return self.mark[0] < self.mark[1]


def supports_in(note: Note, *, anywhere: bool = False) -> Iterator[Support]:
    """Only in what Loom wrote, unless the note is one of its records."""
    lines = list(SUPPORT_LINE.finditer(note.text))
    by_loom = loom_spans(note) if lines and not anywhere else []  # it parses the properties, which is slow
    starts, ends = sorted(start for start, _ in by_loom), sorted(end for _, end in by_loom)
    for found in lines:
        is_looms = bisect_left(starts, found.end()) > bisect_right(ends, found.start())  # more have begun than ended
        link = next(find_links(found["link"]), None)
        if link and (anywhere or is_looms):
            mark = (found.end("link"), found.end("stale" if found["stale"] else "link"))
            quote = re.sub(r"\\(.)", r"\1", found["quote"])
            yield Support(note.path, note.line_at(found.start()), mark, quote, link.target)


class Sources:
    """The notes that quotes come from, each read once."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._notes: dict[str, Note | None] = {}

    def of(self, support: Support) -> list[str]:
        return self._index.leads_to(support.target, support.path)

    def hold(self, support: Support) -> bool:
        for path in self.of(support):
            if path not in self._notes:
                try:
                    self._notes[path] = self._index.read_if_present(path)
                except OSError:
                    return not support.is_marked  # offloaded or locked, which says nothing new
            if (note := self._notes[path]) and stands_in(note, support.quote):
                return True
        return False


def linked_in(index: Index, edits: Iterable[Edit]) -> list[str]:
    """The notes and transcripts that the edited notes link to. A record holds those notes whole, so it rests on all."""
    found, chats = set[str](), index.vault.layout["chats"]
    for edit in edits:
        texts = (Note(edit.path, data).text for data in (edit.before, edit.after) if data)
        for target in {link.target for text in texts for link in find_links(text)}:
            is_transcript = is_under(target, chats)
            found.update([f"{target.removesuffix('.md')}.md"] if is_transcript else index.leads_to(target, edit.path))
    return sorted(found)


def stale_supports(index: Index) -> list[Support]:
    """Each quote in Loom's text that its source no longer has, marked or not."""
    sources, notes = Sources(index), filter(None, map(index.read_if_present, index.with_looms_text()))
    return [support for note in notes for support in supports_in(note) if not sources.hold(support)]
