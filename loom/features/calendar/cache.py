"""Fetch the calendars, and keep a copy of each in one SQLite file in the cache, with a row for each occurrence.

A calendar that fails keeps its last good copy. A feed's address is a secret, so no error holds it.
"""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from loom.convert.ics_rows import Occurrence, Reading, rejoined
from loom.core.errors import LoomError, NotFound, SettingError, explain
from loom.features.calendar.sources import Source, sources
from loom.vault.cache import Cache
from loom.vault.names import digest
from loom.vault.note import decode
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

EXAM_DAYS = 365
BEHIND, AHEAD = timedelta(days=92), timedelta(days=EXAM_DAYS + 7)
STAMPS = re.compile(rb"\nDTSTAMP:\w+")  # some servers renew these at every fetch
NO_CALENDAR = "No calendar is set. Put a feed or a file in LOOM_CALENDAR_ICS, or run `loom connect gcal`."

MOST_BYTES = 20_000_000
TOO_BIG = f"It is larger than {MOST_BYTES // 1_000_000} MB. Export or publish fewer years."


class Copy(NamedTuple):
    fetched: str = ""  # when it was last read well. Empty if never
    name: str = ""
    events: int = 0
    digest: str = ""
    stamp: str = ""  # of the source at the last try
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
        """List the years for which the series are expanded, each with its problems."""
        found = self._run("SELECT year, problems FROM years WHERE source = ?", [source])
        return {year: json.loads(problems) for year, problems in found}

    def note(self, source: str, copy: Copy) -> None:
        with self._database:
            self._run("REPLACE INTO copies VALUES (?, ?)", [source, json.dumps(copy._asdict())])

    def replace(self, source: str, copy: Copy, reading: Reading, years: range) -> None:
        """Replace a calendar's copy in one transaction."""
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


def is_due(store: Store, source: Source) -> bool:
    copy = store.copy(source.key)
    return not copy.fetched or copy.stamp != source.stamp


def sync(vault: Vault, only: Sequence[Source] = ()) -> list[tuple[Source, Copy]]:
    if not (listed := sources(vault)):
        raise SettingError(NO_CALENDAR)
    with vault.lock("calendar"), opened(vault) as store:
        if not only:
            store.keep_only([source.key for source in listed])
        return [(source, _sync_one(vault, store, source)) for source in only or listed]


def catch_up(vault: Vault) -> None:
    """Read each calendar that has no copy yet, and each file that has changed."""
    with opened(vault) as store:
        listed = sources(vault)
        due = [source for source in listed if is_due(store, source)]
    if due or not listed:
        tried = sync(vault, due)
        if len(due) == len(listed) and not any(copy.fetched for _, copy in tried):
            raise LoomError(" ".join(f"{source.name}: {copy.failure}" for source, copy in tried))


def skipped_in(vault: Vault, source: Source) -> list[str]:
    """Say what is wrong with single events and series in a calendar's copy."""
    with opened(vault) as store:
        of_series = store.years(source.key).get(vault.now().year, [])
        return list(dict.fromkeys([*store.copy(source.key).problems, *of_series]))


def work_out(vault: Vault, store: Store, source: Source, years: range) -> None:
    """Expand a copy's series into further years."""
    with vault.lock("calendar"):
        store.add(source.key, _read(vault, store.series(source.key), years, source), years)


def _sync_one(vault: Vault, store: Store, source: Source) -> Copy:
    before, stamp, today = store.copy(source.key), source.stamp, vault.now().date()
    first, last, now = today - BEHIND, today + AHEAD, vault.timestamp()
    years = range(first.year, last.year + 1)
    try:
        if source.is_google:
            from loom.features.calendar import google

            reading = google.read(vault.settings, first, last)
            copy = Copy(now, covers=(str(first), str(last)))
        else:
            data = _read_file(source.file) if source.file else _download(source.address)
            copy = Copy(now, digest=digest(f"{source.own_address}\n".encode() + STAMPS.sub(b"", data)), stamp=stamp)
            if copy.digest == before.digest and set(years) <= store.years(source.key).keys():
                store.note(source.key, copy := before._replace(fetched=now, stamp=stamp, failure=""))
                return copy
            reading = _read(vault, decode(rejoined(data))[0], years, source)
    except (LoomError, OSError) as error:
        store.note(source.key, copy := before._replace(stamp=stamp, failure=vault.redact(explain(error))))
        return copy
    copy = copy._replace(name=reading.name, events=reading.events, recurs=bool(reading.recurring))
    store.replace(source.key, copy := copy._replace(problems=tuple(reading.problems)), reading, years)
    return copy


def _read(vault: Vault, text: str, years: range, source: Source) -> Reading:
    from loom.convert import child_process, ics

    return child_process.run(vault.settings.extract_seconds, ics.read, text, years, source.own_address)


def _download(address: str) -> bytes:
    from loom.net.service import Rejected, Service, TooBig

    with closing(Service("The feed", "LOOM_CALENDAR_ICS")) as service:
        try:
            return service.download(re.sub(r"(?i)^webcals?:", "https:", address), MOST_BYTES, follow_redirects=True)
        except TooBig:
            raise LoomError(TOO_BIG) from None
        except Rejected as error:
            raise Rejected(f"{error} Publish the calendar again, and put its address in LOOM_CALENDAR_ICS.") from None


def _read_file(file: Path) -> bytes:
    try:
        if not file.is_file():
            raise NotFound("There is no such file. Check LOOM_CALENDAR_ICS. A feed starts with webcal:// or https://.")
        if file.stat().st_size > MOST_BYTES:
            raise LoomError(TOO_BIG)
        return file.read_bytes()
    except OSError as error:  # its name may be private
        raise LoomError(f"It cannot be read ({error.strerror}). Check the file and LOOM_CALENDAR_ICS.") from None
