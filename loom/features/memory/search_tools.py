"""The stores of memory, for a model."""

from typing import Annotated, Literal

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Result, Tool, tool
from loom.features.ask import tools as recall
from loom.features.memory.changes import require_scope
from loom.features.memory.stores import Stores, notes_folder
from loom.features.memory.usage import record_use

Folder = Annotated[str, Field(description="Only what is under this folder.")]
MOST_DOCUMENTS = 100


@tool(read_only=True)
def memory_search(
    session: Session,
    query: str,
    store: Literal["", "notes", "documents", "insights"] = "",
    folder: Folder = "",
    connections: Annotated[bool, Field(description="Also give what is often used with each hit.")] = False,
    limit: Annotated[int, Field(ge=1, le=10, description="For each store.")] = 5,
) -> Result:
    """Like `search`, with the hits grouped by store: notes, ingested documents and insights."""
    session.progress(f"Searching for {query}")
    with session.notes() as notes:
        return Stores(notes).search(
            query,
            stores=[store] if store else [],
            folder=folder,
            limit=limit,
            connections=connections,
            shown_as=recall.as_passage,
        )


@tool(read_only=True)
def memory_read(
    session: Session, path: str = "", offset: Annotated[int, Field(ge=0)] = 0, folder: Folder = ""
) -> Result:
    """Like `read`, for a document or a note, and it counts as a use. With no path, list the ingested documents."""
    with session.notes() as notes:
        stores = Stores(notes)
        if not path:
            return stores.documents(folder, MOST_DOCUMENTS)
        path = stores.note(path).path
    page: Result = recall.read(session, path, offset)
    record_use(session.vault, session.actor, [] if offset else [path])
    return page


@tool()
def memory_add(session: Session, text: str, title: str = "") -> Result:
    """Save a memory note. It is marked as written by a model, so it is never evidence."""
    require_scope(session.vault, notes_folder(session.vault), session.folders)
    with session.notes() as notes:
        return Stores(notes).add_note(text, title)._asdict()


@tool()
def memory_delete(session: Session, path: recall.NotePath) -> Result:
    """Move an insight or a memory note to the trash, or propose that if it is the owner's. A fact that was once true is
    closed instead, with insight_update."""
    with session.notes() as notes:
        return Stores(notes).delete_note(path)._asdict()


FOR_SKILLS: tuple[Tool, ...] = (memory_search, memory_read, memory_add)
FOR_HOSTS: tuple[Tool, ...] = (memory_delete,)
