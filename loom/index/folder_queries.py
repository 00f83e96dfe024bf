"""Query the notes inside or outside one folder, quickly even if it holds far more than all the rest.

The notes that are sheltered from a folder count as inside it.
"""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from loom.index.database import PASSAGE_BITS, marks
from loom.index.index import Index
from loom.index.terms import analyzer
from loom.index.validity import NO
from loom.vault.names import fold, name_key
from loom.vault.private_folders import with_its_shelter

INSIDE = "(+path >= ? AND +path < ? OR +path >= ? AND +path < ?)"  # with `_bounds`


class NamedInProperty(NamedTuple):
    path: str
    value: str
    type: str | None
    is_over: bool  # ended or archived


def properties_outside(index: Index, folder: str, keys: Sequence[str]) -> dict[str, dict[str, list[str]]]:
    """The searched notes outside a folder, each with its folded values under those keys."""
    select = (
        f"SELECT path, key, value FROM files LEFT JOIN properties ON file = id AND +key IN ({marks(keys)}) "
        "WHERE (path < ? OR path >= ?) AND (+path < ? OR +path >= ?) AND language IS NOT NULL"
    )
    found: dict[str, dict[str, list[str]]] = {}
    for path, key, value in index.rows(select, *keys, *_bounds(index, folder)):
        values = found.setdefault(path, {})
        if value:
            values.setdefault(key, []).append(value)
    return found


def mentions_outside(index: Index, folder: str, path: str, names: Sequence[str]) -> list[tuple[date, str]]:
    """The notes that may link to a file or hold one of its names, latest first: by their date, or else last edit."""
    phrases = {analyzer(language).terms(name).replace('"', " ") for language in index.languages() for name in names}
    query = " OR ".join(f'"{phrase}"' for phrase in phrases if phrase.strip()) or '""'
    select = (
        f"SELECT path, modified, (SELECT max(day) FROM passages WHERE passages.id BETWEEN files.id << {PASSAGE_BITS} "
        f"AND ((files.id + 1) << {PASSAGE_BITS}) - 1) FROM files WHERE id IN (SELECT file FROM links WHERE name = ? "
        f"UNION SELECT rowid >> {PASSAGE_BITS} FROM passage_terms WHERE passage_terms MATCH ?) "
        f"AND NOT {INSIDE} AND language IS NOT NULL"
    )
    rows = index.rows(select, name_key(path), query, *_bounds(index, folder))
    dated = ((date.fromordinal(day) if day else date.fromtimestamp(edited / 1e9), at) for at, edited, day in rows)
    return sorted(dated, reverse=True)


def links_inside(index: Index, folder: str, path: str) -> list[str]:
    """The notes in the folder that link to a file of that name, the last edited first."""
    select = (
        f"SELECT path FROM files WHERE id IN (SELECT file FROM links WHERE name = ?) AND {INSIDE} "
        "ORDER BY modified DESC"
    )
    return [source for (source,) in index.rows(select, name_key(path), *_bounds(index, folder))]


def naming_inside(index: Index, folder: str, key: str, names: Sequence[str], day: date) -> list[NamedInProperty]:
    """The notes in the folder with one of the names somewhere in that property, newest first."""
    own = "SELECT value FROM properties WHERE file = id AND +key ="
    holds = " OR ".join(["instr(named.value, ?)"] * len(names))
    select = (
        f"SELECT path, named.value, ({own} 'type'), ({own} 'archived'), valid_until <= ? "
        f"FROM properties AS named CROSS JOIN files ON id = file WHERE key = ? AND ({holds}) "
        f"AND {INSIDE} ORDER BY coalesce(created, modified / 1000000000) DESC, path"
    )
    rows = index.rows(select, day.toordinal(), key, *map(fold, names), *_bounds(index, folder))
    return [
        NamedInProperty(path, value, type, bool(ended) or archived not in (None, "", *NO))
        for path, value, type, archived, ended in rows
    ]


def _bounds(index: Index, folder: str) -> list[str]:
    return [each + end for each in with_its_shelter(index.vault, folder) for end in "/0"]  # `0` sorts just after `/`
