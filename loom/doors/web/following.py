"""Stream an operation that yields, and wake it only when something has changed."""

import time
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, suppress

import anyio
from anyio import to_thread

from loom.core import registry
from loom.core.feature import Hook
from loom.core.result import Json
from loom.doors.web.errors import Denied, server_event
from loom.doors.web.guard import Bearer
from loom.operation.request import Request
from loom.vault.vault import Vault
from loom.vault.watch import Watcher
from loom.work.running import running_workers

POLL_SECONDS, OUTSIDE_SECONDS = 0.3, 3
CHANGED = {"event": "changed"}  # it has no data, so a reader of events that has not asked for it passes over it
SHOWN_BOOKKEEPING = ("proposals", "builder_inbox", "history", "chats", "tasks")
REDRAWN = ("home_note", "logbook")  # workers write these after each event, which is told already

Batch = list[tuple[str, Json]]  # events, each with its name


async def followed(bearer: Bearer, request: Request, first: Batch, batches: Iterator[Batch]) -> AsyncIterator[Json]:
    """Send each batch. After a change of which the operation has nothing to tell, send `changed`."""

    def next_batch() -> Batch:
        request.vault = bearer.again().vault  # a folder may have been made private, or the token changed
        return next(batches)

    with ExitStack() as stack, suppress(Denied):
        lookout = await to_thread.run_sync(Lookout, bearer, stack)
        for name, data in first:
            yield server_event(name, data)
        has_changed = False  # the first look is for what came while the watch was set up
        while True:
            batch = await to_thread.run_sync(next_batch)
            for name, data in batch:
                yield server_event(name, data)
            if has_changed and not batch:
                yield CHANGED
            await lookout.next_change()
            has_changed = True


class Lookout:
    """Notices a change to the event log, a note, the settings or the workers, and reads no note to do so."""

    def __init__(self, bearer: Bearer, stack: ExitStack) -> None:
        """Watch the vault until the stack is closed."""
        self._bearer, vault = bearer, bearer.vault
        self._watcher = stack.enter_context(Watcher(vault, lambda path: _matters(vault, path)))
        self._log = vault.root / vault.layout["event_log"]
        self._log_size = self._size()
        self._outside, self._looked_outside_at = _outside_the_vault(vault), time.monotonic()

    async def next_change(self) -> None:
        while True:
            await anyio.sleep(POLL_SECONDS)
            signs = [self._has_log_grown(), self._watcher.wait(0)]
            if time.monotonic() > self._looked_outside_at + OUTSIDE_SECONDS:
                signs.append(await to_thread.run_sync(self._has_outside_changed))
            if any(signs):
                return

    def _has_log_grown(self) -> bool:
        """Look at the log itself, since a network drive may report no write."""
        earlier, self._log_size = self._log_size, self._size()
        return earlier != self._log_size

    def _size(self) -> int:
        with suppress(OSError):
            return self._log.stat().st_size
        return 0

    def _has_outside_changed(self) -> bool:
        earlier, self._outside = self._outside, _outside_the_vault(self._bearer.again().vault)
        self._looked_outside_at = time.monotonic()
        return earlier != self._outside


def _outside_the_vault(vault: Vault) -> object:
    """Gather what can change with no write to the vault. A tick that finds nothing changes none of it."""
    workers, hooks = running_workers(vault), registry.hooked(Hook.QUEUE_ALERTS, vault.settings)
    return vault.settings.given, workers, [alert.code for alerts in hooks for alert in alerts(vault, workers)]


def _matters(vault: Vault, path: str) -> bool:
    layout = vault.layout
    if "/." in f"/{path}" or any(layout.holds(name, path) for name in REDRAWN):
        return False
    return not layout.is_bookkeeping(path) or any(layout.holds(name, path) for name in SHOWN_BOOKKEEPING)
