"""Read the whole vault once, for the passes to share. It knows every file, and `shows` says which may be named."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

from loom.changes.evidence import overlaps
from loom.core.caller import Caller
from loom.features.garden.references import Reference, can_refer, references_in
from loom.features.garden.remembered import each_remembered
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.authorship import SOURCE_HASH, wholly_by_loom
from loom.vault.links import resolve
from loom.vault.names import is_note, is_under, name_key
from loom.vault.note import Note
from loom.work.conventions import Templates
from loom.work.page import looms_lines


class Survey:
    def __init__(self, index: Index, caller: Caller | None = None) -> None:
        self.index, self.vault, self.caller = index, index.vault, caller or Caller.model()
        self.public, self.templates = Gate(index), Templates(index.vault)
        self.paths = index.files()
        self._obsidian, self._drop = self.vault.obsidian(), self.vault.layout["drop"]
        self._named = by_name(self.paths)
        self._plain: set[str] = set()  # known once the texts are read
        self._resolved: dict[tuple[str, str], str | None] = {}

    def shows(self, path: str) -> bool:
        return self.caller.sees_private or path in self._plain or self.public.shows(path)

    def withheld_spans(self, note: Note) -> list[tuple[int, int]]:
        if self.caller.sees_private or self.has_nothing_withheld(note):
            return []
        return self.public.withheld_spans(note.text, note.path)

    def is_tended(self, path: str) -> bool:
        """Whether faults in a file are worth reporting."""
        return not self._obsidian.excludes(path) and not is_under(path, self._drop)

    @cached_property
    def texts(self) -> dict[str, Note]:
        """Every note, canvas and base that can be read, as the file has it."""
        texts = dict(self.read_all(self.paths))
        if not self.caller.sees_private:
            self._plain = self.public.plainly_public(texts.values())
        return texts

    def has_nothing_withheld(self, note: Note) -> bool:
        """Tell, without judging its links, that all of a note may be shown to a model. If in doubt, it says no."""
        is_plain = note.path in self._plain and self.texts[note.path] is note
        return is_plain and not self.vault.redact.pattern.search(note.text)

    def of_each(self, name: str, notes: Iterable[Note], work: Callable[[Note], Any]) -> list[Any]:
        """Work something out from each note alone, unless that was done for the same contents before."""
        return each_remembered(self.vault, name, ((f"{note.version} {note.path}", note) for note in notes), work)

    def read_all(self, paths: list[str]) -> Iterator[tuple[str, Note]]:
        for path in filter(can_refer, paths):
            try:
                yield path, Note(path, files.read_note(self.vault.root / path))
            except OSError:
                continue

    @cached_property
    def unreadable(self) -> dict[str, str]:
        """The files and folders that may hold links that Loom cannot see, each with the reason."""
        listed, problems = set(self.paths), self.index.problems()
        hidden = [path for path in problems if path not in listed and self._may_hold_notes(path)]
        unread = [path for path in self.paths if can_refer(path) and path not in self.texts]
        return {path: problems.get(path, "it cannot be read") for path in [*unread, *hidden]}

    def _may_hold_notes(self, path: str) -> bool:
        file = self.vault.root / path
        return not os.path.islink(file) and (is_note(path) or os.path.isdir(file))

    @cached_property
    def notes(self) -> list[Note]:
        """The notes that are searched, less the templates."""
        paths = (path for path in self.index.notes() if path not in self.templates and self.is_tended(path))
        return [self.texts[path] for path in paths if path in self.texts]

    @cached_property
    def owners_notes(self) -> list[Note]:
        """The searched notes that may be named, and that are neither a model's nor a source's text."""
        own = (note for note in self.notes if not wholly_by_loom(note) and not note.get(SOURCE_HASH))
        return [note for note in own if self.shows(note.path)]

    @cached_property
    def references(self) -> dict[str, list[Reference]]:
        """Each file's links. Loom's lines in a page do not count, or the glossary would leave no orphan."""
        found = self.of_each("references", self.texts.values(), _owners_references)
        return {path: [Reference(*each) for each in listed] for path, listed in zip(self.texts, found, strict=True)}

    @cached_property
    def backlinks(self) -> dict[str, set[str]]:
        sources = defaultdict(set)
        for source, references in self.references.items():
            for reference in references:
                if (path := self.resolve(reference.target, source)) and path != source:
                    sources[path].add(source)
        return dict(sources)

    def named(self, key: str) -> list[str]:
        return self._named.get(key, [])

    def resolve(self, target: str, source: str) -> str | None:
        key = (target, posixpath.dirname(source))
        if key not in self._resolved:
            self._resolved[key] = resolve(target, source, self.named)
        return self._resolved[key]

    def bookkeeping(self, *names: str) -> list[str]:
        """List the files under parts of the layout, such as `tasks` or `tasks/done`, which the index leaves out."""
        parts = (name.partition("/") for name in names)
        places = [self.vault.root / self.vault.layout[name] / below for name, _, below in parts]
        found = (file for place in places for file in (place, *place.rglob("*")) if file.is_file())
        return [self.vault.relative(file) for file in found if file.name[0] != "."]


def _owners_references(note: Note) -> list[Reference]:
    generated = looms_lines(note)
    return [each for each in references_in(note) if not overlaps((each.at, each.at + 1), generated)]


def by_name(paths: list[str]) -> dict[str, list[str]]:
    named = defaultdict(list)
    for path in paths:
        named[name_key(path)].append(path)
    return dict(named)
