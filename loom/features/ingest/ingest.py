"""The ways in for a source: bytes, files and folders, and attachments that are in the vault already."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from hashlib import file_digest
from pathlib import Path

from loom.convert import formats
from loom.convert.archives import MAX_FILE_BYTES, is_litter
from loom.convert.extracted import Extracted
from loom.core.errors import Conflict, NotFound, Refused, UsageError, explain
from loom.features.ingest import places
from loom.features.ingest.credentials import is_named_for_credentials
from loom.features.ingest.filing import Arrival, Filed, Taking, file_source
from loom.features.ingest.raw_note import original_of
from loom.privacy.gate import Gate
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault.authorship import SOURCE_HASH
from loom.vault.names import SYNC_CONFLICT, has_text
from loom.vault.vault import Vault

MAX_FILES = 5000  # more is most likely a home folder, given by mistake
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
    """One result, and for a zip one more for each member. With `extracted`, no converter reads the main text."""
    raw = places.raw_folder(vault, cluster)
    if len(data) > MAX_FILE_BYTES:
        return [_not_stored(vault, name, TOO_LARGE)]
    arrival = Arrival(name, data, raw, is_private=is_private, title=title, kind=kind, url=url, extracted=extracted)
    return file_source(vault, arrival)


def ingest_paths(
    vault: Vault,
    paths: Iterable[Path | str],
    *,
    cluster: str = "",
    progress: Callable[[int, int], None] | None = None,
    on_filed: Callable[[Filed], None] | None = None,
) -> list[Filed]:
    """Files and folders, which stay where they are. `progress` hears how many files are done, and of how many."""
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


def ingest_dropped(vault: Vault, taking: Taking, cluster: str) -> list[Filed]:
    """A file in the drop folder, which goes to the trash in the change that makes its raw note."""
    return _ingest_file(vault, vault.root / taking.path, places.raw_folder(vault, cluster), taking=taking)


def extract_attachment(vault: Vault, path: str) -> Filed:
    """Read a file that is in the vault, where it is and on this machine."""
    if path_in_vault(vault, vault.root / path) != path or not (vault.root / path).is_file():
        raise NotFound(f"There is no attachment {path!r}. Give its path in the vault.")
    return _ingest_file(vault, vault.root / path, places.raw_folder(vault, ""), may_send=False)[0]


def unextracted(notes: Gate) -> list[str]:
    """The attachments that could be read on this machine and have no raw note.

    Zips are left packed, and a file that is named for passwords or keys is left out.
    """
    index, vault = notes.index, notes.vault
    readable = {format for format in formats.EXTENSIONS if format != formats.ZIP and not formats.missing_extra(format)}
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
    """Where Obsidian shows a file, if it does. The path may lead through a link to the vault, or out by one in it."""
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
    """In a folder, hidden files and links are passed over, and so is what the vault shows as a note."""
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
    vault: Vault, file: Path, raw: str, *, may_send: bool = True, taking: Taking | None = None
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
        return file_source(vault, Arrival(file.name, data, raw, path, is_private, may_send, taking=taking))
    except (Conflict, Refused) as error:  # the owner is editing its raw note, which must not hold up the other files
        vault.require_home()
        return [_not_stored(vault, str(file), explain(error))]


def _not_stored(vault: Vault, name: str, reason: str) -> Filed:
    return Filed(None, None, vault.redact(f"{os.fsencode(name).decode(errors='replace')}: {reason}"), False)
