"""Serve a note over HTTP as a memory."""

from loom.core.result import Result
from loom.features.memory.usage import record_use
from loom.features.search.documents import NoteName, read_source
from loom.operation.request import Request


def read_memory(request: Request, path: NoteName) -> Result:
    """Read a note, and count that as a use of it."""
    result = read_source(request, path)
    record_use(request.vault, request.actor, [result.json()["path"]])
    return result
