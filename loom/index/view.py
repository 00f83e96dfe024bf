"""The notes that one search may see. It asks here what the vault has, so a private note cannot change the answer."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from loom.index.database import PASSAGE_BITS
from loom.index.validity import Lifetime

Shown = Callable[[str, bool], bool]  # from a path, and whether its note is marked private


class File(NamedTuple):
    path: str
    language: str
    lifetime: Lifetime


class View(dict[int, File | None]):
    """Maps a file's id to its facts, or to None if it is not searched or not shown."""

    def __init__(self, database: sqlite3.Connection, shown: Shown) -> None:
        self._database, self._shown = database, shown

    def __missing__(self, file: int) -> File | None:
        facts = "SELECT path, private, language, valid_from, valid_until, archived FROM files WHERE id = ?"
        path, private, language, *lifetime = self._database.execute(facts, (file,)).fetchone()
        found = self[file] = (
            File(path, language, Lifetime(*lifetime)) if language and self._shown(path, private) else None
        )
        return found

    def has_term(self, term: str) -> bool:
        return self._any(f"SELECT rowid >> {PASSAGE_BITS} FROM passage_terms WHERE passage_terms MATCH ?", f'"{term}"')

    def has_property(self, key: str) -> bool:
        return self._any("SELECT file FROM properties WHERE key = ?", key)

    def has_days(self, first: int, last: int) -> bool:
        return self._any(f"SELECT id >> {PASSAGE_BITS} FROM passages WHERE day BETWEEN ? AND ?", first, last)

    def _any(self, files: str, *values: object) -> bool:
        with closing(self._database.execute(files, values)) as rows:
            return any(self[file] for (file,) in rows)
