"""Ingest for a model, which names files that are in the vault and can bring no file or text of its own."""

from loom.agent.session import Session
from loom.core.errors import NotFound, Refused, UsageError
from loom.core.result import Json
from loom.features.ingest import places, previews
from loom.features.ingest.sources import ingest_paths, unextracted
from loom.privacy.gate import Gate
from loom.vault.names import has_text

MOST_FILES = 50
ONLY_THE_OWNER = "Only the owner can have it read, with `loom ingest PATH`."


def ingest(session: Session, paths: list[str] | None = None, cluster: str = "") -> Json:
    """Read files that are in the vault (PDF, Office, EPUB, HTML, CSV, text, zip, photos, recordings) into raw notes
    in a cluster, so that they can be searched and quoted. With no paths, list the attachments that are still unread."""
    with session.notes() as notes:
        if not paths:
            unread = unextracted(notes)
            return {"unread": unread[: MOST_FILES * 4], "count": len(unread)}
        if len(paths) > MOST_FILES:
            raise UsageError(f"Give {MOST_FILES} paths at most.")
        found = [_attachment(notes, path) for path in paths]
        _require_fit_to_read(notes, found)
    if not Gate(session.vault).shows_place(f"{places.raw_folder(session.vault, cluster)}/"):
        raise UsageError("Agents cannot write to that cluster. Choose another name.")
    results = ingest_paths(session.vault, [session.vault.root / path for path in found], cluster=cluster)
    with session.notes() as notes:
        # A zip may hold a private note, and a file may be the copy of a private one.
        shown = [each for each in results if not each.note or notes.shows(each.note)]
    return {"files": [each._asdict() for each in shown]}


def _attachment(notes: Gate, name: str) -> str:
    """Find an attachment. A private file is reported exactly like one that does not exist."""
    vault = notes.vault
    path = notes.index.resolve(name.strip().removeprefix(f"{vault.root}/").removeprefix("!").strip("[]"))
    if not path or not notes.shows(path) or vault.obsidian().excludes(path):
        raise NotFound(f"The vault has no file {name!r}. The owner can bring one in with `loom ingest PATH`.")
    if has_text(path):
        raise UsageError(f"{path} is a note, which is searched as it is. Use `read`.")
    return path


def _require_fit_to_read(notes: Gate, paths: list[str]) -> None:
    vault, taken_back = notes.vault, previews.taken_back(notes.index)
    for path in paths:
        if previews.has_credentials(vault, path):
            raise Refused(f"{path} seems to hold passwords or keys, so nothing was read. {ONLY_THE_OWNER}")
        if taken_back and previews.hash_of(vault, path) in taken_back:
            raise Refused(f"The owner took the raw note of {path} back, so nothing was read. {ONLY_THE_OWNER}")
