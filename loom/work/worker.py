"""Take items from queues and run their handlers. Delivery is at least once, so a handler keys its effects."""

import errno
import math
import os
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

from loom.agent import budget, failures
from loom.bus import copies, performed
from loom.bus.item import Item, failure_section, moment, result_section
from loom.bus.queue import DONE, FAILED, FILED_BY_MONTH, FINISHED_AS, WORKING, Entry, Queue
from loom.changes import journal
from loom.core.errors import Conflict, LoomError, ModelUnavailable, Refused, Unavailable, UsageError, explain
from loom.vault import files
from loom.vault.vault import Vault

MAX_ATTEMPTS = 5
FIRST_BACKOFF_SECONDS = 30
LONGEST_OUTAGE_PAUSE_SECONDS = 60
ONE_SHOT_QUIET_SECONDS = 2
ONE_SHOT_PATIENCE_SECONDS = 5
TOLD_IN_EVENT = ("outcome", "complaint", "change", "proposal")  # these tie the events of one story together
RETRIED = "retried"  # counted like a state, for an item that went back to be tried again
STEPPED_ASIDE = "stepped_aside"  # the property of an item that no longer holds up its lane
DONE_BEFORE = "This was done before, so Loom did not do it again. The note is a copy, or came back from a backup."
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Outcome(NamedTuple):
    """The state that a handler leaves an item in, and what it adds to the item's note."""

    state: str = DONE
    properties: Mapping[str, Any] = {}
    text: str = ""
    is_kept: bool = True  # whether a finished item is worth a note and an event


class Duty(NamedTuple):
    """A step that takes the items of one queue, and runs a handler on each."""

    queue: Queue
    handle: Callable[[Item], Outcome]
    needs_model: Callable[[Item], bool] = lambda item: False
    on_failure: Callable[[Item, str], None] = lambda item, reason: None  # once it is given up on
    takes: Callable[[Item], bool] = lambda item: True  # the rest are another worker's
    once: Callable[[Item], bool] = lambda item: False  # whether a copy or a restored note must not be done again
    settle: Callable[[Queue, Sequence[Item]], list[str]] = copies.settle  # given the copies of one item


Chore = Callable[["Worker"], None]
"""A step that has no queue. It looks for what the owner did in a note, or what the clock has made due."""


def finish(queue: Queue, item: Item, outcome: Outcome) -> Item:
    """Write the outcome into a claimed item and move it on."""
    if not outcome.is_kept:
        queue = replace(queue, keeps_done=False)
    if outcome.properties or outcome.text:
        item = queue.update(item, {"not_before": None, **outcome.properties, FINISHED_AS: outcome.state}, outcome.text)
    item = queue.move(item, outcome.state)
    facts = {"title": item.title}
    facts |= {key: item.note.get(key) for key in TOLD_IN_EVENT if item.note.get(key)}
    if queue.keeps_done or outcome.state == FAILED:
        queue.announce(item, queue.name, f"item.{outcome.state}", **facts)
    return item


class Worker:
    """Runs its steps in order, pass after pass, until a pass finds nothing to do."""

    def __init__(self, vault: Vault, steps: Sequence[Duty | Chore], quiet: float = ONE_SHOT_QUIET_SECONDS) -> None:
        self.vault, self.steps, self.quiet = vault, steps, quiet
        self.counts: Counter[tuple[str, str]] = Counter()  # by queue, and the state that items went to
        self.notices: dict[str, None] = {}  # in order, once each
        self._troubles: dict[str, str] = {}  # what held each item up, by its id
        self.on_finish: Callable[[Queue, Item], None] = lambda queue, item: None
        self.may_start: Callable[[], bool] = lambda: True  # asked before each item
        self.deferred = 0  # items that the last pass left for a model
        self.blocked_by: OSError | None = None  # why a whole queue could not be worked
        self.settles_in = math.inf
        self.due_in = math.inf
        self._item_due_in = math.inf
        self._model_wait = _ModelWait(vault)
        self._without_copies: dict[str, set[Path]] = {}  # by queue

    def run_once(self) -> None:
        """Do all that is due, with a short wait for a note that was just saved or an item that is nearly due."""
        self.drain()
        if self.settles_in < math.inf:
            time.sleep(self.settles_in)
            self.drain()
        patience: float = ONE_SHOT_PATIENCE_SECONDS
        while (patience := patience - self._item_due_in) >= 0:
            time.sleep(self._item_due_in)
            self.drain()

    def drain(self) -> None:
        self.vault.require_home()
        journal.recover(self.vault)
        while True:
            self.settles_in = self.due_in = self._item_due_in = math.inf
            self.deferred = 0
            before = self.counts.total()
            for step in self.steps:
                self.take(step)
            if self.counts.total() == before:
                return

    def take(self, step: Duty | Chore) -> None:
        if isinstance(step, Duty):
            self._work_through(step)
        else:
            step(self)

    def has_settled(self, entry: Entry, at_least: float = 0) -> bool:
        """Tell whether the owner has stopped typing in a note. If not, the worker looks again when they may have."""
        seconds = entry.seconds_to_settle(max(at_least, self.quiet))
        if seconds:
            self.settles_in = min(self.settles_in, seconds + 0.05)
        return not seconds

    def has_rested(self, path: str, seconds: float = 0) -> bool:
        """Tell the same of any note. It may need a longer pause than the usual one."""
        return self.has_settled(Entry("", "", self.vault.root / path, 0, True), seconds)

    def notice(self, message: str) -> None:
        self.notices[self.vault.redact(message)] = None

    def trouble_with(self, id: str) -> str:
        """Say what held one item up. Any door may show this, whereas the notices tell of other items, private too."""
        trouble = self._troubles.get(id) or (explain(self.blocked_by) if self.blocked_by else "")
        return self.vault.redact(trouble).replace(f"{self.vault.root}/", "")

    def _work_through(self, duty: Duty) -> None:
        if blocked := _read_only_folder(duty.queue):
            self.blocked_by = self.blocked_by or blocked
            self.notice(explain(blocked))
            return
        held_up: set[str] = set()
        doubled = self._settle_copies(duty)
        for entry in duty.queue.entries(WORKING, duty.queue.ready):
            lane = duty.queue.lane_of(entry)
            if entry.id in doubled:
                held_up.add(lane)
            if lane in held_up:
                continue
            if (is_gone := self._work_on(duty, entry)) is None:
                return
            if not is_gone:
                item = duty.queue.read(entry) if duty.queue.in_lanes else None
                if not (item and item.note.get(STEPPED_ASIDE)):
                    held_up.add(lane)

    def _settle_copies(self, duty: Duty) -> set[str]:
        """Leave one file for each item. Returns the ids that have to wait, because they still have several."""
        queue, waiting = duty.queue, set()
        unfinished = {entry.file for entry in queue.entries(*queue.open_states, FAILED)}
        # Looking means listing years of finished items, so it is done only when a file has arrived.
        doubled = queue.doubled() if unfinished - self._without_copies.get(queue.name, set()) else []
        for entries in doubled:
            waiting.add(id := entries[0].id)
            try:
                if all(self.has_settled(entry) for entry in entries if entry.dropped):
                    found = list(filter(None, map(queue.read, entries)))
                    for notice in duty.settle(queue, found) if found[1:] else ():
                        self.notice(notice)
                    waiting.remove(id)
            except Conflict:
                continue
            except OSError as error:
                self.notice(explain(error))
        self._without_copies[queue.name] = set() if doubled else unfinished
        return waiting

    def _work_on(self, duty: Duty, entry: Entry) -> bool | None:
        """Try one item. Returns whether it is out of the way, or None if no item may be started now."""
        queue = duty.queue
        ended = self.counts[queue.name, DONE] + self.counts[queue.name, FAILED]
        try:
            if self._can_start(duty, entry):
                if not self.may_start():
                    return None
                self.vault.require_home()  # home can move during a long pass
                with queue.claim(entry) as item:
                    if item and not item.is_due(self.vault.now()):  # another worker has just put it off
                        queue.move(item, queue.ready)
                    elif item:
                        self._attempt(duty, item, was_cut_off=entry.state == WORKING)
        except Conflict:
            pass  # the owner moved or edited it meanwhile, and the next pass sees it as it is
        except OSError as error:
            if error.errno in DISK_FULL:
                raise
            self._troubles[entry.id] = explain(error)
            self.notice(explain(error))  # one locked or offloaded note must not hold up the rest
        return self.counts[queue.name, DONE] + self.counts[queue.name, FAILED] > ended

    def _can_start(self, duty: Duty, entry: Entry) -> bool:
        item = duty.queue.read(entry) if not entry.dropped or self.has_settled(entry) else None
        if not item or not duty.takes(item):
            return False
        if not item.is_due(now := self.vault.now()):
            self._look_again_in(((moment(item.note.get("not_before")) or now) - now).total_seconds())
            return False
        # An item that was handed back stays put, or each move would wake a watching worker to try it again.
        handed_back = self._model_wait.holds(item)
        if entry.state == WORKING or not (handed_back or duty.needs_model(item)) or self._has_model():
            return True
        self.deferred += 1
        return False

    def _look_again_in(self, seconds: float) -> None:
        self._item_due_in = min(self._item_due_in, seconds + 0.05)
        self.due_in = min(self.due_in, self._item_due_in)

    def _has_model(self) -> bool:
        try:
            return self._model_wait.allows_a_run()
        except ModelUnavailable as error:
            self._model_wait.begin(error)
            self.notice(str(error))
            return False

    def _attempt(self, duty: Duty, item: Item, *, was_cut_off: bool) -> None:
        queue = duty.queue
        try:
            if len(item.note.data) > files.MAX_NOTE_BYTES:
                self.notice(f"{item.path} is larger than {files.MAX_NOTE_BYTES // 1_000_000} MB. Split it.")
                return self._finish(queue, item, Outcome(FAILED))
            if was_cut_off and item.note.get(FINISHED_AS) in queue.states:
                return self._finish(queue, item, Outcome(item.note.get(FINISHED_AS)))
            if was_cut_off and item.number("attempts") + 1 >= MAX_ATTEMPTS:
                raise LoomError("Its worker stopped each time that it worked on this item.")
            attempts = item.number("attempts")
            if was_cut_off:
                attempts += 1
            if was_cut_off or item.note.get(FINISHED_AS):
                item = queue.update(item, {"attempts": attempts or None, FINISHED_AS: None})
            self._finish(queue, item, self._handle(duty, item))
        except ModelUnavailable as error:
            self._model_wait.begin(error, item)
            self._troubles[item.id] = str(error)
            self.notice(str(error))
            self.deferred += 1
            queue.move(item, queue.ready)
        except Unavailable as error:
            self._look_again_in(_wait_out(queue, item, error))
            self._troubles[item.id] = str(error)
            self.notice(str(error))
        except Exception as error:
            self._retry_or_fail(duty, item, error)
        except BaseException:  # SIGTERM or Ctrl-C
            with suppress(LoomError, OSError):
                if not queue.current(item).note.get(FINISHED_AS):
                    queue.move(item, queue.ready)
            raise

    def _handle(self, duty: Duty, item: Item) -> Outcome:
        if not duty.once(item):
            return duty.handle(item)
        if performed.is_done(self.vault, item.id):
            return Outcome(text=result_section(DONE_BEFORE))
        outcome = duty.handle(item)
        if outcome.state == DONE:
            performed.mark_done(self.vault, item.id)
        return outcome

    def _retry_or_fail(self, duty: Duty, item: Item, error: Exception) -> None:
        queue, attempts, reason = duty.queue, item.number("attempts") + 1, explain(error)
        if queue.current(item).state != WORKING:
            return
        if not self.vault.is_home or (isinstance(error, OSError) and error.errno in DISK_FULL):
            queue.move(item, queue.ready)  # no fault of the item's, and every other one would fail too
            raise error
        self._troubles[item.id] = reason
        self.notice(f"{item.path}: {reason}")
        try:
            if attempts >= MAX_ATTEMPTS or isinstance(error, UsageError | Refused):
                with suppress(LoomError, OSError):  # the reason is kept in the note in any case
                    duty.on_failure(item, reason)
                self._finish(queue, item, failure(reason, attempts=attempts))
            else:
                _back_off(queue, item, attempts, reason)
                self.counts[queue.name, RETRIED] += 1
        except (Refused, PermissionError):  # the note itself cannot take the count or the reason
            self._finish(queue, item, Outcome(FAILED))

    def _finish(self, queue: Queue, item: Item, outcome: Outcome) -> None:
        item = finish(queue, item, outcome)
        self._without_copies.pop(queue.name, None)  # a file under its old name would now be a copy
        self.counts[queue.name, outcome.state] += 1
        self.on_finish(queue, item)


def _read_only_folder(queue: Queue) -> PermissionError | None:
    """Find a folder of the queue that cannot be written, before that costs an attempt or a model call."""
    for state in queue.states:
        folder = queue.state_folder(state)
        folder = folder / f"{queue.vault.now():%Y-%m}" if state in FILED_BY_MONTH else folder
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        if not os.access(nearest, os.W_OK) and any(map(queue.count, queue.open_states)):
            return PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(nearest))
    return None


def failure(reason: str, **properties: Any) -> Outcome:
    return Outcome(FAILED, properties, failure_section(reason))


def outcome_of(item: Item) -> str:
    """Say in a word what became of an item."""
    return (item.state == DONE and item.note.get("outcome")) or item.state


def log_line(queue: Queue, item: Item) -> str:
    """Say what became of an item without its words, since a service's log is no place for them."""
    return f"{queue.name} {item.id} {outcome_of(item)}"


def _back_off(queue: Queue, item: Item, attempts: int, reason: str) -> None:
    not_before = queue.vault.now() + timedelta(seconds=FIRST_BACKOFF_SECONDS * 4 ** (attempts - 1))
    queue.update(item, {"attempts": attempts, "not_before": not_before.isoformat(timespec="seconds")})
    queue.move(item, queue.ready)
    queue.announce(item, queue.name, "item.retry", reason=reason)


def outage_pause(earlier_failures: int, asked_for: float = 0) -> float:
    """Give the seconds to wait: what the service asked for, or else a time that doubles with each failure."""
    doubled: float = 2 ** min(earlier_failures, 10) / 2
    return min(asked_for, 86400) or min(doubled, LONGEST_OUTAGE_PAUSE_SECONDS)


def _wait_out(queue: Queue, item: Item, error: Unavailable) -> float:
    """Put an item off during an outage, which costs no attempt. Returns the seconds until the next try."""
    outages = item.number("outages")
    seconds = outage_pause(outages, error.retry_seconds)
    not_before = (queue.vault.now() + timedelta(seconds=seconds)).isoformat(timespec="milliseconds")
    queue.move(queue.update(item, {"outages": outages + 1, "not_before": not_before}), queue.ready)
    return seconds


class _ModelWait:
    """A pause in using a model that is down or out of budget, and in trying the items that found it so."""

    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self._until = 0.0
        self._handed_back: set[str] = set()

    @property
    def is_on(self) -> bool:
        return time.monotonic() < self._until

    def begin(self, error: ModelUnavailable, item: Item | None = None) -> None:
        if not self.is_on:
            self._handed_back.clear()
        if item:
            self._handed_back.add(item.id)
        # Capped, because the monotonic clock stands still while the machine sleeps.
        self._until = time.monotonic() + min(max(error.retry_seconds, 60), 600)

    def holds(self, item: Item) -> bool:
        return self.is_on and item.id in self._handed_back

    def allows_a_run(self) -> bool:
        """Tell whether a model may be used now. Raises `ModelUnavailable` if a wait has to begin."""
        if self.is_on:
            return False
        allowance = budget.allowance(self.vault)
        failures.check_limit(self.vault)
        return bool(allowance)
