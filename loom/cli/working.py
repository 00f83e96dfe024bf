"""The commands that run workers."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

from loom import app
from loom.bus.item import Item
from loom.bus.queue import DONE, FAILED, Queue
from loom.cli.call import Call
from loom.cli.terminal import note_link
from loom.core.errors import LoomError, explain
from loom.core.result import dim
from loom.core.settings.values import CHAT_SERVICES
from loom.core.wording import plural
from loom.features.builder.replies import question_in
from loom.operation.request import TERMINAL
from loom.vault.names import one_line
from loom.vault.scan import expect_several_scans
from loom.work import outbox
from loom.work.complaints import WAITING
from loom.work.worker import Worker

SHOW_MESSAGES_SECONDS = 2
STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP)


def builder(call: Call) -> None:
    _run_role(call, "builder")


def tasks(call: Call) -> None:
    _run_role(call, "tasks")


def worker(call: Call) -> None:
    call.add("role", choices=app.ROLES, metavar="NAME", help=", ".join(app.ROLES))
    call.add("--supervised", action="store_true", help="stop when stdin closes")
    _run_role(call)


def tick(call: Call) -> None:
    from loom.health.logs import trim_logs

    call.parse()
    trim_logs()  # before the vault is opened, since it is a worker that cannot open it that fills its log
    work_once(call)


def up(call: Call) -> None:
    from loom.health.supervisor import supervise

    call.parse()
    call.vault.require_home()
    roles = app.enabled_roles(call.vault)
    _stop_gracefully()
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
    running = Worker(call.vault, app.steps_for(call.vault, *roles))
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


def show_messages(call: Call) -> None:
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
        watch(call, role)
    else:
        work_once(call, role)


def watch(call: Call, role: str) -> None:
    _stop_gracefully()
    call.vault.require_home()
    if getattr(call.args, "supervised", False):
        threading.Thread(target=_stop_with_parent, daemon=True).start()
    elif sys.stderr.isatty():
        call.warn(f"watching {call.vault.root}. Ctrl-C stops it.")
    while True:
        _watch_until_settings_change(call, role)
        _wait_for_settings(call)


def _watch_until_settings_change(call: Call, role: str) -> None:
    from loom.work.resident import work_while

    running = Worker(call.vault, app.steps_for(call.vault, role), call.settings.settle_seconds)
    running.on_finish = lambda queue, item: _tell_finished(call, queue, item)
    in_use = call.settings

    def is_unchanged() -> bool:
        try:
            fresh = call.fresh_settings()
        except (LoomError, OSError):
            return False
        return (fresh.given, fresh.secrets) == (in_use.given, in_use.secrets)

    if role not in CHAT_SERVICES:
        return work_while(running, is_unchanged, call.warn)
    from loom.features.chat.listener import listening

    with listening(call.vault, role, call.warn):
        return work_while(running, is_unchanged, call.warn)


def _wait_for_settings(call: Call) -> None:
    """No work is done on settings that cannot be read, since the edit may be the one that makes a folder private."""
    told = ""
    while True:
        try:
            call.reload_settings()
            call.vault  # noqa: B018 - the folder must exist too
            return
        except (LoomError, OSError) as error:
            if told != (told := explain(error)):
                call.warn(f"{told} Work goes on once that is mended.")
            time.sleep(1)


def _keep_showing_messages(call: Call) -> None:
    """The progress of a long job is no use once the job is over."""
    while True:
        time.sleep(SHOW_MESSAGES_SECONDS)
        with suppress(LoomError, OSError):  # the worker itself reports these
            show_messages(call)


def _stop_gracefully() -> None:
    for number in STOP_SIGNALS:  # for a resident, being told to stop is a success
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)


def _stop(*_: object) -> None:
    for number in STOP_SIGNALS:  # a second one would cut short the handing back
        signal.signal(number, lambda *_: None)
    sys.exit(0)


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
