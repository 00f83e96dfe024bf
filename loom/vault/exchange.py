"""Swap two files' names in one step, for which Python has no call."""

import errno
import os
import sys
from pathlib import Path

_SWAP = 2  # Linux's RENAME_EXCHANGE, and macOS's RENAME_SWAP
_WORKING_FOLDER = -100  # Linux's AT_FDCWD
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EPERM)


def exchange(first: Path, second: Path) -> bool:
    """Swap them, or return False where the system or the file system cannot."""
    import ctypes  # slow to import, and most commands edit no note

    libc = ctypes.CDLL(None, use_errno=True)
    one, other = os.fsencode(first), os.fsencode(second)
    if sys.platform == "darwin":
        failed = libc.renamex_np(one, other, _SWAP)
    elif hasattr(libc, "renameat2"):
        failed = libc.renameat2(_WORKING_FOLDER, one, _WORKING_FOLDER, other, _SWAP)
    else:
        return False
    if failed and (code := ctypes.get_errno()) not in _UNSUPPORTED:
        raise OSError(code, os.strerror(code), str(second))
    return not failed
