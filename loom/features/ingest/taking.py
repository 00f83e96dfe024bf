"""What holds a file in the drop folder: an undo that brought it back, or notes that link to it."""

from itertools import count
from pathlib import Path

from loom.changes import journal, record
from loom.core.errors import UsageError
from loom.features.ingest.places import in_drop
from loom.index.index import Index
from loom.vault.edit import stand_in_for
from loom.vault.note import targets_in
from loom.vault.vault import Vault

SAME_MOMENT_NS = 2_000_000_000


def next_key(vault: Vault, path: str) -> tuple[str, str]:
    """The key for the change that takes the file, and the id of the undo that brought it back, if one did.

    The records tell, so a lost state folder swallows nothing.
    """
    if path.encode(errors="replace").decode() != path:
        raise UsageError("Its name is not valid UTF-8, so no undo could bring it back. Rename it.")
    file, undo = vault.root / path, None
    contents = stand_in_for(file)
    keys = (f"drop {path} {contents!r} {number}" for number in count())
    while taken := journal.made_for(vault, key := next(keys)):
        undone_by = taken.note.get("undone")
        undo = record.lookup(vault, undone_by) if undone_by else None
    if undo and not _was_dropped_after(file, vault.root / undo.note.path):
        return key, undo.id
    return key, ""


def _was_dropped_after(file: Path, undo_record: Path) -> bool:
    """A file that is moved in keeps its date, and changes with its folder. A backup tool changes only the file."""
    undone, facts, folder = undo_record.stat().st_ctime_ns, file.stat(), file.parent.stat().st_mtime_ns
    was_written = min(facts.st_mtime_ns, facts.st_ctime_ns) > undone
    was_moved_in = min(folder, facts.st_ctime_ns) > undone and abs(folder - facts.st_ctime_ns) < SAME_MOMENT_NS
    return was_written or was_moved_in


def links_to(vault: Vault, path: str) -> list[str]:
    """The targets by which the notes that will stay link to a dropped file."""
    with Index(vault) as index:
        notes = filter(None, map(index.read_if_present, _staying_sources(index, path, {path})))
        return [target for note in notes for target in targets_in(note) if index.resolve(target, note.path) == path]


def _staying_sources(index: Index, path: str, seen: set[str]) -> list[str]:
    """Notes that were dropped together go together, unless one of them is linked to from outside."""
    vault, found = index.vault, []
    pages = (vault.layout["home_note"], vault.layout["logbook"])
    for source in index.links(path).backlinks:
        if source in pages or (source in seen and in_drop(vault, source)):
            continue
        seen.add(source)
        if not in_drop(vault, source) or _staying_sources(index, source, seen):
            found.append(source)
    return found
