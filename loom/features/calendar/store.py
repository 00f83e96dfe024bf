"""The copies of the calendars: one SQLite file in the cache folder, with a row for each occurrence."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import NamedTuple

from loom.convert.ics_rows import Occurrence, Reading
from loom.vault.cache import Cache
from loom.vault.vault import Vault

SCHEMA = """
CREATE TABLE IF NOT EXISTS copies (source PRIMARY KEY, facts);
CREATE TABLE IF NOT EXISTS series (source PRIMARY KEY, text);
CREATE TABLE IF NOT EXISTS years (source, year, problems, PRIMARY KEY (source, year));
CREATE TABLE IF NOT EXISTS events (
    source, start, end, uid, title, is_busy, is_private, is_looms, PRIMARY KEY (source, start, end, uid, title)
) WITHOUT ROWID;
"""
CHECKS = ("SELECT 1 FROM copies WHERE NOT json_valid(facts)", "SELECT 1 FROM years WHERE NOT json_valid(problems)")


class Copy(NamedTuple):
    fetched: str = ""  # when it was last read well. Empty if never
    name: str = ""
    events: int = 0
    digest: str = ""
    stamp: str = ""  # of the local file at the last try
    failure: str = ""  # of the last try
    problems: tuple[str, ...] = ()
    recurs: bool = False
    covers: tuple[str, ...] = ()  # the first and last day, if it does not hold every date


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._run = database, database.execute

    def copy(self, source: str) -> Copy:
        found = self._run("SELECT facts FROM copies WHERE source = ?", [source]).fetchone()
        return Copy(**json.loads(found[0])) if found else Copy()

    def rows(self, source: str, first: date, last: date) -> list[Occurrence]:
        query = "SELECT * FROM events WHERE source = ? AND start < ? AND end >= ?"
        return [Occurrence(*row[1:]) for row in self._run(query, [source, str(last), str(first)])]

    def series(self, source: str) -> str:
        return "".join(text for (text,) in self._run("SELECT text FROM series WHERE source = ?", [source]))

    def years(self, source: str) -> dict[int, list[str]]:
        """Those for which the series are worked out, each with its problems."""
        found = self._run("SELECT year, problems FROM years WHERE source = ?", [source])
        return {year: json.loads(problems) for year, problems in found}

    def note(self, source: str, copy: Copy) -> None:
        with self._database:
            self._run("REPLACE INTO copies VALUES (?, ?)", [source, json.dumps(copy._asdict())])

    def replace(self, source: str, copy: Copy, reading: Reading, years: range) -> None:
        """All or nothing."""
        with self._database:
            self._forget(source)
            self._run("INSERT INTO series VALUES (?, ?)", [source, reading.recurring])
            self._insert(source, reading, years)
            self.note(source, copy)

    def add(self, source: str, reading: Reading, years: range) -> None:
        with self._database:
            self._insert(source, reading, years)

    def keep_only(self, sources: list[str]) -> None:
        with self._database:
            for (source,) in self._run("SELECT source FROM copies").fetchall():
                if source not in sources:
                    self._forget(source)

    def _insert(self, source: str, reading: Reading, years: range) -> None:
        many, problems = self._database.executemany, json.dumps(reading.series_problems)
        many("REPLACE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", ((source, *row) for row in sorted(reading.rows)))
        many("REPLACE INTO years VALUES (?, ?, ?)", ((source, year, problems) for year in years))

    def _forget(self, source: str) -> None:
        for table in ("copies", "series", "years", "events"):
            self._run(f"DELETE FROM {table} WHERE source = ?", [source])


@contextmanager
def opened(vault: Vault) -> Iterator[Store]:
    cache = Cache(vault.cache_folder / "calendars.sqlite", "copy of your calendars", SCHEMA, CHECKS)
    with cache.opened() as database:
        yield Store(database)
