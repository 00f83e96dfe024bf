"""What recall gives back."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from loom.changes.citation import Citation
from loom.operation.conversation import Exchange, with_quotes


class Answer(NamedTuple):
    status: str  # answered, passages or gap
    answer: str
    citations: Sequence[Citation] = ()
    complaint: str | None = None  # the id of the complaint that a gap filed
    notice: str | None = None  # why there are only passages, why a gap was not filed, or a doubt about an answer
    id: str = ""  # the question's id in the event log

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "citations": [cited._asdict() for cited in self.citations]}

    def as_markdown(self) -> str:
        return with_quotes(self.answer, self.citations)

    def exchange(self, question: str) -> Exchange:
        return Exchange(question, self.answer, self.status, self.citations)
