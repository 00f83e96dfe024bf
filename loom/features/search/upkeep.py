"""Keep the vectors for search by meaning up to date in the background, and check them and the index."""

import json
import subprocess
from collections.abc import Iterator
from datetime import timedelta

from loom.bus.item import Item
from loom.core.errors import LoomError
from loom.core.finding import OFF, OK, WARN, Finding
from loom.core.wording import some
from loom.index.embedder_choice import BOTH, why_another_embedder
from loom.index.index import Index
from loom.index.vector_store import are_current, missing_contents
from loom.ondevice.catalogue import is_fetched
from loom.vault.vault import Vault
from loom.work.process import loom_command
from loom.work.worker import Outcome

WAIT_FOR_MODEL = timedelta(hours=6)


def is_on(vault: Vault) -> bool:
    """Tell whether the workers make vectors. Under `auto` they do once an embedder is there, for whichever vault."""
    settings = vault.settings
    if settings.embed != "auto":
        return bool(settings.embed == "on")
    return any(map(is_fetched, [settings.embed_model] if settings.embed_model else BOTH))


def has_work(vault: Vault) -> bool:
    if not is_on(vault):
        return False
    with Index(vault) as index:
        return not are_current(index)


def embed_for_a_while(vault: Vault, item: Item) -> Outcome:
    """Make vectors in a process of its own, which can lower its priority, for a minute, so reminders get their turn."""
    if not is_on(vault):
        return Outcome()
    command = loom_command(vault, "index", "--embed", "--background")
    ran = subprocess.run([*command, "--json"], capture_output=True, check=False)
    result = json.loads(ran.stdout or "{}")
    if result.get("code") == "conflict":
        return Outcome()  # the owner is making them at this moment
    if ran.returncode:
        raise LoomError(result.get("error") or f"Making the vectors stopped ({ran.returncode}).")
    if result["notice"]:
        later = (vault.now() + WAIT_FOR_MODEL).isoformat(timespec="seconds")
        return Outcome("todo", {"not_before": later, "notice": result["notice"]})
    return Outcome("todo") if result["vectors"]["missing"] else Outcome()


def check_vectors(vault: Vault) -> Iterator[Finding]:
    with Index(vault) as index:
        index.search("a test of the model")
        if index.notice:
            yield Finding(WARN, index.notice)
        elif not is_on(vault):
            yield Finding(OFF, "`loom models get` or `loom index --embed` turns it on.")
        else:
            missing, every = len(missing_contents(index)), len(index.contents())
            yield Finding(OK, f"{every - missing:,} of {every:,} vectors are made.")
            if advice := why_another_embedder(index):
                yield Finding(WARN, advice)


def check_index(vault: Vault) -> Iterator[Finding]:
    with Index(vault) as index:
        count = len(index.notes())
        problems = [path for path in index.problems() if path not in vault.private_folders]  # the settings row has it
    yield Finding(OK, f"{count:,} notes are indexed.")
    if problems:
        yield Finding(WARN, f"These have problems, which `loom index` explains: {some(problems)}.")
