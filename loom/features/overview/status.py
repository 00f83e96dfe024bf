"""A snapshot of queues, workers, the index and spending. Taking it writes nothing."""

from typing import Any

from loom.agent import budget
from loom.bus.queue import FAILED, Queue
from loom.features.ask.questions import Questions
from loom.index.database import index_summary
from loom.privacy.gate import Gate
from loom.vault.vault import Vault
from loom.work import chats
from loom.work.complaints import Complaints
from loom.work.proposals import Proposals
from loom.work.steps import last_ticks
from loom.work.tasks import task_queue


def queues(vault: Vault) -> dict[str, Queue]:
    every = (Questions(vault).queue, Complaints(vault).queue, Proposals(vault).queue, task_queue(vault))
    return {queue.name: queue for queue in (*every, *chats.queues(vault))}


def status_of(gate: Gate) -> dict[str, Any]:
    vault = gate.vault
    return {
        "vault": vault.root.name,
        "provider": vault.settings.provider,
        "home": vault.home,
        "is_home": vault.is_home,
        # Finished items are not counted: there may be years of them.
        "queues": {
            name: {state: _count(gate, queue, state) for state in (*queue.open_states, FAILED)}
            for name, queue in queues(vault).items()
        },
        "index": index_summary(vault, gate.counts),
        **ticks_and_spending(vault),
    }


def _count(gate: Gate, queue: Queue, state: str) -> int:
    """Count as the lists do, which leave out the proposals and complaints that the caller may not see."""
    if gate.caller.sees_private or queue.name not in ("proposals", "builder"):
        return queue.count(state)
    return sum(gate.shows_item(item.note) for item in queue.items(state))


def ticks_and_spending(vault: Vault) -> dict[str, Any]:
    return {
        "last_ticks": {name: time.isoformat(timespec="seconds") for name, time in last_ticks(vault).items()},
        "spending": {"today_usd": budget.spent_today(vault), "daily_budget_usd": vault.settings.daily_budget},
    }
