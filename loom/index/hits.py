"""What a search gives back."""

from collections.abc import Mapping, Set
from typing import NamedTuple

from loom.index.terms import analyzer
from loom.vault.names import one_line

SNIPPET_LENGTH = 240


class Hit(NamedTuple):
    """One note that a search found, and the place in it that matched best."""

    path: str
    heading: str
    line: int
    snippet: str
    score: float


class Match(NamedTuple):
    """A hit with its whole passage, which lies from offset `start` to `end` in the note."""

    hit: Hit
    start: int
    end: int
    text: str
    terms: Set[str]  # the query's terms that the note has
    reasons: Mapping[str, float]  # what each signal added to the score
    led_from: str = ""  # the note whose link lifted it
    is_to_the_point: bool = True  # it has a word of the subject as typed, or is of the time that was asked about
    validity: str = ""  # in words, if the note says when it holds


def snippet_at(text: str, terms: Set[str], language: str) -> tuple[int, str]:
    """The part of a passage with the most query terms, and how many lines down it starts."""
    terms_in = analyzer(language).terms
    lines = text.split("\n")

    def worth(at: int) -> tuple[bool, int]:
        is_embed = lines[at].lstrip().startswith("![")
        return not is_embed and bool(lines[at].strip()), len(terms & set(terms_in(lines[at]).split()))

    below = max(range(len(lines)), key=worth)
    words = " ".join(lines[below:]).split()
    first = next((at for at, word in enumerate(words) if not terms.isdisjoint(terms_in(word).split())), 0)
    skipped = max(0, first - 8) if len(" ".join(words[: first + 8])) > SNIPPET_LENGTH else 0
    while len(" ".join(words[skipped:first])) > SNIPPET_LENGTH * 2 // 3:  # one long address can fill it
        skipped += 1
    return below, ("…" if skipped else "") + snippet_of(" ".join(words[skipped:]))


def snippet_of(text: str) -> str:
    return one_line(text, SNIPPET_LENGTH)
