"""Run converters in a child process, so that a hang or a crash costs one file. Imports are slow, so it is reused."""

import atexit
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import ParamSpec, TypeVar, cast

from loom.convert.formats import Unreadable
from loom.ondevice.telemetry import NO_TELEMETRY

IDLE_SECONDS = 60  # a loaded model is hundreds of megabytes, which a resident worker should not keep
P = ParamSpec("P")
T = TypeVar("T")


class _Child:
    def __init__(self, on_idle: Callable[[], None]) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                # -P: a numpy.py among the user's files must not be imported.
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({theirs.fileno()})"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | NO_TELEMETRY,  # MarkItDown, the OCR and the filter for silence import ONNX Runtime
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is the parent's to handle
            )
        self.idle = threading.Timer(IDLE_SECONDS, on_idle)

    def close(self) -> None:
        self.idle.cancel()
        with self.process, self.connection:
            self.process.kill()


class Runner:
    """Runs one call at a time in a child of its own."""

    def __init__(self) -> None:
        self._children: dict[int, _Child] = {}  # by parent, since a fork must not talk to its parent's child
        self._lock = threading.RLock()

    def run(self, seconds: int, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a module's function in the child. Every failure comes back as `Unreadable`."""
        with self._lock:
            child = self._ready_child()
            try:
                child.connection.send((seconds, function, args, kwargs))
                if not child.connection.poll(seconds):
                    raise Unreadable(f"Reading it took more than {seconds} seconds. Raise LOOM_EXTRACT_SECONDS.")
                result, problem = child.connection.recv()
            except BaseException as error:
                self.stop()
                if isinstance(error, EOFError | OSError):
                    raise Unreadable("The converter crashed on it, or ran out of memory. Save it again.") from None
                raise
            child.idle = threading.Timer(IDLE_SECONDS, self.stop)
            child.idle.daemon = True
            child.idle.start()
        if problem:
            raise Unreadable(problem)
        return cast(T, result)

    def stop(self) -> None:
        with self._lock:
            if child := self._children.pop(os.getpid(), None):
                child.close()

    def _ready_child(self) -> _Child:
        child = self._children.get(os.getpid())
        if not child or child.process.poll() is not None:
            self.stop()
            child = self._children[os.getpid()] = _Child(self.stop)
            atexit.unregister(self._kill)
            atexit.register(self._kill)
        child.idle.cancel()
        return child

    def _kill(self) -> None:
        """Kill the child at exit without taking the lock, which another thread may hold for minutes."""
        if child := self._children.get(os.getpid()):
            child.process.kill()
            child.process.wait()


_converting = Runner()
run, stop = _converting.run, _converting.stop


def serve(descriptor: int) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    connection = Connection(descriptor)
    while True:
        seconds, function, args, kwargs = connection.recv()
        signal.alarm(min(seconds + 5, 2**30))  # ends an orphan even if it hangs in C code, where no thread gets a turn
        try:
            connection.send((function(*args, **kwargs), None))
        except Unreadable as error:
            connection.send((None, str(error)))
        except Exception as error:  # the converters' errors have no root class
            cause = f"{type(error).__name__}: {' '.join(str(error).split())[:120]}".rstrip(": ")
            connection.send((None, f"It is damaged, or not what its name says ({cause}). Save it again."))
        signal.alarm(0)


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)
