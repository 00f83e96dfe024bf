"""Signs of progress, which appear only on a terminal, and only once the work turns out to be slow."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

SHOWN_AFTER_SECONDS = 0.5


def busy_line(label: str) -> Callable[[], None]:
    """For work that cannot be counted. Returns what takes the line away again."""
    line, shown = f"{label}...", threading.Event()

    def show() -> None:
        print(line, end="", file=sys.stderr, flush=True)
        shown.set()

    def clear() -> None:
        timer.cancel()
        timer.join()
        if shown.is_set():
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)

    timer = threading.Timer(SHOWN_AFTER_SECONDS, show)
    timer.start()
    return clear


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None] | None]:
    started = time.monotonic()
    advance: Callable[[int, int], None] | None = None

    def show() -> Callable[[int, int], None]:
        from rich.console import Console
        from rich.progress import Progress

        bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True, redirect_stdout=False))
        task = bar.add_task(label)
        return lambda done, total: bar.update(task, completed=done, total=total)

    def report(done: int, total: int) -> None:
        nonlocal advance
        if time.monotonic() - started > SHOWN_AFTER_SECONDS:
            advance = advance or show()
            advance(done, total)

    with ExitStack() as stack:
        yield report if sys.stderr.isatty() else None
