"""Describe an answer, and record it, its question and its gap."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from loom.bus import events
from loom.changes.citation import Citation
from loom.core.errors import Refused, explain
from loom.operation.conversation import ANSWERED, GAP, Exchange, with_quotes
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.query.cited import CitedQuery
from loom.vault import markdown
from loom.vault.names import new_id
from loom.vault.vault import Vault
from loom.work.complaints import Complaints

ONLY_PASSAGES = "These are the closest passages, not an answer."
NO_PASSAGE = "No passage matches."
DRAFT = "draft"  # the status of text that the owner has asked Loom to write
NOT_IN_NOTES = "Your notes do not have this."


class MarkedSentence(NamedTuple):
    """A sentence of a note in plain text, cut around the words that answer."""

    before: str
    words: str
    after: str


class Answer(NamedTuple):
    status: str  # answered, passages or gap
    answer: str
    citations: Sequence[Citation] = ()
    complaint: str | None = None  # the id of the complaint that a gap filed
    notice: str | None = None  # why there are only passages, why a gap was not filed, or a doubt about an answer
    id: str = ""  # the question's id in the event log
    queries: Sequence[CitedQuery] = ()
    title: str = ""  # these three are a draft's
    looked_up: Mapping[str, str] = {}  # what tools gave for it, such as the agenda
    drawn_on: Sequence[str] = ()  # the notes that those results name
    sentence: MarkedSentence | None = None  # if the reader on this machine picked it

    @classmethod
    def by_reader(cls, sentence: MarkedSentence, cited: Citation) -> "Answer":
        return cls(ANSWERED, "**".join(sentence), [cited], sentence=sentence)

    @property
    def in_markdown(self) -> str:
        """The answer alone. A language model writes Markdown, but a note's words have to stay words."""
        return "**".join(map(markdown.escaped, self.sentence)) if self.sentence else self.answer

    @property
    def sources(self) -> list[str]:
        """The notes behind its queries and look-ups. Its text names none of them, so whoever stores it has to."""
        return sorted({path for query in self.queries for path in query.paths}.union(self.drawn_on))

    def as_json(self) -> dict[str, Any]:
        citations, queries = [each._asdict() for each in self.citations], [each.as_json() for each in self.queries]
        fields = {name: getattr(self, name) for name in ("status", "answer", "complaint", "notice", "id")}
        return {**fields, "citations": citations, "queries": queries}

    def as_markdown(self) -> str:
        figures = [f"- {markdown.literal(query.summary)} (`loom rows {query.id}`)" for query in self.queries]
        quoted = with_quotes(self.in_markdown, self.citations)
        return "\n".join([quoted, *figures] if self.citations else [quoted, "", *figures]).strip()

    def exchange(self, question: str) -> Exchange:
        unquoted = [Citation(path, "", 0, "") for path in self.sources]
        status = ANSWERED if self.status == DRAFT else self.status
        return Exchange(question, self.in_markdown, status, [*self.citations, *unquoted])


def record_question(vault: Vault, question: str, id: str = "", asked_in: str = "") -> str:
    id = id or new_id()
    with Judge(vault) as judge:
        is_private = judge.bookkeeping.message(question, ()) is PRIVATE
    place = {"paths": [asked_in]} if asked_in else {}
    events.announce(vault, "retrieve", "question.asked", private=is_private, question=id, text=question, **place)
    return id


def record_answer(vault: Vault, answer: Answer) -> Answer:
    # Only where the answer came from is logged: the log could not forget the text of a note that is made private.
    cited = list(dict.fromkeys(citation.path for citation in answer.citations))
    notice = None if answer.status in (ANSWERED, DRAFT) else answer.notice
    details = {"question": answer.id, "cited": cited, "complaint": answer.complaint, "notice": notice}
    events.announce(vault, "retrieve", f"question.{answer.status}", **details)
    return answer


def file_gap(vault: Vault, question: str, *, by_model: bool = False, key: str = "", asked_in: str = "") -> Answer:
    try:
        filed = Complaints(vault).file(question, target=asked_in, by_model=by_model, key=key)
        return Answer(GAP, NOT_IN_NOTES, complaint=filed.id)
    except (Refused, OSError) as error:
        reason = "Loom is in read-only mode." if vault.settings.read_only else explain(error)
        return Answer(GAP, NOT_IN_NOTES, notice=f"No gap was filed. {reason}")
