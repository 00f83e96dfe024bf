"""Take a change back, even if its files have moved since. An undo is itself a change, so it can be undone too."""

from contextlib import suppress

from loom.bus.item import made_at
from loom.changes import disk, journal
from loom.changes import record as records
from loom.changes.record import Change, Record
from loom.core.errors import Conflict, NotFound, Refused
from loom.index.index import Index
from loom.privacy.judge import Judge
from loom.vault import files
from loom.vault.edit import Edit
from loom.vault.likeness import line_keys
from loom.vault.names import has_text, is_note, name_key, new_id
from loom.vault.note import Note
from loom.vault.vault import Vault


def undo(vault: Vault, id: str = "") -> tuple[Record, Record]:
    """Undo that change, or the newest one that still stands. Returns it, and the change that undid it."""
    with journal.exclusive(vault):
        record = records.find(vault, id) if id else newest_standing(vault)
        require_not_undone(record)
        disk.require_all_inside(record.edits)
        made = _at_present_paths(vault, record)
        edits = [disk.from_now(vault, disk.opposite(vault, disk.located(vault, edit, made))) for edit in made]
        if not any(edit.origin or edit.before != edit.after for edit in edits):
            raise Conflict(
                f"There is nothing of change {record.id} left to undo: its notes have gone, or are as they were "
                "before it. `loom changes` lists the others."
            )
        change = Change("owner", f"Undo: {record.summary}", edits, undoes=record.id, sources=record.sources)
        return record, journal.apply(vault, new_id(), change._replace(private=record.is_kept_private(vault)))


def require_not_undone(record: Record) -> None:
    if by := record.note.get("undone"):
        raise Refused(f"Change {record.id} is undone already. `loom undo {by}` makes it again.")


def can_be_undone(record: Record) -> bool:
    return not (record.note.get("undone") or record.note.get("undoes"))


def newest_standing(vault: Vault) -> Record:
    if record := next(filter(can_be_undone, records.newest_first(vault)), None):
        return record
    raise NotFound("There is no change to undo. `loom changes` lists what Loom has done.")


def _at_present_paths(vault: Vault, record: Record) -> list[Edit]:
    """The record's edits, each with the path that its file has now."""
    edits = record.edits
    renamed = {edit.origin for edit in edits}
    with Index(vault) as index:
        now = []
        for edit in edits:
            leaves_a_file = bool(edit.origin) or (edit.after is not None and edit.path not in renamed)
            path = _found(index, edit, record) if leaves_a_file else None
            if edit.origin and path and path != edit.path:
                if _would_expose(index, path, edit.origin):
                    raise Conflict(f"{edit.path} has been made private since, so Loom left it there. Use `loom move`.")
                path = path if _is_the_same_file(vault, path, edit, record) else None
            now.append(edit._replace(path=path or edit.path))
    return now


def _found(index: Index, edit: Edit, record: Record) -> str | None:
    vault, since = index.vault, made_at(record.note)
    if edit.after is not None and has_text(edit.path) and files.read_start(vault.root / edit.path) == edit.after:
        return edit.path
    path = index.traced(edit.path, since)
    if not path and edit.origin:  # the index may not have seen it at the place in between
        path = index.traced(edit.origin, since)
        return None if path == edit.origin else path
    if path and (path == edit.path or not _was_made_by_another(vault, path, record)):
        return path
    return _recognised(index, edit, record)


def _recognised(index: Index, edit: Edit, record: Record) -> str | None:
    """The one note that has been touched since and has every line that the change left."""
    if not edit.after or not is_note(edit.path):
        return None
    wanted, found = line_keys(Note(edit.path, edit.after).text), []
    for path in filter(is_note, index.changed_since(min(made_at(record.note), _written_at(index.vault, record)))):
        with suppress(OSError):
            if wanted and wanted <= line_keys(index.read(path).text):
                found.append(path)
    found = [path for path in found if not _was_made_by_another(index.vault, path, record)]
    if len(found) > 1:
        raise Conflict(f"{edit.path} has gone, and several notes look like it, so Loom changed nothing.")
    return next(iter(found), None)


def _is_the_same_file(vault: Vault, path: str, edit: Edit, record: Record) -> bool:
    """Whether this is the file that was moved, and not another that it was merged into. An undo takes all of it."""
    return name_key(path) == name_key(edit.path) or (vault.root / path).stat().st_mtime <= _written_at(vault, record)


def _written_at(vault: Vault, record: Record) -> float:
    return (vault.root / record.note.path).stat().st_mtime  # its `created` may be from a wrong clock


def _was_made_by_another(vault: Vault, path: str, record: Record) -> bool:
    """Whether another change created this note, as when the same words were captured twice."""
    for other in records.newest_first(vault):
        with suppress(Refused):
            edits = other.edits if other.id != record.id and path in other.paths else []
            if any(edit.path == path and edit.before is None and not edit.origin for edit in edits):
                return True
    return False


def _would_expose(index: Index, path: str, old_path: str) -> bool:
    judge = Judge(index)
    return bool(judge.place(path) and not judge.place(old_path))
