"""Choose the folders and names of originals, figures and raw notes."""

import os
import posixpath
from collections import defaultdict
from contextlib import suppress
from itertools import count
from zlib import crc32

from loom.changes.scope import INSTRUCTION_FILES, UNSAFE_IN_NEW_NAME
from loom.core.errors import UsageError
from loom.index.index import Index
from loom.vault import files
from loom.vault.names import SYNC_CONFLICT, fold, is_under, name_key, safe_name
from loom.vault.private_folders import private_part_of
from loom.vault.vault import Vault

DEFAULT_CLUSTER, RAW = "library", "raw"
LONGEST_STEM_BYTES = 120


def cluster_folder(vault: Vault, cluster: str) -> str:
    """Give the folder of a cluster that is named as "Topic" or "wiki/Topic". It need not exist yet."""
    wiki, given = vault.layout["wiki"], cluster.strip().replace("\\", "/").removeprefix(f"{vault.root}/")
    parts = [part for part in given.split("/") if part.strip() not in ("", ".")]
    if given.startswith(("/", "~")) or "\0" in given or any(part.strip().startswith("..") for part in parts):
        raise UsageError(f"{cluster!r} is not in {wiki}/. Give a cluster's name, such as Beekeeping.")
    if is_under("/".join(parts), wiki):
        parts = parts[wiki.count("/") + 1 :]
    elif parts[1:] and parts[0] == "wiki" and "wiki" not in vault.layout.given:  # as the docs spell it
        parts = parts[1:]
    existing = vault.layout.existing_case("/".join([wiki, *parts]))
    if parts and (vault.root / existing).is_dir() and not any(part.startswith(".") for part in parts):
        return existing
    if parts and not any(char.isalnum() for char in "".join(parts)):
        raise UsageError(f"{cluster!r} cannot be a folder's name. Use letters or digits.")
    name = portable(vault.redact(" ".join(parts))) if parts else DEFAULT_CLUSTER
    return vault.layout.existing_case(f"{wiki}/{name}")


def cluster_of(note: str) -> str | None:
    """Give a raw note's cluster, or None if the owner has moved it out."""
    folder, _, last = posixpath.dirname(note).rpartition("/")
    return folder if fold(last) == RAW else None


def raw_folder(vault: Vault, cluster: str) -> str:
    return vault.layout.existing_case(f"{cluster_folder(vault, cluster)}/{RAW}")


def attachment_folder(vault: Vault, raw: str, *, is_private: bool) -> str:
    """Choose the folder for an original. A private file gets a private one, before any note says that it is."""
    named = str(vault.obsidian().app.get("attachmentFolderPath") or "").replace("\\", "/")
    folder = posixpath.normpath(posixpath.join(raw, named) if named.startswith("./") else named.strip("/"))
    is_hidden = any(part.startswith(".") for part in folder.split("/"))
    would_hide_it = not is_private and private_part_of(vault, folder) == folder  # and then no question could find it
    if is_hidden or would_hide_it or in_drop(vault, folder) or vault.layout.is_bookkeeping(folder):
        folder = vault.layout["attachments"]
    return vault.layout.existing_case(private_part_of(vault, folder) if is_private else folder)


def in_drop(vault: Vault, path: str) -> bool:
    return vault.layout.holds("drop", path)


def portable(stem: str) -> str:
    """Keep a name that every device and every link can hold, and reduce any other to its words."""
    is_odd = not stem.isprintable() or stem[:1] in ". ~" or any(char in stem for char in "/`")
    if (
        is_odd
        or UNSAFE_IN_NEW_NAME.search(stem)
        or SYNC_CONFLICT.search(stem)
        or len(stem.encode()) > LONGEST_STEM_BYTES
    ):
        stem = safe_name(stem, 80)
    return f"{stem} file" if UNSAFE_IN_NEW_NAME.search(stem) else stem


class Shelf:
    """Gives out names and stores files. It lists each folder once, so it is as old as its index."""

    def __init__(self, index: Index) -> None:
        self.index, self.vault = index, index.vault
        self._taken: dict[str, set[str]] = {}
        self._given: set[str] = set()
        self._by_size: dict[str, defaultdict[int, list[str]]] = {}  # the files that have not been read yet
        self._by_checksum: defaultdict[tuple[str, int], list[str]] = defaultdict(list)

    def free_path(self, folder: str, stem: str, suffix: str) -> str:
        """Choose a name that no file in the vault has, since a second one could take over the links to the first."""
        if folder not in self._taken:
            self._taken[folder] = {*map(fold, files.names_in(self.vault.root / folder)), *INSTRUCTION_FILES}

        def is_free(name: str) -> bool:
            if fold(name) in self._taken[folder] or fold(name) in self._given:
                return False
            is_unused = all(in_drop(self.vault, path) for path in self.index.named(name_key(name)))
            return is_unused and not os.path.lexists(self.vault.root / folder / name)

        names = (f"{stem} {number}{suffix}" if number > 1 else f"{stem}{suffix}" for number in count(1))
        self._given.add(fold(name := next(filter(is_free, names))))
        return f"{folder}/{name}"

    def store(self, folder: str, stem: str, suffix: str, data: bytes) -> str:
        """Put bytes in a folder, unless they are there already, as they are after a crash."""
        with self.vault.lock("source-names"):
            for path in self._sizes_in(folder).pop(len(data), ()):
                with suppress(OSError):
                    self._by_checksum[folder, crc32(files.read(self.vault.root / path) or b"")].append(path)
            alike = self._by_checksum[folder, crc32(data)]
            for path in alike:
                if path.lower().endswith(suffix) and holds(self.vault, path, data):
                    return path
            alike.append(path := self.free_path(folder, stem, suffix))
            files.create(self.vault.root / path, data)
        return path

    def _sizes_in(self, folder: str) -> defaultdict[int, list[str]]:
        if folder not in self._by_size:
            self._by_size[folder] = defaultdict(list)
            for name in sorted(name for name in files.names_in(self.vault.root / folder) if name[0] != "."):
                with suppress(OSError):
                    self._by_size[folder][os.lstat(f"{self.vault.root}/{folder}/{name}").st_size].append(
                        f"{folder}/{name}"
                    )
        return self._by_size[folder]


def holds(vault: Vault, path: str, data: bytes) -> bool:
    file = f"{vault.root}/{path}"
    try:
        return (
            os.lstat(file).st_size == len(data) and not os.path.islink(file) and files.read(vault.root / path) == data
        )
    except OSError:
        return False


def size_of(vault: Vault, path: str) -> int:
    try:
        return (vault.root / path).stat().st_size
    except OSError:
        return -1
