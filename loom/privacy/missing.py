"""What is said when a folder that LOOM_PRIVATE names is not there."""

from loom.core.errors import PrivateFolderMissing
from loom.vault.vault import Vault

FOR_MODELS = (
    "A folder that the owner has named as private is missing, so Loom withholds every note. "
    "Tell the owner to run `loom doctor`."
)


def require_private_folders(vault: Vault) -> None:
    """For work that would otherwise go on as if the notes were empty. It waits, and costs no attempt."""
    if notice := missing_folder_notice(vault):
        raise PrivateFolderMissing(notice)


def missing_folder_notice(vault: Vault) -> str | None:
    if not (missing := vault.missing_private_folders()):
        return None
    return (
        f"LOOM_PRIVATE names {', '.join(missing)}, but the vault has no such folder. It may have been moved, so no "
        "note is given to a model, a chat or a tool. Put it back, or name its place: `loom setup --private FOLDERS`."
    )
