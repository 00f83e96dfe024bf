"""Say where Loom keeps what is private, and report a folder that LOOM_PRIVATE names but that is not there."""

from loom.core.caller import Caller
from loom.core.errors import PrivateFolderMissing
from loom.vault.vault import Vault

PRIVATE_FOLDER = "private"  # the folder that Loom makes, wherever it keeps something private
SHELTER = f"{PRIVATE_FOLDER}/withheld"  # in ops: Loom's notes that rest on a private one, each under its own path
PRIVATE_ATTACHMENTS = f"{PRIVATE_FOLDER}/Private attachments.md"  # in ops: the files that a private note once used
CALLOUTS = f"{PRIVATE_FOLDER}/callouts"  # in ops: Loom's private callouts, taken out of the owner's notes

FOR_MODELS = (
    "A folder that the owner has named as private is missing, so Loom withholds every note. "
    "Tell the owner to run `loom doctor`."
)


def in_shelter(vault: Vault, path: str) -> str:
    """Where a note of Loom's is kept for as long as it is private."""
    return f"{vault.layout['ops']}/{SHELTER}/{path}"


def outside_shelter(vault: Vault, path: str) -> str:
    """The path that a note has when it is not in the shelter."""
    return path.removeprefix(in_shelter(vault, "")) if SHELTER in path else path


def as_told(vault: Vault, caller: Caller, path: str) -> str:
    """Choose the path to report for something new. A private place would confirm that a name in it is private."""
    if caller.sees_private:
        return path
    folder, _, name = outside_shelter(vault, path).rpartition("/")
    return f"{folder.removesuffix(f'/{PRIVATE_FOLDER}')}/{name}".lstrip("/")


def whereabouts(vault: Vault, path: str) -> str:
    """Where the note that belongs at a path is now: there, unless it is only in the shelter."""
    sheltered = in_shelter(vault, path)
    return sheltered if not (vault.root / path).exists() and (vault.root / sheltered).exists() else path


def with_its_shelter(vault: Vault, folder: str) -> tuple[str, str]:
    """A folder, and the one in which its sheltered notes are."""
    return folder, in_shelter(vault, folder)


def private_part_of(vault: Vault, folder: str) -> str:
    """Where something private goes that would otherwise go in a folder."""
    return folder if vault.in_private_folder(f"{folder}/") else f"{folder}/{PRIVATE_FOLDER}"


def require_private_folders(vault: Vault) -> None:
    """Raise if a private folder is missing, so that queued work waits and does not take the notes for empty."""
    if notice := missing_folder_notice(vault):
        raise PrivateFolderMissing(notice)


def missing_folder_notice(vault: Vault) -> str | None:
    if not (missing := vault.missing_private_folders()):
        return None
    return (
        f"LOOM_PRIVATE names {', '.join(missing)}, but the vault has no such folder. It may have been moved, so no "
        "note is given to a model, a chat or a tool. Put it back, or name its place: `loom setup --private FOLDERS`."
    )
