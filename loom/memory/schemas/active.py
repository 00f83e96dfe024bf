"""The note that says which set is active. An idle worker reads it, so this module stays light."""

from typing import NamedTuple

from loom.changes.edit import Edit
from loom.vault.links import wikilink
from loom.vault.names import stem
from loom.vault.note import Note, note_at
from loom.vault.vault import Vault

TEXT = "`set` names the schema set that Loom fills from conversation and recalls. Clear it to have none.\n"


class Active(NamedTuple):
    name: str
    since: str  # what was said before this minute belongs to the set that was active then


def sets_folder(vault: Vault) -> str:
    return vault.layout.existing_case(f"{vault.layout['memory']}/schemas")


def read(vault: Vault) -> Active:
    if not (note := _note(vault)):
        return Active("", "")
    named = note.front.values.get("set")
    while isinstance(named, list) and named:  # YAML takes a link with no quotes for a list in a list
        named = named[0]
    target = named.strip("[] ").partition("|")[0] if isinstance(named, str) else ""
    return Active(target.rpartition("/")[2].removesuffix(".md"), note.get("since")[:16].replace("T", " "))


def switching(vault: Vault, path: str) -> list[Edit]:
    """An empty path leaves no set active."""
    before, name = _note(vault), path and stem(path)
    if read(vault).name == name:
        return []
    note = before or Note.from_text(_path(vault), TEXT)
    note = note.with_property("set", wikilink(path) if path else None)
    note = note.with_property("since", f"{vault.now():%Y-%m-%dT%H:%M}") if before else note
    return [Edit(note.path, before.data if before else None, note.data)]


def _path(vault: Vault) -> str:
    return vault.layout.existing_case(f"{vault.layout['memory']}/Active schema.md")


def _note(vault: Vault) -> Note | None:
    return note_at(vault.root, _path(vault))
