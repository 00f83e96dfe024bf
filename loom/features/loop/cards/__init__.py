"""File, list, prepare and close the cards of a vault. `kind` joins them to the decisions, and `ops` to the doors."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from loom.bus.queue import DONE
from loom.core.caller import Caller
from loom.core.errors import NotFound, Refused
from loom.features.loop.card_types import as_mapping
from loom.features.loop.cards.card import BY_OWNER, FINISHED, OPEN, Card, as_card_title, bounded, paths_of, plain
from loom.features.loop.cards.store import CardStore
from loom.vault.cache import has_looked, note_look
from loom.vault.names import id_for
from loom.vault.private_folders import PRIVATE_FOLDER
from loom.vault.vault import Vault
from loom.work.proposals import DISMISSED, PENDING

if TYPE_CHECKING:
    from loom.features.loop.platforms.platform import Signal

MOST_VERSIONS = 200
KEPT_BY_UPDATE = ("id", "created", "replaced", "revision", "item", "drafted_from")  # the owner may reuse a draft


class Cards:
    def __init__(self, vault: Vault) -> None:
        self.vault, self.store = vault, CardStore(vault)
        self._threads: dict[str, dict[str, Card]] = {}
        self._listed_at: int | None = None
        self._new: list[Card] | None = None
        self._pending = self.store.queue.state_folder(PENDING)

    @contextmanager
    def batch(self) -> Iterator[list[Card]]:
        """Let many calls of `file` share one lock, one check and one event."""
        if self._new is not None:
            yield self._new
            return
        self.vault.require_writable()
        with self.vault.lock("cards"), self.store.filing():
            new = self._new = []
            try:
                yield new
            finally:
                self._new = None
                if new:
                    title = f"{new[0].title}, and {len(new) - 1} more" if new[1:] else new[0].title
                    self.store.queue.announce(new[0].item, "loop", "item.filed", title=title, count=len(new))

    def file(
        self,
        *,
        type: str,
        title: str,
        why: str,
        confidence: float,
        memory_refs: Sequence[str],
        signal: "Signal | Mapping[str, Any]",
        suggested_action: str,
        thread: str,
        version: str,
    ) -> tuple[Card, bool]:
        """File a thread's card, or update its open one with a new `version`. Returns it, and whether it is new."""
        redact, mark = self.vault.redact, id_for("card", thread, version)
        card = Card(
            id=mark,
            type=type,
            title=as_card_title(redact(title)) or type,
            confidence=round(float(confidence), 2),
            why=bounded(redact(why)),
            memory_refs=list(memory_refs),
            signal=bounded(redact.deep(dict(as_mapping(signal)))),
            suggested_action=plain(redact(suggested_action)),
            thread=redact(thread),
            versions=[mark],
            created=self.vault.timestamp(),
            sources=paths_of(memory_refs),
        )
        with self.batch() as new:
            known = self._by_thread().setdefault(card.thread, {})
            if seen := next((each for each in known.values() if mark in each.versions), None):
                return seen, False
            updates = (self._update(each.id, card) for each in known.values() if each.status == PENDING)
            updated = next(filter(None, updates), None)
            filed = updated or self.store.add(card)
            if not updated:
                new.append(filed)
            known[filed.id], self._listed_at = filed, self._last_change()
        return filed, not updated

    def all(self, *statuses: str) -> list[Card]:
        """List the cards, newest first, where a follow-up counts as new. With no status, all of them."""
        states = [state for status in statuses for state in (OPEN if status == PENDING else [status])]
        newest = {card.id: card for card in sorted(self.store.each(*states), key=self.store.rank)}
        return sorted(newest.values(), key=lambda card: (card.followed_up or card.created, card.id), reverse=True)

    def find(self, id: str) -> Card:
        return self.store.copies(id)[0]

    def close(self, card: Card, reason: str) -> Card:
        """Close a card that was settled elsewhere, unless it was finished, updated or reopened meanwhile."""
        with self.store.locked(card.id):
            now = self.store.newest(card.id)
            if now.status != PENDING or (now.versions[-1], now.kept_open) != (card.versions[-1], card.kept_open):
                return now
            return self.store.save(replace(now, action=None, notice="", result=reason), DONE, "item.done")

    def done(self, id: str) -> Card:
        id = self.find(id).id
        with self.store.locked(id):
            self.vault.require_home()
            card = self.store.recovered(id)
            if card.status in (DONE, DISMISSED):
                raise Refused(f"Card {id} is {card.status} already. `loom loop inbox` lists the open ones.")
            return self.store.save(replace(card, notice="", result=BY_OWNER), DONE, "item.done")

    def run(
        self,
        id: str,
        *,
        dry: bool = False,
        text: str = "",
        response: str = "",
        event: str = "",
        caller: Caller | None = None,
    ) -> Card:
        """Prepare the action, from the owner's words if they give any. Nothing is sent."""
        from loom.features.loop.cards import approval
        from loom.features.loop.cards.payload import Wording

        return approval.run(self.store, self.find(id), Wording(text, response, event), dry=dry, caller=caller)

    def prune(self, most: int) -> int:
        """Keep the `most` that finished last. Returns how many went to the trash."""
        # Years of other proposals lie among the cards, so they are read only when one more has finished.
        finished = sum(map(self.store.queue.count, FINISHED))
        if finished <= most or has_looked(self.vault, "prune", f"{most} of {finished}"):
            return 0
        self.vault.require_home()
        older = list(self.store.each(*FINISHED))[::-1][most:]
        for card in older:
            self.store.discard(card)
        note_look(self.vault, "prune", f"{most} of {finished - len(older)}")
        return len(older)

    def _update(self, id: str, newer: Card) -> Card | None:
        with self.store.locked(id), suppress(NotFound):
            card = self.store.newest(id)
            if card.item.state in OPEN and not card.performed:
                versions = [*card.versions, *newer.versions][-MOST_VERSIONS:]
                notice = "A newer message came, so what was prepared is dropped." if card.action else ""
                kept: dict[str, Any] = {name: getattr(card, name) for name in KEPT_BY_UPDATE}
                updated = replace(newer, versions=versions, notice=notice, followed_up=newer.created, **kept)
                return self.store.save(updated, PENDING, "card.updated")
        return None

    def _by_thread(self) -> dict[str, dict[str, Card]]:
        """Group the cards by thread, reading them again only when someone else has been at the open ones."""
        if self._listed_at != (changed := self._last_change()):
            self._threads, self._listed_at = {}, changed
            for card in self.all():
                self._threads.setdefault(card.thread, {})[card.id] = card
        return self._threads

    def _last_change(self) -> int:
        folders = (self._pending, self._pending / PRIVATE_FOLDER)
        return max((folder.stat().st_mtime_ns for folder in folders if folder.exists()), default=0)
