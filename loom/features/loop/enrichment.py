"""Find what memory and the notes say about a signal. Only public notes are named."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from loom.features.loop import LoopSettings
from loom.features.loop.identity import sender_of, subject_of
from loom.features.loop.people import People
from loom.features.loop.platforms.mail_verdict import may_be_forged
from loom.features.loop.platforms.platform import Signal
from loom.features.loop.shapes import EVENT, FEED
from loom.features.loop.signals import note_behind
from loom.features.memory.insights.queries import Insights
from loom.index.index import Index
from loom.index.query import stems_of, subject_words
from loom.index.terms import analyzer, words_in
from loom.privacy.gate import WITHHELD, Gate
from loom.vault.names import fold, stem

MOST_NOTES, MOST_WORDS, LONGEST_NAME = 2, 8, 6
EVERYDAY = 5  # words that more notes than this share say nothing about any of them
KNOWN, UNKNOWN = 0.85, 0.60
MOST_INSIGHTS = 2


class RelatedNotes:
    """Find the notes that a subject line is about. A ranked search finds something for any words, and costs more."""

    def __init__(self, notes: Gate) -> None:
        self._notes, self._languages = notes, notes.index.languages()
        self._stems = cache(lambda word: stems_of(word, self._languages))
        self._named: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for path in notes.index.notes():
            self._named[tuple(words_in(stem(path).partition(" ~")[0]))].append(path)

    def to(self, subject: str) -> list[str]:
        """List the notes that it names, then those with a passage that has all its words, or all but one of many."""
        words = list(dict.fromkeys(subject_words(subject, self._languages)))[:MOST_WORDS]
        found = [*self._named_in(subject, words), *self._holding([word for word in words if self._stems(word)])]
        return list(dict.fromkeys(found))[:MOST_NOTES]

    def _named_in(self, subject: str, telling: list[str]) -> list[str]:
        """List the notes that it names. A name of one word counts only in a short subject, or with a capital."""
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
        for needed in dict.fromkeys([len(words), len(words) - 1 if len(words) > 3 else len(words)]):
            if paths := self._notes.index.with_passage_having(list(map(self._stems, words)), needed):
                return [path for path in paths if len(paths) <= EVERYDAY and self._shows_them(path, words, needed)]
        return []

    def _shows_them(self, path: str, words: list[str], needed: int) -> bool:
        """Tell whether the public text has the words, since a hit on withheld ones would confirm a guess at them."""
        if not self._notes.shows(path) or not (note := self._notes.index.read_if_present(path)):
            return False
        if WITHHELD not in (shown := self._notes.masked(note.text, path)):
            return True
        terms = {term for language in self._languages for term in analyzer(language).terms(shown).split()}
        return sum(not terms.isdisjoint(self._stems(word)) for word in words) >= needed


class Enriched(NamedTuple):
    notes: list[str]  # paths
    is_known: bool = False
    is_lookalike: bool = False

    @property
    def confidence(self) -> float:
        return KNOWN if self.is_known else UNKNOWN


Cases = Mapping[str, tuple[Signal, Enriched]]  # by thread


class Enricher:
    def __init__(self, index: Index) -> None:
        self.people, self._index, self._public = People(index), index, Gate(index)
        self._own_address = fold(LoopSettings.of(index.vault.settings).mail_address)
        self._insights = Insights(self._public)
        self._recognise = cache(self.people.recognise)
        self._insights_on, self._notes_on = cache(self._insights_about), cache(RelatedNotes(self._public).to)

    def enrich(self, signal: Signal) -> Enriched:
        sender, subject, field = sender_of(signal), subject_of(signal), signal.payload.get
        is_someone = signal.type != FEED and sender.address != (self._own_address or None)
        person, is_lookalike = (
            self._recognise(sender) if is_someone and not may_be_forged(signal.payload) else (None, False)
        )
        recurs = signal.type == EVENT and subject and any(map(field, ("recurring_id", "recurring", "recurrence")))
        entities = filter(None, [person, self.people.meeting(subject) if recurs else None])
        paths = [each.path for each in entities if self._public.shows(each.path)]
        paths += [path for entity in paths for path in self._insights_on(entity)]
        paths += [*filter(None, [note_behind(signal.type, signal.payload)]), *self._notes_on(subject)]
        return Enriched([path for path in dict.fromkeys(paths) if self.shows(path)], bool(person), is_lookalike)

    def shows(self, path: str) -> bool:
        return self._index.is_searched(path) and self._public.shows(path)

    def _insights_about(self, path: str) -> list[str]:
        today = self._index.vault.now().date()
        return [each.path for each in self._insights.select(limit=MOST_INSIGHTS, person=path, as_of=today)]
