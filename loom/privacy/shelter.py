"""Decide which of Loom's own notes and queue items belong in a private folder, and find them there.

A note belongs there while it rests on a private note, or names one. Its `home` is the path that it has otherwise.
"""

import os
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from loom.bus.queue import Queue
from loom.privacy.judge import SAID_IN, Judge, is_plan
from loom.privacy.standing import IN_DOUBT, PRIVATE, PUBLIC, Standing
from loom.vault import files
from loom.vault.authorship import SOURCE_HASH, wholly_by_loom
from loom.vault.layout import TRASH
from loom.vault.names import digest, is_canvas, is_note, is_under
from loom.vault.note import Note, note_at, readable_note
from loom.vault.private_folders import in_shelter, outside_shelter, whereabouts, with_its_shelter
from loom.vault.vault import Vault

if TYPE_CHECKING:
    from loom.index.index import Index


def read(vault: Vault, home: str) -> Note | None:
    """Read a note wherever it is. Whether it may be shown is the caller's to ask."""
    home, sheltered = with_its_shelter(vault, outside_shelter(vault, home))
    # Home is tried again, since the sweep may have brought the note back between the first two.
    return next(filter(None, (note_at(vault.root, path) for path in (home, sheltered, home))), None)


def names_in(vault: Vault, folder: str) -> list[str]:
    """The names in a folder, with those that are sheltered from it, in order."""
    return sorted({name for place in with_its_shelter(vault, folder) for name in files.names_in(vault.root / place)})


def free_home(vault: Vault, wanted: str) -> str:
    """A path for a new note that no other note has, or will come back to."""
    homes = (f"{wanted.removesuffix('.md')} {number}.md" if number > 1 else wanted for number in count(1))
    return next(home for home in homes if not os.path.lexists(vault.root / whereabouts(vault, home)))


def move_in(vault: Vault, home: str) -> str:
    """Shelter a note ahead of the sweep, so that private words can be written to it. Returns its path."""
    from loom.index.index import Index  # slow to import, and the other functions are given theirs

    if vault.in_private_folder(path := whereabouts(vault, home)):
        return path
    sheltered = in_shelter(vault, home)
    with vault.lock("changes"), suppress(FileNotFoundError):
        if os.path.lexists(vault.root / path):
            sheltered = vault.relative(files.free_name(vault.root / sheltered))
            files.move(vault.root / path, vault.root / sheltered)
            with Index(vault):  # it knows a move by the contents, which are about to change
                pass
    return sheltered


def candidates(index: "Index") -> list[str]:
    vault, searched = index.vault, set(index.notes())
    wiki, sheltered = vault.layout["wiki"], in_shelter(vault, "")
    placed = (
        path
        for path in index.files()
        if path.startswith(sheltered) or is_plan(vault, path) or (is_canvas(path) and is_under(path, wiki))
    )
    # The index has no properties of a page, such as a lesson, so each has to be read.
    unsearched = (path for path in index.files() if is_note(path) and path not in searched)
    tasks = (path for path, task in _board_tasks(vault) if task.is_looms and not task.is_marked)
    derived = (*index.having("written-by", "loom"), *index.having(SOURCE_HASH), *index.having(SAID_IN))
    return sorted({*derived, *placed, *unsearched, *tasks})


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


def state_of(index: "Index") -> str:
    """A digest of all that makes a note private. While it stays the same, only a file that changes needs a look."""
    vault, marked = index.vault, set(index.marked_private())
    sheltered = in_shelter(vault, "")
    placed = {path for path in index.files() if vault.in_private_folder(path) and not path.startswith(sheltered)}
    uses = sorted(use for use in index.uses() if use[0] in marked or use[0] in placed)
    untraced = [each.id for each in index.departures() if not each.is_whole]
    trashed = sorted(files.names_in(vault.root / TRASH))
    tasks = {path for path, task in _board_tasks(vault) if task.is_marked or vault.in_private_folder(path)}
    return digest(ascii((sorted(marked | placed | tasks), uses, untraced, trashed, vault.private_folders)).encode())


@dataclass(frozen=True)
class GuardedQueue(Queue):
    judge: Judge | None = None  # for filing many at once

    def belongs_in_private(self, note: Note) -> bool:
        with nullcontext(self.judge) if self.judge else Judge(self.vault) as judge:
            return judge.bookkeeping.item(note) is PRIVATE


def _standing(judge: Judge, path: str, home: str) -> Standing:
    try:
        note = readable_note(home, files.read_note(judge.vault.root / path))
    except (OSError, ValueError):
        return IN_DOUBT
    if judge.vault.layout.is_bookkeeping(home):
        return judge.bookkeeping.note(note)
    return _derived(judge, note)


def _derived(judge: Judge, note: Note) -> Standing:
    """Judge what a note rests on and names. Its own mark does not count: one that the owner marks stays where it is."""
    return max(judge.sources_of(note), judge.named_in(note))


class _BoardTaskMarks(NamedTuple):
    is_marked: bool
    is_looms: bool


def _board_tasks(vault: Vault) -> Iterator[tuple[str, _BoardTaskMarks]]:
    """The notes of the board, which are not in the index."""
    for file in (vault.root / vault.layout["tasks"]).rglob("*.md"):
        with suppress(OSError):
            facts = file.stat()
            yield vault.relative(file), _read_board_task(file, facts.st_ctime_ns, facts.st_size)


@lru_cache(maxsize=10_000)
def _read_board_task(file: Path, changed: int, size: int) -> _BoardTaskMarks:
    note = Note(file.name, files.read_start(file))
    return _BoardTaskMarks(note.marked_private, "written-by" in note.text and wholly_by_loom(note))
