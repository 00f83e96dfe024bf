"""What recall gives back."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from loom.changes import citation
from loom.changes.citation import Citation
from loom.operation.conversation import Exchange
from loom.vault.authorship import inert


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
        lines = (
            citation.as_markdown([cited]).rstrip() + " (written by Loom)" * cited.by_loom for cited in self.citations
        )
        return "\n".join([inert(self.answer), "", *lines]).strip()

    def exchange(self, question: str) -> Exchange:
        return Exchange(question, self.answer, self.status, self.citations, self.id)
