"""Uses and connections, folded from the event log into SQLite. It holds counts and times, and nothing that fades."""

import re
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any

import orjson

from loom.bus import events
from loom.bus.bookmark import Bookmark, lines_after
from loom.bus.events import Event
from loom.core.errors import Refused
from loom.features.memory.formulas import TOGETHER_SECONDS
from loom.features.memory.insights.insight import insights_folder
from loom.vault.cache import Cache, CacheOutdated, Unsaved
from loom.vault.names import id_in, is_under
from loom.vault.private_folders import outside_shelter
from loom.vault.vault import Vault

USED = "memory.used"
ARCHIVIST = "archivist"  # the actor of the change that archives idle insights
MOST_TOGETHER = 50  # a use meets only this many of the latest items, or a bulk read would cost its square
WANTED = re.compile(rb'"(?:memory\.used|cited|change\.made)"')
RENAME_SUMMARY = re.compile(r"(?:Undo: )*Move ")  # all there is to go by in a stored event that has no `renames`
FILE = "usage-1.sqlite"  # raise the number whenever the tables or the folding change
TABLES = """
CREATE TABLE IF NOT EXISTS items (id INTEGER PRIMARY KEY, key TEXT UNIQUE, path TEXT, changed REAL, archived REAL);
CREATE TABLE IF NOT EXISTS uses (item INTEGER, at REAL, times INTEGER, PRIMARY KEY (item, at)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS connections (
    one INTEGER, other INTEGER, repeats INTEGER, last REAL, PRIMARY KEY (one, other)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS connections_by_other ON connections (other);
CREATE TABLE IF NOT EXISTS progress (id INTEGER PRIMARY KEY, state BLOB);
"""
USE = "INSERT INTO uses VALUES (?, ?, 1) ON CONFLICT (item, at) DO UPDATE SET times = times + 1"
MEET = f"""
INSERT INTO connections VALUES (?, ?, 0, ?) ON CONFLICT (one, other)
DO UPDATE SET repeats = repeats + (excluded.last - last > {TOGETHER_SECONDS}), last = max(last, excluded.last)
"""


def query(vault: Vault, statement: str, values: Sequence[object] | Mapping[str, object] = ()) -> list[Any]:
    """The rows of a query, once the cache has caught up with the log."""

    def from_cache(database: sqlite3.Connection) -> list[Any]:
        Folding(vault, database).catch_up()
        return database.execute(statement, values).fetchall()

    cache = Cache(vault.cache_folder / FILE, "count of uses", TABLES)
    with suppress(OSError, Unsaved):
        return cache.run(from_cache)
    with closing(cache.in_memory()) as database:  # the same numbers, more slowly
        return from_cache(database)


class Folding:
    """An item's key is its id if it is an insight that has one, and otherwise its path outside the shelter."""

    def __init__(self, vault: Vault, cache: sqlite3.Connection) -> None:
        self._vault, self._cache, self._folder = vault, cache, insights_folder(vault)
        saved = cache.execute("SELECT state FROM progress").fetchone()
        try:
            mark, recent, folder = orjson.loads(saved[0]) if saved else ((), (), self._folder)
            self._mark = Bookmark(*mark)
            self._recent: dict[int, float] = dict(recent)  # the last use of each item, oldest first
        except (ValueError, TypeError) as error:
            raise CacheOutdated from error
        if folder != self._folder:
            raise CacheOutdated
        self._items: dict[str, tuple[int, str]] = {}
        self._uses: list[tuple[int, float]] = []
        self._meetings: list[tuple[int, int, float]] = []

    def catch_up(self) -> None:
        self._cache.execute("PRAGMA cache_size = -64000")
        with self._cache:
            for lines, mark in lines_after(self._vault, self._mark):
                for event in filter(None, map(events.parse, filter(WANTED.search, lines))):
                    self._fold(event)
                self._cache.executemany(USE, self._uses)
                self._cache.executemany(MEET, self._meetings)
                self._uses, self._meetings = [], []
                state = orjson.dumps([list(mark), list(self._recent.items()), self._folder])
                self._cache.execute("REPLACE INTO progress VALUES (1, ?)", (state,))

    def _fold(self, event: Event) -> None:
        at = events.time_of(event).timestamp()
        if event["type"] == "change.made":
            self._changed(event, at)
            return
        ids = event["ids"] if isinstance(event.get("ids"), dict) else {}
        self._used([self._item(path, ids.get(path)) for path in used_in(event)], at)

    def _used(self, items: Iterable[int], at: float) -> None:
        recent = {item: then for item, then in self._recent.items() if abs(at - then) <= TOGETHER_SECONDS}
        for item in dict.fromkeys(items):
            recent.pop(item, None)
            self._uses.append((item, at))
            self._meetings += [(item, other, at) if item < other else (other, item, at) for other in recent]
            recent[item] = at
            if len(recent) > MOST_TOGETHER:
                del recent[next(iter(recent))]
        self._recent = recent

    def _item(self, path: str, id: object = None) -> int:
        path = outside_shelter(self._vault, path)
        key = self._key(path, id)
        if key not in self._items or self._items[key][1] != path:
            upsert = "INSERT INTO items (key, path) VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET path = excluded.path"
            self._cache.execute(upsert, (key, path))
            self._items[key] = self._cache.execute("SELECT id, path FROM items WHERE key = ?", (key,)).fetchone()
        return self._items[key][0]

    def _key(self, path: str, id: object = None) -> str:
        return id if id and isinstance(id, str) else (is_under(path, self._folder) and id_in(path)) or path

    def _changed(self, event: Event, at: float) -> None:
        if event.get("renames", RENAME_SUMMARY.match(str(event.get("summary")))):
            self._follow_move(str(event.get("change")))
            return
        column = "archived" if event["actor"] == ARCHIVIST else "changed"
        for path in _paths(event.get("paths")):
            if is_under(outside_shelter(self._vault, path), self._folder):
                self._cache.execute(f"UPDATE items SET {column} = ? WHERE id = ?", (at, self._item(path)))

    def _follow_move(self, change: str) -> None:
        from loom.changes import record as records

        with suppress(Refused):  # a damaged record
            record = records.lookup(self._vault, change)
            for edit in (edit for edit in (record.edits if record else ()) if edit.origin):
                old, new = self._key(edit.origin), self._key(edit.path)
                if old == edit.origin or not is_under(edit.path, self._folder):
                    # Whatever had the new name before is gone, and its history is not this note's.
                    self._cache.execute("UPDATE items SET key = NULL, path = NULL WHERE key = ?", (new,))
                    self._cache.execute("UPDATE items SET key = ? WHERE key = ?", (new, old))
                self._cache.execute("UPDATE items SET path = ? WHERE path = ?", (edit.path, edit.origin))
        self._items.clear()


def used_in(event: Event) -> list[str]:
    if event["type"] == USED:
        return _paths(event.get("paths"))
    return _paths(event.get("cited")) if event["type"].startswith("question.") else []


def _paths(value: object) -> list[str]:
    return [path for path in value if isinstance(path, str)] if isinstance(value, list) else []
