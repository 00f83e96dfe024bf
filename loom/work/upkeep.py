"""Loom's own scheduled work. A slot with nothing to do leaves no trace in the vault."""

from collections.abc import Mapping
from datetime import UTC, datetime

from loom.core import registry
from loom.core.errors import Conflict, LoomError, explain
from loom.core.feature import Every
from loom.vault.cache import has_looked, note_look
from loom.vault.names import id_for
from loom.vault.vault import Vault
from loom.when.schedule_times import Slot, parse_timing
from loom.work.schedules import Schedule, Schedules
from loom.work.tasks import REMINDER, every_task
from loom.work.worker import Chore, Duty, Worker

EPOCH = datetime(2020, 1, 1, tzinfo=UTC)  # upkeep has no start of its own, so its slots count from here
RETIRED = ("said",)  # kinds of upkeep whose schedule notes an older Loom may have left


def all_upkeep() -> dict[str, Every]:
    """List the upkeep of all features by its kind, switched on or not."""
    return {each.kind: each for feature in registry.features() for each in feature.upkeep}


def fire_schedules(worker: Worker) -> None:
    """File a task for each of the owner's own schedules that is due."""
    Schedules(worker.vault).fire_due(worker, except_kinds={*all_upkeep(), *RETIRED})


def reminder_steps(vault: Vault) -> list[Duty | Chore]:
    """Let a listener give the reminders too, since the tasks worker may be deep in a long task."""
    return [fire_schedules, every_task(vault)._replace(takes=lambda item: item.note.get("kind").lower() == REMINDER)]


def fire_upkeep(worker: Worker, upkeep: Mapping[str, Every]) -> None:
    """File the upkeep that is due. A kind gets its schedule note when it first has work, and then the note decides."""
    vault, schedules = worker.vault, Schedules(worker.vault)
    # Looking for work can be slow, and reminders wait for the schedules lock, so that is held only to fire.
    with vault.lock("upkeep"):
        existing = {schedule.kind: schedule for schedule in schedules.all()}
        for kind, every in upkeep.items():
            try:
                if (known := existing.get(kind)) and (firings := known.firings(vault.now())).is_ahead_of(vault.now()):
                    # Upkeep looks for work first, so starting afresh after a wrong clock does nothing twice.
                    with vault.lock("schedules"):
                        existing[kind] = schedules.note_firings(known, firings.restarted(vault.now()))
                slot = _due(vault, every, existing.get(kind))
                if slot and not has_looked(vault, kind, slot.name):
                    if vault.settings.is_on(*every.switch) and every.has_work.load()(vault):
                        with vault.lock("schedules"):
                            schedule = existing.get(kind) or schedules.add(
                                every.when, every.about, {"kind": kind}, id_for(kind)
                            )
                            schedules.fire(schedule, slot)
                    note_look(vault, kind, slot.name)
            except Conflict:
                continue
            except (LoomError, PermissionError) as error:
                worker.notice(f"The {kind} schedule: {explain(error)}")


def _due(vault: Vault, every: Every, schedule: Schedule | None) -> Slot | None:
    now = vault.now()
    if schedule and schedule.paused:
        return None
    timing = schedule.timing if schedule else parse_timing(every.when)
    return timing.latest(now, EPOCH)
