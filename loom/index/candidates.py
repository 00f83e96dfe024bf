"""Find the few notes that are worth a close look, among those that pass a query's filters."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from loom.index.database import PASSAGE_BITS, marks, passage_ids
from loom.index.view import File, ShownNotes, Word
from loom.when.dates import Period

IN_TITLE, IN_HEADING = 3, 2  # each counts as that many in the text
OPENING_PASSAGES = 24  # of a long note, these stand for the whole, beside those that were found
FOUND_PASSAGES = 6
ENOUGH_PASSAGES = 5000
PASSAGES_TRIED_FOR_VALIDITY = 500


class Terms(NamedTuple):
    """A passage as the index has it."""

    title: str
    heading: str
    body: str


class StoredPassage(NamedTuple):
    id: int
    content: int | None  # the key of its vector; None for properties and for a heading with no text
    day: int | None
    by_loom: float
    terms: Terms


class Candidates:
    def __init__(self, database: sqlite3.Connection, view: ShownNotes, admitted: set[int] | None) -> None:
        self._database, self._view, self._admitted = database, view, admitted
        self.files: dict[int, File] = {}
        self._found: dict[int, list[int]] = {}

    def admit(self, file: int) -> bool:
        if file in self.files:
            return True
        if (self._admitted is None or file in self._admitted) and (facts := self._view[file]):
            self.files[file], self._found[file] = facts, []
        return file in self.files

    def take(self, passages: Iterable[int], most: int) -> int:
        """Admit the notes of these passages, best first, up to `most` notes. Returns how many."""
        taken: set[int] = set()
        for passage in passages:
            if self.admit(file := passage >> PASSAGE_BITS):
                if len(self._found[file]) < FOUND_PASSAGES or file not in taken:
                    self._found[file].append(passage)
                taken.add(file)
                if len(taken) >= most:
                    break
        return len(taken)

    def take_by_words(self, words: Sequence[Word], most: int) -> None:
        """Admit notes that have the words.

        The rarest are tried alone first, since common ones cost most and decide least.
        """
        known = sorted((word for word in words if word.passages), key=lambda word: -word.weight)
        rare: list[Word] = []
        passages = 0
        for word in known:
            passages += word.passages
            if passages <= ENOUGH_PASSAGES or len(rare) < 2:
                rare.append(word)
        if self.take(self._matching(rare), most) < most and len(rare) < len(known):
            self.take(self._matching(known), most)

    def take_by_time(self, periods: Sequence[Period], words: Sequence[Word], most: int) -> None:
        between = "SELECT id FROM passages WHERE day BETWEEN ? AND ? ORDER BY day DESC, id"
        dated = dict.fromkeys(id for each in periods for (id,) in self._database.execute(between, each.ordinals))
        if dated:
            self.take((id for id in self._matching([word for word in words if word.passages]) if id in dated), most)
            self.take(dated, most)

    def take_by_validity(self, periods: Sequence[Period], words: Sequence[Word], most: int) -> None:
        """Admit notes that hold in these periods, so that a fact's many earlier versions do not crowd it out."""
        lapsed = [facts for facts in self.files.values() if not facts.lifetime.holds_in(periods)]
        if len(lapsed) * 2 > most:
            tried = islice(self._matching([word for word in words if word.passages]), PASSAGES_TRIED_FOR_VALIDITY)
            facts = ((id, self._view[id >> PASSAGE_BITS]) for id in tried)
            self.take((id for id, file in facts if file and file.lifetime.holds_in(periods)), most)

    def take_by_content(self, keys: Iterable[int], most: int) -> None:
        having = "SELECT id FROM passages WHERE content = ?"
        self.take((id for key in keys for (id,) in self._database.execute(having, (key,)).fetchall()), most)

    def take_newest(self, most: int) -> None:
        newest = self._database.execute("SELECT id FROM files ORDER BY modified DESC, path")
        self.take((passage_ids(file)[0] for (file,) in newest), most)

    def look_at_days(self, periods: Sequence[Period]) -> None:
        """Add a passage of these days to what is read of each long note that has been admitted."""
        between = f"SELECT min(id) FROM passages WHERE day BETWEEN ? AND ? GROUP BY id >> {PASSAGE_BITS}"
        for (id,) in (row for period in periods for row in self._database.execute(between, period.ordinals)):
            if id >> PASSAGE_BITS in self._found:
                self._found[id >> PASSAGE_BITS].append(id)

    def rows(self, file: int) -> list[StoredPassage]:
        first = passage_ids(file)[0]
        # FTS5's own table of contents is read directly, which is several times faster than going through FTS5.
        select = (
            "SELECT id, content, day, by_loom, c0, c1, c2 FROM passages JOIN passage_terms_content USING (id) WHERE id"
        )
        rows = self._database.execute(f"{select} BETWEEN ? AND ?", (first, first + OPENING_PASSAGES - 1)).fetchall()
        if later := [id for id in self._found[file] if id >= first + OPENING_PASSAGES]:
            rows += self._database.execute(f"{select} IN ({marks(later)})", later)
        return [StoredPassage(*row[:4], Terms(*row[4:])) for row in rows]  # type: ignore[call-arg]

    def _matching(self, words: Sequence[Word]) -> Iterator[int]:
        if words:
            rows = self._database.execute(
                "SELECT rowid FROM passage_terms WHERE passage_terms MATCH ? "
                f"ORDER BY bm25(passage_terms, {IN_TITLE}, {IN_HEADING}, 1), rowid",
                (" OR ".join(f'"{term}"' for word in words for term in word.terms),),
            )
            yield from (id for (id,) in rows)
