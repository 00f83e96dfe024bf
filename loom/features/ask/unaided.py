"""Answer a question at a door with no language model: make no guess at a follow-up, and see to missing vectors."""

import re
from collections.abc import Sequence

from loom.changes.citation import Citation
from loom.features.ask.answer import NO_PASSAGE, ONLY_PASSAGES, Answer
from loom.features.ask.asking import terms_in
from loom.features.ask.passages import closest_passages
from loom.features.ask.recall import LEAST_EMBEDDED, can_read, recall
from loom.index.languages import is_plainly_foreign
from loom.index.vector_store import top_up
from loom.ondevice.catalogue import has_reader
from loom.operation.conversation import ANSWERED, GAP, PASSAGES
from loom.privacy.gate import Gate

CONTINUES = re.compile(
    r"\W*(?:(?:and|what about|how about)\b|(?:\w+ )?(?:why|when|where|who|how)(?: not)?\W*\Z)", re.IGNORECASE
)
POINTS_BACK = re.compile(
    r"\b(?:he|she|him|his|hers?|they|them|theirs?|its)\b|\b(?:it(?: \w+)?|that|this|there|those)\W*\Z"
)
ASK_IN_FULL = "With no language model, Loom reads each question by itself. Name who or what you mean."
FEW_VECTORS = "Too few passages have a vector to tell what your notes lack. `loom index --embed` makes the rest."


def answer_unaided(notes: Gate, question: str, *, may_be_a_gap: bool = True) -> Answer:
    answer = _recalled(notes, question)
    if answer.status == GAP and not may_be_a_gap:
        return _as_passages(closest_passages(notes, question), answer.notice)
    return answer


def _recalled(notes: Gate, question: str) -> Answer:
    settings = notes.vault.settings
    answer = recall(notes, question)
    if not has_reader(settings):
        return answer
    if is_a_follow_up(question):
        return _as_passages(answer.citations, answer.notice or ASK_IN_FULL)
    if answer.status == ANSWERED or settings.embed == "off":
        return answer
    if top_up(notes.index):  # a new note may say it in other words
        answer = recall(notes, question)
    is_unsure = answer.status == PASSAGES and not answer.notice
    if is_unsure and notes.index.embedded_share < LEAST_EMBEDDED and can_read(notes, question):
        return answer._replace(notice=FEW_VECTORS)
    return answer


def _as_passages(passages: Sequence[Citation], notice: str | None) -> Answer:
    return Answer(PASSAGES, ONLY_PASSAGES if passages else NO_PASSAGE, passages, notice=notice)


def is_a_follow_up(question: str) -> bool:
    """Tell whether a question points to someone or something that it does not name, as "Where was she born?" does."""
    if is_plainly_foreign(question):
        return False
    pointer = POINTS_BACK.search(question)
    return bool(CONTINUES.match(question) or (pointer and not terms_in(question[: pointer.start()])))
