"""`loom queue`: list, show and retry items."""

from contextlib import suppress
from typing import Annotated, Any

from loom.bus import events
from loom.bus.item import Item
from loom.bus.queue import FAILED, FINISHED_AS, Queue
from loom.core.errors import NotFound, Refused, UsageError
from loom.core.parameters import Arg
from loom.core.result import Result, bold, dim, note_link
from loom.features.overview.status import queues
from loom.operation.terminal import Terminal
from loom.vault.names import one_line
from loom.vault.vault import Vault
from loom.work.decisions import note_displayed

ItemId = Annotated[str, Arg("The item's id, or the start of that.")]


def list_items(
    terminal: Terminal,
    name: Annotated[str, Arg("One queue, such as tasks or builder.")] = "",
    *,
    state: Annotated[str, Arg("List this state, such as done, instead of the open and failed ones.")] = "",
) -> Result:
    """List the items that are open or have failed."""
    every = queues(terminal.vault)
    if name and name not in every:
        raise UsageError(
            f"There is no queue {name[:40]!r}. The queues are {', '.join(every)}. See `loom queue --help`."
        )
    chosen = [every[name]] if name else list(every.values())
    states = dict.fromkeys(each for queue in chosen for each in queue.states)
    if state and state not in states:
        raise UsageError(f"There is no state {state!r}. Use one of: {', '.join(states)}.")
    items = [
        _described(queue, item)
        for queue in chosen
        for item in queue.items(*([state] if state else [*queue.open_states, FAILED]))
    ]
    lines = []
    for item in items:
        id = bold(note_link(item["path"], item["id"]))
        lines.append(f"{id}  {item['queue']:<12}{item['state']:<10}{item['title']}")
        if item["reason"]:
            lines.append(dim(f"{'':12}{item['reason']}"))
    return Result({"items": items}, lines or "Nothing is queued.")


def show(terminal: Terminal, id: ItemId) -> Result:
    """Show an item's note."""
    queue, item = _find(terminal.vault, id)
    note_displayed(terminal, item)
    text = item.note.text
    return Result({**_described(queue, item), "text": text}, [bold(note_link(item.path)), text])


def retry(terminal: Terminal, id: ItemId) -> Result:
    """Put an item that failed back in its queue."""
    queue, item = _find(terminal.vault, id)
    terminal.vault.require_home()
    if item.state not in (FAILED, queue.ready):
        raise Refused(f"{item.id} is in {item.state}/. Only an item that failed, or waits to be retried, can be.")
    with queue.hold(item):
        item = queue.update(item, {"attempts": None, "not_before": None, FINISHED_AS: None})
        item = queue.move(item, queue.ready)
    events.announce(terminal.vault, "owner", "item.retried", queue=queue.name, item=item.id)
    return Result(_described(queue, item), f"{item.id} is back in {queue.name}/{item.state}.")


def _find(vault: Vault, id: str) -> tuple[Queue, Item]:
    for queue in queues(vault).values():
        with suppress(NotFound):
            return queue, queue.find(id)
    raise NotFound(f"No queue has an item {id!r}. `loom queue` lists them.")


def _described(queue: Queue, item: Item) -> dict[str, Any]:
    failure = dict(item.sections).get("Failed", "") if item.state == FAILED else ""
    failure = " ".join(line.removeprefix(">").strip() for line in failure.strip().splitlines())
    held_until = item.note.get("not_before")
    return {
        "id": item.id,
        "queue": queue.name,
        "state": item.state,
        "title": one_line(item.note.get("title") or item.text),
        "path": item.path,
        "attempts": item.number("attempts"),
        "reason": failure or (f"Not before {held_until}." if held_until else None),
    }
