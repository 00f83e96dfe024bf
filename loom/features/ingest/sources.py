"""Take in sources as bytes, files or attachments, with the files inside them."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from hashlib import file_digest
from pathlib import Path

from loom.convert import archives, formats
from loom.convert.archives import MAX_FILE_BYTES, is_litter
from loom.convert.formats import Extracted, Unreadable
from loom.core.errors import Conflict, NotFound, Refused, UsageError, explain
from loom.features.ingest import places
from loom.features.ingest.credentials import is_named_for_credentials
from loom.features.ingest.filing import Arrival, Dropped, Filing, FilingRun
from loom.features.ingest.filing import Filed as Filed
from loom.features.ingest.raw_note import original_of
from loom.privacy.gate import Gate
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault.authorship import SOURCE_HASH
from loom.vault.links import wikilink
from loom.vault.names import SYNC_CONFLICT, has_text
from loom.vault.vault import Vault

TIED = (".pdf", ".bib", ".json")
MAX_FILES = 5000  # more is most likely a home folder, given by mistake
UNNAMED = "A private file"  # in the list of a public note
TOO_LARGE = f"It is larger than {MAX_FILE_BYTES // 1_000_000} MB, so it was not stored. Split it."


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
    with FilingRun(vault) as batch:
        return tied_up(vault, _file_source(batch, arrival))


def ingest_paths(
    vault: Vault,
    paths: Iterable[Path | str],
    *,
    cluster: str = "",
    progress: Callable[[int, int], None] | None = None,
    on_filed: Callable[[Filed], None] | None = None,
    on_member: Callable[[], object] = lambda: None,
    on_notice: Callable[[str], object] = lambda line: None,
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
    with FilingRun(vault) as batch:
        for done, file in enumerate(found):
            if progress:
                progress(done, len(found))
            for filed in _ingest_file(batch, file, Arrival("", b"", raw, on_member=on_member)):
                results.append(filed)
                if on_filed:
                    on_filed(filed)
    if progress and found:
        progress(len(found), len(found))
    return tied_up(vault, results, on_notice)


def tied_up(vault: Vault, results: list[Filed], on_notice: Callable[[str], object] = lambda line: None) -> list[Filed]:
    """Tie the PDFs among what was filed to their entries in Zotero's exports."""
    if notes := [each.note for each in results if each.note and (each.source or "").lower().endswith(TIED)]:
        from loom.features.ingest.literature import tie_up

        for line in tie_up(vault, notes):
            on_notice(line)
    return results


def ingest_dropped(batch: FilingRun, dropped: Dropped, cluster: str) -> list[Filed]:
    """Store and read a file from the drop folder. It goes to the trash in the change that makes its raw note."""
    arrival = Arrival("", b"", places.raw_folder(batch.vault, cluster), dropped=dropped)
    return _ingest_file(batch, batch.vault.root / dropped.path, arrival)


def extract_attachment(vault: Vault, path: str) -> Filed:
    """Read a file that is in the vault, where it is and on this machine."""
    if path_in_vault(vault, vault.root / path) != path or not (vault.root / path).is_file():
        raise NotFound(f"There is no attachment {path!r}. Give its path in the vault.")
    with FilingRun(vault) as batch:
        return _ingest_file(batch, vault.root / path, Arrival("", b"", places.raw_folder(vault, ""), may_send=False))[0]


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
    sizes, hashes = {places.size_of(vault, path) for path in originals}, {note.get(SOURCE_HASH) for note in raw_notes}

    def is_new(path: str) -> bool:
        if (size := places.size_of(vault, path)) in sizes:  # perhaps a second copy of a file that was read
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


def _ingest_file(batch: FilingRun, file: Path, arrival: Arrival) -> list[Filed]:
    """Ingest a file, whose name and contents the arrival does not have yet."""
    vault = batch.vault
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
        return _file_source(batch, arrival._replace(name=file.name, data=data, path=path, is_private=is_private))
    except (Conflict, Refused) as error:  # the owner is editing its raw note, which must not hold up the other files
        vault.require_home()
        return [_not_stored(vault, str(file), explain(error))]


def _not_stored(vault: Vault, name: str, reason: str) -> Filed:
    return Filed(None, None, vault.redact(f"{os.fsencode(name).decode(errors='replace')}: {reason}"), False)


def _file_source(batch: FilingRun, arrival: Arrival) -> list[Filed]:
    batch.vault.require_home()
    return _filed(batch, arrival, archives.Allowance(), ())


def _filed(
    batch: FilingRun, arrival: Arrival, allowance: archives.Allowance, around: tuple[str | None, ...]
) -> list[Filed]:
    vault = batch.vault
    is_zip = arrival.format == formats.ZIP and bool(arrival.data) and not arrival.extracted
    with Filing.of(batch, arrival) as filing:
        # A known file's members are gone through again, since they may be private now, or worth another try.
        if not is_zip and not filing.had_members and (known := filing.finished()):
            return [known]
        found = filing.read()
        if not is_zip and not found.members:
            return [filing.finished() or filing.commit(found)]
        arrival = arrival._replace(is_private=filing.is_private)
    # The lock is let go while the members are filed, since a zip can hold a copy of itself.
    inside: list[Filed] = []
    lines, problems, within = [], [found.problem], (*around, arrival.format)
    shared = Arrival("", b"", arrival.raw_folder, may_send=filing.may_send, on_member=arrival.on_member)
    if found.all_text.strip():
        shared = shared._replace(attached_to=filing.original)
    try:
        for member in archives.members(arrival.data, found, allowance, within):
            hidden = arrival.is_private or Judge(vault).place(member.name) is PRIVATE
            if member.problem:
                inside.append(Filed(filing.original, None, vault.redact(f"{member.name}: {member.problem}"), False))
                name = UNNAMED if hidden and not arrival.is_private else member.name
                lines.append(f"- {filing.writer.line(f'{name}: {member.problem}')}\n")
                problems.append("Some of its files could not be unpacked.")
                continue
            filed = _filed(
                batch, shared._replace(name=member.name, data=member.data, is_private=hidden), allowance, within
            )
            inside += filed
            note = filed[0].note or filing.original
            is_named = arrival.is_private or not (hidden or Judge(vault).place_or_mark(note) is PRIVATE)
            lines.append(f"- {wikilink(note) if is_named else UNNAMED}\n")
            arrival.on_member()
    except Unreadable as error:
        problems.append(str(error))
    found = found._replace(problem=formats.joined(problems) or (None if lines else "The zip is empty."))
    with Filing.of(batch, arrival) as filing:
        return [filing.finished() or filing.commit(found, "".join(lines)), *inside]
