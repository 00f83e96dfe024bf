"""The checked-in vault of format 1, and the settings and the time at which it is opened."""

import os
import shlex
import shutil
import socket
import sys
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from runpy import run_module

from pytest import MonkeyPatch

from loom.vault.vault import Vault
from tests.support.command_line import loom_json

HERE = Path(__file__).parent
FORMAT_1 = HERE / "format-1"
NOW = datetime(2026, 3, 4, 10, tzinfo=UTC)
PROGRAM = [sys.executable, "-m", "tests.release.frozen"]  # `loom` in a process of its own, at that time
SWITCHES = "LOOP JOBS TUTOR FEYNMAN READINESS ANKI CALENDAR KANBAN FITNESS DAYPLAN MEMORY_NOTES CLEANER_CONSOLIDATE"
SETTINGS = {
    **{f"LOOM_{switch}": "1" for switch in SWITCHES.split()},
    "LOOM_CLEANER_CONSOLIDATE_APPLY": "1",
    "LOOM_MACHINE": "attic",
    "LOOM_CALENDAR_ICS": "Biology/Term.ics",
    "LOOM_LOOP_NOTIFY": "none",
}


def configure(monkeypatch, now):
    for name, value in SETTINGS.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(Vault.__init__, "__defaults__", (now,))


@contextmanager
def opened(box, monkeypatch):
    """A copy, on a machine that has never seen it. Anki is closed, and so is the hub of models."""
    shutil.copytree(FORMAT_1, box.root, dirs_exist_ok=True)
    for file in box.root.rglob("*"):
        os.utime(file, (NOW.timestamp() - 60,) * 2)
    configure(monkeypatch, lambda: NOW)
    monkeypatch.chdir(box.root)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        for service in ("ANKI", "HUGGINGFACE"):
            monkeypatch.setenv(f"LOOM_{service}_URL", f"http://127.0.0.1:{held.getsockname()[1]}")
        yield box


def run(line, *more, **options):
    """A command as it is typed after `loom`."""
    return loom_json(*shlex.split(line), *more, **options)


def id_of(title):
    """Of the note whose name starts with the title, or failing that, of the change."""
    file = min([*FORMAT_1.rglob(f"{title}*~*.md")] or FORMAT_1.rglob(f"* {title} ~*.md"))
    return file.stem.rpartition("~")[2]


if __name__ == "__main__":
    configure(MonkeyPatch(), lambda: NOW)
    run_module("loom", run_name="__main__")
