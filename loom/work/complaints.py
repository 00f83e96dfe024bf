"""File and find complaints, which are the builder's inbox: what the notes lack, or what the owner dislikes in them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from loom.bus.item import SECTION, Item
from loom.bus.queue import DONE, FAILED, WORKING, Entry
from loom.core.errors import Conflict, Refused, UsageError
from loom.index.index import Index
from loom.index.query import MAX_QUERY_LENGTH
from loom.privacy.judge import Judge
from loom.privacy.shelter import GuardedQueue
from loom.privacy.standing import PUBLIC
from loom.vault import files
from loom.vault.authorship import WRITTEN_BY_LOOM, inert, wholly_by_loom
from loom.vault.links import find_links, wikilink
from loom.vault.names import fold, name_key
from loom.vault.note import Note
from loom.vault.vault import Vault

TODO, WAITING = "todo", "waiting"
KINDS = ("gap", "dislike", "research")
DROPPED = "dropped"  # the outcome of a gap that was pointless


def kind_of(item: Item) -> str:
    return kind if (kind := item.note.get("kind").lower()) in KINDS else KINDS[0]


def target_of(item: Item) -> str:
    """Give the name of the note that a complaint is about, if any."""
    return next(iter(_names_in(item.note.front.values.get("target"))), "")


def _names_in(value: object) -> list[str]:
    if isinstance(value, list):  # YAML reads an unquoted [[link]] as a list in a list
        return [name for each in value for name in _names_in(each)]
    text = value.strip() if isinstance(value, str) else ""
    return [link.target for link in find_links(text)] or [link.target for link in find_links(f"[[{text}]]")]


class Complaints:
    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.queue = GuardedQueue(
            vault, "builder", vault.layout["builder_inbox"], (TODO, WORKING, WAITING, DONE, FAILED)
        )

    def file(self, text: str, kind: str = "gap", target: str = "", *, by_model: bool = False, key: str = "") -> Item:
        """File a complaint, or raise the count on an open twin. A `key` counts only once."""
        if kind not in KINDS:
            raise UsageError(f"A complaint cannot be of kind {kind!r}. Use gap, dislike or research.")
        if not text.strip() or len(text) > MAX_QUERY_LENGTH:
            raise UsageError(f"A complaint needs from 1 to {MAX_QUERY_LENGTH:,} characters. Say what is missing.")
        self.vault.require_writable()
        # A section mark in the text would pass what follows it off as the owner's reply.
        text = self.vault.redact(inert(text) if by_model or SECTION.search(text.replace("\r", "\n")) else text)
        properties = {
            "kind": kind,
            "target": (target and wikilink(target)) or None,
            "count": 1,
            "raised_by": key or None,
        }
        with self.vault.lock("complain"):
            # Away from home the open note may be mid-sync, so the builder merges the repeat instead.
            twins = self._twins(_fingerprint(text, kind, target), self.queue.open_states) if self.vault.is_home else ()
            # The count of a private twin would confirm a model's guess at its words.
            twin = next((each for each in twins if not (by_model and self.is_private(each))), None)
            with suppress(Conflict, Refused):  # a twin that cannot take the count must not cost this one its place
                if twin:
                    return self.repeat(twin, key)
            return self.queue.add(text, text, properties | (WRITTEN_BY_LOOM if by_model else {}))

    def file_for_owner(self, text: str, kind: str, target: str) -> Item:
        """File a complaint whose target is named as in a link, and may be private."""
        if target:
            with Index(self.vault) as index:
                target = index.find(target)
        return self.file(text, kind, target)

    def file_again(self, old: Item, text: str, *, key: str) -> str | None:
        """File a closed complaint anew, and return its id. A private one is not filed, as it would lose its privacy."""
        with Judge(self.vault) as judge:
            is_withheld = judge.bookkeeping.filed_words(old) is not PUBLIC
        return None if is_withheld else self.file(text, by_model=wholly_by_loom(old.note), key=key).id

    def repeat(self, item: Item, key: str = "") -> Item:
        if key and item.note.get("raised_by") == key:
            return item
        item = self.queue.update(item, {"count": item.number("count", 1) + 1, "raised_by": key or None})
        self.queue.announce(item, "builder", "item.repeated", title=item.title)
        return item

    def twin_of(self, fingerprint: tuple[str, ...], states: tuple[str, ...]) -> Item | None:
        return next(self._twins(fingerprint, states), None)

    def _twins(self, fingerprint: tuple[str, ...], states: tuple[str, ...]) -> Iterator[Item]:
        entries = (entry for entry in self.queue.entries(*states) if _fingerprint_at(entry) == fingerprint)
        return filter(None, map(self.queue.read, entries))

    def is_private(self, item: Item) -> bool:
        """Whether it is kept from models. A complaint about a private note says something of that note."""
        with Judge(self.vault) as judge:
            return judge.bookkeeping.item(item.note) is not PUBLIC


def fingerprint_of(item: Item) -> tuple[str, ...]:
    return _fingerprint(item.text, kind_of(item), target_of(item))


def _fingerprint(text: str, kind: str, target: str) -> tuple[str, ...]:
    words = (word.strip(".,;:!?¿¡\"'“”‘’。？！") for word in re.split(r"\s+", fold(text)))
    return kind, name_key(target), " ".join(filter(None, words))


@lru_cache(maxsize=20_000)
def _fingerprint_at(entry: Entry) -> tuple[str, ...]:
    """Read a complaint's fingerprint. The entry holds the file's time, so each version is read only once."""
    try:
        return fingerprint_of(Item(entry.id, entry.state, Note(entry.file.name, files.read_note(entry.file))))
    except OSError:
        return ()
