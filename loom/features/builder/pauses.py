"""Keep what the owner types after a pause, when Loom has taken the first words for the whole reply.

Each version of a typed reply is a change with a numbered key, so the history says what has been taken. A complaint's
own note could not: an editor may save an older copy over it.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path

import orjson

from loom.bus.item import Item
from loom.bus.queue import DONE, Entry, Queue
from loom.changes import journal
from loom.changes.record import Change, Record
from loom.features.builder.rounds import Round
from loom.privacy.judge import says_private
from loom.vault import files
from loom.vault.edit import Edit
from loom.vault.names import SYNC_CONFLICT, id_in
from loom.vault.note import Note, note_at
from loom.vault.private_folders import PRIVATE_FOLDER
from loom.vault.properties import Splice
from loom.vault.vault import Vault
from loom.work.complaints import WAITING

MONTHS_WATCHED = 2  # of closed complaints: this one and the one before
QUESTIONS_ABOVE = re.compile(r"(?:\s*> ?\[!loom\].*\n(?:>.*\n)*)*\s*", re.IGNORECASE)


def key_for(item: Item, this_round: Round, version: int = 0) -> str:
    return f"typed {item.id} {this_round.number} {version}"


def versions_of(vault: Vault, item: Item, this_round: Round) -> list[Record]:
    """List the changes that stored this reply, oldest first. An undone one counts, or it would be made again."""
    made = (journal.made_for(vault, key_for(item, this_round, version)) for version in count())
    return list(filter(None, takewhile(bool, made)))


def is_taken(text: str, versions: list[Record], *, may_be_older: bool) -> bool:
    """Whether a text is stored already. Part of a version counts only if the note may be an older copy."""
    stored = [_squeezed(words_of(version)) for version in versions]
    return any(_squeezed(text) in each for each in stored) if may_be_older else _squeezed(text) in stored


def rewrite(vault: Vault, last: Record, text: str, key: str, *, is_private: bool) -> bool:
    """Put the longer text into the reply's note. False if the owner has since changed, moved or undone that."""
    note = note_at(vault.root, last.paths[0])
    if not note or _squeezed(note.text[_words_start(note) :]) != _squeezed(words_of(last)):
        return False
    after = note.spliced(Splice(_words_start(note), len(note.text), f"{text}\n"))
    if is_private and not says_private(after.text):
        after = after.with_property("loom", "private")
    journal.commit(vault, Change("owner", "Add to your reply", [Edit(note.path, note.data, after.data)]), key)
    return True


def look_at_edited(queue: Queue, look: Callable[[Entry], bool]) -> None:
    """Give `look` each waiting or lately closed complaint that has changed, until it returns True for it."""
    file, seen = queue.vault.cache_folder / "complaints-seen.json", set()
    with suppress(ValueError, TypeError):
        seen = set(orjson.loads(files.read(file) or b"[]"))
    settled = set()
    for state, found in _listing(queue):
        with suppress(FileNotFoundError):
            facts = found.stat(follow_symlinks=False)
            stamp = f"{found.name[-13:-3]} {state} {facts.st_size} {facts.st_mtime_ns}"
            id = None if stamp in seen or SYNC_CONFLICT.search(found.name) else id_in(found.name)
            if not id or look(Entry(id, state, Path(found.path), facts.st_mtime, False)):
                settled.add(stamp.encode(errors="replace").decode())
    if settled != seen:
        with suppress(OSError):  # it only saves time
            files.private_folder(file.parent)
            file.write_bytes(orjson.dumps(list(settled)))


def _listing(queue: Queue) -> Iterator[tuple[str, os.DirEntry[str]]]:
    waiting, done = queue.state_folder(WAITING), queue.state_folder(DONE)
    folders = [(WAITING, waiting), (WAITING, waiting / PRIVATE_FOLDER)]
    for place in (done, done / PRIVATE_FOLDER):
        months = sorted(name for name in files.names_in(place) if re.fullmatch(r"\d{4}-\d\d", name))
        present = [month for month in months if month <= f"{queue.vault.now():%Y-%m}"][-MONTHS_WATCHED:]
        folders += [(DONE, place / month) for month in present]
    for state, folder in folders:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as listing:
            yield from [(state, found) for found in listing if found.is_file(follow_symlinks=False)]


def words_of(record: Record) -> str:
    note = Note("", record.edits[0].after or b"")
    return note.text[_words_start(note) :]


def _words_start(note: Note) -> int:
    questions = QUESTIONS_ABOVE.match(note.text, note.front.body_start)
    return questions.end() if questions else note.front.body_start


def _squeezed(text: str) -> str:
    return "".join(text.split())
