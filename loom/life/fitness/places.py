"""Where the fitness notes are. Their names cannot be mistaken for the owner's daily or monthly notes."""

import re
from datetime import date

from loom.vault.names import SYNC_CONFLICT, is_note, is_under
from loom.vault.scan import Scan
from loom.vault.vault import Vault

MONTH_NOTE = re.compile(r"(?:^|/)Fitness \d{4}-\d\d\.md$", re.IGNORECASE)


def _inside(vault: Vault, path: str) -> str:
    return vault.layout.existing_case(f"{vault.layout['life']}/fitness/{path}")


def month_path(vault: Vault, day: date) -> str:
    return _inside(vault, f"log/Fitness {day:%Y-%m}.md")


def plan_path(vault: Vault, day: date) -> str:
    return _inside(vault, f"training/Training {day}.md")


def overview_path(vault: Vault) -> str:
    return _inside(vault, "Fitness overview.md")


def log_paths(vault: Vault) -> list[str]:
    """A month is also found where it was moved to, or a sync would bring a private one back in public."""
    folder = _inside(vault, "log")
    found = (path for path in Scan(vault).files if MONTH_NOTE.search(path) or is_under(path, folder))
    return sorted(path for path in found if is_note(path) and not SYNC_CONFLICT.search(path))
