"""The doctor's row for the task board."""

from collections.abc import Iterator

from loom.core.caller import Caller
from loom.core.finding import OK, WARN, Finding
from loom.health.feature import Feature
from loom.vault.vault import Vault


def _tasks(vault: Vault) -> Iterator[Finding]:
    from loom.life.kanban.board import OPEN, Board

    tasks = Board(vault, Caller.terminal()).tasks(*OPEN)
    yield Finding(OK, f"Open tasks in {vault.layout['tasks']}: {len(tasks)}.")
    if unread := sum(bool(task.problem) for task in tasks):
        yield Finding(WARN, f"Tasks with a property that cannot be read: {unread}. `loom kanban list` says which.")


FEATURES: tuple[Feature, ...] = (Feature("kanban", (_tasks,), lambda settings: settings.kanban, "LOOM_KANBAN=1"),)
