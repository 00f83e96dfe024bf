"""Run one statement that can only read, within limits of time and size."""

import math
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from loom.core.errors import LoomError, Refused, UsageError
from loom.query import tables

if TYPE_CHECKING:
    from loom.privacy.gate import Gate

Value = str | int | float | None
MOST_SECONDS = 10
MOST_ROWS = 1_000_000
MOST_CHARACTERS = 50_000_000  # in the rows that are kept
LONGEST_STATEMENT, LONGEST_VALUE, MOST_COLUMNS = 100_000, 1_000_000, 200
LONGEST_PATTERN = 1000  # one LIKE cannot be stopped, and may take its length times that of the text
SIGNIFICANT_DIGITS = 13  # beyond these, a sum of prices shows the noise of floating point
STEPS_BETWEEN_CHECKS = 1000
ONLY_READS = "A query can only read the notes' tables. Give one SELECT statement."
NARROW_IT = "Narrow it with WHERE or LIMIT, or let it count or add up."


class ResultPage(NamedTuple):
    columns: list[str]
    rows: list[list[Value]]
    total: int


class Engine:
    def __init__(self, database: sqlite3.Connection, notes: "Gate") -> None:
        self.database, self._notes = database, notes
        self._fault: LoomError | None = None
        self.tables_read: set[str | None] = set()
        self._define("match", 2, self._matches)
        self._define("number", 1, _number)
        self._define("resolve", 2, cache(self._resolve))
        self._define("today", 0, lambda: notes.vault.now().date().isoformat())
        self._define("picked", 2, self._is_picked)
        self._matchers: dict[str, Callable[[str], bool]] = {}
        self._picks: dict[str, set[Value]] = {}
        # The first use of each sets it up, which the authorizer would take for a write.
        database.execute("SELECT 1 FROM json_each('[]'), json_tree('[]'), pragma_table_info('notes')").fetchall()

    def page(self, sql: str, limit: int = MOST_ROWS, offset: int = 0) -> ResultPage:
        if len(sql) > LONGEST_STATEMENT:
            raise Refused(f"A query can have {LONGEST_STATEMENT:,} characters at most.")
        with self.running(sql) as cursor:
            total = sum(1 for _ in islice(cursor, min(offset, MOST_ROWS + 1)))
            rows, size = [], 0
            for row in islice(cursor, min(limit, MOST_ROWS + 1)):
                rows.append([*map(plain_value, row)])
                size += sum(len(value) if isinstance(value, str) else 8 for value in rows[-1])
                if size > MOST_CHARACTERS:
                    raise Refused(f"That query gives more than {MOST_CHARACTERS // 10**6} MB. {NARROW_IT}")
            total += len(rows) + sum(1 for _ in islice(cursor, MOST_ROWS + 1))
            if total > MOST_ROWS:
                raise Refused(f"That query gives more than {MOST_ROWS:,} rows. {NARROW_IT}")
            return ResultPage([column[0] for column in cursor.description], rows, total)

    @contextmanager
    def running(self, sql: str, longest_value: int = LONGEST_VALUE) -> Iterator[sqlite3.Cursor]:
        database, deadline = self.database, time.monotonic() + MOST_SECONDS
        limits = {sqlite3.SQLITE_LIMIT_LENGTH: longest_value, sqlite3.SQLITE_LIMIT_COLUMN: MOST_COLUMNS}
        limits[sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH] = LONGEST_PATTERN
        before = {name: database.setlimit(name, most) for name, most in limits.items()}
        self._fault = None
        database.set_authorizer(self._authorize)
        database.set_progress_handler(lambda: time.monotonic() > deadline, STEPS_BETWEEN_CHECKS)
        cursor = database.cursor()
        alarm = threading.Timer(MOST_SECONDS, database.interrupt)  # slow steps would put the next check off for long
        try:
            alarm.start()
            if not cursor.execute(sql.encode(errors="replace").decode()).description:
                raise UsageError(ONLY_READS)
            yield cursor
        except sqlite3.Error as error:
            raise self._explained(error, is_late=time.monotonic() > deadline) from None
        finally:
            alarm.cancel()
            cursor.close()
            database.set_authorizer(None)
            database.set_progress_handler(None, 0)
            for name, most in before.items():
                database.setlimit(name, most)

    def _authorize(self, action: int, first: str | None, second: str | None, *_: object) -> int:
        if action == sqlite3.SQLITE_READ:
            self.tables_read.add(first)
            is_allowed = not str(first).lower().startswith(("loom_", "sqlite_seq", "sqlite_db", "dbstat"))
        elif action == sqlite3.SQLITE_FUNCTION:
            is_allowed = second not in ("load_extension", "fts3_tokenizer")
        elif action == sqlite3.SQLITE_PRAGMA:
            is_allowed = first == "table_info"
        else:
            is_allowed = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE)
        if not is_allowed:
            self._fault = Refused(ONLY_READS)
        return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY

    def _explained(self, error: sqlite3.Error, *, is_late: bool) -> BaseException:
        name = getattr(error, "sqlite_errorname", "")
        if self._fault:
            return self._fault
        if name == "SQLITE_INTERRUPT":
            too_long = Refused(f"That query ran for more than {MOST_SECONDS} seconds, and was stopped. Narrow it.")
            return too_long if is_late else KeyboardInterrupt()  # SQLite swallows what the progress handler raises
        if name == "SQLITE_TOOBIG":
            return Refused(f"That query makes a value of more than {LONGEST_VALUE // 10**6} MB. {NARROW_IT}")
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_IOERR")):
            return error
        hint = f" The tables are {', '.join(tables.COLUMNS)}." if name and "no such table" in str(error) else ""
        return UsageError(f"That query fails: {str(error)[:300].rstrip('.')}.{hint}")

    def _define(self, name: str, count: int, function: Callable[..., Any]) -> None:
        self.database.create_function(name, count, function, deterministic=True)

    def _matches(self, pattern: Value, text: Value) -> bool | None:
        if (test := self._matchers.get(pattern)) is None:  # type: ignore[arg-type]
            from loom.query.matching import matcher

            with self._reporting():
                test = self._matchers[str(pattern)] = matcher(str(pattern), self._notes.index.languages())
        return None if text is None else test(str(text).lower())

    def _resolve(self, target: Value, source: Value) -> str | None:
        path = self._notes.index.resolve(str(target), str(source or "")) if target else None
        return path if path and self._notes.shows_name(path) else None

    def _is_picked(self, reading: str, id: Value) -> bool:
        if reading not in self._picks:
            from loom.query.kept import picked_ids

            with self._reporting():
                self._picks[reading] = picked_ids(self._notes.vault, str(reading))
        return id in self._picks[reading]

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Keep the error of a function, since SQLite passes on only that there was one."""
        try:
            yield
        except LoomError as error:
            self._fault = error
            raise


def _number(value: Value) -> Value:
    from loom.vault.amounts import amounts_in

    if not isinstance(value, str):
        return value
    return next((float(amount.number) for amount in amounts_in(value)), None)


def plain_value(value: Value | bytes) -> Value:
    if isinstance(value, float):
        if not math.isfinite(value):
            return str(value)
        rounded = value if value.is_integer() else float(f"{value:.{SIGNIFICANT_DIGITS}g}")
        return int(rounded) if rounded.is_integer() and abs(rounded) < 2**53 else rounded
    return value.hex() if isinstance(value, bytes) else value


def as_text(values: Sequence[Value]) -> list[str]:
    return ["" if value is None else str(value) for value in values]
