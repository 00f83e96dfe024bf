"""Which folders are private by their name, and the one in which Loom shelters its own private notes."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from loom.vault.names import fold

if TYPE_CHECKING:
    from loom.vault.vault import Vault

PRIVATE_FOLDER = "private"  # the folder that Loom makes, wherever it keeps something private
SHELTER = f"{PRIVATE_FOLDER}/withheld"  # in ops: Loom's notes that rest on a private one, each under its own path
PRIVATE_ATTACHMENTS = f"{PRIVATE_FOLDER}/Private attachments.md"  # in ops: the files that a private note once used
CALLOUTS = f"{PRIVATE_FOLDER}/callouts"  # in ops: Loom's private callouts, taken out of the owner's notes
WORDS = {PRIVATE_FOLDER, "privat", "privates", "privé", "prive", "privée", "privado", "privada", "privato", "prywatne"}
# These say nothing of a folder's subject, as "equity" does in "Private equity".
FILLERS = {
    *("my", "and", "only", "personal", "folder", "vault", "area", "stuff", "things", "note", "notes", "file", "files"),
    *("docs", "documents", "journal", "diary", "thoughts", "attachments", "photos", "archive", "notizen"),
}


def in_shelter(vault: "Vault", path: str) -> str:
    """Where a note of Loom's is kept for as long as it is private."""
    return f"{vault.layout['ops']}/{SHELTER}/{path}"


def outside_shelter(vault: "Vault", path: str) -> str:
    """Where a note belongs. For one that is not in the shelter, that is where it is."""
    return path.removeprefix(in_shelter(vault, "")) if SHELTER in path else path


def whereabouts(vault: "Vault", path: str) -> str:
    """Where the note that belongs at a path is now: there, unless it is only in the shelter."""
    sheltered = in_shelter(vault, path)
    return sheltered if not (vault.root / path).exists() and (vault.root / sheltered).exists() else path


def with_its_shelter(vault: "Vault", folder: str) -> tuple[str, str]:
    """A folder, and the one in which its sheltered notes are."""
    return folder, in_shelter(vault, folder)


def private_part_of(vault: "Vault", folder: str) -> str:
    """Where something private goes that would otherwise go in a folder."""
    return folder if vault.in_private_folder(f"{folder}/") else f"{folder}/{PRIVATE_FOLDER}"


def has_private_folder(path: str) -> bool:
    """Whether a folder on the way to a file is called private."""
    folder = path.rpartition("/")[0]
    return "pr" in folder.lower() and any(map(_is_private_name, folder.split("/")))


@lru_cache(maxsize=4096)
def _is_private_name(name: str) -> bool:
    """Numbers, signs, emoji and letters that only sort the folder do not count."""
    words = {word for word in re.findall(r"[^\W\d_]+", fold(name)) if len(set(word)) > 1} - FILLERS
    return bool(words) and words <= WORDS
