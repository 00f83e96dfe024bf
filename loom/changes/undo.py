"""Take a change back. An undo is itself a change, so it can be undone in turn."""

from loom.changes import disk, journal, moves
from loom.changes import record as records
from loom.changes.record import Change, Record
from loom.core.errors import Conflict, NotFound, Refused
from loom.vault.names import new_id
from loom.vault.vault import Vault


def undo(vault: Vault, id: str = "") -> tuple[Record, Record]:
    """Undo that change, or the newest one that still stands. Returns it, and the change that undid it."""
    with journal.exclusive(vault):
        record = records.find(vault, id) if id else newest_standing(vault)
        if by := record.note.get("undone"):
            raise Refused(f"Change {record.id} is undone already. `loom undo {by}` makes it again.")
        disk.require_all_inside(record.edits)
        made = moves.followed(vault, record)
        edits = [disk.from_now(vault, disk.opposite(vault, disk.located(vault, edit, made))) for edit in made]
        if not any(edit.origin or edit.before != edit.after for edit in edits):
            raise Conflict(
                f"There is nothing of change {record.id} left to undo: its notes have gone, or are as they were "
                "before it. `loom changes` lists the others."
            )
        sources = record.note.get_list("sources")
        change = Change("owner", f"Undo: {record.summary}", edits, undoes=record.id, sources=sources)
        return record, journal.apply(vault, new_id(), change._replace(private=record.is_kept_private(vault)))


def can_be_undone(record: Record) -> bool:
    return not (record.note.get("undone") or record.note.get("undoes"))


def newest_standing(vault: Vault) -> Record:
    if record := next(filter(can_be_undone, records.newest_first(vault)), None):
        return record
    raise NotFound("There is no change to undo. `loom changes` lists what Loom has done.")
