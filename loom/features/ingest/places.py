"""Choose the folders and names of originals, figures and raw notes."""

import os
import posixpath
from itertools import count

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


def free_path(index: Index, folder: str, stem: str, suffix: str) -> str:
    """Choose a name that no file in the vault has, since a second one could take over the links to the first."""
    vault = index.vault
    taken = {*map(fold, files.names_in(vault.root / folder)), *INSTRUCTION_FILES}

    def is_free(name: str) -> bool:
        return fold(name) not in taken and all(in_drop(vault, path) for path in index.named(name_key(name)))

    names = (f"{stem} {number}{suffix}" if number > 1 else f"{stem}{suffix}" for number in count(1))
    return f"{folder}/{next(filter(is_free, names))}"


def store(index: Index, folder: str, stem: str, suffix: str, data: bytes) -> str:
    """Put bytes in a folder, unless they are there already, as they are after a crash."""
    vault = index.vault
    with vault.lock("source-names"):
        for name in sorted(files.names_in(vault.root / folder)):
            if name.lower().endswith(suffix) and name[0] != "." and holds(vault, f"{folder}/{name}", data):
                return f"{folder}/{name}"
        path = free_path(index, folder, stem, suffix)
        files.create(vault.root / path, data)
    return path


def holds(vault: Vault, path: str, data: bytes) -> bool:
    file = f"{vault.root}/{path}"
    try:
        return (
            os.lstat(file).st_size == len(data) and not os.path.islink(file) and files.read(vault.root / path) == data
        )
    except OSError:
        return False
