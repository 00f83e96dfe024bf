"""The queue of long jobs. An item's `kind` picks its handler, and its `reply_to` says who hears of the result."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from loom.bus.item import Item, result_section
from loom.bus.queue import DONE, Queue
from loom.core.errors import UsageError
from loom.privacy.judge import Judge
from loom.privacy.queue import GuardedQueue
from loom.privacy.standing import PRIVATE
from loom.vault import markdown
from loom.vault.authorship import inert
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.worker import Duty, Outcome

REMINDER = "reminder"
PROMPT = "prompt"  # also what a plain note in the folder is


class TaskKind(NamedTuple):
    handle: Callable[[Vault, Item], Outcome]
    needs_model: bool = False


def lazily(module: str, function: str) -> Callable[[Vault, Item], Outcome]:
    """A handler whose module loads only when there is an item for it."""
    return lambda vault, item: getattr(import_module(module), function)(vault, item)


def task_queue(vault: Vault) -> Queue:
    return GuardedQueue.named(vault, "tasks")


def add_task(vault: Vault, kind: str, text: str, properties: Mapping[str, Any] | None = None, *, id: str = "") -> Item:
    return task_queue(vault).add(text, text, {"kind": kind, **(properties or {})}, id=id)


def task_duty(vault: Vault, kinds: Mapping[str, TaskKind]) -> Duty:
    def kind_of(item: Item) -> TaskKind | None:
        return kinds.get(item.note.get("kind").lower() or PROMPT)

    def handle(item: Item) -> Outcome:
        if kind := kind_of(item):
            return kind.handle(vault, item)
        raise UsageError(f"There is no task of kind {item.note.get('kind')!r}. Use one of: {', '.join(kinds)}.")

    def needs_model(item: Item) -> bool:
        return bool((kind := kind_of(item)) and kind.needs_model)

    def is_scheduled(item: Item) -> bool:
        return bool(item.note.get("schedule"))

    return Duty(task_queue(vault), handle, needs_model, partial(outbox.tell_of_failure, vault), once=is_scheduled)


def reported(vault: Vault, item: Item, result: str, sources: Collection[str] = ()) -> Outcome:
    """Send a task's result to whoever asked, and keep it in the task's note."""
    if item.note.get("late").lower() == "true":
        result = f"(Late: this was due {item.note.get('due')[:16].replace('T', ' ')}.) {result}"
    with Judge(vault) as judge:
        is_private = judge.bookkeeping.request(item.note) is PRIVATE
    sent, told_from = result, [*sources, item.path] if is_private else sources
    if is_private and outbox.reply_to(item) != outbox.TERMINAL:
        sent, told_from = f"A private task is done: {item.id}.", []
    is_unprompted = bool(item.note.get("schedule")) and item.note.get("kind").lower() != REMINDER
    key = f"{item.id} result {len(item.sections)}"
    outbox.deliver(vault, outbox.reply_to(item), sent, key, told_from, {"unprompted": is_unprompted or None})
    rests_on = sorted({*item.note.get_list("sources"), *sources})
    return Outcome(DONE, {"sources": rests_on} if rests_on else {}, result_section(markdown.quoted(inert(result))))


def remind(vault: Vault, item: Item) -> Outcome:
    return reported(vault, item, f"Reminder: {item.text}")
