"""A card as a chat message. A yes in that chat counts for the payload that the message showed."""

from typing import NamedTuple

from loom.core.caller import Caller
from loom.features.loop.cards.card import Card
from loom.privacy.gate import Gate
from loom.vault.markdown import fenced, literal
from loom.vault.names import SHORTEST_ID_PREFIX
from loom.vault.vault import Vault
from loom.work.proposals import PENDING, shown_as


class Message(NamedTuple):
    text: str
    sources: list[str]
    about: str


def heading_of(card: Card) -> str:
    """It tells a reply to this payload from a reply to an earlier one."""
    return f"Proposal {card.id[:SHORTEST_ID_PREFIX]}" + f" (ready {card.seal[:4]})" * bool(card.seal) + ":"


def message_for(vault: Vault, card: Card, opening: str = "") -> Message:
    code = card.id[:SHORTEST_ID_PREFIX]
    with Gate(vault, Caller.remote_owner()) as notes:
        is_withheld = bool(notes.withheld_spans(card.shown)) or not notes.shows_item(card.item.note)
        title, why = (literal(notes.masked(text)) for text in (card.title, card.why))
    if is_withheld:
        return Message(f"Card {code} rests on a private note. Look at it in Obsidian.", [], "")
    sources = [card.path, *card.item.note.get_list("sources")]
    if card.status != PENDING:
        return Message(f"{card.status.capitalize()}: {title}. {literal(card.result)}".strip(), sources, "")
    if card.seal:
        body = f"{fenced(card.shown)}\nReply “yes {code}” to do exactly this"
    else:
        body = f"{why}\n{literal(card.suggested_action)}\n\nReply “yes {code}” to prepare it"
    advice = f"“no {code}”, or “reply {code}” and your own words."
    parts = [f"{heading_of(card)} {title}", opening, f"{body}, {advice}"]
    return Message("\n\n".join(filter(None, parts)), sources, shown_as(card.item))
