"""Decide which paths a change may touch."""

import os
import re
from collections.abc import Sequence

from loom.core.errors import Refused
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault.layout import could_be
from loom.vault.names import fold, is_note, is_under
from loom.vault.vault import Vault

UNSAFE_IN_NEW_NAME = re.compile(
    r'[\\:*?"<>|#^\[\]\x00-\x1f]|%%|[. ](/|$)|(^|/)(con|prn|aux|nul|com\d|lpt\d)(\.|/|$)', re.I
)
# Other agents read these as instructions, so a planted line there would outlive the run that wrote it.
INSTRUCTION_FILES = ("claude.md", "claude.local.md", "agents.md", "skill.md", "loom.md", "loom-home.md")


def require_inside(path: str) -> None:
    """Refuse a path that is hidden or outside the vault.

    It holds for every change, since anyone can edit a proposal.
    """
    if "\0" in path or not all(part and not part.startswith(".") for part in path.split("/")):
        raise Refused(f"{path!r} is hidden or outside the vault. Give a path such as Folder/Note.md.")


def require_in_scope(vault: Vault, path: str, folders: Sequence[str] = ()) -> None:
    """Refuse a path that an agent may not write to. With no `folders`, any knowledge note will do."""
    require_inside(path)
    if not is_note(path):
        raise Refused(f"{path} is not a note. Give a path that ends in .md.")
    # The owner's folders of these names count too, since a Vault.md that was planted in one would make it Loom's.
    is_bookkeeping = vault.layout.is_bookkeeping(path) or any(
        is_under(path, vault.layout[name]) or could_be(name, path) for name in ("ops", "drop", "builder_inbox")
    )
    if is_bookkeeping or fold(path.rpartition("/")[2]) in INSTRUCTION_FILES or Judge(vault).place(path) is PRIVATE:
        raise Refused(f"Agents cannot write to {path}. Choose an ordinary note.")
    require_no_link(vault, path)
    if folders and not any(is_under(path, folder) for folder in folders):
        raise Refused(f"This skill may write only in {', '.join(folders)}. Choose a note there.")


def is_behind_link(vault: Vault, path: str) -> bool:
    return os.path.realpath(vault.root / path) != str(vault.root / path)


def require_no_link(vault: Vault, path: str) -> None:
    if is_behind_link(vault, path):
        raise Refused(f"{path} is behind a symbolic link, where agents cannot write. Choose another note.")


def require_portable(path: str) -> None:
    if UNSAFE_IN_NEW_NAME.search(path) or any(len(part.encode()) > 200 for part in path.split("/")):
        raise Refused(f"{path!r} would not sync to every device. Use a short name of letters, digits and spaces.")
