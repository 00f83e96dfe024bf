"""A proposal that is no card, as a decision: how it is described, and what a yes does."""

from contextlib import suppress

from loom.bus.item import Item
from loom.bus.queue import DONE, FAILED
from loom.core import registry
from loom.core.errors import NotFound, Refused
from loom.doors.web.errors import Json
from loom.features.loop.cards.card import REPORTED
from loom.vault.names import id_for
from loom.vault.vault import Vault
from loom.work.payloads import SEAL
from loom.work.proposals import APPROVED, Proposals, shown_in
from loom.work.tasks import every_task, task_queue
from loom.work.worker import Worker

QUICK_ACTIONS = {name for name, kind in registry.decision_kinds().items() if not kind.needs_model}


def approved(vault: Vault, id: str) -> Item:
    """A quick action is performed now, as a card's is. Its task's lock decides between this and a worker."""
    item = Proposals(vault).decide(id, APPROVED)
    if (task := item.note.get("task")) and item.note.get("type") in QUICK_ACTIONS:
        Worker(vault, [every_task(vault)._replace(takes=lambda each: each.id == task)]).drain()
    return item


def described(vault: Vault, item: Item) -> Json:
    try:
        shown, notice = shown_in(item), ""
    except Refused as edited:
        shown, notice = "", str(edited)
    status, result = _outcome_of(vault, item)
    return {
        **dict.fromkeys(REPORTED),
        **{key: item.note.get(key) for key in ("type", "created")},
        **{key: getattr(item, key) for key in ("id", "title", "path")},
        "kind": "proposal",
        "status": status,
        "why": _unquoted(item, "Why"),
        "memory_refs": [],
        "shown": shown,
        "seal": item.note.get(SEAL) or id_for(shown),
        "result": result,
        "notice": notice,
    }


def _outcome_of(vault: Vault, item: Item) -> tuple[str, str]:
    if item.state == FAILED:
        return FAILED, _unquoted(item, "Failed")
    if id := item.note.get("task"):
        with suppress(NotFound):
            if item.note.get("type") in QUICK_ACTIONS:
                task = task_queue(vault).find(id, DONE, FAILED)
                return task.state, _unquoted(task, "Failed" if task.state == FAILED else "Result")
        return item.state, f"Queued for the tasks worker. `loom queue show {id}` says how it went."
    return item.state, f"Applied as change {change}." if (change := item.note.get("change")) else ""


def _unquoted(item: Item, section: str) -> str:
    lines = dict(item.sections).get(section, "").strip().splitlines()
    return "\n".join(line.removeprefix(">").removeprefix(" ") for line in lines)
