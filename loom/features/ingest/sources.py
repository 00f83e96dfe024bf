"""Take in a source as bytes, a file or an attachment: find its twin, keep the original, and write the raw note."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from hashlib import file_digest, sha256
from pathlib import Path
from typing import NamedTuple

from loom.changes import journal
from loom.changes.record import Change
from loom.convert import archives, formats
from loom.convert.archives import MAX_FILE_BYTES, is_litter
from loom.convert.formats import Extracted, Figure, Unreadable
from loom.convert.readers import convert, with_figures_read
from loom.core.errors import Conflict, NotFound, Refused, UsageError, explain
from loom.features.ingest import places, raw_note
from loom.features.ingest.credentials import is_named_for_credentials
from loom.features.ingest.raw_note import PROBLEM, original_of
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.privacy.judge import Judge, says_private
from loom.privacy.standing import PRIVATE
from loom.vault import files
from loom.vault.authorship import ATTACHED_TO, ORIGINAL, SOURCE_HASH
from loom.vault.edit import Edit, stand_in
from loom.vault.links import wikilink
from loom.vault.names import SYNC_CONFLICT, fold, has_text, is_note, name_key, stem
from loom.vault.note import Note
from loom.vault.private_folders import in_shelter
from loom.vault.properties import MAX_BLOCK, compose
from loom.vault.vault import Vault

# Obsidian would open these as the owner's own, with their scripts and remote pictures, so they are kept as .txt.
LIVE_SUFFIXES = (".md", ".canvas", ".base")
PROPERTIES_START = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*+-")  # in any encoding
MAX_FILES = 5000  # more is most likely a home folder, given by mistake
TOO_LARGE = f"It is larger than {MAX_FILE_BYTES // 1_000_000} MB, so it was not stored. Split it."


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


def ingest_bytes(
    vault: Vault,
    name: str,
    data: bytes,
    *,
    cluster: str = "",
    title: str = "",
    kind: str = "",
    url: str = "",
    extracted: Extracted | None = None,
    is_private: bool = False,
) -> list[Filed]:
    """Store and read bytes. Each file inside them gives one more result. `extracted` stands in for a converter."""
    raw = places.raw_folder(vault, cluster)
    if len(data) > MAX_FILE_BYTES:
        return [_not_stored(vault, name, TOO_LARGE)]
    arrival = Arrival(name, data, raw, is_private=is_private, title=title, kind=kind, url=url, extracted=extracted)
    return _file_source(vault, arrival)


def ingest_paths(
    vault: Vault,
    paths: Iterable[Path | str],
    *,
    cluster: str = "",
    progress: Callable[[int, int], None] | None = None,
    on_filed: Callable[[Filed], None] | None = None,
) -> list[Filed]:
    """Store and read files and folders, which stay where they are. `progress` hears how many are done."""
    raw = places.raw_folder(vault, cluster)
    vault.require_home()
    found: dict[Path, None] = {}
    for path in paths:
        for file in _files_at(vault, Path(os.path.abspath(path))):
            found[file] = None
            if len(found) > MAX_FILES:
                raise UsageError(f"That is more than {MAX_FILES:,} files. Ingest a part of them at a time.")
    results = []
    for done, file in enumerate(found):
        if progress:
            progress(done, len(found))
        for filed in _ingest_file(vault, file, raw):
            results.append(filed)
            if on_filed:
                on_filed(filed)
    if progress and found:
        progress(len(found), len(found))
    return results


def ingest_dropped(vault: Vault, dropped: Dropped, cluster: str) -> list[Filed]:
    """Store and read a file from the drop folder. It goes to the trash in the change that makes its raw note."""
    return _ingest_file(vault, vault.root / dropped.path, places.raw_folder(vault, cluster), dropped=dropped)


def extract_attachment(vault: Vault, path: str) -> Filed:
    """Read a file that is in the vault, where it is and on this machine."""
    if path_in_vault(vault, vault.root / path) != path or not (vault.root / path).is_file():
        raise NotFound(f"There is no attachment {path!r}. Give its path in the vault.")
    return _ingest_file(vault, vault.root / path, places.raw_folder(vault, ""), may_send=False)[0]


def unextracted(notes: Gate) -> list[str]:
    """List the attachments that could be read on this machine and have no raw note.

    Zips and exports are left packed, and a file that is named for passwords or keys is left out.
    """
    index, vault = notes.index, notes.vault
    readable = {
        each for each in formats.EXTENSIONS if each not in formats.ONLY_WHEN_ASKED and not formats.missing_extra(each)
    }
    obsidian = vault.obsidian()
    attachments = [
        path
        for path in index.files()
        if formats.format_of(path) in readable
        and not is_named_for_credentials(path)
        and not (has_text(path) or places.in_drop(vault, path) or obsidian.excludes(path) or SYNC_CONFLICT.search(path))
    ]
    raw_notes = list(filter(None, map(index.read_if_present, index.having(SOURCE_HASH)))) if attachments else []
    originals = set(filter(None, (original_of(index, note) for note in raw_notes)))
    covered = originals | {figure for note in raw_notes for figure in index.links(note.path).resolved}
    sizes, hashes = {_size(vault, path) for path in originals}, {note.get(SOURCE_HASH) for note in raw_notes}

    def is_new(path: str) -> bool:
        if (size := _size(vault, path)) in sizes:  # perhaps a second copy of a file that was read
            with suppress(OSError), (vault.root / path).open("rb") as stream:
                return file_digest(stream, "sha256").hexdigest() not in hashes
        return 0 <= size <= MAX_FILE_BYTES

    return [path for path in attachments if path not in covered and is_new(path) and notes.shows(path)]


def path_in_vault(vault: Vault, file: Path) -> str | None:
    """Give the path at which Obsidian shows a file, if it does. Links may lead to the vault, or out of it."""
    for spelling in (Path(os.path.normpath(file)), Path(os.path.realpath(file))):
        root = next((each for each in reversed(spelling.parents) if os.path.realpath(each) == str(vault.root)), None)
        if root and not spelling.is_symlink():
            path = spelling.relative_to(root).as_posix()
            is_shown = not any(part.startswith(".") for part in path.split("/")) and path.isprintable()
            return path if is_shown and not vault.layout.is_bookkeeping(path) else None
    return None


def _size(vault: Vault, path: str) -> int:
    try:
        return (vault.root / path).stat().st_size
    except OSError:
        return -1


def _files_at(vault: Vault, path: Path) -> Iterator[Path]:
    """List the files at a path. In a folder, hidden files, links and the vault's notes are passed over."""
    if not os.path.isdir(path):
        yield path
        return
    unreadable: list[OSError] = []
    for folder, folders, names in os.walk(path, onerror=unreadable.append):
        folders[:] = sorted(name for name in folders if not is_litter(name))
        is_inside = Path(os.path.realpath(folder)).is_relative_to(vault.root)
        for file in (Path(folder, name) for name in sorted(names) if not is_litter(name)):
            shown = path_in_vault(vault, file)
            is_note = shown and has_text(shown) and not places.in_drop(vault, shown)
            if not file.is_symlink() and not is_note and (shown or not is_inside or not _is_bookkeeping(vault, file)):
                yield file
    yield from (Path(error.filename) for error in unreadable)


def _is_bookkeeping(vault: Vault, file: Path) -> bool:
    return vault.layout.is_bookkeeping(vault.relative(Path(os.path.realpath(file))))


def _ingest_file(
    vault: Vault, file: Path, raw: str, *, may_send: bool = True, dropped: Dropped | None = None
) -> list[Filed]:
    path = path_in_vault(vault, file) or ""
    try:
        size = file.stat().st_size
        if file.is_dir():
            os.listdir(file)  # it is here because it cannot be listed, and this says why
        if not file.is_file():
            return [_not_stored(vault, str(file), "It is not a regular file.")]
        if has_text(path) and not places.in_drop(vault, path):
            return [Filed(path, path, None, False)]  # it is searched as it is, and Loom's words in it stay marked
        if size > MAX_FILE_BYTES:
            return [_not_stored(vault, str(file), TOO_LARGE)]
        data = file.read_bytes()
    except OSError as error:
        return [_not_stored(vault, str(file), f"{error.strerror}. Check that path.")]
    real = Path(os.path.realpath(file))
    is_private = real.is_relative_to(vault.root) and Judge(vault).place(vault.relative(real)) is PRIVATE
    try:
        return _file_source(vault, Arrival(file.name, data, raw, path, is_private, may_send, dropped=dropped))
    except (Conflict, Refused) as error:  # the owner is editing its raw note, which must not hold up the other files
        vault.require_home()
        return [_not_stored(vault, str(file), explain(error))]


def _not_stored(vault: Vault, name: str, reason: str) -> Filed:
    return Filed(None, None, vault.redact(f"{os.fsencode(name).decode(errors='replace')}: {reason}"), False)


def _file_source(vault: Vault, arrival: Arrival) -> list[Filed]:
    vault.require_home()
    return _filed(vault, arrival, archives.Allowance(), ())


def _filed(
    vault: Vault, arrival: Arrival, allowance: archives.Allowance, around: tuple[str | None, ...]
) -> list[Filed]:
    is_zip = arrival.format == formats.ZIP and bool(arrival.data) and not arrival.extracted
    with _Filing.of(vault, arrival) as filing:
        # A known file's members are gone through again, since they may be private now, or worth another try.
        if not is_zip and not filing.had_members and (known := filing.finished()):
            return [known]
        found = filing.read()
        if not is_zip and not found.members:
            return [filing.finished() or filing.commit(found)]
        arrival = arrival._replace(is_private=filing.is_private)
    # The lock is let go while the members are filed, since a zip can hold a copy of itself.
    inside: list[Filed] = []
    lines, problems, within = [], [found.problem], (*around, formats.ZIP if is_zip else arrival.format)
    shared = Arrival("", b"", arrival.raw_folder, may_send=filing.may_send, on_member=arrival.on_member)
    if found.all_text.strip():
        shared = shared._replace(attached_to=filing.original)
    try:
        for member in archives.members(arrival.data, found, allowance, within):
            if member.problem:
                inside.append(Filed(filing.original, None, vault.redact(f"{member.name}: {member.problem}"), False))
                lines.append(f"- {filing.writer.line(f'{member.name}: {member.problem}')}\n")
                problems.append("Some of its files could not be unpacked.")
                continue
            hidden = arrival.is_private or Judge(vault).place(member.name) is PRIVATE
            filed = _filed(
                vault, shared._replace(name=member.name, data=member.data, is_private=hidden), allowance, within
            )
            inside += filed
            lines.append(f"- {wikilink(filed[0].note or filing.original)}\n")
            arrival.on_member()
    except Unreadable as error:
        problems.append(str(error))
    found = found._replace(problem=formats.joined(problems) or (None if lines else "The zip is empty."))
    with _Filing.of(vault, arrival) as filing:
        return [filing.finished() or filing.commit(found, "".join(lines)), *inside]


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
        """Store the original, and keep other processes off the same bytes for the length of the block."""
        hash = sha256(arrival.data).hexdigest()
        with vault.lock(f"source-{hash}"):
            journal.recover(vault)  # a crash may have cut off the twin's commit
            with Index(vault) as index:
                yield cls(index, arrival, hash)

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
        properties = {
            ORIGINAL: raw_note.link(self.original),
            SOURCE_HASH: self.hash,
            ATTACHED_TO: arrival.attached_to or None,
            **writer.properties(extracted.facts._replace(url=arrival.url or extracted.facts.url)),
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
            journal.commit(self.vault, change, dropped.key if dropped else "")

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
        if suffix in LIVE_SUFFIXES or (not suffix and b"\0" not in arrival.data):
            suffix += ".txt"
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
