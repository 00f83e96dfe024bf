"""Let notes lift each other in a ranking. The second half of an answer is often in a note that the first leads to."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from itertools import islice

from loom.index.database import marks
from loom.index.scores import Scored
from loom.index.terms import LINE_END
from loom.index.view import ShownNotes, Vocabulary, Word
from loom.vault.names import fold

SOURCES = 3
# The share of its distance to the source that a neighbour closes. It grows with the words that only it supplies.
WITH_NO_WORD, LEAST, MOST = 0.4, 0.6, 0.95

MOST_NEIGHBOURS = 8
# A title that more than about one passage in fifty has is an everyday word, and its use is no mention.
RARE_ENOUGH = 3.9
SMALL_VAULT_PASSAGES = 150  # too few to tell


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
    """Lift each source above the note that Loom wrote from it, which is often more to the point, yet proves nothing."""
    for note in ranked:
        if note.best_row.by_loom > 0.9:
            for source in filter(None, map(scored.get, linked_from(database, note.file, note.path))):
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
    linked = linked_from(database, source.file, source.path, " ".join(text for (text,) in texts))
    terms = " ".join(row.terms.body for row in rows).split()[:1000]
    return list(dict.fromkeys([*linked, *mentioned_in(database, vocabulary, terms, source.file)]))


def _share(note: Scored, lacking: Sequence[Word]) -> float:
    if not note.fit.words:
        return WITH_NO_WORD
    wanted = sum(word.weight for word in lacking)
    return LEAST + (MOST - LEAST) * sum(word.weight for word in lacking if word in note.fit.words) / (wanted or 1)


def linked_from(database: sqlite3.Connection, file: int, path: str, near: str = "") -> list[int]:
    """The files that a note links to. If it has many links, only those in the text `near`."""
    links = database.execute("SELECT target, name FROM links WHERE file = ?", (file,)).fetchall()
    if not links:
        return []
    from loom.vault.links import resolve  # slow to import, and many searches meet no link

    if len(links) > MOST_NEIGHBOURS and (near := fold(near).replace("%20", " ")):
        links = [(target, name) for target, name in links if name in near][:MOST_NEIGHBOURS]
    found = []
    for target, name in links:
        ids = dict(database.execute("SELECT path, id FROM files WHERE name = ? AND language IS NOT NULL", (name,)))
        if resolved := resolve(target, path, lambda _, ids=ids: ids):  # type: ignore[misc]
            found.append(ids[resolved])
    return found


def named_in(database: sqlite3.Connection, view: ShownNotes, terms: Sequence[str]) -> dict[int, str]:
    """The notes whose whole title or alias stands in these terms. "New York Times" does not name "New York"."""
    text, distinct = f" {' '.join(terms)} ", sorted(set(terms))
    rows = database.execute(f"SELECT file, terms FROM titles WHERE longest IN ({marks(distinct)})", distinct).fetchall()
    rows = [(file, title) for file, title in rows if f" {title} " in text and view[file]]
    found = set()
    for title in sorted({title for _, title in rows}, key=lambda title: (-len(title), title)):
        if f" {title} " in text:
            found.add(title)
            text = text.replace(f" {title} ", f" {LINE_END} ")
    return {file: title for file, title in sorted(rows, key=lambda row: len(row[1])) if title in found}


def mentioned_in(database: sqlite3.Connection, vocabulary: Vocabulary, terms: Sequence[str], own: int) -> list[int]:
    named = named_in(database, vocabulary.view, terms)
    least = RARE_ENOUGH if vocabulary.passages > SMALL_VAULT_PASSAGES else 0
    longest_first = ((file, title) for file, title in reversed(named.items()) if title != named.get(own))
    names = ((file, title) for file, title in islice(longest_first, 2 * MOST_NEIGHBOURS) if _is_a_name(title))
    return list(
        islice((file for file, title in names if vocabulary.rarity_of(title.split(), least) > least), MOST_NEIGHBOURS)
    )


def _is_a_name(title: str) -> bool:
    return len([char for char in title if char.isalpha()]) > 2 or (not title.isascii() and len(title) > 1)
