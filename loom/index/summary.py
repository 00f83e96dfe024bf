"""What the index held when it was last brought up to date, read without touching the vault."""

import sqlite3
from contextlib import closing
from datetime import datetime
from typing import Any

from loom.index.database import index_cache
from loom.vault.vault import Vault


def index_summary(vault: Vault) -> dict[str, Any]:
    cache = index_cache(vault)
    try:
        with closing(cache.read_only()) as database:
            notes, problems = database.execute("SELECT count(language), count(problem) FROM files").fetchone()
        changed = datetime.fromtimestamp(cache.file.stat().st_mtime).astimezone().isoformat(timespec="seconds")
    except (sqlite3.Error, OSError):
        return {"notes": None, "problems": None, "changed": None}
    return {"notes": notes, "problems": problems, "changed": changed}
