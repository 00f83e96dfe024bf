"""What the writers of insights and memory notes share."""

from collections.abc import Sequence
from typing import NamedTuple

from loom.changes import journal, scope
from loom.changes.record import Change
from loom.core.caller import Caller
from loom.core.errors import UsageError
from loom.privacy import shelter
from loom.privacy.judge import Judge
from loom.vault.authorship import inert
from loom.vault.note import Note
from loom.vault.private_folders import outside_shelter
from loom.vault.vault import Vault

LONGEST_TITLE, LONGEST_TEXT = 500, 1_000_000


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


def as_text(vault: Vault, text: str, by_model: bool) -> str:
    if len(text) > LONGEST_TEXT:
        raise UsageError(f"The text can have {LONGEST_TEXT:,} characters at most. Copy the file into the vault.")
    text = vault.redact(text).encode(errors="replace").decode().replace("\0", "").strip()
    return inert(text) if by_model else text


def as_line(vault: Vault, text: str, by_model: bool) -> str:
    if len(text) > LONGEST_TITLE:
        raise UsageError(f"A title or a name can have {LONGEST_TITLE} characters at most. Shorten it.")
    return " ".join(as_text(vault, text, by_model).split())


def require_scope(vault: Vault, folder: str, folders: Sequence[str]) -> None:
    scope.require_in_scope(vault, f"{folder}/Note.md", folders)
