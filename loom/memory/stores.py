"""The three stores of memory (notes, documents and insights): search them, read them, and add or trash a note."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from loom.changes import scope
from loom.changes.edit import Edit
from loom.changes.record import Change
from loom.errors import NotFound, Refused, UsageError
from loom.index.hits import Match
from loom.index.index import Index
from loom.memory.insight import insights_folder
from loom.memory.ownership import as_looms_own, is_looms_own
from loom.memory.writing import Made, actor, as_line, as_text, make
from loom.privacy.gate import Gate
from loom.sources.places import cluster_of, free_path, portable
from loom.vault.authorship import ORIGINAL, SOURCE_HASH, WRITTEN_BY_LOOM
from loom.vault.links import find_links, without_links
from loom.vault.names import fold, is_note, is_under, one_line, safe_name
from loom.vault.note import Note
from loom.vault.properties import compose
from loom.vault.vault import Vault

NOTES, DOCUMENTS, INSIGHTS = STORES = ("notes", "documents", "insights")
CONNECTIONS = 5


def notes_folder(vault: Vault) -> str:
    return vault.layout.existing_case(f"{vault.layout['memory']}/notes")


class Stores:
    """With `public`, as a model sees them and may change them."""

    def __init__(self, index: Index, public: Gate | None = None) -> None:
        self.index, self.vault, self._public = index, index.vault, public
        self._insights = f"{insights_folder(index.vault)}/"

    def store_of(self, path: str) -> str:
        return INSIGHTS if path.startswith(self._insights) else DOCUMENTS if path in self._documents else NOTES

    def search(
        self,
        query: str,
        *,
        stores: Sequence[str] = (),
        folder: str = "",
        limit: int = 5,
        connections: bool = False,
        shown_as: Callable[[Match], dict[str, Any]] = lambda match: match.hit._asdict(),
    ) -> dict[str, list[dict[str, Any]]]:
        """Each store is ranked by itself, so that a large one cannot crowd out the others."""
        if not query.strip():
            raise UsageError("There is nothing to search for. Try: loom memory search boiler")
        if unknown := set(stores) - set(STORES):
            raise UsageError(f"{min(unknown)[:40]!r} is not a store. Use any of: {', '.join(STORES)}.")
        inside, found = self._inside(folder), {}
        for store in (store for store in STORES if store in stores or not stores):
            found[store] = [shown_as(match) for match in self._matches(query, limit, store, inside)]
            for hit in found[store] if connections else ():
                hit["connections"] = self._connections(hit["path"])
        return found

    def documents(self, folder: str = "", limit: int = 200) -> dict[str, Any]:
        paths = [path for path in sorted(filter(self._inside(folder), self._documents)) if self._shows(path)]
        notes = filter(None, map(self.index.read_if_present, paths[:limit]))
        return {"documents": [*map(self._document, notes)], "more": max(0, len(paths) - limit)}

    def note(self, name: str) -> Note:
        """Unmasked. A document may also be named by the file that it came from."""
        path = self.index.resolve(name.strip())
        if path and not is_note(path):
            made_from = (each for each in self.index.links(path).backlinks if each in self._documents)
            name = next(filter(self._shows, made_from), name)
        return self._public.read(name) if self._public else self.index.read(self.index.find(name))

    def add_note(self, text: str, title: str = "") -> Made:
        by_model = bool(self._public)
        text, title = as_text(self.vault, text, by_model), as_line(self.vault, title, by_model)
        if not text:
            raise UsageError('There is nothing to remember. Try: loom memory add "The spare key is with Ann"')
        note = Note.from_text("", compose(WRITTEN_BY_LOOM, f"{text}\n") if by_model else f"{text}\n")
        note = as_looms_own(note) if by_model else note
        opening = "Private note" if note.marked_private else without_links(note.body[:2000])
        name = portable(without_links(title).strip() or safe_name(opening))
        self.vault.require_home()
        with self.vault.lock("memory-notes"):
            path = free_path(self.index, notes_folder(self.vault), name, ".md")
            if by_model:
                scope.require_in_scope(self.vault, path)
            summary = f"Remember: {one_line(name, 60)}"
            return make(self.vault, Change(actor(by_model), summary, [Edit(path, None, note.data)]))

    def delete_note(self, name: str) -> Made:
        """To .trash/. A model only proposes that for the owner's words."""
        note, memory, by_model = self.note(name), self.vault.layout["memory"], bool(self._public)
        if not is_under(note.path, memory):
            raise Refused(f"{note.path} is not in {memory}/, so it was left alone. Delete it in Obsidian.")
        scope.require_no_link(self.vault, note.path)
        namesakes = [
            path for path in self.index.named(fold(note.title)) if is_under(path, memory) and self._shows(path)
        ]
        if len(namesakes) > 1 and "/" not in name:
            raise UsageError(f"{name!r} fits several notes: {', '.join(namesakes[:8])}. Give the path of one.")
        change = Change(actor(by_model), f"Delete from memory: {note.title}", [Edit(note.path, note.data, None)])
        return make(self.vault, change, ask=by_model and not is_looms_own(note))

    @cached_property
    def _documents(self) -> set[str]:
        return set(self.index.having(SOURCE_HASH))

    def _shows(self, path: str) -> bool:
        return not self._public or self._public.shows(path)

    def _inside(self, folder: str) -> Callable[[str], bool]:
        folder = folder.strip().removeprefix(f"{self.vault.root}/").replace("\\", "/").removeprefix("./").strip("/")
        if folder in ("", "."):
            return lambda path: True
        # A model is not told whether a folder exists, since it may be a private one.
        if not self._public and not any(is_under(path, folder) for path in self.index.files()):
            raise NotFound(f"The vault has no notes in {folder[:80]!r}. Give a folder's path from the vault's top.")
        return lambda path: is_under(path, folder)

    def _matches(self, query: str, limit: int, store: str, inside: Callable[[str], bool]) -> list[Match]:
        def within(path: str) -> bool:
            return self.store_of(path) == store and inside(path)

        if self._public:
            return self._public.search(query, limit, within=within)
        return self.index.search(query, limit, private=True, within=within)

    def _connections(self, path: str) -> list[dict[str, Any]]:
        from loom.memory.usage import related

        found = related(self.vault, self.index, path, CONNECTIONS, shows=self._shows)
        return [{"path": each.path, "strength": round(each.strength, 4)} for each in found]

    def _document(self, note: Note) -> dict[str, Any]:
        def shown(text: str) -> str:
            return self._public.masked(text, note.path) if self._public else text

        return {
            "path": note.path,
            "title": shown(note.get("title") or note.title),
            "cluster": cluster_of(note.path),
            "original": next((link.target for link in find_links(shown(note.get(ORIGINAL)))), None),
            "characters": len(note.body),
            "problem": shown(note.get("problem")) or None,
        }
