"""Find which models the settings and the vault call for, and word the state of each."""

from loom.core.settings import Settings
from loom.index.embedder_choice import embedder_for
from loom.index.index import Index
from loom.ondevice.catalogue import EMBEDDER, JOBS, TRIED, is_fetched, is_folder, name_for
from loom.ondevice.state import ModelState, state_of
from loom.operation.terminal import Terminal


def states_for(terminal: Terminal, *, by_loading: bool = False) -> list[ModelState]:
    settings = terminal.settings
    if not settings.vault or settings.embed == "off":
        return states_in(settings, None, by_loading=by_loading)
    with terminal.counting("Indexing") as counter:
        index = Index(terminal.vault, progress=counter)
    with index:
        return states_in(settings, index, by_loading=by_loading)


def states_in(settings: Settings, index: Index | None, *, by_loading: bool) -> list[ModelState]:
    names = {job: name_for(settings, job) for job in JOBS}
    if settings.embed == "off":
        del names[EMBEDDER]
    elif index:
        names[EMBEDDER] = embedder_for(index)
    return [state_of(job, name, by_loading=by_loading) for job, name in names.items()]


def as_json(state: ModelState) -> dict[str, object]:
    facts = {"job": state.job, "name": state.name, "ready": not state.fault, "outdated": state.is_outdated}
    is_damaged = state.fault and is_fetched(state.name)
    return facts | {"bytes": state.size, "problem": f"It {state.fault}." if is_damaged else None}


def condition(state: ModelState) -> str:
    if state.is_outdated:
        return f"{on_disk(state)}, but out of date"
    if not state.fault:
        return f"{on_disk(state)}, ready"
    if is_fetched(state.name):
        return f"not ready: it {state.fault}"
    if state.name in TRIED:
        return f"not fetched, {TRIED[state.name].megabytes} MB to download"
    return "not prepared" if is_folder(state.name) else "not fetched"


def on_disk(state: ModelState) -> str:
    return f"{megabytes(state.size)} on disk"


def megabytes(size: int) -> str:
    return f"{max(1, round(size / 1_000_000)):,} MB"
