"""Find entities by name or address. The owner's own notes count where they are."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from loom.core.errors import NotFound, UsageError
from loom.features.memory.entities.entity import (
    ADDRESS_KEYS,
    ALIAS_KEYS,
    KIND,
    MARKING_KEYS,
    PERSON,
    Entity,
    address_form,
    addresses_in,
    checked_kind,
    kind_of,
    name_at,
    name_form,
    name_words,
    plain_name,
)
from loom.index.folder_queries import properties_outside
from loom.privacy.gate import WITHHELD, Gate
from loom.vault.links import find_links
from loom.vault.names import is_note, is_under, one_line
from loom.vault.note import Note
from loom.vault.private_folders import outside_shelter
from loom.work.conventions import Templates

MOST_CANDIDATES = 10


class Ambiguous(UsageError):
    code = "ambiguous"

    def __init__(self, name: str, candidates: Sequence[Entity]) -> None:
        listed = "; ".join(f"{each.name} ({each.kind}, {each.path})" for each in candidates[:MOST_CANDIDATES])
        if len(candidates) > MOST_CANDIDATES:
            listed += f"; and {len(candidates) - MOST_CANDIDATES} more"
        super().__init__(f"{one_line(name)!r} could be: {listed}. Give the full name or the path.")
        self.candidates = list(candidates)

    @property
    def details(self) -> dict[str, object]:
        return {"candidates": [each.as_json() for each in self.candidates]}


class Entities:
    """The entities that a gate shows. A note is read only when it matches."""

    def __init__(self, notes: Gate) -> None:
        self.notes, self.index, self.vault = notes, notes.index, notes.vault
        memory, wiki = self.vault.layout["memory"], self.vault.layout["wiki"]
        self.folder = self.vault.layout.existing_case(f"{memory}/entities")
        self.problems: dict[str, str] = {}
        self._kinds: dict[str, str] = {}
        self._read: dict[str, Entity | None] = {}
        self._by_name, self._by_word, self._by_address = (defaultdict[str, set[str]](set) for _ in range(3))
        insights, templates = self.vault.layout.existing_case(f"{memory}/insights"), Templates(self.vault)
        indexed = properties_outside(self.index, insights, (*MARKING_KEYS, *ALIAS_KEYS, *ADDRESS_KEYS))
        for path, values in indexed.items():
            kind = kind_of(path, values, indexed) if is_note(path) else None
            home = outside_shelter(self.vault, path)
            if home.startswith(f"{self.folder}/"):
                if not kind and KIND in values and self.notes.shows(path):
                    self.problems[path] = "its `entity` is not person, group, concept, project or company"
                kind = kind or (None if KIND in values else PERSON)
            elif kind and KIND not in values and (is_under(home, memory) or is_under(home, wiki)):
                continue
            if kind and path not in templates:
                aliases = (alias for key in ALIAS_KEYS for alias in values.get(key, ()))
                addresses = (value for key in ADDRESS_KEYS for value in values.get(key, ()))
                self._enter(path, kind, [name_at(path), plain_name(name_at(path)), *aliases], addresses)

    def _enter(self, path: str, kind: str, names: Iterable[str], addresses: Iterable[str]) -> None:
        self._kinds[path] = kind
        for name in set(names):
            self._by_name[name_form(name)].add(path)
            for word in name_words(name) if kind == PERSON else ():
                self._by_word[word].add(path)
        for address in (each for value in addresses for each in addresses_in(value)):
            self._by_address[address_form(address)].add(path)

    def all(self, kind: str = "") -> list[Entity]:
        wanted = kind and checked_kind(kind)
        return self._at(path for path, its_kind in self._kinds.items() if wanted in ("", its_kind))

    def at(self, path: str) -> Entity | None:
        if path not in self._read:
            note = self.index.read_if_present(path) if path in self._kinds and self.notes.shows(path) else None
            self._read[path] = self.describe(note, self._kinds[path]) if note else None
            if note and note.front.problem:
                self.problems[path] = note.front.problem
        return self._read[path]

    def describe(self, note: Note, kind: str) -> Entity:
        entity = Entity.of(note, kind)
        aliases, addresses = (
            tuple(each for each in values if WITHHELD not in self.notes.masked(each, note.path))
            for values in (entity.aliases, entity.addresses)
        )
        return entity._replace(aliases=aliases, addresses=addresses)

    def _at(self, paths: Iterable[str], most: int | None = None) -> list[Entity]:
        return sorted(
            islice(filter(None, map(self.at, paths)), most), key=lambda each: (name_form(each.name), each.path)
        )

    def named(self, name: str) -> list[Entity]:
        """List the entities that have this as their whole name or as an alias."""
        return self._at(self._by_name.get(name_form(name), ()))

    def addressed(self, address: str) -> list[Entity]:
        return self._at(self._by_address.get(address_form(address) or address, ()))

    def matching(self, name_or_address: str, most: int | None = None) -> list[Entity]:
        """List the entities that a text could mean.

        It is tried as a path or link, then as a whole name, alias or address, and then as words of people's names. Of
        those last, only `most` are read.
        """
        given = name_or_address.strip()
        if given.startswith("[") and (link := next(find_links(given), None)):
            path = self.index.resolve(link.target)
            return self._at([path]) if path else self.named(link.target)
        if ("/" in given or is_note(given)) and (found := self._at([self.index.resolve(given) or ""])):
            return found
        if found := list(dict.fromkeys([*self.named(given), *self.addressed(given)])):
            return found
        having = [self._by_word.get(word, set()) for word in name_words(given)]
        return self._at(set.intersection(*having), most) if having else []

    def called(self, name: str) -> Entity | None:
        """Find the only entity that a name means in full. Part of a name may well be someone else."""
        found, whole = self.matching(name, 2), [*self.named(name), *self.addressed(name)]
        return found[0] if len(found) == 1 and (found[0] in whole or found[0].path == name) else None

    def find(self, name: str) -> Entity:
        if not name.strip():
            raise UsageError("Give an entity's name, alias, address or path.")
        self.notes.require_open()
        found = self.matching(name)
        if len(found) > 1:
            raise Ambiguous(name, found)
        if not found:
            raise NotFound(f"There is no entity {one_line(name)!r}. `loom entities` lists them, and `add` makes one.")
        return found[0]

    def known(self, kind: str, name: str, addresses: Sequence[str]) -> Entity | None:
        """Find the entity that a new mention means. Part of a name is not enough, since it may be someone new."""
        self.notes.require_open()
        named = [each for each in self.named(name) if each.kind == kind]
        reached = [each for address in addresses for each in self.addressed(address) if each.kind == kind]
        found = list(dict.fromkeys([each for each in named if each in reached] or named or reached))
        if len(found) > 1:
            raise Ambiguous(name, found)
        return found[0] if found else None
