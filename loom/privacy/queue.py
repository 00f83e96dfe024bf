"""A queue that files an item in a private folder if the item shows a private note."""

from loom.bus.queue import Queue
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault.note import Note


class GuardedQueue(Queue):
    def belongs_in_private(self, note: Note) -> bool:
        with Judge(self.vault) as judge:
            return judge.bookkeeping.item(note) is PRIVATE
