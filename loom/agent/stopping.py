"""Let another thread stop the model runs of one request, as Ctrl-C does in a terminal."""

from contextvars import ContextVar
from threading import Event

# A request that can be stopped sets this. A thread that starts runs for it needs a copy of its context.
STOP: ContextVar[Event | None] = ContextVar("stop", default=None)


class Stopped(BaseException):
    """The owner has stopped the request. It is no failure, so nothing tries again or counts an attempt."""
