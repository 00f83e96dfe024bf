"""Deliver Loom's messages: replies, results, reminders and progress. Each goes back to where it was asked for."""

import time
from collections.abc import Callable, Collection, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from loom.bus import events
from loom.bus.item import Item
from loom.bus.queue import Queue
from loom.core.caller import Caller
from loom.core.result import dim
from loom.operation.request import HOST, TERMINAL, VAULT, Request
from loom.privacy.gate import Gate
from loom.vault.names import id_for, one_line
from loom.vault.vault import Vault
from loom.work import chats, transcripts

PROGRESS_SECONDS = 20


def reply_to(item: Item) -> str:
    """Say where an item's result goes. One that was made by hand in Obsidian is answered there."""
    place, colon, chat = item.note.get("reply_to").partition(":")
    return place.lower() + colon + chat or VAULT


def message_id(key: str) -> str:
    return id_for("message", key)


def deliver(
    vault: Vault, to: str, text: str, key: str, sources: Collection[str] = (), extras: Mapping[str, Any] | None = None
) -> None:
    """Send a message, once for each `key`. The text turns private when one of its `sources` does.

    `extras` are for a chat: a `file` to send along, whether it is `unprompted`, and the item that it is `about`.
    """
    id, to = message_id(key), chats.resolved(vault.settings, to) or VAULT
    if chats.is_chat(to):
        # The queue comes first, or a crash could leave a turn that was never sent. The sender mends the other case.
        if not transcripts.has_turn(vault, to, id):
            properties = {"to": to, "sources": sorted(sources) or None, **(extras or {})}
            lane = f"later {to}" if properties.get("unprompted") else to  # quiet hours must not hold up a reply
            chats.put(chats.outgoing(vault, to), lane, text, properties, id)
            transcripts.add_turn(vault, to, transcripts.LOOM, text, id=id, sources=sources)
        return
    if to == TERMINAL:
        _start_marking(vault, to)
    if transcripts.add_turn(vault, to, transcripts.LOOM, text, id=id, sources=sources):
        events.announce(vault, "outbox", "message.sent", message=id, to=to)


def tell_in_passing(vault: Vault, chat: str, text: str, key: str) -> None:
    """Send a chat a sign of progress, which is no part of its transcript."""
    chats.put(chats.outgoing(vault, chat), chat, text, {"to": chat, "passing": True}, message_id(f"passing {key}"))


def tell_of_failure(vault: Vault, item: Item, reason: str) -> None:
    if item.note.get("reply_to"):
        with Gate(vault) as gate:
            what = "" if gate.shows_item(item.note) else f"The private item {item.id} failed."
        text = what or f"“{one_line(item.text, 50)}” failed. {reason}"
        extras = {"unprompted": bool(item.note.get("schedule")) or None}
        deliver(vault, reply_to(item), text, f"{item.id} failure {len(item.sections)}", extras=extras)


def progress_for(vault: Vault, item: Item) -> Callable[[str], None]:
    """Tell whoever asked how a long job is going, though not more often than they would care to hear."""
    last_told, numbers = time.monotonic(), count()

    def tell(line: str) -> None:
        nonlocal last_told
        if time.monotonic() - last_told >= PROGRESS_SECONDS:
            last_told = time.monotonic()
            Queue.named(vault, "tasks").announce(item, "tasks", "item.progress", title=item.title)
            is_unprompted = item.note.get("schedule") and chats.is_chat(chats.resolved(vault.settings, reply_to(item)))
            if item.note.get("reply_to") and not is_unprompted:
                key = f"{item.id} progress {item.number('attempts')} {next(numbers)}"
                # A host reads it later, when the note that the line tells of may be private.
                detail = "." if reply_to(item) == HOST else f": {one_line(line)}"
                deliver(vault, reply_to(item), f"Still working on “{one_line(item.text, 50)}”{detail}", key)

    return tell


def unread(vault: Vault, to: str) -> list[transcripts.Turn]:
    """List the messages of the last days that this machine has not shown yet."""
    shown = _shown_file(vault, to)
    if not shown.exists() and vault.is_home:
        return []  # the marks start with the first message, so they were lost, and all of these are old
    seen = shown.read_text().split() if shown.exists() else []
    return [message for message in transcripts.messages(vault, to, Caller.terminal()) if message.id not in seen]


def take_unread(vault: Vault, to: str) -> list[transcripts.Turn]:
    """List the unread messages, and mark them as shown. Of several processes, only one gets each."""
    with vault.lock("transcripts"):
        if fresh := unread(vault, to):
            _mark_all_shown(vault, to)
    return fresh


def show_messages(request: Request) -> None:
    """Print what Loom has sent to the terminal since it last showed any."""
    for message in take_unread(request.vault, TERMINAL):
        request.say(f"{dim(message.time)} {message.text}")


def _start_marking(vault: Vault, to: str) -> None:
    with vault.lock("transcripts"):
        if not _shown_file(vault, to).exists():
            _mark_all_shown(vault, to)


def _mark_all_shown(vault: Vault, to: str) -> None:
    _shown_file(vault, to).write_text("\n".join(message.id for message in transcripts.messages(vault, to)))


def _shown_file(vault: Vault, to: str) -> Path:
    return vault.state_folder / f"shown-{to}"
