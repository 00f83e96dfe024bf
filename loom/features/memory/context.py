"""The profile and projects notes as an agent gets them, for the owner, a host and the doctor."""

from typing import Any

from loom.agent.memory_notes import as_prompt, memory_notes
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.vault import Vault


def context_of(vault: Vault) -> dict[str, Any]:
    with Index(vault) as index:
        given = memory_notes(Gate(index))
    return {
        "on": vault.settings.memory_notes,
        "budget": vault.settings.memory_notes_budget,
        "folder": vault.layout["memory"],
        "notes": [{"path": each.path, "length": each.length, "given": len(each.text)} for each in given],
        "text": as_prompt(given),
    }
