"""Run one night's consolidation."""

from dataclasses import dataclass, field

from loom.agent import budget
from loom.core.errors import Conflict, ModelUnavailable, Refused, RunFailed
from loom.features.memory.episodes import retention
from loom.features.memory.episodes.checks import checked
from loom.features.memory.episodes.notes import apply_report
from loom.features.memory.episodes.plan import MemoryPlan
from loom.features.memory.episodes.reports import (
    FAILED,
    LOCK,
    PLANNED,
    StretchReport,
    read_report,
    unfinished,
    write_report,
)
from loom.features.memory.episodes.stretches import Stretch, due, is_readable
from loom.features.memory.episodes.tools import ask_for_plan, brief
from loom.features.memory.owners_words import owners_channels
from loom.index.index import Index
from loom.ondevice.models import Models
from loom.privacy.gate import Gate
from loom.vault.private_folders import require_private_folders
from loom.vault.vault import Vault

MOST_RUNS, MOST_APPLIED = 10, 50


@dataclass
class Night:
    reports: list[StretchReport] = field(default_factory=list)  # made or applied now
    problems: list[str] = field(default_factory=list)
    trashed: list[str] = field(default_factory=list)
    waiting: int = 0  # stretches that no model has read
    unavailable: ModelUnavailable | None = None


def consolidate(vault: Vault, apply: bool) -> Night:
    require_private_folders(vault)
    night = Night()
    with vault.lock(LOCK):
        planned = unfinished(vault, owners_channels(vault)) if apply else []
        for report in planned[:MOST_APPLIED]:
            _apply(vault, report, night)
        with Index(vault) as index:
            stretches = due(Gate(index))
        night.waiting = len(stretches)
        # Newer turns wait for older plans, or an old fact could replace a new one.
        for stretch in () if planned[MOST_APPLIED:] else stretches[:MOST_RUNS]:
            try:
                report = _read(vault, stretch)
            except ModelUnavailable as error:
                night.unavailable = error
                break
            except RunFailed as error:
                night.problems.append(f"The chat of {stretch.day}: {error}")
                continue
            night.waiting -= 1
            if apply:
                _apply(vault, report, night)
            else:
                night.reports.append(report)
        if apply:
            with Index(vault) as index:
                night.trashed = retention.expired(Gate(index))
        if night.trashed:
            retention.retire(vault, night.trashed)
    return night


def _apply(vault: Vault, report: StretchReport, night: Night) -> None:
    vault.require_home()
    try:
        night.reports.append(apply_report(vault, report))
    except (Refused, Conflict) as error:
        night.problems.append(str(error))


def _read(vault: Vault, stretch: Stretch) -> StretchReport:
    vault.require_home()
    budget.allowance(vault)

    path = stretch.report_path(vault)
    with Index(vault) as index:
        notes = Gate(index)
        if not all(is_readable(notes, turn) for turn in stretch.said):
            raise RunFailed("It changed while Loom was at work, and will be read next time.")
        shown = brief(notes, stretch)
    try:
        plan, faults = ask_for_plan(
            vault, shown, lambda notes, plan: checked(notes, stretch, plan, Models(vault.settings))
        )
    except RunFailed as error:
        attempts = 1 + (earlier.attempts if (earlier := read_report(vault, path)) else 0)
        write_report(vault, path, FAILED, MemoryPlan(), {**stretch.properties, "attempts": attempts}, [str(error)])
        raise
    return write_report(vault, path, PLANNED, plan, stretch.properties, faults)
