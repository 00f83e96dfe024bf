"""The doctor's checks of this machine and the vault."""

import os
import shutil
import time
from collections.abc import Iterator
from functools import partial

from loom.bus.queue import FAILED
from loom.core.finding import FAIL, OK, WARN, Finding
from loom.core.settings import user_folder
from loom.core.wording import plural
from loom.features.overview.status import queues
from loom.index.index import Index
from loom.privacy import shelter
from loom.privacy.judge import Judge
from loom.privacy.standing import IN_DOUBT
from loom.run import service, units
from loom.vault import files
from loom.vault.names import SYNC_CONFLICT
from loom.vault.private_folders import missing_folder_notice
from loom.vault.vault import Vault
from loom.work.steps import enabled_workers, last_ticks

STUCK_AFTER_SECONDS = 3600
LOW_DISK_BYTES = 100_000_000
MOST_NAMED = 5


def settings_files(vault: Vault) -> Iterator[Finding]:
    yield from (Finding(WARN, warning) for warning in vault.settings.warnings)
    config = user_folder("config")
    modes = {
        config / "settings.json": 0o600,
        config / "env": 0o600,
        vault.cache_folder: 0o700,
        vault.state_folder: 0o700,
    }
    for path, mode in modes.items():
        if path.exists() and path.stat().st_mode & 0o077:
            yield Finding(WARN, f"Other users can read {path}.", partial(path.chmod, mode))


def private_folders(vault: Vault) -> Iterator[Finding]:
    if notice := missing_folder_notice(vault):
        yield Finding(FAIL, notice)


def notes_in_doubt(vault: Vault) -> Iterator[Finding]:
    """Name Loom's own notes that are withheld although nothing is known to make them private."""
    with Index(vault) as index:
        judge = Judge(index)
        doubted = [path for path in shelter.candidates(index) if judge.file(path) is IN_DOUBT]
    if doubted:
        yield Finding(
            WARN,
            f"{plural(len(doubted), 'note')} of Loom's, such as {doubted[0]}, will not be shown to a model, since a "
            "source has gone and may have been private. Bring the source back, or delete what quotes or names it.",
        )


def vault_folders(vault: Vault) -> Iterator[Finding]:
    if not os.access(vault.root, os.W_OK):
        yield Finding(FAIL, f"{vault.root} is not writable. Only --read-only will work.")
        return
    yield Finding(OK, str(vault.root))
    yield from (Finding(OK, sentence) for sentence in unusual_names(vault))
    if shutil.disk_usage(vault.root).free < LOW_DISK_BYTES:
        yield Finding(WARN, "The vault's disk is nearly full. Free some space.")
    builder = queues(vault)["builder"]
    for folder in (vault.root / vault.layout["inbox"], builder.state_folder(builder.ready)):
        if not folder.is_dir():
            message = f"{vault.relative(folder)}/ is not there yet. Loom makes it when it is needed."
            yield Finding(OK, message, partial(folder.mkdir, parents=True, exist_ok=True))


def unusual_names(vault: Vault) -> list[str]:
    """Say which of Loom's folders have another name than usual, and why."""
    return [
        f"Loom uses {path} in place of {usual}, since you have something of your own by that name."
        for usual, path in vault.layout.unusual().items()
    ]


def home_machine(vault: Vault) -> Iterator[Finding]:
    if not vault.is_home:
        yield Finding(WARN, f"Home is {vault.home}, so no worker runs here. `loom home --here` moves it.")


def sync_conflicts(vault: Vault) -> Iterator[Finding]:
    copies = []
    for folder, subfolders, names in os.walk(vault.root):
        subfolders[:] = [name for name in subfolders if name[0] != "."]
        copies += [os.path.relpath(f"{folder}/{name}", vault.root) for name in names if SYNC_CONFLICT.search(name)]
    if copies:
        yield Finding(
            WARN, f"Sync-conflict copies, which Loom passes over: {_first_few(copies)}. Merge, then delete them."
        )


def backlogs(vault: Vault) -> Iterator[Finding]:
    for name, queue in queues(vault).items():
        if failed := queue.count(FAILED):
            yield Finding(WARN, f"{failed} failed in {name}. See `loom queue {name}`, then `loom queue retry ID`.")
        stuck = [
            entry
            for entry in queue.entries(queue.ready, "working")
            if time.time() - entry.modified > STUCK_AFTER_SECONDS
        ]
        if stuck:
            yield Finding(WARN, f"{len(stuck)} in {name} waited over an hour. `loom tick` does them or says why not.")


def service_units(vault: Vault) -> Iterator[Finding]:
    manager, workers = service.manager(), enabled_workers(vault.settings)
    if not vault.is_home:
        yield Finding(OK, "The workers run on the home machine.")
        return
    installed, has_manager = manager.installed(), manager.is_running()
    install = partial(manager.install, vault, workers) if has_manager else None
    if not installed or not has_manager:
        ticks, now = last_ticks(vault), vault.now()
        if all(name in ticks and (now - ticks[name]).total_seconds() < STUCK_AFTER_SECONDS for name in workers):
            yield Finding(OK, "No units run, but every worker has ticked within the hour.", install)
        else:
            advice = "Run `loom service install`" if has_manager else f"{manager.name} is not running, so use `loom up`"
            yield Finding(WARN, f"Nothing runs the workers. {advice}.", install)
        return
    yield from (Finding(WARN, problem) for problem in units.secrets_left_out())
    for name, wanted in manager.render(vault, workers).items():
        if not units.is_current(files.read(manager.folder / name) or b"", wanted):
            yield Finding(WARN, f"{name} is missing or out of date. Run `loom service install`.", install)
        elif (state := manager.state(name)) in ("active", "on its timer"):
            yield Finding(OK, f"{name} is {state}.")
        else:
            yield Finding(FAIL, f"{name} is {state}. {manager.advice(vault, name)}", install)


def _first_few(paths: list[str]) -> str:
    named = ", ".join(sorted(paths)[:MOST_NAMED])
    return f"{named} and {len(paths) - MOST_NAMED} more" if paths[MOST_NAMED:] else named
