"""What the writers of insights and memory notes share."""

from collections.abc import Sequence
from typing import NamedTuple

from loom.changes import journal, scope
from loom.changes.record import Change
from loom.core.caller import Caller
from loom.privacy import shelter
from loom.privacy.judge import Judge
from loom.vault.note import Note
from loom.vault.private_folders import outside_shelter
from loom.vault.vault import Vault


class Made(NamedTuple):
    path: str
    change: str | None = None  # the id to undo
    proposal: str | None = None  # it waits for the owner instead


def make(vault: Vault, change: Change, *, ask: bool = False, key: str = "") -> Made:
    path = change.edits[0].path
    if not ask:
        return Made(path, journal.commit(vault, change, key).id)
    from loom.work.proposals import Proposals

    return Made(path, proposal=Proposals(vault).file(change, key=key).id)


def actor(caller: Caller) -> str:
    return "model" if caller.is_model else "owner"


def placed(vault: Vault, note: Note) -> Note:
    """A new note where it is to be written, which is in the shelter if it is private already."""
    with Judge(vault) as judge:
        return Note(shelter.place_for(judge, note), note.data)


def as_told(vault: Vault, caller: Caller, path: str) -> str:
    """The path to report. A model that learnt of the shelter would know that a name it had guessed is private."""
    return path if caller.sees_private else outside_shelter(vault, path)


def require_scope(vault: Vault, folder: str, folders: Sequence[str]) -> None:
    scope.require_in_scope(vault, f"{folder}/Note.md", folders)
