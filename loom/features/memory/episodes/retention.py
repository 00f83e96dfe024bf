"""Move the transcripts of idle chats to the trash. The facts rest on kept sentences, so none goes stale."""

from datetime import timedelta

from loom.changes import journal
from loom.changes.record import Change
from loom.features.memory import MemorySettings
from loom.features.memory.episodes.reports import APPLIED, reports_on
from loom.features.memory.episodes.stretches import due
from loom.features.memory.owners_words import owners_channels
from loom.privacy.bookkeeping import RETIRING
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.edit import Edit
from loom.vault.names import stem
from loom.vault.vault import Vault
from loom.work import transcripts

LONGEST_DAYS = 36_500


def expired(notes: Gate) -> list[str]:
    """List the transcripts that are due for the trash.

    A private one stays, since what was derived from it is private through it.
    """
    notes.require_open()  # or turns that wait would seem private, and so done with
    vault, days = notes.vault, min(MemorySettings.of(notes.vault.settings).chat_retention_days, LONGEST_DAYS)
    # A day note may hold a turn from its last minute, and yesterday's may not be due yet.
    before = f"{vault.now() - timedelta(days=max(days, 1)):%Y-%m-%d}"
    found = []
    for channel in owners_channels(vault) if days else ():
        folder = transcripts.folder_of(vault, channel)
        names = sorted(filter(transcripts.DAY_NOTE.fullmatch, files.names_in(vault.root / folder)))
        is_idle = bool(names) and stem(names[-1]) < before
        if is_idle and _is_consolidated(notes, channel):
            found += [path for name in names if notes.shows(path := f"{folder}/{name}")]
    return found


def retire(vault: Vault, paths: list[str]) -> None:
    edits = [Edit(path, files.read(vault.root / path), None) for path in paths]
    # The record holds every turn, and any one of them may turn private.
    journal.commit(vault, Change("cleaner", f"{RETIRING} of idle chats to the trash", edits, private=True))


def _is_consolidated(notes: Gate, channel: str) -> bool:
    reports = (report for report in reports_on(notes.vault, channel) if report.settles_its_turns)
    return all(report.state == APPLIED for report in reports) and not due(notes, channel)
