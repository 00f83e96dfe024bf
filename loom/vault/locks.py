"""Lock between processes. The kernel frees a lock the moment its holder dies."""

import fcntl
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from loom.vault.files import private_folder

_waited_for: dict[tuple[int, Path], FileIO] = {}  # by thread


@contextmanager
def hold(file: Path, *, wait: bool = True) -> Iterator[bool]:
    """Hold the lock and yield True. Without `wait`, yield False if someone else has it."""
    stream = _acquire(file, wait)
    if stream is None:
        yield False
        return
    try:
        yield True
    finally:
        if not stream.closed:
            file.unlink(missing_ok=True)  # one file per queue item would pile up
            stream.close()
        _waited_for.pop((threading.get_ident(), file), None)


def _acquire(file: Path, wait: bool) -> FileIO | None:
    key = threading.get_ident(), file
    # A signal can land between taking a lock and guarding it. Tidying up would then wait for this very thread.
    if wait and isinstance(sys.exception(), SystemExit | KeyboardInterrupt) and key in _waited_for:
        _waited_for[key].close()
    private_folder(file.parent)
    while True:
        stream = FileIO(os.open(file, os.O_RDWR | os.O_CREAT, 0o600), "r+")
        if wait:
            _waited_for[key] = stream
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            stream.close()
            return None
        # The last holder may have unlinked the file that this process was waiting on.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(stream.fileno()), file.stat()):
                return stream
        stream.close()
