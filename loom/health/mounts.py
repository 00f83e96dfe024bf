"""Where the workers write, which is all that a systemd unit leaves writable."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from loom.core.settings import user_folder
from loom.net.token_store import tokens_folder
from loom.vault.vault import Vault

TEMPORARY = (Path("/tmp"), Path("/var/tmp"))


def own_folders() -> list[Path]:
    """Loom's folders outside the vault. The settings are not among them, since no worker changes one."""
    return [user_folder("cache"), user_folder("state"), tokens_folder()]


def optional_paths(vault: Vault) -> list[Path]:
    """Paths that may be missing: Claude Code's sign-in, which it refreshes, and what the vault links to."""
    sign_in = os.environ.get("CLAUDE_SECURESTORAGE_CONFIG_DIR") or os.environ.get("CLAUDE_CONFIG_DIR")
    paths = [Path(sign_in or Path.home() / ".claude"), Path.home() / ".claude.json", *sorted(_linked_folders(vault))]
    if (event_log := vault.root / vault.layout["event_log"]).is_symlink():
        paths.append(event_log.resolve())
    return paths


def reaches_into_tmp(vault: Vault, writable: list[Path]) -> bool:
    """Whether a /tmp of the unit's own would hide something that Loom needs."""
    named = [Path(part.strip(' "')) for value in vault.settings.given.values() for part in value.split(",")]
    needed = [*writable, Path(sys.executable), Path(__file__), *(path for path in named if path.is_absolute())]
    return any(Path(os.path.realpath(path)).is_relative_to(folder) for path in needed for folder in TEMPORARY)


def _linked_folders(vault: Vault) -> Iterator[Path]:
    """Follow links out of the vault as the index does, and also in the trash and in Loom's own folders."""
    walked = [vault.root]
    for folder, subfolders, _ in os.walk(vault.root, followlinks=True):
        subfolders[:] = sorted(name for name in subfolders if name == ".trash" or not name.startswith("."))
        for name in [name for name in subfolders if os.path.islink(f"{folder}/{name}")]:
            target = Path(os.path.realpath(f"{folder}/{name}"))
            if vault.root.is_relative_to(target) or any(target.is_relative_to(each) for each in walked):
                subfolders.remove(name)
            else:
                walked.append(target)
                yield target
