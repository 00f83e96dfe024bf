"""Write files that other programs also edit, durably, and never over contents that have not been seen."""

import errno
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from loom.core.errors import Conflict, UsageError
from loom.vault.names import digest, fold

MAX_NOTE_BYTES = 16_000_000
MAX_RECORD_BYTES = 250_000_000  # a record holds each note that it changed, as it was before and after
NOTE_ENDINGS = (".md", ".canvas", ".base")
TEMPORARY_PREFIX = ".loom-tmp-"

_SWAP = 2  # Linux's RENAME_EXCHANGE, and macOS's RENAME_SWAP
_WORKING_FOLDER = -100  # Linux's AT_FDCWD
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EPERM)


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
        _take_mode(temporary, file)
        _require_unchanged(file, expected)
        os.replace(temporary, file)
    _flush_folder(file.parent)


def edit(file: Path, data: bytes, expected: bytes) -> None:
    """Replace the contents and keep the file itself, with its creation time, owner, attributes and hard links.

    A copy with the new contents stands in while the file is set aside and written, so the note is never torn.
    """
    if len(data) > MAX_NOTE_BYTES:
        raise TooLarge(len(data))
    try:
        facts = file.stat()
    except (FileNotFoundError, NotADirectoryError):
        raise _changed(file) from None
    if facts.st_nlink > 1 and _holds(file, data):
        return  # the same change has just edited it under another name
    aside = _Aside(_digest_of_name(file.name), str(facts.st_ino), str(len(expected)), digest(expected), digest(data))
    with _flushed_copy(file, data, 0o600, "-".join(["", *aside])) as temporary:
        _take_mode(temporary, file)
        try:
            if not _swap(temporary, file, expected):
                _require_unchanged(file, expected)
                os.replace(temporary, file)  # some network shares and memory cards cannot swap
            _bring_back(temporary, file, aside)
        except BaseException:
            _bring_back(temporary, file, aside)  # no sweep follows Ctrl-C
            raise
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
    try:
        os.rename(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        import shutil

        shutil.move(source, target)  # a folder of the vault can be a link to another disk
    _flush_folder(target.parent)


def free_name(file: Path) -> Path:
    """The path itself if it is free, or else the first free one of `name 2`, `name 3` and so on."""
    candidate, number = file, 1
    while os.path.lexists(candidate):
        number += 1
        candidate = file.with_name(f"{file.stem} {number}{file.suffix}")
    return candidate


def numbered_like(first: Path) -> list[Path]:
    """The files that `free_name` may have named after a path."""
    stem = first.stem
    alike = [name for name in names_in(first.parent) if name.startswith(stem)]  # so that few patterns are compiled
    numbered = rf"{re.escape(stem)}( \d+)?{re.escape(first.suffix)}"
    found = (first.with_name(name) for name in sorted(alike) if re.fullmatch(numbered, name))
    return [file for file in found if file.is_file() and not file.is_symlink()]


def private_folder(folder: Path) -> Path:
    """Make a folder outside the vault, and its missing parents, so that only this user can look in."""
    if not folder.is_dir():
        private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def sweep(folder: Path) -> None:
    """Clear up after a killed writer. The caller holds the lock that writers to this folder take."""
    for name in names_in(folder):
        if name.startswith(TEMPORARY_PREFIX):
            if len(parts := name.removeprefix(TEMPORARY_PREFIX).split("-")[1:]) == len(_Aside._fields):
                aside = _Aside(*parts)
                for other in names_in(folder):
                    if _digest_of_name(other) == aside.name_digest:
                        _bring_back(folder / name, folder / other, aside)
            (folder / name).unlink(missing_ok=True)


class _Aside(NamedTuple):
    """The parts of the temporary name of a file that is set aside, from which `sweep` can finish its edit."""

    name_digest: str
    inode: str
    old_size: str
    old_digest: str
    new_digest: str

    def accounts_for(self, held: bytes, data: bytes) -> bool:
        """Tell whether the file holds the old contents, the new, or the new with the old end not yet cut off."""
        is_uncut = held.startswith(data) and str(len(held)) == self.old_size
        return is_uncut or digest(held) in (self.old_digest, self.new_digest)


def _digest_of_name(name: str) -> str:
    return digest(fold(name).encode(errors="replace"))


def _bring_back(temporary: Path, file: Path, aside: _Aside) -> None:
    """Give the file that is set aside the new contents, and its name again.

    The edit is made already, so the stand-in simply stays if a step fails or the owner has saved since.
    """
    with suppress(OSError, Conflict):
        if str(temporary.lstat().st_ino) != aside.inode:
            return
        held, data = read_note(temporary), read_note(file)
        if digest(data) == aside.new_digest and aside.accounts_for(held, data):
            _flush(file.parent)  # or a power cut could give the name back to a half-written file
            try:
                _overwrite(temporary, data)
            except OSError:
                _overwrite(temporary, held)  # a hard link may still show it
                raise
            _swap(temporary, file, data)


def _overwrite(file: Path, data: bytes) -> None:
    with file.open("r+b") as stream:
        stream.write(data)
        stream.truncate()
        os.fsync(stream.fileno())


def _swap(temporary: Path, file: Path, expected: bytes) -> bool:
    """Swap the two if the file holds `expected`. False means that the file system cannot swap."""
    _require_unchanged(file, expected)
    try:
        if not exchange(temporary, file):
            return False
    except FileNotFoundError:
        raise _changed(file) from None
    if not _holds(temporary, expected):  # an editor saved in the instant after the comparison
        exchange(temporary, file)
        raise _changed(file)
    return True


def _holds(file: Path, data: bytes) -> bool:
    with suppress(OSError):
        return read_note(file, len(data)) == data
    return False


def _require_unchanged(file: Path, expected: bytes) -> None:
    """Raise `Conflict` unless the file holds `expected`.

    Call it after the slow flush, to narrow the window for a lost edit.
    """
    if read(file, max(len(expected), MAX_NOTE_BYTES)) != expected:
        raise _changed(file)


def _changed(file: Path) -> Conflict:
    return Conflict(f"{file.name} changed while Loom was working on it, so Loom left it alone. Try again.")


def _take_mode(temporary: Path, file: Path) -> None:
    with suppress(FileNotFoundError):
        mode = stat.S_IMODE(file.stat().st_mode)
        if not mode & stat.S_IWUSR:
            raise PermissionError(errno.EACCES, "Permission denied", str(file))
        temporary.chmod(mode)


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError as error:  # callers take that error to mean that the note itself is there
        raise NotADirectoryError(errno.ENOTDIR, "Not a directory", error.filename) from None


@contextmanager
def _flushed_copy(file: Path, data: bytes, mode: int, label: str = "") -> Iterator[Path]:
    _make_folder(file.parent)
    temporary = file.with_name(TEMPORARY_PREFIX + os.urandom(6).hex() + label)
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
    with suppress(OSError):  # some network shares cannot flush a folder
        _flush(folder)


def _flush(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def exchange(first: Path, second: Path) -> bool:
    """Swap two files' names in one step, or return False where the system or the file system cannot."""
    import ctypes  # slow to import, and most commands edit no note

    libc = ctypes.CDLL(None, use_errno=True)
    one, other = os.fsencode(first), os.fsencode(second)
    if sys.platform == "darwin":
        failed = libc.renamex_np(one, other, _SWAP)
    elif hasattr(libc, "renameat2"):
        failed = libc.renameat2(_WORKING_FOLDER, one, _WORKING_FOLDER, other, _SWAP)
    else:
        return False
    if failed and (code := ctypes.get_errno()) not in _UNSUPPORTED:
        raise OSError(code, os.strerror(code), str(second))
    return not failed
