import io
import threading

import pytest

from loom.cli import progress
from loom.cli.call import Call
from loom.cli.commands import SLOW
from tests.support.command_line import loom


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.written = threading.Event()

    def isatty(self):
        return True

    def flush(self):
        self.written.set()


def test_slow_work_shows_a_line_that_is_gone_before_the_result(monkeypatch):
    monkeypatch.setattr(progress, "SHOWN_AFTER_SECONDS", 0)
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    (call := Call().start("doctor", "", [])).parse()
    assert terminal.written.wait(30)
    call.warn("done")
    assert terminal.getvalue().split("\r") == ["Checking...", " " * 11, "loom: done\n"]


def test_quick_work_shows_nothing(monkeypatch):
    monkeypatch.setattr(progress, "SHOWN_AFTER_SECONDS", 60)
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    (call := Call().start("doctor", "", [])).parse()
    call.warn("done")
    assert terminal.getvalue() == "loom: done\n"


@pytest.mark.parametrize("command", SLOW)
def test_each_slow_command_exists(command):
    assert loom(*command.split(), "--help").out.startswith(f"usage: loom {command} ")
