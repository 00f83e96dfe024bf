"""What each of the four models does with a text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from loom.core.errors import ModelUnavailable
from loom.ondevice.catalogue import CHECKER, EMBEDDER, READER, RERANKER
from loom.ondevice.runtime import Floats, LoadedModel, on_all_cores

MOST_TOKENS, MOST_IN_A_QUESTION, MOST_IN_A_CLAIM, MOST_IN_A_PAIR = 254, 64, 120, 384
LONGEST_ANSWER = 30  # tokens
LABELS = ("entailment", "neutral", "contradiction")


class Job:
    def __init__(self, model: LoadedModel) -> None:
        self.model = model

    @property
    def is_multilingual(self) -> bool:
        return bool(self.model.facts.get("multilingual"))

    def pieces_of(self, word: str) -> int:
        """Count the pieces from which the model spells a word. It has the common words of its language whole."""
        return len(self.model.tokens(f" {word}", len(word)))

    def require_fit(self) -> None:
        """Raise `ModelUnavailable` if the model was made for another job."""
        raise NotImplementedError

    def _shape(self) -> tuple[int, ...]:
        tokens = self.model.tokens("a", 1)
        return self.model.run(self.model.joined(tokens, tokens)).shape


class Embedder(Job):
    def embed(self, text: str) -> Floats:
        output = self.model.run(self.model.joined(self.model.tokens(text, MOST_TOKENS)))
        vector = output if output.ndim == 1 else output[0] if self.model.facts.get("first_token") else output.mean(0)
        return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)

    def require_fit(self) -> None:
        if (shape := self._shape())[-1] < len(LABELS) or shape == (len(LABELS),):
            raise ModelUnavailable("is no embedder")


class Reranker(Job):
    def scores(self, question: str, passages: Sequence[str]) -> list[float]:
        """Rate how well each passage answers, as a logit: about 10 for a plain answer, and -10 for another subject."""
        model, asked = self.model, self.model.tokens(question, MOST_IN_A_QUESTION)
        pairs = [model.joined(asked, model.tokens(passage, MOST_TOKENS)) for passage in passages]
        return [float(output[0]) for output in on_all_cores(model.run, pairs)]

    def require_fit(self) -> None:
        if self._shape() != (1,):
            raise ModelUnavailable("is no reranker")


class AnswerSpan(NamedTuple):
    start: int
    end: int
    margin: float  # by how much the reader prefers it to no answer, as a logit


class Reader(Job):
    def spans(self, pairs: Sequence[tuple[str, str]]) -> list[AnswerSpan]:
        """Find the likeliest answer in each pair of a question and a passage."""
        model = self.model

        def best_span(texts: tuple[str, str]) -> AnswerSpan:
            asked, passage = model.tokens(texts[0], MOST_IN_A_QUESTION), texts[1]
            tokens = model.tokens(passage, MOST_IN_A_PAIR - len(asked))
            if not len(tokens):
                return AnswerSpan(0, 0, -np.inf)
            pair = model.joined(asked, tokens)
            logits, offsets = model.run(pair), tokens.offsets
            own = logits[np.flatnonzero(np.logical_not(pair.special_tokens_mask))[len(asked) :]]
            length = np.arange(len(own)) - np.arange(len(own))[:, None]
            scores = np.where((length >= 0) & (length < LONGEST_ANSWER), own[:, :1] + own[:, 1], -np.inf)
            first, last = np.unravel_index(scores.argmax(), scores.shape)
            words = passage[offsets[first][0] : offsets[last][1]]
            start = offsets[last][1] - len(words.lstrip())
            return AnswerSpan(start, start + len(words.strip()), float(scores[first, last] - logits[0].sum()))

        return on_all_cores(best_span, pairs)

    def require_fit(self) -> None:
        if self._shape()[1:] != (2,):
            raise ModelUnavailable("is no extractive reader")


class Inference(NamedTuple):
    """How likely it is that a claim follows from a text, is left open by it, or is against it."""

    follows: float
    is_open: float
    is_against: float


class Checker(Job):
    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """Judge pairs of a text and a claim."""
        model = self.model
        joined = [
            model.joined(model.tokens(text, MOST_IN_A_PAIR), model.tokens(claim, MOST_IN_A_CLAIM))
            for text, claim in pairs
        ]
        order = [model.facts["labels"].index(label) for label in LABELS]
        odds = (np.exp(output[order] - output.max()) for output in on_all_cores(model.run, joined))
        return [Inference(*map(float, each / each.sum())) for each in odds]

    def require_fit(self) -> None:
        if sorted(self.model.facts["labels"]) != sorted(LABELS) or self._shape() != (len(LABELS),):
            raise ModelUnavailable(f"is no claim checker, whose labels are {', '.join(LABELS)}")


KINDS: dict[str, type[Job]] = {EMBEDDER: Embedder, RERANKER: Reranker, READER: Reader, CHECKER: Checker}
