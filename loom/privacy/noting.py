"""A judge that notes each thing it asks of the disk or the index, so that the same can be asked again later."""

import os
from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path
from typing import Any

from loom.index.departures import Departure
from loom.index.index import Index
from loom.privacy.bookkeeping import Bookkeeping
from loom.privacy.judge import Judge
from loom.privacy.standing import Standing
from loom.privacy.traces import TrashedUse, WordFinder
from loom.vault.layout import TRASH
from loom.vault.names import has_text
from loom.vault.note import Note
from loom.vault.scan import settled_stamp

Question = Callable[..., object]  # it takes a judge first
Fact = tuple[Any, ...]  # a question, and its other arguments


class NotingJudge(Judge):
    """A judge for one answer. All that it learns of the vault passes through `ask`.

    It is for items and for masking. Events and the screening of a whole vault look at the disk in other ways.
    """

    def __init__(self, judge: Judge, value_of: Callable[[Judge, Fact], Any], kept: Collection[Question]) -> None:
        super().__init__(judge.vault, doubts_all=judge.doubts_all, first_hand_only=judge.first_hand_only)
        self._judge, self._value_of, self._kept = judge, value_of, kept
        self._index, self.words = NotingIndex(self), NotingWordFinder(self)
        self.asked: set[Fact] = set()

    def ask(self, *fact: Any) -> Any:
        self.asked.add(fact)
        return self._value_of(self._judge, fact)

    def own(self, path: str) -> Standing:
        return Standing(self.ask(Judge.own, path)) if Judge.own in self._kept else super().own(path)

    def file(self, path: str) -> Standing:
        return Standing(self.ask(Judge.file, path)) if Judge.file in self._kept else super().file(path)

    def with_names(self, path: str) -> Standing:
        is_kept = Judge.with_names in self._kept
        return Standing(self.ask(Judge.with_names, path)) if is_kept else super().with_names(path)

    def _file(self, path: str, judge_note: Callable[[Note], Standing]) -> Standing:
        self.ask(_stamp, path)
        if not has_text(path):  # it is judged by the times and sizes of other files too
            self.ask(_index_mark)
        return super()._file(path, judge_note)

    def _placed(self, path: str) -> Standing:
        self.ask(_stamp, path)
        self.ask(_real_path, os.path.dirname(path))
        return super()._placed(path)

    def read(self, path: str) -> Note | None:
        self.ask(_stamp, path)
        try:
            return super().read(path)
        except OSError:  # the trouble may pass with no change to the file
            self.ask(_never_the_same)
            raise

    def exists(self, path: str) -> bool:
        return bool(self.ask(_exists, path))

    def departures_from(self, path: str) -> list[Departure]:
        return list(self.ask(Judge.departures_from, path))

    def stands_in(self, path: str) -> bool:
        return bool(self.ask(Judge.stands_in, path))

    def trashed_as(self, path: str) -> list[Path]:
        self.ask(_stamp, os.path.dirname(f"{TRASH}/{path}"))
        found = super().trashed_as(path)
        for file in found:
            self.ask(_stamp, self.vault.relative(file))
        return found

    def read_trashed(self, file: Path) -> bytes:
        self.ask(_stamp, self.vault.relative(file))
        return super().read_trashed(file)

    @cached_property
    def trashed_uses(self) -> dict[str, list[TrashedUse]]:
        return dict(self.ask(_trashed_uses))

    @cached_property
    def bookkeeping(self) -> Bookkeeping:
        return NotingBookkeeping(self)


class NotingIndex(Index):
    """It has no database, so a method that does not go through `rows` fails, and cannot go unnoted."""

    def __init__(self, judge: NotingJudge) -> None:
        self.vault, self.staged, self._ask = judge.vault, {}, judge.ask

    def rows(self, statement: str, *values: object) -> list[Any]:
        return list(self._ask(_rows, statement, *values))

    def named(self, name_key: str) -> list[str]:
        return list(self._ask(_named, name_key))

    def may_be_copy_of(self, path: str, gone: Departure) -> bool:
        return bool(self._ask(_may_be_copy_of, path, gone))


class NotingBookkeeping(Bookkeeping):
    def __init__(self, judge: NotingJudge) -> None:
        super().__init__(judge)
        self._ask = judge.ask

    def paths_with_id(self, part: str, id: str) -> list[str]:
        return list(self._ask(_in_bookkeeping, Bookkeeping.paths_with_id, part, id))

    def tasks_named(self, key: str) -> list[str]:
        return list(self._ask(_in_bookkeeping, Bookkeeping.tasks_named, key))

    def is_retired(self, path: str) -> bool:
        return bool(self._ask(_in_bookkeeping, Bookkeeping.is_retired, path))


class NotingWordFinder(WordFinder):
    def __init__(self, judge: NotingJudge) -> None:
        super().__init__(judge)
        self._ask = judge.ask

    def are_private(self, words: str) -> bool:
        return bool(self._ask(_are_private, words))


def _stamp(judge: Judge, path: str) -> object:
    return settled_stamp(f"{judge.vault.root}/{path}")


def _exists(judge: NotingJudge, path: str) -> bool:
    # One that came after its stamp was taken could go again, and leave no sign.
    return judge.ask(_stamp, path) is not None and Judge.exists(judge, path)


def _never_the_same(judge: Judge) -> object:
    return object()


def _trashed_uses(judge: Judge) -> object:
    return judge.trashed_uses


def _real_path(judge: Judge, folder: str) -> str:
    return os.path.realpath(f"{judge.vault.root}/{folder}")


def _in_bookkeeping(judge: Judge, method: Callable[..., object], *arguments: str) -> object:
    return method(judge.bookkeeping, *arguments)


def _index_mark(judge: Judge) -> object:
    # An index that was made anew has the same notes, but has forgotten which ones left.
    return judge.index.contents_mark, _departures_mark(judge)


def _departures_mark(judge: Judge) -> object:
    return judge.index.departures_mark


def _rows(judge: Judge, statement: str, *values: object) -> list[Any]:
    return judge.index.rows(statement, *values)


def _named(judge: Judge, name_key: str) -> list[str]:
    return sorted(judge.index.named(name_key))


def _may_be_copy_of(judge: Judge, path: str, gone: Departure) -> bool:
    return judge.index.may_be_copy_of(path, gone)


def _are_private(judge: Judge, words: str) -> bool:
    return judge.words.are_private(words)


# These are worked out from other facts and kept too, so an edit that leaves a note public costs one look at it, however
# many items name it. Each uses only the kept ones before it, so notes that rest on each other make no ring.
DERIVED: tuple[Question, ...] = (_exists, Judge.own, Judge.file, Judge.with_names)

# A question to the index need not be asked again while its mark is the same.
MARKS: dict[Question, Callable[[Judge], object]] = {
    **dict.fromkeys((_rows, _may_be_copy_of, _are_private, Judge.stands_in), _index_mark),
    Judge.departures_from: _departures_mark,
    _named: lambda judge: judge.index.paths_mark,
}
