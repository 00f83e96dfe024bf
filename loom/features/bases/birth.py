"""Tell when a file was made, which Python's `stat` does not on Linux."""

import ctypes
import os
import struct
from functools import cache
from typing import Any

WORKING_FOLDER, STATX_BTIME, STATX_SIZE, BTIME_OFFSET = -100, 0x800, 256, 80


def birth_time(file: str) -> float | None:
    """Give None if the file has gone, or its file system does not record that."""
    if statx := _statx():
        facts = ctypes.create_string_buffer(STATX_SIZE)
        if statx(WORKING_FOLDER, os.fsencode(file), 0, STATX_BTIME, facts):
            return None
        seconds, nanoseconds = struct.unpack_from("qI", facts, BTIME_OFFSET)
        return seconds + nanoseconds / 1e9 if struct.unpack_from("I", facts)[0] & STATX_BTIME and seconds else None
    try:
        return getattr(os.stat(file), "st_birthtime", None)
    except OSError:
        return None


@cache
def _statx() -> Any:
    return getattr(ctypes.CDLL(None), "statx", None)
