"""Word a proposal for a person: what a yes would do, and what came of one."""

from typing import Any

from loom.bus.queue import FAILED
from loom.changes.record import CHANGE_CODE_LENGTH
from loom.core.result import Result, bold, code, command, dim, note_link, verbatim
from loom.operation.request import Request, with_seal
from loom.vault.names import SHORTEST_ID_PREFIX
from loom.work import chats, outbox
from loom.work.decisions import Decision, Unseen, kind_of, note_shown
from loom.work.proposals import APPROVED, DISMISSED

NOTHING_PREPARED = "Nothing is prepared yet. A yes prepares the action and shows it, and nothing goes out."


def presented(request: Request, decision: Decision, opening: str = "", *, longest: int | None = None) -> Result:
    """Show a proposal in full, so that a yes at this door is for what it shows. One past `longest` is only named."""
    data, id = _data(decision), code(decision.id)
    if decision.is_withheld:
        return Result(data, f"Proposal {id} rests on a private note. Look at it in Obsidian.")
    parts = [_heading(decision), opening]
    if not decision.is_open:
        return Result(data, _paragraphs(*parts, _payload(decision), f"It is {decision.status}. {decision.result}"))
    if not (decision.shown or decision.suggestion):
        return Result(data, _paragraphs(*parts, decision.notice, f"Use {_no(decision)} to dismiss it."), failed=True)
    if longest is not None and len(decision.shown) > longest:
        long = f"It is long. {command('diff', id, chat='/show')} sends all of it."
        return Result(data, _paragraphs(*parts, long, _choices(decision)))
    note_shown(request, decision)
    # One line each, since they rest on a stranger's words, which must not pass for paragraphs of Loom's.
    why, suggestion = (" ".join(text.split()) for text in (decision.why, decision.suggestion))
    body = _payload(decision) or _paragraphs(why, suggestion, NOTHING_PREPARED)
    about = with_seal(decision.id, decision.seal) if decision.can_change else decision.id
    return Result(data, _paragraphs(*parts, body, _choices(decision)), about=about)


def tried(request: Request, decision: Decision) -> Result:
    """Show a payload that was not saved."""
    note_shown(request, decision)
    ending = dim("Nothing was sent. This was a dry run: nothing was saved.")
    return Result(_data(decision) | {"dry": True}, _paragraphs(bold(decision.title), _payload(decision), ending))


def outcome(request: Request, decision: Decision, opening: str = "Nothing was sent.") -> Result:
    """Say what became of a proposal. One that waits for another yes is shown in full."""
    data, title, item = _data(decision), decision.title, decision.item
    if decision.problem:
        told = f"{'Failed' if decision.status == FAILED else 'Approved'}: {title}. {decision.problem}"
        return _failure(request, Result(data, told), decision.problem, "failed")
    if decision.is_queued and decision.is_open:
        return Result(data, f"Preparing {code(decision.id)}. Nothing goes out until you have seen it and said yes.")
    if item.state == APPROVED:
        return Result(data, f"Approved: {title}. Loom on {request.vault.home} goes on with it.")
    if decision.is_open:
        return presented(request, decision, opening)
    if decision.status == DISMISSED:
        return Result(data, f"Dismissed: {title}")
    if change := item.note.get("change"):
        return Result(data, f"Applied: {title}. {command('undo', code(change, CHANGE_CODE_LENGTH))} takes it back.")
    if decision.is_queued:
        return Result(data, f"Approved: {title}. {decision.result}")
    if chats.is_conversation(request.reply_to) and outbox.reply_to(item) == request.reply_to:
        return Result(data, f"Done: {title}")  # its task has sent the result to this chat
    if item.note.get("task"):
        return Result(data, decision.result or f"Done: {title}")  # a task's result says what it was
    return Result(data, f"Done: {title}. {decision.result}")


def unseen(request: Request, error: Unseen) -> Result:
    """Answer a yes that was for something else, by showing what a new one would do."""
    opening = "This has changed, or your yes came before you had it, so nothing was done."
    return _failure(request, presented(request, error.decision, opening), str(error), error.code)


def _failure(request: Request, told: Result, error: str, error_code: str) -> Result:
    request.warn(told.text())
    return Result(told.json() | {"error": error, "code": error_code}, "", failed=True, about=told.about)


def _data(decision: Decision) -> dict[str, Any]:
    note = decision.item.note
    made = {"change": note.get("change") or None, "task": note.get("task") or None}
    return {**decision.as_json(), "state": decision.item.state, **made, "dry": False}


def _heading(decision: Decision) -> str:
    """Name the proposal and its payload. A chat reads both back from a message that the owner quotes."""
    ready = f" (ready {decision.seal[:SHORTEST_ID_PREFIX]})" if decision.can_change and decision.seal else ""
    return f"Proposal {code(decision.id)}{ready}: {bold(note_link(decision.item.path, decision.title))}"


def _payload(decision: Decision) -> str:
    return verbatim(decision.shown.rstrip("\n")) if decision.shown else ""


def _choices(decision: Decision) -> str:
    # No slash command in a chat, where a tap on one sends it without its id.
    yes = command("approve", code(decision.id), chat="yes")
    does = "do exactly this" if decision.shown else "prepare it"
    hint = kind_of(decision.item).words_hint(decision)
    return dim(f"Use {yes} to {does}, or {_no(decision)} to dismiss it. {hint}".strip())


def _no(decision: Decision) -> str:
    return command("dismiss", code(decision.id), chat="no")


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
