"""Forked children that really die, run out of space or lack permission. A fork costs no imports."""

import ctypes
import itertools
import os
import resource
import signal
import sys
import traceback

from loom.core.errors import LoomError, explain
from loom.vault import files

FILE_SYSTEM_STEPS = ("open", "mkdir", "fsync", "link", "replace", "rename", "unlink")
KILLED = "killed"


def spawn(action):
    """Start `action` in a child, and give its process id."""
    if pid := os.fork():
        return pid
    try:
        action()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def wait_for(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def in_child(action, *limits):
    """What the action returned or the error that the owner would read, as text, or `KILLED`."""
    reading, writing = os.pipe()

    def run():
        for limit in limits:
            limit()
        try:
            result = action()
        except (OSError, LoomError) as error:
            result = explain(error)
        os.write(writing, str(result).encode())

    pid = spawn(run)
    os.close(writing)
    with open(reading) as pipe:
        told = pipe.read()
    status = wait_for(pid)
    assert status in (0, -signal.SIGKILL)
    return KILLED if status else told


def at_step(number, strike=lambda: os.kill(os.getpid(), signal.SIGKILL)):
    """Strike just before that call to the file system."""

    def limit():
        steps = itertools.count()

        def counted(call):
            def step(*arguments, **options):
                if next(steps) == number:
                    strike()
                return call(*arguments, **options)

            return step

        for name in FILE_SYSTEM_STEPS:
            setattr(os, name, counted(getattr(os, name)))
        files.exchange = counted(files.exchange)

    return limit


def files_up_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def bound_by_permissions():
    """Root gives up its capabilities, and so obeys the modes of the files that it owns."""
    if sys.platform == "linux":
        header, nothing = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, nothing) == 0
