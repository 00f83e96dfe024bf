"""List the proposals of every kind and state."""

from contextlib import suppress
from functools import lru_cache

from loom.bus.queue import stored_item
from loom.privacy.gate import Gate
from loom.work.decisions import Decision, kind_of
from loom.work.proposals import PENDING, Proposals, keeper_of


def every(gate: Gate, *statuses: str) -> list[Decision]:
    """List the pending proposals and those that a feature keeps, newest first. They are not `masked` yet."""
    queue = Proposals(gate.vault).queue
    states = [state for status in statuses for state in (queue.open_states if status == PENDING else [status])]
    found = []
    for entry in queue.entries(*states or queue.states):
        with suppress(OSError):
            if (item := queue.read(entry)) and (decision := _listed(item.id, item.state, item.path, item.note.data)):
                found.append(decision)
    found.sort(key=lambda each: (each.revision, queue.states.index(each.item.state)))
    newest = {each.id: each for each in found}
    shown = [each for each in newest.values() if gate.shows_item(each.item.note)]
    return sorted(shown, key=lambda each: (each.item.note.get("created"), each.id), reverse=True)


@lru_cache(maxsize=4096)
def _listed(id: str, state: str, path: str, data: bytes) -> Decision | None:
    """Read a proposal for the list. It is cached by its bytes, since the page asks for the list after every event."""
    item = stored_item(id, state, path, data)
    return kind_of(item).read(item) if state == PENDING or keeper_of(item) else None
