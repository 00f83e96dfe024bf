"""A message that the listener has stored, and the reply that it gets."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from loom.bus.item import Item
from loom.core.caller import Caller
from loom.privacy.gate import Gate
from loom.privacy.judge import says_private
from loom.vault import files
from loom.vault.names import safe_name
from loom.vault.vault import Vault
from loom.work import chats, outbox


class Reply(NamedTuple):
    text: str  # Markdown
    sources: Collection[str] = ()  # the notes that the reply, or the message, would give away
    file: str = ""
    about: str = ""  # the proposal or question that a bare answer to this reply is for


class Staged(NamedTuple):
    file: Path
    name: str  # as the sender gave it


def stage(vault: Vault, key: str, name: str, data: bytes) -> str:
    """Keep a file until it is read. Returns the entry for an item's `files`."""
    entry = f"{key} {name}"
    with suppress(FileExistsError):  # from a try that was cut off
        files.create(_staged(vault, entry).file, data)
    return entry


def staged_for(vault: Vault, item: Item) -> list[Staged]:
    return [_staged(vault, entry) for entry in item.note.get_list("files")]


def _staged(vault: Vault, entry: str) -> Staged:
    key, _, name = entry.partition(" ")
    return Staged(vault.root / chats.incoming(vault).folder / "files" / f"{safe_name(key)}.bin", name)


@dataclass
class Received:
    vault: Vault
    item: Item
    text: str
    is_spoken: bool = False
    kept_in: list[str] = field(default_factory=list)  # the notes that now hold its words
    caller: Caller = field(default_factory=Caller.remote_owner)  # what is read for it becomes the reply's sources

    @property
    def id(self) -> str:
        return self.item.id

    @property
    def chat(self) -> str:
        return outbox.reply_to(self.item)

    @property
    def is_forward(self) -> bool:
        return bool(self.item.note.get("forward"))

    @property
    def edits(self) -> str:
        return self.item.note.get("edits")

    @property
    def is_private(self) -> bool:
        return says_private(self.text)

    @property
    def is_typed(self) -> bool:
        """By the owner, just now and as it stands. Only such a message can confirm anything."""
        return not (self.is_spoken or self.is_forward or self.edits or self.item.note.get("files"))

    @property
    def sent(self) -> float:
        with suppress(ValueError):
            return float(self.item.note.get("sent"))
        return self.vault.now().timestamp()

    @property
    def problems(self) -> Sequence[str]:
        return self.item.note.get_list("problems")

    @contextmanager
    def notes(self) -> Iterator[Gate]:
        with Gate(self.vault, self.caller) as gate:
            yield gate

    def settled(self, key: str, decide: Callable[[], str]) -> str:
        """Decide once, and write it down before acting on it. After a crash, "the last change" is another one."""
        if not self.item.note.get(key) and (decided := decide()):
            self.item = chats.incoming(self.vault).update(self.item, {key: decided})
        return self.item.note.get(key)
