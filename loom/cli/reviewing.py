"""Proposals and changes: list, show, decide and undo."""

import re
from itertools import islice

from loom.bus.item import Item
from loom.bus.queue import DONE, FAILED
from loom.changes import journal
from loom.changes import record as records
from loom.changes import undo as undoing
from loom.changes.record import Record
from loom.cli.call import Call, positive
from loom.cli.terminal import note_link
from loom.core.errors import LoomError, NotFound
from loom.core.result import bold, dim
from loom.core.wording import plural
from loom.vault.edit import diff as diff_of
from loom.work.proposals import APPROVED, DISMISSED, Proposals, is_card, shown_in

MOST_CARDS = 10
HOW_TO_DECIDE = "`loom diff ID` shows one. Then `loom approve ID` or `loom dismiss ID`."


def proposals(call: Call) -> None:
    call.parse()
    list_proposals(call)


def list_proposals(call: Call) -> None:
    pending = Proposals(call.vault).pending()
    cards = [item for item in pending if is_card(item)]
    shown = [*(item for item in pending if not is_card(item)), *cards[:MOST_CARDS]]
    lines = [f"{bold(note_link(call.vault, item.path, label=item.id))}  {item.title}" for item in shown]
    if rest := cards[MOST_CARDS:]:
        lines.append(f"and {plural(len(rest), 'more card')}. `loom loop inbox` lists them all.")
    hint = dim(HOW_TO_DECIDE)
    note_cards(call, cards, in_full=False)
    call.report(
        {
            "proposals": [
                {"id": each.id, "type": each.note.get("type"), "title": each.title, "path": each.path}
                for each in pending
            ]
        },
        "\n".join([*lines, hint]) if lines else "No proposal waits for you.",
    )


def note_cards(call: Call, items: list[Item], *, in_full: bool) -> None:
    """Remember how the terminal showed the cards among these, which is what a yes to them will be for."""
    if cards := list(filter(is_card, items)):
        from loom.cli.cards import note_items

        note_items(call, cards, in_full=in_full)


def approve(call: Call) -> None:
    call.add("id")
    decide(call, call.parse().id, APPROVED)


def dismiss(call: Call) -> None:
    call.add("id")
    decide(call, call.parse().id, DISMISSED)


def decide(call: Call, id: str, state: str) -> None:
    if is_card(Proposals(call.vault).queue.find(id)) and state == APPROVED:
        from loom.cli.cards import approve_as_shown

        approve_as_shown(call, id)
        return
    item = Proposals(call.vault).decide(id, state)
    if item.state == FAILED:
        reason = dict(item.sections).get("Failed", "").strip("> \n")
        raise LoomError(f"Proposal {item.id} was not applied. {reason}")
    change, task = item.note.get("change") or None, item.note.get("task") or None
    queued = f"Approved and queued: {item.title}. `loom queue show {task}` says how it went."
    if task:
        queued = _do_now(call, task) or queued
    outcomes = {
        DONE: queued if task else f"Applied: {item.title}. `loom undo {change}` takes it back.",
        DISMISSED: f"Dismissed: {item.title}",
    }
    shown = outcomes.get(item.state, f"Approved: {item.title}. The builder on {call.vault.home} applies it.")
    call.report({"id": item.id, "state": item.state, "change": change, "task": task}, shown)


def _do_now(call: Call, id: str) -> str:
    """Its result. An action that needs a model may take long, so it is left to the tasks worker."""
    from loom.work.tasks import every_task
    from loom.work.worker import Worker

    duty = every_task(call.vault)
    if duty.needs_model(duty.queue.find(id)):
        return ""
    worker = Worker(call.vault, [duty._replace(takes=lambda task: task.id == id)])
    worker.drain()
    task = duty.queue.find(id)
    said = re.sub(r"(?m)^> ?", "", task.sections[-1][1]).strip() if task.sections else ""
    if task.state == FAILED:
        raise LoomError(said or f"It was not done. `loom queue show {id}` says why.")
    if task.state != DONE and worker.notices:
        raise LoomError(f"It is approved, but not done yet. {' '.join(worker.notices)} A worker tries again.")
    return said


def changes(call: Call) -> None:
    call.add("--limit", type=positive, default=50, metavar="N", help="how many (default 50)")
    list_changes(call, call.parse().limit)


def list_changes(call: Call, limit: int) -> None:
    journal.recover(call.vault)
    newest = list(islice(records.newest_first(call.vault), limit))
    shown = "\n".join(_line_for(call, record) for record in newest)
    call.report({"changes": list(map(Record.as_json, newest))}, shown or "Loom has changed nothing yet.")


def diff(call: Call) -> None:
    call.add("id", help="of a change or a proposal")
    show_diff(call, call.parse().id)


def show_diff(call: Call, id: str) -> None:
    found: Record | Item
    try:
        found = records.find(call.vault, id)
    except NotFound as no_change:
        try:
            found = Proposals(call.vault).queue.find(id)
        except NotFound:
            raise no_change from None
    summary = found.note.get("summary") or found.note.get("title")
    text = shown_in(found) if isinstance(found, Item) else diff_of(found.edits)
    if isinstance(found, Item):
        note_cards(call, [found], in_full=True)
    described = {"id": found.id, "summary": summary, "paths": found.note.get_list("paths"), "diff": text}
    call.report(described, f"{bold(summary)}\n{dim(note_link(call.vault, found.note.path))}\n{text.rstrip()}")


def undo(call: Call) -> None:
    call.add("id", nargs="?", default="", help="with none, the newest change that still stands")
    take_back(call, call.parse().id)


def take_back(call: Call, id: str) -> None:
    undone, undoing_change = undoing.undo(call.vault, id)
    trashed = [edit.path for edit in undoing_change.edits if edit.after is None and edit.before is not None]
    lines = [f"Undid {undone.id}: {undone.summary}", *(dim(f"{path} is now in .trash/") for path in trashed)]
    call.report({"id": undone.id, "change": undoing_change.id, "paths": undoing_change.paths}, "\n".join(lines))


def _line_for(call: Call, record: Record) -> str:
    id = bold(note_link(call.vault, record.note.path, label=record.id))
    time = record.note.get("created")[:16].replace("T", " ")
    return f"{id}  {dim(time)}  {record.summary}{dim(' (undone)') if record.note.get('undone') else ''}"
