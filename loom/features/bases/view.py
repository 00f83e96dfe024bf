"""Run one view of a base: filter, sort, limit, group and sum up."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from loom.core.errors import LoomError, NotFound, Refused, UsageError
from loom.core.wording import plural
from loom.features.bases.definition import BaseDefinition, BaseOrder, BaseSource, BaseView
from loom.features.bases.expressions import Compiler, Evaluate, all_of, any_of
from loom.features.bases.files import BaseFile, BaseLink, VaultFiles
from loom.features.bases.limits import Effort, Mismatch
from loom.features.bases.scope import BaseScope
from loom.features.bases.summaries import SUMMARIES, Summarise
from loom.features.bases.times import date_at
from loom.features.bases.values import BaseValue, are_equal, as_text, is_empty, is_truthy, size_of, sort_key

if TYPE_CHECKING:
    from loom.privacy.gate import Gate

OUT_OF_RANGE = (OverflowError, ValueError, OSError)  # what Python raises for a date or a number beyond its own
MOST_PROBLEMS = 5
FILTERS = "The filter"
MASKED = "This base names a note that is withheld here, so it may have other rows in Obsidian."


class BaseRow(NamedTuple):
    path: str
    values: list[BaseValue]
    group: int  # its place among the groups


class BaseGroup(NamedTuple):
    key: BaseValue
    rows: list[BaseScope]


def this_scope(notes: "Gate", files: VaultFiles, this: BaseFile, effort: Effort) -> BaseScope:
    return BaseScope(files, this, date_at(notes.vault.now().timestamp()), effort)


@contextmanager
def naming_faults(title: str) -> Iterator[None]:
    """Say which base a fault is in, and turn what Python raises for an extreme one into an error."""
    try:
        yield
    except LoomError as error:
        kind = next((each for each in (NotFound, Refused) if isinstance(error, each)), UsageError)
        raise kind(f"{title}{': ' if title else ''}{str(error).rstrip('.')}.") from None
    except RecursionError:
        raise Refused(f"{title or 'The expression'} is nested too deeply.") from None
    except OUT_OF_RANGE:
        raise UsageError(f"{title or 'The expression'} makes a date or a number that is out of range.") from None


class ViewRun:
    """The rows of a view, in order. Cells are worked out only for the rows that are asked for."""

    def __init__(self, notes: "Gate", files: VaultFiles, source: BaseSource, effort: Effort) -> None:
        self._caller, self._effort = notes.caller, effort
        self.definition = BaseDefinition(notes, files, source)
        self.view: BaseView = self.definition.view(source.view)
        self._this = this_scope(notes, files, source.this, effort)
        self._compiler = Compiler(self._this, self.definition.formulas)
        self._failed: dict[tuple[str, str], set[str]] = defaultdict(set)  # the paths, by place and cause
        orders = [*self.view.sort, *filter(None, [self.view.group])]
        ids = [*self.view.columns, *self.view.summaries, *(each.property for each in orders)]
        self._properties = {id: self._guarded(id, self._compiler.property(id)) for id in ids}
        self._summaries = {id: self._summary(name) for id, name in self.view.summaries.items()}
        rows = self._matching(files)
        self.matched = len(rows)
        self.groups = self._grouped(self._sorted(rows)[: self.view.limit])
        self.total = sum(len(group.rows) for group in self.groups)

    def rows(self, offset: int, limit: int) -> Iterator[BaseRow]:
        """Yield a page of rows. Each counts as read once it is asked for, with the notes that its values came from."""
        every = [(at, row) for at, group in enumerate(self.groups) for row in group.rows]
        self._count_as_read([])
        for group, row in every[offset : offset + limit]:
            values = [self._properties[id](row) for id in self.view.columns]
            self._effort.allow(size_of(values))
            self._count_as_read([row])
            yield BaseRow(row.file.path, values, group)

    def summaries(self, group: BaseGroup | None = None) -> dict[str, BaseValue]:
        """Sum up each column that asks for it, over one group or over all."""
        rows = group.rows if group else [row for each in self.groups for row in each.rows]
        found = {id: summarise([*map(self._properties[id], rows)]) for id, summarise in self._summaries.items()}
        self._count_as_read(rows if found else [])
        return found

    def problems(self) -> list[str]:
        """Tell of the rows for which an expression has failed so far."""
        told = []
        for (place, cause), paths in list(self._failed.items())[:MOST_PROBLEMS]:
            self._caller.read.add(min(paths))
            outcome = "leaves out" if place == FILTERS else "is empty for"
            told.append(f"{place} {outcome} {plural(len(paths), 'file')}, such as {min(paths)}: {cause}.")
        if len(self._failed) > MOST_PROBLEMS:
            told.append(f"There are {len(self._failed) - MOST_PROBLEMS:,} more such causes.")
        return [*told, MASKED] if self.definition.is_masked else told

    def _count_as_read(self, rows: Sequence[BaseScope]) -> None:
        for scope in rows or [self._this]:
            self._caller.read.update(file.path for file in (scope.file, *scope.reached))

    def _guarded(self, place: str, evaluate: Evaluate) -> Evaluate:
        """Let one note with a value of the wrong type fail alone."""

        def guarded(row: BaseScope) -> BaseValue:
            self._effort.seconds_left()
            try:
                return evaluate(row)
            except Mismatch as error:
                self._failed[place, str(error)].add(row.file.path)
            except OUT_OF_RANGE:
                self._failed[place, "A date or a number is out of range"].add(row.file.path)
            return None

        return guarded

    def _filter(self, entry: Any) -> Evaluate:
        if isinstance(entry, str):
            return self._compiler.compile(entry, f"the filter `{entry[:100]}`")
        if isinstance(entry, list):
            return all_of([*map(self._filter, entry)])
        if unknown := entry.keys() - {"and", "or", "not"}:
            raise UsageError(
                f"Filters join with and, or and not. If `{min(unknown)[:80]}: …` is one, put it in quotes."
            )
        return all_of([self._joined(word, entries) for word, entries in entry.items() if entries])

    def _joined(self, word: str, entries: Any) -> Evaluate:
        tests = [*map(self._filter, entries if isinstance(entries, list) else [entries])]
        if word == "and":
            return all_of(tests)
        some = any_of([self._guarded(FILTERS, test) for test in tests] if word == "or" else tests)
        return some if word == "or" else lambda row: not some(row)

    def _matching(self, files: VaultFiles) -> list[BaseScope]:
        passes = self._guarded(FILTERS, self._filter(self.view.filters))
        rows = [row for row in map(self._this.of, files) if is_truthy(passes(row))]
        for paths in self._failed.values():
            paths.difference_update(row.file.path for row in rows)  # another of an `or` let them in
        self._failed = defaultdict(set, {cause: paths for cause, paths in self._failed.items() if paths})
        if self._failed and not rows:
            raise UsageError(self.problems()[0])
        return rows

    def _sorted(self, rows: list[BaseScope]) -> list[BaseScope]:
        rows.sort(key=lambda row: (sort_key(row.file.name), row.file.path))
        for order in reversed(self.view.sort):
            rows = _in_order([(self._properties[order.property](row), row) for row in rows], order)
        return rows

    def _grouped(self, rows: list[BaseScope]) -> list[BaseGroup]:
        if not (order := self.view.group):
            return [BaseGroup(None, rows)]
        groups: dict[Hashable, BaseGroup] = {}
        for row in rows:
            key = self._properties[order.property](row)
            groups.setdefault(_group_identity(key), BaseGroup(None if is_empty(key) else key, [])).rows.append(row)
        if self.view.group_order is None:
            return _in_order([(group.key, group) for group in groups.values()], order)
        listed: list[BaseGroup] = []
        for name in self.view.group_order:
            self._effort.seconds_left()
            named = [id for id, (key, _) in groups.items() if as_text(key) == name or are_equal(key, name)]
            listed += map(groups.pop, named)
        return listed

    def _summary(self, name: str) -> Summarise:
        if name not in self.definition.summaries:
            if name.lower() not in SUMMARIES:
                raise UsageError(f'Cannot find summary "{name}"')
            return SUMMARIES[name.lower()]
        evaluate = self._compiler.compile(self.definition.summaries[name], f'the summary "{name}"', ["values"])

        def summarise(column: list[BaseValue]) -> BaseValue:
            self._this.variables["values"] = column
            return self._guarded(f'The summary "{name}"', evaluate)(self._this)

        return summarise

    def heading(self, id: str) -> str:
        return self.view.columns.get(id) or id.removeprefix("note.")


def _in_order(valued: list[tuple[BaseValue, Any]], order: BaseOrder) -> list[Any]:
    """Sort things by their values, with those that have none last. An unset checkbox counts as not ticked."""
    if any(isinstance(value, bool) for value, _ in valued):
        valued = [(False if value is None else value, thing) for value, thing in valued]
    filled = [pair for pair in valued if not is_empty(pair[0])]
    filled.sort(key=lambda pair: sort_key(pair[0]), reverse=order.is_descending)
    return [thing for _, thing in filled] + [thing for value, thing in valued if is_empty(value)]


def _group_identity(key: BaseValue) -> Hashable:
    if isinstance(key, list) and key:
        return _group_identity(key[0]) if len(key) == 1 else tuple(map(_group_identity, key))
    if is_empty(key):
        return None
    return key.identity if isinstance(key, BaseLink) else as_text(key)
