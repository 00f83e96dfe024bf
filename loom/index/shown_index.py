"""Read the index as if the withheld notes and words were not in the vault, so that they count for nothing."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from functools import cache, cached_property

from loom.index.candidates import IN_HEADING, IN_TITLE, Terms
from loom.index.database import PASSAGE_BITS, IndexEntry, marks, passage_ids
from loom.index.index import Index
from loom.vault.links import resolve
from loom.vault.names import name_key

TIMES_IN_NOTE = (
    f"SELECT doc >> {PASSAGE_BITS}, sum(col = 'body') + {IN_HEADING} * max(col = 'heading') "
    f"+ {IN_TITLE} * max(col = 'title') FROM occurrences WHERE term = ? GROUP BY 1"
)
NOWHERE = "/"  # opens the name of what a broken link leads to


def times_in(passages: Iterable[Terms]) -> Counter[str]:
    """Count a note's terms, as `TIMES_IN_NOTE` does."""
    titles, headings, bodies = (" ".join(column).split() for column in zip(*passages, strict=True))
    return Counter([*bodies, *[*dict.fromkeys(headings)] * IN_HEADING, *[*dict.fromkeys(titles)] * IN_TITLE])


class ShownIndex:
    """`hidden` notes are left out, and each of the `masked` has an entry that was made from what may be shown of it."""

    def __init__(self, index: Index, hidden: Set[str], masked: Mapping[str, IndexEntry]) -> None:
        self._index, self._hidden, self._masked = index, hidden, masked
        rows = index.rows("SELECT id, path, length, passages FROM files WHERE language NOT NULL")
        self._ids = {path: id for id, path, *_ in rows}
        whole = [row for row in rows if row[1] not in hidden and row[1] not in masked]
        self._whole: dict[int, str] = {id: path for id, path, *_ in whole}
        self.lengths: dict[str, int] = {path: length for _, path, length, _ in whole}
        self.lengths |= {path: entry.length for path, entry in masked.items()}
        self.passages: int = sum(row[3] for row in whole) + sum(len(entry.terms) for entry in masked.values())
        self._named = cache(index.named)
        self._end_of = cache(self._resolved)

    def terms_of(self, path: str) -> list[Terms]:
        if path in self._masked:
            return [*map(Terms._make, self._masked[path].terms)]
        return self._stored_terms(self._ids[path])

    def contents_of(self, path: str) -> list[int]:
        """List the keys of a note's vectors. A passage that was masked has another key, and so no vector."""
        if path in self._masked:
            return [key for key, *_ in self._masked[path].passages if isinstance(key, int)]
        having = "SELECT content FROM passages WHERE id BETWEEN ? AND ? AND content NOT NULL"
        return [key for (key,) in self._index.rows(having, *passage_ids(self._ids[path]))]

    def with_content(self, key: int) -> list[str]:
        rows = self._index.rows(f"SELECT id >> {PASSAGE_BITS} FROM passages WHERE content = ?", key)
        return [self._whole[id] for (id,) in rows if id in self._whole] + self._masked_contents.get(key, [])

    def passages_with(self, terms: Collection[str]) -> dict[str, int]:
        counts = self._index.rows(f"SELECT term, doc FROM vocabulary WHERE term IN ({marks(terms)})", *terms)
        return {term: count + self._correction[term] for term, count in counts}

    def notes_with(self, term: str) -> dict[str, int]:
        """Tell how often each note has a term."""
        found = {self._whole[id]: times for id, times in self._index.rows(TIMES_IN_NOTE, term) if id in self._whole}
        return found | {path: times[term] for path, times in self._masked_times.items() if term in times}

    def links_from(self, path: str) -> set[str]:
        """Find what a note links to. Two notes may share a link to a note that is still to be written."""
        if path in self._masked:
            targets = [str(target) for target, _ in self._masked[path].links]
        elif self._ids.get(path) in self._whole:
            targets = [each for (each,) in self._index.rows("SELECT target FROM links WHERE file = ?", self._ids[path])]
        else:
            return set()
        return {self._end_of(target, posixpath.dirname(path)) for target in targets} - {path} - self._hidden

    def links_to(self, end: str) -> set[str]:
        rows = self._index.rows("SELECT file, target FROM links WHERE name = ?", name := name_key(end))
        links = [(self._whole[id], target) for id, target in rows if id in self._whole]
        links += self._masked_links.get(name, [])
        return {path for path, target in links if self._end_of(target, path.rpartition("/")[0]) == end} - {end}

    def _resolved(self, target: str, folder: str) -> str:
        return resolve(target, posixpath.join(folder, "_"), self._named) or NOWHERE + name_key(target)

    def _stored_terms(self, id: int) -> list[Terms]:
        stored = "SELECT c0, c1, c2 FROM passage_terms_content WHERE id BETWEEN ? AND ?"
        return [*map(Terms._make, self._index.rows(stored, *passage_ids(id)))]

    @cached_property
    def _correction(self) -> Counter[str]:
        """By how many passages the index's count of each term is off."""
        stored = (each for id in self._ids.values() if id not in self._whole for each in self._stored_terms(id))
        correction = Counter(_once_each(each for path in self._masked for each in self.terms_of(path)))
        correction.subtract(Counter(_once_each(stored)))
        return correction

    @cached_property
    def _masked_times(self) -> dict[str, Counter[str]]:
        return {path: times_in(self.terms_of(path)) for path in self._masked}

    @cached_property
    def _masked_contents(self) -> dict[int, list[str]]:
        found = defaultdict(list)
        for path in self._masked:
            for key in self.contents_of(path):
                found[key].append(path)
        return found

    @cached_property
    def _masked_links(self) -> dict[str, list[tuple[str, str]]]:
        found = defaultdict(list)
        for path, entry in self._masked.items():
            for target, name in entry.links:
                found[str(name)].append((path, str(target)))
        return found


def _once_each(passages: Iterable[Terms]) -> Iterator[str]:
    for passage in passages:
        yield from set(" ".join(passage).split())
