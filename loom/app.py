"""UNDECLARED: what the workers do for the features that do not declare it yet. Take yours out of the tables.

`every_task` is in loom.work.tasks, `put_private_files_away` in loom.work.steps, and `watch` in loom.work.resident.
"""

from loom.core.feature import EVERY_WORKER, Feature, Steps
from loom.features.chat import jobs as chat
from loom.features.chat.channels import SWITCHES
from loom.features.overview.pages import Pages
from loom.vault.vault import Vault
from loom.work import sweep
from loom.work.tasks import TaskKind
from loom.work.upkeep import Upkeep, reminder_steps
from loom.work.worker import Chore, Duty

UPKEEP: dict[str, Upkeep] = {}


REDRAWN: list[sweep.Redraw] = []


def answering(vault: Vault) -> list[Duty | Chore]:
    return chat.answering(vault)


def sending(vault: Vault, service: str) -> list[Duty | Chore]:
    return [*reminder_steps(vault), *chat.sending(vault, service)]


def pages(vault: Vault) -> list[Duty | Chore]:
    return [Pages(vault).refresh]


# Move each line to its feature's `steps`. `first` and `last` keep the order wherever the lines are.
FEATURE = Feature(
    "loom",
    "",
    steps=[
        Steps("retrieve", "app:answering", first=True),
        #
        #
        #
        *(
            Steps(name, "app:sending", listener="features.chat.listener:listening", arguments=[name], switch=switch)
            for name, switch in SWITCHES.items()
        ),
        #
        Steps(EVERY_WORKER, "app:pages"),
    ],
)


def kinds() -> dict[str, TaskKind]:
    return {
        **chat.KINDS,
        **{kind: upkeep.task for kind, upkeep in UPKEEP.items()},
    }
