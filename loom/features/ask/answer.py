"""Describe an answer, and record it, its question and its gap."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from loom.bus import events
from loom.changes.citation import Citation
from loom.core.errors import Refused, explain
from loom.operation.conversation import ANSWERED, GAP, Exchange, with_quotes
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault.names import new_id
from loom.vault.vault import Vault
from loom.work.complaints import Complaints

ONLY_PASSAGES = "These are the closest passages, not an answer."
NOT_IN_NOTES = "Your notes do not have this."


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


def record_question(vault: Vault, question: str, id: str = "") -> str:
    id = id or new_id()
    with Judge(vault) as judge:
        is_private = judge.bookkeeping.message(question, ()) is PRIVATE
    events.announce(vault, "retrieve", "question.asked", private=is_private, question=id, text=question)
    return id


def record_answer(vault: Vault, answer: Answer) -> Answer:
    # Only where the answer came from is logged: the log could not forget the text of a note that is made private.
    cited = list(dict.fromkeys(citation.path for citation in answer.citations))
    notice = None if answer.status == ANSWERED else answer.notice
    details = {"question": answer.id, "cited": cited, "complaint": answer.complaint, "notice": notice}
    events.announce(vault, "retrieve", f"question.{answer.status}", **details)
    return answer


def file_gap(vault: Vault, question: str, *, by_model: bool = False, key: str = "") -> Answer:
    try:
        return Answer(GAP, NOT_IN_NOTES, complaint=Complaints(vault).file(question, by_model=by_model, key=key).id)
    except (Refused, OSError) as error:
        reason = "Loom is in read-only mode." if vault.settings.read_only else explain(error)
        return Answer(GAP, NOT_IN_NOTES, notice=f"No gap was filed. {reason}")
