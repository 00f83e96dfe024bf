"""The Loop's cards in a chat. A yes performs only the payload that this chat was last sent before the yes."""

import re
from datetime import UTC, datetime

from loom.core.errors import LoomError, UsageError, explain
from loom.features.chat import prompts
from loom.features.chat.received import Received, Reply
from loom.features.loop.card_message import heading_of, message_for
from loom.features.loop.cards import Cards
from loom.features.loop.cards.card import Card
from loom.features.loop.cards.payload import kind_of
from loom.vault.markdown import literal
from loom.vault.names import id_for
from loom.vault.vault import Vault
from loom.work.payloads import CARD
from loom.work.proposals import PENDING, is_card, shown_as
from loom.work.tasks import add_task


def card_reply(vault: Vault, card: Card, opening: str = "") -> Reply:
    text, sources, about = message_for(vault, card, opening)
    return Reply(text, sources, about=about)


def say_yes(message: Received, id: str) -> Reply:
    vault, cards = message.vault, Cards(message.vault)
    card = cards.find(id)
    if card.status != PENDING:
        return card_reply(vault, card)
    if not card.seal and kind_of(vault, card).action:
        return _prepare(message, card)
    if card.seal and not _was_shown(message, card):
        return card_reply(vault, card, "Nothing was sent, since your yes came before you had this.")
    try:
        return card_reply(vault, cards.approve_as_seen(card))
    except LoomError as error:
        return card_reply(vault, cards.find(id), literal(explain(error)))


def give_words(message: Received, words: str) -> Reply:
    code, _, text = re.sub(r"\s", " ", words, count=1).partition(" ")
    if not text.strip():
        raise UsageError("Send “reply”, the card's code, and your words. /proposals lists them.")
    waiting = [item for item in prompts.open_proposals(message.vault) if is_card(item)]
    id = message.settled("proposal", lambda: prompts.by_code(waiting, code, "proposal").id)
    return _prepare(message, Cards(message.vault).find(id), text)


def _prepare(message: Received, card: Card, text: str = "") -> Reply:
    """As a task, since a platform or a model may take minutes."""
    properties = {CARD: card.id, "reply_to": message.chat, "words": text or None}
    add_task(message.vault, CARD, f"Prepare card {card.id}", properties, id=id_for(CARD, message.id))
    return Reply(f"Preparing {prompts.code_of(card.item)}. Nothing goes out until you have seen it and said yes.")


def _was_shown(message: Received, card: Card) -> bool:
    quoted = message.item.note.get("quoted")
    if prompts.HEADING.match(quoted) and not quoted.startswith(heading_of(card)):
        return False  # it answers another payload
    # A service gives whole seconds, so the moment at which the message was stored counts too.
    stamp = message.item.path.rpartition("/")[2].partition(" ")[0]
    stored = datetime.fromtimestamp(int(stamp) / 1e9, UTC) if stamp.isdecimal() else None
    showings = (about for about in prompts.shown_before(message, stored) if about.partition(":")[0] == card.id)
    return next(showings, "") == shown_as(card.item)
