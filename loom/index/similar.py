"""Rank the notes that are about the same thing as one note, by their words, their links and their meaning."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from loom.index.scores import LENGTH_EFFECT, NOTE_SATURATION
from loom.index.shown_index import ShownIndex, times_in
from loom.index.terms import FRAMING_WORDS, FUNCTION_WORDS, analyzer, is_unspaced
from loom.vault.note import Note

if TYPE_CHECKING:
    from loom.index.meaning import Vectors

WEIGHTS = {"words": 1.0, "links": 0.5, "meaning": 1.0, "linked": 0.1}
TERMS_WEIGHED, TERMS_USED = 300, 40
MOST_PASSAGES = 4000  # a term in more says little, and takes long to look up
MOST_NEIGHBOURS = 100
CLOSE_LOOKS = 60  # notes, for each signal
SAME_SUBJECT = 0.5  # the cosine from which meaning alone makes a hit
WEAKEST_SHARE = 0.2  # of the best score
# They tell nothing of the subject: a web address, a command in a formula, a file's ending, and a property's name.
NO_SUBJECT = re.compile(r"\b[a-z]+://[^\s)>\]]+|\\[a-zA-Z]+|\.[a-z\d]{2,6}(?=\]\]|[#|)])|\b[\w-]++::")
KEY = re.compile(r"^[ \t]*[\w-][\w -]*:", re.MULTILINE)


class Similar(NamedTuple):
    path: str
    score: float
    terms: list[str]  # those that both notes have, the most telling first
    neighbours: list[str]  # what both link to or are linked from, likewise
    is_close_in_meaning: bool
    is_linked: bool  # in either direction


class Shares(defaultdict[str, dict[str, float]]):
    """For each note, what each shared term or neighbour adds to its score."""

    def __init__(self) -> None:
        super().__init__(dict)

    def totals(self) -> dict[str, float]:
        return {path: math.fsum(shares.values()) for path, shares in self.items()}

    def best_of(self, path: str) -> list[str]:
        return sorted(self[path], key=lambda name: (-self[path][name], name))


def similar_to(
    notes: ShownIndex, note: Note, language: str, vectors: "Vectors | None", admits: Callable[[str], bool]
) -> list[Similar]:
    """Rank the notes that `admits` lets in. `note` has only what may be shown."""
    path = note.path
    linked = notes.links_from(path) | notes.links_to(path)
    words, links = _shared_words(notes, note, language), _shared_links(notes, path, linked)
    signals = {"words": words.totals(), "links": links.totals()}

    def best(scores: Mapping[str, float]) -> Iterator[str]:
        ordered = sorted(scores, key=lambda other: (-scores[other], other))
        return islice(filter(is_candidate, ordered), CLOSE_LOOKS)

    def is_candidate(other: str) -> bool:
        return other != path and other in notes.lengths and admits(other)

    found = {other for scores in signals.values() for other in best(scores)}
    for other in found & signals["links"].keys():  # a list of everything shares links with every note
        signals["links"][other] /= math.sqrt(1 + len(notes.links_from(other)))
    cosines = _cosines(notes, path, found, is_candidate, vectors) if vectors else {}
    found.update(other for other, cosine in cosines.items() if cosine >= SAME_SUBJECT)
    signals["meaning"] = cosines
    scores = dict.fromkeys(found, 0.0)
    for name, values in signals.items():
        top = max((values.get(other, 0) for other in found), default=0)
        for other in found if top > 0 else ():
            scores[other] += WEIGHTS[name] * values.get(other, 0) / top
    for other in found & linked:
        scores[other] += WEIGHTS["linked"]
    least = WEAKEST_SHARE * max(scores.values(), default=0)
    return [
        Similar(
            other,
            scores[other],
            words.best_of(other),
            links.best_of(other),
            cosines.get(other, 0) >= SAME_SUBJECT,
            other in linked,
        )
        for other in sorted(found, key=lambda other: (-scores[other], other))
        if scores[other] >= least
    ]


def _shared_words(notes: ShownIndex, note: Note, language: str) -> Shares:
    """Score by BM25, with the terms that set the note apart as the query."""
    passages = notes.terms_of(note.path)
    terms_in, times = analyzer(language).terms, times_in(passages)
    keys = KEY.findall(note.text, note.front.start, note.front.end)
    times.subtract(terms_in(" ".join([*NO_SUBJECT.findall(note.text), *keys])).split())
    plain = set(terms_in(" ".join(FUNCTION_WORDS[language] | FRAMING_WORDS)).split())
    telling = [term for term, count in times.most_common() if count > 0 and term not in plain and _is_a_word(term)]
    own = Counter(term for passage in passages for term in set(" ".join(passage).split()))
    weights = {
        term: (1 + math.log(times[term])) * _rarity(having, notes.passages)
        for term, having in notes.passages_with(telling[:TERMS_WEIGHED]).items()
        if own[term] < having <= own[term] + MOST_PASSAGES
    }
    shares, usual_length = Shares(), sum(notes.lengths.values()) / len(notes.lengths)
    for term in heapq.nlargest(TERMS_USED, sorted(weights), key=weights.__getitem__):
        counts = notes.notes_with(term)
        weight = (1 + math.log(times[term])) * _rarity(len(counts), len(notes.lengths))
        for other, count in counts.items():
            damping = NOTE_SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * notes.lengths[other] / usual_length)
            shares[other][term] = weight * count / (count + damping)
    return shares


def _is_a_word(term: str) -> bool:
    return len(term) > 1 and (term[0].isalpha() or is_unspaced(term))


def _rarity(having: int, among: int) -> float:
    return math.log(1 + (among - having + 0.5) / (having + 0.5))


def _shared_links(notes: ShownIndex, path: str, linked: set[str]) -> Shares:
    """Score by the neighbours that two notes have in common. One that has few others counts for more."""
    shares = Shares()
    for neighbour in sorted(linked)[:: len(linked) // MOST_NEIGHBOURS + 1]:
        others = (notes.links_from(neighbour) | notes.links_to(neighbour)) - {path}
        for other in others:
            shares[other][neighbour] = 1 / math.sqrt(len(others))
    return shares


def _cosines(
    notes: ShownIndex, path: str, found: set[str], is_candidate: Callable[[str], bool], vectors: "Vectors"
) -> dict[str, float]:
    """Compare the note as a whole with those that were found, and with those that have the nearest passages."""
    if not (cosines := vectors.near(notes.contents_of(path))):
        return {}
    nearest: set[str] = set()
    for key in cosines.nearest():
        nearest.update(filter(is_candidate, notes.with_content(key)))
        if len(nearest) >= CLOSE_LOOKS:
            break
    return {other: max(0, cosines.of_all(notes.contents_of(other))) for other in found | nearest}
