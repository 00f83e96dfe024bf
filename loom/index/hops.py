"""Let notes lift each other: the second half of an answer is often in a note that the first half leads to."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence

from loom.index import neighbours
from loom.index.database import marks
from loom.index.scored import Scored
from loom.index.vocabulary import Vocabulary, Word

SOURCES = 3
# The share of its distance to the source that a neighbour closes. It grows with the words that only it supplies.
WITH_NO_WORD, LEAST, MOST = 0.4, 0.6, 0.95


def lift_neighbours(
    database: sqlite3.Connection,
    vocabulary: Vocabulary,
    words: Sequence[Word],
    ranked: Sequence[Scored],
    score: Callable[[int], Scored | None],
    *,
    is_question: bool,
) -> None:
    for source, source_score in [(note, note.score) for note in ranked[:SOURCES] if note.fit.words]:
        lacking = [word for word in words if word.passages and word not in source.fit.words]
        for note in filter(None, map(score, _neighbours_of(database, vocabulary, source))):
            own = note.score - note.reasons.get("link", 0)
            # Where the source has every word that any note has, a note with none of them would only be noise.
            if note is not source and not note.is_set_aside and (own > 0 or lacking or is_question):
                gain = _share(note, lacking) * (source_score - own)
                if gain > note.reasons.get("link", 0):
                    note.reasons["link"], note.led_from = gain, source.path


def keep_sources_above(database: sqlite3.Connection, ranked: Sequence[Scored], scored: Mapping[int, Scored]) -> None:
    """What Loom wrote is often shorter and more to the point than the note that it rests on, yet proves nothing."""
    for note in ranked:
        if note.best_row.by_loom > 0.9:
            for source in filter(None, map(scored.get, neighbours.linked_from(database, note.file, note.path))):
                says_as_much = len(source.fit.words) * 2 > len(note.fit.words)
                if (
                    says_as_much
                    and not source.is_set_aside
                    and source.score <= note.score
                    and source.best_row.by_loom < 0.5
                ):
                    source.reasons["source"] = source.reasons.get("source", 0) + note.score * 1.01 - source.score
                    source.led_from = note.path


def _neighbours_of(database: sqlite3.Connection, vocabulary: Vocabulary, source: Scored) -> list[int]:
    rows = [source.rows[at] for at in source.best]
    texts = database.execute(f"SELECT text FROM passages WHERE id IN ({marks(rows)})", [row.id for row in rows])
    linked = neighbours.linked_from(database, source.file, source.path, " ".join(text for (text,) in texts))
    terms = " ".join(row.terms.body for row in rows).split()[:1000]
    return list(dict.fromkeys([*linked, *neighbours.mentioned_in(database, vocabulary, terms, source.file)]))


def _share(note: Scored, lacking: Sequence[Word]) -> float:
    if not note.fit.words:
        return WITH_NO_WORD
    wanted = sum(word.weight for word in lacking)
    return LEAST + (MOST - LEAST) * sum(word.weight for word in lacking if word in note.fit.words) / (wanted or 1)
