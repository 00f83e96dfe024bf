"""Read and rewrite cards, in a folder where sync may bring an older copy of one back."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace

from loom.bus import copies, performed
from loom.bus.queue import DONE, FAILED, FILED_BY_MONTH, FINISHED_AS, WORKING
from loom.changes import disk
from loom.core.errors import NotFound, Refused
from loom.features.loop.cards.card import (
    OPEN,
    Card,
    as_stored,
    body_of,
    card_in,
    front_of,
    has_dismissal,
    is_card,
    name_of,
    notes_in,
    properties_of,
    typed_lines,
    unknown_result,
    words_in,
)
from loom.operation.request import VAULT
from loom.privacy.judge import Judge
from loom.vault.names import id_for
from loom.vault.note import Note
from loom.vault.properties import compose
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.proposals import PENDING, SEAL, Proposals
from loom.work.worker import DONE_BEFORE


class CardStore:
    def __init__(self, vault: Vault) -> None:
        self.vault, self.queue = vault, Proposals(vault).queue

    def each(self, *states: str) -> Iterator[Card]:
        """Yield the cards, oldest first. One that cannot be read is left out, and `loom proposals` lists it."""
        for entry in self.queue.entries(*states or self.queue.states):
            with suppress(Refused, OSError):
                if (item := self.queue.read(entry)) and is_card(item):
                    yield card_in(item)

    def of_thread(self, thread: str) -> list[Card]:
        """List the newest copy of each card of a thread."""
        found, named = [], as_stored(thread).encode()
        for entry in self.queue.entries(*self.queue.states):
            with suppress(Refused, OSError):  # reading a card costs far more than looking through its bytes
                if named in entry.file.read_bytes() and (item := self.queue.read(entry)) and is_card(item):
                    found.append(card_in(item))
        return [*{card.id: card for card in sorted(found, key=self.rank) if card.thread == thread}.values()]

    def copies(self, id: str) -> list[Card]:
        """List a card's copies: the latest revision first, and of equals the one that has gone furthest."""
        found = self.queue.find(id)
        if not is_card(found):
            raise NotFound(f"{found.id} is a proposal, and no card. `loom loop inbox` lists the cards.")
        entries = self.queue.entries_of(found.id)
        cards = [card_in(item) for entry in entries if (item := self.queue.read(entry))]
        return sorted(cards or [card_in(found)], key=self.rank, reverse=True)

    def rank(self, card: Card) -> tuple[int, int]:
        return card.revision, self.queue.states.index(card.item.state)

    def locked(self, id: str, *, wait: bool = True) -> AbstractContextManager[bool]:
        return self.vault.lock(f"item-{self.queue.name}-{id}", wait=wait)

    def newest(self, id: str) -> Card:
        """Put older copies away, with the lock held. One that has replaced the newest loses its payload."""
        card = self._without_copies(id)
        if card.item.state in (*OPEN, FAILED) and not card.performed and self.went_out(card):
            return self.save(replace(card, notice="", result=DONE_BEFORE, performed=True), DONE)
        if card.item.state in OPEN and self.is_outdated(card):
            return self.save(self.without_payload(card), PENDING)
        return card

    def recovered(self, id: str) -> Card:
        """Mend what a crash left. The lock is held, so a card in working/ is nobody's."""
        card = self.newest(id)
        if card.performed and card.status == PENDING:
            return self.save(card, DONE)
        if card.item.state == WORKING:
            return self.give_up(card, "Loom was stopped in the middle of it.")
        return card

    def give_up(self, card: Card, cause: str) -> Card:
        return self.save(replace(card, result=f"{cause} {unknown_result(card)}"), FAILED, "item.failed")

    def is_outdated(self, card: Card) -> bool:
        return card.revision < self._last_revision(card.id)

    def without_payload(self, outdated: Card) -> Card:
        notice = "An older copy of this card came back, perhaps by sync. Check that it is not dealt with already."
        return replace(outdated, action=None, notice=notice)

    def _without_copies(self, id: str) -> Card:
        found = self.copies(id)
        card = found[0]
        for other in found[1:]:
            if self.rank(other) == self.rank(card) and typed_lines(card) < typed_lines(other):
                card = other
        for copy in (each for each in found if each is not card):
            has_own_words = not typed_lines(copy) <= typed_lines(card)
            if told := copies.put_away(self.queue, copy.item, has_own_words=has_own_words):
                notice = f"A copy of card {id} has other words of yours. It is beside the cards, as a conflicted copy."
                outbox.deliver(self.vault, VAULT, notice, told)
        return card

    def current(self, card: Card) -> Card:
        """Read its note again, since the owner may have typed in it meanwhile."""
        return replace(card, item=self.queue.current(card.item))

    @contextmanager
    def filing(self) -> Iterator[None]:
        """Let the cards that are added within the block share one judge, and with it one look at the vault."""
        usual = self.queue
        with Judge(self.vault) as judge:
            self.queue = replace(usual, judge=judge)
            try:
                yield
            finally:
                self.queue = usual

    def add(self, card: Card) -> Card:
        body = body_of(card)
        text = self.vault.redact(front_of(card, body) + body)
        return replace(card, item=self.queue.create(card.title, text, card.id, PENDING))

    def save(self, card: Card, state: str, event: str = "") -> Card:
        """Draw the note afresh, with the Approve box clear. The owner's words and properties stay."""
        item, redact = card.item, self.vault.redact
        self.vault.require_home()
        words, notes = words_in(item), notes_in(card)
        card = replace(card, revision=max(card.revision, self._last_revision(card.id)) + 1)
        card = replace(card, notice=redact(card.notice), result=redact(card.result))
        card = replace(card, replaced=card.replaced or item.note.get(SEAL) not in ("", card.seal))
        card = replace(card, was_tried=card.was_tried or FAILED in (item.state, state))
        dismissed = state == PENDING and item.state in OPEN and has_dismissal(item)
        body = redact(body_of(card, words=words, notes=notes, dismissed=dismissed))
        note = Note.from_text(item.path, item.note.text[: item.note.front.body_start] or compose({}, ""))
        for key, value in properties_of(card, body).items():
            if note.front.values.get(key) != (str(value) if isinstance(value, float) else value):
                note = note.with_property(key, value)
        if state not in FILED_BY_MONTH and note.get(FINISHED_AS):
            note = note.with_property(FINISHED_AS, None)
        note = Note.from_text(item.path, note.text.replace("\r\n", "\n") + body)
        saved = self.queue.rewrite(item, note, state, name_of(card, is_open=state == PENDING))
        performed.remember(self.vault, {id_for("revision", card.id): str(card.revision)})
        card = replace(card, item=saved)
        if event:
            how = {"closed_as": card.closed_as} if card.closed_as else {}
            self.queue.announce(saved, "loop", event, title=card.title, **how)
        return card

    def discard(self, card: Card) -> None:
        disk.trash(self.vault, card.path)

    def note_sent(self, card: Card) -> None:
        performed.mark_done(self.vault, card.id)
        performed.mark_done(None, id_for(card.id, card.seal))  # another vault may have a card of its own with this id

    def went_out(self, card: Card) -> bool:
        return performed.is_done(self.vault, card.id) or performed.is_done(None, id_for(card.id, card.seal))

    def _last_revision(self, id: str) -> int:
        known = performed.recall(self.vault, id_for("revision", id))
        return int(known) if known.isdecimal() else 0
