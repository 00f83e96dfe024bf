"""The commands that run workers."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

from loom.bus.item import Item
from loom.bus.queue import DONE, FAILED, Queue
from loom.cli.call import Call
from loom.cli.terminal import note_link
from loom.core.errors import LoomError
from loom.core.result import dim
from loom.core.wording import plural
from loom.features.builder.replies import question_in
from loom.operation.request import TERMINAL
from loom.operation.terminal import Terminal
from loom.vault.names import one_line
from loom.vault.scan import expect_several_scans
from loom.work import outbox
from loom.work.complaints import WAITING
from loom.work.steps import all_workers, enabled_workers, steps_for
from loom.work.worker import Worker

SHOW_MESSAGES_SECONDS = 2


def builder(call: Call) -> None:
    _run_role(call, "builder")


def tasks(call: Call) -> None:
    _run_role(call, "tasks")


def worker(call: Call) -> None:
    call.add("role", choices=all_workers(), metavar="NAME", help=", ".join(all_workers()))
    call.add("--supervised", action="store_true", help="stop when stdin closes")
    _run_role(call)


def tick(call: Call) -> None:
    from loom.health.logs import trim_logs

    call.parse()
    trim_logs()  # before the vault is opened, since it is a worker that cannot open it that fills its log
    work_once(call)


def up(call: Call) -> None:
    from loom.health.supervisor import supervise
    from loom.work.resident import stop_gracefully

    call.parse()
    call.vault.require_home()
    roles = enabled_workers(call.vault.settings)
    stop_gracefully()
    call.warn(f"running {', '.join(roles)} on {call.vault.root}. Ctrl-C stops them.")
    supervise(call.vault, roles, call.warn)


def home(call: Call) -> None:
    call.add("--here", action="store_true", help="make this machine the home; stop Loom on the old one first")
    if call.parse().here:
        call.vault.move_home_here()
    vault = call.vault
    shown = f"Home is {vault.home}, " + ("which is this machine." if vault.is_home else f"and this is {vault.machine}.")
    call.report({"home": vault.home, "machine": vault.machine}, shown)


def work_once(call: Call, *roles: str) -> None:
    expect_several_scans(call.vault)
    running = Worker(call.vault, steps_for(call.vault, *roles))
    if not call.as_json:
        running.on_finish = lambda queue, item: _tell_finished(call, queue, item)
    running.run_once()
    if running.blocked_by:
        raise running.blocked_by
    # The builder also applies approved proposals, but its counts are those of complaints.
    counted = [
        (state, count)
        for (queue, state), count in running.counts.items()
        if roles != ("builder",) or queue == "builder"
    ]
    totals = {
        wanted: sum(count for state, count in counted if state == wanted)
        for wanted in (DONE, WAITING, FAILED, "retried")
    }
    for notice in running.notices:
        call.warn(notice)
    parts = [f"{count} {state}" for state, count in totals.items() if count]
    parts += [f"{plural(running.deferred, 'item')} left for a model"] * bool(running.deferred)
    shown = f"{', '.join(parts)}." if parts else "" if running.counts else "Nothing to do."
    call.report({**totals, "deferred": running.deferred, "notices": list(running.notices)}, shown)


def show_messages(call: Terminal) -> None:
    """Print what Loom has sent to the terminal since it last showed any."""
    for message in outbox.take_unread(call.vault, TERMINAL):
        call.say(f"{dim(message.time)} {message.text}")


def _run_role(call: Call, role: str = "") -> None:
    call.add("--watch", action="store_true", help="keep running, and take up work as it arrives")
    args = call.parse()
    role = role or args.role
    if role == "tasks" and sys.stdout.isatty() and not call.as_json:
        threading.Thread(target=_keep_showing_messages, args=[call], daemon=True).start()
    if args.watch:
        from loom.work.resident import watch

        if getattr(args, "supervised", False):
            threading.Thread(target=_stop_with_parent, daemon=True).start()
        watch(
            call, role, lambda queue, item: _tell_finished(call, queue, item), greet=not getattr(args, "supervised", 0)
        )
    else:
        work_once(call, role)


def _keep_showing_messages(call: Call) -> None:
    """The progress of a long job is no use once the job is over."""
    while True:
        time.sleep(SHOW_MESSAGES_SECONDS)
        with suppress(LoomError, OSError):  # the worker itself reports these
            show_messages(call)


def _stop_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _tell_finished(call: Call, queue: Queue, item: Item) -> None:
    id = note_link(call.vault, item.path, label=item.id)
    result = (item.state == DONE and item.note.get("outcome")) or item.state
    if queue.in_lanes and item.state != FAILED and not getattr(call.args, "watch", False):
        return  # a line for each chat message would bury the rest
    if queue.in_lanes or (not sys.stdout.isatty() and getattr(call.args, "watch", False)):
        call.say(f"{queue.name} {item.id} {result}")  # a service's log is no place for what the notes say
    elif item.state == WAITING and queue.name == "builder":
        call.say(f"{id}  asks you: {question_in(item)}\n" + dim(f'{" " * 12}loom answer {item.id} "your words"'))
    else:
        call.say(f"{id}  {result}: {one_line(item.note.get('title') or item.text)}")
        if sys.stdout.isatty():
            show_messages(call)
