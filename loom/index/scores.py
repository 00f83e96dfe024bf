"""Score how well one note matches a query, and make a hit of its best passage."""

import sqlite3
from collections.abc import Mapping, Sequence, Set
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from loom.index.candidates import IN_HEADING, IN_TITLE, StoredPassage, Terms
from loom.index.terms import LINE_END, analyzer
from loom.index.validity import in_words
from loom.index.view import LIGHT, File, Vocabulary, Word
from loom.vault.names import one_line

SNIPPET_LENGTH = 240

AS_RELATIVE = 0.3  # a word that only starts alike, as "painter" does for "painting"
PASSAGE_SATURATION, NOTE_SATURATION = 1.2, 1.6  # BM25's k1: in a whole note, repeats say more about its subject
LENGTH_EFFECT = 0.75  # BM25's b
CLOSELY_READ = 3  # passages of a note
PAIR_GAP = 5


class Hit(NamedTuple):
    """One note that a search found, and the place in it that matched best."""

    path: str
    heading: str
    line: int
    snippet: str
    score: float


class Rating(NamedTuple):
    """What the reranker made of a passage, and where that lies in its note."""

    logit: float
    start: int
    end: int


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
    ratings: Sequence[Rating] = ()  # best first, if the reranker has read it
    cosine: float = 0  # of the note's nearest passage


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


class Fit(NamedTuple):
    passages: list[float]  # BM25 for each
    own_words: list[float]  # the weight of the subject words that each has in its own heading and text
    note: float
    words: list[Word]  # those that the note has


class Scorer:
    def __init__(self, vocabulary: Vocabulary, words: Sequence[Word], text: str) -> None:
        self._needles = [(word, word.weight, [f" {term} " for term in word.terms], _start_of(word)) for word in words]
        self._passage_length = vocabulary.length / vocabulary.passages
        self._note_length = vocabulary.length / vocabulary.notes
        self._known = known = [word for word in words if word.passages]
        self._place = {term: at for at, word in enumerate(known) for term in word.terms}
        self._weights = [word.weight for word in known]
        self._total = sum(self._weights) or 1
        # Evened out, so that a name that is all over the vault still counts when it shares a line with the subject.
        self._even = [(word.rarity + 1) ** 0.5 * word.importance for word in known]
        self._side_by_side = {
            f" {one} {other} ": weight / 2
            for one, other in vocabulary.neighbouring(text)
            if (weight := self.weight_of([one, other]))
        }

    def weight_of(self, terms: Sequence[str]) -> float:
        """The share of the query that these terms make up."""
        return (
            sum(self._weights[at] for at in {self._place[term] for term in terms if term in self._place}) / self._total
        )

    def fit(self, passages: Sequence[Terms]) -> Fit:
        title, bodies = f" {passages[0].title} ", [f" {passage.body} " for passage in passages]
        headings = [f" {passage.heading} " for passage in passages]
        outline = "".join(dict.fromkeys(headings))
        whole = "".join([title, outline, *bodies])
        lengths = [passage.body.count(" ") + 1 for passage in passages]
        damping = [_damping(PASSAGE_SATURATION, length, self._passage_length) for length in lengths]
        note_damping = _damping(NOTE_SATURATION, sum(lengths), self._note_length)
        scores, own_words, note, found = [0.0] * len(bodies), [0.0] * len(bodies), 0.0, []
        for word, weight, needles, start in self._needles:
            present = [needle for needle in needles if needle in whole]
            has_relatives = bool(start) and start in whole
            if not present and not has_relatives:
                continue
            in_title = in_note = 0.0
            for needle in present:
                in_title = IN_TITLE if needle in title else in_title
                in_note += IN_HEADING * outline.count(needle)
            for at, body in enumerate(bodies):
                in_body = in_heading = 0.0
                for needle in present:
                    in_body += body.count(needle)
                    if needle in headings[at]:
                        in_heading += IN_HEADING
                if (in_body or in_heading) and word.importance > LIGHT:
                    own_words[at] += weight
                if has_relatives:
                    in_body += AS_RELATIVE * max(0, body.count(start) - in_body)
                in_note += in_body
                count = in_body + in_heading + in_title
                scores[at] += weight * count / (count + damping[at])
            note += weight * (in_note + in_title) / (in_note + in_title + note_damping)
            found += [word] if present else []
        return Fit(scores, own_words, note, found)

    def closeness(self, passages: Sequence[Terms]) -> dict[str, float]:
        """Signals from where the query's words stand, for a note's best passages."""
        if len(self._known) < 2:
            return {}
        text = f" {LINE_END} ".join(f" {passage.heading} {LINE_END} {passage.body} " for passage in passages)
        weights, marked = self._weights, self._place | {LINE_END: -1}
        found, best_line = [], 0.0
        line: set[int] = set()
        for at, word in [(at, marked[term]) for at, term in enumerate(f"{text} {LINE_END}".split()) if term in marked]:
            if word >= 0:
                found.append((at, word))
                line.add(word)
            elif line:
                best_line, line = max(best_line, sum(self._even[each] for each in line)), set()
        pull, in_order = [0.0] * len(weights), set()
        for (at, one), (later, other) in pairwise(found):
            if one != other:
                pull[one] += weights[other] / (later - at) ** 1.5
                pull[other] += weights[one] / (later - at) ** 1.5
                if other == one + 1 and later - at <= PAIR_GAP:
                    in_order.add(one)
        return {
            "nearness": sum(weight * each / (each + 1.2) for weight, each in zip(weights, pull, strict=True))
            / self._total,
            "order": sum(min(weights[one], weights[one + 1]) for one in in_order) / self._total,
            "wording": sum(weight for pair, weight in self._side_by_side.items() if pair in text),
            "line": (best_line / sum(self._even)) ** 2,
        }


def _damping(saturation: float, length: float, usual: float) -> float:
    return saturation * (1 - LENGTH_EFFECT + LENGTH_EFFECT * length / usual)


def _start_of(word: Word) -> str:
    stem = word.terms[0]
    return f" {stem[: max(5, len(stem) - 2)]}" if len(stem) >= 5 and stem.isalpha() else ""


class Scored:
    def __init__(self, file: int, facts: File, rows: list[StoredPassage], fit: Fit, best: list[int]) -> None:
        self.file, self.rows, self.fit = file, rows, fit
        self.path, self.language, self.lifetime = facts
        self.best = best  # places in `rows`, best first
        self.signals: dict[str, float] = {}
        self.reasons: dict[str, float] = {}  # the signals once they are weighed, and what came after
        self.led_from = ""  # the note whose link lifted it
        self.ratings: dict[int, Rating] = {}  # by the place in `rows`

    @property
    def score(self) -> float:
        return sum(self.reasons.values())

    @property
    def is_set_aside(self) -> bool:
        return "lapsed" in self.reasons or "archived" in self.reasons

    @property
    def best_row(self) -> StoredPassage:
        return self.rows[self.best[0]]

    def as_match(self, database: sqlite3.Connection, subject: Sequence[Word], *, is_to_the_point: bool) -> Match:
        terms = {term for word in self.fit.words for term in word.terms}
        # Someone who asks for a note by its name wants its opening, which says what the thing is.
        by_name = bool(subject and self._prose) and "time" not in self.reasons and all(map(self._in_title, subject))
        row = self.rows[self._prose[0] if by_name else self._telling_place()]
        stored = "SELECT heading, line, start, text FROM passages WHERE id = ?"
        heading, line, start, text = database.execute(stored, (row.id,)).fetchone()
        below, snippet = snippet_at(text, set() if by_name else terms, self.language)
        if validity := in_words(*self.lifetime.days, self.lifetime.archived):
            snippet = f"{snippet} ({validity})".lstrip()
        hit = Hit(self.path, heading, line + below, snippet, float(f"{self.score:.4g}"))
        match = Match(
            hit, start, start + len(text), text, terms, self.reasons, self.led_from, is_to_the_point, validity
        )
        return match._replace(
            ratings=sorted(self.ratings.values(), reverse=True), cosine=self.signals.get("meaning", 0)
        )

    @cached_property
    def _prose(self) -> list[int]:
        return [at for at, row in enumerate(self.rows) if row.content is not None and row.terms.body.strip(" |")]

    def _in_title(self, word: Word) -> bool:
        return not set(word.terms).isdisjoint(self.rows[0].terms.title.split())

    def _telling_place(self) -> int:
        """The best passage, unless it won by the note's name, or holds properties that say no more than the text."""
        at, own_words = self.best[0], self.fit.own_words
        if not self._prose:
            return at if own_words[at] else 0  # the properties, if there are any
        if at in self._prose and (own_words[at] or {"time", "meaning", "filters"} & self.reasons.keys()):
            return at
        in_title = sum(word.weight for word in self.fit.words if self._in_title(word))
        best_prose = max(self._prose, key=lambda at: (own_words[at], -at))
        return best_prose if max(own_words[best_prose], in_title) >= own_words[at] else at
