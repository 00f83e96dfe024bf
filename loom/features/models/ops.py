"""`loom models`, `loom models get`, and the doctor's row."""

from collections.abc import Iterator

from loom.core.finding import OFF, OK, WARN, Finding
from loom.core.result import Result, bold
from loom.features.models.listing import as_json, condition, on_disk, states_for, states_in
from loom.index.index import Index
from loom.ondevice.catalogue import is_fetched
from loom.ondevice.models import Models
from loom.operation.terminal import Terminal
from loom.vault.vault import Vault


def list_models(terminal: Terminal) -> Result:
    """List the model for each job, and whether it is ready."""
    states = states_for(terminal)
    width = max(len(each.name) for each in states)
    lines = [f"{bold(each.job.ljust(9))} {each.name:<{width}}  {condition(each)}" for each in states]
    if not all(each.is_current for each in states):
        lines.append("`loom models get` fetches what is not ready.")
    return Result({"models": list(map(as_json, states))}, lines)


def get(terminal: Terminal) -> Result:
    """Fetch the models that are missing or damaged, and start on the vectors for search by meaning."""
    from loom.features.models.fetching import fetch

    return fetch(terminal, states_for(terminal, by_loading=True))


def check(vault: Vault) -> Iterator[Finding]:
    if not Models(vault.settings).are_wanted:
        yield Finding(OFF, "`loom models get` turns it on.")
        return
    with Index(vault) as index:
        states = states_in(vault.settings, index, by_loading=True)
    for each in states:
        if each.is_current:
            yield Finding(OK, f"The {each.job} is {each.name}, {on_disk(each)}.")
        else:
            step = "mends that" if is_fetched(each.name) else "fetches it"
            fault = each.fault or "is out of date"
            yield Finding(WARN, f"The {each.job}, {each.name}, {fault}. `loom models get` {step}.")
