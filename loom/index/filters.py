"""Find the files that pass a query's filters."""

import re
import sqlite3
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from functools import cache
from itertools import groupby

from loom.index.database import FILES_OF_DAYS, PASSAGE_BITS, passage_ids
from loom.index.query import Filter
from loom.index.terms import analyzer, is_unspaced, pairs, words_in
from loom.vault.names import fold
from loom.when.dates import Period

ALTERNATIVES = ("path", "file", "date")  # a note need pass only one filter of each of these kinds
COMPARISON = r"(>=|<=|>|<|=)\s*(.+)"
ValueTest = Callable[[str, str], bool]  # from a property's value and its note's language


def admitted_by(
    database: sqlite3.Connection,
    filters: list[Filter],
    periods: Mapping[Filter, Period],
    days: tuple[date | None, date | None],
    today: date,
) -> set[int] | None:
    """The ids of the files that pass the filters, or None if there is no filter. `periods` are the `date:` ones'."""
    since, until = days
    if not (filters or since or until):
        return None
    paths = dict(database.execute("SELECT id, path FROM files WHERE language IS NOT NULL"))
    files = set(paths)
    if since or until:
        files &= _dated(database, since or date.min, until or date.max)
    passed: dict[str, set[int]] = {}
    for wanted in sorted(filters, key=lambda wanted: wanted.kind == "phrase"):  # the dearest last
        if wanted.kind == "phrase":
            found = {file for file in files & _may_hold(database, wanted.value) if _holds(database, file, wanted.value)}
        elif wanted.kind in ("path", "file"):
            names = {file: path if wanted.kind == "path" else path.rpartition("/")[2] for file, path in paths.items()}
            found = {file for file, name in names.items() if wanted.value in f"/{fold(name)}"}
        elif wanted.kind == "date":
            found = {file for (file,) in database.execute(FILES_OF_DAYS, periods[wanted].ordinals)}
        elif wanted.kind == "tag":
            tags = database.execute("SELECT file, value FROM properties WHERE key = '#'")
            found = {file for file, tag in tags if f"{tag}/".startswith(f"{wanted.value}/")}
        else:
            found = _with_property(database, wanted.key, value_test(wanted.value, today))
        if wanted.negated:
            files -= found
        elif wanted.kind in ALTERNATIVES:
            passed.setdefault(wanted.kind, set()).update(found)
        else:
            files &= found
    return files.intersection(*passed.values())


def has_phrase(text: str, phrase: str) -> bool:
    """Whether a text has these words in this order. Case, punctuation and markup between them do not count."""
    edge = "" if is_unspaced(phrase) else " "
    return f"{edge}{phrase}{edge}" in f" {' '.join(words_in(text))} "


def value_test(wanted: str, today: date) -> ValueTest:
    """Make the test that a filter such as `[status:done]` or `[rating:>=7]` puts to each value of its property."""
    if found := re.fullmatch(COMPARISON, wanted):
        from loom.index.comparison import comparison  # it reads amounts, which a plain search has no use for

        if test := comparison(found[1], found[2].strip(" \"'“”"), today):
            return test
    # Whole words, or [status:done] would find "undone".
    words = " ".join(words_in(wanted))
    return lambda value, _: has_phrase(value, words) if words else wanted in value


def _with_property(database: sqlite3.Connection, key: str, passes: ValueTest) -> set[int]:
    select = "SELECT file, value, language FROM {} JOIN files ON id = file WHERE key = ?1"
    rows = database.execute(f"{select.format('properties')} UNION ALL {select.format('fields')}", (key,))
    remembered = cache(passes)
    return {file for file, value, language in rows if remembered(value, language)}


def _dated(database: sqlite3.Connection, since: date, until: date) -> set[int]:
    """The files that are dated in a period. One with no date counts as of the day on which it was last changed."""
    dated = f"SELECT id >> {PASSAGE_BITS} FROM passages WHERE day BETWEEN ? AND ?"
    days = (max(since, date(1971, 1, 1)), min(until, date(2200, 1, 1)) + timedelta(days=1))
    changed = [int(datetime.combine(min(day, date(2200, 1, 2)), time()).timestamp()) * 10**9 for day in days]
    rows = database.execute(
        f"SELECT id FROM files WHERE modified >= ? AND modified < ? AND id NOT IN ({dated}) UNION {dated}",
        (*changed, 1, date.max.toordinal(), since.toordinal(), until.toordinal()),
    )
    return {file for (file,) in rows}


def _may_hold(database: sqlite3.Connection, phrase: str) -> set[int]:
    """The files that have either half of a phrase. It may run over the end of a passage, but one half then does not."""
    words, halves = phrase.split(), set()
    for (language,) in database.execute("SELECT name FROM languages").fetchall():
        for half in filter(None, (words[: len(words) // 2], words[len(words) // 2 :])):
            unspaced = next(filter(is_unspaced, half), "")
            halves.add(pairs(unspaced)[0] if unspaced else analyzer(language).phrase(half))
    if not halves:
        return set()
    found = "SELECT rowid FROM passage_terms WHERE passage_terms MATCH ?"
    return {id >> PASSAGE_BITS for (id,) in database.execute(found, (" OR ".join(f'"{half}"' for half in halves),))}


def _holds(database: sqlite3.Connection, file: int, phrase: str) -> bool:
    (path,) = database.execute("SELECT path FROM files WHERE id = ?", (file,)).fetchone()
    rows = database.execute("SELECT heading, text FROM passages WHERE id BETWEEN ? AND ?", passage_ids(file))
    sections = (
        " ".join([heading, *(text for _, text in parts)]) for heading, parts in groupby(rows, lambda row: row[0])
    )
    return any(has_phrase(text, phrase) for text in (path.rpartition("/")[2], *sections))
