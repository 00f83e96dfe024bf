"""Record what is used, and find what is used together.

The event log is the record. A SQLite cache holds the counts and times taken from it, and nothing that fades.
"""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import orjson

from loom.bus import events
from loom.bus.bookmark import Bookmark, lines_after
from loom.bus.events import Event
from loom.core.errors import LoomError, NotFound, Refused
from loom.features.memory import formulas
from loom.features.memory.formulas import TOGETHER_SECONDS
from loom.features.memory.insights.insight import insights_folder
from loom.features.memory.insights.queries import Insights
from loom.index.database import marks
from loom.index.index import Index, no_such_note
from loom.privacy.gate import Gate
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault import files
from loom.vault.cache import Cache, CacheOutdated, Unsaved
from loom.vault.names import fold, id_in, is_under, stem
from loom.vault.note import Note
from loom.vault.private_folders import outside_shelter, with_its_shelter
from loom.vault.vault import Vault

USED = "memory.used"
ARCHIVIST = "archivist"  # the actor of the change that archives idle insights
MOST_TOGETHER = 50  # a use meets only this many of the latest items, or a bulk read would cost its square
WANTED = re.compile(rb'"(?:memory\.used|cited|change\.made)"')
RENAME_SUMMARY = re.compile(r"(?:Undo: )*Move ")  # all there is to go by in a stored event that has no `renames`
FILE = "usage-2.sqlite"  # raise the number whenever the tables or the folding change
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
MERGED = "merged"  # the property that lists the ids whose history an insight has taken over
STRONG, FADED = 1.0, 0.01
NEIGHBOURS = """
SELECT key, path, repeats, last FROM connections JOIN items ON id = {theirs}
WHERE {ours} IN (SELECT id FROM items WHERE key IN ({keys})) AND key IS NOT NULL
"""


def query(vault: Vault, statement: str, values: Sequence[object] | Mapping[str, object] = ()) -> list[Any]:
    """Run a query on the cache, once it has caught up with the log."""

    def from_cache(database: sqlite3.Connection) -> list[Any]:
        UsageCounter(vault, database).catch_up()
        return database.execute(statement, values).fetchall()

    cache = Cache(vault.cache_folder / FILE, "count of uses", TABLES)
    with suppress(OSError, Unsaved):
        return cache.run(from_cache)
    with closing(cache.in_memory()) as database:  # the same numbers, more slowly
        return from_cache(database)


class UsageCounter:
    """Counts the log's new events into the cache.

    An item's key is its id if it is an insight that has one, and otherwise its path outside the shelter.
    """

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
        for path in _listed_paths(event.get("paths")):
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
    """List the notes that an event counts as used."""
    if event["type"] == USED:
        return _listed_paths(event.get("paths"))
    is_drawn_on = event["type"] in ("question.answered", "question.draft")  # passages were only shown
    return _listed_paths(event.get("cited")) if is_drawn_on else []


def _listed_paths(value: object) -> list[str]:
    return [path for path in value if isinstance(path, str)] if isinstance(value, list) else []


class UsedTogether(NamedTuple):
    """One item's connection to another."""

    path: str
    strength: float  # as it is now
    repeats: int
    last: float

    @property
    def title(self) -> str:
        return title_of(self.path)

    def as_json(self) -> dict[str, Any]:
        numbers = {"strength": round(self.strength, 6), "stability": round(formulas.stability(self.repeats), 6)}
        return {"path": self.path, "title": self.title, **numbers, "repeats": self.repeats, "last": stamp(self.last)}


def title_of(path: str) -> str:
    return stem(path).removesuffix(f" ~{id_in(path)}")


def stamp(moment: float) -> str:
    return datetime.fromtimestamp(moment).astimezone().isoformat(timespec="seconds")


def record_use(vault: Vault, actor: str, paths: Iterable[str]) -> None:
    """Log that notes were used. A failure here never fails the read."""
    with suppress(LoomError, OSError):
        if used := list(dict.fromkeys(paths)):
            ids = {path: ids[0] for path in used if not id_in(path) and (ids := _ids_of(vault, path))}
            details = {"paths": used, "ids": ids} if ids else {"paths": used}
            with Judge(vault) as judge:
                is_private = any(judge.file(path) is PRIVATE for path in used)
            events.record(vault, actor, USED, private=is_private, **details)


def _ids_of(vault: Vault, path: str) -> list[str]:
    """List an insight's own id, then any others that it has had."""
    if not is_under(outside_shelter(vault, path), insights_folder(vault)):
        return []
    note = Note(path, files.read(vault.root / path) or b"")
    return [fold(id) for id in (id_in(path), note.get("id"), *note.get_list(MERGED)) if id]


class Places:
    """Finds where the items of the log are now. One that is gone has no place."""

    def __init__(self, index: Index) -> None:
        self._index = index

    def of(self, key: str, last_path: str) -> str | None:
        for path in with_its_shelter(self._index.vault, last_path):
            if self._index.is_searched(path):
                return path
        return self._by_id.get(key) if key != last_path else None

    @cached_property
    def _by_id(self) -> dict[str, str]:
        found = self._index.properties_under(insights_folder(self._index.vault), ("id", MERGED))
        listed = {id: path for key in (MERGED, "id") for path, values in found.items() for id in values.get(key, ())}
        return listed | {id: path for path in found if (id := id_in(path))}


def item_meant(notes: Gate, name: str) -> str:
    """Find a note by its name or path, or an insight by its id, and give its path."""
    with suppress(NotFound):
        return notes.index.find(name) if notes.caller.sees_private else notes.find(name)
    with suppress(NotFound):
        return Insights(notes).note(name).path
    raise no_such_note(name.strip())


def related(notes: Gate, path: str, limit: int = 10, min_strength: float = 0.0) -> list[UsedTogether]:
    """List the items that are used together with one, strongest first."""
    vault, index = notes.vault, notes.index
    id, home, now, places = id_in(path), outside_shelter(vault, path), vault.now(), Places(index)
    # Reading the note would cost more than all the rest, and its name mostly says enough.
    keys = [home, id] if id and path not in index.having(MERGED) else [home, *_ids_of(vault, path)]
    sides = [NEIGHBOURS.format(ours=a, theirs=b, keys=marks(keys)) for a, b in (("one", "other"), ("other", "one"))]
    rows = query(vault, " UNION ALL ".join(sides), keys * 2)
    weighed = [(-formulas.strength(repeats, last, now), at, key, repeats, last) for key, at, repeats, last in rows]

    def connections() -> Iterator[UsedTogether]:
        seen = {path, None}
        for negated, last_path, key, repeats, last in sorted(weighed):
            if round(-negated, 6) < min_strength:
                return
            if (other := places.of(key, last_path)) and other not in seen and notes.shows(other):
                seen.add(other)
                yield UsedTogether(other, -negated, repeats, last)

    return list(islice(connections(), limit))


def statistics(notes: Gate, limit: int = 5) -> dict[str, Any]:
    """Count the uses and connections of the items that still exist and may be shown."""
    notes.require_open()
    vault, now, places = notes.vault, notes.vault.now(), Places(notes.index)
    used = query(vault, "SELECT id, key, path, sum(times) FROM items JOIN uses ON item = id WHERE key > '' GROUP BY id")
    paths = {id: at for id, key, path, _ in used if (at := places.of(key, path)) and notes.shows(at)}
    pairs: dict[tuple[str, str], float] = defaultdict(float)
    for one, other, repeats, last in query(vault, "SELECT * FROM connections"):
        if (first := paths.get(one)) and (second := paths.get(other)) and first != second:
            pair = (first, second) if first < second else (second, first)
            pairs[pair] = max(pairs[pair], formulas.strength(repeats, last, now))
    strongest = sorted(pairs, key=lambda pair: (-pairs[pair], pair))[:limit]
    return {
        "items": len(set(paths.values())),
        "uses": sum(times for id, _, _, times in used if id in paths),
        "connections": len(pairs),
        "strong": sum(1 for each in pairs.values() if each >= STRONG),
        "faded": sum(1 for each in pairs.values() if each < FADED),
        "average_strength": round(sum(pairs.values()) / (len(pairs) or 1), 6),
        "strongest": [{"paths": list(pair), "strength": round(pairs[pair], 6)} for pair in strongest],
    }
