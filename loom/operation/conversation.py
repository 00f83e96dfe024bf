"""The earlier turns of a conversation, which a follow-up question or a checkpoint draws on."""

from collections.abc import Sequence
from typing import NamedTuple

from loom.changes import citation
from loom.changes.citation import Citation
from loom.vault.authorship import inert

ANSWERED, PASSAGES, GAP = "answered", "passages", "gap"
MOST_EXCHANGES = 6  # that a model is shown
# In a shell, any other word that stands alone is taken for a mistyped command.
ONE_WORD_TURNS = ("thanks", "thx", "cheers", "ok", "okay", "yes", "no", "hi", "hello", "shorter", "longer")


class Exchange(NamedTuple):
    """A question and Loom's answer. A model may see it again only while all that it cites is public."""

    question: str
    answer: str = ""
    status: str = PASSAGES
    citations: Sequence[Citation] = ()


class Conversation:
    """Keeps its exchanges in memory. A door that stores them elsewhere has a subclass."""

    def __init__(self, exchanges: Sequence[Exchange] = ()) -> None:
        self._exchanges = list(exchanges)
        self._question_ids: list[str] = []

    def earlier(self) -> list[Exchange]:
        """List the exchanges, oldest first."""
        return list(self._exchanges)

    def question_ids(self) -> list[str]:
        """List the ids under which the event log may have the last question, likeliest first."""
        return self._question_ids

    def hear(self, id: str) -> None:
        """Note a message as it is worked on, so that it can be saved even if no answer comes."""
        self._question_ids = [id]

    def add(self, id: str, exchange: Exchange) -> None:
        """Add a question with its answer."""
        self.hear(id)
        self.remember(exchange)

    def remember(self, exchange: Exchange) -> None:
        """Add a turn that a follow-up may refer to, and that no transcript needs."""
        self._exchanges.append(exchange)

    def start_afresh(self, *exchanges: Exchange) -> None:
        """Forget the earlier exchanges, and go on from these."""
        self._exchanges, self._question_ids = list(exchanges), []


def with_quotes(answer: str, citations: Sequence[Citation]) -> str:
    """Write an answer and its quotes as Markdown, for a note."""
    lines = [inert(answer), ""]
    for cited in filter(lambda cited: cited.line, citations):  # one with no line only names a source
        line = citation.as_markdown([cited]).rstrip()
        lines.append(f"{line} (written by Loom)" if cited.by_loom else line)
    return "\n".join(lines).strip()
