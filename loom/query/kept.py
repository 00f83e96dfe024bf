"""Keep small results in the cache folder for a while: the rows that an answer rested on, and those that were picked."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from loom.core.errors import NotFound
from loom.vault import files
from loom.vault.names import ID_CHARACTERS
from loom.vault.vault import Vault

CITED, PICKED = "cited", "picked"
MOST_KEPT = 200  # of each kind


def keep(vault: Vault, kind: str, id: str, contents: Any) -> None:
    folder = files.private_folder(vault.cache_folder / kind)
    (folder / id).write_text(json.dumps(contents))
    for file in _newest_first(folder)[MOST_KEPT:]:
        file.unlink(missing_ok=True)


def kept(vault: Vault, kind: str, start: str = "") -> Any:
    """Load the newest result whose id starts that way, or give None."""
    if set(start) <= set(ID_CHARACTERS):
        for file in _newest_first(vault.cache_folder / kind, start):
            with suppress(OSError, ValueError):
                return json.loads(file.read_text())
    return None


def picked_ids(vault: Vault, reading: str) -> set[Any]:
    ids = kept(vault, PICKED, reading) if reading else None
    if ids is None:
        raise NotFound(f"There is no reading {reading[:40]!r}. `read_all` makes one.")
    return set(ids)


def _newest_first(folder: Path, start: str = "") -> list[Path]:
    dated = []
    for file in folder.glob(f"{start}*"):
        with suppress(OSError):
            dated.append((file.stat().st_mtime_ns, file))
    return [file for _, file in sorted(dated, reverse=True)]
