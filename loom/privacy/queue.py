"""File a queue item in a private folder if it shows a private note."""

from contextlib import nullcontext
from dataclasses import dataclass

from loom.bus.queue import Queue
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault.note import Note


@dataclass(frozen=True)
class GuardedQueue(Queue):
    judge: Judge | None = None  # for filing many at once

    def belongs_in_private(self, note: Note) -> bool:
        with nullcontext(self.judge) if self.judge else Judge(self.vault) as judge:
            return judge.bookkeeping.item(note) is PRIVATE
