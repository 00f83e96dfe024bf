"""The chat services, behind one interface."""

from importlib import import_module
from typing import TYPE_CHECKING

from loom.core.settings import Settings
from loom.core.settings.values import CHAT_SERVICES

if TYPE_CHECKING:
    from loom.features.chat.channels.channel import Channel

SWITCHES = dict(
    zip(CHAT_SERVICES, ("telegram_token", "whatsapp_key", "imessage_password", "discord_token"), strict=True)
)


def enabled_services(settings: Settings) -> list[str]:
    return [service for service, switch in SWITCHES.items() if settings.value(switch)]


def chat_named(service: str, spelling: str, settings: Settings) -> str:
    """As the listener spells the chat that the owner means, since a phone number has many spellings."""
    if service == "whatsapp":
        from loom.features.chat.channels.whatsapp_format import full_id

        groups = [full_id(name, "g.us") for name in settings.whatsapp_chats]
        return group if (group := full_id(spelling, "g.us")) in groups else full_id(spelling)
    if service == "imessage":
        from loom.features.chat.channels.imessage_format import address

        return address(spelling)
    return spelling.strip()


def open_channel(service: str, settings: Settings) -> "Channel":
    channel: Channel = import_module(f"{__name__}.{service}").CHANNEL(settings)
    return channel
