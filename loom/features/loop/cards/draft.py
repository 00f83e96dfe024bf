"""Draft a card's reply, in one model run that can do nothing but hand in the text."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

from pydantic import Field

from loom.agent.failures import Inconclusive
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.core.errors import NotFound, RunFailed, UsageError
from loom.features.loop import LoopSettings
from loom.features.loop.card_types import DecisionType
from loom.features.loop.cards.card import Card, paths_of
from loom.index.terms import words_in
from loom.privacy.gate import WITHHELD, Gate
from loom.vault.vault import Vault

MOST_LINKED, MOST_FOUND, LONGEST_NOTE, MOST_QUERY_WORDS = 5, 5, 2000, 60


def draft(vault: Vault, card: Card, kind: DecisionType, context: Mapping[str, Any]) -> tuple[str, list[str]]:
    """Return the text, and every note that the model was given."""
    from loom.agent import runner

    session = Session(vault, "loop", subject=card.id)
    with session.notes() as notes:
        given = _notes_for(notes, card)
    brief = {
        "instructions": kind.instructions or kind.suggested_action,
        "today": f"{vault.now():%A %Y-%m-%d}",
        "signal": card.signal,
        "context": context,
        "notes": given,
    }
    prompt = json.dumps(brief, ensure_ascii=False, default=str).encode(errors="replace").decode()
    with suppress(Inconclusive):
        runner.run(
            session, shipped_skill("loop-prepare"), [submit_draft], prompt, LoopSettings.of(vault.settings).loop_model
        )
    if not isinstance(session.outcome, str):
        raise RunFailed(f'The model gave no draft. Try again, or `loom loop run {card.id} --text "…"`.')
    return session.outcome, sorted({*given, *session.caller.read, *filter(None, [kind.path])})


def submit_draft(
    session: Session, text: Annotated[str, Field(description="The reply's words, exactly as they would go out.")]
) -> dict[str, Any]:
    """Hand in the draft of a card's reply. Nothing is sent: the owner reads it first."""
    if not text.strip() or WITHHELD in text:
        raise UsageError(f"Give the whole text, with no {WITHHELD} in it.")
    session.outcome = text
    return {"drafted": True}


def _notes_for(notes: Gate, card: Card) -> dict[str, str]:
    given = {}
    for path in paths_of(card.memory_refs)[:MOST_LINKED]:
        with suppress(NotFound):
            note = notes.read(path)
            given[note.path] = notes.masked(note.text, note.path, 0, LONGEST_NOTE)
    said = " ".join(str(card.facts.get(key) or "") for key in ("subject", "title", "text", "body"))
    query = " ".join(words_in(said[:LONGEST_NOTE].lower())[:MOST_QUERY_WORDS])  # words only: a sender sets no filter
    for match in notes.search(query, MOST_FOUND) if query else ():
        given.setdefault(match.hit.path, match.text[:LONGEST_NOTE])
    return given
