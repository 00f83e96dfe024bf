"""Remember the files that have left their paths, and where they went. A move is known by the contents."""

import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from loom.index.database import passage_ids
from loom.vault.likeness import is_like, line_keys, pair_keys
from loom.vault.names import has_text, name_key
from loom.vault.private_folders import CALLOUTS, PRIVATE_ATTACHMENTS
from loom.vault.vault import Vault

RECENT_SECONDS = 7 * 86400  # for how long a file that appears under another name may be one that left earlier
COMMON = 20  # a line that more files have is a template's, and leads to none of them
COLUMNS = "id, path, at, private, stranded, version, went_to, whole"


class Departure(NamedTuple):
    id: int
    path: str
    at: float  # when it was noticed, which is later than it happened
    was_private: bool
    is_stranded: bool  # it left a folder of LOOM_PRIVATE along with the whole folder, so not by the owner's choice
    version: str | None  # kept while it is not known where it went
    went_to: str | None
    is_whole: bool  # all of its text is there


class Contents(NamedTuple):
    """Enough of a file to know it again."""

    path: str
    version: str  # of an attachment, its time and size, which a move keeps
    lines: frozenset[int]
    is_private: bool = False
    uses: Collection[tuple[str, str]] = ()
    text: str = ""


def contents_of(database: sqlite3.Connection, vault: Vault, path: str) -> Contents:
    facts = "SELECT id, coalesce(version, modified || ' ' || size), private AND (language NOT NULL OR problem IS NULL)"
    file, version, is_marked = database.execute(f"{facts} FROM files WHERE path = ?", (path,)).fetchone()
    texts = database.execute("SELECT text FROM passages WHERE id BETWEEN ? AND ?", passage_ids(file))
    uses = database.execute("SELECT key, text FROM uses WHERE file = ?", (file,)).fetchall()
    text = "\n".join(text for (text,) in texts)
    lines = line_keys(text)
    return Contents(path, version, lines, bool(is_marked) or vault.in_private_folder(path), uses, text)


def may_be_copy_of(database: sqlite3.Connection, vault: Vault, path: str, id: int) -> bool:
    """Whether a file is like a private one that has gone. It may be, if either has no words to tell by."""
    gone = database.execute("SELECT version, pairs FROM departures WHERE id = ?", (id,)).fetchone()
    if not gone or not database.execute("SELECT 1 FROM files WHERE path = ?", (path,)).fetchone():
        return True
    copy, known = contents_of(database, vault, path), array("I", gone[1])
    if not has_text(path):
        return bool(copy.version.split()[-1] == gone[0].split()[-1])
    return not known or is_like(copy.text, known)


def note_departures(
    database: sqlite3.Connection,
    vault: Vault,
    before: list[Contents],
    added: list[str],
    is_there: Callable[[str], bool],
) -> None:
    """Record what an update showed. `before` are the files that it removed or changed, as they were."""
    now = vault.now().timestamp()
    waiting = database.execute(
        "SELECT id, path, version, lines, at > ? FROM departures WHERE went_to IS NULL", (now - RECENT_SECONDS,)
    )
    added = [path for path in added if f"/{CALLOUTS}/" not in path]  # it may be most of a note, which has not moved
    paths = set(added)
    earlier = [row[:4] for row in (waiting if added else ()) if row[4] or row[1] in paths]
    if not before and not earlier:
        return
    changed = [old.path for old in before if is_there(old.path)]
    arrivals = Arrivals([contents_of(database, vault, path) for path in (*added, *changed)])
    for id, path, version, lines in earlier:
        if found := arrivals.of(Contents(path, version, frozenset(array("I", lines)))):
            _settle(database, id, [each for each in found if each != (path, True)])  # one that is back has not left
            if all(is_whole for _, is_whole in found):
                database.execute("DELETE FROM former_uses WHERE departure = ?", (id,))
    for old in before:
        found = arrivals.of(old)
        if is_there(old.path):
            _keep_dropped_uses(database, old, arrivals.by_path[old.path], now)
            # A new note has taken the name, as the next "Untitled" does.
            is_replaced = all(path != old.path for path, _ in found)
            found = [each for each in found if is_replaced and each[0] in paths]
            if not found:
                continue
        _add(database, vault, old, found, now)


class Arrivals:
    """The files that are new or changed, to look among for one that has left."""

    def __init__(self, files: list[Contents]) -> None:
        self.by_path = {file.path: file for file in files}
        self._by_version: dict[str, list[str]] = defaultdict(list)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for file in files:
            self._by_version[file.version].append(file.path)
            self._by_name[name_key(file.path)].append(file.path)
        self._by_line: dict[int, list[str]] = defaultdict(list)

    def of(self, old: Contents) -> list[tuple[str, bool]]:
        """List the files that have at least half of an old file's lines, and whether each has them all."""
        namesakes = [old.path] if old.path in self.by_path else self._by_name.get(name_key(old.path), [])
        if same := self._by_version.get(old.version):
            named = [path for path in namesakes if self.by_path[path].version == old.version]
            return [(path, True) for path in named or same[:1]]
        for file in () if self._by_line else self.by_path.values():
            for line in file.lines:
                self._by_line[line].append(file.path)
        holders = (self._by_line.get(line, ()) for line in old.lines)
        likely = {path for paths in holders if len(paths) <= COMMON for path in paths}.union(namesakes)
        shared = {path: len(old.lines & self.by_path[path].lines) for path in sorted(likely)}
        most = max(shared.values(), default=0)
        best = [path for path, count in shared.items() if count == most > 0 and count * 2 >= len(old.lines)]
        if named := [path for path in namesakes if path in best]:  # a move rewrites links, and with them lines
            return [(path, True) for path in named]
        return [(path, most == len(old.lines)) for path in best[:5]]


def _add(database: sqlite3.Connection, vault: Vault, old: Contents, found: list[tuple[str, bool]], now: float) -> None:
    row = (old.path, name_key(old.path), now, old.is_private, _is_stranded(vault, old.path, found), old.version)
    pairs = pair_keys(old.text) if old.is_private and not found else ()  # by which a copy of it is known
    keys = (array("I", each).tobytes() for each in (old.lines, pairs))
    add = "INSERT INTO departures VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)"
    id = database.execute(add, (*row, *keys)).lastrowid or 0
    if found:
        _settle(database, id, found)
    if not found or not all(is_whole for _, is_whole in found):
        _keep_uses(database, old, old.uses, now, id)


def _settle(database: sqlite3.Connection, id: int, found: list[tuple[str, bool]]) -> None:
    copy = "INSERT INTO departures SELECT NULL, path, name, at, private, stranded, NULL, NULL, NULL, ?, ?"
    database.executemany(f"{copy} FROM departures WHERE id = ?", [(*each, id) for each in found])
    database.execute("DELETE FROM departures WHERE id = ?", (id,))


def _is_stranded(vault: Vault, path: str, found: list[tuple[str, bool]]) -> bool:
    """Whether a file left along with its whole private folder, which is missing or has moved.

    A plugin may soon make the old one anew.
    """
    for folder in vault.named_private_folders_of(path):
        moved_along = any(f"/{name_key(folder)}/" in f"/{went_to.casefold()}" for went_to, _ in found)
        if moved_along or folder in vault.missing_private_folders():
            return True
    return False


def _keep_dropped_uses(database: sqlite3.Connection, old: Contents, new: Contents, now: float) -> None:
    if old.is_private and new.is_private and not old.path.endswith(PRIVATE_ATTACHMENTS):
        kept = {key for key, _ in new.uses}
        _keep_uses(database, old, [use for use in old.uses if use[0] not in kept], now, None)


def _keep_uses(
    database: sqlite3.Connection, note: Contents, uses: Iterable[tuple[str, str]], now: float, departure: int | None
) -> None:
    rows = [(*use, note.path, note.is_private, now, departure) for use in uses]
    database.executemany("INSERT INTO former_uses VALUES (?, ?, ?, ?, ?, ?)", rows)
