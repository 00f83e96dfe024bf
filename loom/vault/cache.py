"""Keep what can be worked out again in the cache folder: SQLite files, and marks of what was last looked at."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from loom.core.errors import LoomError
from loom.vault import files, locks
from loom.vault.vault import Vault

T = TypeVar("T")
BUSY_SECONDS = 600  # long enough for another process to index a large vault from cold
DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
TROUBLE_OUTSIDE = (
    *("SQLITE_FULL", "SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_READONLY"),
    *("SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHM", "SQLITE_IOERR_FSYNC"),
)
COLUMN_TYPES = ("INTEGER", "REAL", "TEXT", "BLOB")


class Unsaved(LoomError):
    """A cache cannot be written, for a reason that a fresh file would not cure."""


class CacheOutdated(Exception):
    """Raised by an operation that finds the cache's contents to be of no use any more."""


# What a bad stored value can raise in the code that reads it. A bug raises the same, so the file is checked first.
SUSPECT = (CacheOutdated, sqlite3.Error, TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


class Cache(NamedTuple):
    """A SQLite file that is thrown away and made anew if it is damaged, and only then."""

    file: Path  # its name has a version, if its tables have ever changed
    title: str  # for messages
    tables: str
    checks: Sequence[str] = ()  # queries that find a row only if the stored values make no sense

    def run(self, operation: Callable[[sqlite3.Connection], T]) -> T:
        """Run an operation under the lock. If the file turns out to be damaged, run it once more on a new one."""
        with self.reporting_trouble(), self.lock():
            with closing(self.connect()) as database:
                try:
                    return operation(database)
                except SUSPECT as error:
                    if not self.is_damaged(database, error):
                        raise
            self.discard()
            with closing(self.connect()) as database:
                return operation(database)

    @contextmanager
    def opened(self) -> Iterator[sqlite3.Connection]:
        """Open the cache for a block. A block cannot be run twice, so damage that shows inside it is reported."""
        with self.reporting_trouble():
            with self.lock():
                database = self.connect()
            with closing(database):
                try:
                    yield database
                    return
                except SUSPECT as error:
                    if not self.is_damaged(database, error):
                        raise
            with self.lock():
                self.discard()
        raise LoomError(f"The {self.title} was damaged, and is now cleared. Try again.")

    def lock(self) -> AbstractContextManager[bool]:
        return locks.hold(self.file.with_suffix(".lock"))

    def connect(self) -> sqlite3.Connection:
        """Open the file, and replace it if it is too damaged for that. The caller holds the lock."""
        try:
            return self._connect()
        except sqlite3.Error as error:
            if is_trouble_outside(error):
                raise
        self.discard()
        return self._connect()

    def _connect(self) -> sqlite3.Connection:
        files.private_folder(self.file.parent)  # it holds the text of private notes
        database = sqlite3.connect(self.file, timeout=BUSY_SECONDS)
        try:
            database.execute("PRAGMA synchronous = NORMAL")
            if not database.execute("PRAGMA user_version").fetchone()[0]:
                database.execute("PRAGMA journal_mode = WAL")
                database.executescript(f"BEGIN; {self.tables}; PRAGMA user_version = 1; COMMIT;")
        except sqlite3.Error:
            database.close()
            raise
        return database

    def in_memory(self) -> sqlite3.Connection:
        """Empty tables that are never saved."""
        database = sqlite3.connect(":memory:")
        database.execute("PRAGMA temp_store = MEMORY")
        database.executescript(self.tables)
        return database

    def read_only(self) -> sqlite3.Connection:
        """Open the file as it is, with no lock and no long wait. Raises `sqlite3.Error` if there is none."""
        return sqlite3.connect(f"{self.file.as_uri()}?mode=ro", uri=True, timeout=1)

    def discard(self) -> None:
        """Delete the cache's files. The caller holds the lock."""
        for ending in ("", "-wal", "-shm"):
            Path(f"{self.file}{ending}").unlink(missing_ok=True)

    def is_damaged(self, database: sqlite3.Connection, error: Exception) -> bool:
        """Whether the file is to blame for an error. Unless SQLite says so itself, the whole file is checked."""
        if is_trouble_outside(error):
            return False
        name = _name_of(error)
        is_undecodable_text = isinstance(error, sqlite3.OperationalError) and not name  # raised by Python, not SQLite
        if isinstance(error, CacheOutdated) or name.startswith(DAMAGE) or is_undecodable_text:
            return True
        try:
            return not self._is_sound(database)
        except (sqlite3.Error, UnicodeDecodeError) as failure:
            return not is_trouble_outside(failure)

    def _is_sound(self, database: sqlite3.Connection) -> bool:
        layout = "SELECT type, name, sql FROM sqlite_master"
        with closing(self.in_memory()) as fresh:
            wanted, checks = set(fresh.execute(layout)), [*_type_checks(fresh), *self.checks]
        database.execute("SAVEPOINT checks")  # so that they all see the same state
        try:
            return (
                wanted <= set(database.execute(layout))
                and database.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
                and not any(database.execute(check).fetchone() for check in checks)
            )
        finally:
            database.execute("RELEASE checks")

    @contextmanager
    def reporting_trouble(self) -> Iterator[None]:
        """Turn a full disk or a locked folder into `Unsaved`."""
        try:
            yield
        except sqlite3.Error as error:
            if is_trouble_outside(error):
                raise self.unsaved(error) from error
            raise

    def unsaved(self, error: sqlite3.Error | OSError) -> Unsaved:
        cause = error.strerror if isinstance(error, OSError) else error
        return Unsaved(
            f"The {self.title} at {self.file} cannot be saved ({cause}). Free some space or make that folder "
            "writable; XDG_CACHE_HOME moves it."
        )


def is_trouble_outside(error: Exception) -> bool:
    """Whether SQLite met a full disk, a locked folder or the like, which says nothing about the file."""
    return _name_of(error).startswith(TROUBLE_OUTSIDE)


def _name_of(error: Exception) -> str:
    return getattr(error, "sqlite_errorname", "")


def _type_checks(database: sqlite3.Connection) -> Iterator[str]:
    """A query for each table, which finds a value of another type than its column declares."""
    for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        columns = database.execute("SELECT name, type FROM pragma_table_info(?)", (table,))
        wrong = [
            f"typeof(\"{name}\") NOT IN ('null', '{type.lower()}')" for name, type in columns if type in COLUMN_TYPES
        ]
        if wrong:
            yield f'SELECT 1 FROM "{table}" WHERE {" OR ".join(wrong)}'


def has_looked(vault: Vault, name: str, state: str) -> bool:
    """Whether this is the state that `note_look` last kept under the name. Losing it costs one more look."""
    return files.read(vault.cache_folder / "upkeep" / name) == state.encode()


def note_look(vault: Vault, name: str, state: str) -> None:
    (files.private_folder(vault.cache_folder / "upkeep") / name).write_bytes(state.encode())
