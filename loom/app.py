"""UNDECLARED: what the workers do for the features that do not declare it yet. Take yours out of the tables.

`every_task` is in loom.work.tasks, `put_private_files_away` in loom.work.steps, and `watch` in loom.work.resident.
"""

from loom.core.feature import EVERY_WORKER, Feature, Steps
from loom.features.overview.pages import Pages
from loom.vault.vault import Vault
from loom.work import sweep
from loom.work.tasks import TaskKind
from loom.work.upkeep import Upkeep
from loom.work.worker import Chore, Duty

UPKEEP: dict[str, Upkeep] = {}


REDRAWN: list[sweep.Redraw] = []


def pages(vault: Vault) -> list[Duty | Chore]:
    return [Pages(vault).refresh]


# Move each line to its feature's `steps`. `first` and `last` keep the order wherever the lines are.
FEATURE = Feature(
    "loom",
    "",
    steps=[
        #
        #
        Steps(EVERY_WORKER, "app:pages"),
    ],
)


def kinds() -> dict[str, TaskKind]:
    return {
        **{kind: upkeep.task for kind, upkeep in UPKEEP.items()},
    }
