"""A chat's address, such as `telegram:12345`, and the queues that carry messages in and out."""

import re
import time
from collections.abc import Mapping
from typing import Any

from loom.bus.item import Item
from loom.bus.queue import Queue
from loom.core.settings import Settings
from loom.core.settings.values import CHAT_SERVICES
from loom.features.chat.channels import chat_named, enabled_services
from loom.privacy.judge import says_private
from loom.vault import markdown
from loom.vault.vault import Vault

HOME = "chat"  # stands for the home chat wherever an address does
FENCED = re.compile(r"\A(`{3,})\r?\n(.*?)\r?\n\1(?:\r?\n|\Z)", re.DOTALL)


def is_chat(address: str) -> bool:
    return address.partition(":")[0] in CHAT_SERVICES


def resolved(settings: Settings, address: str) -> str:
    """In full and in its one spelling, also where it is `chat` or only a service. Empty if there is no such chat."""
    if address == HOME:
        address = settings.home_chat or next(filter(None, (resolved(settings, name) for name in CHAT_SERVICES)), "")
    service, _, chat = address.partition(":")
    if service not in CHAT_SERVICES:
        return "" if address == "none" else address
    if not chat and service in enabled_services(settings):
        chat = next(iter(settings.value(f"{service}_allow")), "")
    return f"{service}:{chat_named(service, chat, settings)}" if chat else ""


def incoming(vault: Vault) -> Queue:
    return _queue(vault, "chat-in")


def outgoing(vault: Vault, address: str) -> Queue:
    """One for each service, so that an outage of one holds up no other."""
    return _queue(vault, f"to-{address.partition(':')[0]}")


def queues(vault: Vault) -> list[Queue]:
    services = enabled_services(vault.settings)
    return [incoming(vault), *(outgoing(vault, service) for service in services)] if services else []


def put(queue: Queue, lane: str, text: str, properties: Mapping[str, Any], id: str) -> Item:
    """In a fence, the text stays exactly as it is, and does nothing in Obsidian."""
    properties = {**properties, "loom": "private"} if says_private(text) else properties
    return queue.add(f"{time.time_ns()} {lane}", markdown.fenced(text), properties, id=id)


def text_of(item: Item) -> str:
    fenced = FENCED.match(item.note.body)
    return fenced[2] if fenced else item.text


def _queue(vault: Vault, name: str) -> Queue:
    return Queue(vault, name, f"{vault.layout['queues']}/{name}", keeps_done=False, in_lanes=True)
