"""Let another thread stop the model runs of one request, as Ctrl-C does in a terminal."""

from contextvars import ContextVar
from threading import Event

STOP: ContextVar[Event | None] = ContextVar("stop", default=None)  # a request that can be stopped sets this


class Stopped(BaseException):
    """The owner has stopped the request. It is no failure, so nothing tries again or counts an attempt."""
