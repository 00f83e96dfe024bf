"""The steps of the tasks worker that belong to no one feature."""

from functools import partial

from loom.core import registry
from loom.core.feature import Hook
from loom.vault.vault import Vault
from loom.work import sweep
from loom.work.tasks import every_task
from loom.work.upkeep import all_upkeep, fire_schedules, fire_upkeep
from loom.work.worker import Chore, Duty


def file_due_tasks(vault: Vault) -> list[Duty | Chore]:
    return [sweep.tell_of_missing_folder, fire_schedules, partial(fire_upkeep, upkeep=all_upkeep())]


def do_tasks(vault: Vault) -> list[Duty | Chore]:
    return [every_task(vault)]


def sweep_private_files(vault: Vault) -> list[Duty | Chore]:
    return [partial(sweep.chore, redraw=registry.hooked(Hook.REDRAW, vault.settings))]
