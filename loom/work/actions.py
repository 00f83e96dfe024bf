"""Do what an action proposal showed, at most once. Unlike an edit, it can be neither recognised later nor undone."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from loom.bus import performed
from loom.bus.item import Item, result_section
from loom.bus.queue import DONE, FAILED, WORKING
from loom.core.errors import ModelUnavailable, NotFound, NothingDone, Refused, UsageError, explain
from loom.operation.request import Request
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.decisions import Decision, Kind
from loom.work.payloads import SEAL, payload_in
from loom.work.proposals import APPROVED, Proposals, task_id_for
from loom.work.tasks import every_task, task_queue
from loom.work.worker import DONE_BEFORE, Outcome, Worker, failure

STARTED = "started"
Perform = Callable[[Vault, Item, dict[str, Any]], Outcome]


class Action(Kind):
    """A kind of proposal whose payload is fixed when it is filed. A yes queues one task, which gives it to `perform`.

    `perform` may raise these only while it has had no effect: `NothingDone` or `ModelUnavailable` to be tried again,
    and `Refused` or `UsageError` to give up. Any other error leaves the result unknown.
    """

    def __init__(self, perform: Perform) -> None:
        self._perform = perform

    def current(self, vault: Vault, item: Item) -> Decision:
        decision = self.read(item)
        try:
            task = task_queue(vault).find(item.note.get("task"), DONE, FAILED)
        except NotFound:
            return decision
        if task.state == DONE:
            return replace(decision, result=task.result, is_queued=False)
        reason = task.failure or f"It was not done. `loom queue show {task.id}` says why."
        return replace(decision, status=FAILED, result=reason, problem=reason, is_queued=False)

    def approve(self, request: Request, decision: Decision) -> Decision:
        """Do the task now, unless it needs a model and so may take long. Its lock decides between this and a worker."""
        decision = super().approve(request, decision)
        vault, id = request.vault, decision.item.note.get("task")
        duty = every_task(vault)
        if not decision.is_queued or duty.needs_model(duty.queue.find(id)):
            return decision
        worker = Worker(vault, [duty._replace(takes=lambda task: task.id == id)])
        worker.drain()
        decision = self.current(vault, decision.item)
        if decision.is_queued and worker.notices:
            problem = f"It is not done yet. {' '.join(worker.notices)} A worker tries again."
            return replace(decision, result=problem, problem=problem)
        return decision

    def work(self, vault: Vault, task: Item) -> Outcome:
        return _perform_once(vault, task, self._perform)


def _perform_once(vault: Vault, task: Item, perform: Perform) -> Outcome:
    # Each retry by the owner follows a failure, so their number tells a retry from a copy of an earlier try.
    failures = task.failure_count
    last_try = performed.recall(None, task.id)
    if last_try == performed.DONE:
        return Outcome(DONE, {STARTED: None}, result_section(DONE_BEFORE))
    if task.note.get(STARTED):
        return _unknown(vault, task, "Loom was stopped in the middle of it.")
    if last_try.isdecimal() and int(last_try) >= failures:
        return _unknown(vault, task, "Loom tried this before, and an older copy of its note has come back.")
    payload, queue = _approved_payload(vault, task), task_queue(vault)
    task = queue.update(task, {STARTED: vault.timestamp()})
    performed.remember(None, {task.id: str(failures)})
    try:
        outcome = perform(vault, task, payload)
    except (NothingDone, ModelUnavailable, Refused, UsageError):
        if vault.is_home:  # if home has moved, what was refused may be only the report
            performed.remember(None, {task.id: last_try})
            queue.update(task, {STARTED: None})
        raise
    except Exception as error:
        return _unknown(vault, task, explain(error))
    if outcome.state == DONE:
        performed.mark_done(None, task.id)
    return outcome._replace(properties={**outcome.properties, STARTED: None})


def _approved_payload(vault: Vault, task: Item) -> dict[str, Any]:
    unapproved = Refused("No approved proposal stands behind this task, so Loom did nothing. Ask for it again.")
    try:
        proposal = Proposals(vault).queue.find(task.note.get("proposal"), APPROVED, WORKING, DONE)
    except NotFound:
        raise unapproved from None
    payload = payload_in(proposal.note)
    was_queued = proposal.state != DONE or proposal.note.get("task")  # one that is put in done/ by hand was not
    expected = (task_id_for(proposal), payload.type, payload.seal)
    if not was_queued or (task.id, task.note.get("kind"), task.note.get(SEAL)) != expected:
        raise unapproved
    return payload.values


def _unknown(vault: Vault, task: Item, cause: str) -> Outcome:
    reason = f"{cause} How much was done is unknown. Check, and if you want it again: `loom queue retry {task.id}`."
    outbox.tell_of_failure(vault, task, reason)
    return failure(reason, **{STARTED: None})  # in one write with the failure, so only the owner's retry finds it clear
