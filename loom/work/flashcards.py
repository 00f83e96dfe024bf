"""Define how one feature asks another for flashcards."""

from collections.abc import Callable
from typing import NamedTuple

from loom.vault.vault import Vault

LONGEST_TOPIC = 200


class CardsWanted(NamedTuple):
    topic: str
    subject: str  # it names the deck
    origin: str  # the note that the topic was taken from, if any
    reply_to: str
    key: str  # the same key is queued once


class CardMaker(NamedTuple):
    queue: Callable[[Vault, CardsWanted], object]
    shell_command: str  # these two take a topic
    chat_command: str
