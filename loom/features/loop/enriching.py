"""The second step of triage: what memory and the notes say about a signal. Only public notes are named."""

from functools import cache
from typing import NamedTuple

from loom.features.loop.identity import sender_of, subject_of
from loom.features.loop.people import People
from loom.features.loop.platforms.mail_verdict import may_be_forged
from loom.features.loop.platforms.platform import Signal
from loom.features.loop.related import Related
from loom.features.loop.shapes import EVENT, FEED
from loom.features.loop.signals import note_behind
from loom.features.memory.insights.queries import Insights
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.names import fold

KNOWN, UNKNOWN = 0.85, 0.60
MOST_INSIGHTS = 2


class Enriched(NamedTuple):
    notes: list[str]  # paths
    is_known: bool = False
    is_lookalike: bool = False

    @property
    def confidence(self) -> float:
        return KNOWN if self.is_known else UNKNOWN


class Enricher:
    def __init__(self, index: Index) -> None:
        self.people, self._index, self._public = People(index), index, Gate(index)
        self._insights = Insights(self._public)
        self._recognise = cache(self.people.recognise)
        self._insights_on, self._notes_on = cache(self._insights_about), cache(Related(self._public).to)

    def enrich(self, signal: Signal) -> Enriched:
        sender, subject, field = sender_of(signal), subject_of(signal), signal.payload.get
        is_someone = signal.type != FEED and sender.address != (fold(self._index.vault.settings.mail_address) or None)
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
