"""The note that says which set is active. An idle worker reads it, so this module stays light."""

from typing import NamedTuple

from loom.vault.authorship import wholly_by_loom
from loom.vault.edit import Edit
from loom.vault.links import wikilink
from loom.vault.names import stem
from loom.vault.note import Note, note_at
from loom.vault.private_folders import whereabouts
from loom.vault.vault import Vault

TEXT = "`set` names the schema set that Loom fills from conversation and recalls. Clear it to have none.\n"


class Active(NamedTuple):
    name: str
    since: str  # what was said before this minute belongs to the set that was active then


def sets_folder(vault: Vault) -> str:
    return vault.layout.existing_case(f"{vault.layout['memory']}/schemas")


def read(vault: Vault) -> Active:
    if not (note := stored(vault)):
        return Active("", "")
    named = note.front.values.get("set")
    while isinstance(named, list) and named:  # YAML takes a link with no quotes for a list in a list
        named = named[0]
    target = named.strip("[] ").partition("|")[0] if isinstance(named, str) else ""
    return Active(target.rpartition("/")[2].removesuffix(".md"), note.get("since")[:16].replace("T", " "))


def switching(vault: Vault, path: str) -> list[Edit]:
    """Make the edits that switch to the set at a path. An empty path leaves no set active."""
    before, name = stored(vault), path and stem(path)
    if read(vault).name == name:
        return []
    note = before or Note.from_text(_path(vault), TEXT)
    note = as_looms(note).with_property("set", wikilink(path) if path else None)
    note = note.with_property("since", f"{vault.now():%Y-%m-%dT%H:%M}") if before else note
    return [Edit(note.path, before.data if before else None, note.data)]


def as_looms(note: Note) -> Note:
    """Add the mark by which the note goes to the shelter while the set that it names is private."""
    return note if wholly_by_loom(note) else note.with_property("written-by", "loom")


def _path(vault: Vault) -> str:
    return whereabouts(vault, vault.layout.existing_case(f"{vault.layout['memory']}/Active schema.md"))


def stored(vault: Vault) -> Note | None:
    return note_at(vault.root, _path(vault))
