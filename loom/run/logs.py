"""Trim the workers' logs under launchd, which never shortens one itself."""

from contextlib import suppress
from pathlib import Path

from loom.core.settings import user_folder

MOST_BYTES, KEPT_BYTES = 1_000_000, 100_000


def log_file(name: str) -> Path:
    return user_folder("state") / f"{name}.log"


def trim_logs() -> None:
    """Cut each long log down to its end. That is done in place, because a running worker holds the file open."""
    for file in user_folder("state").glob("*.log"):
        with suppress(OSError):
            if file.stat().st_size > MOST_BYTES:
                with file.open("r+b") as log:
                    log.seek(-KEPT_BYTES, 2)
                    end = log.read().partition(b"\n")[2]
                    log.seek(0)
                    log.write(end)
                    log.truncate()
