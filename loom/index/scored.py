"""One candidate note, and the reasons for its score."""

import sqlite3
from collections.abc import Sequence
from functools import cached_property

from loom.index.candidates import StoredPassage
from loom.index.hits import Hit, Match, snippet_at
from loom.index.scoring import Fit
from loom.index.validity import in_words
from loom.index.view import File
from loom.index.vocabulary import Word


class Scored:
    def __init__(self, file: int, facts: File, rows: list[StoredPassage], fit: Fit, best: list[int]) -> None:
        self.file, self.rows, self.fit = file, rows, fit
        self.path, self.language, self.lifetime = facts
        self.best = best  # places in `rows`, best first
        self.signals: dict[str, float] = {}
        self.reasons: dict[str, float] = {}  # the signals once they are weighed, and what came after
        self.led_from = ""  # the note whose link lifted it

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
        return Match(hit, start, start + len(text), text, terms, self.reasons, self.led_from, is_to_the_point, validity)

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
        if at in self._prose and (own_words[at] or {"time", "meaning"} & self.reasons.keys()):
            return at
        in_title = sum(word.weight for word in self.fit.words if self._in_title(word))
        best_prose = max(self._prose, key=lambda at: (own_words[at], -at))
        return best_prose if max(own_words[best_prose], in_title) >= own_words[at] else at
