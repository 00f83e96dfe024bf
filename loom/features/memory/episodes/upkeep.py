"""Consolidate each night."""

from loom.agent import budget
from loom.bus.item import Item, result_section
from loom.features.memory import MemorySettings
from loom.features.memory.episodes.reports import unfinished
from loom.features.memory.episodes.retention import expired
from loom.features.memory.episodes.stretches import due
from loom.features.memory.owners_words import owners_channels
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.vault import Vault
from loom.work.worker import Outcome


def has_work(vault: Vault) -> bool:
    """Tell whether a night has anything to do. With no model, only what needs none counts, and the turns wait."""

    applies = MemorySettings.of(vault.settings).cleaner_consolidate_apply
    with Gate(vault) as notes:
        notes.require_open()
        if applies and (unfinished(vault, owners_channels(vault)) or expired(notes)):
            return True
        return budget.has_model(vault) and bool(due(notes))


def run_night(vault: Vault, item: Item) -> Outcome:
    from loom.features.memory.episodes.night import consolidate

    night = consolidate(vault, MemorySettings.of(vault.settings).cleaner_consolidate_apply)
    if night.unavailable and budget.has_model(vault) and not night.reports and not night.problems:
        raise night.unavailable  # the queue tries again, at no cost in attempts
    lines = [f"- {report.state}: {markdown.literal(report.note.title)}" for report in night.reports]
    lines += [f"- {markdown.literal(problem)}" for problem in night.problems]
    if night.trashed:
        lines.append(f"- Transcripts moved to the trash: {len(night.trashed)}")
    if night.waiting:
        lines.append(f"- Stretches that wait: {night.waiting}")
    return Outcome(text=result_section("\n".join(lines) or "There was nothing to do."))
