"""Read, list and search notes over HTTP, which serves nothing that a link brings in from outside the vault."""

import os
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from loom.core.errors import NotFound
from loom.core.parameters import Arg
from loom.core.result import Result
from loom.index.index import no_such_note
from loom.operation.request import Request
from loom.privacy.gate import Gate
from loom.vault.authorship import wholly_by_loom
from loom.vault.names import id_for, is_under, stem
from loom.vault.vault import Vault

LONGEST_NAME = 1000
NoteName = Annotated[str, Arg("A note's path, name or [[link]].", least=1, most=LONGEST_NAME)]


def search(
    request: Request, q: Annotated[str, Arg(least=1)], *, limit: Annotated[int, Arg(least=1, most=100)] = 10
) -> Result:
    """List the notes that match, best first."""
    with request.notes() as notes:
        hits = [match.hit for match in notes.search(q, limit)]
    return Result({"hits": [hit._asdict() for hit in hits if stays_inside(request.vault, hit.path)]})


def list_documents(
    request: Request,
    *,
    folder: str = "",
    limit: Annotated[int, Arg(least=1, most=1000)] = 100,
    offset: Annotated[int, Arg(least=0, most=10**9)] = 0,
) -> Result:
    """List the notes, by path."""
    with request.notes() as notes:
        paths = (path for path in sorted(notes.index.notes()) if not folder or is_under(path, folder.strip("/")))
        public = (path for path in paths if notes.index.is_searched(path) and notes.shows(path))
        found = list(islice((path for path in public if stays_inside(notes.vault, path)), offset, offset + limit + 1))
    listed = [{"id": id_for(path), "path": path, "title": stem(path)} for path in found[:limit]]
    return Result({"documents": listed, "more": len(found) > limit})


def read_document(request: Request, id: str) -> Result:
    """Read a note, by its id or its path."""
    name = id[:LONGEST_NAME]
    with request.notes() as notes:
        try:
            return Result(served_note(notes, next((path for path in notes.index.notes() if id_for(path) == id), name)))
        except NotFound:  # whose message would give a private note's path for its id
            raise no_such_note(name) from None


def read_source(request: Request, path: NoteName) -> Result:
    """Read a note, and do not count that as a use of it."""
    with request.notes() as notes:
        return Result(served_note(notes, path))


def served_note(notes: Gate, name: str) -> dict[str, Any]:
    note = notes.read(name)
    if not stays_inside(notes.vault, note.path):
        raise no_such_note(name.strip())
    return {
        "id": id_for(note.path),
        "path": note.path,
        "title": stem(note.path),
        "text": notes.masked(note.text, note.path),
        "body": notes.masked(note.text, note.path, len(note.text) - len(note.body)),
        "written_by_loom": wholly_by_loom(note),
    }


def stays_inside(vault: Vault, path: str) -> bool:
    """Tell whether a path is served. A link in the vault can lead out of it, or to a file in it that is not."""
    real = Path(os.path.realpath(vault.root / path))
    if real == vault.root / path or not real.is_relative_to(vault.root):
        return real == vault.root / path
    target = vault.relative(real)
    return not ("/." in f"/{target}" or vault.layout.is_bookkeeping(target))
