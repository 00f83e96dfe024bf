"""List, show and decide proposals, and list, show and undo changes."""

from contextlib import suppress
from typing import Annotated, Any

from loom.bus.item import Item
from loom.changes import journal
from loom.changes import record as records
from loom.changes.record import CHANGE_CODE_LENGTH, Record
from loom.core.errors import Conflict, LoomError, NotFound, Refused, UsageError
from loom.core.parameters import Arg
from loom.core.result import Result, bold, code, command, dim, how_to_decide, note_link, verbatim
from loom.core.wording import plural
from loom.features.review import wording
from loom.operation.display import as_typed
from loom.operation.request import Request
from loom.privacy.gate import Gate
from loom.vault import edit
from loom.vault.lookup import LONGEST_ECHO
from loom.work import decisions
from loom.work.paging import first_shown
from loom.work.proposals import APPROVED, DISMISSED, keeper_of

MOST_FOR_TOOLS, MOST_OF_A_KIND, LATEST_FEW = 20, 10, 10
LONGEST_INLINE = 20_000
ProposalId = Annotated[str, Arg("The proposal's id, or the start of it.", shown_as="ID")]
Seal = Annotated[str | None, Arg("Do it only if the payload is still the one with this seal.")]


def proposals(request: Request) -> Result:
    """List what waits for your yes.

    Only the owner can approve a proposal: in Obsidian, or with `loom approve`.
    """
    pending = decisions.waiting(request)
    decisions.note_listed(request, pending)
    listed = pending[-MOST_FOR_TOOLS:] if request.is_tool_call else pending
    with Gate(request.vault, request.caller) as gate:
        titles = {item.id: gate.masked(item.title) for item in listed}
    entries = [{"id": item.id, "type": item.note.get("type"), "title": titles[item.id]} for item in listed]
    if request.caller.sees_private:  # a path holds the title as it was before masking
        entries = [entry | {"path": item.path} for entry, item in zip(entries, listed, strict=True)]
    return Result({"proposals": entries, "total": len(pending)}, lambda: _proposal_lines(request, listed, titles))


def _proposal_lines(request: Request, items: list[Item], titles: dict[str, str]) -> list[str]:
    """List the newest of each feature's own kind apart, so that a flood of those hides no other proposal."""
    lines = []
    for keeper in sorted({*map(keeper_of, items)}):
        alike = [item for item in items if keeper_of(item) == keeper]
        shown = alike[-(MOST_OF_A_KIND if keeper else request.most_listed or len(alike)) :]
        lines += [f"{bold(code(item.id))}: {note_link(item.path, titles[item.id])}" for item in shown]
        if left_out := len(alike) - len(shown):
            more = plural(left_out, f"more {keeper or 'proposal'}")
            lines.append(f"… and {more}. `loom {decisions.kind_of(alike[0]).listed_by}` lists them all.")
    return [*lines, how_to_decide()] if lines else ["No proposal waits for you."]


def approve(request: Request, id: ProposalId = "", *, seal: Seal = None) -> Result:
    """Say yes to a proposal.

    What was shown is done once. A proposal that has no payload yet is only prepared.
    """
    try:
        return wording.outcome(request, decisions.decide(request, id, APPROVED, seal))
    except decisions.Unseen as error:
        if not request.shows_text:
            raise  # a program that tries again must not pass for someone who has read it
        return wording.unseen(request, error)


def dismiss(request: Request, id: ProposalId = "") -> Result:
    """Say no to a proposal."""
    return wording.outcome(request, decisions.decide(request, id, DISMISSED))


def read_decision(request: Request, id: ProposalId) -> Result:
    """Give one proposal, with the memory notes that it refers to."""
    from loom.features.search.documents import served_note

    decision, memory = decisions.find(request, id).as_json(), []
    with request.notes() as notes:
        for ref in decision["memory_refs"]:
            with suppress(NotFound):
                note = served_note(notes, ref)
                memory.append({"ref": ref, **note, **{key: note[key][:LONGEST_INLINE] for key in ("text", "body")}})
    return Result({**decision, "memory": memory})


def diff(request: Request, id: Annotated[str, Arg("Of a proposal or a change.")]) -> Result:
    """Show a proposal or a change in full."""
    decision = None
    if not records.lookup(request.vault, id):  # the whole id of a change needs no look through the proposals
        with suppress(NotFound):
            decision = decisions.find(request, id)
    if not decision:
        return _change_in_full(request, _find_change(request, id, "change or proposal", "changes", "proposals"))
    told = wording.presented(request, decision)
    shown = decision.shown or (wording.NOTHING_PREPARED if decision.suggestion else "")
    data = {"summary": decision.title, "paths": decision.item.note.get_list("paths"), "diff": shown}
    return Result(told.json() | data, told.text(), failed=told.failed, about=told.about)


def _change_in_full(request: Request, record: Record) -> Result:
    with Gate(request.vault, request.caller) as gate:
        data = _change_data(gate, record) | {"diff": _masked(gate, edit.diff(edit.renames_first(record.edits)))}
        data["notes"] = list(filter(gate.can_open, record.paths))
    return Result(data, [_change_line(record, data["summary"]), verbatim(data["diff"].rstrip())])


def changes(
    request: Request,
    *,
    limit: Annotated[int, Arg("How many.", least=1, most_for_tools=MOST_FOR_TOOLS)] = 50,
    before: Annotated[str, Arg("The whole id of a change, for those before it.", most=64, not_typed=True)] = "",
) -> Result:
    """List what Loom has changed, newest first.

    The owner can take a change back with `loom undo ID`.
    """
    if not request.caller.is_model:
        journal.recover(request.vault)
    with Gate(request.vault, request.caller) as gate:
        every, most = records.newest_first(request.vault, before), LATEST_FEW if request.takes_slashes else limit
        part = first_shown(every, lambda record: gate.shows_item(record.note), most)
        listed = [_change_data(gate, record) for record in part.shown]
    lines = (_change_line(record, data["summary"]) for record, data in zip(part.shown, listed, strict=True))
    facts = {"more": part.more} if request.caller.is_model else part.facts()
    return Result({"changes": listed, **facts}, lines if listed else "Loom has changed nothing yet.")


def undo(request: Request, id: Annotated[str, Arg("With none, the newest change that still stands.")] = "") -> Result:
    """Take a change back."""
    from loom.changes.undo import newest_standing, require_not_undone

    def meant() -> str:
        record = _find_change(request, id, "change", "changes") if id else newest_standing(request.vault)
        require_not_undone(record)
        return record.id

    decisions.require_owner(request)
    return undo_settled(request, request.settled("change", meant))


def undo_settled(request: Request, id: str) -> Result:
    """Take back a change that Loom has picked, which may be a private one. A second try only reports it again."""
    from loom.changes.undo import undo as take_back

    decisions.require_owner(request)
    vault = request.vault
    record = records.find(vault, id)
    with Gate(vault, request.caller) as gate:
        is_shown, summary = gate.shows_item(record.note), _masked(gate, record.summary)
    try:
        earlier_try = record.note.get("undone")
        reverse = records.find(vault, earlier_try) if earlier_try else take_back(vault, record.id)[1]
    except LoomError as error:
        if is_shown and isinstance(error, Conflict) and not request.can_wait:
            raise Refused(str(error)) from None  # a queue would try it again, and hold up the chat meanwhile
        if is_shown:
            raise
        raise UsageError("The last change is to a private note, and cannot be undone from here.") from None
    if not is_shown:  # passing over it would undo something that the owner did not mean
        return Result({}, "Undid a change to a private note.")
    request.caller.read.add(record.note.path)
    trashed = [each.path for each in reverse.edits if each.after is None and each.before is not None]
    lines = [
        f"Undid {summary}",
        *(dim(f"{path} is now in .trash/") for path in trashed),
        dim(f"{command('undo', code(reverse.id, CHANGE_CODE_LENGTH))} makes it again."),
    ]
    return Result({"id": record.id, "change": reverse.id, "paths": reverse.paths}, lines)


def _find_change(request: Request, id: str, noun: str, *listed_by: str) -> Record:
    """Find a change by the start of its id. A private one is as if it did not exist."""
    try:
        record = records.find(request.vault, id)
        with Gate(request.vault, request.caller) as gate:
            if gate.shows_item(record.note):
                return record
    except NotFound:
        pass
    except UsageError:  # several fit, and one of them may be private
        if request.caller.sees_private:
            raise
    lists = " or ".join(as_typed(request, name) for name in listed_by)
    raise NotFound(f"There is no {noun} {id.strip()[:LONGEST_ECHO]!r}. {lists} lists them.")


def _change_data(gate: Gate, record: Record) -> dict[str, Any]:
    # A summary can end in half of a link, which masking would miss, so a model gets none.
    if gate.caller.is_model:
        return record.as_json() | {"summary": ""}
    summary = _masked(gate, record.summary)
    return record.as_json() | {"summary": summary, "title": records.as_title(summary)}


def _masked(gate: Gate, text: str) -> str:
    return text if gate.caller.sees_private else gate.masked(text)


def _change_line(record: Record, summary: str) -> str:
    time = record.note.get("created")[:16].replace("T", " ")
    line = f"{bold(code(record.id, CHANGE_CODE_LENGTH))}  {dim(time)}  {note_link(record.note.path, summary)}"
    return line + dim(" (undone)") if record.note.get("undone") else line
