"""Which payload of a card a door last showed, for a yes that names no seal."""

from collections.abc import Iterable

from loom.bus import performed
from loom.features.loop.cards.card import Card
from loom.vault.names import id_for
from loom.vault.vault import Vault

UNPREPARED = "unprepared"


def note_shown(vault: Vault, door: str, cards: Iterable[Card]) -> None:
    performed.remember(vault, {id_for("shown", door, card.id): card.seal or UNPREPARED for card in cards})


def may_be_meant(vault: Vault, door: str, card: Card) -> bool:
    """Whether a yes at this door can only be for the card as it is.

    If the door has shown nothing, the owner read the card elsewhere. That is enough for its first payload, unless a
    model asked for that one.
    """
    if not card.seal:
        return True  # a yes sends nothing
    last = performed.recall(vault, id_for("shown", door, card.id))
    return last == card.seal if last else not (card.replaced or card.changed_unseen)
