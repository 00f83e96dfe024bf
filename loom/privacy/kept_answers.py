"""Keep what was worked out through the gate, for as long as every fact that it rests on still holds.

Judging thousands of items takes seconds, and looking at their facts again takes milliseconds. So an answer is worked
out by a `NotingJudge`, which notes each thing that it asks of the disk or the index. Every later request asks those
things again before it uses anything that was kept.
"""

import threading
from collections.abc import Callable, Collection, Hashable
from typing import Any, Generic, NamedTuple, TypeVar

from loom.privacy.gate import Gate
from loom.privacy.judge import Judge
from loom.privacy.noting import DERIVED, MARKS, Fact, NotingJudge, Question
from loom.vault.layout import USUAL

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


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
                judge = NotingJudge(gate.judge, self._facts.value_of, DERIVED)
                answer = KeptAnswer(self._work_out(gate.with_judge(judge), subject), frozenset(judge.asked))
            self._answers[subject] = answer
        self._facts.check_marks(gate.judge)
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
        self._derived: dict[Fact, KeptAnswer] = {}
        self._marks: dict[Question, object] = {}
        self._needed = 0

    @property
    def have_grown(self) -> bool:
        """Whether it is worth finding out which facts are still needed."""
        return len(self._values) > self._needed * 1.2

    def value_of(self, judge: Judge, fact: Fact) -> Any:
        if fact[0] in DERIVED:
            if fact not in self._derived:
                noting = NotingJudge(judge, self.value_of, DERIVED[: DERIVED.index(fact[0])])
                self._derived[fact] = KeptAnswer(fact[0](noting, *fact[1:]), frozenset(noting.asked))
            return self._derived[fact].value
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
        for question in DERIVED if changed else ():
            asked = ((fact, kept) for fact, kept in self._derived.items() if fact[0] is question)
            for fact, kept in [(fact, kept) for fact, kept in asked if not changed.isdisjoint(kept.rests_on)]:
                del self._derived[fact]
                if self.value_of(judge, fact) is not kept.value:
                    changed.add(fact)
        return changed

    def check_marks(self, judge: Judge) -> None:
        """Drop the marks if the index was updated while it was asked, since they would not stand for what it said."""
        if self._marks and judge.index.was_updated_since_opened:
            self._marks = {}

    def keep_only(self, needed: set[Fact]) -> None:
        for question in reversed(DERIVED):
            used = [kept for fact, kept in self._derived.items() if fact[0] is question and fact in needed]
            needed.update(*(kept.rests_on for kept in used))
        self._derived = {fact: kept for fact, kept in self._derived.items() if fact in needed}
        self._values = {fact: value for fact, value in self._values.items() if fact in needed}
        self._needed = len(self._values)
