"""Fetch the models that are not ready, one after another, and make the first vectors."""

import os
from collections.abc import Sequence

from loom.core.errors import LoomError, explain
from loom.core.result import Result, bold
from loom.core.settings import Settings
from loom.core.wording import plural
from loom.features.models.listing import as_json, megabytes, on_disk
from loom.index.index import Index
from loom.index.vector_store import Embedded, embed
from loom.ondevice import store
from loom.ondevice.catalogue import EMBEDDER, NotFetched, is_folder
from loom.ondevice.state import ModelState, state_of
from loom.operation.terminal import Terminal

VECTOR_SECONDS = 60


def plan(settings: Settings, states: Sequence[ModelState]) -> list[str]:
    """List the models that would be fetched, with their sizes."""
    wanted = [each for each in states if not each.is_current]
    sizes = [0 if is_folder(each.name) else store.download_size(settings, each.name) for each in wanted]
    lines = []
    for each, size in zip(wanted, sizes, strict=True):
        amount = "size unknown" if size is None else megabytes(size) if size else "from its folder"
        lines.append(f"{bold(each.job.ljust(9))} {each.name}, {amount}")
    if total := sum(filter(None, sizes)):
        lines.append(f"That is {'at least ' if None in sizes else ''}{megabytes(total)} to download.")
    return lines


def fetch(terminal: Terminal, states: Sequence[ModelState], *, is_announced: bool = False) -> Result:
    """Fetch each model that needs it. One that fails is named at once, and the others go on."""
    if not is_announced:
        terminal.say("\n".join(plan(terminal.settings, states)))
    if all(each.is_current for each in states):
        store.remove_leftovers()
    failures = {each.job: failure for each in states if not each.is_current and (failure := _fetch_one(terminal, each))}
    states = [each if each.is_current else state_of(each.job, each.name) for each in states]
    listed = [as_json(each) | ({"problem": failures[each.job]} if each.job in failures else {}) for each in states]
    lines = [f"Not fetched: the {', the '.join(failures)}." if failures else "The models are ready."]
    has_embedder = any(each.job == EMBEDDER and not each.fault for each in states)
    vectors = _first_vectors(terminal) if has_embedder and terminal.settings.vault else None
    if vectors and vectors.missing:
        rest = f"The workers make the other {vectors.missing:,}, or `loom index --embed` does at once."
        lines.append(f"{plural(vectors.made, 'vector')} made for search by meaning. {rest}")
    elif vectors and vectors.made:
        lines.append(f"{plural(vectors.made, 'vector')} made for search by meaning.")
    elif has_embedder and not terminal.settings.vault:
        lines.append("Once there is a vault, `loom index --embed` starts search by meaning.")
    return Result({"models": listed, "vectors": vectors._asdict() if vectors else None}, lines, failed=bool(failures))


def _fetch_one(terminal: Terminal, state: ModelState) -> str:
    """Returns what went wrong, if anything did."""

    def say_so() -> None:
        terminal.say("Another process is fetching models. Waiting for it.")

    try:
        with terminal.counting(f"Fetching the {state.job}") as counter:
            store.get(terminal.settings, state.job, state.name, counter, say_so)
    except NotFetched as error:
        failure = f"{error}. {error.advice}"
    except OSError as error:
        failure = f"{state.name} was not fetched. {explain(error)}"
    else:
        terminal.say(f"The {state.job} is ready, {on_disk(state_of(state.job, state.name))}.")
        return ""
    terminal.warn(failure)
    return failure


def _first_vectors(terminal: Terminal) -> Embedded | None:
    try:
        with Index(terminal.vault) as index, terminal.counting("Making vectors, for a minute at most") as counter:
            return embed(index, counter, seconds=VECTOR_SECONDS, threads=os.cpu_count() or 1)
    except (LoomError, OSError) as error:
        terminal.warn(f"No vectors were made. {explain(error).removesuffix('.')}.")
        return None
