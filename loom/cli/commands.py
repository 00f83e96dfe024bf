"""Every command, and the module that holds it. Only that module is imported, which keeps start-up short."""

from typing import NamedTuple


class Command(NamedTuple):
    module: str
    about: str


GROUPS: dict[str, dict[str, Command]] = {
    "Chat": {
        "telegram": Command("chatting", "Talk to Loom through a Telegram bot."),
        "whatsapp": Command("chatting", "Talk to Loom on WhatsApp, through WAHA."),
        "imessage": Command("chatting", "Talk to Loom on iMessage, through BlueBubbles."),
        "discord": Command("chatting", "Talk to Loom through a Discord bot."),
    },
}
COMMANDS = {name: command for group in GROUPS.values() for name, command in group.items()}
# What a terminal shows while one of these takes its time. Others have a bar or a spinner of their own.
SLOW: dict[str, str] = {}
