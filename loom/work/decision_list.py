"""List the proposals of every kind and state that a caller may see.

A server keeps what it has read and judged, so that a list of thousands costs little more than a look at their files.
"""

import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from loom.bus.item import moment
from loom.bus.queue import DONE, FAILED, Queue
from loom.core.nested import strings_in
from loom.privacy.gate import Gate
from loom.privacy.kept_answers import KeptAnswers
from loom.vault.names import fold, id_anywhere_in
from loom.vault.scan import settled_stamp
from loom.work.decisions import Decision, kind_of, masked
from loom.work.proposals import DISMISSED, PENDING, Proposals, keeper_of
from loom.work.signal_times import seconds_of, time_in
from loom.work.tasks import task_queue

TABS = (PENDING, DONE, DISMISSED, FAILED)
UNREAD = object()  # in place of a stamp


class ListedDecision(NamedTuple):
    """A proposal that may be shown, with what a list is searched, filtered and sorted by."""

    decision: Decision  # masked
    tab: str
    type: str
    source: str
    when: str  # of its message or event, as `time_in` gives it
    when_seconds: float
    raised: float  # when it was filed, or last followed up
    confidence: float
    words: str  # masked and folded
    read: frozenset[str]  # the notes that it rests on


class DecisionList(NamedTuple):
    shown: list[ListedDecision]  # in no order
    withheld: set[str]  # the tabs that have others too


def every(gate: Gate) -> DecisionList:
    caller = gate.caller
    return _lister(gate.vault.root, caller.sees_private, caller.first_hand_only).every(gate)


@dataclass(frozen=True, eq=False, slots=True)
class _Stored:
    """One version of a proposal's file."""

    id: str
    decision: Decision  # from its own note alone
    rank: tuple[int, int, int]  # the highest is the newest of its copies
    task: str


_Subject = tuple[_Stored, tuple[object, ...]]  # with the stamps of its finished task


class _Lister:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stamps: dict[str, dict[str, object]] = {}  # by state, and then by file
        self._stored: dict[str, _Stored] = {}
        self._answers = KeptAnswers(_listed)

    def every(self, gate: Gate) -> DecisionList:
        with self._lock:
            newest = self._newest(Proposals(gate.vault).queue)
            stamps = _finished_tasks(task_queue(gate.vault), {each.task for each in newest} - {""})
            answers = self._answers.of(gate, [(each, stamps.get(each.task, ())) for each in newest])
        shown = [each for each in answers if not isinstance(each, str)]
        return DecisionList(shown, {each for each in answers if isinstance(each, str)})

    def _newest(self, queue: Queue) -> list[_Stored]:
        """Read the files that have changed, and keep one for each id."""
        for state in queue.states:
            stamps = {file: settled_stamp(file) for file in queue.files_in(state)}
            before = self._stamps.get(state, {})
            for file in before.keys() - stamps.keys():
                self._stored.pop(file, None)
            for file in [file for file, stamp in stamps.items() if before.get(file, UNREAD) != stamp]:
                if stored := _read(queue, file, state, self._stored.pop(file, None)):
                    self._stored[file] = stored
                else:
                    stamps[file] = UNREAD
            self._stamps[state] = stamps
        newest: dict[str, _Stored] = {}
        for stored in self._stored.values():
            if newest.setdefault(stored.id, stored) is not stored and stored.rank > newest[stored.id].rank:
                newest[stored.id] = stored
        return list(newest.values())


@lru_cache(maxsize=4)
def _lister(root: Path, sees_private: bool, first_hand_only: bool) -> _Lister:
    return _Lister()


def _read(queue: Queue, file: str, state: str, known: _Stored | None) -> _Stored | None:
    with suppress(OSError):
        if not (item := queue.read_file(file, state)):
            return None
        if known and (known.id, known.decision.item.note.data) == (item.id, item.note.data):
            return known
        decision, sections = kind_of(item).read(item), 0 if keeper_of(item) else len(item.sections)
        rank = decision.revision, sections, queue.states.index(state)
        return _Stored(item.id, decision, rank, item.note.get("task"))
    return None


def _finished_tasks(queue: Queue, ids: set[str]) -> dict[str, tuple[object, ...]]:
    found: dict[str, tuple[object, ...]] = {}
    for file in (file for state in (DONE, FAILED) for file in queue.files_in(state)) if ids else ():
        if (id := id_anywhere_in(file)) and id in ids:
            found[id] = (*found.get(id, ()), file, settled_stamp(file))
    return found


def _listed(gate: Gate, subject: _Subject) -> ListedDecision | str:
    """Describe a proposal for the list. Of one that is withheld, give only its tab."""
    stored, task_stamps = subject
    decision, item = stored.decision, stored.decision.item
    if task_stamps:
        with suppress(OSError):
            decision = kind_of(item).current(gate.vault, item)
    if not gate.shows_item(item.note):
        return _tab_of(decision)
    decision = masked(gate, decision)
    signal = decision.details.get("signal") or {}
    facts, times = signal.get("payload", {}), (item.note.get("created"), str(decision.details.get("followed_up")))
    texts = [decision.id, decision.title, decision.why, decision.suggestion, decision.shown, *strings_in(facts)]
    when = time_in(facts)
    return ListedDecision(
        decision,
        tab=_tab_of(decision),
        type=item.note.get("type"),
        source=str(signal.get("source", "")),
        when=when,
        when_seconds=seconds_of(when or times[0]),
        raised=max((time.timestamp() for time in map(moment, times) if time), default=0),
        confidence=decision.details.get("confidence") or 0,
        words=fold("\n".join(texts)),
        read=frozenset(gate.caller.read),
    )


def _tab_of(decision: Decision) -> str:
    """An approved card may need another yes. Any other proposal is decided by then."""
    if decision.status in TABS:
        return decision.status
    return PENDING if decision.can_change else DONE
