import os
import tempfile
import time

import pytest
from hypothesis import HealthCheck, settings

from tests.features.chat.conftest import connect as connect
from tests.features.chat.conftest import phone as phone
from tests.support.model import ScriptedModel
from tests.support.real_models import real_models as real_models
from tests.support.sandbox import Sandbox

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for another process."""
    return (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()) + 1


@pytest.fixture(autouse=True)
def cleared_environment(tmp_path, monkeypatch):
    """No test can reach the developer's own sign-in, settings or vault."""
    for name in set(os.environ) - {"PATH", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name in ("HOME", "TMPDIR"):
        (tmp_path / name.lower()).mkdir()
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()


@pytest.fixture
def box(cleared_environment, tmp_path, monkeypatch):
    sandbox = Sandbox(tmp_path / "My vault")
    sandbox.root.mkdir()
    monkeypatch.setenv("LOOM_VAULT", str(sandbox.root))
    yield sandbox
    sandbox.close()


@pytest.fixture
def model(cleared_environment, monkeypatch):
    server = ScriptedModel()
    monkeypatch.setenv("LOOM_PROVIDER", "claude")
    monkeypatch.setenv("LOOM_ANTHROPIC_URL", server.url)
    monkeypatch.setenv("LOOM_ANTHROPIC_KEY", "dummy-key-for-tests")
    yield server
    server.close()


@pytest.fixture
def elsewhere():
    """A scripted model that Loom's settings do not point at."""
    server = ScriptedModel()
    yield server
    server.close()
