import io
import threading

from loom.operation import terminal as terminals


class Screen(io.StringIO):
    def __init__(self):
        super().__init__()
        self.written = threading.Event()

    def isatty(self):
        return True

    def flush(self):
        self.written.set()


def test_slow_work_shows_a_line_that_is_gone_before_the_result(monkeypatch):
    monkeypatch.setattr(terminals, "SLOW_SECONDS", 0)
    monkeypatch.setattr("sys.stderr", screen := Screen())
    (terminal := terminals.Terminal()).busy("Checking")
    assert screen.written.wait(30)
    terminal.warn("done")
    assert screen.getvalue().split("\r") == ["Checking...", " " * 11, "loom: done\n"]


def test_quick_work_shows_nothing(monkeypatch):
    monkeypatch.setattr(terminals, "SLOW_SECONDS", 60)
    monkeypatch.setattr("sys.stderr", screen := Screen())
    (terminal := terminals.Terminal()).busy("Checking")
    terminal.warn("done")
    assert screen.getvalue() == "loom: done\n"
