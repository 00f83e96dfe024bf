"""Which of Loom's own notes belong in the shelter: those that rest on a private note, or name one."""

from loom.index.index import Index
from loom.privacy.judge import SAID_IN, Judge
from loom.privacy.standing import IN_DOUBT, PRIVATE, PUBLIC, Standing
from loom.vault import files
from loom.vault.authorship import SOURCE_HASH
from loom.vault.canvas import readable_note
from loom.vault.layout import TRASH
from loom.vault.names import digest, is_canvas, is_under
from loom.vault.note import Note
from loom.vault.private_folders import in_shelter, outside_shelter


def candidates(index: Index) -> list[str]:
    vault = index.vault
    wiki, sheltered = vault.layout["wiki"], in_shelter(vault, "")
    placed = (
        path for path in index.files() if path.startswith(sheltered) or (is_canvas(path) and is_under(path, wiki))
    )
    return sorted({*index.having("written-by", "loom"), *index.having(SOURCE_HASH), *index.having(SAID_IN), *placed})


def proper_place(judge: Judge, path: str) -> str:
    """Where a note should be now. One that is in doubt stays where it is."""
    home = outside_shelter(judge.vault, path)
    if judge.place(path) is PRIVATE:
        return path
    found = _standing(judge, path, home)
    if found is PUBLIC and home != path and judge.own(path) is PUBLIC:
        return home
    return in_shelter(judge.vault, home) if found is PRIVATE else path


def is_needed_for(judge: Judge, path: str, home: str) -> bool:
    """Whether the file at a path would be sheltered if it were at `home`."""
    return _standing(judge, path, home) is PRIVATE


def place_for(judge: Judge, note: Note) -> str:
    """Where to write a new note of Loom's."""
    is_private = judge.place(note.path) is not PRIVATE and (note.marked_private or _derived(judge, note) is PRIVATE)
    return in_shelter(judge.vault, note.path) if is_private else note.path


def state_of(index: Index) -> str:
    """Stands for all that makes a note private. While it stays the same, only a file that changes needs a look."""
    vault, marked = index.vault, set(index.marked_private())
    sheltered = in_shelter(vault, "")
    placed = {path for path in index.files() if vault.in_private_folder(path) and not path.startswith(sheltered)}
    uses = sorted(use for use in index.uses() if use[0] in marked or use[0] in placed)
    untraced = [each.id for each in index.departures() if not each.is_whole]
    trashed = sorted(files.names_in(vault.root / TRASH))
    return digest(ascii((sorted(marked | placed), uses, untraced, trashed, vault.private_folders)).encode())


def _standing(judge: Judge, path: str, home: str) -> Standing:
    try:
        note = readable_note(home, files.read_note(judge.vault.root / path))
    except (OSError, ValueError):
        return IN_DOUBT
    if judge.vault.layout.is_bookkeeping(home):
        return judge.bookkeeping.note(note)
    return _derived(judge, note)


def _derived(judge: Judge, note: Note) -> Standing:
    """Its own mark does not count: a note that the owner marks stays where they have it."""
    return max(judge.sources_of(note), judge.named_in(note))
