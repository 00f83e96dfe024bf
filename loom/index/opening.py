"""Open the index, bring it up to date, and rebuild it if it turns out to be damaged."""

import sqlite3
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar

from loom.core.errors import LoomError
from loom.index import database, update
from loom.index.freshness import current_scan
from loom.vault.cache import SUSPECT, is_trouble_outside
from loom.vault.vault import Vault

T = TypeVar("T")


class OpenIndex:
    """Up to date from the moment it is made. Use it in a `with` block, on one thread."""

    def __init__(
        self,
        vault: Vault,
        *,
        staged: Mapping[str, bytes | None] | None = None,
        progress: update.Progress | None = None,
    ) -> None:
        """With `staged`, index the vault as it would be with those contents, in a copy that nobody else sees."""
        self.vault, self.staged, self._progress = vault, staged or {}, progress
        self._cache = database.index_cache(vault)
        self._database = sqlite3.connect(":memory:")
        self.changed = 0
        self.notice: str | None = None  # why search is slower than it should be, or by keywords alone
        self.unsaved: LoomError | None = None  # why this index is only in memory
        self._healing(self._open)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def _open(self) -> None:
        self._database.close()
        try:
            with self._cache.lock():
                self._update(self._cache.connect())
        except (OSError, sqlite3.Error) as error:
            if isinstance(error, sqlite3.Error) and not is_trouble_outside(error):
                raise
            self._database.close()
            self._update(database.unsaved_copy(self._cache))
            self.unsaved = self._cache.unsaved(error)
            self.notice = f"{self.unsaved} Until then search is slower, and by keywords alone."
        if self.staged:
            shared, self._database = self._database, sqlite3.connect("")
            shared.backup(self._database)
            shared.close()
            update.stage(self._database, self.vault, self._scan, self.staged)

    def _update(self, opened: sqlite3.Connection) -> None:
        self._database, self._scan = opened, current_scan(self.vault)
        self.changed = update.update(opened, self.vault, self._scan, self._progress)

    def _healing(self, operation: Callable[[], T]) -> T:
        """Run an operation, and if the file turns out to be damaged, rebuild it and run it once more."""
        with self._cache.reporting_trouble():
            try:
                return operation()
            except SUSPECT as error:
                if not self._cache.is_damaged(self._database, error):
                    raise
            with self._cache.lock():
                self._database.close()
                self._cache.discard()
            if operation != self._open:
                self._open()
            return operation()

    def rows(self, statement: str, *values: object) -> list[Any]:
        """Run a query. It is only for this package, since nothing outside it knows the tables."""
        return self._healing(lambda: self._database.execute(statement, values).fetchall())
