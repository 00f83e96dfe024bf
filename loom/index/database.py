"""The index's SQLite file: its tables, and how it is opened and thrown away."""

import sqlite3
from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path

from loom.core.errors import LoomError
from loom.vault.files import private_folder
from loom.vault.names import digest
from loom.vault.vault import Vault

# Raise it whenever the tables or the terms change; each version has a file of its own.
VERSION = 7
PASSAGE_BITS = 20  # a passage's id is its file's, shifted by this, plus its place in the note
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
CREATE TABLE uses (file INTEGER, key TEXT, text TEXT);
CREATE INDEX uses_by_file ON uses (file);
CREATE INDEX uses_by_key ON uses (key);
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
CREATE VIRTUAL TABLE passage_terms USING fts5 (title, heading, body, tokenize = "ascii tokenchars '+#.'");
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (passage_terms, row);
INSERT INTO passage_terms (passage_terms, rank) VALUES ('hashsize', 16000000);
PRAGMA user_version = 1;
"""
BUSY_SECONDS = 600  # long enough for another process to index a large vault from cold
TROUBLE_OUTSIDE = (
    *("SQLITE_FULL", "SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_READONLY"),
    *("SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHM", "SQLITE_IOERR_FSYNC"),
)


def index_file(cache_folder: Path) -> Path:
    return cache_folder / f"index-{VERSION}.sqlite"


def vectors_file(vault: Vault) -> Path:
    return vault.vectors_folder / f"vectors-{digest(vault.settings.embed_model.encode())}.sqlite"


def passage_ids(file: int) -> tuple[int, int]:
    """The first and the last id that a file's passages can have."""
    return file << PASSAGE_BITS, ((file + 1) << PASSAGE_BITS) - 1


def marks(values: Collection[object]) -> str:
    return ", ".join("?" * len(values))


def connect(file: Path) -> sqlite3.Connection:
    """Open the index. The caller holds the index lock."""
    private_folder(file.parent)  # it holds the text of private notes
    database = sqlite3.connect(file, timeout=BUSY_SECONDS)
    try:
        database.execute("PRAGMA synchronous = NORMAL")
        if not database.execute("PRAGMA user_version").fetchone()[0]:
            database.execute("PRAGMA journal_mode = WAL")
            database.executescript(f"BEGIN; {TABLES} COMMIT;")
    except sqlite3.Error:
        database.close()
        raise
    return database


def unsaved_copy(file: Path) -> sqlite3.Connection:
    """The index in memory, or an empty one if it cannot be read. Nothing is written to the disk."""
    database = sqlite3.connect(":memory:")
    database.execute("PRAGMA temp_store = MEMORY")
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as saved:
        if saved.execute("PRAGMA quick_check").fetchone() == ("ok",):
            saved.backup(database)
    if not database.execute("PRAGMA user_version").fetchone()[0]:
        database.executescript(TABLES)
    return database


def discard(file: Path) -> None:
    for ending in ("", "-wal", "-shm"):
        Path(f"{file}{ending}").unlink(missing_ok=True)


def is_damage(error: sqlite3.Error) -> bool:
    """Whether a fresh index would cure the error, which is not so for a full disk or a locked folder."""
    return not getattr(error, "sqlite_errorname", "").startswith(TROUBLE_OUTSIDE)


def failure(error: sqlite3.Error | OSError, file: Path) -> LoomError:
    cause = error.strerror if isinstance(error, OSError) else error
    return LoomError(
        f"The search index at {file} cannot be saved ({cause}). Free some space or make that folder writable; "
        "XDG_CACHE_HOME moves it."
    )
