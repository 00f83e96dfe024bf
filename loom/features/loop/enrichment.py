"""Find what memory and the public notes say about a signal and its sender, and write notes for new senders."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from loom.changes import journal, scope
from loom.changes.record import Change
from loom.core.caller import Caller
from loom.core.errors import Refused
from loom.features.loop import LoopSettings
from loom.features.loop.platforms.mail_forgery import may_be_forged
from loom.features.loop.platforms.platform import Signal
from loom.features.loop.signal_fields import EVENT, FEED, Correspondent, sender_of, subject_of
from loom.features.loop.signals import note_behind
from loom.features.memory.entities.changes import file_stem
from loom.features.memory.entities.entity import ADDRESSES, KIND, PERSON, Entity, address_form, name_form, name_words
from loom.features.memory.entities.queries import Entities
from loom.features.memory.insights.queries import Insights
from loom.index.index import Index
from loom.index.query import stems_of, subject_words
from loom.index.terms import analyzer, words_in
from loom.privacy.gate import WITHHELD, Gate
from loom.vault.authorship import WRITTEN_BY_LOOM
from loom.vault.edit import Edit
from loom.vault.names import fold, id_for, is_note, name_key, one_line, safe_name, stem
from loom.vault.properties import compose

MOST_NOTES, MOST_WORDS, LONGEST_NAME = 2, 8, 6
EVERYDAY = 5  # words that more notes than this share say nothing about any of them
KNOWN, UNKNOWN = 0.85, 0.60
MOST_INSIGHTS = 2
PROJECT = "project"
MAIL_ADDRESS = re.compile(r"(?<![\w.+'-])[\w.+'-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
PLAIN_ADDRESS = re.compile(r"[\w.+'=:@-]{3,200}")
PLAIN_NAME = re.compile(r"\w[\w .,'’@-]{0,79}")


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


class RelatedNotes:
    """Finds the notes that a subject line is about. A ranked search finds something for any words, and costs more."""

    def __init__(self, notes: Gate) -> None:
        self._notes, self._languages = notes, notes.index.languages()
        self._stems = cache(lambda word: stems_of(word, self._languages))
        self._named: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for path in notes.index.notes():
            self._named[tuple(words_in(stem(path).partition(" ~")[0]))].append(path)

    def to(self, subject: str) -> list[str]:
        """List the notes that a subject names, then those with a passage that has all its words, or nearly all."""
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


class Recognised(NamedTuple):
    entity: Entity | None = None
    is_lookalike: bool = False  # the name is that of someone known, and the address is not theirs


class People:
    """The people known before this triage. A private note counts too, so that its person gets no public twin."""

    def __init__(self, index: Index) -> None:
        self._index, self._entities = index, Entities(Gate(index, Caller.terminal()))
        self._new: dict[str, Edit] = {}
        self._taken: set[str] = set()

    def recognise(self, sender: Correspondent) -> Recognised:
        """Look the sender up, and collect unknown ones for `remember`."""
        if reached := sender.address and self._entities.addressed(sender.address):
            return Recognised(next((each for each in reached if each.kind == PERSON), reached[0]))
        namesakes = self._namesakes(sender)
        elsewhere = [each for each in namesakes if self._has_other_address(each, sender.address)]
        if len(namesakes) == 1 and not elsewhere:
            return Recognised(namesakes[0])
        # If it were remembered, a lookalike's second message would have the trust that the first was denied.
        if PLAIN_ADDRESS.fullmatch(sender.address) and all(each.by_loom for each in namesakes):
            self._note(PERSON, sender.address, sender.name, sender.address)
        return Recognised(None, bool(elsewhere))

    def meeting(self, title: str) -> Entity | None:
        """Look up the project that a recurring meeting stands for, and collect unknown ones for `remember`."""
        name = _plain(title)
        found = self._entities.named(title) or self._entities.named(name)
        if not found and not self._index.named(name_form(name)):
            self._note(PROJECT, name_form(name), name, "")
        return found[0] if len(found) == 1 else None

    def remember(self) -> int:
        """Write the collected notes in one change, which one undo takes back. Returns how many."""
        if edits := list(self._new.values()):
            try:
                scope.require_in_scope(self._index.vault, edits[0].path)
            except Refused:
                return 0  # memory is in a private folder
            summary = f"Remember {len(edits)} new {'sender or meeting' if len(edits) == 1 else 'senders or meetings'}"
            journal.commit(self._index.vault, Change("loop", summary, edits))
        return len(edits)

    def _namesakes(self, sender: Correspondent) -> list[Entity]:
        """List the people of the sender's name. A single word counts only as a login, or as a note's whole name."""
        is_full = len(name_words(sender.name)) > 1 and "@" not in sender.name
        is_login = sender.address.startswith("github:")
        found = [each for each in self._entities.named(sender.name) if each.kind == PERSON] if sender.name else []
        if is_login:
            found = found or self._entities.addressed(sender.name) or self._entities.addressed(f"@{sender.name}")
        if not found and is_full:  # a note of the owner's that nothing marks as a person's
            paths = (path for path in self._index.named(name_form(sender.name)) if is_note(path))
            notes = (self._index.read_if_present(path) for path in paths if not self._entities.at(path))
            found = [Entity.of(note, PERSON) for note in notes if note]
        return [each for each in found if is_full or is_login or name_form(each.name) == name_form(sender.name)]

    def _has_other_address(self, entity: Entity, address: str) -> bool:
        """Tell whether the entity has another address of the same kind: a phone number says nothing about mail."""
        theirs = {address_form(each) for each in entity.addresses}
        if "@" not in address:
            return bool(address) and any(each.startswith(f"{address.partition(':')[0]}:") for each in theirs)
        note = self._index.read_if_present(entity.path)
        theirs |= set(map(address_form, MAIL_ADDRESS.findall(note.text))) if note else set()
        return address not in theirs and any("@" in each[1:] for each in theirs)

    def _note(self, kind: str, key: str, name: str, address: str) -> None:
        if key in self._new:
            return
        name = _plain(name) if name and "@" not in name else ""  # a name must not pose as an address
        stems = (*filter(None, [name, _plain(address.replace(":", " ")) if address else ""]), id_for(key))
        free = (each for each in map(file_stem, stems) if self._is_free(name_key(f"{each}.md")))
        if stem := next(free, ""):
            self._taken.add(name_key(f"{stem}.md"))
            properties = {KIND: kind, ADDRESSES: [address] if address else None, **WRITTEN_BY_LOOM}
            self._new[key] = Edit(f"{self._entities.folder}/{stem}.md", None, compose(properties, "").encode())

    def _is_free(self, key: str) -> bool:
        """Tell whether no note has the name, since links to that note might otherwise lead to the new one."""
        return key not in self._taken and not self._index.named(key) and not self._entities.named(key)


def _plain(name: str) -> str:
    return one_line(name) if PLAIN_NAME.fullmatch(name) else safe_name(name)
