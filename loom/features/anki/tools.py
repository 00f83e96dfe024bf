"""The tools with which a model, Loom's own or a host's, makes cards."""

from dataclasses import asdict
from typing import Annotated

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Result, Tool, tool
from loom.core.settings import Settings
from loom.features.anki import overview, pushing
from loom.features.anki.writing import NewCard, write_cards

MOST_CARDS = 40


@tool()
def anki_add_cards(
    session: Session,
    topic: Annotated[str, Field(description="A few words. It names the note that holds the cards.")],
    cards: Annotated[list[NewCard], Field(min_length=1, max_length=MOST_CARDS)],
    deck: Annotated[str, Field(description="Only if the owner named one.")] = "",
) -> Result:
    """Save flashcards for Anki. Each needs a quote from the owner's text or a raw source that supports its answer.
    Those that pass are kept, known ones are skipped, and `refused` says what is wrong with the rest."""
    return asdict(write_cards(session.vault, topic, deck, cards))


@tool(read_only=True)
def anki_status(session: Session, topic: Annotated[str, Field(description="Empty for every topic.")] = "") -> Result:
    """Count the flashcards, say whether Anki is open, and list a topic's questions and the stale cards to correct."""
    return overview.status(session.vault, session.caller) | overview.listed(session.vault, session.caller, topic)


@tool()
def anki_push(session: Session) -> Result:
    """Send the waiting flashcards to Anki now, and sync it. Otherwise Loom's schedule does so."""
    return asdict(pushing.push(session.vault))


def tools_for(settings: Settings, *, hosts: bool) -> tuple[Tool, ...]:
    return (anki_add_cards, anki_status, *[anki_push] * hosts) if settings.anki else ()
