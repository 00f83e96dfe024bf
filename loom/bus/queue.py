"""Keep a queue as a folder of state folders. A worker locks an item outside the vault, then claims it by rename."""

import os
import stat
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from loom.bus import events
from loom.bus.item import NOT_BEFORE, PUT_OFF, Item
from loom.core.errors import Conflict, Refused
from loom.vault import files
from loom.vault.lookup import only, typed_id, with_id
from loom.vault.names import (
    ID,
    SYNC_CONFLICT,
    fold,
    id_anywhere_in,
    id_for,
    id_in,
    is_note,
    name_with_id,
    new_id,
    stem,
)
from loom.vault.note import Note
from loom.vault.private_folders import PRIVATE_FOLDER
from loom.vault.properties import compose
from loom.vault.quiet import SPLIT, QuietNote, quieted
from loom.vault.vault import Vault

WORKING, DONE, FAILED = "working", "done", "failed"
FILED_BY_MONTH = (DONE, "dismissed")
# Written with the result and before the move, so that a crash between the two does not run the handler again.
FINISHED_AS = "finished_as"


class Entry(NamedTuple):
    """An item as a folder listing shows it, before it is read."""

    id: str
    state: str
    file: Path
    modified: float
    dropped: bool  # the owner or a sync tool put it there, so its name does not end in its id yet

    def seconds_to_settle(self, quiet: float) -> float:
        try:
            age = time.time() - self.file.lstat().st_mtime  # the listing may be many slow items old
        except FileNotFoundError:
            return 0
        return max(0, quiet - age) if age > -quiet else 0  # a time in the future is another device's clock


@dataclass(frozen=True)
class Queue:
    vault: Vault
    name: str
    folder: str
    states: tuple[str, ...] = ("todo", WORKING, DONE, FAILED)
    ready: str = "todo"  # the state that workers take from
    keeps_done: bool = True  # plumbing keeps none, and stays out of the event log
    quiets_finished: bool = True  # unless the items are the owner's own notes
    in_lanes: bool = False  # a name is `NUMBER LANE ~id`, and the items of one lane are worked in order

    @classmethod
    def named(cls, vault: Vault, name: str, *, keeps_done: bool = True) -> Self:
        return cls(vault, name, f"{vault.layout['queues']}/{name}", keeps_done=keeps_done)

    @property
    def open_states(self) -> tuple[str, ...]:
        return tuple(state for state in self.states if state not in (*FILED_BY_MONTH, FAILED))

    def state_folder(self, state: str) -> Path:
        return self.vault.root / self.vault.layout.existing_case(f"{self.folder}/{state}")

    def add(self, title: str, text: str, properties: Mapping[str, Any], *, id: str = "", state: str = "") -> Item:
        """File an item. Filing an `id` that the queue already holds changes nothing."""
        self.vault.require_writable()
        with self._moving():
            if id and (existing := self._locate(id, self.states)):
                return self._read(existing)
            id, redact = id or new_id(), self.vault.redact
            values = redact.deep({"id": id, "created": self.vault.timestamp(), **properties})
            item = self.create(title, compose(values, redact(text).rstrip("\n") + "\n"), id, state or self.states[0])
        if self.keeps_done:
            self.announce(item, self.name, "item.filed", title=redact(title)[:200])
        return item

    def announce(self, item: Item, actor: str, type: str, **details: Any) -> None:
        """Log what became of an item. A private one's words go to the private log."""
        is_private = self._is_kept_private(item.path) or item.note.marked_private
        events.announce(self.vault, actor, type, private=is_private, queue=self.name, item=item.id, **details)

    def belongs_in_private(self, note: Note) -> bool:
        return note.marked_private

    def _is_kept_private(self, path: str) -> bool:
        return self.vault.in_private_folder(path) and not self.vault.in_private_folder(f"{self.folder}/")

    def create(self, title: str, note_text: str, id: str, state: str) -> Item:
        """Write an item and no more, for filing many.

        The caller picks a free `id`, masks secrets and logs the event.
        """
        file = self.state_folder(state) / name_with_id(self.vault.redact(title), id)
        note = Note.from_text(self.vault.relative(file), note_text)
        if not self.vault.in_private_folder(note.path) and self.belongs_in_private(note):
            file = file.parent / PRIVATE_FOLDER / file.name
            note.path = self.vault.relative(file)
        files.create(file, note.data)
        return Item(id, state, note)

    def entries(self, *states: str) -> list[Entry]:
        """List the files in these states, oldest first."""
        return self._listed(states)

    def entries_of(self, id: str) -> list[Entry]:
        """List the copies of one item, in any state."""
        return [entry for entry in self._listed(self.states, id) if entry.id == id]

    def _listed(self, states: tuple[str, ...], id: str = "") -> list[Entry]:
        """List entries. Given the start of an `id`, pass over the names that have another without opening them."""
        named = ((file, state) for state in states for file in self.files_in(state))
        wanted = (each for each in named if not id or (id_in(each[0]) or id).startswith(id))
        found = [entry for file, state in wanted if (entry := _entry(Path(file), state))]
        return sorted(found, key=lambda entry: (entry.file.name if self.in_lanes else entry.modified, entry.id))

    def lane_of(self, entry: Entry) -> str:
        return entry.file.name.partition(" ")[2].rpartition(" ~")[0] if self.in_lanes else entry.id

    def holds(self, id: str) -> bool:
        with self._moving():
            return bool(self._locate(id, self.states))

    def count(self, state: str) -> int:
        return sum(1 for _ in self.files_in(state))

    def read(self, entry: Entry) -> Item | None:
        """The item, unless it has moved since it was listed."""
        with suppress(FileNotFoundError):
            return self._read(entry)
        return None

    def read_file(self, file: str, state: str) -> Item | None:
        """Read one of `files_in`, unless it has moved since, or is no item."""
        entry = _entry(Path(file), state)
        return self.read(entry) if entry else None

    def items(self, *states: str) -> list[Item]:
        """Read the items in these states, oldest first, with one for each id."""
        return self._newest_copies(filter(None, map(self.read, self.entries(*states))))

    def _newest_copies(self, items: Iterable[Item]) -> list[Item]:
        found: dict[str, Item] = {}
        for item in items:
            found[item.id] = max(found[item.id], item, key=self.progress_of) if item.id in found else item
        return list(found.values())

    def progress_of(self, item: Item) -> tuple[int, int, bool]:
        """A key that orders the copies of one item.

        Loom only adds sections, so the copy with the most is the newest.
        """
        return len(item.sections), self.states.index(item.state), bool(id_in(item.path))

    def doubled(self) -> list[list[Entry]]:
        """The files of each unfinished item that has more than one, in any state."""
        with self._moving():
            unfinished = self._listed((*self.open_states, FAILED))
            ids = {entry.id for entry in unfinished}
            closed = (state for state in self.states if state in FILED_BY_MONTH)
            named = ((file, state) for state in closed for file in self.files_in(state))
            alike = (_entry(Path(file), state) for file, state in named if not id_in(file) or id_in(file) in ids)
            every = [*unfinished, *(entry for entry in alike if entry and entry.id in ids)]
        counts = Counter(entry.id for entry in every)
        return [[entry for entry in every if entry.id == id] for id, count in counts.items() if count > 1]

    def find(self, id: str, *states: str, shows: Callable[[Note], bool] | None = None) -> Item:
        """Look an item up by its id, or by the start of it. One that `shows` rejects counts as not there."""
        with self._moving():
            entries = with_id(self._listed(states or self.states, typed_id(id)), id)
            found = self._newest_copies(map(self._read, entries))
        shown = [item for item in found if not shows or shows(item.note)]
        return only(shown, id, "item", f"Check the id in {self.folder}.")

    @contextmanager
    def claim(self, entry: Entry) -> Iterator[Item | None]:
        """Own an item for the length of the block, or get None if another worker has it or it has moved on."""
        with self.vault.lock(f"item-{self.name}-{entry.id}", wait=False) as held:
            item = self.read(entry) if held else None
            if item and entry.state == WORKING:
                with self._moving():
                    files.sweep(entry.file.parent)
            elif item and item.note.get(FINISHED_AS):
                # Cleared before the claim, or a crash would pass the result of an earlier round off as this one's.
                with suppress(Refused, PermissionError):
                    self.update(item, {FINISHED_AS: None})
            yield item and self.move(item, WORKING)

    @contextmanager
    def hold(self, item: Item) -> Iterator[None]:
        """Keep workers off an item, in whatever state it is, or raise `Conflict` if one has it."""
        with self._held(item.id):
            yield

    @contextmanager
    def holding(self, id: str) -> Iterator[None]:
        """Keep workers off an item, and let nothing in the queue be renamed or rewritten meanwhile."""
        with self._held(id), self._moving():
            yield

    @contextmanager
    def _held(self, id: str) -> Iterator[None]:
        with self.vault.lock(f"item-{self.name}-{id}", wait=False) as held:
            if not held:
                raise Conflict(f"Loom is working on {id} just now. Try again in a moment.")
            yield

    def entry_of(self, item: Item) -> Entry:
        return Entry(item.id, item.state, self.vault.root / item.path, 0, not id_in(item.path))

    def update(self, item: Item, properties: Mapping[str, Any] | None = None, append: str = "") -> Item:
        """Set properties and add text, on the item as it is now. What the owner typed meanwhile stays."""
        self.vault.require_writable()
        with self._moving():
            current = self.current(item)
            if not id_in(current.path):
                current = self._rename(current, current.state)  # an edit would change the id of a dropped note
            note = current.note.appended(self.vault.redact(append)) if append else current.note
            if properties and NOT_BEFORE in properties:
                properties = {**properties, PUT_OFF: properties[NOT_BEFORE] and self.vault.timestamp()}
            for key, value in (properties or {}).items():
                note = note.with_property(key, self.vault.redact.deep(value))
            note = self._as_stored(note, current.state)
            files.write(self.vault.root / note.path, note.data, current.note.data)
            return Item(item.id, current.state, note)

    def move(self, item: Item, state: str) -> Item:
        """Move an item on from the state in which it was read, or raise `Conflict`."""
        self.vault.require_writable()
        with self._moving():
            current = self.current(item)
            if current.state != item.state:
                raise Conflict(f"{item.id} has moved to {current.state}/ in the meantime. Look at it again.")
            if state == DONE and not self.keeps_done:
                (self.vault.root / current.path).unlink()
                return Item(item.id, state, current.note)
            return self._rename(current, state)

    def rewrite(self, item: Item, note: Note, state: str, title: str) -> Item:
        """Give an item new contents, then a state and a name. `Conflict` if it is no longer as it was read."""
        self.vault.require_writable()
        with self._moving():
            note = self._as_stored(note, item.state)
            files.replace(self.vault.root / item.path, note.data, item.note.data)
            return self._rename(Item(item.id, item.state, note), state, title)

    def _as_stored(self, note: Note, state: str) -> Note:
        if self.quiets_finished and state in FILED_BY_MONTH and quieted(note.text) != note.text:
            with suppress(Refused):  # by this it is read back whole even if the owner drags it elsewhere
                note = note if note.get(FINISHED_AS) == state else note.with_property(FINISHED_AS, state)
            return QuietNote(Note.from_text(note.path, quieted(note.text)))
        return Note.from_text(note.path, note.text) if isinstance(note, QuietNote) else note

    def _rename(self, item: Item, state: str, title: str = "") -> Item:
        source, folder = self.vault.root / item.path, self.state_folder(state)
        if self._is_kept_private(item.path):
            folder /= PRIVATE_FOLDER
        if state in FILED_BY_MONTH:
            folder /= f"{self.vault.now():%Y-%m}"
        # The owner's own name for a note is kept whole, since it may be all that the note says.
        name = title or os.fsencode(stem(item.path)).decode(errors="replace")
        title = name.replace(f" ~{item.id}", "").encode()[:230].decode(errors="ignore")
        target, copy = folder / f"{title} ~{item.id}.md", 1
        while target != source and os.path.lexists(target):
            copy += 1
            target = folder / f"{title} {copy} ~{item.id}.md"
        if target != source:
            files.move(source, target)
        item.note.path = self.vault.relative(target)
        is_whole = len(item.note.data) <= files.MAX_NOTE_BYTES
        if is_whole and (stored := self._as_stored(item.note, state)).data != item.note.data:
            with suppress(Conflict, OSError):  # it has moved, and reads the same either way
                files.replace(target, stored.data, item.note.data)
                return Item(item.id, state, stored)
        return Item(item.id, state, item.note)

    def _moving(self) -> AbstractContextManager[bool]:
        """The lock for each rename and rewrite. Without it, a rewrite could bring back a name that was just moved."""
        return self.vault.lock(f"queue-{self.name}")

    def current(self, item: Item) -> Item:
        if found := self.read(self.entry_of(item)):
            return found
        if entry := self._locate(item.id, self.states):
            return self._read(entry)
        raise Conflict(f"{item.path} was moved or deleted in the meantime. Look at {self.folder} again.")

    def _locate(self, id: str, states: tuple[str, ...]) -> Entry | None:
        ending, folder = f" ~{id}.md", self.vault.root / self.vault.layout.existing_case(self.folder)
        present = set(map(fold, files.names_in(folder))).__contains__
        found = (
            _entry(Path(file), state) for state in filter(present, states) for file in self.files_in(state, ending)
        )
        return next(filter(None, found), None)

    def files_in(self, state: str, ending: str = "") -> Iterator[str]:
        for folder, subfolders, names in os.walk(self.state_folder(state)):
            subfolders[:] = [name for name in subfolders if name[0] != "."]
            for name in names:
                if name.endswith(ending) and _is_item(name):
                    yield f"{folder}/{name}"

    def _read(self, entry: Entry) -> Item:
        with entry.file.open("rb") as stream:
            data = stream.read(files.MAX_NOTE_BYTES + 1)
        return stored_item(entry.id, entry.state, self.vault.relative(entry.file), data)


def stored_item(id: str, state: str, path: str, data: bytes) -> Item:
    note = Note(path, data)
    # The owner may have dragged a finished item back.
    is_quiet = SPLIT in note.text and (state in FILED_BY_MONTH or note.get(FINISHED_AS) in FILED_BY_MONTH)
    return Item(id, state, QuietNote(note) if is_quiet else note)


@lru_cache(maxsize=50_000)
def _is_item(name: str) -> bool:
    return is_note(name) and name[0] != "." and not SYNC_CONFLICT.search(name)


def _entry(file: Path, state: str) -> Entry | None:
    try:
        facts = file.lstat()
    except FileNotFoundError:
        return None
    just_made = not facts.st_size and file.name.startswith("Untitled")
    if just_made or not stat.S_ISREG(facts.st_mode):
        return None
    version = facts.st_mtime_ns, facts.st_size
    id = id_anywhere_in(file.name) or _id_property(file, version) or id_for(file.name, *version)
    return Entry(id, state, file, facts.st_mtime, not id_in(file.name))


def _id_property(file: Path, version: tuple[int, int]) -> str:
    try:
        return _read_id(file, version)
    except OSError:  # whoever reads the item says why it cannot be read
        return ""


@lru_cache(maxsize=10_000)
def _read_id(file: Path, version: tuple[int, int]) -> str:
    """The id that Loom gave to a note which has been renamed since. `version` is for the cache."""
    note = Note(file.name, files.read_start(file))
    return note.get("id") if ID.fullmatch(note.get("id")) and note.get("created") else ""
