"""Define the index's SQLite tables, and write and remove the rows of one file."""

import os
import sqlite3
from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from datetime import date, datetime
from pathlib import Path
from typing import Any, NamedTuple

from loom.index.validity import Lifetime
from loom.vault.cache import Cache
from loom.vault.names import digest, name_key
from loom.vault.scan import Stamp
from loom.vault.vault import Vault

# Raise it whenever the tables or the terms change; each version has a file of its own.
VERSION = 15
VECTOR_VERSION = 2
PASSAGE_BITS = 20  # a passage's id is its file's, shifted by this, plus its place in the note
RESTS_ON = "/"  # among the mentions; no file has this name
# Their rows are a file's id, and values.
PLAIN_TABLES = ("links", "titles", "properties", "uses", "mentions", "fields", "entry_days", "task_days")
TABLES = """
CREATE TABLE files (
    id INTEGER PRIMARY KEY, path TEXT UNIQUE NOT NULL, name TEXT NOT NULL,
    modified INTEGER, changed INTEGER, size INTEGER, version TEXT,
    unsearched TEXT, problem TEXT, private INTEGER NOT NULL, language TEXT, passages INTEGER, length INTEGER,
    valid_from INTEGER, valid_until INTEGER, archived INTEGER, created INTEGER, unclear TEXT, title TEXT
);
CREATE INDEX files_by_name ON files (name);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY, content INTEGER, day INTEGER, by_loom REAL, heading TEXT, line INTEGER, start INTEGER,
    text TEXT
);
CREATE INDEX passages_by_content ON passages (content);
CREATE INDEX passages_by_day ON passages (day) WHERE day IS NOT NULL;
CREATE TABLE links (file INTEGER NOT NULL, target TEXT NOT NULL, name TEXT NOT NULL);
CREATE INDEX links_by_file ON links (file);
CREATE INDEX links_by_name ON links (name);
CREATE TABLE titles (file INTEGER, terms TEXT, longest TEXT, PRIMARY KEY (file, terms)) WITHOUT ROWID;
CREATE INDEX titles_by_longest ON titles (longest);
CREATE TABLE properties (file INTEGER, key TEXT, value TEXT, PRIMARY KEY (file, key, value)) WITHOUT ROWID;
CREATE INDEX properties_by_key ON properties (key);
CREATE TABLE fields (file INTEGER, key TEXT, value TEXT, by_loom INTEGER);
CREATE INDEX fields_by_file ON fields (file);
CREATE INDEX fields_by_key ON fields (key);
CREATE TABLE entry_days (file INTEGER, day INTEGER, plain INTEGER, PRIMARY KEY (file, day, plain)) WITHOUT ROWID;
CREATE INDEX entry_days_by_day ON entry_days (day);
CREATE TABLE task_days (file INTEGER, day INTEGER, PRIMARY KEY (file, day)) WITHOUT ROWID;
CREATE TABLE uses (file INTEGER, key TEXT, text TEXT);
CREATE INDEX uses_by_file ON uses (file);
CREATE INDEX uses_by_key ON uses (key);
CREATE TABLE mentions (file INTEGER, name TEXT, folder TEXT, PRIMARY KEY (file, name, folder)) WITHOUT ROWID;
CREATE INDEX mentions_by_name ON mentions (name);
CREATE INDEX mentions_by_folder ON mentions (folder) WHERE folder != '';
CREATE TABLE departures (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT, name TEXT, at REAL, private INTEGER, stranded INTEGER,
    version TEXT, lines BLOB, pairs BLOB, went_to TEXT, whole INTEGER
);
CREATE INDEX departures_by_name ON departures (name);
CREATE INDEX departures_by_end ON departures (went_to);
CREATE TABLE former_uses (key TEXT, text TEXT, path TEXT, private INTEGER, at REAL, departure INTEGER);
CREATE INDEX former_uses_by_key ON former_uses (key);
CREATE TABLE languages (name TEXT, notes INTEGER, passages INTEGER, length INTEGER);
CREATE TABLE last_scan (fingerprint INTEGER);
CREATE TABLE last_zone (zone TEXT);
CREATE VIRTUAL TABLE passage_terms USING fts5 (title, heading, body, tokenize = "ascii tokenchars '+#.'");
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (passage_terms, row);
CREATE VIRTUAL TABLE occurrences USING fts5vocab (passage_terms, instance);
INSERT INTO passage_terms (passage_terms, rank) VALUES ('hashsize', 16000000);
"""
FILES_OF_DAYS = (
    f"SELECT id >> {PASSAGE_BITS} FROM passages WHERE day BETWEEN ?1 AND ?2 "
    "UNION ALL SELECT file FROM entry_days WHERE day BETWEEN ?1 AND ?2"
)
# The keys are hashes, so the lowest are a fair sample, and one that an edit hardly changes.
SAMPLE_OF_CONTENTS = "SELECT DISTINCT content FROM passages WHERE content NOT NULL ORDER BY content LIMIT ?"
LAST_DAY = date.max.toordinal()
# Each finds a row only if the index is damaged in a way that SQLite cannot see.
CHECKS = (
    f"SELECT 1 FROM passages WHERE id >> {PASSAGE_BITS} NOT IN (SELECT id FROM files WHERE language NOT NULL)",
    *(f"SELECT 1 FROM {table} WHERE file NOT IN (SELECT id FROM files)" for table in PLAIN_TABLES),
    "SELECT id FROM passages EXCEPT SELECT id FROM passage_terms_content",
    "SELECT id FROM passage_terms_content EXCEPT SELECT id FROM passages",
    "SELECT 1 FROM passage_terms_content WHERE typeof(c0) || typeof(c1) || typeof(c2) != 'texttexttext'",
    "SELECT 1 FROM passages WHERE by_loom + line + start IS NULL OR heading IS NULL OR text IS NULL",
    "SELECT 1 FROM files WHERE modified + changed + size + passages + length IS NULL",
    f"SELECT 1 FROM files WHERE valid_from NOT BETWEEN 1 AND {LAST_DAY} OR valid_until NOT BETWEEN 1 AND {LAST_DAY}",
    f"SELECT 1 FROM passages WHERE day NOT BETWEEN 1 AND {LAST_DAY}",
    f"SELECT 1 FROM entry_days WHERE day NOT BETWEEN 1 AND {LAST_DAY}",
    "SELECT 1 FROM properties WHERE value IS NULL",
    "SELECT 1 FROM fields WHERE value IS NULL",
    "SELECT * FROM languages EXCEPT SELECT language, count(*), sum(passages), sum(length) FROM files GROUP BY language",
    "SELECT language FROM files WHERE language NOT NULL EXCEPT SELECT name FROM languages",
    "SELECT 1 FROM departures WHERE path IS NULL OR at IS NULL",
    "SELECT 1 FROM departures WHERE went_to IS NULL AND coalesce(length(lines) % 4 + length(pairs) % 4, 1)",
    "INSERT INTO passage_terms (passage_terms) VALUES ('integrity-check')",  # it raises an error, and writes nothing
)
VECTOR_TABLES = """
CREATE TABLE IF NOT EXISTS vectors (content INTEGER PRIMARY KEY, vector BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS state (model TEXT NOT NULL, weights TEXT NOT NULL, revision TEXT NOT NULL);
"""

Rows = Sequence[tuple[object, ...]]


def index_cache(vault: Vault) -> Cache:
    return Cache(vault.cache_folder / f"index-{VERSION}.sqlite", "search index", TABLES, CHECKS)


def vector_cache(vault: Vault) -> Cache:
    file = vault.vectors_folder / f"vectors-{VECTOR_VERSION}-{digest(os.fsencode(vault.settings.embed_model))}.sqlite"
    return Cache(file, "store of vectors", VECTOR_TABLES)


def earlier_vector_files(vault: Vault) -> list[Path]:
    """List the stores that an earlier Loom made, which this one cannot use."""
    files = vault.vectors_folder.glob("vectors-*.sqlite")
    return [file for file in files if not file.name.startswith(f"vectors-{VECTOR_VERSION}-")]


class Maker(NamedTuple):
    """The embedder that made a store's vectors. Both fields are empty if there are none."""

    model: str = ""  # its name or folder
    weights: str = ""  # they can change under one name

    @classmethod
    def named(cls, model: str) -> "Maker":
        """Describe an embedder as it is now, without loading it."""
        from loom.ondevice.catalogue import MANIFEST, folder_of

        with suppress(OSError):
            return cls(model, digest((folder_of(model) / MANIFEST).read_bytes()))
        return cls(model)


def vectors_made_by(vault: Vault) -> Maker:
    with suppress(sqlite3.Error), closing(vector_cache(vault).read_only()) as database:
        return Maker(*database.execute("SELECT model, weights FROM state").fetchone() or ())
    return Maker()


def unsaved_copy(cache: Cache) -> sqlite3.Connection:
    """The index in memory, or an empty one if it cannot be read. Nothing is written to the disk."""
    database = cache.in_memory()
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{cache.file.as_uri()}?immutable=1", uri=True)) as saved:
        has_tables = saved.execute("PRAGMA user_version").fetchone()[0]
        if has_tables and saved.execute("PRAGMA quick_check").fetchone() == ("ok",):
            saved.backup(database)
    return database


def passage_ids(file: int) -> tuple[int, int]:
    """The first and the last id that a file's passages can have."""
    return file << PASSAGE_BITS, ((file + 1) << PASSAGE_BITS) - 1


def marks(values: Collection[object]) -> str:
    return ", ".join("?" * len(values))


class IndexEntry(NamedTuple):
    """All that the index keeps of one file. Left empty, it stands for a file that links can resolve to."""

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
    mentions: Rows = ()  # all that names a note, also in code and comments, which make no link
    fields: Rows = ()  # Dataview's. They are for filters only: privacy and memory go by `properties`.
    entry_days: Rows = ()  # the dates that open its lines and rows. A plain one is no link, and not Loom's.
    task_days: Rows = ()  # the days on which its open checkboxes ask for attention


def unreadable(problem: str) -> IndexEntry:
    return IndexEntry(problem, private=True)  # for all that anyone can tell


def insert_file(
    database: sqlite3.Connection,
    path: str,
    entry: IndexEntry,
    unsearched: str | None,
    stamp: Stamp,
    version: str | None,
) -> None:
    facts: tuple[object, ...]
    facts = (path, name_key(path), *stamp, version, unsearched, *entry[:3], len(entry.passages), entry.length)
    facts += (*entry.lifetime, entry.title)
    file = database.execute(f"INSERT INTO files VALUES (NULL, {marks(facts)})", facts).lastrowid or 0
    for table in PLAIN_TABLES:
        if rows := getattr(entry, table):
            insert = f"INSERT OR IGNORE INTO {table} VALUES (?, {marks(rows[0])})"
            database.executemany(insert, [(file, *row) for row in rows])
    for table, rows in (("passages", entry.passages), ("passage_terms (rowid, title, heading, body)", entry.terms)):
        if rows:
            numbered = [(id, *row) for id, row in enumerate(rows, file << PASSAGE_BITS)]
            database.executemany(f"INSERT INTO {table} VALUES ({marks(numbered[0])})", numbered)


def remove_file(database: sqlite3.Connection, path: str) -> None:
    for (file,) in database.execute("SELECT id FROM files WHERE path = ?", (path,)).fetchall():
        for table in ("passage_terms", "passages"):
            database.execute(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", passage_ids(file))
        for table in PLAIN_TABLES:
            database.execute(f"DELETE FROM {table} WHERE file = ?", (file,))
        database.execute("DELETE FROM files WHERE id = ?", (file,))


def saved_mark(vault: Vault) -> object:
    """Give a value that changes when the saved index does. No note is looked at."""
    try:
        with closing(index_cache(vault).read_only()) as database:
            settled = database.execute("SELECT fingerprint FROM last_scan").fetchone()
            return settled or database.execute("SELECT count(*), total(modified) FROM files").fetchone()
    except (sqlite3.Error, OSError):
        return None


def index_summary(vault: Vault, counts: Callable[[str, bool], bool]) -> dict[str, Any]:
    """Sum up the index as it was last saved. `counts` is given a path, and whether the note is marked private."""
    cache = index_cache(vault)
    try:
        with closing(cache.read_only()) as database:
            rows = database.execute("SELECT path, private, language NOT NULL, problem NOT NULL FROM files").fetchall()
        changed = datetime.fromtimestamp(cache.file.stat().st_mtime).astimezone().isoformat(timespec="seconds")
    except (sqlite3.Error, OSError):
        return {"notes": None, "problems": None, "changed": None}
    counted = [row for row in rows if counts(*row[:2])]
    return {"notes": sum(row[2] for row in counted), "problems": sum(row[3] for row in counted), "changed": changed}
