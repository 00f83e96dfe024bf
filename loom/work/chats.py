"""A chat's address, such as `telegram:12345`, and the queues that carry messages in and out."""

import re
import time
from collections.abc import Mapping
from typing import Any

from loom.bus.item import Item
from loom.bus.queue import Queue
from loom.core.settings import Settings
from loom.core.settings.values import CHAT_SERVICES, CHAT_SWITCHES
from loom.operation.request import PAGE
from loom.privacy.judge import says_private
from loom.vault import markdown
from loom.vault.vault import Vault

HOME = "chat"  # stands for the home chat wherever an address does
FENCED = re.compile(r"\A(`{3,})\r?\n(.*?)\r?\n\1(?:\r?\n|\Z)", re.DOTALL)


def is_chat(address: str) -> bool:
    return address.partition(":")[0] in CHAT_SERVICES


def is_conversation(address: str) -> bool:
    """Tell whether a message that Loom sends there later joins what the owner is reading: in a chat, or on the page."""
    return address == PAGE or is_chat(address)


def enabled_services(settings: Settings) -> list[str]:
    return [service for service, switch in CHAT_SWITCHES.items() if settings.value(switch)]


def resolved(settings: Settings, address: str) -> str:
    """Spell an address in full, also where it is `chat` or only a service. Returns "" if there is no such chat."""
    if address == HOME:
        address = settings.home_chat or next(filter(None, (resolved(settings, name) for name in CHAT_SERVICES)), "")
    service, _, chat = address.partition(":")
    if service not in CHAT_SERVICES:
        return "" if address == "none" else address
    if not chat and service in enabled_services(settings):
        chat = next(iter(settings.value(f"{service}_allow")), "")
    return f"{service}:{chat_named(service, chat, settings)}" if chat else ""


def chat_named(service: str, spelling: str, settings: Settings) -> str:
    """Spell a chat as the listener does, since a phone number has many spellings."""
    if service == "whatsapp":
        groups = [whatsapp_id(name, "g.us") for name in settings.whatsapp_chats]
        return group if (group := whatsapp_id(spelling, "g.us")) in groups else whatsapp_id(spelling)
    return imessage_address(spelling) if service == "imessage" else spelling.strip()


def whatsapp_id(spelling: str, kind: str = "c.us") -> str:
    """Turn `+49 151 234` into `49151234@c.us`. The digits of a @lid are no phone number, so its ending stays."""
    name, at, given = spelling.strip().lower().partition("@")
    if at:
        kind = "c.us" if given == "s.whatsapp.net" else given
    if kind in ("c.us", "lid"):
        name = _digits_of(name.partition(":")[0])
    return f"{name}@{kind}"


def imessage_address(spelling: str) -> str:
    """Give one spelling to a phone number, an Apple ID or a group, also from a chat's guid."""
    name = spelling.rpartition(";")[2].strip().lower().removeprefix("mailto:").removeprefix("tel:")
    return name if re.search(r"[a-z@]", name) else f"+{_digits_of(name)}"


def _digits_of(phone_number: str) -> str:
    return re.sub(r"\D", "", phone_number.replace("(0)", "")).removeprefix("00")


def incoming(vault: Vault) -> Queue:
    return _queue(vault, "chat-in")


def outgoing(vault: Vault, address: str) -> Queue:
    """Find a service's queue. Each has its own, so that an outage of one holds up no other."""
    return _queue(vault, f"to-{address.partition(':')[0]}")


def queues(vault: Vault) -> list[Queue]:
    services = enabled_services(vault.settings)
    return [incoming(vault), *(outgoing(vault, service) for service in services)] if services else []


def put(queue: Queue, lane: str, text: str, properties: Mapping[str, Any], id: str) -> Item:
    """Queue a message. It is fenced, so that it stays exactly as it is, and does nothing in Obsidian."""
    properties = {**properties, "loom": "private"} if says_private(text) else properties
    return queue.add(f"{time.time_ns()} {lane}", markdown.fenced(text), properties, id=id)


def text_of(item: Item) -> str:
    fenced = FENCED.match(item.note.body)
    return fenced[2] if fenced else item.text


def _queue(vault: Vault, name: str) -> Queue:
    return Queue(vault, name, f"{vault.layout['queues']}/{name}", keeps_done=False, in_lanes=True)
