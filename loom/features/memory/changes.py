"""Commit or propose a change to memory, and tell a note of Loom's from one that the owner has edited.

A note that a model wrote is Loom's own until the owner changes it, which its `digest` shows.
"""

from typing import NamedTuple

from loom.changes import journal, scope
from loom.changes.record import Change
from loom.core.caller import Caller
from loom.features.memory.insights.insight import SUPERSEDED_BY, SUPERSEDES
from loom.operation.request import Request
from loom.privacy import shelter
from loom.privacy.judge import Judge
from loom.vault.authorship import STALE_MARK, wholly_by_loom
from loom.vault.links import find_links
from loom.vault.names import id_for
from loom.vault.note import Note
from loom.vault.vault import Vault

DIGEST = "digest"
NOT_DIGESTED = (DIGEST, "kind", "created", "archived", "loom", SUPERSEDES, SUPERSEDED_BY)


class Made(NamedTuple):
    path: str
    change: str | None = None  # the id to undo
    proposal: str | None = None  # it waits for the owner instead


def make(vault: Vault, change: Change, *, ask: bool = False, key: str = "") -> Made:
    """Commit a change or, with `ask`, file it as a proposal."""
    path = change.edits[0].path
    if not ask:
        return Made(path, journal.commit(vault, change, key).id)
    from loom.work.proposals import Proposals

    return Made(path, proposal=Proposals(vault).file(change, key=key).id)


def actor(caller: Caller) -> str:
    return "model" if caller.is_model else "owner"


def placed(vault: Vault, note: Note) -> Note:
    """Give a new note the path where it is to be written, which is in the shelter if it is private already."""
    with Judge(vault) as judge:
        return Note(shelter.place_for(judge, note), note.data)


def require_scope(request: Request, folder: str) -> None:
    """Refuse a model whose skill may not write in this folder."""
    if request.caller.is_model:
        scope.require_in_scope(request.vault, f"{folder}/Note.md", request.folders)


def is_looms_own(note: Note) -> bool:
    return wholly_by_loom(note) and note.get(DIGEST) in ("", _digest_of(note))


def as_looms_own(note: Note) -> Note:
    return note.with_property(DIGEST, _digest_of(note))


def with_owner_kept(before: Note, after: Note) -> Note:
    """Renew the digest after an edit of Loom's, unless the owner had already made the note theirs."""
    return as_looms_own(after) if is_looms_own(before) else after


def _digest_of(note: Note) -> str:
    """Digest a note, ignoring what changes with no edit: spacing, the stale mark and the targets of links."""
    keys = sorted(set(note.front.values).difference(NOT_DIGESTED))
    text = "\n".join([*(f"{key}: {value}" for key in keys for value in note.get_list(key)), note.body])
    for link in sorted(find_links(text), key=lambda link: -link.start):
        text = f"{text[: link.start]}[[]]{text[link.end :]}"
    return id_for(*text.replace(STALE_MARK, "").split())
