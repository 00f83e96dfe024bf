"""A message of the owner's that waits in a queue, and may be tried again after a crash."""

from collections.abc import Callable

from loom.bus.item import Item
from loom.bus.queue import Queue
from loom.core.caller import Caller
from loom.core.result import Result
from loom.operation.display import as_markdown
from loom.operation.request import Request
from loom.work import outbox

MOST_WARNINGS = 3


class QueuedRequest(Request):
    most_listed = 15
    shows_text = True
    can_wait = False

    def __init__(self, queue: Queue, item: Item) -> None:
        super().__init__(queue.vault, Caller.remote_owner(), reply_to=outbox.reply_to(item), key=item.id)
        self._queue, self.item = queue, item
        self.warnings: list[str] = []

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    def as_reply(self, result: Result) -> str:
        return as_markdown("\n\n".join(filter(None, [result.text(), *self.warnings[:MOST_WARNINGS]])), self)

    def settled(self, name: str, decide: Callable[[], str]) -> str:
        """Make a choice once, and store it before acting on it.

        After a crash, "the last change" would be another one.
        """
        name += self.key.removeprefix(self.item.id)  # a message may have several steps
        if not self.item.note.get(name) and (decided := decide()):
            self.item = self._queue.update(self.item, {name: decided})
        return self.item.note.get(name)
