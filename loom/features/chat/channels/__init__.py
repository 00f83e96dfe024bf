"""The chat services, behind one interface."""

from importlib import import_module
from typing import TYPE_CHECKING

from loom.core.settings import Settings

if TYPE_CHECKING:
    from loom.features.chat.channels.channel import Channel


def open_channel(service: str, settings: Settings) -> "Channel":
    channel: Channel = import_module(f"{__name__}.{service}").CHANNEL(settings)
    return channel
