from loom.chat.command import Command

COMMANDS: dict[str, Command] = {}
