"""The whole queue, which the page asks for after every event. A note is parsed again only when its bytes change."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from loom.bus.item import Item
from loom.core.errors import Refused
from loom.doors.web.asked import public_notes
from loom.features.loop.cards import Cards
from loom.features.loop.cards.card import Card, card_in
from loom.features.loop.cards.store import CardStore
from loom.vault.note import Note
from loom.vault.vault import Vault
from loom.work.proposals import PENDING, is_card


class Reader(CardStore):
    """For one listing. It keeps the pending proposals that it passes, so that no folder is read twice."""

    def __init__(self, vault: Vault) -> None:
        super().__init__(vault)
        self.others: list[Item] = []

    def each(self, *states: str) -> Iterator[Card]:
        for entry in self.queue.entries(*states or self.queue.states):
            with suppress(Refused, OSError):
                if item := self.queue.read(entry):
                    if card := _card_in(item.id, item.state, item.path, item.note.data):
                        yield card
                    elif item.state == PENDING:
                        self.others.append(item)


def public_decisions(vault: Vault, *statuses: str) -> list[Card | Item]:
    """Newest first. With no status, all of them. Privacy is judged afresh each time."""
    cards = Cards(vault)
    reader = cards.store = Reader(vault)
    with public_notes(vault) as notes:
        found: list[Card | Item] = [card for card in cards.all(*statuses) if notes.shows_item(card.item.note)]
        found += [item for item in reader.others if notes.shows_item(item.note)]
    return sorted(found, key=lambda each: each.created if isinstance(each, Card) else each.note.get("created"))[::-1]


@lru_cache(maxsize=4096)
def _card_in(id: str, state: str, path: str, data: bytes) -> Card | None:
    item = Item(id, state, Note(path, data))
    return card_in(item) if is_card(item) else None
