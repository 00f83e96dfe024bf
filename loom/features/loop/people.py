"""Tell whether a sender is known, and write notes for those who are not."""

import re
from typing import NamedTuple

from loom.changes import journal, scope
from loom.changes.record import Change
from loom.core.caller import Caller
from loom.core.errors import Refused
from loom.features.loop.identity import Correspondent
from loom.features.memory.entities.changes import file_stem
from loom.features.memory.entities.entity import ADDRESSES, KIND, PERSON, Entity, address_form, name_form, name_words
from loom.features.memory.entities.queries import Entities
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.authorship import WRITTEN_BY_LOOM
from loom.vault.edit import Edit
from loom.vault.names import id_for, is_note, name_key, one_line, safe_name
from loom.vault.properties import compose

PROJECT = "project"
MAIL_ADDRESS = re.compile(r"(?<![\w.+'-])[\w.+'-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
PLAIN_ADDRESS = re.compile(r"[\w.+'=:@-]{3,200}")
PLAIN_NAME = re.compile(r"\w[\w .,'’@-]{0,79}")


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
