"""Capture, for a model."""

from loom.agent.session import Session
from loom.agent.tool import Result, tool
from loom.features.capture import save


@tool()
def capture(session: Session, text: str) -> Result:
    """Save text as a new note in the inbox. It is marked as written by a model, so it is never evidence."""
    return save.capture(session.vault, text, by_model=True)._asdict()
