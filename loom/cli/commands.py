"""Every command, and the module that holds it. Only that module is imported, which keeps start-up short."""

from typing import NamedTuple


class Command(NamedTuple):
    module: str
    about: str


GROUPS: dict[str, dict[str, Command]] = {}
COMMANDS = {name: command for group in GROUPS.values() for name, command in group.items()}
# What a terminal shows while one of these takes its time. Others have a bar or a spinner of their own.
SLOW: dict[str, str] = {}
