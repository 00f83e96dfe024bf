"""The index as the owner sees it, private notes included. Anyone else looks through `PublicNotes`."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

from loom.errors import LoomError, ModelUnavailable, NotFound, UsageError
from loom.index import database, selection, update
from loom.index.freshness import current_scan
from loom.index.hits import Match
from loom.index.ranking import Ranking, Request, Within
from loom.index.terms import analyzer
from loom.vault import files, locks
from loom.vault.names import fold, has_text, is_note, name_key
from loom.vault.vault import Vault

if TYPE_CHECKING:
    from loom.index.vectors import Nearness
    from loom.vault.note import Note

T = TypeVar("T")


class Links(NamedTuple):
    resolved: list[str]
    broken: list[str]
    backlinks: list[str]


class Index:
    """Up to date from the moment it is made. Use it in a `with` block, on one thread."""

    def __init__(
        self,
        vault: Vault,
        *,
        staged: Mapping[str, bytes | None] | None = None,
        progress: update.Progress | None = None,
    ) -> None:
        """With `staged`, index the vault as it would be with those contents, in a copy that nobody else sees."""
        self.vault, self._staged, self._progress = vault, staged or {}, progress
        self._file = database.index_file(vault.cache_folder)
        self._database = sqlite3.connect(":memory:")
        self.vectors_file = database.vectors_file(vault)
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
            with self._lock():
                self._update(database.connect(self._file))
        except (OSError, sqlite3.Error) as error:
            if isinstance(error, sqlite3.Error) and database.is_damage(error):
                raise
            self._database.close()
            self._update(database.unsaved_copy(self._file))
            self.unsaved = database.failure(error, self._file)
            self.notice = f"{self.unsaved} Until then search is slower, and by keywords alone."
        if self._staged:
            shared, self._database = self._database, sqlite3.connect("")
            shared.backup(self._database)
            shared.close()
            update.stage(self._database, self.vault, self._scan, self._staged)

    def _lock(self) -> AbstractContextManager[bool]:
        return locks.hold(self._file.with_suffix(".lock"))

    def _update(self, opened: sqlite3.Connection) -> None:
        self._database, self._scan = opened, current_scan(self.vault)
        self.changed = update.update(opened, self.vault, self._scan, self._progress)

    def _healing(self, operation: Callable[[], T]) -> T:
        """Run an operation, and if the file turns out to be damaged, rebuild it and run it once more."""
        try:
            try:
                return operation()
            except sqlite3.Error as error:
                if not database.is_damage(error):
                    raise
            except (TypeError, ValueError, LookupError):
                pass  # damage that SQLite misses shows as rows that make no sense; a bug fails again below
            with self._lock():
                self._database.close()
                database.discard(self._file)
            if operation != self._open:
                self._open()
            return operation()
        except sqlite3.Error as error:
            raise database.failure(error, self._file) from error

    def _column(self, statement: str, *values: object) -> list[str]:
        return self._healing(lambda: [row[0] for row in self._database.execute(statement, values)])

    def search(
        self, query: str, limit: int = 10, *, private: bool = False, within: Within | None = None
    ) -> list[Match]:
        return self.ranked(Ranking.matches, query, limit, private=private, within=within)

    def ranked(
        self,
        look_at: Callable[[Ranking], T],
        query: str,
        limit: int = 10,
        *,
        private: bool = False,
        days: tuple[date | None, date | None] = (None, None),
        guess: bool = False,
        within: Within | None = None,
    ) -> T:
        """Rank the notes, and let `look_at` take from the ranking while it still holds."""
        if limit < 1:
            raise UsageError("The limit must be 1 or more.")

        def shown(path: str, marked_private: bool) -> bool:
            return private or not (marked_private or self.vault.in_private_folder(path))

        request = Request(query, limit, self.vault.now().date(), shown, *days, guess, within)
        nearness = self._nearness

        def in_one_snapshot() -> T:
            self._database.execute("SAVEPOINT search")  # another process may update the index between two reads
            try:
                return look_at(Ranking(self._database, request, nearness))
            finally:
                self._database.execute("RELEASE search")

        return self._healing(in_one_snapshot)

    @cached_property
    def _nearness(self) -> "Nearness | None":
        if self.vault.settings.embed == "off" or self.unsaved or not self.vectors_file.exists():
            return None
        from loom.index.vectors import nearness_in

        try:
            return nearness_in(self.vectors_file)
        except (ModelUnavailable, sqlite3.Error, ValueError, TypeError) as error:
            cause = error if isinstance(error, ModelUnavailable) else "The vectors are damaged"
            self.notice = f"{cause}, so search is by keywords alone. `loom index --embed` mends that."
            return None

    def contents(self) -> list[int]:
        """The key of each passage's vector."""
        distinct = "SELECT DISTINCT content FROM passages WHERE content IS NOT NULL"
        return self._healing(lambda: [key for (key,) in self._database.execute(distinct)])

    def texts_of(self, contents: Sequence[int]) -> dict[int, str]:
        texts = f"SELECT content, heading || '\n' || text FROM passages WHERE content IN ({database.marks(contents)})"
        return self._healing(lambda: dict(self._database.execute(texts, contents)))

    def notes(self) -> list[str]:
        """The paths of the Markdown notes that are searched."""
        return list(filter(is_note, self._column("SELECT path FROM files WHERE language IS NOT NULL ORDER BY path")))

    def why_unsearched(self, path: str) -> str | None:
        return self._scan.unsearched.get(path) or self.problems().get(path)

    @property
    def fingerprint(self) -> int:
        """It changes when any file does."""
        return self._scan.fingerprint

    def files(self) -> list[str]:
        """Every path that a link can resolve to, attachments included."""
        return self._column("SELECT path FROM files ORDER BY path")

    def having(self, key: str, value: str | None = None) -> list[str]:
        """The searched notes that have a property, or that value in it."""
        having = (
            "SELECT DISTINCT path FROM properties JOIN files ON id = file WHERE key = ? AND value = coalesce(?, value)"
        )
        return sorted(self._column(having, key, value and fold(value)))

    def select(self, folder: str, *clauses: selection.Clause) -> list[str]:
        """The notes under a folder that meet every clause, newest first."""
        return self._healing(lambda: selection.paths(self._database, [selection.under(folder), *clauses]))

    def outlines(self, paths: Sequence[str]) -> list[selection.Outline]:
        return self._healing(lambda: [found for path in paths if (found := selection.outline(self._database, path))])

    def properties_under(self, folder: str, keys: Sequence[str]) -> Mapping[str, dict[str, list[str]]]:
        """For each searched note under a folder, those of the keys that it has. The values are in lower case."""
        return self._healing(lambda: selection.properties(self._database, folder, list(keys)))

    def languages(self) -> list[str]:
        return self._column("SELECT name FROM languages")

    def titled(self, name: str) -> list[str]:
        """The notes with this title or alias, in any form of its words."""
        titled = "SELECT path FROM titles JOIN files ON id = file WHERE longest = ? AND terms = ?"
        forms = (analyzer(language).terms(name).split() for language in self.languages())
        found = (self._column(titled, max(words, key=len), " ".join(words)) for words in forms if words)
        return sorted({path for paths in found for path in paths})

    def with_looms_text(self) -> list[str]:
        derived = (
            f"SELECT path FROM files WHERE id IN (SELECT id >> {database.PASSAGE_BITS} FROM passages WHERE by_loom)"
        )
        return sorted(self._column(derived))

    def is_searched(self, path: str) -> bool:
        return bool(self._column("SELECT path FROM files WHERE path = ? AND language IS NOT NULL", path))

    def problems(self) -> dict[str, str]:
        found = "SELECT path, problem FROM files WHERE problem IS NOT NULL"
        return dict(sorted((self._healing(lambda: dict(self._database.execute(found))) | self._scan.problems).items()))

    def is_private(self, path: str) -> bool:
        marked = self._column("SELECT path FROM files WHERE path = ? AND private", path)
        return bool(marked) or self.vault.in_private_folder(path)

    def stands_for_private(self, path: str) -> bool:
        """For a path that was recorded earlier: if its note has gone, it may have been moved to a private folder."""
        moved_to = [] if (self.vault.root / path).exists() else self.named(name_key(path))
        return self.vault.is_private(path) or any(map(self.is_private, moved_to))

    def named(self, name_key: str) -> list[str]:
        name_key = name_key.encode(errors="replace").decode()  # a shell can pass bytes that are not text
        return self._column("SELECT path FROM files WHERE name = ?", name_key)

    def resolve(self, target: str, source: str = "") -> str | None:
        from loom.vault.links import resolve

        return resolve(target, source, self.named)

    def leads_to(self, target: str, source: str) -> list[str]:
        """A move outside Obsidian leaves a link behind, and the file is then known by its name."""
        path = self.resolve(target, source)
        return [path] if path else self.named(name_key(target))

    def find(self, name: str) -> str:
        """The path of a note that is given as a path, a name or a [[link]]."""
        from loom.vault.links import find_links

        name = name.strip().removeprefix(f"{self.vault.root}/")
        for target in (name, *(link.target for link in find_links(name))):
            if path := self.resolve(target):
                return path
        raise no_such_note(name)

    def read(self, path: str) -> "Note":
        if note := self.read_if_present(path):
            return note
        raise no_such_note(path)

    def read_if_present(self, path: str) -> "Note | None":
        from loom.vault.canvas import readable_note

        if not has_text(path):
            return None
        data = self._staged[path] if path in self._staged else files.read(self.vault.root / path)
        try:
            return None if data is None else readable_note(path, data)
        except ValueError:
            return None

    def links(self, path: str) -> Links:
        outgoing = "SELECT target FROM links JOIN files ON files.id = file WHERE path = ? ORDER BY links.rowid"
        found = {target: self.resolve(target, path) for target in self._column(outgoing, path)}
        incoming = "SELECT path, target FROM links JOIN files ON files.id = file WHERE links.name = ? AND path != ?"
        sources = self._healing(lambda: self._database.execute(incoming, (name_key(path), path)).fetchall())
        return Links(
            resolved=list(dict.fromkeys(filter(None, found.values()))),
            broken=[target for target, resolved in found.items() if not resolved],
            backlinks=sorted({source for source, target in sources if self.resolve(target, source) == path}),
        )

    def link_to(self, path: str, source: str) -> str:
        from loom.vault.links import link_to

        app = self.vault.obsidian().app
        style = app.get("newLinkFormat", "shortest")
        return link_to(path, source, self.named, style=style, as_markdown=bool(app.get("useMarkdownLinks")))


def no_such_note(name: str) -> NotFound:
    return NotFound(f"There is no note {name!r}. Search for it to get its path.")
