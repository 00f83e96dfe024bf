"""Make, switch, forget, reset and restore sets. Each takes a set's name, and with none means the active one."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from loom.changes import record as records
from loom.changes.record import Record
from loom.core.errors import NotFound, Refused
from loom.features.memory.schemas import active
from loom.features.memory.schemas.layout import Entry, emptying, keys_of
from loom.features.memory.schemas.shelf import Done, SchemaSet, Shelf
from loom.features.memory.schemas.template import checked_name
from loom.features.memory.schemas.templates import GENERAL, find_template
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault.edit import Edit
from loom.vault.lookup import BY_ID, pick
from loom.vault.names import fold
from loom.vault.note import Note
from loom.vault.properties import Splice, compose

RESET, RESTORE = "Reset the schema set", "Restore the schema set"  # the record of either change is the backup


def list_sets(shelf: Shelf) -> list[dict[str, Any]]:
    return [summary_of(shelf, each) for each in shelf.all()]


def summary_of(shelf: Shelf, found: SchemaSet) -> dict[str, Any]:
    return {
        "set": found.name,
        "path": found.path,
        "description": found.description,
        "active": fold(active.read(shelf.vault).name) == fold(found.name),
        "fields": len(found.entries),
        "filled": sum(bool(entry.value) for entry in found.entries),
        "problems": found.problems,
    }


def new_set(shelf: Shelf, name: str, template: str = "", *, activate: bool = True) -> SchemaSet:
    name = checked_name(name, "set")
    if shelf.path_of(name):
        raise Refused(f"The name {name} is taken. Choose another, or switch to that set.")
    path = f"{shelf.folder}/{name}.md"
    text = compose({"kind": "schema"}, _blank(shelf, template or GENERAL))
    edits = [Edit(path, None, text.encode()), *(active.switching(shelf.vault, path) if activate else ())]
    shelf.commit(f"Add the schema set {name}", edits)
    return shelf.find(name)


def ensure_set(shelf: Shelf, name: str = "", template: str = "") -> SchemaSet:
    """A set that is named for the first time is made from the template. The active one stays so."""
    if not name or shelf.path_of(name):
        return shelf.find(name)
    with shelf.vault.lock("schema-sets"):
        return shelf.find(name) if shelf.path_of(name) else new_set(shelf, name, template, activate=False)


def _blank(shelf: Shelf, name: str) -> str:
    template = find_template(shelf, name)
    if not template.rows:
        raise Refused(f"{template.path} has no fields. Add lines such as `- name (description):` under a heading.")
    if template.path and Judge(shelf.index).file(template.path):
        raise Refused(f"{template.path} is private, and a set would show its fields. Copy the note by hand.")
    return template.as_markdown()


def switch(shelf: Shelf, name: str | None) -> Done:
    """`None` leaves no set active."""
    found = None if name is None else shelf.find(name)
    edits = active.switching(shelf.vault, found.path if found else "")
    summary = f"Switch to the schema set {found.name}" if found else "Leave no schema set active"
    return shelf.commit(summary, edits) if edits else Done()


def forget(shelf: Shelf, name: str = "", domain: str = "") -> Done:
    """Empty a domain, or with none, all. A model only proposes to forget what the owner typed."""
    found = shelf.find(name)
    filled = [entry for entry in found.in_domain(domain) if entry.value]
    at_once = [entry for entry in filled if entry.is_replaceable or not shelf.notes.caller.is_model]
    summary, done = f"Forget {domain.strip() or 'all'} in the schema set {found.name}", Done()
    if at_once:
        done = shelf.commit(summary, _emptied(found, at_once))._replace(changed=keys_of(at_once))
        found = shelf.find(found.name)
    if typed := [entry for entry in found.in_domain(domain) if entry.value and shelf.notes.caller.is_model]:
        done = done.plus(shelf.propose(summary, _emptied(found, typed))._replace(proposed=keys_of(typed)))
    return done


def reset(shelf: Shelf, name: str = "", template: str = "") -> Done:
    """Empty every field or, with a template, start again from that."""
    found = shelf.find(name)
    filled = [entry for entry in found.entries if entry.value]
    edits = _with_body(found, _blank(shelf, template)) if template else _emptied(found, filled)
    is_owners = bool(template) or not all(entry.is_replaceable for entry in filled)
    return _settled(shelf, f"{RESET} {found.name}", edits, filled, asks=is_owners)


def backups(shelf: Shelf, name: str = "") -> list[dict[str, str]]:
    """Newest first."""
    return [
        {"id": each.id, "created": each.note.get("created"), "summary": each.summary}
        for each in _backups(shelf, shelf.find(name))
    ]


def restore(shelf: Shelf, name: str = "", backup: str = "") -> Done:
    """Bring back the set as it was before its last reset, or before the change with this id."""
    found = shelf.find(name)
    record = _backup(shelf, found, backup)
    earlier = Note(found.path, record.edits[0].before or b"")
    judge = Judge(shelf.index)
    if judge.note(earlier) is PRIVATE and judge.note(found.note) is not PRIVATE:
        raise Refused(f"That backup is private, and {found.name} no longer is. Mark it `loom: private` first.")
    return _settled(shelf, f"{RESTORE} {found.name}", _with_body(found, earlier.body), [], asks=True)


def _backup(shelf: Shelf, found: SchemaSet, id: str) -> Record:
    """The backup with this id or, with none given, that of the last reset."""
    advice = "A reset makes one, and `restore --list` shows them."
    if id.strip():
        return pick(_backups(shelf, found), id, "backup", advice, label=BY_ID)
    if record := next((each for each in _backups(shelf, found) if RESET in each.summary), None):
        return record
    raise NotFound(f"{found.name} has no such backup. {advice}")


def _backups(shelf: Shelf, found: SchemaSet) -> Iterator[Record]:
    for record in records.newest_first(shelf.vault):
        is_backup = any(each in record.note.path for each in (RESET, RESTORE)) and record.paths == [found.path]
        if is_backup and shelf.notes.shows_item(record.note):
            yield record


def _settled(shelf: Shelf, summary: str, edits: list[Edit], emptied: Sequence[Entry], *, asks: bool) -> Done:
    if edits[0].before == edits[0].after:
        return Done()
    if asks and shelf.notes.caller.is_model:
        return shelf.propose(summary, edits)._replace(proposed=keys_of(emptied))
    return shelf.commit(summary, edits)._replace(changed=keys_of(emptied))


def _emptied(found: SchemaSet, entries: Iterable[Entry]) -> list[Edit]:
    return [Edit(found.path, found.note.data, found.note.with_splices(map(emptying, entries)).data)]


def _with_body(found: SchemaSet, body: str) -> list[Edit]:
    note = found.note
    return [Edit(note.path, note.data, note.spliced(Splice(note.front.body_start, len(note.text), body)).data)]
