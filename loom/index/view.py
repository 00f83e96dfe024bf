"""Look up notes and words for one search. Only shown notes count, so a private one cannot change the answer."""

import math
import re
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from itertools import islice, pairwise
from typing import NamedTuple

from loom.index.database import FILES_OF_DAYS, PASSAGE_BITS, marks
from loom.index.query import stems_of, subject_words
from loom.index.terms import COMPOUNDING, FRAMING_WORDS, analyzer, is_unspaced
from loom.index.validity import Lifetime
from loom.when.dates import When

Shown = Callable[[str, bool], bool]  # from a path, and whether its note is marked private

LIGHT = 0.3  # the importance of a word that frames the question or names its time
FAINT = 0.05  # "last week" in an old note means another week
PART_OF_COMPOUND = 0.7
SHORTEST_CORRECTED, LONGEST_CORRECTED = 5, 30
MOST_CORRECTED = 3
MOST_COMPLETIONS = 8
ALPHABETS = ("abcdefghijklmnopqrstuvwxyz", "абвгдежзийклмнопрстуфхцчшщъыьэюя", "αβγδεζηθικλμνξοπρστυφχψω")


class File(NamedTuple):
    path: str
    language: str
    lifetime: Lifetime


class ShownNotes(dict[int, File | None]):
    """Maps a file's id to its facts, or to None if it is not searched or not shown."""

    def __init__(self, database: sqlite3.Connection, shown: Shown) -> None:
        self._database, self._shown = database, shown

    def __missing__(self, file: int) -> File | None:
        facts = "SELECT path, private, language, valid_from, valid_until, archived FROM files WHERE id = ?"
        path, private, language, *lifetime = self._database.execute(facts, (file,)).fetchone()
        found = self[file] = (
            File(path, language, Lifetime(*lifetime)) if language and self._shown(path, private) else None
        )
        return found

    def has_term(self, term: str) -> bool:
        return self._any(f"SELECT rowid >> {PASSAGE_BITS} FROM passage_terms WHERE passage_terms MATCH ?", f'"{term}"')

    def has_property(self, key: str) -> bool:
        # A field that Loom wrote may be withheld, and its key with it.
        inline = "SELECT file FROM fields WHERE key = ?1 AND NOT by_loom"
        return self._any(f"SELECT file FROM properties WHERE key = ?1 UNION ALL {inline}", key)

    def has_days(self, first: int, last: int) -> bool:
        return self._any(f"{FILES_OF_DAYS} AND plain", first, last)  # any other entry may be withheld

    def with_likeliest_first(self, when: When) -> When:
        """Of the years in which a date may lie, put first those that have a note of it."""
        if len(when.periods) == 1:
            return when
        return when._replace(periods=sorted(when.periods, key=lambda period: not self.has_days(*period.ordinals)))

    def _any(self, files: str, *values: object) -> bool:
        with closing(self._database.execute(files, values)) as rows:
            return any(self[file] for (file,) in rows)


class Word(NamedTuple):
    typed: str
    terms: tuple[str, ...]
    passages: int  # how many have it
    rarity: float
    importance: float = 1
    read_as: str = ""  # what was taken for it, when no note has it as typed

    @property
    def weight(self) -> float:
        return self.rarity * self.importance

    @property
    def is_guess(self) -> bool:
        """Whether it is a correction or a completion. The parts of a compound are not, since they were typed."""
        return bool(self.read_as) and self.importance != PART_OF_COMPOUND


class Vocabulary:
    def __init__(self, database: sqlite3.Connection, view: ShownNotes) -> None:
        self._database, self.view = database, view
        self._rarities: dict[str, float] = {}
        rows = database.execute("SELECT name, notes, passages, length FROM languages ORDER BY notes DESC").fetchall()
        self.languages: list[str] = [row[0] for row in rows]
        self.notes, self.passages, self.length = (sum(row[column] for row in rows) or 1 for column in (1, 2, 3))

    def words(self, text: str, importances: Mapping[str, float], *, correct: bool = True) -> list[Word]:
        found, tries = [], MOST_CORRECTED if correct else 0
        for typed in subject_words(text, self.languages):
            importance = importances.get(typed, LIGHT if typed in FRAMING_WORDS else 1)
            word = self._word(typed, stems_of(typed, self.languages))
            if not word.passages and tries and importance == 1 and _could_be_misspelt(typed):
                found += self._parts(typed) or [self._corrected(typed) or self._completed(typed) or word]
                tries -= 1
            else:
                found.append(word._replace(importance=importance))
        return list({word.terms: word for word in found if word.terms}.values())

    def nearest(self, word: Word) -> Word:
        """Guess at a word from further than one slip of the finger, for a search that would otherwise find nothing."""
        from difflib import get_close_matches

        if word.passages or not _could_be_misspelt(word.typed):
            return word
        known = self._starting_with(word.terms[0][0])
        close = [term for form in (word.terms[0], word.typed) for term in get_close_matches(form, known, 1, 0.82)]
        return self._word(word.typed, close[:1], close[0]) if close else word

    def rarity_of(self, terms: Iterable[str], enough: float) -> float:
        """Add up the terms' rarity as far as `enough`. Long terms come first, since counting a common one is slow."""
        total = 0.0
        for term in sorted(set(terms), key=lambda term: (-len(term), term)):
            if total <= enough:
                if term not in self._rarities:
                    self._rarities[term] = self._rarity(self._counts([term]).get(term, 0))
                total += self._rarities[term]
        return total

    def neighbouring(self, text: str) -> set[tuple[str, str]]:
        """The terms that stand side by side in a text, small words included."""
        return {pair for name in self.languages for pair in pairwise(analyzer(name).terms(text).split()[:200])}

    def _word(self, typed: str, terms: Iterable[str], read_as: str = "") -> Word:
        terms = tuple(terms)
        counts = self._counts(terms)
        passages = min(self.passages, sum(counts.values()))
        return Word(typed, tuple(counts) or terms, passages, self._rarity(passages), read_as=read_as)

    def _rarity(self, passages: int) -> float:
        return math.log(1 + (self.passages - passages + 0.5) / (passages + 0.5))

    def _counts(self, terms: Iterable[str]) -> dict[str, int]:
        wanted = sorted(set(terms))
        rows = self._database.execute(f"SELECT term, doc FROM vocabulary WHERE term IN ({marks(wanted)})", wanted)
        return {term: count for term, count in rows.fetchall() if self.view.has_term(term)}

    def _starting_with(self, start: str) -> dict[str, int]:
        between = "SELECT term, doc FROM vocabulary WHERE term >= ? AND term < ?"
        rows = self._database.execute(between, (start, f"{start}\U0010ffff"))
        return {term: count for term, count in rows if term.isalpha()}

    def _corrected(self, typed: str) -> Word | None:
        spellings = {analyzer(name).stem(each): each for name in self.languages[:2] for each in _one_slip_from(typed)}
        counts = self._counts(term for term in spellings if len(term) >= SHORTEST_CORRECTED - 2)
        best = max(counts, key=lambda term: (len(term), counts[term]), default="")
        return self._word(typed, [best], spellings[best]) if best else None

    def _completed(self, typed: str) -> Word | None:
        counts = self._starting_with(typed)
        shown = filter(self.view.has_term, sorted(counts, key=lambda term: -counts[term]))
        commonest = list(islice(shown, MOST_COMPLETIONS))
        return self._word(typed, commonest, f"{typed}…") if commonest else None

    def _parts(self, typed: str) -> list[Word]:
        """Split a compound into known words: a note may have "Wartung der Heizung" for "Heizungswartung"."""
        languages = [name for name in self.languages if name in COMPOUNDING]
        if not languages or self._corrected(typed):
            return []
        starts = [typed[:end] for end in range(len(typed) - 3, 3, -1)]
        ends = [typed[start:] for start in range(3, len(typed) - 3)]
        known = ((self._word(typed, stems_of(part, languages), part) for part in parts) for parts in (starts, ends))
        longest = (next((word for word in words if word.passages), None) for words in known)
        return [word._replace(importance=PART_OF_COMPOUND) for word in longest if word]


def as_corrected(text: str, words: Iterable[Word]) -> str:
    for word in words:
        if word.is_guess and word.read_as.isalpha():
            text = re.sub(rf"(?i)\b{word.typed}\b", word.read_as, text)
    return text


def _could_be_misspelt(word: str) -> bool:
    return word.isalpha() and SHORTEST_CORRECTED <= len(word) <= LONGEST_CORRECTED and not is_unspaced(word)


def _one_slip_from(word: str) -> list[str]:
    """The spellings that are one typo away. The first letter stays, since "wombat" is no typo for "combat"."""
    letters = next((alphabet for alphabet in ALPHABETS if any(letter in alphabet for letter in word)), set(word))
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    changed = [head + letter + tail[skip:] for head, tail in cuts for letter in letters for skip in (0, 1)]
    # Later ones win where two have one stem, and these are the likelier slips.
    return changed + [head + rest for head, tail in cuts for rest in (tail[1:], tail[1:2] + tail[:1] + tail[2:])]
