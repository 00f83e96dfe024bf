"""Make signals of recent insights, for the platforms that are not connected."""

from collections.abc import Callable, Collection
from functools import cache

from loom.bus.queue import DONE
from loom.features.loop.cards import Cards
from loom.features.loop.cards.card import Card
from loom.features.loop.platforms import ACCOUNTS
from loom.features.loop.platforms.platform import Signal
from loom.features.loop.shapes import INSIGHT, bare, checked
from loom.features.memory.insights.insight import insights_folder
from loom.features.memory.insights.queries import Insights
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.vault import Vault

RECENT_DAYS, MOST_INSIGHTS = 2, 50


def recent_insights(vault: Vault, connected: Collection[str]) -> list[Signal]:
    """List those of each channel with no connector, except any that came from a card and would only make another."""

    if not (vault.root / insights_folder(vault)).is_dir():
        return []
    channels = [name for each in ACCOUNTS if each.name not in connected for name in (each.name, *each.aliases)]
    found, today = [], vault.now().date()
    finished = cache(lambda: Cards(vault).all(DONE))
    with Index(vault) as index:
        insights = Insights(Gate(index))
        for channel in channels:
            for each in insights.select(limit=MOST_INSIGHTS, channel=channel, days=RECENT_DAYS, as_of=today):
                people = (name.strip("[]").rpartition("|")[2].rpartition("/")[2] for name in each.people)
                payload = {"id": each.id, "title": each.title, "text": each.description, "from": next(people, None)}
                payload |= {"kind": each.type, "urgency": each.urgency, "path": each.path}
                if not (each.by_loom and _is_from_a_card(each.source, finished)):
                    found.append(checked({"source": channel, "type": INSIGHT, "payload": payload}))
    return found


def _is_from_a_card(source: str, finished: Callable[[], list[Card]]) -> bool:
    """Tell whether an insight's source is a card, or the message of one."""
    if not source or source.startswith("card "):
        return bool(source)
    places = (str(card.facts.get(field, "")) for card in finished() for field in ("url", "message_id"))
    return any(bare(place).startswith(bare(source)) for place in places)
