"""Tell whether a model is ready to run, and whether it is the one that its name now stands for."""

import os
from pathlib import Path
from typing import NamedTuple

from loom.core.errors import ModelUnavailable
from loom.ondevice.catalogue import CONFIG, EXPORTED, POOLING, SAFETENSORS, TOKENIZER, TRIED, folder_of, is_folder
from loom.ondevice.manifest import checked_manifest, checksum, require_job


class ModelState(NamedTuple):
    job: str
    name: str
    fault: str = ""  # why it cannot be used, to follow its name: "is cut off"
    is_outdated: bool = False  # it runs, but its folder has changed, or Loom has gone on to another revision
    size: int = 0  # in bytes, on disk

    @property
    def is_current(self) -> bool:
        return not (self.fault or self.is_outdated)


def state_of(job: str, name: str, *, by_loading: bool = False) -> ModelState:
    """Check a model's files. Loading it takes longer, and also shows that this machine's libraries can run it."""
    try:
        facts = checked_manifest(folder_of(name))
        require_job(facts, job)
        if by_loading:
            from loom.ondevice.runtime import LoadedModel

            LoadedModel(folder_of(name))
    except ModelUnavailable as error:
        return ModelState(job, name, str(error))
    origin = origin_of_model(name)
    is_outdated = bool(origin) and facts["origin"] != origin
    return ModelState(job, name, "", is_outdated, sum(size for size, _ in facts["files"].values()))


def origin_of_model(name: str) -> str:
    """Say what a model would be made from now: a revision, or a folder's checksums. Empty if that is not known."""
    if not is_folder(name):
        return TRIED[name].revision if name in TRIED else ""
    files = (Path(name, each) for each in (TOKENIZER, CONFIG, POOLING, SAFETENSORS, *EXPORTED))
    return "-".join(f"{checksum(file):08x}" for file in files if os.path.isfile(file) and os.access(file, os.R_OK))
