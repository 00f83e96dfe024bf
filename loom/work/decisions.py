"""Find, show, decide and perform what waits for a yes. Every door goes through `decide`, with the same result."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from loom.bus import performed
from loom.bus.item import Item, result_section
from loom.bus.queue import DONE, FAILED, WORKING
from loom.core import registry
from loom.core.errors import Conflict, ModelUnavailable, NotFound, NothingDone, Refused, UsageError, explain
from loom.core.nested import with_strings_changed
from loom.operation.display import as_typed
from loom.operation.request import Request
from loom.privacy.gate import Gate
from loom.vault.lookup import LONGEST_ECHO
from loom.vault.names import id_for
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.proposals import (
    APPROVED,
    DISMISSED,
    PENDING,
    SEAL,
    Proposals,
    is_action,
    keeper_of,
    payload_in,
    shown_in,
    task_id_for,
)
from loom.work.tasks import every_task, task_queue
from loom.work.worker import DONE_BEFORE, Outcome, Worker, failure

ONLY_TYPED = "Only a new message that you type can confirm or undo anything. Nothing was done."
PRIVATE_RESULT = "Its result is private. Look at it in Obsidian."
PARTLY_PRIVATE = "Part of what it does is private, so that is shown only in the terminal and in Obsidian."
DETAILS = ("confidence", "signal", "suggested_action", "payload", "thread", "followed_up", "closed_as")
NO_DETAILS = dict.fromkeys(DETAILS) | {"memory_refs": (), "was_tried": False}
CARRIED_OUT = "{} was carried out, so it cannot be reopened."
NOT_CLOSED = "{} is {}. Only what is dismissed or marked as done can be reopened."
REOPENED = "item.reopened"  # the event
STARTED = "started"
Perform = Callable[[Vault, Item, dict[str, Any]], Outcome]


@dataclass(frozen=True)
class Decision:
    """A proposal of any kind, as the doors show it."""

    item: Item
    status: str
    title: str
    why: str
    shown: str = ""  # exactly what a yes does
    seal: str = ""  # a digest of that
    suggestion: str = ""  # what a yes would prepare, while there is nothing to show
    result: str = ""
    task: Item | None = None  # the finished task that the result comes from
    notice: str = ""  # why a yes did nothing, or would do nothing
    details: Mapping[str, Any] = field(default_factory=dict)  # its kind's own fields, for programs
    revision: int = 0  # tells a stale copy from the newest
    is_first: bool = True  # the owner asked for this payload, and it has had no other
    is_withheld: bool = False  # part of the payload is private, so this caller cannot approve it
    is_queued: bool = False  # the tasks worker has yet to prepare it or carry it out
    problem: str = ""  # what went wrong after the yes
    can_reopen: bool = False  # as far as its own note tells

    @property
    def id(self) -> str:
        return self.item.id

    @property
    def is_open(self) -> bool:
        return self.status in (PENDING, APPROVED)

    @property
    def can_change(self) -> bool:
        """Whether its id may stand for another payload later."""
        return bool(keeper_of(self.item))

    def as_json(self) -> dict[str, Any]:
        note = self.item.note
        return {
            "id": self.id,
            "kind": keeper_of(self.item) or "proposal",
            "type": note.get("type"),
            **{name: getattr(self, name) for name in ("title", "status", "why", "shown", "seal", "result", "notice")},
            "can_reopen": self.can_reopen,
            "underway": self.item.state == WORKING or (self.is_queued and not self.is_open),
            "change": note.get("change") or None,
            **NO_DETAILS,
            **self.details,
            "created": note.get("created"),
            "path": self.item.path,
        }


class Unseen(Conflict):
    """A yes came through a door that has not shown the payload as it is now."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(f"{decision.id} has changed since it was shown, so nothing was done. Look at it again.")
        self.decision = decision


class Kind:
    """How one kind of proposal is shown, prepared and carried out. This one is for edits, which the builder applies.

    A feature declares another as a `DecisionKind`, and gives it a `work` method for its tasks.
    """

    listed_by = "proposals"  # the command that lists all of its kind

    def read(self, item: Item) -> Decision:
        """Describe a proposal from its own note alone."""
        decision = Decision(item, item.state, item.title, item.last_section("Why"))
        try:
            decision = replace(decision, shown=shown_in(item))
        except Refused as edited:
            decision = replace(decision, notice=str(edited))
        decision = replace(decision, seal=item.note.get(SEAL) or id_for(decision.shown))
        if item.state == FAILED:
            return replace(decision, result=item.failure, problem=f"It was not applied. {item.failure}")
        if task := item.note.get("task"):
            result = f"Queued for the tasks worker. `loom queue show {task}` says how it went."
            return replace(decision, result=result, is_queued=True)
        if change := item.note.get("change"):
            return replace(decision, result=f"Applied as change {change}.")
        return replace(decision, can_reopen=item.state == DISMISSED)

    def current(self, vault: Vault, item: Item) -> Decision:
        """Describe a proposal as it stands, which may take a look at other notes."""
        return self.read(item)

    def prepare(self, request: Request, decision: Decision, words: str) -> Decision:
        """Work out anew what a yes would do, from the owner's words."""
        raise UsageError(f"Proposal {decision.id} takes no words. Approve it or dismiss it.")

    def approve(self, request: Request, decision: Decision) -> Decision:
        """Act on a yes that is known to be for `decision.seal`."""
        return self.current(request.vault, Proposals(request.vault).put_in(decision.id, APPROVED))

    def dismiss(self, vault: Vault, decision: Decision) -> Decision:
        return self.current(vault, Proposals(vault).put_in(decision.id, DISMISSED))

    def reopen(self, vault: Vault, decision: Decision) -> Decision:
        """Let a closed proposal wait for a yes again, unless that could do something twice."""
        proposals = Proposals(vault)
        if proposals.was_carried_out(decision.item):
            raise Refused(CARRIED_OUT.format(decision.id))
        if not decision.can_reopen:
            raise Refused(NOT_CLOSED.format(decision.id, decision.status))
        item = proposals.put_back(decision.item)
        proposals.queue.announce(item, "owner", REOPENED, title=item.title)
        return self.current(vault, item)

    def words_hint(self, decision: Decision) -> str:
        """Tell how to give the words for it, if it takes any."""
        return ""


class Action(Kind):
    """A kind of proposal whose payload is fixed when it is filed. A yes queues one task, which gives it to `perform`.

    `perform` may raise these only while it has had no effect: `NothingDone` or `ModelUnavailable` to be tried again,
    and `Refused` or `UsageError` to give up. Any other error leaves the result unknown.
    """

    def __init__(self, perform: Perform, closed_as: str | None = None) -> None:
        self._perform, self._closed_as = perform, closed_as

    def current(self, vault: Vault, item: Item) -> Decision:
        decision = self.read(item)
        try:
            task = task_queue(vault).find(item.note.get("task"), DONE, FAILED)
        except NotFound:
            return decision
        decision = replace(decision, task=task)
        if task.state == DONE:
            return replace(decision, result=task.result, is_queued=False, details={"closed_as": self._closed_as})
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
        if decision.is_queued and (trouble := worker.trouble_with(id)):
            problem = f"It is not done yet. {trouble} A worker tries again."
            return replace(decision, result=problem, problem=problem)
        return decision

    def work(self, vault: Vault, task: Item) -> Outcome:
        return _perform_once(vault, task, self._perform)


def kind_of(item: Item) -> Kind:
    name = keeper_of(item) or (item.note.get("type") if is_action(item) else "")
    declared = registry.decision_kinds().get(name)
    if not declared or declared.keeps_notes != bool(keeper_of(item)):
        return Kind()
    kind: Kind = declared.load()
    return kind


def decide(request: Request, id: str, verdict: str, seal: str | None = None) -> Decision:
    """Approve or dismiss a proposal, and do at once all of it that needs no model.

    A `seal` names the payload that the yes is for, and an empty one says that none was shown. Without one, the yes is
    for what this door showed last. With no `id`, it is for the proposal that the request replies to.
    """
    require_owner(request)
    decision = find(request, request.settled("proposal", lambda: _find_open(request, id).id))
    if not decision.is_open:
        return decision  # an earlier try of this request got that far
    kind = kind_of(decision.item)
    if verdict == DISMISSED:
        return as_seen_by(request, kind.dismiss(request.vault, decision))
    if decision.is_withheld:
        raise Refused(f"Proposal {decision.id} rests on a private note. Decide it in Obsidian or in a terminal.")
    if not _is_for_this_payload(request, decision, seal):
        raise Unseen(decision)
    return as_seen_by(request, kind.approve(request, decision))


def prepare(request: Request, id: str, words: str) -> Decision:
    """Give the words for a proposal that takes some. Nothing goes out."""
    decision = find(request, request.settled("proposal", lambda: _find_open(request, id).id))
    return as_seen_by(request, kind_of(decision.item).prepare(request, decision, words))


def reopen(request: Request, id: str) -> Decision:
    """Take back a no, or the closing of a proposal that was never carried out. Nothing goes out."""
    require_owner(request)
    request.vault.require_writable()
    decision = find(request, id)
    return as_seen_by(request, kind_of(decision.item).reopen(request.vault, decision))


def require_owner(request: Request) -> None:
    if not request.can_confirm:
        raise Refused(ONLY_TYPED)


def _is_for_this_payload(request: Request, decision: Decision, seal: str | None) -> bool:
    if seal is not None:
        return seal == decision.seal
    if not decision.can_change or not decision.seal:
        return True  # the id names the payload, or else a yes only prepares one
    was_shown = request.has_shown(decision.id, decision.seal)
    # If the door has shown nothing, the owner read it elsewhere.
    return decision.is_first if was_shown is None else was_shown


def note_shown(request: Request, decision: Decision) -> None:
    """Remember that this door has shown a payload in full, so that a yes there is for that one."""
    if decision.can_change:
        request.note_shown({decision.id: decision.seal})


def note_displayed(request: Request, item: Item) -> None:
    """Remember that a payload was shown, for a command that prints the whole note of any queue's item."""
    if keeper_of(item):
        note_shown(request, kind_of(item).read(item))


def note_listed(request: Request, items: Sequence[Item]) -> None:
    """Remember which proposals were listed while they had no payload, since a yes to those only asks for one."""
    request.note_shown({item.id: "" for item in items if keeper_of(item) and not is_action(item)})


def find(request: Request, id: str, noun: str = "proposal") -> Decision:
    """Find a proposal by the start of its id, among the open ones first. A private one is as if it did not exist."""
    queue = Proposals(request.vault).queue
    with Gate(request.vault, request.caller) as gate, suppress(NotFound):
        with suppress(NotFound):
            id = queue.find(id, *queue.open_states, shows=gate.shows_item).id
        item = queue.find(id, shows=gate.shows_item)
        decision = kind_of(item).current(request.vault, item)
        if gate.shows_item(decision.item.note):
            return masked(gate, decision)
    raise _no_such(request, noun, id)


def _find_open(request: Request, id: str) -> Decision:
    decision = find(request, id or _replied_to(request).id, "open proposal")
    if not decision.is_open:
        raise Refused(f"There is no open proposal {decision.id}: it is {decision.status} already. {decision.result}")
    return decision


def _replied_to(request: Request) -> Item:
    pending = waiting(request)
    if item := request.replied_to(pending):
        return item
    if not pending:
        raise UsageError("No proposal waits for you.")
    raise UsageError(f"Nothing was done. Add the proposal's id. {as_typed(request, 'proposals')} lists them.")


def _no_such(request: Request, noun: str, id: str) -> NotFound:
    return NotFound(f"There is no {noun} {id.strip()[:LONGEST_ECHO]!r}. {as_typed(request, 'proposals')} lists them.")


def waiting(request: Request) -> list[Item]:
    """List the pending proposals that the caller may see, oldest first."""
    with Gate(request.vault, request.caller) as gate:
        return [item for item in Proposals(request.vault).pending() if gate.shows_item(item.note)]


def as_seen_by(request: Request, decision: Decision) -> Decision:
    """Judge a proposal again after it has changed, since it may rest on other notes now."""
    with Gate(request.vault, request.caller) as gate:
        if not gate.shows_item(decision.item.note):
            raise _no_such(request, "proposal", decision.id)
        return masked(gate, decision)


def masked(gate: Gate, decision: Decision) -> Decision:
    """Take the names of private notes out of all that it holds, and count the notes that it rests on as read."""
    if gate.caller.sees_private:
        return decision
    note = decision.item.note
    named = [note.path, *note.get_list("paths"), *note.get_list("sources")]
    if decision.task and gate.shows_item(decision.task.note):
        named.append(decision.task.path)
    elif decision.task:
        decision = replace(decision, result=PRIVATE_RESULT, problem=decision.problem and PRIVATE_RESULT)
    gate.caller.read.update(path for path in named if os.path.exists(gate.vault.root / path))
    names = ("title", "why", "shown", "suggestion", "result", "notice", "problem")
    texts: dict[str, Any] = {name: gate.masked(getattr(decision, name)) for name in names}
    details = with_strings_changed(dict(decision.details), gate.masked)
    is_whole = (texts["shown"], details.get("payload")) == (decision.shown, decision.details.get("payload"))
    if not is_whole and (decision.can_change or is_action(decision.item)):
        texts["notice"] = texts["notice"] or PARTLY_PRIVATE
        return replace(decision, **texts, details=details | {"payload": None}, is_withheld=True)
    return replace(decision, **texts, details=details)


def fail_cut_off_actions(vault: Vault) -> None:
    """Mark each action as failed whose process died while performing it. This starts none."""
    duty = every_task(vault)

    def was_started(task: Item) -> bool:
        return task.state == WORKING and bool(task.note.get("proposal") and task.note.get(STARTED))

    if any(map(was_started, duty.queue.items(WORKING))):
        Worker(vault, []).take(duty._replace(takes=was_started))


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
