"""Queue what the owner has typed in Obsidian, and work it off."""

from functools import partial

from loom.bus.item import Item
from loom.features.obsidian import callouts, home_requests
from loom.privacy.shelter import GuardedQueue
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.worker import Chore, Duty, Outcome


def steps(vault: Vault) -> list[Duty | Chore]:
    queue = GuardedQueue(vault, "obsidian", f"{vault.layout['queues']}/obsidian", keeps_done=False, in_lanes=True)

    def handle(item: Item) -> Outcome:
        (callouts.answer if item.note.get("sources") else home_requests.respond)(queue, item)
        return Outcome()

    duty = Duty(queue, handle, on_failure=partial(outbox.tell_of_failure, vault))
    return [partial(home_requests.collect, queue), callouts.Collector(queue), duty]
