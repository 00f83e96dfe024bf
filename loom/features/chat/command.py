"""A slash command."""

from collections.abc import Callable
from typing import NamedTuple

from loom.features.chat.received import Received, Reply


class Command(NamedTuple):
    run: Callable[[Received, str], Reply]
    takes: str  # what follows it, in brackets if that is optional
    about: str
    for_model: bool = False  # whether the chat agent may choose it for a request in plain words
    switch: str | tuple[str, ...] = ()  # the setting that must be on

    @property
    def switches(self) -> tuple[str, ...]:
        return (self.switch,) if isinstance(self.switch, str) else self.switch
