"""Every command, and the module that holds it. Only that module is imported, which keeps start-up short."""

from typing import NamedTuple


class Command(NamedTuple):
    module: str
    about: str


GROUPS: dict[str, dict[str, Command]] = {
    "Grow a wiki": {
        "why": Command("tracing", "Show what a note rests on, and what rests on it."),
    },
    "Tend": {
        "lint": Command("gardening", "List broken links, orphans, duplicates and the like."),
        "normalize": Command("gardening", "Propose one spelling for tags and properties."),
        "glossary": Command("gardening", "Write a glossary of the vault's terms."),
        "schema": Command("gardening", "Show the vault's own conventions."),
        "digest": Command("gardening", "Write the overview note."),
        "sync": Command("gardening", "Run the passes that are due."),
        "cleaner": Command("cleaning", "Propose a few tidy-ups."),
        "move": Command("cleaning", "Move or rename a note, and rewrite the links to it."),
        "restore": Command("cleaning", "Bring a file back from the trash."),
    },
    "Chat": {
        "telegram": Command("chatting", "Talk to Loom through a Telegram bot."),
        "whatsapp": Command("chatting", "Talk to Loom on WhatsApp, through WAHA."),
        "imessage": Command("chatting", "Talk to Loom on iMessage, through BlueBubbles."),
        "discord": Command("chatting", "Talk to Loom through a Discord bot."),
    },
    "Automate": {},
}
COMMANDS = {name: command for group in GROUPS.values() for name, command in group.items()}
# What a terminal shows while one of these takes its time. Others have a bar or a spinner of their own.
SLOW = {
    **dict.fromkeys(
        ("lint", "normalize", "glossary", "schema", "digest", "sync", "cleaner", "move", "why"), "Reading your notes"
    ),
}
