"""Add Loom's records to Obsidian's "Excluded files", which keeps them out of its search and graph."""

import json

from loom.bus.queue import DONE
from loom.core.errors import UsageError
from loom.vault import files
from loom.vault.properties import as_list
from loom.vault.vault import Vault

SETTINGS, KEY = ".obsidian/app.json", "userIgnoreFilters"


def unhidden(vault: Vault) -> list[str]:
    """List the places of records that Obsidian still shows. What waits for the owner is not among them."""
    layout, obsidian = vault.layout, vault.obsidian()
    folders = [layout[name] for name in ("history", "chats", "queues", "signals")]
    folders += [f"{layout['builder_inbox']}/{DONE}", *(f"{layout['proposals']}/{each}" for each in (DONE, "dismissed"))]
    return [place for place in [*(f"{each}/" for each in folders), layout["logbook"]] if not obsidian.excludes(place)]


def hide_records(vault: Vault) -> None:
    file = vault.root / SETTINGS
    before = files.read(file)
    try:
        settings = json.loads(before or b"{}")
        settings[KEY] = [*as_list(settings.get(KEY)), *unhidden(vault)]
    except (ValueError, AttributeError):
        raise UsageError(f"{SETTINGS} cannot be read, so Loom left it alone. Fix it, and run this again.") from None
    files.write(file, json.dumps(settings, indent=2, ensure_ascii=False).encode(), before)
