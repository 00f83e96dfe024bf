"""The task that goes on with a card: after a tick or a move, or for a chat that must not wait."""

from contextlib import suppress

from loom.bus.item import Item
from loom.core.errors import LoomError, NotFound, explain
from loom.features.loop.card_message import message_for
from loom.features.loop.cards import Cards, approval
from loom.vault.markdown import literal
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.payloads import CARD
from loom.work.proposals import PENDING
from loom.work.worker import Outcome


def go_on(vault: Vault, task: Item) -> Outcome:
    cards, id = Cards(vault), task.note.get(CARD)
    if not task.note.get("reply_to"):
        with suppress(NotFound):  # deleted meanwhile
            approval.follow_note(cards.store, cards.find(id).id)
        return Outcome()
    # This only ever prepares, whatever the task's note says.
    text, problem = task.note.get("words"), ""
    card = cards.find(id)
    try:
        if card.status == PENDING and (text or not card.seal):
            card = cards.run(id, text=text)
    except LoomError as error:
        card, problem = cards.find(id), literal(explain(error))
    message = message_for(vault, card, problem)
    extras = {"about": message.about or None}
    outbox.deliver(vault, outbox.reply_to(task), message.text, f"{task.id} card", message.sources, extras)
    return Outcome()
