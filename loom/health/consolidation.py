"""The doctor's row for the nightly consolidation."""

from collections.abc import Iterator

from loom.core.finding import OK, WARN, Finding
from loom.vault.vault import Vault


def consolidation(vault: Vault) -> Iterator[Finding]:
    from loom.agent import budget
    from loom.features.memory.episodes.reports import FAILED, reports_on, unfinished
    from loom.features.memory.episodes.stretches import due, owners_channels
    from loom.index.index import Index
    from loom.privacy.gate import Gate

    settings, channels = vault.settings, owners_channels(vault)
    with Index(vault) as index:
        waiting = len(due(Gate(index)))
    if waiting and settings.provider == "none":
        yield Finding(WARN, f"Stretches of chat that wait for a model: {waiting}. Set LOOM_PROVIDER.")
    else:
        yield Finding(
            OK, f"Stretches of chat that wait for {'tonight' if budget.has_model(vault) else 'a host'}: {waiting}."
        )
    if not settings.cleaner_consolidate_apply:
        planned = len(unfinished(vault, channels))
        yield Finding(OK, f"It is a dry run. Reports to review: {planned}. `loom memory consolidate` shows them.")
        if settings.chat_retention_days:
            yield Finding(
                WARN, "LOOM_CHAT_RETENTION_DAYS does nothing in a dry run. Set LOOM_CLEANER_CONSOLIDATE_APPLY=1."
            )
    for report in reports_on(vault, *channels):
        if report.state == FAILED and report.settles_its_turns:
            yield Finding(WARN, f"Loom gave up on a stretch of chat. Delete {report.note.path} to have it try again.")
