"""Give the files inside a zip or another container as bytes. Nothing is unpacked to a path that the container chose."""

import io
import stat
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from loom.convert.formats import MAX_ITEMS, ZIP, Extracted, Member, Unreadable

MAX_FILE_BYTES = 250_000_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_MEMBERS = 1000
MAX_DEPTH = 3
MAX_NESTING = 8  # of containers of any kind, such as mails that are attached to mails
MAX_PARTS = 3 * MAX_ITEMS  # an export's items and their attachments
LITTER = ("__macosx", "thumbs.db", "desktop.ini")
ENCRYPTED, UTF8_NAME = 0x1, 0x800
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OSError, NotImplementedError)


@dataclass
class Allowance:
    """The number of members and bytes that one zip and all the zips in it may still unpack."""

    members: int = MAX_MEMBERS
    size: int = MAX_UNPACKED_BYTES
    parts: int = MAX_PARTS


def is_litter(name: str) -> bool:
    """Say whether an operating system or an open editor left this file beside the user's own."""
    return (name.startswith((".", "~$")) and name not in (".", "..")) or name.lower() in LITTER


def members(data: bytes, found: Extracted, allowance: Allowance, formats: Sequence[str | None]) -> Iterator[Member]:
    """Give the members of a file that was read. `formats` are its own, last, and those of the files around it."""
    if formats[-1] == ZIP:
        return _unzipped(data, allowance, formats.count(ZIP) - 1)
    if found.members and len(formats) > MAX_NESTING:
        raise Unreadable(f"The files in it were not read, since files may lie {MAX_NESTING} deep at most.")
    if len(found.members) > allowance.parts:
        raise Unreadable(f"The files in it were not read, since one file may hold {MAX_PARTS:,} in all. Split it.")
    allowance.parts -= len(found.members)
    return iter(found.members)


def _unzipped(data: bytes, allowance: Allowance, depth: int) -> Iterator[Member]:
    """Unpack the members one at a time, after checking the table of contents against the limits."""
    if depth >= MAX_DEPTH:
        raise Unreadable(f"Zips may lie {MAX_DEPTH} deep at most. Unpack it, and ingest the folder.")
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except DAMAGE:
        raise Unreadable("It is damaged or cut short, or it is not a zip. Get a new copy.") from None
    named = [(_name_of(entry), entry) for entry in archive.infolist()]
    wanted = [
        (name, entry) for name, entry in named if name[-1:] not in "/" and not any(map(is_litter, name.split("/")))
    ]
    size = sum(entry.file_size for _, entry in wanted)
    if len(wanted) > allowance.members:
        raise Unreadable(f"A zip may hold {MAX_MEMBERS:,} files in all. Unpack it, and ingest the folder.")
    if size > allowance.size:
        raise Unreadable(f"A zip may unpack to {MAX_UNPACKED_BYTES // 1_000_000} MB in all. Split it.")
    allowance.members -= len(wanted)
    allowance.size -= size
    return (_read(archive, name, entry) for name, entry in wanted)


def _name_of(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & UTF8_NAME:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _read(archive: zipfile.ZipFile, name: str, entry: zipfile.ZipInfo) -> Member:
    if entry.flag_bits & ENCRYPTED:
        return Member(name, b"", "It is encrypted with a password. Unpack it yourself.")
    if stat.S_ISLNK(entry.external_attr >> 16):
        return Member(name, b"", "It is a symbolic link.")
    if entry.file_size > MAX_FILE_BYTES:
        return Member(name, b"", f"It is larger than {MAX_FILE_BYTES // 1_000_000} MB. Split it.")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack with no bound
        return Member(name, b"", "It is packed with a method other than Deflate. Unpack it yourself.")
    try:
        with archive.open(entry) as stream:
            return Member(name, stream.read(entry.file_size + 1))  # with a size, a false one cannot fill the memory
    except DAMAGE:
        return Member(name, b"", "It is damaged. Get a new copy.")
