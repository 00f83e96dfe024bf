"""Let the reranker read the best passages of the best notes for a question."""

import sqlite3
from collections.abc import Sequence
from typing import TYPE_CHECKING

from loom.index.database import marks
from loom.index.languages import knows
from loom.index.retelling import Retold, retold_question
from loom.index.scores import Rating, Scored
from loom.vault.names import stem

if TYPE_CHECKING:
    from loom.ondevice.jobs import Reranker

PASSAGES_BY_RANK = (3, 3, 3, 2, 2, 1, 1, 1)  # each takes up to 25 ms of one core
LOWEST, SPREAD = -12.0, 24.0  # of the reranker's logits


class Rater:
    """The reranker for one question. It remembers its ratings, since a gate may search more than once."""

    def __init__(self, reranker: "Reranker") -> None:
        self._reranker = reranker
        self._logits: dict[tuple[str, str], float] = {}

    def signals(self, database: sqlite3.Connection, question: str, ranked: Sequence[Scored]) -> list[float]:
        """Give the first notes their `ratings`, and say from 0 to 1 how well each answers.

        One in a language that the reranker does not know keeps its place.
        """
        first = ranked[: len(PASSAGES_BY_RANK)]
        if knows(self._reranker, question):
            self._rate(database, retold_question(question), first)
        best = [max(note.ratings.values()).logit if note.ratings else None for note in first]
        if not (in_order := sorted((logit for logit in best if logit is not None), reverse=True)):
            return []
        logits = [in_order[min(at, len(in_order) - 1)] if logit is None else logit for at, logit in enumerate(best)]
        return [max(0, logit - LOWEST) / SPREAD for logit in logits]

    def _rate(self, database: sqlite3.Connection, question: str, notes: Sequence[Scored]) -> None:
        chosen = {
            note.rows[at].id: (note, at)
            for note, most in zip(notes, PASSAGES_BY_RANK, strict=False)
            for at in note.best[:most]
        }
        stored = f"SELECT id, heading, start, text FROM passages WHERE id IN ({marks(list(chosen))})"
        passages = [
            (*chosen[id], start, start + len(text), (question, _as_read(*chosen[id], heading, text)))
            for id, heading, start, text in database.execute(stored, list(chosen))
            if knows(self._reranker, text)
        ]
        new = [pair for *_, pair in passages if pair not in self._logits]
        self._logits.update(zip(new, self._reranker.scores(question, [text for _, text in new]), strict=True))
        for note, at, start, end, pair in passages:
            note.ratings[at] = Rating(self._logits[pair], start, end)


def _as_read(note: Scored, at: int, heading: str, text: str) -> str:
    title, is_properties = stem(note.path), note.rows[at].content is None
    retold = Retold(text, 0, len(text), subject=title if is_properties else "")
    return ". ".join(filter(None, [title, "" if heading == title else heading, retold.text]))
