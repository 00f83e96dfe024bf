"""Keep the tables in line with the notes. Each kind of caller has a file of its own, with only what it may see.

So no statement can reach a private row: there is none in the file that it runs on.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from datetime import date
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from loom.core.errors import LoomError
from loom.index.database import marks
from loom.index.update import Progress, day_comes_first, mapped
from loom.query import tables
from loom.vault import files
from loom.vault.cache import Cache, Unsaved
from loom.vault.names import digest, id_for
from loom.vault.timestamps import local_zone

if TYPE_CHECKING:
    from loom.privacy.gate import Gate
    from loom.query.rows import Rows
    from loom.vault.note import Note

T = TypeVar("T")
Spans = list[tuple[int, int]]
Versions = dict[str, tuple[str, int]]  # as the index gives them
OWN_TABLES = """
CREATE TABLE loom_sources (path TEXT PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE loom_files (
    path TEXT PRIMARY KEY, size INTEGER NOT NULL, modified INTEGER NOT NULL,
    properties BLOB NOT NULL, tags BLOB NOT NULL, links BLOB NOT NULL  -- JSON, for bases
);
CREATE TABLE loom_state (state TEXT NOT NULL)
"""


class RowSource(NamedTuple):
    """All that decides a note's rows."""

    version: str
    modified: int
    withheld: Spans


def with_tables(notes: "Gate", operation: Callable[[sqlite3.Connection], T], progress: Progress | None = None) -> T:
    """Run an operation on the caller's tables, which are as fresh as the index and stay as they are meanwhile."""
    return _with_store(notes, "tables", lambda: notes.index.versions(), operation, progress)


def with_task_tables(notes: "Gate", operation: Callable[[sqlite3.Connection], T]) -> T:
    """Run one on tables of only the notes that have checkboxes, so that a task never waits for the whole vault's."""

    def versions() -> Versions:
        with_boxes = set(notes.index.with_tasks_by(date.max))
        return {path: each for path, each in notes.index.versions().items() if path in with_boxes}

    return _with_store(notes, "tasks", versions, operation, None)


def _with_store(
    notes: "Gate",
    name: str,
    versions: Callable[[], Versions],
    operation: Callable[[sqlite3.Connection], T],
    progress: Progress | None,
) -> T:
    notes.require_open()

    def on_fresh_tables(database: sqlite3.Connection) -> T:
        _Update(database, notes).run(versions, progress)
        return operation(database)

    cache = _cache_for(notes, name)
    try:
        return cache.run(on_fresh_tables)
    except (Unsaved, OSError):
        with closing(cache.in_memory()) as database:
            return on_fresh_tables(database)


def _cache_for(notes: "Gate", name: str) -> Cache:
    audience = "own" if notes.caller.sees_private else "first-hand" if notes.caller.first_hand_only else "public"
    file = notes.vault.cache_folder / f"{name}-{audience}-{tables.VERSION}.sqlite"
    return Cache(file, "store of tables", f"{tables.definitions()}; {OWN_TABLES}")


class _Update:
    def __init__(self, database: sqlite3.Connection, notes: "Gate") -> None:
        self.database, self.notes, self.vault = database, notes, notes.vault
        self.day_first = day_comes_first(self.vault)
        self.settings = id_for(self.day_first, local_zone(), self.vault.redact.pattern.pattern)

    def run(self, versions: Callable[[], Versions], progress: Progress | None) -> None:
        hidden, masked = self.notes.withheld_in_all()
        state = id_for(self.notes.index.contents_mark, self.settings, sorted(hidden), sorted(masked.items()))
        if self.database.execute("SELECT state FROM loom_state").fetchone() == (state,):
            return
        wanted = {
            path: RowSource(version, modified, masked.get(path, []))
            for path, (version, modified) in versions().items()
            if path not in hidden
        }
        stored = dict(self.database.execute("SELECT path, stamp FROM loom_sources"))
        stale = sorted(path for path, source in wanted.items() if stored.get(path) != self._stamp(source))
        with self.database, closing(mapped(lambda path: self._rows(path, wanted[path]), stale)) as readings:
            for path in (stored.keys() - wanted.keys()) | stored.keys() & stale:
                self._remove(path)
            for done, (path, rows) in enumerate(zip(stale, readings, strict=True), 1):
                if rows is None:
                    state = ""
                    self._insert(path, self._rows_as_it_is_now(path, wanted[path]), "")
                else:
                    self._insert(path, rows, self._stamp(wanted[path]))
                if progress:
                    progress(done, len(stale))
            if len(stale) * 10 > len(stored):  # or a join would start from the largest table
                self.database.execute("PRAGMA analysis_limit = 1000")
                self.database.execute("ANALYZE")
            self.database.execute("DELETE FROM loom_state")
            self.database.execute("INSERT INTO loom_state VALUES (?)", (state,))

    def _stamp(self, source: RowSource) -> str:
        return f"{self.settings} {source.version} {source.modified} {source.withheld or ''}"

    def _rows(self, path: str, source: RowSource) -> "Rows | None":
        """Read a note's rows, or give None if it is no longer the version that was judged."""
        from loom.vault.note import Note  # a query that finds no edit parses nothing

        data = self.notes.index.staged.get(path) or files.read(self.vault.root / path)
        if data is None or digest(data) != source.version:
            return None
        return self._rows_of(Note(path, data), source)

    def _rows_as_it_is_now(self, path: str, source: RowSource) -> "Rows":
        note = self.notes.index.read_if_present(path)
        if not note or not self.notes.shows_note(note):
            return {}
        return self._rows_of(note, source._replace(withheld=self.notes.withheld_spans(note.text, path)))

    def _rows_of(self, note: "Note", source: RowSource) -> "Rows":
        from loom.privacy.gate import masked_by_line
        from loom.query.rows import rows_of
        from loom.vault.note import Note

        text = self.vault.redact(masked_by_line(note.text, source.withheld)).rstrip("\0")
        shown = Note.from_text(note.path, text)
        size = len(note.data if text == note.text else shown.data)  # or it would tell how long a withheld name is
        try:
            return rows_of(shown, source.modified, size, self.day_first)
        except Exception as error:  # a sum that silently lacked the note would be wrong
            cause = type(error).__name__
            raise LoomError(f"Loom could not make rows of {note.path} ({cause}). Please report this.") from error

    def _remove(self, path: str) -> None:
        self.database.execute(
            "DELETE FROM amounts WHERE sentence IN (SELECT id FROM sentences WHERE path = ?)", (path,)
        )
        for table in (*(table for table in tables.COLUMNS if table != "amounts"), "loom_sources", "loom_files"):
            self.database.execute(f"DELETE FROM {table} WHERE path = ?", (path,))

    def _insert(self, path: str, every: "Rows", stamp: str) -> None:
        self.database.execute("INSERT INTO loom_sources VALUES (?, ?)", (path, stamp))
        for table, rows in every.items():
            if table == "amounts" and rows:
                (first,) = self.database.execute("SELECT min(id) FROM sentences WHERE path = ?", (path,)).fetchone()
                rows = [(first + place, *rest) for place, *rest in rows]
            if rows:
                values = f"NULL, {marks(rows[0])}" if table in tables.IDS else marks(rows[0])
                self.database.executemany(f"INSERT INTO {table} VALUES ({values})", rows)
