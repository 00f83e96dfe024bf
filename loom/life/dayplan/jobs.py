"""The morning's plan, and what a chat asks for. Their modules load only when there is one to make."""

from functools import partial
from importlib import import_module

from loom.bus.item import Item
from loom.vault.vault import Vault
from loom.work.tasks import TaskKind
from loom.work.upkeep import Upkeep
from loom.work.worker import Outcome

MORNING, ASKED, DUMP, CHECK_IN = "dayplan", "dayplan-asked", "dayplan-dump", "dayplan-check-in"


def _run(module: str, function: str, vault: Vault, item: Item) -> Outcome:
    outcome: Outcome = getattr(import_module(f"loom.life.dayplan.{module}"), function)(vault, item)
    return outcome


KINDS: dict[str, TaskKind] = {
    ASKED: TaskKind(partial(_run, "telling", "when_asked")),
    DUMP: TaskKind(partial(_run, "telling", "after_dump")),
    CHECK_IN: TaskKind(partial(_run, "check_in", "check_in")),
}
UPKEEP: dict[str, Upkeep] = {
    MORNING: Upkeep(
        "daily 07:30",
        "Plan the day",
        lambda vault: vault.settings.dayplan,
        TaskKind(partial(_run, "telling", "in_the_morning")),
    )
}
