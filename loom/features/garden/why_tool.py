"""`loom why`, for a model."""

from loom.agent.session import Session
from loom.agent.tool import Result, tool
from loom.features.garden.why import why as trace

MOST_LISTED = 40


@tool(read_only=True)
def why(session: Session, path: str) -> Result:
    """Show the quotes that Loom's text in a note rests on, and what rests on quotes from this note."""
    with session.notes() as notes:
        found = trace(notes, notes.find(path))
        for key in ("rests_on", "supports"):
            shown = (each for each in found[key] if not notes.withheld_spans(f"[[{each['path']}]] {each['quote']}"))
            found[key] = list(shown)[:MOST_LISTED]
    return found
