"""File one source: find its twin, keep the original, and write the raw note."""

import posixpath
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple, Self

from loom.changes import journal
from loom.changes.record import Change
from loom.convert import formats
from loom.convert.formats import Extracted, Figure
from loom.convert.readers import convert, uses_mathpix, with_figures_read
from loom.features.ingest import places, raw_note
from loom.features.ingest.raw_note import PROBLEM
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.privacy.judge import Judge, says_private
from loom.privacy.standing import PRIVATE
from loom.vault import files
from loom.vault.authorship import ATTACHED_TO, ORIGINAL, SOURCE_HASH
from loom.vault.edit import Edit, stand_in
from loom.vault.names import fold, is_note, name_key, stem
from loom.vault.note import Note
from loom.vault.private_folders import in_shelter
from loom.vault.properties import MAX_BLOCK, compose
from loom.vault.vault import Vault

# Obsidian would open these as the owner's own, with their scripts and remote pictures, so they are kept as .txt.
LIVE_SUFFIXES = (".md", ".canvas", ".base")
PROPERTIES_START = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*+-")  # in any encoding
FRESH_SECONDS = 3


class Filed(NamedTuple):
    """The paths in the vault of an original and its raw note. With no `source`, nothing was stored."""

    source: str | None
    note: str | None
    problem: str | None
    is_new: bool


class Dropped(NamedTuple):
    """A file that is to leave the drop folder."""

    path: str
    key: str  # of the change
    links: Sequence[str] = ()  # how notes link to the file


class Arrival(NamedTuple):
    name: str
    data: bytes
    raw_folder: str
    path: str = ""  # where it is in the vault, if it is there already
    is_private: bool = False
    may_send: bool = True  # to Mathpix
    title: str = ""
    kind: str = ""
    url: str = ""
    extracted: Extracted | None = None
    dropped: Dropped | None = None  # for a file that leaves the drop folder in the same change
    attached_to: str = ""  # the original of the mail or note that it came in
    on_member: Callable[[], object] = lambda: None

    @property
    def format(self) -> str | None:
        return formats.format_of(self.name, self.data[: formats.HEAD_BYTES])


class FilingRun:
    """What the filings of one run know of the vault. Bringing the index up to date for each would be quadratic."""

    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.made: dict[str, str] = {}  # the path of each new raw note, by its source's hash
        self._shelf: places.Shelf | None = None
        self._expires, self._log_size = 0.0, 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shelf:
            self._shelf.index.__exit__()
        self._shelf = None

    def shelf(self, *, afresh: bool = False) -> places.Shelf:
        """Look at the vault again after a few seconds, or at once if another process of Loom's has done anything."""
        if afresh or not self._shelf or time.monotonic() > self._expires or self._log_size != self._size_of_log():
            self.__exit__()
            self._log_size = self._size_of_log()
            self._shelf = places.Shelf(Index(self.vault))
            self._expires = time.monotonic() + FRESH_SECONDS
        return self._shelf

    def commit(self, change: Change, key: str) -> None:
        was_alone = self._log_size == self._size_of_log()
        journal.commit(self.vault, change, key, self._shelf.index if self._shelf else None)
        if was_alone:
            self._log_size = self._size_of_log()

    def _size_of_log(self) -> int:
        return places.size_of(self.vault, self.vault.layout["event_log"])


class Filing:
    def __init__(self, batch: FilingRun, arrival: Arrival, hash: str) -> None:
        self.batch, self.vault, self.arrival, self.hash = batch, batch.vault, arrival, hash
        # What may go to Mathpix is judged on the vault as it is now, since a private note may have just used it.
        may_leave = arrival.may_send and arrival.format in (formats.PDF, formats.IMAGE)
        self.shelf = batch.shelf(afresh=may_leave and uses_mathpix(self.vault.settings))
        self.index = self.shelf.index
        self.twin, self.judge = self._twin(), Judge(self.index)
        self.is_private = self._is_private()
        self.original = self._kept_original()
        self.is_private = self.is_private or self.judge.file(self.original) is PRIVATE
        self.writer = raw_note.Writer(self.original, self.vault.settings.secrets, self._store_figure)

    @classmethod
    @contextmanager
    def of(cls, batch: FilingRun, arrival: Arrival) -> Iterator["Filing"]:
        """Store the original, and keep other processes off the same bytes for the length of the block."""
        hash = sha256(arrival.data).hexdigest()
        with batch.vault.lock(f"source-{hash}"):
            journal.recover(batch.vault)  # a crash may have cut off the twin's commit
            yield cls(batch, arrival, hash)

    def finished(self) -> Filed | None:
        """Give the raw note that these bytes have already, unless it has a problem that is worth another try."""
        if not self.twin or self.twin.get(PROBLEM):
            return None
        self._save(self.twin)
        return Filed(self.original, self.twin.path, None, False)

    @property
    def had_members(self) -> bool:
        return bool(self.twin and raw_note.MEMBERS in self.twin.body)

    @cached_property
    def may_send(self) -> bool:
        is_shown = not self.arrival.path or Gate(self.index).shows(self.arrival.path)
        return self.arrival.may_send and is_shown and not self.is_private

    def read(self) -> Extracted:
        arrival, settings, may_send = self.arrival, self.vault.settings, self.may_send
        if arrival.extracted is None:
            found = convert(settings, arrival.name, arrival.data, may_send=may_send)
        else:
            found = with_figures_read(settings, arrival.extracted) if may_send else arrival.extracted
        self.is_private = self.is_private or says_private(found.text, in_body=False)
        return found

    def commit(self, extracted: Extracted, listing: str = "") -> Filed:
        arrival, writer = self.arrival, self.writer
        extracted = raw_note.within_limit(extracted)
        body = writer.body(extracted) + (f"\n{raw_note.MEMBERS}{listing}" if listing else "")
        body = body.strip("\n") + "\n"
        problem = writer.line(extracted.problem, 600) if extracted.problem else None
        if self.twin:
            note = raw_note.retried(self.twin, body, problem)
            self._save(note)
            return Filed(self.original, note.path, problem, note.body != self.twin.body)
        facts = raw_note.stated_facts(extracted)
        properties = {
            ORIGINAL: raw_note.link(self.original),
            SOURCE_HASH: self.hash,
            ATTACHED_TO: arrival.attached_to or None,
            **writer.properties(facts._replace(url=arrival.url or facts.url)),
            "kind": writer.line(arrival.kind, 60) or None,
            **raw_note.trouble(problem, body),
            "loom": "private" if self.is_private else None,
        }
        name = places.portable(self.vault.redact(" ".join(arrival.title.split()))) if arrival.title.strip() else ""
        with self.vault.lock("source-names"):
            path = self.shelf.free_path(arrival.raw_folder, name or self._stem, ".md")
            if self.is_private and self.judge.place(path) is not PRIVATE:
                path = in_shelter(self.vault, path)
            self._commit(Edit(path, None, compose(properties, body).encode()))
        self.batch.made[self.hash] = path
        return Filed(self.original, path, problem, True)

    def _save(self, note: Note) -> None:
        """Update the twin: link it to its original, and mark it private if this copy is."""
        assert self.twin
        known = raw_note.original_of(self.index, note)
        if self.original != known and self.original not in note.get(ORIGINAL):
            note = note.with_property(ORIGINAL, raw_note.link(self.original))
        if self.is_private and self.judge.own(note.path) is not PRIVATE:
            note = note.with_property("loom", "private")
        self._commit(Edit(note.path, self.twin.data, note.data))

    def _commit(self, edit: Edit) -> None:
        dropped = self.arrival.dropped if self._links_will_hold() else None
        edits = [edit] if edit.before != edit.after else []
        if dropped:
            is_large = len(self.arrival.data) > files.MAX_NOTE_BYTES
            held = stand_in(self.hash, len(self.arrival.data)) if is_large else self.arrival.data
            edits.append(Edit(dropped.path, held, None))
        if edits:
            summary = "Ingest a private file" if self.is_private else f"Ingest: {stem(edit.path)}"
            change = Change(
                "ingest", summary, edits, sources=[self.original], private=self.is_private and bool(dropped)
            )
            self.batch.commit(change, dropped.key if dropped else "")

    def _links_will_hold(self) -> bool:
        """Whether each link to a dropped file will lead to the kept original, and to nothing else."""
        if not (dropped := self.arrival.dropped) or not dropped.links:
            return True
        name = name_key(self.original)
        is_alone = set(self.index.named(name)) <= {dropped.path, self.original}
        return is_alone and all(fold(target) == name for target in dropped.links)

    def _twin(self) -> Note | None:
        """Find the raw note of the same bytes. It may be in a folder that Obsidian excludes, so not in the index."""
        expected = f"{self.arrival.raw_folder}/{self._stem}.md"
        paths = [*self.index.having(SOURCE_HASH, self.hash), self.batch.made.get(self.hash, expected)]
        notes = (Note(path, data) for path in paths if (data := files.read(self.vault.root / path)))
        return next(
            (n for n in notes if n.get(SOURCE_HASH) == self.hash and not places.in_drop(self.vault, n.path)), None
        )

    def _is_private(self) -> bool:
        arrival, head = self.arrival, self.arrival.data[: 4 * MAX_BLOCK]
        return (
            arrival.is_private
            or self.judge.place(f"{arrival.raw_folder}/") is PRIVATE
            or bool(arrival.path and self.judge.file(arrival.path) is PRIVATE)
            or bool(self.twin and self.judge.own(self.twin.path) is PRIVATE)
            or bool((is_note(arrival.name) or PROPERTIES_START.match(head)) and says_private(Note("", head).text))
            or self._is_tagged_private()
        )

    def _is_tagged_private(self) -> bool:
        """Look at an Evernote note's tags before it is stored, or its title would name a file in a public folder."""
        if self.arrival.format != formats.EVERNOTE:
            return False
        from loom.convert.evernote import properties_of  # it loads the HTML reader

        return says_private(properties_of(self.arrival.data), in_body=False)

    def _kept_original(self) -> str:
        arrival = self.arrival
        known = raw_note.original_of(self.index, self.twin) if self.twin else None
        for path in filter(None, (known, arrival.path)):
            if not places.in_drop(self.vault, path) and places.holds(self.vault, path, arrival.data):
                return path
        suffix = formats.suffix_of(arrival.name)
        if arrival.format == formats.PDF:
            suffix = ".pdf"  # or a link could not open it at a page
        if suffix in LIVE_SUFFIXES or (not suffix and b"\0" not in arrival.data):
            suffix += ".txt"
        return self.shelf.store(self._attachments, self._stem, suffix or ".bin", arrival.data)

    def _store_figure(self, figure: Figure, number: int) -> str:
        return self.shelf.store(self._attachments, f"{self._stem} figure {number}", figure.suffix, figure.data)

    @property
    def _attachments(self) -> str:
        return places.attachment_folder(self.vault, self.arrival.raw_folder, is_private=self.is_private)

    @property
    def _stem(self) -> str:
        name = posixpath.basename(self.arrival.name.replace("\\", "/"))
        name = self.vault.redact(name[: len(name) - len(formats.suffix_of(name))])
        return places.portable(name) if name.strip(". ") else "File"
