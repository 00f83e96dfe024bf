"""Give one request the models that are there. It never downloads, and imports a library only to load a model."""

from functools import cached_property
from typing import TYPE_CHECKING, cast

from loom.core.errors import ModelUnavailable
from loom.core.settings import Settings
from loom.ondevice.catalogue import CHECKER, EMBEDDER, JOBS, READER, RERANKER, SETTING, folder_of, is_fetched, name_for

if TYPE_CHECKING:
    from loom.ondevice.jobs import Checker, Embedder, Job, Reader, Reranker


def load(job: str, name: str) -> "Job":
    """Load a job's model, or raise `ModelUnavailable` with a sentence that lacks only its full stop."""
    try:
        if not is_fetched(name):
            raise ModelUnavailable("is not on this machine")
        from loom.ondevice.jobs import KINDS
        from loom.ondevice.manifest import require_job
        from loom.ondevice.runtime import KEPT

        model = KEPT.get(folder_of(name))
        require_job(model.facts, job)
        return KINDS[job](model)
    except (ModelUnavailable, OSError) as error:
        cause = error if isinstance(error, ModelUnavailable) else "cannot be read"
        raise ModelUnavailable(f"The {job} {cause}") from error


def embedder_named(name: str) -> "Embedder":
    return cast("Embedder", load(EMBEDDER, name))


class Models:
    """Each model is None if it is missing or damaged, and `notice` then says why."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._faults: list[str] = []

    @cached_property
    def reranker(self) -> "Reranker | None":
        return cast("Reranker | None", self._load(RERANKER))

    @cached_property
    def reader(self) -> "Reader | None":
        return cast("Reader | None", self._load(READER))

    @cached_property
    def checker(self) -> "Checker | None":
        return cast("Checker | None", self._load(CHECKER))

    @property
    def are_wanted(self) -> bool:
        """Whether the owner has fetched or named any. The embedder does not count, as it can be had by itself."""
        settings = self._settings
        return any(getattr(settings, SETTING[job]) or is_fetched(name_for(settings, job)) for job in JOBS[1:])

    @property
    def notice(self) -> str | None:
        """One line about a model that was asked for and failed. An owner who never wanted them is not told."""
        if not (self._faults and self.are_wanted):
            return None
        return f"{self._faults[0]}, so Loom went without it. `loom models get` mends that."

    def _load(self, job: str) -> "Job | None":
        try:
            return load(job, name_for(self._settings, job))
        except ModelUnavailable as error:
            self._faults.append(str(error))
            return None
