"""The nightly pass as upkeep. Its code is loaded only when there is something for it to look at."""

from loom.agent import budget
from loom.bus.item import Item, result_section
from loom.index.index import Index
from loom.vault import markdown
from loom.vault.vault import Vault
from loom.work.tasks import TaskKind
from loom.work.upkeep import Upkeep
from loom.work.worker import Outcome


def has_work(vault: Vault) -> bool:
    """With no model, only what needs none counts, and the turns wait."""
    if not vault.settings.cleaner_consolidate:
        return False
    from loom.features.memory.episodes.reports import unfinished
    from loom.features.memory.episodes.retention import expired
    from loom.features.memory.episodes.stretches import due, owners_channels
    from loom.privacy.gate import Gate

    with Index(vault) as index:
        notes = Gate(index)
        notes.require_open()
        if vault.settings.cleaner_consolidate_apply and (unfinished(vault, owners_channels(vault)) or expired(notes)):
            return True
        return budget.has_model(vault) and bool(due(notes))


def run_night(vault: Vault, item: Item) -> Outcome:
    from loom.features.memory.episodes.night import Night, consolidate

    settings = vault.settings
    night = consolidate(vault, settings.cleaner_consolidate_apply) if settings.cleaner_consolidate else Night()
    if night.unavailable and budget.has_model(vault) and not night.reports and not night.problems:
        raise night.unavailable  # the queue tries again, at no cost in attempts
    lines = [f"- {report.state}: {markdown.literal(report.note.title)}" for report in night.reports]
    lines += [f"- {markdown.literal(problem)}" for problem in night.problems]
    lines += [f"- Transcripts moved to the trash: {len(night.trashed)}"] if night.trashed else []
    lines += [f"- Stretches that wait: {night.waiting}"] if night.waiting else []
    return Outcome(text=result_section("\n".join(lines) or "There was nothing to do."))


UPKEEP = {
    "consolidate": Upkeep("daily 03:30", "Turn older chat messages into memory", has_work, TaskKind(run_night)),
}
