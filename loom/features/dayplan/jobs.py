"""The morning's plan, and what a chat asks for. Their modules load only when there is one to make."""

from loom.work.tasks import TaskKind, lazily
from loom.work.upkeep import Upkeep

MORNING, ASKED, DUMP, CHECK_IN = "dayplan", "dayplan-asked", "dayplan-dump", "dayplan-check-in"


KINDS: dict[str, TaskKind] = {
    ASKED: TaskKind(lazily("loom.features.dayplan.telling", "when_asked")),
    DUMP: TaskKind(lazily("loom.features.dayplan.telling", "after_dump")),
    CHECK_IN: TaskKind(lazily("loom.features.dayplan.check_in", "check_in")),
}
UPKEEP: dict[str, Upkeep] = {
    MORNING: Upkeep(
        "daily 07:30",
        "Plan the day",
        lambda vault: vault.settings.dayplan,
        TaskKind(lazily("loom.features.dayplan.telling", "in_the_morning")),
    )
}
