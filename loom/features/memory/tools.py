"""The tools and the route of memory that have no command of the same shape."""

from typing import Annotated, Any, Literal

from loom.agent.session import Session
from loom.core.parameters import Arg
from loom.core.result import Result
from loom.features.memory import usage
from loom.features.memory.insights import value
from loom.features.memory.ops import Folder
from loom.features.memory.stores import Stores
from loom.features.search.documents import NoteName, read_source
from loom.features.search.tools import read
from loom.operation.request import Request

MOST_DOCUMENTS = 100


def memory_read(
    session: Session, path: str = "", offset: Annotated[int, Arg(least=0)] = 0, folder: Folder = ""
) -> dict[str, Any]:
    """Like `read`, for a document or a note, and it counts as a use. With no path, list the ingested documents."""
    with session.notes() as notes:
        stores = Stores(notes)
        if not path:
            return stores.documents(folder, MOST_DOCUMENTS)
        path = stores.note(path).path
    page = read(session, path, offset)
    if not offset:
        usage.record_use(session.vault, session.actor, [path])
    return page


def memory_stats(
    session: Session,
    limit: Annotated[int, Arg(least=1, most=100)] = 10,
    trend: Literal["rising", "falling", "stable"] | None = None,
) -> dict[str, Any]:
    """List the most valuable insights (0 to 100) with their uses and trend, and statistics of the connections."""
    with session.notes() as notes:
        return {
            "analytics": value.analytics(notes, limit=limit, trend=trend),
            "connections": usage.statistics(notes, limit),
        }


def read_memory(request: Request, path: NoteName) -> Result:
    """Read a note, and count that as a use of it."""
    result = read_source(request, path)
    usage.record_use(request.vault, request.actor, [result.json()["path"]])
    return result
