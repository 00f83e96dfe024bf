"""Open a closed card again. One that went out stays closed, and one that may have gone out comes back as failed."""

import threading
from contextlib import suppress
from dataclasses import replace

from loom.bus import events
from loom.bus.item import made_at
from loom.bus.queue import FAILED
from loom.core.errors import LoomError, Refused
from loom.features.loop import platforms
from loom.features.loop.cards.card import SETTLED, Card, unknown_result
from loom.features.loop.cards.store import CardStore
from loom.features.loop.platforms.platform import Signal
from loom.vault.vault import Vault
from loom.work.decisions import CARRIED_OUT, NOT_CLOSED, REOPENED
from loom.work.proposals import PENDING

ASKING_SECONDS = 3


def reopen(store: CardStore, card: Card) -> Card:
    vault = store.vault
    vault.require_home()
    _require_reopenable(store, card)
    stays_open = card.closed_as == SETTLED or _may_be_settled(vault, card)
    with vault.lock("cards"), store.locked(card.id):  # the first keeps a tick from filing a card of its thread
        card = store.newest(card.id)
        _require_reopenable(store, card)
        _require_newest_of_its_thread(store, card)
        card = store.without_payload(card) if store.is_outdated(card) else replace(card, notice="")
        if card.was_tried or _has_failed_before(vault, card):
            return store.save(replace(card, result=unknown_result(card)), FAILED, REOPENED)
        now = vault.timestamp()
        # A yes from before it was closed must not count, so its payload has to be shown anew.
        card = replace(card, result="", changed_unseen=now if card.seal else "", kept_open=now if stays_open else "")
        return store.save(card, PENDING, REOPENED)


def _require_reopenable(store: CardStore, card: Card) -> None:
    if card.performed or store.went_out(card):
        raise Refused(CARRIED_OUT.format(card.id))
    if not card.can_reopen:
        raise Refused(NOT_CLOSED.format(card.id, card.status))


def _require_newest_of_its_thread(store: CardStore, card: Card) -> None:
    for other in store.of_thread(card.thread):
        if other.id != card.id and (other.status == PENDING or made_at(other.item.note) > made_at(card.item.note)):
            raise Refused(f"Card {card.id} stays closed, since its thread has a newer card. Use that one.")


def _has_failed_before(vault: Vault, card: Card) -> bool:
    """Ask the log, since an older copy of the card does not say so, nor does one that an earlier release closed."""
    failures = events.newest_first(vault, type=f"item.{FAILED}")
    return any(event.get("item") == card.id for event in failures)


def _may_be_settled(vault: Vault, card: Card) -> bool:
    """Ask the platform now, since only that tells a reply from before the reopening from a later one."""
    name = platforms.platform_named(card.signal.get("source", ""))
    if name not in platforms.connected(vault.settings):
        return False
    answers: list[bool] = []

    def ask() -> None:
        with suppress(LoomError), platforms.open_platform(name, vault.settings) as platform:
            answers.append(
                bool(platform.settled([Signal(card.signal["source"], card.signal["type"], dict(card.facts))]))
            )

    asking = threading.Thread(target=ask, daemon=True)
    asking.start()
    asking.join(ASKING_SECONDS)
    return answers[0] if answers else True
