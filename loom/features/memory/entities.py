"""Find entities by name or address, and remember new ones. The owner's own notes count where they are."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from loom.core.caller import Caller
from loom.core.errors import NotFound, UsageError
from loom.features.memory.adopting import MARKING_KEYS, kind_of
from loom.features.memory.entity import (
    ADDRESS_KEYS,
    ALIAS_KEYS,
    KIND,
    PERSON,
    Entity,
    address_form,
    addresses_in,
    checked_kind,
    name_at,
    name_form,
    name_words,
    plain_name,
)
from loom.features.memory.entity_notes import checked_line, file_stem, new_note, with_details
from loom.index.folder_queries import properties_outside
from loom.privacy.gate import WITHHELD, Gate
from loom.privacy.origins import with_origins
from loom.vault.links import find_links
from loom.vault.names import is_note, is_under, name_key, new_id, one_line
from loom.vault.note import Note
from loom.vault.private_folders import outside_shelter
from loom.vault.vault import Vault
from loom.work.conventions import Templates

MOST_CANDIDATES = 10


class Ambiguous(UsageError):
    code = "ambiguous"

    def __init__(self, name: str, candidates: Sequence[Entity]) -> None:
        listed = "; ".join(f"{each.name} ({each.kind}, {each.path})" for each in candidates[:MOST_CANDIDATES])
        more = f"; and {len(candidates) - MOST_CANDIDATES} more" * (len(candidates) > MOST_CANDIDATES)
        super().__init__(f"{one_line(name)!r} could be: {listed}{more}. Give the full name or the path.")
        self.candidates = list(candidates)


class Entities:
    """Those that a gate shows. A note is read only when it matches."""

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
        """Those whose whole name or alias it is."""
        return self._at(self._by_name.get(name_form(name), ()))

    def addressed(self, address: str) -> list[Entity]:
        return self._at(self._by_address.get(address_form(address) or address, ()))

    def matching(self, name_or_address: str, most: int | None = None) -> list[Entity]:
        """By path or link, else by whole name, alias or address, else the people with those words in their names, of
        whom `most` are read."""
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
        """The only one that it means in full. Part of a name may well be someone else."""
        found, whole = self.matching(name, 2), [*self.named(name), *self.addressed(name)]
        return found[0] if len(found) == 1 and (found[0] in whole or found[0].path == name) else None

    def find(self, name: str) -> Entity:
        self.notes.require_open()
        found = self.matching(name)
        if len(found) > 1:
            raise Ambiguous(name, found)
        if not found:
            raise NotFound(f"There is no entity {one_line(name)!r}. `loom entities` lists them, and `add` makes one.")
        return found[0]

    def known(self, kind: str, name: str, addresses: Sequence[str]) -> Entity | None:
        """The one that is meant by a new mention. Part of a name is not enough here: it may be someone new."""
        self.notes.require_open()
        named = [each for each in self.named(name) if each.kind == kind]
        reached = [each for address in addresses for each in self.addressed(address) if each.kind == kind]
        found = list(dict.fromkeys([each for each in named if each in reached] or named or reached))
        if len(found) > 1:
            raise Ambiguous(name, found)
        return found[0] if found else None


def remember_entity(
    vault: Vault,
    caller: Caller,
    kind: str,
    name: str,
    *,
    addresses: Sequence[str] = (),
    aliases: Sequence[str] = (),
    key: str = "",
    description: str = "",
) -> Entity:
    """The entity of that kind with this name or one of these addresses, which gains what it lacks, or a new one."""
    from loom.features.memory.writing import (
        as_told,
        placed,  # as in `save`
    )

    kind, name = checked_kind(kind), checked_line(vault, name, "name", caller.is_model)
    with Gate(vault, caller) as notes:
        entities = Entities(notes)
        known = entities.known(kind, name, addresses)
        before = notes.index.read(known.path) if known else None if caller.is_model else _plain_note(entities, name)
        if before:
            note = before if known else before.with_property(KIND, kind)
        else:
            note = with_origins(vault, new_note(_free_path(entities, kind, name), kind, name, caller), caller.read)
        note = with_details(vault, caller, note, aliases, addresses, description)
        note = note if before else placed(vault, note)
        save(notes, before, note, f"Remember {name}", key)
        entity = entities.describe(notes.index.read_if_present(note.path) or note, kind)
    return entity._replace(path=as_told(vault, caller, entity.path))


def save(notes: Gate, before: Note | None, after: Note, summary: str, key: str = "") -> str | None:
    """The id of the change, if there is one to make."""
    from loom.changes import journal, scope  # a brief writes nothing, and should start as fast as a search
    from loom.changes.record import Change
    from loom.vault.edit import Edit

    if before and before.data == after.data:
        return None
    vault, is_model = notes.vault, notes.caller.is_model
    if is_model:
        scope.require_in_scope(vault, after.path if before else outside_shelter(vault, after.path))
    edit = Edit(after.path, before.data if before else None, after.data)
    return journal.commit(vault, Change("memory" if is_model else "owner", summary, [edit]), key).id


def _plain_note(entities: Entities, name: str) -> Note | None:
    """The owner's one note of that name, which nothing marks as an entity yet."""
    index, templates = entities.index, Templates(entities.vault)
    paths = [path for path in index.named(name_form(name)) if is_note(path) and index.is_searched(path)]
    paths = [path for path in paths if path not in templates and not entities.at(path)]
    return index.read(paths[0]) if len(paths) == 1 else None


def _free_path(entities: Entities, kind: str, name: str) -> str:
    """A name that another file has is never taken, since links to that file might then lead here."""
    stem = file_stem(name)
    stems = (stem, f"{stem} ({kind})", f"{stem} ({new_id()})")
    return f"{entities.folder}/{next(each for each in stems if not entities.index.named(name_key(f'{each}.md')))}.md"
