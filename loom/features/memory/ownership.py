"""A note that a model wrote is Loom's own until the owner changes it. Its `digest` tells."""

from loom.features.memory.insights.insight import SUPERSEDED_BY, SUPERSEDES
from loom.vault.authorship import STALE_MARK, wholly_by_loom
from loom.vault.links import find_links
from loom.vault.names import id_for
from loom.vault.note import Note

DIGEST = "digest"
NOT_DIGESTED = (DIGEST, "kind", "created", "archived", "loom", SUPERSEDES, SUPERSEDED_BY)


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
