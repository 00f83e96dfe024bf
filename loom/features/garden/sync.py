"""Run the passes that are due, which is none if no file has changed since they last ran."""

from contextlib import suppress
from typing import Any

from loom.features.garden import GardenSettings, pages
from loom.features.garden.cleaner import clean
from loom.features.garden.stale import spread_corrections
from loom.features.garden.survey import Survey
from loom.index.index import Index
from loom.vault.cache import has_looked, note_look
from loom.vault.names import digest
from loom.vault.vault import Vault


def run_due(vault: Vault) -> dict[str, Any]:
    vault.require_home()
    result: dict[str, Any] = {"ran": [], "stale": [], "written": [], "proposals": []}
    with vault.lock("sync"):
        with Index(vault) as index:
            if has_looked(vault, "synced", _state(index)):
                return result
        result["stale"] = spread_corrections(vault)
        with Index(vault) as index:
            state, survey = _state(index), Survey(index)
            written = (pages.keep_glossary(survey), pages.keep_digest(survey))
            result["written"] = [page["path"] for page in written if page["changed"]]
            result["ran"] = ["corrections", "glossary", "digest"]
            if GardenSettings.of(vault.settings).cleaner:
                result["ran"].append("cleaner")
                result["proposals"] = [item.id for _, item in clean(survey, unasked=True)]
        note_look(vault, "synced", state.removesuffix(" no pages"))
    return result


def _state(index: Index) -> str:
    """Hash all that the passes read, leaving out what they and the workers write."""
    vault = index.vault
    kept = [pages.page_path(vault, name) for name in (pages.GLOSSARY, pages.OVERVIEW)]
    written = {*kept, vault.layout["home_note"], vault.layout["logbook"]}
    stamps = []
    for path in [*(path for path in index.files() if path not in written), ".obsidian/app.json"]:
        with suppress(OSError):
            facts = (vault.root / path).stat()
            stamps.append((path, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_size))
    state = digest(ascii((stamps, vault.private_folders, GardenSettings.of(vault.settings).cleaner)).encode())
    return state if all((vault.root / path).exists() for path in kept) else f"{state} no pages"
