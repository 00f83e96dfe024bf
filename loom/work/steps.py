"""Find the workers and their steps in the features' declarations."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import partial

from loom.core import registry
from loom.core.feature import EVERY_WORKER, Steps
from loom.core.settings import Settings
from loom.vault import files
from loom.vault.vault import Vault
from loom.work.running import note_pass
from loom.work.worker import Chore, Duty, Worker

TASKS_WORKER = "tasks"
IN_FRONT = ("retrieve", "builder", TASKS_WORKER)  # each of these may leave work for the next


def all_workers() -> list[str]:
    """List each worker that a declaration names. The listeners come last, so that one pass sends all that it wrote."""
    names = dict.fromkeys(each.worker for each in _declared() if each.worker != EVERY_WORKER)
    others = sorted((name for name in names if name not in IN_FRONT), key=is_listener)
    return [*(name for name in IN_FRONT if name in names), *others]


def enabled_workers(settings: Settings) -> list[str]:
    named = {each.worker for each in _switched_on(settings)}
    return [name for name in all_workers() if name in named]


def is_listener(name: str) -> bool:
    """Tell whether a worker listens to an outside service while it watches."""
    return any(each.listener for each in _declared() if each.worker == name)


def steps_for(vault: Vault, *names: str) -> list[Duty | Chore]:
    """List the steps of one pass of these workers, or of all enabled ones."""
    workers, declared = names or enabled_workers(vault.settings), _switched_on(vault.settings)
    steps: list[Duty | Chore] = []
    for name in workers:
        own = [each for each in declared if each.worker == name and not each.closing]
        steps += [*_built(vault, sorted(own, key=lambda each: (not each.first, each.last))), partial(_note_tick, name)]
    return steps + _closing_steps(vault, *workers)


@contextmanager
def listening(vault: Vault, name: str, tell: Callable[[str], None]) -> Iterator[None]:
    """Run a worker's listeners for the length of the block."""
    with ExitStack() as stack:
        for each in _switched_on(vault.settings):
            if each.worker == name and each.listener:
                stack.enter_context(each.listener.load()(vault, *each.arguments, tell))
        yield


def put_private_files_away(vault: Vault) -> list[str]:
    """Do at once what the end of the next tick would. Returns what could not be done."""
    worker = Worker(vault, _closing_steps(vault, TASKS_WORKER))
    worker.drain()
    return list(worker.notices)


def last_ticks(vault: Vault) -> dict[str, datetime]:
    """Say when each worker last finished a pass."""
    folder = vault.state_folder / "ticks"
    return {
        name: datetime.fromtimestamp((folder / name).stat().st_mtime).astimezone()
        for name in sorted(files.names_in(folder))
    }


def _note_tick(name: str, worker: Worker) -> None:
    # Outside the vault, so that an idle worker changes nothing in it.
    (files.private_folder(worker.vault.state_folder / "ticks") / name).touch()
    note_pass(worker.vault, name)


def _closing_steps(vault: Vault, *workers: str) -> list[Duty | Chore]:
    declared = _switched_on(vault.settings)
    closing = [each for each in declared if each.closing and each.worker in workers]
    if not all(map(is_listener, workers)):
        closing += [each for each in declared if each.worker == EVERY_WORKER]
    return _built(vault, closing)


def _built(vault: Vault, declared: list[Steps]) -> list[Duty | Chore]:
    return [step for each in declared for step in each.load()(vault, *each.arguments)]


def _switched_on(settings: Settings) -> list[Steps]:
    return [each for each in _declared() if settings.is_on(*each.switch)]


def _declared() -> list[Steps]:
    return [each for feature in registry.features() for each in feature.steps]
