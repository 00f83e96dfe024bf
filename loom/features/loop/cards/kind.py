"""Cards as a kind of proposal. The first yes prepares a payload, and after a failure a card waits for a fresh yes."""

from contextlib import suppress
from dataclasses import replace

from loom.bus.item import Item
from loom.bus.queue import FAILED
from loom.core.caller import Caller
from loom.core.errors import LoomError, NotFound, Refused, explain
from loom.core.result import Result, code, command
from loom.features.loop.cards import Cards
from loom.features.loop.cards.card import CARD, Card, card_in
from loom.features.review.wording import presented
from loom.operation.display import as_markdown
from loom.operation.request import Request
from loom.vault.names import SHORTEST_ID_PREFIX
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.decisions import Decision, Kind, as_seen_by
from loom.work.proposals import PENDING
from loom.work.tasks import add_task
from loom.work.worker import Outcome

DETAILS = ("confidence", "memory_refs", "signal", "suggested_action", "payload", "thread")


def decision_of(card: Card) -> Decision:
    return Decision(
        card.item,
        card.status,
        card.title,
        card.why,
        shown=card.shown,
        seal=card.seal,
        suggestion=card.suggested_action or "Decide what to do.",
        result=card.result,
        notice=card.notice,
        details={name: getattr(card, name) for name in DETAILS} | card.course() | {"was_tried": card.was_tried},
        revision=card.revision,
        can_reopen=card.can_reopen,
        is_first=not (card.replaced or card.changed_unseen),
        problem=card.result if card.status == FAILED else "",
    )


class CardKind(Kind):
    listed_by = "loop inbox"

    def read(self, item: Item) -> Decision:
        try:
            return decision_of(card_in(item))
        except Refused as edited:  # it can still be dismissed
            return Decision(item, item.state, item.title, "", notice=str(edited))

    def current(self, vault: Vault, item: Item) -> Decision:
        with suppress(Refused):
            return decision_of(Cards(vault).find(item.id))
        return self.read(item)

    def prepare(self, request: Request, decision: Decision, words: str) -> Decision:
        """Prepare a card, or queue that if the door cannot wait, since a platform or a model may take minutes."""
        if request.can_wait:
            return decision_of(Cards(request.vault).run(decision.id, text=words, caller=request.caller))
        properties = {CARD: decision.id, "reply_to": request.reply_to, "words": words or None}
        add_task(request.vault, CARD, f"Prepare card {decision.id}", properties, id=request.id_for(CARD))
        return replace(decision, is_queued=True)

    def approve(self, request: Request, decision: Decision) -> Decision:
        from loom.features.loop.cards import approval, payload

        cards, card = Cards(request.vault), card_in(decision.item)
        cards.find(card.id)  # refuses if any copy cannot be read, since that one may be the newest
        if not request.can_wait and not card.seal and payload.type_of(request.vault, card).action:
            return self.prepare(request, decision, "")
        return decision_of(approval.approve(cards.store, card, card.seal))

    def dismiss(self, vault: Vault, decision: Decision) -> Decision:
        store = Cards(vault).store
        with store.locked(decision.id):
            if vault.is_home and not vault.settings.read_only:
                with suppress(Refused):
                    store.newest(decision.id)
            return super().dismiss(vault, decision)

    def reopen(self, vault: Vault, decision: Decision) -> Decision:
        from loom.features.loop.cards.reopening import reopen

        cards = Cards(vault)
        return decision_of(reopen(cards.store, cards.find(decision.id)))

    def words_hint(self, decision: Decision) -> str:
        reply = command(f"loop run {decision.id} --text", "WORDS", chat=f"reply {decision.id[:SHORTEST_ID_PREFIX]}")
        return f"For your own words, use {reply}."

    def work(self, vault: Vault, task: Item) -> Outcome:
        """Go on with a card after a tick or a move, or prepare one for a chat."""
        from loom.features.loop.cards import approval

        cards, id = Cards(vault), task.note.get(CARD)
        if task.note.get("reply_to"):
            _prepare_and_tell(cards, id, task)
        else:
            with suppress(NotFound):  # deleted meanwhile
                approval.follow_note(cards.store, cards.find(id).id)
        return Outcome()


def _prepare_and_tell(cards: Cards, id: str, task: Item) -> None:
    """Prepare a card, and never perform it, whatever the task's note says."""
    card, words, problem = cards.find(id), task.note.get("words"), ""
    try:
        if card.status == PENDING and (words or not card.seal):
            card = cards.run(id, text=words)
    except LoomError as error:
        card, problem = cards.find(id), explain(error)
    request = Request(cards.vault, Caller.remote_owner())
    try:
        told = presented(request, as_seen_by(request, decision_of(card)), problem)
    except NotFound:
        told = Result({}, f"Card {code(card.id)} rests on a private note. Look at it in Obsidian.")
    text, extras = as_markdown(told.text(), request), {"about": told.about or None}
    outbox.deliver(cards.vault, outbox.reply_to(task), text, f"{task.id} card", request.caller.read, extras)


KIND = CardKind()
