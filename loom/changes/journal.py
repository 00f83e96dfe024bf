"""Apply a change all or nothing. Its record is written first, and is the journal until the last file is done."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from loom.bus import events
from loom.changes import disk
from loom.changes import record as records
from loom.changes.record import Change, Record
from loom.core.errors import Conflict, Refused
from loom.privacy.judge import Judge
from loom.vault import files
from loom.vault.edit import Edit
from loom.vault.names import id_for, id_in, new_id
from loom.vault.note import Note
from loom.vault.vault import Vault

if TYPE_CHECKING:
    from loom.index.index import Index

JOINED = "joined"  # marks a record that has taken in a later edit


@contextmanager
def exclusive(vault: Vault) -> Iterator[None]:
    """Lock out other writers of knowledge notes, and first settle whatever a crash left behind."""
    vault.require_home()
    with vault.lock("changes"):
        for pending in records.pending_folders(vault):
            files.sweep(pending)
            for name in sorted(filter(id_in, files.names_in(pending))):
                _recover(vault, records.read_record(vault, pending / name))
        yield


def recover(vault: Vault) -> None:
    """Settle a change that a crash cut off, if there is one and this process may write."""
    if any(map(files.names_in, records.pending_folders(vault))) and not vault.settings.read_only and vault.is_home:
        with exclusive(vault):
            pass


def made_for(vault: Vault, key: str) -> Record | None:
    """The change that was committed under this key, if any."""
    recover(vault)
    return records.lookup(vault, id_for("change", key))


def commit(vault: Vault, change: Change, key: str = "", index: "Index | None" = None) -> Record:
    """Make a change. With a `key`, a second call returns the first one's record and changes nothing.

    One who makes many in a row lends an `index`, which saves a look through the vault for each.
    """
    with exclusive(vault):
        id = id_for("change", key) if key else new_id()
        return (key and records.lookup(vault, id)) or apply(vault, id, change, index)


def apply(vault: Vault, id: str, change: Change, index: "Index | None" = None) -> Record:
    """Record a change and make its edits, or take them all back. The caller is inside `exclusive`."""
    disk.require_all_inside(change.edits)
    for edit in change.edits:
        if (vault.root / (edit.origin or edit.path)).is_symlink():
            raise Refused(f"{edit.path} is a symbolic link, which an edit would break. Edit the note by hand.")
        if not disk.can_be_made(vault, edit):
            raise disk.changed_meanwhile(edit)
    if change.evidence:
        _recheck_evidence(vault, change)
    record = records.pending_record(vault, id, change, index)
    files.create(vault.root / record.note.path, record.note.data)
    begun = 0
    try:
        for edit in change.edits:
            begun += 1
            disk.make(vault, edit)
    except BaseException as error:  # Ctrl-C and SIGTERM too
        # A write that was turned away made nothing, however much the owner's new text looks like it.
        was_turned_away = isinstance(error, Conflict | FileExistsError)
        made = change.edits[: begun - 1 if was_turned_away else begun]
        with suppress(OSError):  # the record then stays pending, and the next writer settles it
            _roll_back(vault, record, made)
        raise
    with suppress(OSError):  # the change is made, and the next writer files its record
        _finish(vault, record, change.edits)
    return record


def join(vault: Vault, id: str, change: Change) -> Record | None:
    """Make an edit of a new note part of the change that made it, so that one undo takes back both.

    Returns None, with nothing changed, unless the note is still as that change left it.
    """
    with exclusive(vault):
        first, (edit,) = records.lookup(vault, id) if id else None, change.edits
        if not first or first.note.get("undone") or first.edits != [Edit(edit.path, None, edit.before)]:
            return None
        both = Change(first.note.get("actor"), first.summary, [Edit(edit.path, None, edit.after)], change.summary)
        record = records.pending_record(vault, id, both._replace(sources=change.sources))
        if record.is_kept_private(vault) or first.is_kept_private(vault):
            return None
        note = record.note.with_property("created", first.note.get("created")).with_property(JOINED, True)
        # The note comes first. After a crash, an undo of the older record leaves the edit, and removes no other words.
        disk.make(vault, edit)
        files.write(vault.root / first.note.path, note.data, first.note.data)
        facts = {"change": id, "summary": vault.redact(change.summary), "paths": first.paths, "renames": False}
        events.announce(vault, change.actor, "change.made", **facts)
        return Record(id, Note(first.note.path, note.data))


def _recheck_evidence(vault: Vault, change: Change) -> None:
    from loom.changes.evidence import still_holds  # it loads the index, which a capture does not need

    with Judge(vault) as judge:
        for cited in change.evidence:
            note = Note(cited.path, files.read(vault.root / cited.path) or b"")
            if not still_holds(note, cited) or judge.note(note):
                raise Conflict("A note that this change rests on was edited meanwhile, so nothing changed. Try again.")


def _finish(vault: Vault, record: Record, edits: Sequence[Edit]) -> None:
    file, note = vault.root / record.note.path, record.note
    _mark_undone(vault, record)
    if record.is_kept_private(vault):
        disk.seclude_dropped(vault, record.edits)
    filed = file.parent.parent / f"{file.name[:4]}-{file.name[4:6]}" / file.name
    files.move(file, filed)
    note.path = vault.relative(filed)
    renames = any(edit.is_rename for edit in edits)
    facts = {"change": record.id, "summary": record.summary, "paths": record.paths, "renames": renames}
    events.announce(vault, note.get("actor"), "change.made", private=record.is_kept_private(vault), **facts)


def _mark_undone(vault: Vault, record: Record) -> None:
    """Mark what a record undoes. Down a chain of undos and redos, every other change now stands."""
    stands, seen = True, {record.id}
    while (id := record.note.get("undoes")) and id not in seen and (earlier := records.lookup(vault, id)):
        with suppress(Refused):  # a record that was edited into odd YAML must not block every later change
            marked = earlier.note.with_property("undone", record.id if stands else None)
            files.write(vault.root / earlier.note.path, marked.data, earlier.note.data)
        record, stands = earlier, not stands
        seen.add(id)


def _recover(vault: Vault, record: Record) -> None:
    """Finish the change if nothing stands in its way, and otherwise take back the part that was made."""
    file = vault.root / record.note.path
    if records.lookup(vault, record.id):  # sync or git brought back the journal of a finished change
        file.unlink()
        return
    try:
        edits = record.edits
        disk.require_all_inside(edits)
    except Refused:
        disk.trash(vault, record.note.path)
        return
    for edit in edits:
        files.sweep((vault.root / edit.path).parent)
    to_do = [edit for edit in edits if not disk.was_made(vault, disk.located(vault, edit, edits))]
    if all(disk.can_be_made(vault, edit) for edit in to_do):
        try:
            for edit in to_do:
                disk.make(vault, edit)
        except (Conflict, OSError):
            pass
        else:
            _finish(vault, record, edits)
            return
    _roll_back(vault, record, edits)


def _roll_back(vault: Vault, record: Record, edits: Sequence[Edit]) -> None:
    for edit in reversed(edits):
        if disk.was_made(vault, edit):
            with suppress(Conflict, Refused):  # the owner has built on it since, and their words come first
                disk.make(vault, disk.from_now(vault, disk.opposite(vault, edit)))
    if all(disk.can_be_made(vault, edit) for edit in edits):
        (vault.root / record.note.path).unlink()
    else:
        disk.trash(vault, record.note.path)  # it may hold the only copy of words that the change replaced
    facts = {"change": record.id, "paths": record.paths, "private": record.is_kept_private(vault)}
    events.announce(vault, record.note.get("actor"), "change.rolled_back", **facts)
