"""Pick the notes of one folder by their properties and dates, without reading any of them."""

import sqlite3
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import NamedTuple

from loom.index.database import PASSAGE_BITS, marks
from loom.index.query import stems_of, subject_words
from loom.index.validity import NO, Lifetime
from loom.vault.names import fold

WITH_KEY = "SELECT file FROM properties WHERE key = ?"
# A name, alone or as the target or the label of a wikilink.
NAMES = "instr('|' || replace(replace(replace(value, '[', '|'), ']', '|'), '/', '|') || '|', ?)"
Clause = tuple[str, Sequence[object]]


class Outline(NamedTuple):
    """What a listing needs of a note."""

    path: str
    title: str | None
    lifetime: Lifetime
    properties: dict[str, str]  # one value of each, in lower case


def under(folders: Sequence[str]) -> Clause:
    spans = [("path > ? AND path < ?", (f"{folder}/", f"{folder}0")) for folder in folders]  # "0" comes after "/"
    return joined("AND", [joined("OR", spans), ("path LIKE '%.md'", ())])


def valid_in(first: date, last: date) -> Clause:
    span = "max(coalesce(valid_from, 0), ?) < min(coalesce(valid_until, 1e9), ?)"
    return span, (first.toordinal(), last.toordinal() + 1)


def created_since(moment: datetime) -> Clause:
    return "coalesce(created, modified / 1000000000) >= ?", (moment.timestamp(),)


def having(key: str, value: str) -> Clause:
    return f"id IN ({WITH_KEY} AND value = ?)", (key, fold(value))


def having_other_than(key: str, values: Sequence[str]) -> Clause:
    return f"id IN ({WITH_KEY} AND value NOT IN ('', {marks(values)}))", (key, *values)


def flagged(key: str) -> Clause:
    return having_other_than(key, NO)


def naming(key: str, name: str) -> Clause:
    return f"id IN ({WITH_KEY} AND {NAMES})", (key, f"|{fold(name).replace('/', '|')}|")


def with_words(text: str, languages: Sequence[str]) -> Clause:
    """Match the notes that have every word, in any form."""
    words = [" OR ".join(f'"{stem}"' for stem in stems_of(word, languages)) for word in subject_words(text, languages)]
    found = f"id IN (SELECT rowid >> {PASSAGE_BITS} FROM passage_terms WHERE passage_terms MATCH ?)"
    return joined("AND", [(found, (word,)) for word in words if word] or [("0", ())])


def negated(clause: Clause) -> Clause:
    return f"NOT ({clause[0]})", clause[1]


def joined(word: str, clauses: Sequence[Clause]) -> Clause:
    return f" {word} ".join(f"({text})" for text, _ in clauses), [value for _, values in clauses for value in values]


FAULTY: Clause = ("problem IS NOT NULL OR unclear IS NOT NULL", ())
SEARCHED: Clause = ("language IS NOT NULL", ())


def paths(database: sqlite3.Connection, clauses: Sequence[Clause]) -> list[str]:
    """The paths that meet every clause, newest first."""
    where, values = joined("AND", clauses)
    order = "coalesce(created, modified / 1000000000) DESC, valid_from DESC, path"
    rows = database.execute(f"SELECT path FROM files WHERE {where} ORDER BY {order}", _as_text(values))
    return [path for (path,) in rows]


def outline(database: sqlite3.Connection, path: str) -> Outline | None:
    facts = "SELECT id, title, valid_from, valid_until FROM files WHERE path = ?"
    for file, title, *days in database.execute(facts, (path,)).fetchall():
        values = dict(database.execute("SELECT key, value FROM properties WHERE file = ?", (file,)))
        return Outline(path, title, Lifetime(*days), values)
    return None


def properties(
    database: sqlite3.Connection, folders: Sequence[str], keys: Sequence[str]
) -> Mapping[str, dict[str, list[str]]]:
    where, values = joined("AND", [under(folders), SEARCHED])
    by_id = dict(database.execute(f"SELECT id, path FROM files WHERE {where}", values))
    found: dict[str, dict[str, list[str]]] = {path: {} for path in by_id.values()}
    rows = database.execute(f"SELECT file, key, value FROM properties WHERE key IN ({marks(keys)})", keys)
    for file, key, value in rows:
        if value and file in by_id:
            found[by_id[file]].setdefault(key, []).append(value)
    return found


def _as_text(values: Sequence[object]) -> list[object]:
    """Replace what is not text in the values, as a shell can pass any bytes."""
    return [value.encode(errors="replace").decode() if isinstance(value, str) else value for value in values]
