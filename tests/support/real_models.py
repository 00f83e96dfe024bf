"""The real on-device models, which .ci/models fetches."""

import os
from pathlib import Path

import pytest

from loom.ondevice.catalogue import TRIED, folder_of, models_folder

# Read before the environment is cleared.
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
FETCHED = Path(os.environ.get("LOOM_TEST_MODELS") or _CACHE / "loom-tests" / "models").absolute()


@pytest.fixture
def real_models(cleared_environment):
    """Link the five default models into the test's cache. All tests share the files, so unlink one; never change it."""
    links = {folder_of(name): FETCHED / folder_of(name).name for name in TRIED}
    if not all(folder.is_dir() for folder in links.values()):
        pytest.skip("needs the on-device models in LOOM_TEST_MODELS, which .ci/models fetches")
    models_folder().mkdir(parents=True, exist_ok=True)
    for link, folder in links.items():
        link.symlink_to(folder)
    return models_folder()
