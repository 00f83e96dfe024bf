from loom.chat.command import Command
from loom.chat.received import Received, Reply

COMMANDS: dict[str, Command] = {}


def turn_in_lesson(message: Received) -> Reply | None:
    return None
