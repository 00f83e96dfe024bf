"""Keep what was worked out through the gate, for as long as every fact that it rests on still holds.

Judging thousands of items takes seconds, and looking at their facts again takes milliseconds. So an answer is worked
out by a `NotingJudge`, which notes each thing that it asks of the disk or the index. Every later request asks those
things again before it uses anything that was kept.
"""

import os
import threading
from collections.abc import Callable, Collection, Hashable
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from loom.index.departures import Departure
from loom.index.index import Index
from loom.privacy.bookkeeping import Bookkeeping
from loom.privacy.gate import Gate
from loom.privacy.judge import Judge
from loom.privacy.standing import Standing
from loom.privacy.traces import TrashedUse, WordFinder
from loom.vault.layout import TRASH, USUAL
from loom.vault.names import has_text
from loom.vault.note import Note
from loom.vault.scan import settled_stamp

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
Question = Callable[..., object]  # it takes a judge first
Fact = tuple[Any, ...]  # a question, and its other arguments

# A standing is kept too, so an edit that leaves a note public costs one look at it, however many items name it.
# One that is earlier here never counts on a later one being kept, so notes that rest on each other make no ring.
KEPT_STANDINGS = (Judge.own, Judge.file, Judge.with_names)


class KeptAnswer(NamedTuple):
    value: Any
    rests_on: frozenset[Fact]


class KeptAnswers(Generic[K, V]):
    """The answers of one function, in one vault. A subject must stand for all that the function reads by itself."""

    def __init__(self, work_out: Callable[[Gate, K], V]) -> None:
        self._work_out, self._lock = work_out, threading.Lock()
        self._forget()

    def _forget(self) -> None:
        self._rules: object = None
        self._facts, self._answers = KeptFacts(), dict[K, KeptAnswer]()

    def of(self, gate: Gate, subjects: Collection[K]) -> list[V]:
        """Give the answer for each subject as it is now, and forget those of any other."""
        with self._lock:
            try:
                return self._current(gate, subjects)
            except BaseException:  # some facts may be newer than the answers that rest on them
                self._forget()
                raise

    def _current(self, gate: Gate, subjects: Collection[K]) -> list[V]:
        if (rules := _rules_of(gate)) != self._rules:
            self._forget()
            self._rules = rules
        changed, before, self._answers = self._facts.look_again(gate.judge), self._answers, {}
        for subject in subjects:
            answer = before.get(subject)
            if not answer or not changed.isdisjoint(answer.rests_on):
                judge = NotingJudge(gate.judge, self._facts, KEPT_STANDINGS)
                answer = KeptAnswer(self._work_out(gate.with_judge(judge), subject), frozenset(judge.asked))
            self._answers[subject] = answer
        if self._facts.have_grown:
            self._facts.keep_only({fact for answer in self._answers.values() for fact in answer.rests_on})
        return [answer.value for answer in self._answers.values()]


def _rules_of(gate: Gate) -> object:
    """Gather what every standing rests on: who asks, the settings, and where Loom's own folders are."""
    vault, caller = gate.vault, gate.caller
    places = [vault.layout[name] for name in USUAL], vault.layout.bookkeeping(), vault.private_folders
    asker = caller.sees_private, caller.first_hand_only, gate.judge.doubts_all
    return asker, places, dict(vault.settings.given), vault.redact.pattern.pattern


class KeptFacts:
    """What the disk and the index have said, and the standings that follow from that."""

    def __init__(self) -> None:
        self._values: dict[Fact, Any] = {}
        self._standings: dict[Fact, KeptAnswer] = {}
        self._marks: dict[Question, object] = {}
        self._needed = 0

    @property
    def have_grown(self) -> bool:
        """Whether it is worth finding out which facts are still needed."""
        return len(self._values) > self._needed * 1.2

    def value_of(self, judge: Judge, fact: Fact) -> Any:
        if fact[0] in KEPT_STANDINGS:
            if fact not in self._standings:
                noting = NotingJudge(judge, self, KEPT_STANDINGS[: KEPT_STANDINGS.index(fact[0])])
                self._standings[fact] = KeptAnswer(fact[0](noting, *fact[1:]), frozenset(noting.asked))
            return self._standings[fact].value
        if fact not in self._values:
            self._values[fact] = fact[0](judge, *fact[1:])
        return self._values[fact]

    def look_again(self, judge: Judge) -> set[Fact]:
        """Bring the facts up to date, and return those that have changed."""
        questions = {fact[0] for fact in self._values} & MARKS.keys()
        marks = {question: MARKS[question](judge) for question in questions}
        unchanged = {question for question, mark in marks.items() if mark == self._marks.get(question)}
        now = {fact: fact[0](judge, *fact[1:]) for fact in self._values if fact[0] not in unchanged}
        changed = {fact for fact, value in now.items() if value != self._values[fact]}
        self._values, self._marks = self._values | now, marks
        for question in KEPT_STANDINGS if changed else ():
            asked = ((fact, kept) for fact, kept in self._standings.items() if fact[0] is question)
            for fact, kept in [(fact, kept) for fact, kept in asked if not changed.isdisjoint(kept.rests_on)]:
                del self._standings[fact]
                if self.value_of(judge, fact) is not kept.value:
                    changed.add(fact)
        return changed

    def keep_only(self, needed: set[Fact]) -> None:
        for question in reversed(KEPT_STANDINGS):
            used = [kept for fact, kept in self._standings.items() if fact[0] is question and fact in needed]
            needed.update(*(kept.rests_on for kept in used))
        self._standings = {fact: kept for fact, kept in self._standings.items() if fact in needed}
        self._values = {fact: value for fact, value in self._values.items() if fact in needed}
        self._needed = len(self._values)


class NotingJudge(Judge):
    """A judge for one answer. All that it learns of the vault passes through `ask`."""

    def __init__(self, judge: Judge, facts: KeptFacts, kept: Collection[object]) -> None:
        super().__init__(judge.vault, doubts_all=judge.doubts_all, first_hand_only=judge.first_hand_only)
        self._judge, self._facts, self._kept = judge, facts, kept
        self._index, self.words = NotingIndex(self), NotingWordFinder(self)
        self.asked: set[Fact] = set()

    def ask(self, *fact: Any) -> Any:
        self.asked.add(fact)
        return self._facts.value_of(self._judge, fact)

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
        return bool(self.ask(Judge.exists, path))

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


def _may_be_copy_of(judge: Judge, path: str, gone: Departure) -> bool:
    return judge.index.may_be_copy_of(path, gone)


def _are_private(judge: Judge, words: str) -> bool:
    return judge.words.are_private(words)


# A question to the index need not be asked again while its mark is the same.
MARKS: dict[Question, Callable[[Judge], object]] = {
    **dict.fromkeys((_rows, _may_be_copy_of, _are_private, Judge.stands_in), _index_mark),
    Judge.departures_from: _departures_mark,
}
