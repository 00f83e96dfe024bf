"""The notes under memory/schemas/, as the owner or as a model may see and change them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from loom.changes import journal
from loom.changes.citation import Citation
from loom.changes.evidence import linked_in, overlaps
from loom.changes.record import Change
from loom.core.errors import NotFound
from loom.features.memory.schemas import active
from loom.features.memory.schemas.layout import SchemaEntry, description_of, keys_of, read_entries
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.edit import Edit
from loom.vault.names import SYNC_CONFLICT, fold, is_note, stem
from loom.vault.note import Note
from loom.vault.private_folders import with_its_shelter
from loom.work import callouts
from loom.work.proposals import Proposals


class SchemaSet(NamedTuple):
    note: Note
    description: str
    entries: list[SchemaEntry]  # for a model, without the private ones
    problems: list[str]

    @property
    def name(self) -> str:
        return self.note.title

    @property
    def path(self) -> str:
        return self.note.path

    def in_domain(self, domain: str) -> list[SchemaEntry]:
        """List the fields of a domain or, with none, every field."""
        found = [entry for entry in self.entries if not domain or fold(entry.domain) == fold(domain.strip())]
        if domain and not found:
            domains = ", ".join(dict.fromkeys(entry.domain for entry in self.entries))
            raise NotFound(f"The set {self.name} has no domain {domain[:60]!r}. It has: {domains or 'none'}.")
        return found

    def field(self, domain: str, name: str) -> SchemaEntry:
        entries = self.in_domain(domain)
        if not (found := [entry for entry in entries if fold(entry.name) == fold(name.strip())]):
            raise NotFound(f"The set {self.name} has no field {name[:60]!r}. Use: {', '.join(keys_of(entries))}.")
        return found[0]


class SetChanges(NamedTuple):
    """What was changed in a set, and what was only proposed."""

    changed: Sequence[str] = ()  # fields
    change: str = ""
    proposed: Sequence[str] = ()
    proposals: Sequence[str] = ()

    def plus(self, other: "SetChanges") -> "SetChanges":
        changed, proposed = [*self.changed, *other.changed], [*self.proposed, *other.proposed]
        return SetChanges(changed, other.change or self.change, proposed, [*self.proposals, *other.proposals])

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "change": self.change or None}


class Schemas:
    """The sets and templates that a gate shows."""

    def __init__(self, notes: Gate, actor: str = "owner") -> None:
        self.notes, self.index, self.vault, self.actor = notes, notes.index, notes.vault, actor
        self.folder = active.sets_folder(self.vault)

    def paths_in(self, folder: str) -> list[str]:
        places = with_its_shelter(self.vault, folder)
        found = ((name, place) for place in places for name in files.names_in(self.vault.root / place))
        named = sorted((each for each in found if is_note(each[0])), key=lambda each: fold(each[0]))
        return [f"{place}/{name}" for name, place in named if name[0] != "." and not SYNC_CONFLICT.search(name)]

    def read(self, path: str) -> SchemaSet | None:
        notes = self.notes
        if not (note := notes.read_if_shown(path)):
            return None
        entries, problems = read_entries(note)
        if notes.caller.sees_private:
            return SchemaSet(note, description_of(note), self._with_private_values(note, entries), problems)
        withheld = notes.withheld_spans(note.text, path)
        shown = [
            entry
            for entry in entries
            if not overlaps((entry.start, entry.end), withheld) and not notes.withheld_spans(entry.domain, path)
        ]
        return SchemaSet(note, description_of(Note.from_text(path, notes.masked(note.text, path))), shown, problems)

    def _with_private_values(self, note: Note, entries: list[SchemaEntry]) -> list[SchemaEntry]:
        """Put each value that was put away at the place of the embed that stands for it."""
        whole = {entry.key: entry for entry in read_entries(callouts.made_whole(self.vault, note))[0]}
        places = ("start", "value_start", "line_end", "end")
        return [whole.get(each.key, each)._replace(**{at: getattr(each, at) for at in places}) for each in entries]

    def all(self) -> list[SchemaSet]:
        return list(filter(None, map(self.read, self.paths_in(self.folder))))

    def path_of(self, name: str) -> str:
        return next((path for path in self.paths_in(self.folder) if fold(stem(path)) == fold(name.strip())), "")

    def lookup(self, name: str = "") -> SchemaSet | None:
        """Read the set with this name or, with none, the active one."""
        path = self.path_of(name or active.read(self.vault).name)
        return self.read(path) if path else None

    def find(self, name: str = "") -> SchemaSet:
        self.notes.require_open()
        if found := self.lookup(name):
            return found
        missing = f"There is no schema set {name[:60]!r}." if name else "No schema set is active."
        names = ", ".join(each.name for each in self.all())
        advice = f"Name or switch to one of: {names}." if names else "Make one with `loom memory schemas new NAME`."
        raise NotFound(f"{missing} {advice}")

    def commit(self, summary: str, edits: Sequence[Edit], evidence: Sequence[Citation] = ()) -> SetChanges:
        return SetChanges(change=journal.commit(self.vault, self._change(summary, edits, evidence)).id)

    def propose(
        self, summary: str, edits: Sequence[Edit], evidence: Sequence[Citation] = (), key: str = ""
    ) -> SetChanges:
        proposal = Proposals(self.vault).file(self._change(summary, edits, evidence), key=key)
        return SetChanges(proposals=[proposal.id])

    def _change(self, summary: str, edits: Sequence[Edit], evidence: Sequence[Citation]) -> Change:
        return Change(self.actor, summary, edits, evidence=evidence, sources=linked_in(self.index, edits))
