"""Start Loom in another process, and let a process be stopped."""

import signal
import sys

from loom.vault.vault import Vault

STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP)


def loom_command(vault: Vault, *arguments: str) -> list[str]:
    # -P keeps a folder named loom in the working directory from standing in for the package.
    return [sys.executable, "-P", "-m", "loom", "--vault", str(vault.root), *arguments]


def stop_gracefully() -> None:
    """Make the signals to stop end the process with success."""
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)


def _stop(*_: object) -> None:
    for number in STOP_SIGNALS:  # a second one would cut short the handing back
        signal.signal(number, lambda *_: None)
    sys.exit(0)
