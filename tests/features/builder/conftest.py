from datetime import timedelta

import pytest

from loom.vault.vault import local_now
from loom.work.complaints import Complaints
from loom.work.steps import steps_for
from loom.work.worker import Worker


@pytest.fixture
def build(box):
    """Run the builder once, and give the complaint with that id as it then is."""

    def run(id="", later=timedelta()):
        vault = box.vault(now=lambda: local_now() + later)
        Worker(vault, steps_for(vault, "builder"), quiet=0).drain()
        return Complaints(vault).queue.find(id) if id else None

    return run


@pytest.fixture
def complain(box):
    return lambda text, kind="gap", target="": Complaints(box.vault()).file_for_owner(text, kind, target).id


@pytest.fixture
def crash_at(monkeypatch):
    """Stop Loom just before its next call of a function, as kill -9 would: no handler gets to tidy up."""

    class Killed(BaseException):
        pass

    def run(owner, name, action):
        def die(*_, **__):
            for method in ("move", "update"):
                patch.setattr(f"loom.bus.queue.Queue.{method}", die)
            raise Killed

        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(owner, name, die)
            action()

    return run
