"""What the writers of insights and memory notes share."""

from collections.abc import Sequence
from typing import NamedTuple

from loom.changes import journal, scope
from loom.changes.record import Change
from loom.core.caller import Caller
from loom.features.memory.insights.insight import SUPERSEDED_BY, SUPERSEDES
from loom.privacy import shelter
from loom.privacy.judge import Judge
from loom.vault.authorship import STALE_MARK, wholly_by_loom
from loom.vault.links import find_links
from loom.vault.names import id_for
from loom.vault.note import Note
from loom.vault.private_folders import outside_shelter
from loom.vault.vault import Vault

DIGEST = "digest"
NOT_DIGESTED = (DIGEST, "kind", "created", "archived", "loom", SUPERSEDES, SUPERSEDED_BY)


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


def is_looms_own(note: Note) -> bool:
    return wholly_by_loom(note) and note.get(DIGEST) in ("", _digest_of(note))


def as_looms_own(note: Note) -> Note:
    return note.with_property(DIGEST, _digest_of(note))


def with_owner_kept(before: Note, after: Note) -> Note:
    """After an edit of Loom's, which neither passes for the owner's nor covers one of theirs up."""
    return as_looms_own(after) if is_looms_own(before) else after


def _digest_of(note: Note) -> str:
    """Blind to what changes with no edit: spacing, the stale mark, and where a link leads once its note has moved."""
    keys = sorted(set(note.front.values).difference(NOT_DIGESTED))
    text = "\n".join([*(f"{key}: {value}" for key in keys for value in note.get_list(key)), note.body])
    for link in sorted(find_links(text), key=lambda link: -link.start):
        text = f"{text[: link.start]}[[]]{text[link.end :]}"
    return id_for(*text.replace(STALE_MARK, "").split())
