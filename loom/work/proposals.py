"""File proposals, each showing exactly what it would do, follow their boxes, and carry out the approved ones."""

import json
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from loom.bus import copies, performed
from loom.bus.item import SECTION, Item, made_at, section, title_of
from loom.bus.queue import DONE, FAILED, FINISHED_AS, WORKING, Queue
from loom.changes import citation, disk, journal
from loom.changes.record import Change
from loom.changes.scope import require_no_link
from loom.core import registry
from loom.core.errors import Conflict, LoomError, Refused, explain
from loom.index.index import Index
from loom.operation.request import with_seal
from loom.privacy.judge import Judge
from loom.privacy.shelter import GuardedQueue
from loom.privacy.standing import PRIVATE
from loom.vault import boxes, markdown
from loom.vault.authorship import inert
from loom.vault.edit import Edit, diff, lightened, pack, unpack
from loom.vault.links import wikilink
from loom.vault.names import id_for, one_line
from loom.vault.note import Note
from loom.vault.vault import Vault
from loom.work.tasks import add_task
from loom.work.worker import Duty, Outcome, Worker, failure, finish

PENDING, APPROVED, DISMISSED = "pending", "approved", "dismissed"
APPROVE, DISMISS = BOXES = "Approve", "Dismiss"
WHAT_CHANGES = "What would change"
REMARK = re.compile(r"^%%remark:(.*)%%[ \t\r]*$", re.MULTILINE)
CLEAN = "clean"  # the type of the cleaner's proposals

SEAL = "seal"  # the property that holds a hash of what was shown, and marks a proposal as an action
WHAT_WOULD_BE_DONE = "What would be done"
PAYLOAD_BLOCKS = re.compile(
    r"\s+(?P<rule>`{3,}+)text[ \t\r]*\n(?P<shown>.*?)^(?P=rule)"
    r"\s+(?P<second>`{3,}+)json[ \t\r]*\n(?P<exact>.*?)^(?P=second)",
    re.MULTILINE | re.DOTALL,
)


class Payload(NamedTuple):
    type: str
    shown: str  # for people
    exact: str  # the same, as JSON

    @classmethod
    def of(cls, type: str, shown: str, values: Mapping[str, Any]) -> "Payload":
        return cls(type, shown, json.dumps(values, ensure_ascii=False, indent=2))

    @property
    def values(self) -> dict[str, Any]:
        return dict(json.loads(self.exact))

    @property
    def seal(self) -> str:
        return id_for(self.type, trimmed(self.shown).strip(), trimmed(self.exact).strip())

    def as_section(self) -> str:
        return section(
            WHAT_WOULD_BE_DONE, f"{markdown.fenced(self.shown, 'text')}\n{markdown.fenced(self.exact, 'json')}"
        )


class Proposals:
    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        states = (PENDING, APPROVED, WORKING, DONE, DISMISSED, FAILED)
        self.queue = GuardedQueue(vault, "proposals", vault.layout["proposals"], states, ready=APPROVED)
        self.duty = Duty(self.queue, self._carry_out, takes=lambda item: not keeper_of(item), settle=self._settle)

    def file(self, change: Change, *, type: str = "edit", key: str = "", remark: str = "") -> Item:
        """Ask for a yes to a change. The same `key`, or with none the same edits, is asked only once.

        A `remark` is kept out of sight, for whoever files the proposal to read back with `remark_in`.
        """
        edits = [lightened(edit) if edit.after is None else edit for edit in change.edits]
        title = one_line(inert(change.summary), 120)
        parts = [
            _opening(change.reason or title),
            section("Evidence", citation.as_markdown(change.evidence)) if change.evidence else "",
            section(WHAT_CHANGES, f"{self._shown(edits)}\n{pack(edits)}"),
            f"%%remark:{remark}%%" if remark else "",
        ]
        properties = {
            "type": type,
            "title": title,
            "actor": change.actor,
            **change.provenance(),
        }
        id = id_for("proposal", key or edits)
        return self.queue.add(title, "\n".join(filter(None, parts)), properties, id=id)

    def file_action(
        self,
        type: str,
        title: str,
        reason: str,
        payload: Mapping[str, Any],
        shown: str,
        *,
        key: str = "",
        sources: Collection[str] = (),
        properties: Mapping[str, Any] | None = None,
    ) -> Item:
        """Ask for a yes to something that is no edit. A yes queues one task of the kind `type`: see `Action`.

        `shown` must say all that is in `payload`, since a chat shows only that. The task inherits `reply_to`.
        """
        redact = self.vault.redact
        action = Payload.of(type, redact(shown), redact.deep(dict(payload)))
        title = one_line(inert(redact(title)), 120)
        facts = {**(properties or {}), "type": type, "title": title, "sources": [*sources] or None, SEAL: action.seal}
        text = f"{_opening(reason or title)}\n{action.as_section()}"
        return self.queue.add(title, text, facts, id=id_for("proposal", key or action.seal))

    def pending(self) -> list[Item]:
        return self.queue.items(PENDING)

    def put_in(self, id: str, state: str) -> Item:
        """Move a note as a tick would, and at home carry it out. Doors call `decisions.decide`, which checks first."""
        item = self.queue.find(id)
        if item.state not in (PENDING, APPROVED):
            raise Refused(f"Proposal {item.id} is {item.state} already. `loom proposals` lists the open ones.")
        if item.state != state:
            item = finish(self.queue, item, Outcome(state))
        if state != APPROVED or not self.vault.is_home:
            return item
        if item.note.get("not_before"):
            self.queue.update(item, {"not_before": None})  # the owner is asking for another try now
        worker = Worker(self.vault, [self.duty])
        worker.drain()
        item = self.queue.current(item)
        if item.state == APPROVED and (trouble := worker.trouble_with(item.id)):
            raise LoomError(f"Proposal {item.id} is approved but not yet applied. {trouble}")
        return item

    def was_carried_out(self, item: Item) -> bool:
        """Tell whether it was applied or tried, which an older copy of its note does not say."""
        if item.note.get("change") or item.note.get("task"):
            return True
        if is_action(item):
            return bool(performed.recall(None, task_id_for(item)))
        return bool(journal.made_for(self.vault, _journal_key(item)))

    def put_back(self, item: Item) -> Item:
        """Make a dismissed proposal pending, with its boxes clear."""
        self.vault.require_home()
        if is_action(item) and self._was_asked_again(item):
            raise Refused(f"Proposal {item.id} stays dismissed, since the same was proposed again. Use that one.")
        with self.queue.hold(item):
            item = self.queue.current(item)
            if item.state != DISMISSED:
                raise Conflict(f"{item.id} has moved to {item.state}/ in the meantime. Look at it again.")
            front, rest = item.note.text[: item.note.front.body_start], item.note.body.removeprefix(item.opening)
            note = Note.from_text(item.path, front + _unticked(item.opening) + rest).with_property(FINISHED_AS, None)
            # By its sections it is newer than any dismissed or approved copy that sync brings back.
            note = note.appended(section("Reopened", self.vault.timestamp()))
            return self.queue.rewrite(item, note, PENDING, "")

    def _was_asked_again(self, action: Item) -> bool:
        """Tell whether another proposal has the same payload, and is open or was approved since."""
        others = (each for each in self.queue.items(*self.queue.open_states, DONE) if each.id != action.id)
        twins = (each for each in others if each.note.get(SEAL) == action.note.get(SEAL))
        return any(twin.state != DONE or made_at(twin.note) >= made_at(action.note) for twin in twins)

    def read_boxes(self, worker: Worker) -> None:
        for entry in self.queue.entries(PENDING):
            try:
                if item := self.queue.read(entry):
                    self._follow_box(worker, item)
            except Conflict:
                continue
            except OSError as error:
                worker.notice(explain(error))
        self._hand_over_kept(worker)

    def _hand_over_kept(self, worker: Worker) -> None:
        """Queue a task for each approved note that a feature keeps. The note stays, so the yes can be taken back."""
        for entry in self.queue.entries(APPROVED, WORKING):
            try:
                if (item := self.queue.read(entry)) and (keeper := keeper_of(item)):
                    self._hand_over(keeper, item)
            except FileNotFoundError:
                continue
            except OSError as error:
                worker.notice(explain(error))

    def _hand_over(self, keeper: str, item: Item) -> None:
        arrived = (self.vault.root / item.path).stat().st_ctime_ns  # one task for each time that it came here
        id = id_for(keeper, item.path, arrived)
        add_task(self.vault, keeper, f"Go on with {keeper} {item.id}", {keeper: item.id}, id=id)

    def _settle(self, queue: Queue, found: Sequence[Item]) -> list[str]:
        if not (keeper := next(filter(None, map(keeper_of, found)), "")):
            return copies.settle(queue, found)
        for item in found:  # only its feature can tell which copy is the newest
            if item.state in queue.open_states:
                self._hand_over(keeper, item)
        return []

    def _follow_box(self, worker: Worker, item: Item) -> None:
        # Only above the first section: all that follows, and the title, may be a model's text.
        yes, no = (boxes.marked(item.opening, label) for label in BOXES)
        if yes and no:
            worker.notice(f"Both boxes are ticked in {item.path}. Clear one.")
        elif doubt := next((box for box in yes if not box.is_ticked), None):
            worker.notice(f"The Approve box in {item.path} holds {doubt.mark!r}. Put an x there to approve.")
        elif yes or no:
            finish(self.queue, item, Outcome(APPROVED if yes else DISMISSED))

    def _is_private(self, item: Item) -> bool:
        with Judge(self.vault) as judge:
            return judge.bookkeeping.item(item.note) is PRIVATE

    def _shown(self, edits: list[Edit]) -> str:
        return markdown.fenced(self.vault.redact(diff(edits)), "diff")

    def _carry_out(self, item: Item) -> Outcome:
        if is_action(item):
            return self._queue_task(item)
        key = _journal_key(item)
        record = journal.made_for(self.vault, key)
        if record and record.note.get("undone"):
            return failure(f"It was applied before, as change {record.id}, and then undone. Loom changed nothing.")
        if not record:
            edits = unpack(item.note)
            if trimmed(self._shown(edits)) not in trimmed(item.note.text):
                raise Refused("The diff in this proposal was edited, so Loom did not apply it. Edit the note by hand.")
            disk.require_all_inside(edits)
            for path in (path for edit in edits for path in edit.paths):
                require_no_link(self.vault, path)
            try:
                edits = self._from_now(edits)
                if item.note.get("type") == CLEAN:
                    self._require_still_spare(item, edits)
            except Conflict as conflict:
                return failure(str(conflict))
            why = item.last_section("Why")
            change = Change(item.note.get("actor") or "owner", item.title, edits, f"You approved {item.id}.\n\n{why}")
            change = change._replace(sources=item.note.get_list("sources"), private=self._is_private(item))
            record = journal.commit(self.vault, change, key)
        return Outcome(DONE, {"change": record.id}, section("Applied", wikilink(record.note.path, record.id)))

    def _from_now(self, edits: list[Edit]) -> list[Edit]:
        """Start the edits from the files as they are, or raise `Conflict` if they would not do what was shown."""
        for edit in edits:
            if not edit.origin and edit.before is not None and not (self.vault.root / edit.path).exists():
                raise Conflict(f"{edit.path} has been moved or deleted, so Loom changed nothing.")
        edits = [disk.from_now(self.vault, edit) for edit in edits]
        if not any(edit.origin or edit.before != edit.after for edit in edits):
            raise Conflict("The notes are already as it proposes, so Loom changed nothing.")
        return edits

    def _queue_task(self, item: Item) -> Outcome:
        action = payload_in(item.note)
        properties = {
            "proposal": item.id,
            SEAL: action.seal,
            "reply_to": item.note.get("reply_to") or None,
            "sources": item.note.get_list("sources") or None,
            "loom": "private" if self._is_private(item) else None,
        }
        task = add_task(self.vault, action.type, item.title, properties, id=task_id_for(item))
        return Outcome(DONE, {"task": task.id}, section("Queued", f"`loom queue show {task.id}` says how it went."))

    def _require_still_spare(self, item: Item, edits: list[Edit]) -> None:
        """Check that nothing needs the files of a tidy-up, since that may have changed while it waited."""
        for kept in item.note.get_list("sources"):
            if not (self.vault.root / kept).exists():
                raise Conflict(f"{kept} has gone since this was proposed, so Loom changed nothing.")
        with Index(self.vault) as index:
            for edit in edits:
                if edit.after is None and index.links(edit.path).backlinks:
                    raise Conflict(f"A note now links to {edit.path}, so Loom changed nothing.")


def payload_in(note: Note, sealed_with: str = "") -> Payload:
    """Read the payload, and refuse one that is not as it was sealed. Its kind may have sealed more along with it."""
    body = note.body
    ends = (heading.end() for heading in SECTION.finditer(body) if title_of(heading[0]) == WHAT_WOULD_BE_DONE)
    found = next(filter(None, (PAYLOAD_BLOCKS.match(body, end) for end in ends)), None)
    payload = found and Payload(note.get("type") + sealed_with, found["shown"], found["exact"])
    if not payload or payload.seal != note.get(SEAL):
        raise Refused("What this proposal would do was edited, so Loom will not do it. Ask for it again.")
    return payload


def trimmed(text: str) -> str:
    """Even out what editors and sync tools change: line ends, trailing spaces and the form of accents."""
    return "\n".join(line.rstrip() for line in unicodedata.normalize("NFC", text).splitlines())


def remark_in(item: Item) -> str:
    return "".join(REMARK.findall(item.note.text)[-1:])


def is_action(item: Item) -> bool:
    return bool(item.note.get(SEAL))


def keeper_of(item: Item) -> str:
    """Name the proposal's kind if its feature writes and moves the note itself, and may give it another payload."""
    kinds = registry.decision_kinds().items()
    return next((name for name, kind in kinds if kind.keeps_notes and item.note.get(name)), "")


def shown_as(item: Item) -> str:
    """Give the `about` of a message that shows the item as it is now."""
    return with_seal(item.id, item.note.get(SEAL)) if keeper_of(item) else item.id


def task_id_for(proposal: Item) -> str:
    return id_for("action", proposal.id)


def shown_in(item: Item) -> str:
    """Give the diff or the action as plain text, or raise `Refused` if the note no longer says."""
    return trimmed(payload_in(item.note).shown).strip() if is_action(item) else diff(unpack(item.note))


def _journal_key(item: Item) -> str:
    return f"proposal {item.id}"


def _unticked(opening: str) -> str:
    lines = []
    for line in opening.splitlines(keepends=True):
        is_marked = any(boxes.marked(line, label) for label in BOXES)
        lines.append(re.sub(r"\[.*?\]", "[ ]", line, count=1) if is_marked else line)
    return "".join(lines)


def _opening(reason: str) -> str:
    choices = "".join(f"- [ ] {label}\n" for label in BOXES)
    return f"{choices}\n{section('Why', markdown.quoted(inert(reason)))}"
