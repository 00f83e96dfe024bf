"""What a yes does. It performs a payload only if it was given for that very payload, and otherwise prepares one."""

from dataclasses import replace

from loom.bus.item import moment
from loom.bus.queue import DONE, FAILED, WORKING
from loom.core.caller import Caller
from loom.core.errors import Conflict, LoomError, Refused, explain
from loom.core.settings import Settings
from loom.features.loop import card_note, performing, preparing
from loom.features.loop.card import Card
from loom.features.loop.card_store import CardStore
from loom.features.loop.outgoing import Words
from loom.vault import boxes
from loom.vault.vault import Vault
from loom.work.proposals import APPROVE, APPROVED, PENDING, Proposals

SECONDS_TO_READ = 30


def run(
    store: CardStore, card: Card, words: Words, *, dry: bool = False, caller: Caller | None = None, by_yes: bool = False
) -> Card:
    """Prepare the card. Whoever asked with a yes is waiting for the payload, so it does not take them by surprise."""
    vault = store.vault
    if card.status != FAILED:
        _require_open(card)
    if dry:
        read_only = Settings({**vault.settings.given, "read_only": "1"}, vault.settings.secrets)
        return preparing.prepared(Vault(read_only, vault.now), card, words)
    vault.require_home()
    with store.locked(card.id):
        card = _settled(store, card.id, card.status)
    made = preparing.prepared(vault, card, words)  # with no lock, since a model may take minutes
    with store.locked(card.id):
        now = store.newest(card.id)
        if (now.revision, now.status) != (card.revision, card.status):
            raise Conflict(f"Card {card.id} changed while it was being prepared. Look at it again.")
        if made.seal != card.seal:
            is_unseen = bool(caller and caller.is_model) or (bool(card.seal or card.replaced) and not by_yes)
            made = replace(made, changed_unseen=vault.timestamp() if is_unseen else "")
        return store.save(replace(made, item=now.item), PENDING, "card.prepared")


def approve(store: CardStore, card: Card, seal: str) -> Card:
    """`seal` is that of the payload which the owner had before them, and empty if they had none."""
    vault, seen = store.vault, card.versions[-1]
    _require_open(card)
    vault.require_writable()
    if not vault.is_home:
        Proposals(vault).decide(card.id, APPROVED)
        return store.copies(card.id)[0]
    with store.locked(card.id):
        now = _settled(store, card.id, PENDING)
        if card.item.state == APPROVED != now.item.state or now.versions[-1] != seen or (seal and seal != now.seal):
            raise Conflict(f"Card {card.id} has changed since it was shown, so nothing was done. Look at it again.")
        is_current = now.seal and now.typed_then == preparing.typed_digest(now)
        if is_current and seal:
            return performing.perform(store, now)
        if is_current:
            notice = "That yes was given before this was prepared. Read it, and approve it again."
            return store.save(replace(now, notice=notice), PENDING) if now.item.state == APPROVED else now
        if not preparing.kind_of(vault, now).action:  # nothing goes out, and the insight can be undone
            return performing.perform(store, preparing.prepared(vault, now, Words()))
        if now.item.note.get("seal") and not now.seal and not card_note.words_in(now.item):
            notice = (
                f"What this card would do was edited, so Loom dropped it. Your version is under “{card_note.NOTES}”. "
                f"Type your own text under “{card_note.WORDS}”."
            )
            store.save(replace(now, notice=notice), PENDING)
            raise Refused(notice)
    return run(store, now, Words(), by_yes=True)


def follow_note(store: CardStore, id: str) -> None:
    """Go on with a card that was ticked or moved, or that a crash left. The card itself tells how it went."""
    with store.locked(id):
        card = _recovered(store, id)
        if card.item.state != APPROVED:
            return
        if card.seal and _came_as_it_changed(store.vault, card):
            notice = "What this card would do changed just as you approved it. Read it, and approve it again."
            store.save(replace(card, notice=notice, changed_unseen=""), PENDING)
            return
    try:
        approve(store, card, card_note.seal_approved(card))
    except LoomError as error:
        with store.locked(id):
            now = store.newest(id)
            if (now.item.state, now.revision) == (APPROVED, card.revision):
                store.save(replace(now, notice=explain(error)), PENDING)


def _came_as_it_changed(vault: Vault, card: Card) -> bool:
    """Obsidian redraws an open note, so a tick or a drag that was meant for one payload can land on the next."""
    if not (changed := moment(card.changed_unseen)):
        return False
    facts = (vault.root / card.path).stat()
    given = facts.st_mtime if boxes.marked(card.item.opening, APPROVE) else facts.st_ctime  # a move sets only this
    return abs(given - changed.timestamp()) < SECONDS_TO_READ


def _recovered(store: CardStore, id: str) -> Card:
    """With the lock held, so a card in working/ is nobody's."""
    card = store.newest(id)
    if card.performed and card.status == PENDING:
        return store.save(card, DONE)
    if card.item.state == WORKING:
        return performing.give_up(store, card, "Loom was stopped in the middle of it.")
    return card


def _settled(store: CardStore, id: str, status: str) -> Card:
    card = _recovered(store, id)
    if card.status != status:
        _require_open(card)
    return card


def _require_open(card: Card) -> None:
    if card.status != PENDING:
        raise Refused(
            f"Card {card.id} is {card.status} already. {card.result or '`loom loop inbox` lists the others.'}"
        )
