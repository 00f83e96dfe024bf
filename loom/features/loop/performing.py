"""Do what a card showed, at most once."""

from contextlib import ExitStack
from dataclasses import replace

from loom.bus.queue import DONE, FAILED, WORKING
from loom.core.errors import LoomError, NothingDone, Refused, UsageError, explain
from loom.features.loop import platforms
from loom.features.loop.card import Card
from loom.features.loop.card_store import CardStore
from loom.features.loop.outgoing import MEMORY
from loom.work.proposals import PENDING


def perform(store: CardStore, card: Card) -> Card:
    """With the card's lock held. If it surely had no effect, the card waits again and the error is raised."""
    action = card.payload or {}
    if action["platform"] == MEMORY:
        return _remember(store, card)
    name, settings = action["platform"], store.vault.settings
    with ExitStack() as stack:
        try:
            if name not in platforms.connected(settings):
                raise Refused(f"{name} is not connected, so nothing was sent. Run `loom connect {name}`, then approve.")
            platform = stack.enter_context(platforms.open_platform(name, settings))
        except LoomError as error:
            store.save(replace(card, notice=explain(error)), PENDING)
            raise
        card = store.save(replace(card, notice=""), WORKING)  # on disk before anything goes out
        try:
            result = platform.perform(action)
        except (NothingDone, Refused, UsageError) as error:
            store.save(replace(store.current(card), notice=explain(error)), PENDING)
            raise
        except Exception as error:
            return give_up(store, store.current(card), explain(error))
        store.note_sent(card)
        card = store.save(replace(store.current(card), result=result, performed=True), DONE, "item.done")
    return _learn_from(store, card)


def give_up(store: CardStore, card: Card, cause: str) -> Card:
    result = f"{cause} Whether it went out is unknown. Check, and if you want it again: loom loop run {card.id}"
    return store.save(replace(card, result=result), FAILED, "item.failed")


def _remember(store: CardStore, card: Card) -> Card:
    from loom.features.loop.learning import learn

    if store.queue.belongs_in_private(card.item.note):
        raise Refused(f"This card is private, and memory is not. Close it with `loom loop done {card.id}`.")
    card = store.save(card, PENDING)
    result = f"Kept as an action item: {learn(store.vault, card)}"
    return store.save(replace(store.current(card), result=result, performed=True), DONE, "item.done")


def _learn_from(store: CardStore, card: Card) -> Card:
    from loom.features.loop.learning import learn

    try:
        if not store.queue.belongs_in_private(card.item.note):
            learn(store.vault, card)
    except (LoomError, OSError) as error:  # it has gone out, and must not look as if it had not
        return store.save(replace(card, result=f"{card.result} Memory could not keep it: {explain(error)}"), DONE)
    return card
