"""Changes to the notes: list, diff and undo."""

from contextlib import suppress
from itertools import islice

from fastapi import APIRouter

from loom.changes import record as records
from loom.changes.record import Record
from loom.changes.undo import undo
from loom.core.errors import NotFound, UsageError
from loom.doors.web.asked import Id, Limit, TheVault, public_notes
from loom.doors.web.errors import Json
from loom.vault.edit import diff
from loom.vault.vault import Vault

router = APIRouter()


@router.get("/changes")
def list_changes(vault: TheVault, limit: Limit = 50) -> Json:
    with public_notes(vault) as notes:
        public = (record for record in records.newest_first(vault) if notes.shows_item(record.note))
        return {"changes": list(map(Record.as_json, islice(public, limit)))}


@router.get("/changes/{id}")
def read_change(vault: TheVault, id: Id) -> Json:
    record = _find(vault, id)
    return {**record.as_json(), "diff": diff(record.edits)}


@router.post("/undo/{id}")
def undo_change(vault: TheVault, id: Id) -> Json:
    undone, undoing = undo(vault, _find(vault, id).id)
    return {"id": undone.id, "change": undoing.id, "paths": undoing.paths}


def _find(vault: Vault, id: str) -> Record:
    with public_notes(vault) as notes, suppress(NotFound, UsageError):
        if notes.shows_item((record := records.find(vault, id)).note):
            return record
    raise NotFound(f"There is no change {id!r}. /api/changes lists them.")
