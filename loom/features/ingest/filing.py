"""File one source: find its twin, keep the original, read it, and commit the raw note."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import quote

from loom.changes import journal
from loom.changes.record import Change
from loom.convert import archives, formats
from loom.convert.extracted import Extracted, Figure, Unreadable
from loom.convert.readers import convert, with_figures_read
from loom.features.ingest import places, raw_note
from loom.features.ingest.raw_note import PROBLEM
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.privacy.judge import Judge, says_private
from loom.privacy.standing import PRIVATE
from loom.vault import files
from loom.vault.authorship import ORIGINAL, SOURCE_HASH
from loom.vault.edit import Edit, stand_in
from loom.vault.links import wikilink
from loom.vault.names import fold, is_note, name_key, stem
from loom.vault.note import Note
from loom.vault.private_folders import in_shelter
from loom.vault.properties import MAX_BLOCK, compose
from loom.vault.vault import Vault

# Obsidian would open these as the owner's own, with their scripts and remote pictures, so they are kept as .txt.
LIVE_SUFFIXES = (".md", ".canvas", ".base")
PROPERTIES_START = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*+-")  # in any encoding


class Filed(NamedTuple):
    """The paths in the vault of an original and its raw note. With no `source`, nothing was stored."""

    source: str | None
    note: str | None
    problem: str | None
    is_new: bool


class Taking(NamedTuple):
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
    taking: "Taking | None" = None  # for a file that leaves the drop folder in the same change

    @property
    def format(self) -> str | None:
        return formats.format_of(self.name, self.data[: formats.HEAD_BYTES])


def file_source(vault: Vault, arrival: Arrival) -> list[Filed]:
    vault.require_home()
    return list(_filed(vault, arrival, archives.Allowance(), 0))


def _filed(vault: Vault, arrival: Arrival, allowance: archives.Allowance, depth: int) -> Iterator[Filed]:
    if arrival.format != formats.ZIP or arrival.extracted or not arrival.data:
        with _Filing.of(vault, arrival) as filing:
            yield filing.finished() or filing.commit(filing.read())
        return
    # The lock is let go while the members are filed, since a zip can hold a copy of itself.
    with _Filing.of(vault, arrival) as filing:
        archive, is_private = filing.original, filing.is_private
    inside: list[Filed] = []
    lines, problem = [], None
    try:
        for member in archives.members(arrival.data, allowance, depth):
            if member.problem:
                inside.append(Filed(archive, None, vault.redact(f"{member.name}: {member.problem}"), False))
                lines.append(f"- {filing.writer.line(f'{member.name}: {member.problem}')}\n")
                problem = "Some of its files could not be unpacked."
                continue
            hidden = is_private or Judge(vault).place(member.name) is PRIVATE
            one = Arrival(member.name, member.data, arrival.raw_folder, "", hidden, arrival.may_send)
            filed = list(_filed(vault, one, allowance, depth + 1))
            inside += filed
            lines.append(f"- {wikilink(filed[0].note or archive)}\n")
    except Unreadable as error:
        problem = str(error)
    with _Filing.of(vault, arrival) as filing:
        found = Extracted("", problem=problem if problem or lines else "The zip is empty.")
        yield filing.finished() or filing.commit(found, "".join(lines))
    yield from inside


class _Filing:
    def __init__(self, index: Index, arrival: Arrival, hash: str) -> None:
        self.index, self.vault, self.arrival, self.hash = index, index.vault, arrival, hash
        self.twin, self.judge = self._twin(), Judge(index)
        self.is_private = self._is_private()
        self.original = self._kept_original()
        self.is_private = self.is_private or self.judge.file(self.original) is PRIVATE
        self.writer = raw_note.Writer(self.original, self.vault.settings.secrets, self._store_figure)

    @classmethod
    @contextmanager
    def of(cls, vault: Vault, arrival: Arrival) -> Iterator["_Filing"]:
        """The original is on disk once this yields, and no other process is at work on the same bytes."""
        hash = sha256(arrival.data).hexdigest()
        with vault.lock(f"source-{hash}"):
            journal.recover(vault)  # a crash may have cut off the twin's commit
            with Index(vault) as index:
                yield cls(index, arrival, hash)

    def finished(self) -> Filed | None:
        """The twin, if there is nothing to try again."""
        if not self.twin or self.twin.get(PROBLEM):
            return None
        self._save(self.twin)
        return Filed(self.original, self.twin.path, None, False)

    def read(self) -> Extracted:
        arrival, settings = self.arrival, self.vault.settings
        is_shown = not arrival.path or Gate(self.index).shows(arrival.path)
        may_send = arrival.may_send and is_shown and not self.is_private
        if arrival.extracted is None:
            return convert(settings, arrival.name, arrival.data, may_send=may_send)
        return with_figures_read(settings, arrival.extracted) if may_send else arrival.extracted

    def commit(self, extracted: Extracted, listing: str = "") -> Filed:
        arrival, writer = self.arrival, self.writer
        self.is_private = self.is_private or says_private(extracted.text, in_body=False)
        extracted = raw_note.within_limit(extracted)
        body = f"{writer.body(extracted)}\n{listing}".strip("\n") + "\n"
        problem = writer.line(extracted.problem, 600) if extracted.problem else None
        if self.twin:
            note = raw_note.retried(self.twin, body, problem)
            self._save(note)
            return Filed(self.original, note.path, problem, note.body != self.twin.body)
        properties = {
            ORIGINAL: raw_note.link(self.original),
            SOURCE_HASH: self.hash,
            "url": quote(self.vault.redact(arrival.url), safe="%/:?#@!$&'()*+,;=", errors="replace") or None,
            "kind": writer.line(arrival.kind, 60) or None,
            **raw_note.trouble(problem, body),
            "loom": "private" if self.is_private else None,
        }
        name = places.portable(self.vault.redact(" ".join(arrival.title.split()))) if arrival.title.strip() else ""
        with self.vault.lock("source-names"):
            path = places.free_path(self.index, arrival.raw_folder, name or self._stem, ".md")
            if self.is_private and self.judge.place(path) is not PRIVATE:
                path = in_shelter(self.vault, path)
            self._commit(Edit(path, None, compose(properties, body).encode()))
        return Filed(self.original, path, problem, True)

    def _save(self, note: Note) -> None:
        """The twin as it should be now: with a link to its original, and private if this copy is."""
        assert self.twin
        known = raw_note.original_of(self.index, note)
        if self.original != known and self.original not in note.get(ORIGINAL):
            note = note.with_property(ORIGINAL, raw_note.link(self.original))
        if self.is_private and self.judge.own(note.path) is not PRIVATE:
            note = note.with_property("loom", "private")
        self._commit(Edit(note.path, self.twin.data, note.data))

    def _commit(self, edit: Edit) -> None:
        taking = self.arrival.taking if self._links_will_hold() else None
        edits = [edit] if edit.before != edit.after else []
        if taking:
            is_large = len(self.arrival.data) > files.MAX_NOTE_BYTES
            held = stand_in(self.hash, len(self.arrival.data)) if is_large else self.arrival.data
            edits.append(Edit(taking.path, held, None))
        if edits:
            summary = "Ingest a private file" if self.is_private else f"Ingest: {stem(edit.path)}"
            change = Change("ingest", summary, edits, sources=[self.original], private=self.is_private and bool(taking))
            journal.commit(self.vault, change, taking.key if taking else "")

    def _links_will_hold(self) -> bool:
        """Whether each link to a dropped file will lead to the kept original, and to nothing else."""
        if not (taking := self.arrival.taking) or not taking.links:
            return True
        name = name_key(self.original)
        is_alone = set(self.index.named(name)) <= {taking.path, self.original}
        return is_alone and all(fold(target) == name for target in taking.links)

    def _twin(self) -> Note | None:
        """The index has no properties for a folder that Obsidian excludes, so the expected place is looked at too."""
        expected = f"{self.arrival.raw_folder}/{self._stem}.md"
        paths = [*self.index.having(SOURCE_HASH, self.hash), expected]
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
        )

    def _kept_original(self) -> str:
        arrival = self.arrival
        known = raw_note.original_of(self.index, self.twin) if self.twin else None
        for path in filter(None, (known, arrival.path)):
            if not places.in_drop(self.vault, path) and places.holds(self.vault, path, arrival.data):
                return path
        suffix = formats.suffix_of(arrival.name)
        if arrival.format == formats.PDF:
            suffix = ".pdf"  # or a link could not open it at a page
        suffix += ".txt" * (suffix in LIVE_SUFFIXES or (not suffix and b"\0" not in arrival.data))
        return places.store(self.index, self._attachments, self._stem, suffix or ".bin", arrival.data)

    def _store_figure(self, figure: Figure, number: int) -> str:
        suffix = formats.suffix_of(figure.name)
        suffix = suffix if suffix == ".svg" or formats.FORMATS.get(suffix) == formats.IMAGE else ".png"
        return places.store(self.index, self._attachments, f"{self._stem} figure {number}", suffix, figure.data)

    @property
    def _attachments(self) -> str:
        return places.attachment_folder(self.vault, self.arrival.raw_folder, is_private=self.is_private)

    @property
    def _stem(self) -> str:
        name = posixpath.basename(self.arrival.name.replace("\\", "/"))
        name = self.vault.redact(name[: len(name) - len(formats.suffix_of(name))])
        return places.portable(name) if name.strip(". ") else "File"
