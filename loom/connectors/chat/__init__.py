"""The chat services, behind one interface."""

from importlib import import_module
from typing import TYPE_CHECKING

from loom.settings import Settings
from loom.settings.fields import CHAT_SERVICES

if TYPE_CHECKING:
    from loom.connectors.chat.channel import Channel

SWITCHES = dict(
    zip(CHAT_SERVICES, ("telegram_token", "whatsapp_key", "imessage_password", "discord_token"), strict=True)
)


def enabled_services(settings: Settings) -> list[str]:
    return [service for service, switch in SWITCHES.items() if getattr(settings, switch)]


def open_channel(service: str, settings: Settings) -> "Channel":
    channel: Channel = import_module(f"{__name__}.{service}").CHANNEL(settings)
    return channel
