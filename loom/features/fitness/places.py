"""Where the fitness notes are. Their names cannot be mistaken for the owner's daily or monthly notes."""

import re
from contextlib import suppress
from datetime import date

from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault import files
from loom.vault.names import SYNC_CONFLICT, is_note, is_under
from loom.vault.scan import Scan
from loom.vault.vault import Vault

RECEIPTS_START = "%%Loom tells your corrections from what it synced by this line."
MONTH_NOTE = re.compile(r"(?:^|/)Fitness \d{4}-\d\d\.md$", re.IGNORECASE)


def _inside(vault: Vault, path: str) -> str:
    return vault.layout.existing_case(f"{vault.layout['life']}/fitness/{path}")


def month_path(vault: Vault, day: date) -> str:
    return _inside(vault, f"log/Fitness {day:%Y-%m}.md")


def plan_home(vault: Vault, day: date) -> str:
    """It and the overview are in the shelter while a month that they count is private."""
    return _inside(vault, f"training/Training {day}.md")


def overview_home(vault: Vault) -> str:
    return _inside(vault, "Fitness overview.md")


def log_paths(vault: Vault) -> list[str]:
    """A month is also found where it was moved to, or a sync would bring a private one back in public."""
    folder = _inside(vault, "log")
    notes = [path for path in Scan(vault).files if is_note(path) and not SYNC_CONFLICT.search(path)]
    place = Judge(vault).place
    renamed = (path for path in notes if place(path) is PRIVATE and _was_synced(vault, path))
    return sorted({*renamed, *(path for path in notes if MONTH_NOTE.search(path) or is_under(path, folder))})


def _was_synced(vault: Vault, path: str) -> bool:
    with suppress(OSError):
        return RECEIPTS_START.encode() in files.read_start(vault.root / path)
    return False
