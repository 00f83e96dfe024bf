"""Run the workers: once, watching, or all of them under a supervisor."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Annotated, Literal

from loom.agent import budget
from loom.bus.item import Item
from loom.bus.queue import DONE, FAILED, Queue
from loom.core.errors import LoomError
from loom.core.parameters import Arg
from loom.core.result import Result, dim, note_link
from loom.core.wording import plural
from loom.features.builder.rounds import question_in
from loom.operation.request import PAGE, TERMINAL, Request
from loom.operation.terminal import Terminal
from loom.run.logs import trim_logs
from loom.vault.names import one_line
from loom.vault.scan import expect_several_scans
from loom.vault.vault import Vault
from loom.work.complaints import WAITING
from loom.work.outbox import show_messages
from loom.work.process import stop_gracefully
from loom.work.steps import TASKS_WORKER, all_workers, enabled_workers, steps_for
from loom.work.worker import RETRIED, Worker, log_line, outcome_of

SHOW_MESSAGES_SECONDS = 2
BUILDER = "builder"  # the name of a worker, and of its queue

Watch = Annotated[bool, Arg("Keep running, and take up work as it arrives.")]


def tick(terminal: Terminal) -> Result:
    """Do all that is due, then exit."""
    trim_logs()  # before the vault is opened, since it is a worker that cannot open it that fills its log
    return _work_once(terminal, lists_items=not terminal.as_json)


def build(request: Request) -> Result:
    """Do all that is due."""
    if request.reply_to == PAGE:
        return Result({}, _close_gaps(request.vault))
    if request.reply_to != TERMINAL:  # a worker is answering this message, and must not start another
        return Result({}, "The workers do that by themselves, as soon as anything is due.")
    if budget.has_model(request.vault):
        request.say(dim("Working. Ctrl-C stops it, and nothing is lost."))
    return _work_once(request, lists_items=True)


def worker(
    terminal: Terminal,
    name: Literal[tuple(all_workers())],  # type: ignore[valid-type]
    *,
    watch: Watch = False,
    supervised: Annotated[bool, Arg("Stop when stdin closes.")] = False,
) -> Result | None:
    """Run one worker."""
    if name == TASKS_WORKER and sys.stdout.isatty() and not terminal.as_json:
        threading.Thread(target=_keep_showing_messages, args=[terminal], daemon=True).start()
    if not watch:
        return _work_once(terminal, name, lists_items=not terminal.as_json)
    from loom.work import watch_loop  # it loads the file watcher

    stop_gracefully()
    if supervised:
        threading.Thread(target=_stop_with_parent, daemon=True).start()
    watch_loop.watch(terminal, name, partial(_tell_while_watching, terminal), greet=not supervised)
    return None


def tasks(terminal: Terminal, *, watch: Watch = False) -> Result | None:
    """Work through the schedules and the queued tasks."""
    return worker(terminal, TASKS_WORKER, watch=watch)


def builder(terminal: Terminal, *, watch: Watch = False) -> Result | None:
    """Work through the complaints."""
    return worker(terminal, BUILDER, watch=watch)


def up(terminal: Terminal) -> None:
    """Run the workers in the foreground."""
    from loom.run.supervisor import supervise

    terminal.vault.require_home()
    names = enabled_workers(terminal.settings)
    stop_gracefully()
    terminal.warn(f"running {', '.join(names)} on {terminal.vault.root}. Ctrl-C stops them.")
    supervise(terminal.vault, names, terminal.warn)


def home(
    terminal: Terminal,
    *,
    here: Annotated[bool, Arg("Make this machine the home. Stop Loom on the old one first.")] = False,
) -> Result:
    """Show or move the machine that runs the workers."""
    vault = terminal.vault
    if here:
        vault.move_home_here()
    this_one = "which is this machine" if vault.is_home else f"and this is {vault.machine}"
    return Result({"home": vault.home, "machine": vault.machine}, f"Home is {vault.home}, {this_one}.")


def _close_gaps(vault: Vault) -> str:
    """Work through the gaps, and the questions that wait for them. The notices may name private notes, so none is told.

    This is no worker's pass, or the page would take it that a builder is running.
    """
    from loom.features.ask import questions
    from loom.features.builder import builder

    running = Worker(vault, [*builder.steps(vault), *questions.steps(vault)])
    running.run_once()
    if running.deferred:
        return "Some of the work waits for a model."
    if running.blocked_by or any(state in (FAILED, RETRIED) for _, state in running.counts):
        return "Some of the work could not be done. `loom builder` and `loom queue` say why."
    return "Loom has worked through the gaps."


def _work_once(request: Request, *names: str, lists_items: bool) -> Result:
    vault = request.vault
    expect_several_scans(vault)
    running, log_before = Worker(vault, steps_for(vault, *names)), _size_of_log(vault)
    if lists_items:
        running.on_finish = partial(_tell_in_one_pass, request)
    running.run_once()
    if running.blocked_by:
        raise running.blocked_by
    for notice in running.notices:
        request.warn(notice)
    totals = dict.fromkeys((DONE, WAITING, FAILED, RETRIED), 0)
    for (queue, state), count in running.counts.items():
        # The builder also applies approved proposals, but its counts are those of complaints.
        if state in totals and (names != (BUILDER,) or queue == BUILDER):
            totals[state] += count
    parts = [f"{count} {state}" for state, count in totals.items() if count]
    if running.deferred:
        parts.append(f"{plural(running.deferred, 'item')} left for a model")
    data = {**totals, "deferred": running.deferred, "notices": list(running.notices)}
    if parts:
        return Result(data, f"{', '.join(parts)}.")
    # A step may act on no item, as when it stores late words or undoes a change. That leaves a notice or an event.
    was_idle = not running.counts and not running.notices and _size_of_log(vault) == log_before
    return Result(data, "Nothing to do." if was_idle else "")


def _size_of_log(vault: Vault) -> int:
    with suppress(OSError):
        return (vault.root / vault.layout["event_log"]).stat().st_size
    return 0


def _tell_in_one_pass(request: Request, queue: Queue, item: Item) -> None:
    if not queue.in_lanes:
        _tell_in_full(request, queue, item)
    elif item.state == FAILED:  # a line for each chat message would bury the rest
        request.say(log_line(queue, item))


def _tell_while_watching(terminal: Terminal, queue: Queue, item: Item) -> None:
    if sys.stdout.isatty() and not queue.in_lanes:
        _tell_in_full(terminal, queue, item)
    else:
        terminal.say(log_line(queue, item))


def _tell_in_full(request: Request, queue: Queue, item: Item) -> None:
    id = note_link(item.path, item.id)
    if item.state == WAITING and queue.name == BUILDER:
        how = f"/answer {item.id} your words" if request.takes_slashes else f'loom answer {item.id} "your words"'
        request.say(f"{id}  asks you: {question_in(item)}\n" + dim(f"{'':12}{how}"))
        return
    request.say(f"{id}  {outcome_of(item)}: {one_line(item.note.get('title') or item.text)}")
    if sys.stdout.isatty():
        show_messages(request)


def _keep_showing_messages(terminal: Terminal) -> None:
    """Show messages as they come, since the progress of a long task is no use once it is over."""
    while True:
        time.sleep(SHOW_MESSAGES_SECONDS)
        with suppress(LoomError, OSError):  # the worker itself reports these
            show_messages(terminal)


def _stop_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
