"""Notes: read, list and search them, and bring a file in."""

import os
from itertools import islice
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, UploadFile

from loom.core.errors import NotFound
from loom.features.ingest import uploads
from loom.features.memory.usage import record_use
from loom.index.index import no_such_note
from loom.privacy.gate import Gate
from loom.vault.authorship import wholly_by_loom
from loom.vault.names import id_for, is_under, stem
from loom.vault.vault import Vault
from loom.web.asked import ACTOR, Id, Limit, TheVault, public_notes
from loom.web.replies import Json

MOST_HITS = 100
NoteName = Annotated[str, Query(min_length=1, max_length=1000, description="A note's path, name or [[link]].")]
router = APIRouter()


@router.get("/memory")
def read_memory(vault: TheVault, path: NoteName) -> Json:
    """A note. This counts as a use of it."""
    note = read_source(vault, path)
    record_use(vault, ACTOR, [note["path"]])
    return note


@router.get("/source")
def read_source(vault: TheVault, path: NoteName) -> Json:
    with public_notes(vault) as notes:
        return served_note(notes, path)


@router.get("/rag/search")
def search(
    vault: TheVault, q: Annotated[str, Query(min_length=1)], limit: Annotated[int, Query(ge=1, le=MOST_HITS)] = 10
) -> Json:
    with public_notes(vault) as notes:
        return {"hits": [each.hit._asdict() for each in notes.search(q, limit) if _stays_inside(vault, each.hit.path)]}


@router.get("/rag/documents")
def list_documents(
    vault: TheVault, folder: str = "", limit: Limit = 100, offset: Annotated[int, Query(ge=0, le=10**9)] = 0
) -> Json:
    with public_notes(vault) as notes:
        paths = (path for path in sorted(notes.index.notes()) if not folder or is_under(path, folder.strip("/")))
        public = (path for path in paths if notes.index.is_searched(path) and notes.shows(path))
        found = list(islice((path for path in public if _stays_inside(vault, path)), offset, offset + limit + 1))
    listed = [{"id": id_for(path), "path": path, "title": stem(path)} for path in found[:limit]]
    return {"documents": listed, "more": len(found) > limit}


@router.get("/rag/documents/{id:path}")
def read_document(vault: TheVault, id: str) -> Json:
    """By its id or its path."""
    with public_notes(vault) as notes:
        try:
            return served_note(notes, next((path for path in notes.index.notes() if id_for(path) == id), id[:1000]))
        except NotFound:  # whose message would give a private note's path for its id
            raise no_such_note(id[:1000]) from None


@router.post("/rag/upload", status_code=202)
def upload(request: Request, vault: TheVault, file: UploadFile, cluster: Annotated[str, Form()] = "") -> Json:
    """Store a file, and queue the task that reads it into a raw note."""
    task = uploads.queue_upload(vault, file.filename or "", file.file.read(), cluster)
    request.app.state.on_queued()
    return {"id": task.id, "status": uploads.QUEUED}


@router.get("/rag/upload/{id}")
def upload_status(vault: TheVault, id: Id) -> Json:
    with public_notes(vault) as notes:
        return uploads.status_of(notes, id)


def served_note(notes: Gate, name: str) -> Json:
    note = notes.read(name)
    if not _stays_inside(notes.vault, note.path):
        raise no_such_note(name.strip())
    return {
        "id": id_for(note.path),
        "path": note.path,
        "title": stem(note.path),
        "text": notes.masked(note.text, note.path),
        "body": notes.masked(note.text, note.path, len(note.text) - len(note.body)),
        "written_by_loom": wholly_by_loom(note),
    }


def _stays_inside(vault: Vault, path: str) -> bool:
    """A link in the vault can lead out of it, or to a file in it that is not served."""
    real = Path(os.path.realpath(vault.root / path))
    if real == vault.root / path or not real.is_relative_to(vault.root):
        return real == vault.root / path
    target = vault.relative(real)
    return not ("/." in f"/{target}" or vault.layout.is_bookkeeping(target))
