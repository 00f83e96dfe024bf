"""`loom queue`: list, show and retry items."""

from contextlib import suppress

from loom.bus import events
from loom.bus.item import Item
from loom.bus.queue import FAILED, Queue
from loom.cli.call import Call
from loom.cli.reviewing import note_cards
from loom.cli.terminal import note_link
from loom.core.errors import NotFound, Refused, UsageError
from loom.core.result import bold, dim
from loom.features.overview.status import queues
from loom.vault.names import one_line
from loom.work.worker import FINISHED_AS


def queue(call: Call) -> None:
    call.parser.usage = "loom queue [list] [NAME] [--state STATE] | show ID | retry ID"
    call.add("words", nargs="*", metavar="{list,show,retry}")
    call.add("--state", help="list this state, such as done, instead of the open and failed ones")
    args, every = call.parse(), queues(call.vault)
    match args.words:
        case ["show", id]:
            found, item = _find(every, id)
            shown = f"{bold(note_link(call.vault, item.path))}\n{item.note.text}"
            note_cards(call, [item], in_full=True)
            call.report({**_described(found, item), "text": item.note.text}, shown)
        case ["retry", id]:
            _retry(call, *_find(every, id))
        case [] | ["list"]:
            _list(call, list(every.values()), args.state)
        case [name] | ["list", name] if name in every:
            _list(call, [every[name]], args.state)
        case _:
            raise UsageError(f"Use: {call.parser.usage}. The queues are {', '.join(every)}.")


def _list(call: Call, chosen: list[Queue], state: str | None) -> None:
    if state and not any(state in each.states for each in chosen):
        states = dict.fromkeys(name for each in chosen for name in each.states)
        raise UsageError(f"There is no state {state!r}. Use one of: {', '.join(states)}.")
    items = [
        _described(each, item)
        for each in chosen
        for item in each.items(*([state] if state else [*each.open_states, FAILED]))
    ]
    lines = []
    for item in items:
        id = bold(note_link(call.vault, str(item["path"]), label=str(item["id"])))
        lines.append(f"{id}  {item['queue']:<12}{item['state']:<10}{item['title']}")
        lines += [dim(f"{'':12}{item['reason']}")] if item["reason"] else []
    call.report({"items": items}, "\n".join(lines) or "Nothing is queued.")


def _retry(call: Call, found: Queue, item: Item) -> None:
    call.vault.require_home()
    if item.state not in (FAILED, found.ready):
        raise Refused(f"{item.id} is in {item.state}/. Only an item that failed, or waits to be retried, can be.")
    with found.hold(item):
        item = found.update(item, {"attempts": None, "not_before": None, FINISHED_AS: None})
        item = found.move(item, found.ready)
    events.announce(call.vault, "owner", "item.retried", queue=found.name, item=item.id)
    call.report(_described(found, item), f"{item.id} is back in {found.name}/{item.state}.")


def _find(every: dict[str, Queue], id: str) -> tuple[Queue, Item]:
    for each in every.values():
        with suppress(NotFound):
            return each, each.find(id)
    raise NotFound(f"No queue has an item {id!r}. `loom queue` lists them.")


def _described(found: Queue, item: Item) -> dict[str, object]:
    failure = dict(item.sections).get("Failed", "") if item.state == FAILED else ""
    failure = " ".join(line.removeprefix(">").strip() for line in failure.strip().splitlines())
    held_until = item.note.get("not_before")
    return {
        "id": item.id,
        "queue": found.name,
        "state": item.state,
        "title": one_line(item.note.get("title") or item.text),
        "path": item.path,
        "attempts": item.number("attempts"),
        "reason": failure or (f"Not before {held_until}." if held_until else None),
    }
