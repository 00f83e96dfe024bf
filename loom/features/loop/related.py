"""The notes that a subject line is about. A ranked search finds something for any words, and costs far more."""

import re
from collections import defaultdict
from functools import cache

from loom.index.query import stems_of, subject_words
from loom.index.terms import analyzer, words_in
from loom.privacy.gate import WITHHELD, Gate
from loom.vault.names import stem

MOST_NOTES, MOST_WORDS, LONGEST_NAME = 2, 8, 6
EVERYDAY = 5  # words that more notes than this share say nothing about any of them


class Related:
    def __init__(self, notes: Gate) -> None:
        self._notes, self._languages = notes, notes.index.languages()
        self._stems = cache(lambda word: stems_of(word, self._languages))
        self._named: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for path in notes.index.notes():
            self._named[tuple(words_in(stem(path).partition(" ~")[0]))].append(path)

    def to(self, subject: str) -> list[str]:
        """Those that it names, then those in which one passage has all of its words, or all but one of many."""
        words = list(dict.fromkeys(subject_words(subject, self._languages)))[:MOST_WORDS]
        found = [*self._named_in(subject, words), *self._holding([word for word in words if self._stems(word)])]
        return list(dict.fromkeys(found))[:MOST_NOTES]

    def _named_in(self, subject: str, telling: list[str]) -> list[str]:
        """A name of one word counts in a short subject, or where it is written as a name."""
        words, capitalised = words_in(subject), words_in(" ".join(re.findall(r"(?<=\w )[A-Z]\w+", subject)))
        runs = (
            tuple(words[at : at + size]) for size in range(LONGEST_NAME, 0, -1) for at in range(len(words) - size + 1)
        )
        names = (run for run in runs if len(self._named.get(run, ())) == 1 and not set(run).isdisjoint(telling))
        paths = (self._named[run][0] for run in names if len(run) > 1 or len(telling) <= 3 or run[0] in capitalised)
        return list(filter(self._notes.shows, paths))

    def _holding(self, words: list[str]) -> list[str]:
        if len(words) < 2:
            return []
        for needed in dict.fromkeys([len(words), len(words) - (len(words) > 3)]):
            if paths := self._notes.index.with_passage_having(list(map(self._stems, words)), needed):
                return [path for path in paths if len(paths) <= EVERYDAY and self._shows_them(path, words, needed)]
        return []

    def _shows_them(self, path: str, words: list[str], needed: int) -> bool:
        """A hit on withheld words would confirm a guess at them."""
        if not self._notes.shows(path) or not (note := self._notes.index.read_if_present(path)):
            return False
        if WITHHELD not in (shown := self._notes.masked(note.text, path)):
            return True
        terms = {term for language in self._languages for term in analyzer(language).terms(shown).split()}
        return sum(not terms.isdisjoint(self._stems(word)) for word in words) >= needed
