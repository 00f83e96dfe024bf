"""UNDECLARED: the slash commands of the REPL that no feature declares yet. Take yours out of the table."""

from collections.abc import Callable
from typing import Any, NamedTuple

from loom.core.errors import UsageError
from loom.vault.vault import Vault


class Slash(NamedTuple):
    run: Callable[[str], object]
    takes: str
    about: str


class Undeclared:
    def __init__(self, call: Any) -> None:
        self.call, self.conversation = call, call.conversation
        self.commands: dict[str, Slash] = {}

    @property
    def vault(self) -> Vault:
        vault: Vault = self.call.vault
        return vault

    def run(self, line: str) -> bool:
        name, rest = [*line.split(maxsplit=1), "", ""][:2]
        if slash := self.commands.get(name.lower()):
            if not rest and slash.takes[:1].isalpha():
                raise UsageError(f"Use: {name} {slash.takes}")
            slash.run(rest)
        return bool(slash)
