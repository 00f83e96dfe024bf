"""A message that the listener has stored, and the reply that it gets."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from loom.bus.item import Item
from loom.core.result import Result
from loom.features.chat.shown import had_payload, just_shown, quoted_by
from loom.features.chat.window import Window
from loom.privacy.judge import says_private
from loom.vault import files
from loom.vault.names import safe_name
from loom.vault.vault import Vault
from loom.work import chats, outbox
from loom.work.queued_request import QueuedRequest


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


class Received(QueuedRequest):
    takes_slashes = True
    conversation: Window

    def __init__(self, vault: Vault, item: Item, text: str) -> None:
        super().__init__(chats.incoming(vault), item)
        self.text = text
        self.conversation = Window(vault, self.chat)
        self.is_spoken = False

    @property
    def said_at(self) -> datetime:
        return datetime.fromtimestamp(self.sent).astimezone()

    @property
    def can_confirm(self) -> bool:
        return self.is_typed

    def has_shown(self, id: str, seal: str) -> bool:
        return had_payload(self, id, seal)

    def replied_to(self, items: Sequence[Item]) -> Item | None:
        return quoted_by(self, items) or just_shown(self, items)

    def reply_with(self, result: Result | None) -> Reply:
        return Reply(self.as_reply(result), file=result.file, about=result.about) if result else Reply("")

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
        """Tell whether the owner has just typed it, as it stands. Only such a message can confirm anything."""
        return not (self.is_spoken or self.is_forward or self.edits or self.item.note.get("files"))

    @property
    def sent(self) -> float:
        with suppress(ValueError):
            return float(self.item.note.get("sent"))
        return self.vault.now().timestamp()

    @property
    def problems(self) -> Sequence[str]:
        return self.item.note.get_list("problems")
