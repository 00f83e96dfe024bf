"""The coach's morning, and what a chat asks for. The rest of fitness is loaded only when there is work."""

from contextlib import suppress

from loom.bus.item import Item
from loom.core.errors import PrivateFolderMissing, Refused
from loom.vault.private_folders import whereabouts
from loom.vault.vault import Vault
from loom.work.tasks import TaskKind
from loom.work.upkeep import Upkeep
from loom.work.worker import Outcome

PLAN, SYNC = "fitness-plan", "fitness-sync"


def _has_data(vault: Vault) -> bool:
    if not vault.settings.fitness:
        return False
    from loom.features.fitness.history import whole_history
    from loom.features.fitness.syncing import connected

    return bool(connected(vault.settings) or whole_history(vault).sources)


def _lacks_the_night(vault: Vault) -> bool:
    """Oura has a night only once its app was opened."""
    if not vault.settings.fitness:
        return False
    from loom.features.fitness.history import whole_history
    from loom.features.fitness.syncing import connected

    if "oura" not in connected(vault.settings):
        return False
    history = whole_history(vault)
    return history.nights.get(history.today, {}).get("readiness") is None


def _plan(vault: Vault, item: Item) -> Outcome:
    from loom.features.fitness.morning import plan_and_tell

    return plan_and_tell(vault, item) if vault.settings.fitness else Outcome()


def _sync(vault: Vault, item: Item) -> Outcome:
    from loom.features.fitness.morning import sync_and_tell

    return sync_and_tell(vault, item) if vault.settings.fitness else Outcome()


def redraw_overview(vault: Vault) -> None:
    """Its links must follow a month that has moved, or it could not come back from the shelter."""
    if not vault.settings.fitness:
        return
    from loom.features.fitness.overview import keep_overview
    from loom.features.fitness.places import overview_home

    if (vault.root / whereabouts(vault, overview_home(vault))).exists():
        with suppress(Refused, PrivateFolderMissing):  # the note is the owner's own, or nothing is known just now
            keep_overview(vault)


KINDS: dict[str, TaskKind] = {PLAN: TaskKind(_plan), SYNC: TaskKind(_sync)}
UPKEEP: dict[str, Upkeep] = {
    "coach": Upkeep("daily 06:30", "Sync and plan the day's training", _has_data, TaskKind(_plan)),
    "coach-again": Upkeep("daily 10:00", "Look again for last night's sleep", _lacks_the_night, TaskKind(_plan)),
}
