"""Tell which workers run on this machine, without asking any of them."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from loom.vault import files
from loom.vault.vault import Vault

WATCHING, PASSES = "watching", "passes"  # in the state folder, with a file for each worker
PASS_COUNTS_SECONDS = 20 * 60  # the service's timer makes a pass every 15 minutes


class QueueAlert(NamedTuple):
    """A reason why something that needs the owner may not be in the queue."""

    code: str
    title: str
    text: str  # with the next step


def running_workers(vault: Vault) -> list[str]:
    """List the workers that watch, or that have made a single pass so lately that a timer may be running them."""
    watching = {name for name in files.names_in(vault.state_folder / WATCHING) if _is_watching(vault, name)}
    passes = vault.state_folder / PASSES
    ages = {name: time.time() - (passes / name).stat().st_mtime for name in files.names_in(passes)}
    return sorted(watching.union(name for name, age in ages.items() if abs(age) < PASS_COUNTS_SECONDS))


@contextmanager
def as_watching(vault: Vault, name: str) -> Iterator[None]:
    """Count a worker as running for the length of the block, however long an item takes. The lock dies with it."""
    with (files.private_folder(vault.state_folder / WATCHING) / name).open("a") as stream:
        fcntl.flock(stream, fcntl.LOCK_SH)
        yield


def note_pass(vault: Vault, name: str) -> None:
    """Record a finished pass. A watching worker's does not count, or it would seem to run on after its death."""
    if not _is_watching(vault, name):
        (files.private_folder(vault.state_folder / PASSES) / name).touch()


def _is_watching(vault: Vault, name: str) -> bool:
    try:
        # Two who look at once would take each other for the worker.
        with vault.lock(WATCHING), (vault.state_folder / WATCHING / name).open("r+") as stream:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
