"""The notes under memory/schemas/, as the owner or as a model may see and change them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from loom.changes import journal
from loom.changes.citation import Citation
from loom.changes.edit import Edit
from loom.changes.evidence import overlaps
from loom.changes.record import Change
from loom.errors import NotFound
from loom.index.index import Index
from loom.memory.schemas import active
from loom.memory.schemas.layout import Entry, description_of, keys_of, read_entries
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.links import find_links
from loom.vault.names import SYNC_CONFLICT, fold, is_note, is_under, stem
from loom.vault.note import Note
from loom.work.proposals import Proposals


class SchemaSet(NamedTuple):
    note: Note
    description: str
    entries: list[Entry]  # for a model, without the private ones
    problems: list[str]

    @property
    def name(self) -> str:
        return self.note.title

    @property
    def path(self) -> str:
        return self.note.path

    def in_domain(self, domain: str) -> list[Entry]:
        """With no domain, every field."""
        found = [entry for entry in self.entries if not domain or fold(entry.domain) == fold(domain.strip())]
        if domain and not found:
            domains = ", ".join(dict.fromkeys(entry.domain for entry in self.entries))
            raise NotFound(f"The set {self.name} has no domain {domain[:60]!r}. It has: {domains or 'none'}.")
        return found

    def field(self, domain: str, name: str) -> Entry:
        entries = self.in_domain(domain)
        if not (found := [entry for entry in entries if fold(entry.name) == fold(name.strip())]):
            raise NotFound(f"The set {self.name} has no field {name[:60]!r}. Use: {', '.join(keys_of(entries))}.")
        return found[0]


class Done(NamedTuple):
    changed: Sequence[str] = ()  # fields
    change: str = ""
    proposed: Sequence[str] = ()
    proposals: Sequence[str] = ()

    def plus(self, other: "Done") -> "Done":
        changed, proposed = [*self.changed, *other.changed], [*self.proposed, *other.proposed]
        return Done(changed, other.change or self.change, proposed, [*self.proposals, *other.proposals])

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "change": self.change or None}


class Shelf:
    """Give `Gate` for a model, which then sees nothing private, and an `Index` for the owner."""

    def __init__(self, notes: Index | Gate, actor: str = "owner") -> None:
        self.public = notes if isinstance(notes, Gate) else None
        self.index = notes.index if isinstance(notes, Gate) else notes
        self.vault, self.actor, self.by_model = notes.vault, actor, self.public is not None
        self.folder = active.sets_folder(self.vault)

    def paths_in(self, folder: str) -> list[str]:
        names = sorted(filter(is_note, files.names_in(self.vault.root / folder)), key=fold)
        return [f"{folder}/{name}" for name in names if name[0] != "." and not SYNC_CONFLICT.search(name)]

    def read(self, path: str) -> SchemaSet | None:
        note = self.index.read_if_present(path)
        if not note or (self.public and not self.public.shows(path)):
            return None
        entries, problems = read_entries(note)
        if not self.public:
            return SchemaSet(note, description_of(note), entries, problems)
        withheld = self.public.withheld_spans(note.text, path)
        withheld += [span for span, day in self._transcripts_in(note.text) if self.vault.is_private(day)]
        masked = Note.from_text(path, self.public.masked(note.text, path))
        shown = [
            entry
            for entry in entries
            if not overlaps((entry.start, entry.end), withheld) and not self.public.withheld_spans(entry.domain, path)
        ]
        return SchemaSet(note, description_of(masked), shown, problems)

    def _transcripts_in(self, text: str) -> Iterator[tuple[tuple[int, int], str]]:
        """The links to them, which the index cannot follow."""
        links = (link for link in find_links(text) if is_under(link.target, self.vault.layout["chats"]))
        return (((link.start, link.end), f"{link.target.removesuffix('.md')}.md") for link in links)

    def all(self) -> list[SchemaSet]:
        return list(filter(None, map(self.read, self.paths_in(self.folder))))

    def path_of(self, name: str) -> str:
        return next((path for path in self.paths_in(self.folder) if fold(stem(path)) == fold(name.strip())), "")

    def lookup(self, name: str = "") -> SchemaSet | None:
        """With no name, the active set."""
        path = self.path_of(name or active.read(self.vault).name)
        return self.read(path) if path else None

    def find(self, name: str = "") -> SchemaSet:
        if found := self.lookup(name):
            return found
        missing = f"There is no schema set {name[:60]!r}." if name else "No schema set is active."
        names = ", ".join(each.name for each in self.all())
        advice = f"Name or switch to one of: {names}." if names else "Make one with `loom memory schemas new NAME`."
        raise NotFound(f"{missing} {advice}")

    def commit(self, summary: str, edits: Sequence[Edit], evidence: Sequence[Citation] = ()) -> Done:
        return Done(change=journal.commit(self.vault, self._change(summary, edits, evidence)).id)

    def propose(self, summary: str, edits: Sequence[Edit], evidence: Sequence[Citation] = (), key: str = "") -> Done:
        return Done(proposals=[Proposals(self.vault).file(self._change(summary, edits, evidence), key=key).id])

    def _change(self, summary: str, edits: Sequence[Edit], evidence: Sequence[Citation]) -> Change:
        """A diff shows the values around an edit, so it is private whenever any of their sources is."""
        texts = [Note(edit.path, data).text for edit in edits for data in (edit.before, edit.after) if data]
        targets = {link.target for text in texts for link in find_links(text)}
        sources = {path for target in targets for path in self.index.leads_to(target, edits[0].path)}
        sources |= {day for text in texts for _, day in self._transcripts_in(text)}
        return Change(self.actor, summary, edits, evidence=evidence, sources=sorted(sources))
