"""The state of things, for a model."""

from itertools import islice

from loom.agent.session import Session
from loom.agent.tool import Result, tool
from loom.changes import record as records
from loom.work.proposals import Proposals

MOST_LISTED = 20


@tool(read_only=True)
def list_proposals(session: Session) -> Result:
    """The proposals that wait for the owner. Only they can approve one: in Obsidian, or with `loom approve`."""
    pending = Proposals(session.vault).pending()
    with session.notes() as notes:
        public = islice((item for item in pending if notes.shows_item(item.note)), MOST_LISTED)
        listed = [{"id": item.id, "type": item.note.get("type"), "title": notes.masked(item.title)} for item in public]
    return {"proposals": listed}


@tool(read_only=True)
def list_changes(session: Session) -> Result:
    """The latest changes to the notes, newest first. The owner can take one back with `loom undo ID`."""
    listed = []
    with session.notes() as notes:
        for record in islice(records.newest_first(session.vault), MOST_LISTED):
            if notes.shows_item(record.note):
                # A summary can hold half of a link, which masking would miss, so only the paths are given.
                listed.append({"id": record.id, "created": record.note.get("created"), "paths": record.paths})
    return {"changes": listed}


TOOLS = (list_proposals, list_changes)
