"""Make one change on the owner's word, or propose it if only a host asks for it, and say what changed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from loom.changes import journal, scope
from loom.changes.record import CHANGE_CODE_LENGTH, Change
from loom.core.errors import Conflict, Refused
from loom.core.result import Json, Result, code, command, dim, note_link, verbatim
from loom.operation.request import Request
from loom.privacy.gate import Gate
from loom.privacy.judge import says_private
from loom.vault.edit import Edit
from loom.vault.names import id_for, new_id, one_line
from loom.vault.note import Note

TRIES, MOST_LINES_SHOWN = 3, 6


class Intended(NamedTuple):
    edit: Edit
    summary: str
    said: str  # what was done, and where
    lines: Sequence[str] = ()  # as they then stand in the note
    data: Json | None = None
    rewrites: bool = False  # it changes the owner's words, where an addition leaves them be


def edit_of(before: Note, after: Note, *, is_new: bool = False) -> Edit:
    return Edit(after.path, None if is_new else before.data, after.data)


def write(request: Request, intend: Callable[[Gate], Intended]) -> Result:
    """Work the edit out and make it. If the note is saved in between, work it out again."""
    vault, key = request.vault, request.id_for("hands")
    vault.require_home()
    if key and (record := journal.made_for(vault, key)):
        request.kept_in.append(record.paths[-1])
        return Result({"path": record.paths[-1], "change": record.id}, f"Done. {record.summary}")
    for tries_left in reversed(range(TRIES)):
        try:
            with vault.lock("hands"), request.notes() as notes:  # so that two additions do not undercut each other
                return _make(request, notes, intend(notes), id_for("change", key) if key else new_id())
        except (Conflict, FileExistsError):
            if not tries_left:
                raise
    raise AssertionError


def _make(request: Request, notes: Gate, intended: Intended, id: str) -> Result:
    vault, edit, by_model = request.vault, intended.edit, request.caller.is_model
    data = {"path": edit.path, **(intended.data or {})}
    if not edit.origin and edit.before == edit.after:
        return Result({**data, "change": None}, f"{note_link(edit.path)} has that already, so nothing changed.")
    if by_model:
        _require_fit_for_model(request, edit)
    sources = sorted(request.caller.read - set(edit.paths)) if by_model else []
    change = Change("model" if by_model else "owner", one_line(intended.summary, 100), [edit], sources=sources)
    if by_model and intended.rewrites and not request.on_owners_word:
        from loom.work.proposals import Proposals

        proposal = Proposals(vault).file(change)
        facts = {"path": edit.paths[0], "change": None, "status": "proposed", "proposal": proposal.id}
        return Result(facts, "That changes the owner's words, so it waits for their yes.")
    is_shown = edit.after is None or notes.shows_note(Note(edit.path, edit.after))
    with journal.exclusive(vault):
        record = journal.apply(vault, id, change)
    request.kept_in.append(edit.path)
    hint = dim(f"{command('undo', code(record.id, CHANGE_CODE_LENGTH))} takes it back.")
    if not is_shown:
        return Result({"change": record.id}, f"Done, in a note that is private. {hint}")
    lines = [notes.masked(line, edit.path) for line in intended.lines]
    shown = [one_line(line, 300) if len(line) > 300 else line for line in lines[:MOST_LINES_SHOWN]]
    listed = [verbatim("\n".join([*shown, *(["…"] if lines[MOST_LINES_SHOWN:] else [])]))] if lines else []
    return Result({**data, "change": record.id, "lines": lines}, [intended.said, *listed, hint])


def _require_fit_for_model(request: Request, edit: Edit) -> None:
    if not request.vault.layout.is_bookkeeping(edit.path):  # a card, which only `todo` can have named
        scope.require_in_scope(request.vault, edit.path, request.folders)
    if edit.after and says_private(Note(edit.path, edit.after).text):
        raise Refused("Only the owner's own words can go into a private note, or make a note private.")
