"""Find insights on the index. Only the notes that are returned are read."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import cached_property
from itertools import islice
from typing import Any

from loom.core.errors import NotFound, UsageError
from loom.features.memory.entities.queries import Entities
from loom.features.memory.insights.insight import (
    CHOICES,
    DEFAULTS,
    TYPES,
    HalfEdited,
    Insight,
    day_named,
    insights_folder,
    listed,
)
from loom.index import selection
from loom.index.query import terms_of
from loom.index.selection import Clause
from loom.index.terms import analyzer, language_of_text
from loom.privacy.gate import WITHHELD, Gate
from loom.vault.links import find_links
from loom.vault.lookup import only, typed_id, with_id
from loom.vault.names import fold, id_for, id_in, one_line, stem
from loom.vault.note import Note
from loom.vault.private_folders import outside_shelter

GivenDay = date | str | None
MOST_DAYS, MOST_NAMES = 100_000, 100
ALIKE = 0.4  # the share of the shorter title's words that the other has
ODD = selection.joined("OR", [selection.FAULTY, *(selection.having_other_than(*each) for each in CHOICES.items())])


class Insights:
    """The insights that a gate shows. The terminal's has the sheltered ones too."""

    def __init__(self, notes: Gate) -> None:
        self.notes, self.index, self.vault = notes, notes.index, notes.vault
        self.folder, self._sees_private = insights_folder(notes.vault), notes.caller.sees_private

    @cached_property
    def entities(self) -> Entities:
        return Entities(self.notes)

    def find(self, id: str) -> Insight:
        """Find an insight by its id, the start of that, its path or a link to it."""
        return self._parsed(self.note(id))

    def note(self, id: str) -> Note:
        """Find an insight's note, unmasked, even if it is half-edited."""
        self.notes.require_open()
        readings = (list(filter(None, map(self._read, paths))) for paths in self._meant_by(id.strip()))
        found: list[Note] = next(filter(None, readings), [])
        return only(found, id, "insight", "`loom insights list` shows the ids.", label=lambda note: note.path)

    def holds(self, path: str) -> bool:
        return outside_shelter(self.vault, path).startswith(f"{self.folder}/")

    def at(self, path: str) -> Insight | None:
        """Read the insight at a path, unless it is gone, half-edited or not to be shown."""
        with suppress(HalfEdited):
            return self._parsed(note) if (note := self._read(path)) else None
        return None

    def select(self, *, limit: int | None = None, **filters: Any) -> list[Insight]:
        """List the insights that pass the filters of `paths`, newest first."""
        return list(islice(self._shown(self.paths(**filters), **filters), limit))

    def listing(self, limit: int, **filters: Any) -> dict[str, Any]:
        """List insights in short.

        For the terminal this reads no note, and `more` is a count. For anyone else each note is read to judge what is
        private, so `more` only says whether there are any.
        """
        self.notes.require_open()
        if not self._sees_private:
            found = self.select(limit=limit + 1, **filters)
            rows = [{**each.in_short(), "description": one_line(each.description, 300)} for each in found[:limit]]
            more: bool | int = len(found) > limit
        else:
            paths = self.paths(**filters)
            rows, more = [*map(listed, self.index.outlines(paths[:limit]))], max(0, len(paths) - limit)
        problems = [{"path": path, "reason": reason} for path, reason in self.problems.items()]
        return {"insights": rows, "more": more, "problems": problems[:limit]}

    def paths(
        self,
        *,
        as_of: GivenDay = None,
        overlapping: tuple[GivenDay, GivenDay] | None = None,
        channel: str | None = "",
        days: int | None = None,
        keywords: str | Sequence[str] | None = "",
        type: str | None = "",
        person: str | Sequence[str] | None = "",
        subject: str = "",
        archived: bool | None = False,
    ) -> list[str]:
        """List the paths that pass the filters, private ones too.

        `overlapping` includes both its days, `person` is any of several names or paths, and `archived=None` means
        either.
        """
        clauses = [selection.SEARCHED, *self._in_time(as_of, overlapping, days)]
        clauses += [selection.having(*each) for each in (("channels", channel or ""), ("subject", subject)) if each[1]]
        if type and type not in TYPES:
            raise UsageError(f"{type[:40]!r} is not a type of insight. Use one of: {', '.join(TYPES)}.")
        if type == DEFAULTS["type"]:
            clauses.append(selection.negated(selection.having_other_than("type", [type])))
        elif type:
            clauses.append(selection.having("type", type))
        if person:
            clauses.append(selection.joined("OR", [selection.naming("people", name) for name in self._names(person)]))
        if keywords:
            clauses.append(selection.with_words(" ".join(_listed(keywords)), self.index.languages()))
        if archived is not None:
            clauses.append(
                selection.flagged("archived") if archived else selection.negated(selection.flagged("archived"))
            )
        return [path for path in self.index.select(self.folder, *clauses) if path not in self._odd]

    def similar_to(self, insight: Insight, limit: int = 5) -> list[Insight]:
        """List the current insights that a new one may contradict."""
        matches = self.notes.search(insight.title, 30, within=self.holds)
        found = (self.at(match.hit.path) for match in matches)
        languages = [language_of_text(f"{insight.title} {insight.description}")]
        own, today = set(terms_of(insight.title, languages)), self.vault.now().date()

        def is_alike(other: Insight) -> bool:
            theirs = set(terms_of(other.title[:500], languages))
            return len(own & theirs) >= max(1, ALIKE * min(len(own), len(theirs)))

        current = (each for each in found if each and each.holds_on(today) and not each.archived)
        return list(islice((each for each in current if each.path != insight.path and is_alike(each)), limit))

    @cached_property
    def problems(self) -> dict[str, str]:
        """Why each half-edited note is skipped, by its path."""
        found = {}
        for path in sorted(self._odd):
            try:
                if note := self._read(path):
                    Insight.of(note)
                if self._sees_private:
                    found[path] = self.index.why_unsearched(path) or "it cannot be read"
            except HalfEdited as fault:
                found[path] = fault.reason
        return found

    @cached_property
    def _odd(self) -> set[str]:
        return set(self.index.select(self.folder, ODD))

    def _in_time(
        self, as_of: GivenDay, overlapping: tuple[GivenDay, GivenDay] | None, days: int | None
    ) -> Iterator[Clause]:
        if day := day_named(self.vault, as_of):
            yield selection.valid_in(day, day)
        if overlapping and overlapping != (None, None):
            first = day_named(self.vault, overlapping[0]) or date.min
            last = day_named(self.vault, overlapping[1], last=True) or date.max
            if last < first:
                raise UsageError(f"The interval ends on {last}, before it starts on {first}. Swap the dates.")
            yield selection.valid_in(first, last)
        if days:
            yield selection.created_since(self.vault.now() - timedelta(days=min(days, MOST_DAYS)))

    def _names(self, person: str | Sequence[str]) -> list[str]:
        """Add the other names of each entity that is meant, since an insight may know it by any of them."""
        given = [next((link.target for link in find_links(name)), name.strip()) for name in _listed(person)]
        names = [stem(name) if name.endswith(".md") else name.rpartition("/")[2] for name in given]
        for entity in filter(None, map(self.entities.called, given)):
            others = (entity.name, *entity.aliases, *entity.addresses)
            names += [
                stem(entity.path),
                *(name for name in others[:MOST_NAMES] if self.entities.called(name) == entity),
            ]
        return list(dict.fromkeys(names))

    def _shown(self, paths: Sequence[str], person: Any = "", **filters: Any) -> Iterator[Insight]:
        names = self._names(person) if person else []
        for insight in filter(None, map(self.at, paths)):
            if self._sees_private or _fits_as_shown(insight, names, **filters):
                yield insight

    def _meant_by(self, id: str) -> Iterator[list[str]]:
        wanted, paths = typed_id(id), self.index.select(self.folder)
        yield [path for path in paths if path.endswith(f" ~{wanted}.md")]
        yield self.index.select(self.folder, selection.having("id", wanted)) if wanted else []
        with suppress(NotFound):
            yield [path for path in [self.index.find(id)] if self.holds(path)]
        yield with_id(paths, id, lambda path: id_in(path) or id_for("insight", path))

    def _read(self, path: str) -> Note | None:
        try:
            return self.notes.read_if_shown(path) if self._sees_private or self.index.is_searched(path) else None
        except OSError:  # the index names it among its problems
            return None

    def _parsed(self, note: Note) -> Insight:
        if self.notes.withheld_spans(note.text, note.path):
            return Insight.of(note, lambda text: self.notes.masked(text, note.path))
        return Insight.of(note)


def _listed(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _fits_as_shown(insight: Insight, names: list[str], keywords: Any = "", channel: Any = "", **_: object) -> bool:
    """Tell whether an insight still matches once masked. A match on withheld words would confirm a guess at them."""
    text = " ".join(str(value) for value in insight.as_json().values()) if keywords or names or channel else ""
    if WITHHELD not in text:
        return True
    language = language_of_text(text)
    wanted = terms_of(" ".join(_listed(keywords or "")), [language])
    return (
        set(analyzer(language).terms(text).split()).issuperset(wanted)
        and (not names or any(fold(name) in fold(" ".join(insight.people)) for name in names))
        and (not channel or fold(channel) in map(fold, insight.channels))
    )
