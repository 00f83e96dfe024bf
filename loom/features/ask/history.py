"""Earlier turns of a conversation, as a model may see them now."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from loom.changes.citation import SUPPORT_LINE, Citation
from loom.changes.evidence import cite, supports_in
from loom.core.errors import NotFound, Refused
from loom.features.ask.answer import ONLY_PASSAGES
from loom.operation.conversation import ANSWERED, PASSAGES, Exchange
from loom.privacy.gate import Gate
from loom.vault.note import Note
from loom.vault.vault import Vault
from loom.work import transcripts

MOST_NOTES_NAMED = 20


def turns_on(vault: Vault, channel: str, days: int = 1) -> list[Exchange]:
    """Read a channel's transcript back: each thing that the owner said, with Loom's reply to it."""
    said = transcripts.said(vault, channel, days)
    pairs = ((first, second) for first, second in pairwise(said) if first.speaker == transcripts.OWNER)
    return [
        _exchange(first.text, second.text, second.sources)
        for first, second in pairs
        if second.speaker == transcripts.LOOM
    ]


def _exchange(question: str, text: str, sources: Sequence[str]) -> Exchange:
    supports = supports_in(Note.from_text("", text), anywhere=True)
    citations = [Citation(path, "", 0, "") for path in (*(support.target for support in supports), *sources)]
    is_answer = citations and ONLY_PASSAGES not in text
    return Exchange(question, SUPPORT_LINE.sub("", text).strip(), ANSWERED if is_answer else PASSAGES, citations)


def shown_turns(notes: Gate, turns: Sequence[Exchange]) -> list[dict[str, Any]]:
    return [
        {
            "question": notes.masked(turn.question),
            "status": turn.status,
            "answer": notes.masked(turn.answer) if turn.status == ANSWERED else "(none)",
            "notes": list(dict.fromkeys(notes.find(cited.path) for cited in turn.citations[:MOST_NOTES_NAMED])),
        }
        for turn in turns
        if _is_public(notes, turn)
    ]


def _is_public(notes: Gate, turn: Exchange) -> bool:
    """Tell whether its quotes could still be given. A note that has gone may have moved to a private folder."""
    try:
        for cited in turn.citations:
            if turn.status == ANSWERED and cited.quote:
                cite(notes, cited.path, cited.quote)
            else:
                notes.find(cited.path)
    except (NotFound, Refused):
        return False
    return True
