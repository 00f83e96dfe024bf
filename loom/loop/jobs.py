"""The Loop's kinds of task."""

from loom.bus.item import Item
from loom.loop import sending
from loom.vault.vault import Vault
from loom.work.payloads import CARD
from loom.work.tasks import TaskKind
from loom.work.worker import Outcome


def _go_on(vault: Vault, task: Item) -> Outcome:
    from loom.loop.card_jobs import go_on

    return go_on(vault, task)


KINDS: dict[str, TaskKind] = {CARD: TaskKind(_go_on), **sending.KINDS}
