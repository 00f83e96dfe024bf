"""One file's rows in the index's tables."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from loom.index.database import PASSAGE_BITS, marks, passage_ids
from loom.index.validity import Lifetime
from loom.vault.names import name_key
from loom.vault.scan import Stamp

Rows = Sequence[tuple[object, ...]]
PLAIN_TABLES = ("links", "titles", "properties", "uses")


class Entry(NamedTuple):
    """Left empty, it stands for a file that links can resolve to, and no more."""

    problem: str | None = None
    private: bool = False
    language: str | None = None  # none: it is not searched
    length: int = 0
    links: Rows = ()
    titles: Rows = ()
    properties: Rows = ()
    passages: Rows = ()
    terms: Rows = ()
    lifetime: Lifetime = Lifetime()
    title: str | None = None  # the property, as it is written
    uses: Rows = ()


def unreadable(problem: str) -> Entry:
    return Entry(problem, private=True)  # for all that anyone can tell


def insert(
    database: sqlite3.Connection, path: str, entry: Entry, unsearched: str | None, stamp: Stamp, version: str | None
) -> None:
    facts: tuple[object, ...]
    facts = (path, name_key(path), *stamp, version, unsearched, *entry[:3], len(entry.passages), entry.length)
    facts += (*entry.lifetime, entry.title)
    file = database.execute(f"INSERT INTO files VALUES (NULL, {marks(facts)})", facts).lastrowid or 0
    for table in PLAIN_TABLES:
        if rows := getattr(entry, table):
            database.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?)", [(file, *row) for row in rows])
    for table, rows in (("passages", entry.passages), ("passage_terms (rowid, title, heading, body)", entry.terms)):
        if rows:
            numbered = [(id, *row) for id, row in enumerate(rows, file << PASSAGE_BITS)]
            database.executemany(f"INSERT INTO {table} VALUES ({marks(numbered[0])})", numbered)


def remove(database: sqlite3.Connection, path: str) -> None:
    for (file,) in database.execute("SELECT id FROM files WHERE path = ?", (path,)).fetchall():
        for table in ("passage_terms", "passages"):
            database.execute(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", passage_ids(file))
        for table in PLAIN_TABLES:
            database.execute(f"DELETE FROM {table} WHERE file = ?", (file,))
        database.execute("DELETE FROM files WHERE id = ?", (file,))
