"""Run each worker as a process of its own, and start it again when it dies."""

import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from loom.vault.vault import Vault
from loom.work.process import loom_command

LONGEST_PAUSE_SECONDS = 60
GRACE_SECONDS = 15


@dataclass
class Child:
    worker: str
    process: subprocess.Popen[bytes] | None = None
    started: float = 0
    pause: float = 0.5
    start_at: float = 0


def supervise(vault: Vault, workers: Sequence[str], tell: Callable[[str], None]) -> None:
    """Keep the workers running until an exception, such as Ctrl-C, ends it. They then hand their items back."""
    children = [Child(worker) for worker in workers]
    try:
        while True:
            for child in children:
                _tend(vault, child, tell)
            time.sleep(0.5)
    finally:
        running = [child.process for child in children if child.process]
        for process in running:
            process.terminate()
        for process in running:
            try:
                process.wait(GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()


def _tend(vault: Vault, child: Child, tell: Callable[[str], None]) -> None:
    now = time.monotonic()
    if child.process and child.process.poll() is not None:
        vault.require_home()  # if home has moved, starting it again would not help
        child.pause = 1 if now - child.started > LONGEST_PAUSE_SECONDS else min(child.pause * 2, LONGEST_PAUSE_SECONDS)
        tell(
            f"the {child.worker} worker stopped ({child.process.returncode}), and starts again in {child.pause:.0f} s."
        )
        child.process, child.start_at = None, now + child.pause
    if not child.process and now >= child.start_at:
        command = loom_command(vault, "worker", child.worker, "--watch")
        # Its own group, so that Ctrl-C reaches it once, as a SIGTERM from here. The pipe closes if this process dies.
        child.process = subprocess.Popen([*command, "--supervised"], stdin=subprocess.PIPE, process_group=0)
        child.started = now
