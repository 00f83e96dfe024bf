"""The three stores of memory (notes, documents and insights): search them, read them, and add or trash a note."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal

from loom.changes import scope
from loom.changes.record import Change
from loom.core.errors import NotFound, Refused, UsageError
from loom.features.ingest.places import Shelf, cluster_of, portable
from loom.features.memory.changes import Made, actor, as_looms_own, is_looms_own, make, placed
from loom.features.memory.insights.insight import insights_folder
from loom.features.memory.usage import related
from loom.index.scores import Match
from loom.privacy.gate import Gate
from loom.privacy.origins import with_origins
from loom.vault.authorship import ORIGINAL, SOURCE_HASH, WRITTEN_BY_LOOM
from loom.vault.edit import Edit
from loom.vault.given_text import as_line, as_text
from loom.vault.links import find_links, without_links
from loom.vault.names import fold, is_note, is_under, one_line, safe_name
from loom.vault.note import Note
from loom.vault.private_folders import as_told, outside_shelter, with_its_shelter
from loom.vault.properties import compose
from loom.vault.vault import Vault

Store = Literal["notes", "documents", "insights"]
NOTES, DOCUMENTS, INSIGHTS = STORES = ("notes", "documents", "insights")
CONNECTIONS = 5


def notes_folder(vault: Vault) -> str:
    return vault.layout.existing_case(f"{vault.layout['memory']}/notes")


class Stores:
    """The stores as a gate shows them, and as its caller may change them."""

    def __init__(self, notes: Gate) -> None:
        self.notes, self.index, self.vault, self._caller = notes, notes.index, notes.vault, notes.caller
        self._insights = tuple(f"{each}/" for each in with_its_shelter(self.vault, insights_folder(self.vault)))

    def store_of(self, path: str) -> str:
        return INSIGHTS if path.startswith(self._insights) else DOCUMENTS if path in self._documents else NOTES

    def search(self, query: str, *, stores: Sequence[str], folder: str, limit: int) -> dict[str, list[Match]]:
        """Rank each store by itself, so that a large one cannot crowd out the others. No `stores` means all."""
        if not query.strip():
            raise UsageError("There is nothing to search for. Try: loom memory search boiler")
        inside = self._inside(folder)
        return {store: self._matches(query, limit, store, inside) for store in STORES if store in stores or not stores}

    def connections(self, path: str) -> list[dict[str, Any]]:
        found = related(self.notes, path, CONNECTIONS)
        return [{"path": each.path, "strength": round(each.strength, 4)} for each in found]

    def documents(self, folder: str = "", limit: int = 200) -> dict[str, Any]:
        self.notes.require_open()
        paths = [path for path in sorted(filter(self._inside(folder), self._documents)) if self.notes.shows(path)]
        notes = filter(None, map(self.index.read_if_present, paths[:limit]))
        return {"documents": [*map(self._document, notes)], "more": max(0, len(paths) - limit)}

    def note(self, name: str) -> Note:
        """Read a note, unmasked. A document may also be named by the file that it came from."""
        path = self.index.resolve(name.strip())
        if path and not is_note(path):
            made_from = (each for each in self.index.links(path).backlinks if each in self._documents)
            name = next(filter(self.notes.shows, made_from), name)
        return self.index.read(self.index.find(name)) if self._caller.sees_private else self.notes.read(name)

    def add_note(self, text: str, title: str = "") -> Made:
        by_model = self._caller.is_model
        text, title = as_text(self.vault, text, by_model), as_line(self.vault, title, by_model)
        if not text:
            raise UsageError('There is nothing to remember. Try: loom memory add "The spare key is with Ann"')
        note = Note.from_text("", compose(WRITTEN_BY_LOOM, f"{text}\n") if by_model else f"{text}\n")
        note = as_looms_own(with_origins(self.vault, note, self._caller.read)) if by_model else note
        name = portable(without_links(title).strip() or safe_name(without_links(note.body[:2000])))
        self.vault.require_home()
        with self.vault.lock("memory-notes"):
            path = Shelf(self.index).free_path(notes_folder(self.vault), name, ".md")
            if by_model:
                scope.require_in_scope(self.vault, path)
            summary = f"Remember: {one_line(name, 60)}"
            edit = Edit(placed(self.vault, Note(path, note.data)).path, None, note.data)
            made = make(self.vault, Change(actor(self._caller), summary, [edit]))
        return made._replace(path=as_told(self.vault, self._caller, made.path))

    def delete_note(self, name: str) -> Made:
        """Move a note to the trash. A model only proposes that for the owner's words."""
        note, memory = self.note(name), self.vault.layout["memory"]
        if not self._belongs_under(note.path, memory):
            raise Refused(f"{note.path} is not in {memory}/, so it was left alone. Delete it in Obsidian.")
        scope.require_no_link(self.vault, note.path)
        namesakes = [
            path
            for path in self.index.named(fold(note.title))
            if self._belongs_under(path, memory) and self.notes.shows(path)
        ]
        if len(namesakes) > 1 and "/" not in name:
            raise UsageError(f"{name!r} fits several notes: {', '.join(namesakes[:8])}. Give the path of one.")
        change = Change(actor(self._caller), f"Delete from memory: {note.title}", [Edit(note.path, note.data, None)])
        return make(self.vault, change, ask=self._caller.is_model and not is_looms_own(note))

    @cached_property
    def _documents(self) -> set[str]:
        return set(self.index.having(SOURCE_HASH))

    def _belongs_under(self, path: str, folder: str) -> bool:
        return is_under(path, folder) or is_under(outside_shelter(self.vault, path), folder)

    def _inside(self, folder: str) -> Callable[[str], bool]:
        folder = folder.strip().removeprefix(f"{self.vault.root}/").replace("\\", "/").removeprefix("./").strip("/")
        if folder in ("", "."):
            return lambda path: True
        # A model is not told whether a folder exists, since it may be a private one.
        if self._caller.sees_private and not any(self._belongs_under(path, folder) for path in self.index.files()):
            raise NotFound(f"The vault has no notes in {folder[:80]!r}. Give a folder's path from the vault's top.")
        return lambda path: self._belongs_under(path, folder)

    def _matches(self, query: str, limit: int, store: str, inside: Callable[[str], bool]) -> list[Match]:
        def within(path: str) -> bool:
            return self.store_of(path) == store and inside(path)

        return self.notes.search(query, limit, within=within)

    def _document(self, note: Note) -> dict[str, Any]:
        def shown(text: str) -> str:
            return self.notes.masked(text, note.path)

        return {
            "path": note.path,
            "title": shown(note.get("title") or note.title),
            "cluster": cluster_of(outside_shelter(self.vault, note.path)),
            "original": next((link.target for link in find_links(shown(note.get(ORIGINAL)))), None),
            "characters": len(note.body),
            "problem": shown(note.get("problem")) or None,
        }
