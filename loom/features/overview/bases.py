"""Obsidian Bases views of the queues. Each is written once, because Obsidian saves the owner's changes into it."""

import json
from contextlib import suppress
from typing import Any

from loom.vault import files
from loom.vault.vault import Vault
from loom.work.tasks import task_queue


def base_paths(vault: Vault) -> dict[str, str]:
    return {name: f"{vault.layout['ops']}/{name}.base" for name in ("Complaints", "Proposals", "Tasks")}


def create_missing_bases(vault: Vault) -> None:
    for name, path in base_paths(vault).items():
        if not (vault.root / path).exists():
            import yaml

            with suppress(FileExistsError):
                text = yaml.safe_dump(_base(vault, name), sort_keys=False, allow_unicode=True, width=1000)
                files.create(vault.root / path, text.encode())


def _base(vault: Vault, name: str) -> dict[str, Any]:
    folder, columns, views = {
        "Complaints": (
            vault.layout["builder_inbox"],
            ["kind", "count", "target", "outcome"],
            {"Waiting for you": ["waiting"], "Open": ["todo", "working"], "Closed": ["done"], "Failed": ["failed"]},
        ),
        "Proposals": (
            vault.layout["proposals"],
            ["type", "title", "paths"],
            {"Waiting for you": ["pending"], "Decided": ["approved", "done", "dismissed"], "Failed": ["failed"]},
        ),
        "Tasks": (
            task_queue(vault).folder,
            ["kind", "due", "attempts"],
            {"Open": ["todo", "working"], "Done": ["done"], "Failed": ["failed"]},
        ),
    }[name]
    order = ["file.name", *(f"note.{column}" for column in columns), "file.mtime"]
    return {
        "filters": {"and": [_in_folder(folder)]},
        "views": [
            {"type": "table", "name": title, "filters": {"or": [_in_folder(f"{folder}/{state}") for state in states]}}
            | {"order": list(order)}
            for title, states in views.items()
        ],
    }


def _in_folder(folder: str) -> str:
    return f"file.inFolder({json.dumps(folder, ensure_ascii=False)})"
