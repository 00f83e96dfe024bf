"""Run the app on loopback, and work off the tasks that it queues."""

import errno
import gc
import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from loom.bus.queue import WORKING
from loom.core import registry
from loom.core.caller import Caller
from loom.core.errors import LoomError, explain
from loom.doors.web.app import make_app
from loom.operation.request import PAGE
from loom.privacy.gate import Gate
from loom.vault.vault import Vault
from loom.work import decision_list, outbox
from loom.work.tasks import every_task, task_queue
from loom.work.web_server import HOST, Server, registered
from loom.work.worker import Worker

RESCAN_SECONDS, GRACE_SECONDS = 10, 5


def serve(
    open_vault: Callable[[], Vault], port: int, on_ready: Callable[[Server], None], warn: Callable[[str], None]
) -> None:
    vault, errands = open_vault(), Errands(open_vault, warn)
    app = make_app(open_vault, warn, errands.wake.set)
    config = uvicorn.Config(
        app,
        log_level="error",  # an address in an access log can hold a question or a note's name
        ws="none",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    with _listening(port) as listener:
        server = Server(os.getpid(), listener.getsockname()[1], vault.settings.read_only)
        with registered(vault, server):
            threading.Thread(target=errands.run, daemon=True).start()
            threading.Thread(target=_read_ahead, args=(vault,), daemon=True).start()
            on_ready(server)
            uvicorn.Server(config).run([listener])


def _read_ahead(vault: Vault) -> None:
    """Read and judge the proposals before the page asks for them. A request reports any trouble."""
    with suppress(LoomError, OSError), Gate(vault, Caller.remote_owner()) as gate:
        decision_list.every(gate)
    gc.collect()
    gc.freeze()  # or every few requests would wait for the collector to go through them all


def _listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = (
            "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({os.strerror(error.errno or 0)})"
        )
        raise LoomError(f"Port {port} {cause}. See `loom serve status`, or choose another with --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Errands:
    """Works off the tasks that the routes and the page queue. An item's lock decides between this and a worker."""

    def __init__(self, open_vault: Callable[[], Vault], warn: Callable[[str], None]) -> None:
        self.open_vault, self.warn, self.wake = open_vault, warn, threading.Event()
        self._worker: Worker | None = None

    def run(self) -> None:
        told = ""
        while True:
            self.wake.clear()
            try:
                self.work_off()
            except Exception as error:
                if told != (told := explain(error)):
                    self.warn(told)
            self.wake.wait(RESCAN_SECONDS)

    def work_off(self) -> None:
        vault = self.open_vault()
        queue = task_queue(vault)
        if vault.settings.read_only or not vault.is_home or not queue.entries(queue.ready, WORKING):
            return
        # The worker is kept while the settings last, since it knows how long to wait for the model.
        if not self._worker or self._worker.vault.settings.given != vault.settings.given:
            tasks = (task for each in registry.features() for task in (*each.tasks, *each.upkeep))
            kinds = {task.kind for task in tasks if task.in_server}
            duty = every_task(vault)._replace(
                takes=lambda item: item.note.get("kind").lower() in kinds or outbox.reply_to(item) == PAGE
            )
            self._worker = Worker(vault, [duty])
            self._worker.may_start = lambda: self.open_vault().settings.given == vault.settings.given
        self._worker.drain()
