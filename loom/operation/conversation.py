"""The earlier turns of a conversation, which a follow-up question or a checkpoint draws on."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from loom.changes.citation import Citation

ANSWERED, PASSAGES, GAP = "answered", "passages", "gap"


class Exchange(NamedTuple):
    """A question and Loom's answer. A model may see it again only while all that it cites is public."""

    question: str
    answer: str = ""
    status: str = PASSAGES
    citations: "Sequence[Citation]" = ()
    id: str = ""  # the question's id in the event log


class Conversation:
    """Keeps its exchanges in memory. A door that stores them elsewhere has a subclass."""

    def __init__(self, exchanges: Sequence[Exchange] = ()) -> None:
        self._exchanges = list(exchanges)

    def earlier(self) -> list[Exchange]:
        """List the exchanges, oldest first."""
        return list(self._exchanges)

    def add(self, exchange: Exchange) -> None:
        self._exchanges.append(exchange)

    def start_afresh(self, *exchanges: Exchange) -> None:
        """Forget the earlier exchanges, and go on from these."""
        self._exchanges = list(exchanges)
