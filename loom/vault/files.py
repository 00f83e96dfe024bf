"""Durable writes to files that other programs also edit. Nothing here overwrites what it has not seen."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from loom.errors import Conflict, UsageError

MAX_NOTE_BYTES = 16_000_000
MAX_RECORD_BYTES = 250_000_000  # a record holds each note that it changed, as it was before and after
NOTE_ENDINGS = (".md", ".canvas", ".base")
TEMPORARY_PREFIX = ".loom-tmp-"


class TooLarge(UsageError, OSError):
    """A note is past the limit. It is an `OSError` too, so what passes over an unreadable file passes over this."""

    def __init__(self, size: int, most_bytes: int = MAX_NOTE_BYTES) -> None:
        # No name, since an unread note may be a private one.
        super().__init__(f"A note can be {most_bytes // 10**6} MB at most. Split the one that has {size:,} bytes.")


def read(file: Path, most_bytes: int = MAX_NOTE_BYTES) -> bytes | None:
    """Read a file that may be missing. The limit holds for a note, a canvas or a base."""
    try:
        return read_note(file, most_bytes) if file.name.lower().endswith(NOTE_ENDINGS) else file.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_note(file: Path, most_bytes: int = MAX_NOTE_BYTES) -> bytes:
    """Read a whole note, or raise `TooLarge` without reading any of it."""
    with file.open("rb") as stream:
        if (size := os.fstat(stream.fileno()).st_size) > most_bytes:
            raise TooLarge(size, most_bytes)
        return stream.read()


def read_start(file: Path) -> bytes:
    """The whole of a note, or the start of one that is past the limit. Nothing, if there is none."""
    try:
        with file.open("rb") as stream:
            return stream.read(min(os.fstat(stream.fileno()).st_size, MAX_NOTE_BYTES))
    except (FileNotFoundError, NotADirectoryError):
        return b""


def names_in(folder: Path) -> list[str]:
    """List a folder that may not exist yet; git and sync tools drop empty ones."""
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []


def create(file: Path, data: bytes, mode: int = 0o666) -> None:
    """Make the whole file appear at once, or raise `FileExistsError`."""
    with _flushed_copy(file, data, mode) as temporary:
        try:
            os.link(temporary, file)
        except OSError as error:
            if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
                raise
            move(temporary, file)  # exFAT and some network shares have no hard links
    _flush_folder(file.parent)


def replace(file: Path, data: bytes, expected: bytes) -> None:
    """Swap the contents, provided that the file still holds `expected`."""
    with _flushed_copy(file, data, 0o600) as temporary:
        with suppress(FileNotFoundError):
            mode = stat.S_IMODE(file.stat().st_mode)
            if not mode & stat.S_IWUSR:
                raise PermissionError(errno.EACCES, "Permission denied", str(file))
            temporary.chmod(mode)
        # Compared last of all, so that the slow flush is not part of the window for a lost edit.
        if read(file, max(len(expected), MAX_NOTE_BYTES)) != expected:
            raise Conflict(f"{file.name} changed while Loom was working on it, so Loom left it alone. Try again.")
        os.replace(temporary, file)
    _flush_folder(file.parent)


def write(file: Path, data: bytes, before: bytes | None, mode: int = 0o666) -> None:
    """Create or replace, by whether there was a file `before`."""
    if before is None:
        create(file, data, mode)
    elif before != data:
        replace(file, data, before)


def move(source: Path, target: Path) -> None:
    if os.path.lexists(target):
        raise FileExistsError(errno.EEXIST, "File exists", str(target))
    _make_folder(target.parent)
    os.rename(source, target)
    _flush_folder(target.parent)


def free_name(file: Path) -> Path:
    """The path itself if it is free, or else the first free one of `name 2`, `name 3` and so on."""
    candidate, number = file, 1
    while os.path.lexists(candidate):
        number += 1
        candidate = file.with_name(f"{file.stem} {number}{file.suffix}")
    return candidate


def private_folder(folder: Path) -> Path:
    """Make a folder outside the vault, and its missing parents, so that only this user can look in."""
    if not folder.is_dir():
        private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def sweep(folder: Path) -> None:
    """Remove what a killed writer left. The caller holds the lock that writers to this folder take."""
    for name in names_in(folder):
        if name.startswith(TEMPORARY_PREFIX):
            (folder / name).unlink(missing_ok=True)


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError as error:  # callers take that error to mean that the note itself is there
        raise NotADirectoryError(errno.ENOTDIR, "Not a directory", error.filename) from None


@contextmanager
def _flushed_copy(file: Path, data: bytes, mode: int) -> Iterator[Path]:
    _make_folder(file.parent)
    temporary = file.with_name(TEMPORARY_PREFIX + os.urandom(6).hex())
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        yield temporary
    except OSError as error:
        error.filename = str(file)  # the owner knows the note, not its temporary name
        raise
    finally:
        with suppress(OSError):
            temporary.unlink()


def _flush_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network shares cannot flush a folder
            os.fsync(descriptor)
    finally:
        os.close(descriptor)
