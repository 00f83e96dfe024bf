"""The queue of tasks. An item's `kind` picks its handler, and its `reply_to` says who hears of the result."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, NamedTuple

from loom.bus.item import Item, result_section
from loom.bus.queue import DONE, Queue
from loom.core import registry
from loom.core.caller import Caller
from loom.core.errors import Refused, UsageError
from loom.core.feature import DecisionKind, Op, Task
from loom.core.parameters import parameters_of
from loom.core.settings.fields import all_fields
from loom.operation.display import as_markdown, error_as_markdown
from loom.operation.request import TERMINAL, Request, perform
from loom.privacy.gate import Gate
from loom.privacy.judge import Judge
from loom.privacy.shelter import GuardedQueue
from loom.privacy.standing import PRIVATE
from loom.vault import markdown
from loom.vault.authorship import inert
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.worker import Duty, Outcome

REMINDER = "reminder"
PROMPT = "prompt"  # also what a plain note in the folder is


class TaskKind(NamedTuple):
    """How the tasks of one kind are done, whichever sort of declaration names it."""

    handle: Callable[[Vault, Item], Outcome]
    needs_model: bool = False
    switch: tuple[str, ...] = ()


def task_queue(vault: Vault) -> Queue:
    return GuardedQueue.named(vault, "tasks")


def add_task(vault: Vault, kind: str, text: str, properties: Mapping[str, Any] | None = None, *, id: str = "") -> Item:
    return task_queue(vault).add(text, text, {"kind": kind, **(properties or {})}, id=id)


def queue_operation(op: Op, request: Request, arguments: Mapping[str, Any]) -> Item:
    """Leave an operation to the tasks worker. Its words are the note's text, and its other arguments properties."""
    words = next((each.name for each in parameters_of(op.load()) if each.is_words), "")
    properties = {name: value for name, value in arguments.items() if name != words} | {"reply_to": request.reply_to}
    text = arguments.get(words, "") if words else op.summary
    title = text or op.summary
    return task_queue(request.vault).add(title, text, {"kind": op.task, **properties}, id=request.id_for(op.task))


def declared_kinds() -> dict[str, TaskKind]:
    """List every kind of task. None is imported until there is an item for it."""
    kinds = {}
    for feature in registry.features():
        for task in (*feature.tasks, *feature.upkeep):
            kinds[task.kind] = TaskKind(partial(_handle, task), task.needs_model, task.switch)
        for op in feature.operations:
            if op.task:
                kinds[op.task] = TaskKind(partial(_perform_queued, op), op.needs_model, op.switch)
    for name, declared in registry.decision_kinds().items():
        kinds[name] = TaskKind(partial(_carry_out, declared), declared.needs_model, declared.switch)
    return kinds


def _carry_out(declared: DecisionKind, vault: Vault, item: Item) -> Outcome:
    outcome: Outcome = declared.load().work(vault, item)
    return outcome


def _handle(task: Task, vault: Vault, item: Item) -> Outcome:
    outcome: Outcome = task.load()(vault, item)
    return outcome


class _Queued(Request):
    """The request of an operation that the worker performs. Its warnings go out with the result."""

    def __init__(self, vault: Vault, item: Item) -> None:
        super().__init__(vault, Caller.remote_owner(), reply_to=outbox.reply_to(item), key=item.id)
        self.progress = outbox.progress_for(vault, item)
        self.warnings: list[str] = []

    @property
    def can_confirm(self) -> bool:
        return False  # a task's note may be anyone's, and may come back from a backup

    def warn(self, message: str) -> None:
        self.warnings.append(message)


def _perform_queued(op: Op, vault: Vault, item: Item) -> Outcome:
    if op.needs_model:
        with Gate(vault) as gate:
            gate.require_item(item.note, "This request")
    request = _Queued(vault, item)
    arguments = {}
    for each in parameters_of(op.load()):
        typed = item.text if each.is_words else item.note.get(each.name)
        try:
            if typed and each.can_be_typed and not each.arg.terminal_only:
                values = map(each.parse, item.note.get_list(each.name))
                arguments[each.name] = list(values) if each.is_list else each.parse(typed)
            elif each.is_required:
                raise ValueError("give it a value")
        except ValueError as error:
            raise UsageError(f"This task's {each.name} cannot be used: {error}.") from None
    try:
        result = perform(op, request, arguments)
    except Refused as error:  # that is the answer, and leaves nothing for the owner to retry
        return reported(vault, item, error_as_markdown(error, vault), request.caller.read)
    text = as_markdown("\n".join([result.text() if result else "Done.", *request.warnings]), request)
    return reported(vault, item, text, request.caller.read)


def every_task(vault: Vault) -> Duty:
    """Make the step that does tasks of any kind."""
    return task_duty(vault, declared_kinds())


def task_duty(vault: Vault, kinds: Mapping[str, TaskKind]) -> Duty:
    def kind_of(item: Item) -> TaskKind | None:
        return kinds.get(item.note.get("kind").lower() or PROMPT)

    def handle(item: Item) -> Outcome:
        if not (kind := kind_of(item)):
            raise UsageError(f"There is no task of kind {item.note.get('kind')!r}. Use one of: {', '.join(kinds)}.")
        if not vault.settings.is_on(*kind.switch):  # it fails at once, since trying again would not switch it on
            setting = all_fields()[kind.switch[0]].to_switch_on
            raise UsageError(f"This task needs {setting}. Set that, and then run `loom queue retry {item.id}`.")
        return kind.handle(vault, item)

    def needs_model(item: Item) -> bool:
        return bool((kind := kind_of(item)) and kind.needs_model and vault.settings.is_on(*kind.switch))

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
    if is_private and outbox.reply_to(item) != TERMINAL:
        sent, told_from = f"A private task is done: {item.id}.", []
    is_unprompted = bool(item.note.get("schedule")) and item.note.get("kind").lower() != REMINDER
    key = f"{item.id} result {len(item.sections)}"
    outbox.deliver(vault, outbox.reply_to(item), sent, key, told_from, {"unprompted": is_unprompted or None})
    rests_on = sorted({*item.note.get_list("sources"), *sources})
    return Outcome(DONE, {"sources": rests_on} if rests_on else {}, result_section(markdown.quoted(inert(result))))
