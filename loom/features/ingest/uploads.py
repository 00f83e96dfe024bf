"""Queue and read a file that came over HTTP. It waits in the vault, beside its task."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from loom.bus.item import Item, failure_section
from loom.bus.queue import DONE, FAILED
from loom.core.errors import NotFound, UsageError
from loom.core.parameters import Upload
from loom.core.result import Result
from loom.features.ingest import UPLOAD
from loom.features.ingest.places import raw_folder
from loom.features.ingest.sources import ingest_bytes
from loom.operation.request import Request
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.authorship import has_looms_mark
from loom.vault.names import is_note, new_id, safe_name
from loom.vault.note import Note
from loom.vault.vault import Vault
from loom.work.tasks import add_task, task_queue
from loom.work.worker import Outcome

QUEUED = "queued"


def upload(request: Request, file: Upload, *, cluster: str = "") -> Result:
    """Store a file, and queue the task that reads it into a raw note."""
    return Result({"id": queue_upload(request.vault, file.name, file.data, cluster).id, "status": QUEUED})


def upload_status(request: Request, id: str) -> Result:
    """Say how far an upload has got."""
    with request.notes() as notes:
        return Result(status_of(notes, id))


def queue_upload(vault: Vault, name: str, data: bytes, cluster: str = "") -> Item:
    vault.require_home()
    raw_folder(vault, cluster)  # a bad name is refused now, while the sender still listens
    given = Path(vault.redact(name).replace("\\", "/"))
    if not data or not given.name:
        raise UsageError("The upload is empty or has no name. Send a file, such as `curl -F file=@report.pdf`.")
    name = safe_name(given.stem, 100) + (given.suffix if given.suffix[1:].isalnum() and len(given.suffix) < 12 else "")
    if is_note(name) and has_looms_mark(Note(name, data)):  # as a source, its words would count as evidence
        raise UsageError("This note is marked as written by Loom, so it is no source. Send what it rests on.")
    files.create(_waiting_file(vault, id := new_id()), data)
    # The file's name is not in the title, which goes to the log: the file may turn out to be private.
    return add_task(vault, UPLOAD, "Read an upload", {"name": name, "cluster": cluster or None}, id=id)


def status_of(notes: Gate, id: str) -> dict[str, Any]:
    with suppress(NotFound, UsageError):
        task = (queue := task_queue(notes.vault)).find(id)
        if task.note.get("kind") == UPLOAD:
            made = task.note.get_list("sources")
            public = list(filter(notes.shows, made))
            problems = task.note.get_list("problems") if notes.shows_item(task.note) else []
            if task.state == FAILED and not problems:
                problems = [f"It could not be read. `loom queue show {task.id}` says why."]
            status = QUEUED if task.state == queue.ready else task.state
            return {"id": task.id, "status": status, "notes": public, "problems": problems}
    raise NotFound(f"There is no upload {id!r}. Use the id that /api/rag/upload gave.")


def read_upload(vault: Vault, task: Item) -> Outcome:
    file = _waiting_file(vault, task.id)
    if (data := files.read(file)) is not None:
        results = ingest_bytes(vault, task.note.get("name"), data, cluster=task.note.get("cluster"))
        made = {
            "sources": [each.note for each in results if each.note] or None,
            "problems": [each.problem for each in results if each.problem] or None,
        }
        task = task_queue(vault).update(task, made)  # before the file goes, so that a crash loses neither
        if results[0].source:
            file.unlink()
    problems = "\n".join(task.note.get_list("problems")) or "The uploaded file has gone."
    return Outcome(DONE) if task.note.get_list("sources") else Outcome(FAILED, text=failure_section(problems))


def _waiting_file(vault: Vault, id: str) -> Path:
    return vault.root / task_queue(vault).folder / "uploads" / f"{id}.upload"
