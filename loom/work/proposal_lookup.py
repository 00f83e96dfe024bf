"""Look up what became of a few proposals, without reading all the others."""

from loom.bus.queue import stored_item
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.layout import TRASH
from loom.work.decisions import Decision, kind_of
from loom.work.proposals import PENDING, Proposals

TRASHED = "trashed"


def status_of(gate: Gate, id: str) -> str | None:
    """Name the list that a proposal is in, or say that it is `trashed`. None if it may not be shown."""
    queue = Proposals(gate.vault).queue
    paths = gate.paths_of_proposal(id)
    if paths and paths[0].startswith(f"{TRASH}/"):
        return TRASHED
    states = [state for path in paths if (state := _state_at(queue.folder, path)) in queue.states]
    furthest = max(states, key=queue.states.index, default=None)
    return PENDING if furthest in queue.open_states else furthest


def decision_with_id(gate: Gate, id: str) -> Decision | None:
    """Read the newest copy of a proposal that may be shown, also from the trash. It is not `masked` yet."""
    queue, copies = Proposals(gate.vault).queue, []
    for path in gate.paths_of_proposal(id):
        state = _state_at(queue.folder, path.removeprefix(f"{TRASH}/"))
        if state in queue.states and (data := files.read_start(gate.vault.root / path)):
            item = stored_item(id, state, path, data)
            copies.append(kind_of(item).read(item))
    return max(copies, key=lambda each: (each.revision, queue.states.index(each.item.state)), default=None)


def _state_at(folder: str, path: str) -> str:
    return path.removeprefix(f"{folder}/").partition("/")[0].lower()
