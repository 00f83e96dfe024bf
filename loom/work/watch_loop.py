"""Keep a worker running until it is told to stop."""

import math
import sys
import time
from collections.abc import Callable

from loom.bus.item import Item
from loom.bus.queue import Queue
from loom.core.errors import LoomError, Refused, explain
from loom.operation.terminal import Terminal
from loom.vault.watch import Watcher
from loom.work.process import stop_gracefully
from loom.work.running import as_watching
from loom.work.steps import listening, steps_for
from loom.work.worker import Chore, Duty, Worker, log_line

RESCAN_SECONDS = 10  # sync tools and network drives change files without any event
BURST_SECONDS = 0.05  # one save is several events
TURN_SECONDS = 2
REST_PER_CPU_SECOND = 25

OnFinish = Callable[[Queue, Item], None]


def watch(terminal: Terminal, name: str, on_finish: OnFinish | None = None, *, greet: bool = True) -> None:
    """Run a worker until a signal stops it. It starts afresh whenever the settings change."""
    stop_gracefully()
    terminal.vault.require_home()
    if greet and sys.stderr.isatty():
        terminal.warn(f"watching {terminal.vault.root}. Ctrl-C stops it.")
    while True:
        _watch_until_settings_change(terminal, name, on_finish or (lambda *done: terminal.say(log_line(*done))))
        _wait_for_settings(terminal)


def _watch_until_settings_change(terminal: Terminal, name: str, on_finish: OnFinish) -> None:
    vault, in_use = terminal.vault, terminal.settings
    worker = Worker(vault, steps_for(vault, name), in_use.settle_seconds)
    worker.on_finish = on_finish

    def is_unchanged() -> bool:
        try:
            fresh = terminal.fresh_settings()
        except (LoomError, OSError):
            return False
        return (fresh.given, fresh.secrets) == (in_use.given, in_use.secrets)

    with as_watching(vault, name), listening(vault, name, terminal.warn):
        work_while(worker, is_unchanged, terminal.warn)


def _wait_for_settings(terminal: Terminal) -> None:
    """Wait until the settings can be read, since the edit may be the one that makes a folder private."""
    told = ""
    while True:
        try:
            terminal.reload_settings()
            terminal.vault  # noqa: B018 - the folder must exist too
            return
        except (LoomError, OSError) as error:
            if told != (told := explain(error)):
                terminal.warn(f"{told} Work goes on once that is mended.")
            time.sleep(1)


class Paced:
    """A step that shares the worker with the others, and the processor with the other workers.

    With a backlog it gives way after a turn. Every write wakes every worker, so after a look that found nothing it
    rests in proportion to what the look cost: no time to speak of, unless its folders are very full.
    """

    def __init__(self, step: Duty | Chore, goes_on: Callable[[], bool]) -> None:
        self.step, self.goes_on = step, goes_on
        self.has_news = True
        self._last_cost = self._rests_until = 0.0
        self._due_at = math.inf

    def __call__(self, worker: Worker) -> None:
        if time.monotonic() >= self._rests_until:
            self._take_turn(worker)
        due_at = self._rests_until if self.has_news else max(self._rests_until, self._due_at)
        worker.due_in = min(worker.due_in, max(0, due_at - time.monotonic()))

    def _take_turn(self, worker: Worker) -> None:
        done, started, cpu, others_due_in = worker.counts.total(), time.monotonic(), time.thread_time(), worker.due_in

        def may_start() -> bool:
            return (worker.counts.total() == done or time.monotonic() - started < TURN_SECONDS) and self.goes_on()

        self.has_news, worker.may_start = False, may_start
        worker.due_in = worker.settles_in = math.inf
        worker.take(self.step)
        self._due_at = time.monotonic() + min(worker.due_in, worker.settles_in)
        worker.due_in = others_due_in
        # The lesser of two, since a first look also pays for imports.
        cost = time.thread_time() - cpu if worker.counts.total() == done else 0
        self._rests_until = time.monotonic() + min(RESCAN_SECONDS, min(cost, self._last_cost) * REST_PER_CPU_SECOND)
        self._last_cost = cost


def work_while(worker: Worker, goes_on: Callable[[], bool], tell: Callable[[str], None]) -> None:
    """Work whenever a file changes or a time comes, asking `goes_on` before each pass and each item.

    A notice is told once, however long its cause lasts.
    """
    worker.steps = steps = [Paced(step, goes_on) for step in worker.steps]
    told: set[str] = set()
    vault = worker.vault
    vault.require_home()

    def matters(path: str) -> bool:
        if vault.layout.is_bookkeeping(path) or any(vault.layout.holds(name, path) for name in ("home_note", "drop")):
            for step in steps:
                step.has_news = True
            return True
        return False

    with Watcher(vault, matters) as watcher:
        if watcher.problem:
            worker.notice(f"{watcher.problem}, so work may wait up to {RESCAN_SECONDS} seconds.")
        while goes_on():
            time.tzset()  # a laptop travels
            pause = BURST_SECONDS
            try:
                worker.drain()
            except Refused:
                raise  # home has moved
            except (OSError, LoomError) as error:  # a full disk or an unmounted drive may well come back
                worker.notice(explain(error))
                pause, worker.due_in = RESCAN_SECONDS, 0
            for notice in worker.notices:
                if notice not in told:
                    told.add(notice)
                    tell(notice)
            worker.notices.clear()
            if goes_on():
                watcher.wait(min(RESCAN_SECONDS, worker.due_in))
                time.sleep(pause)
