"""Prepare a card, perform it at most once, and keep an insight of it. A yes counts only for its very payload."""

from contextlib import ExitStack
from dataclasses import replace
from email.utils import parseaddr

from loom.bus.item import moment
from loom.bus.queue import DONE, FAILED, WORKING
from loom.core.caller import Caller
from loom.core.errors import Conflict, LoomError, NothingDone, Refused, UsageError, explain
from loom.core.settings import Settings
from loom.features.loop import platforms
from loom.features.loop.cards import payload
from loom.features.loop.cards.card import MEMORY, NOTES, UNSENT, WORDS, Card, plain, seal_approved, words_in
from loom.features.loop.cards.payload import Wording
from loom.features.loop.cards.store import CardStore
from loom.features.memory.entities.queries import Entities
from loom.features.memory.insights.changes import add_insight
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault import boxes, markdown
from loom.vault.links import wikilink
from loom.vault.names import one_line
from loom.vault.vault import Vault
from loom.work.proposals import APPROVE, APPROVED, PENDING, Proposals

SECONDS_TO_READ = 30


def run(
    store: CardStore,
    card: Card,
    words: Wording,
    *,
    dry: bool = False,
    caller: Caller | None = None,
    by_yes: bool = False,
) -> Card:
    """Prepare the card. Whoever asked with a yes is waiting for the payload, so it does not take them by surprise."""
    vault = store.vault
    if card.status != FAILED:
        _require_open(card)
    if dry:
        read_only = Settings({**vault.settings.given, "read_only": "1"}, vault.settings.secrets)
        return payload.prepared(Vault(read_only, vault.now), card, words)
    vault.require_home()
    with store.locked(card.id):
        card = _settled(store, card.id, card.status)
    made = payload.prepared(vault, card, words)  # with no lock, since a model may take minutes
    with store.locked(card.id):
        now = store.newest(card.id)
        if (now.revision, now.status) != (card.revision, card.status):
            raise Conflict(f"Card {card.id} changed while it was being prepared. Look at it again.")
        if made.seal != card.seal:
            is_unseen = bool(caller and caller.is_model) or (bool(card.seal or card.replaced) and not by_yes)
            made = replace(made, changed_unseen=vault.timestamp() if is_unseen else "")
        return store.save(replace(made, item=now.item), PENDING, "card.prepared")


def approve(store: CardStore, card: Card, seal: str) -> Card:
    """Act on a yes. `seal` is that of the payload which the owner had before them, and empty if they had none."""
    vault, seen = store.vault, card.versions[-1]
    _require_open(card)
    vault.require_writable()
    if not vault.is_home:
        Proposals(vault).put_in(card.id, APPROVED)
        return store.copies(card.id)[0]
    with store.locked(card.id):
        now = _settled(store, card.id, PENDING)
        if card.item.state == APPROVED != now.item.state or now.versions[-1] != seen or (seal and seal != now.seal):
            raise Conflict(f"Card {card.id} has changed since it was shown, so nothing was done. Look at it again.")
        is_current = now.seal and now.typed_then == payload.typed_digest(now)
        if is_current and seal:
            return perform(store, now)
        if is_current:
            notice = "That yes was given before this was prepared. Read it, and approve it again."
            return store.save(replace(now, notice=notice), PENDING) if now.item.state == APPROVED else now
        if not payload.type_of(vault, now).action:  # nothing goes out, and the insight can be undone
            return perform(store, payload.prepared(vault, now, Wording()))
        if now.item.note.get("seal") and not now.seal and not words_in(now.item):
            notice = (
                f"What this card would do was edited, so Loom dropped it. Your version is under “{NOTES}”. "
                f"Type your own text under “{WORDS}”."
            )
            store.save(replace(now, notice=notice), PENDING)
            raise Refused(notice)
    return run(store, now, Wording(), by_yes=True)


def follow_note(store: CardStore, id: str) -> None:
    """Go on with a card that was ticked or moved, or that a crash left. The card itself tells how it went."""
    with store.locked(id):
        card = store.recovered(id)
        if card.item.state != APPROVED:
            return
        if card.seal and _came_as_it_changed(store.vault, card):
            notice = "What this card would do changed just as you approved it. Read it, and approve it again."
            store.save(replace(card, notice=notice, changed_unseen=""), PENDING)
            return
    try:
        approve(store, card, seal_approved(card))
    except LoomError as error:
        with store.locked(id):
            now = store.newest(id)
            if (now.item.state, now.revision) == (APPROVED, card.revision):
                store.save(replace(now, notice=explain(error)), PENDING)


def _came_as_it_changed(vault: Vault, card: Card) -> bool:
    """Tell whether a tick or a drag may have been meant for the last payload, since Obsidian redraws an open note."""
    if not (changed := moment(card.changed_unseen)):
        return False
    facts = (vault.root / card.path).stat()
    given = facts.st_mtime if boxes.marked(card.item.opening, APPROVE) else facts.st_ctime  # a move sets only this
    return abs(given - changed.timestamp()) < SECONDS_TO_READ


def _settled(store: CardStore, id: str, status: str) -> Card:
    card = store.recovered(id)
    if card.status != status:
        _require_open(card)
    return card


def _require_open(card: Card) -> None:
    if card.status != PENDING:
        raise Refused(
            f"Card {card.id} is {card.status} already. {card.result or '`loom loop inbox` lists the others.'}"
        )


def perform(store: CardStore, card: Card) -> Card:
    """Do what the card showed, with its lock held. After an error that had no effect, it waits for a fresh yes."""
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
            store.save(replace(card, notice=explain(error)), PENDING, UNSENT)
            raise
        card = store.save(replace(card, notice=""), WORKING)  # on disk before anything goes out
        try:
            result = platform.perform(action)
        except (NothingDone, Refused, UsageError) as error:
            store.save(replace(store.current(card), notice=explain(error)), PENDING, UNSENT)
            raise
        except Exception as error:
            return store.give_up(store.current(card), explain(error))
        store.note_sent(card)
        if name == "slack":  # which knows only the id
            result = result.replace(action["channel"], payload.place_in_slack(card, action))
        card = store.save(replace(store.current(card), result=result, performed=True), DONE, "item.done")
    return _learn_from(store, card)


def _remember(store: CardStore, card: Card) -> Card:

    if store.queue.belongs_in_private(card.item.note):
        raise Refused(f"This card is private, and memory is not. Close it with `loom loop done {card.id}`.")
    card = store.save(card, PENDING)
    result = f"Kept as an action item: {learn(store.vault, card)}"
    return store.save(replace(store.current(card), result=result, performed=True), DONE, "item.done")


def _learn_from(store: CardStore, card: Card) -> Card:

    try:
        if not store.queue.belongs_in_private(card.item.note):
            learn(store.vault, card)
    except (LoomError, OSError) as error:  # it has gone out, and must not look as if it had not
        return store.save(replace(card, result=f"{card.result} Memory could not keep it: {explain(error)}"), DONE)
    return card


PERSON_FIELDS = ("from", "user_name", "author", "organizer")


def learn(vault: Vault, card: Card) -> str:
    """Keep an insight, marked as Loom's, and return its path. It turns private with the card's notes."""
    action, facts = card.payload or {}, card.facts
    is_todo = action["platform"] == MEMORY
    said = payload.text_in(action) if is_todo else card.shown
    notes = ", ".join(map(wikilink, card.item.note.get_list("sources")))
    parts = [
        plain(card.why if is_todo else card.result),
        markdown.quoted(plain(said)),
        f"From memory: {notes}" if notes else "",
    ]
    who = str(next(filter(None, map(facts.get, PERSON_FIELDS)), ""))
    name, address = parseaddr(who) if "@" in who else (who, "")
    source = facts.get("url") or facts.get("message_id") or f"card {card.id}"
    caller = Caller.model()
    caller.read.update(card.sources, card.drafted_from)
    return add_insight(
        vault,
        caller,
        card.title if is_todo else f"Done: {card.title}",
        "\n\n".join(part.strip() for part in parts if part),
        type="action_item" if is_todo else "decision",
        channels=[_short(card.signal["source"])],
        people=[_short(_known_as(vault, address) or name or address)] if who else [],
        source=_short(source),
        key=f"card {card.id} {card.seal}",
    ).path


def _known_as(vault: Vault, address: str) -> str:
    """Return the address if memory has it, since it names the person more surely than a name."""
    with Index(vault) as index:
        return address if address and Entities(Gate(index)).matching(address) else ""


def _short(value: object) -> str:
    return one_line(plain(str(value)), 300)
