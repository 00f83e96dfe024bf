"""Open the index, keep it up to date, and answer from it.

It shows private notes too, so anyone but the owner looks through the privacy gate.
"""

import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property
from itertools import combinations
from pathlib import Path
from time import time_ns
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from loom.core.errors import LoomError, ModelUnavailable, NotFound, UsageError
from loom.index import database, selection, update
from loom.index.scores import Match
from loom.index.search import Ranking, Wanted, Within
from loom.index.terms import analyzer
from loom.vault import files
from loom.vault.cache import SUSPECT, is_trouble_outside
from loom.vault.names import fold, has_text, is_note, name_key
from loom.vault.private_folders import with_its_shelter
from loom.vault.scan import current_scan
from loom.vault.vault import Vault

# What parses notes and links is slow to import and a plain search needs none of it, so the methods import it.
if TYPE_CHECKING:
    from loom.index.departures import Departure
    from loom.index.meaning import Nearness, Vectors
    from loom.index.reranking import Rater
    from loom.vault.note import Note


T = TypeVar("T")
SHARE_JUDGED_FROM = 2000  # passages
BY_KEYWORDS = "{}, so search is by keywords alone. `loom index --embed` mends that."


class Links(NamedTuple):
    resolved: list[str]
    broken: list[str]
    backlinks: list[str]


class IndexedFile(NamedTuple):
    path: str
    is_marked_private: bool  # or it cannot be read
    is_searched: bool


class Use(NamedTuple):
    text: str
    note: str
    is_private: bool  # by its marks, and for a former use by its folder too
    ended: float | None


class Index:
    """The vault's index, up to date from the moment it is made. Use it in a `with` block, on one thread."""

    def __init__(
        self,
        vault: Vault,
        *,
        staged: Mapping[str, bytes | None] | None = None,
        progress: update.Progress | None = None,
    ) -> None:
        """Open the index. With `staged`, index the vault as it would be with those contents, in a copy of its own."""
        self.vault, self.staged, self._progress = vault, staged or {}, progress
        self._cache = database.index_cache(vault)
        self._database = sqlite3.connect(":memory:")
        self.changed = 0
        self.notice: str | None = None  # why search is slower than it should be, or by keywords alone
        self.unsaved: LoomError | None = None  # why this index is only in memory
        self._with_repair(self._open)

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
        self._data_version = opened.execute("PRAGMA data_version").fetchall()

    def _with_repair(self, operation: Callable[[], T]) -> T:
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
        return self._with_repair(lambda: self._database.execute(statement, values).fetchall())

    @property
    def vectors_file(self) -> Path:
        return database.vector_cache(self.vault).file

    def _column(self, statement: str, *values: object) -> list[str]:
        return [row[0] for row in self.rows(statement, *values)]

    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        private: bool = False,
        within: Within | None = None,
        rater: "Rater | None" = None,
    ) -> list[Match]:
        return self.ranked(Ranking.matches, query, limit, private=private, within=within, rater=rater)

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
        rater: "Rater | None" = None,
    ) -> T:
        """Rank the notes, and let `look_at` take from the ranking while it still holds."""
        if limit < 1:
            raise UsageError("The limit must be 1 or more.")

        def shown(path: str, marked_private: bool) -> bool:
            return private or not (marked_private or self.vault.in_private_folder(path))

        request = Wanted(query, limit, self.vault.now().date(), shown, *days, guess, within, rater)
        nearness = self._nearness

        def in_one_snapshot() -> T:
            self._database.execute("SAVEPOINT search")  # another process may update the index between two reads
            try:
                return look_at(Ranking(self._database, request, nearness))
            finally:
                self._database.execute("RELEASE search")

        return self._with_repair(in_one_snapshot)

    @cached_property
    def vectors(self) -> "Vectors | None":
        if self.vault.settings.embed == "off" or self.unsaved:
            return None
        if not self.vectors_file.exists():
            if database.earlier_vector_files(self.vault):
                self.notice = BY_KEYWORDS.format("The vectors are those of an earlier Loom")
            return None
        from loom.index.meaning import vectors_in  # it loads numpy

        return self._unless_faulty(lambda: vectors_in(self.vectors_file))

    @cached_property
    def _nearness(self) -> "Nearness | None":
        if not (vectors := self.vectors):
            return None
        from loom.index.meaning import nearness_in

        return self._unless_faulty(lambda: nearness_in(vectors))

    @property
    def embedded_share(self) -> float:
        """The share of the passages that a search can find by meaning, judged from a sample. With no embedder, 0."""
        if not (self.vectors and self._nearness):
            return 0
        return self.vectors.share_of([key for (key,) in self.rows(database.SAMPLE_OF_CONTENTS, SHARE_JUDGED_FROM)])

    def forget_vectors(self) -> None:
        """Let the next search see the vectors that were made since the last."""
        for name in ("vectors", "_nearness"):
            vars(self).pop(name, None)
        self.notice = None

    def _unless_faulty(self, load: Callable[[], T]) -> T | None:
        try:
            return load()
        except (ModelUnavailable, sqlite3.Error, ValueError, TypeError) as error:
            cause = error if isinstance(error, ModelUnavailable) else "The vectors are damaged"
            self.notice = BY_KEYWORDS.format(cause)
            return None

    def contents(self) -> list[int]:
        """List the distinct keys under which the passages' vectors are filed."""
        distinct = "SELECT DISTINCT content FROM passages WHERE content IS NOT NULL"
        return [key for (key,) in self.rows(distinct)]

    def sample_of_own_text(self, size: int) -> list[str]:
        """Give passages that Loom did not write. It is the same sample until one of them is edited."""
        own = "SELECT text FROM passages WHERE content NOT NULL AND by_loom < 0.5 GROUP BY content ORDER BY content"
        return self._column(f"{own} LIMIT ?", size)

    def texts_of(self, contents: Sequence[int]) -> dict[int, str]:
        texts = f"SELECT content, heading || '\n' || text FROM passages WHERE content IN ({database.marks(contents)})"
        return dict(self.rows(texts, *contents))

    def notes(self) -> list[str]:
        """The paths of the Markdown notes that are searched."""
        return list(filter(is_note, self._column("SELECT path FROM files WHERE language IS NOT NULL ORDER BY path")))

    def why_unsearched(self, path: str) -> str | None:
        return self._scan.unsearched.get(path) or self.problems().get(path)

    @property
    def fingerprint(self) -> int:
        """A number that changes when any file does."""
        return self._scan.fingerprint

    @property
    def contents_mark(self) -> object:
        """A value that is the same only while every note is. Just after an edit, stamps cannot vouch for that."""
        is_settled = self.rows("SELECT 1 FROM last_scan") and not self.staged
        return self.fingerprint if is_settled else time_ns()

    @property
    def paths_mark(self) -> object:
        """A value that is the same while no file comes, goes or moves."""
        return self._scan.files.keys()

    @property
    def was_updated_since_opened(self) -> bool:
        return bool(self.rows("PRAGMA data_version") != self._data_version)

    def files(self) -> list[str]:
        """Every path that a link can resolve to, attachments included."""
        return self._column("SELECT path FROM files ORDER BY path")

    def having(self, key: str, value: str | None = None) -> list[str]:
        """The searched notes that have a property, or that value in it."""
        having = (
            "SELECT DISTINCT path FROM properties JOIN files ON id = file WHERE key = ? AND value = coalesce(?, value)"
        )
        return sorted(self._column(having, key, value and fold(value)))

    def tags(self) -> list[tuple[str, str]]:
        """Each note with each of its tags, folded, in the order of the paths."""
        return self.rows("SELECT path, value FROM properties JOIN files ON id = file WHERE key = '#' ORDER BY path")

    def with_passage_having(self, words: Sequence[Sequence[str]], needed: int) -> list[str]:
        """Notes in which one passage has that many of the words, newest first. A word is given as its stems."""
        forms = ["({})".format(" OR ".join(f'"{stem}"' for stem in stems)) for stems in words]
        query = " OR ".join(f"({' AND '.join(some)})" for some in combinations(forms, needed))
        found = f"SELECT rowid >> {database.PASSAGE_BITS} FROM passage_terms WHERE passage_terms MATCH ? LIMIT 100"
        return self._column(f"SELECT path FROM files WHERE id IN ({found}) ORDER BY modified DESC", query)

    def with_text(self, term: str, text: str) -> list[str]:
        """Find the notes that have a text, in any case. Only passages with the term are looked at."""
        passages = "SELECT rowid FROM passage_terms WHERE passage_terms MATCH ?"
        found = f"SELECT id >> {database.PASSAGE_BITS} FROM passages WHERE id IN ({passages}) AND instr(lower(text), ?)"
        return self._column(f"SELECT path FROM files WHERE id IN ({found}) ORDER BY path", f'"{term}"', text.lower())

    def select(self, folder: str, *clauses: selection.Clause) -> list[str]:
        """The notes of a folder that meet every clause, newest first. Its sheltered notes count."""
        under = selection.under(with_its_shelter(self.vault, folder))
        return self._with_repair(lambda: selection.paths(self._database, [under, *clauses]))

    def outlines(self, paths: Sequence[str]) -> list[selection.Outline]:
        return self._with_repair(
            lambda: [found for path in paths if (found := selection.outline(self._database, path))]
        )

    def properties_under(self, folder: str, keys: Sequence[str]) -> Mapping[str, dict[str, list[str]]]:
        """For each searched note under a folder, those of the keys that it has. The values are in lower case."""
        folders = with_its_shelter(self.vault, folder)
        return self._with_repair(lambda: selection.properties(self._database, folders, list(keys)))

    def has_property(self, path: str, keys: Sequence[str]) -> bool:
        keyed = f"SELECT 1 FROM files JOIN properties ON file = id WHERE path = ? AND +key IN ({database.marks(keys)})"
        return bool(self.rows(keyed, path, *keys))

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

    def owners_text(self, path: str) -> str:
        """The passages of a note that have no words of Loom's."""
        first = f"(SELECT id FROM files WHERE path = ?1) << {database.PASSAGE_BITS}"
        within = f"id >= ({first}) AND id < ({first}) + {1 << database.PASSAGE_BITS}"
        return "\n".join(self._column(f"SELECT text FROM passages WHERE {within} AND NOT coalesce(by_loom, 0)", path))

    def is_searched(self, path: str) -> bool:
        return bool(self._column("SELECT path FROM files WHERE path = ? AND language IS NOT NULL", path))

    def problems(self) -> dict[str, str]:
        found = "SELECT path, problem FROM files WHERE problem IS NOT NULL"
        return dict(sorted((dict(self.rows(found)) | self._scan.problems).items()))

    def is_marked_private(self, path: str) -> bool:
        return bool(self._column("SELECT path FROM files WHERE path = ? AND private", _as_text(path)))

    def with_tasks_by(self, day: date) -> list[str]:
        """List the notes that have an open checkbox which is due or scheduled on that day or before.

        By `date.max`, that is every note that may have a checkbox of any kind.
        """
        return self._column(
            "SELECT DISTINCT path FROM task_days JOIN files ON id = file WHERE day <= ? ORDER BY path", day.toordinal()
        )

    def aliases(self) -> list[tuple[str, str]]:
        """Each alias, folded, with its note."""
        return self.rows("SELECT value, path FROM properties JOIN files ON id = file WHERE key IN ('aliases', 'alias')")

    def every_file(self) -> list[IndexedFile]:
        return [*map(IndexedFile._make, self.rows("SELECT path, private, language NOT NULL FROM files"))]

    def versions(self) -> dict[str, tuple[str, int]]:
        """Give the version of each searched note, and when it was modified, in nanoseconds."""
        notes = "SELECT path, version, modified FROM files WHERE language NOT NULL AND path LIKE '%.md'"
        return {path: (version, modified) for path, version, modified in self.rows(notes)}

    def mentioned(self) -> tuple[list[str], list[str]]:
        """List the names and the folders that notes mention."""
        folders = "SELECT DISTINCT folder FROM mentions WHERE folder != ''"
        return self._column("SELECT DISTINCT name FROM mentions"), self._column(folders)

    def mentioning(self, names: Iterable[str], folders: Iterable[str]) -> set[str]:
        """Find the notes that mention one of the names, or something in one of the folders."""
        found = "SELECT path FROM mentions JOIN files ON id = file WHERE"
        by_name = (self._column(f"{found} mentions.name = ?", name) for name in names)
        by_folder = (self._column(f"{found} folder = ? AND folder != ''", folder) for folder in folders)
        return set().union(*by_name, *by_folder)

    def former_use_keys(self) -> list[str]:
        return self._column("SELECT DISTINCT key FROM former_uses")

    def marked_private(self) -> list[str]:
        return self._column("SELECT path FROM files WHERE private")

    def changed_since(self, time: float) -> list[str]:
        """List the files that were written or renamed since that time."""
        return [path for path, (_, changed, _) in self._scan.files.items() if changed >= time * 1e9]

    def with_version(self, version: str) -> list[str]:
        return self._column("SELECT path FROM files WHERE version = ?", version)

    def departures(self, name_key: str | None = None) -> list["Departure"]:
        """List the files of that name, or of any, that have left their paths."""
        return self._departures("") if name_key is None else self._departures("WHERE name = ?", _as_text(name_key))

    @property
    def departures_mark(self) -> object:
        """A value that changes when the departures do. Their rows are only added and deleted."""
        return self.rows("SELECT count(*), max(id), max(at) FROM departures")

    def traced(self, path: str, since: float) -> str | None:
        """Follow a file through the moves that were seen. They come first, since a new note may have the old name."""
        followed, root = set[int](), self.vault.root
        while True:
            left = [each for each in self.departures(name_key(path)) if each.path == path and each.at >= since]
            first = min((each for each in left if each.id not in followed), key=lambda each: each.at, default=None)
            if not first or not first.went_to:
                return path if (root / path).is_file() else None
            if len({each.went_to for each in left if each.at == first.at}) > 1:
                return None
            followed.add(first.id)
            path, since = first.went_to, first.at

    def departures_to(self, path: str) -> list["Departure"]:
        return self._departures("WHERE went_to = ?", _as_text(path))

    def _departures(self, condition: str, *values: object) -> list["Departure"]:
        from loom.index.departures import COLUMNS, Departure  # a plain search has no use for it

        return [Departure(*row) for row in self.rows(f"SELECT {COLUMNS} FROM departures {condition}", *values)]

    def may_be_copy_of(self, path: str, gone: "Departure") -> bool:
        from loom.index.departures import may_be_copy_of

        return self._with_repair(lambda: may_be_copy_of(self._database, self.vault, path, gone.id))

    def paths_named_under(self, folder: str, key: str) -> list[str]:
        """The paths in a folder that a link leads to, or that stand in that property."""
        named = "SELECT value FROM properties WHERE key = ?1 AND value LIKE ?2"
        return self._column(f"{named} UNION SELECT target FROM links WHERE target LIKE ?2", key, f"{folder}/%")

    def uses(self) -> list[tuple[str, str]]:
        """List each note's path with the `key_of` of each file that it uses."""
        return self.rows("SELECT path, key FROM uses JOIN files ON id = file")

    def uses_of(self, path: str) -> list[Use]:
        """Where notes have, or had, words that end like this file's name."""
        from loom.vault.uses import key_of

        present = "SELECT text, path, private, NULL FROM uses JOIN files ON id = file WHERE key = ?1"
        former = "SELECT text, path, private, at FROM former_uses WHERE key = ?1"
        return [Use(*row) for row in self.rows(f"{present} UNION ALL {former}", key_of(_as_text(path)))]

    def forget_private_uses(self, until: float) -> None:
        """Drop the former uses by private notes up to a time, once the vault itself records them."""
        with self._database:
            self.rows("DELETE FROM former_uses WHERE private AND at <= ?", until)

    def named(self, name_key: str) -> list[str]:
        return self._column("SELECT path FROM files WHERE name = ?", _as_text(name_key))

    def resolve(self, target: str, source: str = "") -> str | None:
        from loom.vault.links import resolve

        return resolve(target, source, self.named)

    def leads_to(self, target: str, source: str) -> list[str]:
        """The files that a link may mean. After a move outside Obsidian, that is any file of its name."""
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
        from loom.vault.note import readable_note

        if not has_text(path):
            return None
        data = self.staged[path] if path in self.staged else files.read(self.vault.root / path)
        try:
            return None if data is None else readable_note(path, data)
        except ValueError:
            return None

    def links(self, path: str) -> Links:
        outgoing = "SELECT target FROM links JOIN files ON files.id = file WHERE path = ? ORDER BY links.rowid"
        found = {target: self.resolve(target, path) for target in self._column(outgoing, path)}
        incoming = "SELECT path, target FROM links JOIN files ON files.id = file WHERE links.name = ? AND path != ?"
        sources = self.rows(incoming, name_key(path), path)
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


def _as_text(name: str) -> str:
    return name.encode(errors="replace").decode()  # a shell can pass bytes that are not text


def no_such_note(name: str) -> NotFound:
    return NotFound(f"There is no note {name!r}. Search for it to get its path.")
