"""When an item that could not be finished is tried again."""

import time
from datetime import timedelta

from loom.agent import budget, usage_limit
from loom.bus.item import Item
from loom.bus.queue import Queue
from loom.core.errors import ModelUnavailable, Unavailable
from loom.vault.vault import Vault

FIRST_BACKOFF_SECONDS = 30
LONGEST_OUTAGE_PAUSE_SECONDS = 60


def back_off(queue: Queue, item: Item, attempts: int, reason: str) -> None:
    not_before = queue.vault.now() + timedelta(seconds=FIRST_BACKOFF_SECONDS * 4 ** (attempts - 1))
    queue.update(item, {"attempts": attempts, "not_before": not_before.isoformat(timespec="seconds")})
    queue.move(item, queue.ready)
    queue.announce(item, queue.name, "item.retry", reason=reason)


def wait_out(queue: Queue, item: Item, error: Unavailable) -> float:
    """An outage costs no attempt. Returns the seconds until the next try."""
    outages = item.number("outages")
    seconds: float = min(error.retry_seconds, 86400) or min(2 ** min(outages, 10) / 2, LONGEST_OUTAGE_PAUSE_SECONDS)
    not_before = (queue.vault.now() + timedelta(seconds=seconds)).isoformat(timespec="milliseconds")
    queue.move(queue.update(item, {"outages": outages + 1, "not_before": not_before}), queue.ready)
    return seconds


class ModelWait:
    """A model that is down or out of budget is left alone for a while, and so are the items that found it so."""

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
        """Raises `ModelUnavailable` if a wait has to begin."""
        if self.is_on:
            return False
        allowance = budget.allowance(self.vault)
        usage_limit.check(self.vault)
        return bool(allowance)
