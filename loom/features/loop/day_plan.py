"""Give the day plan some time for the open cards."""

from loom.core.wording import plural
from loom.features.loop.cards import Cards
from loom.work.day_sources import DayDraft, DaySource, Wish, key_for
from loom.work.proposals import PENDING

MINUTES_A_CARD, MOST_MINUTES = 5, 45


def add_cards(draft: DayDraft) -> None:
    """Add one block, with no titles: they are other people's words, and a card may turn private."""
    shown = [card for card in Cards(draft.notes.vault).all(PENDING) if draft.notes.shows_item(card.item.note)]
    if shown:
        text = f"Decide on {plural(len(shown), 'open card')} (`loom loop inbox`)"
        draft.wishes.append(Wish(key_for("c"), text, min(MOST_MINUTES, MINUTES_A_CARD * (len(shown) + 1))))


SOURCE = DaySource("cards", 40, add_cards)
