"""Tie each PDF to its entry in a reference manager's export, and to the owner's literature note.

Only the PDF's raw note is written. What it takes from an export is marked as resting on that, so it turns
private with it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from loom.changes import journal
from loom.changes.record import Change
from loom.convert import formats
from loom.core.errors import Conflict, LoomError, Refused, explain
from loom.core.wording import plural
from loom.features.ingest import places, raw_note
from loom.index.index import Index
from loom.index.terms import without_accents
from loom.privacy.gate import Gate
from loom.privacy.judge import LITERATURE_NOTE, Judge
from loom.privacy.origins import lasting_link
from loom.privacy.standing import PRIVATE
from loom.vault.authorship import SOURCE_HASH, marked_keys, with_marked_keys, with_read_notes
from loom.vault.edit import Edit
from loom.vault.names import fold, is_note, name_key, stem
from loom.vault.note import Note
from loom.vault.private_folders import outside_shelter
from loom.vault.shown_text import without_page_breaks
from loom.vault.vault import Vault

if TYPE_CHECKING:
    from loom.convert.bibliography import BibEntry

CITEKEY = "citekey"
CITEKEY_PROPERTIES = (CITEKEY, "citationkey", "citation-key", "citation_key", "cite-key", "cite_key", "bibtex-key")
EXPORTS = (".bib", ".bibtex", ".biblatex", ".json")
SHORTEST_TITLE = 16  # letters. Many a PDF is called "Introduction"
OPENING, SHORTEST_OPENING = 6000, 500  # characters of a PDF, in which it has its title and authors
CHANGE_BYTES = 20_000_000  # a record holds each note twice, so a large library takes several changes
BRING_PDFS = "In Zotero, export with “Export Files” ticked, and ingest the folder that it makes."


def tie_up(vault: Vault, paths: Sequence[str]) -> list[str]:
    """Tie up these raw notes' PDFs, or every PDF if one of them is an export. Returns lines for the owner.

    The lines name no note, so any door may show them.
    """
    with Index(vault) as index:
        given = dict(_originals(index, paths))
        is_import = any(_is_export(vault, original) for original in given.values())
        if not (is_import or any(map(_is_pdf, given.values()))) or not (exports := _exports(index, given)):
            return []
        everything = _originals(index, index.having(SOURCE_HASH)) if is_import else given.items()
        ties = _Ties(index, exports)
        try:
            ties.make([(path, original) for path, original in everything if _is_pdf(original)])
        except (Conflict, Refused) as error:
            return [f"Not every PDF was tied to its entry. {explain(error)}"]
        return ties.report([export for export in exports if export.note in given])


class _Export:
    """An export's entries, by each thing that a PDF can be known by."""

    def __init__(self, vault: Vault, note: str, original: str) -> None:
        self.vault, self.note, self.original = vault, note, original
        self.matched: set[int] = set()

    @cached_property
    def references(self) -> "list[BibEntry]":
        from loom.convert.bibliography import references_in

        # The raw note has no file names, and may not have room for every entry.
        with suppress(LoomError, OSError, RecursionError):
            return references_in((self.vault.root / self.original).read_bytes(), with_details=False).references
        return []

    @cached_property
    def _places(self) -> dict[tuple[str, str], set[int]]:
        found = defaultdict(set)
        for at, (citekey, facts, names, *_) in enumerate(self.references):
            signs = [(CITEKEY, citekey), ("doi", fold(facts.doi)), ("title", _letters(facts.title))]
            for sign in (*signs, *(("file", fold(places.portable(stem(name)))) for name in names)):
                found[sign].add(at)
        return {sign: each for sign, each in found.items() if sign[1]}

    def fitting(self, note: Note, file: str) -> set[int]:
        """Find the entries that a PDF may be. Only one is a match, and no sign may speak against it."""
        if not (citekey := note.get(CITEKEY)):
            return self._fitting_by_signs(note, file)
        keyed = self._places.get((CITEKEY, citekey), set())
        # The owner's own citekey settles it. One from another export may be another paper's in this one.
        return keyed & self._fitting_by_signs(note, file) if CITEKEY in marked_keys(note) else keyed

    def _fitting_by_signs(self, note: Note, file: str) -> set[int]:
        doi, title = fold(note.get("doi")), _letters(note.get("title"))
        signs = [("file", file), ("doi", doi), ("title", title if len(title) >= SHORTEST_TITLE else "")]
        named = [self._places[sign] for sign in signs if sign in self._places]
        if not named:
            return set()
        fitting = set.intersection(*named) or set.union(*named)
        fitting = {at for at in fitting if not doi or fold(self.references[at].facts.doi) in ("", doi)}
        if len(fitting) != 1 or fitting <= self._places.get(("doi", doi), set()):
            return fitting
        is_by_name = fitting <= self._places.get(("file", file), set())
        return fitting if _bears_out(note, file, self.references[min(fitting)], is_by_name=is_by_name) else set()


def _bears_out(note: Note, file: str, entry: "BibEntry", *, is_by_name: bool) -> bool:
    """Look for a second sign in a PDF's opening. Many files are called `fulltext.pdf`, and books share titles."""
    opening = without_page_breaks(note.body[:OPENING])
    if len(opening) < SHORTEST_OPENING:  # a scan says nothing against it
        return True
    said = without_accents(fold(" ".join([file, note.get("title"), *note.get_list("author"), opening])))
    main_title = _letters(without_accents(entry.facts.title.partition(":")[0]))
    if is_by_name and main_title and main_title in _letters(said):
        return True
    names = (re.sub(r" [js]r\.?$", "", without_accents(fold(each))) for each in entry.facts.authors if each != "et al.")
    surnames = [re.escape(name.rpartition(" ")[2]) for name in names]
    return any(re.search(rf"(?<![a-z]){each}(?![a-z])", said) for each in surnames) if surnames else not is_by_name


class _Ties:
    def __init__(self, index: Index, exports: Sequence[_Export]) -> None:
        self.index, self.vault, self.exports = index, index.vault, exports
        self.gate, self.judge = Gate(index), Judge(index)
        self.raw_notes = set(index.having(SOURCE_HASH))
        self.tied = self.linked = self.unclear = 0

    def make(self, pdfs: Sequence[tuple[str, str]]) -> None:
        edits: list[Edit] = []
        size = 0
        for path, original in pdfs:
            if not (note := self.index.read_if_present(path)):
                continue
            with suppress(Refused):  # the owner has made its properties into odd YAML
                if (tied := self._linked(self._with_entry(note, original))).data != note.data:
                    edits.append(Edit(path, note.data, tied.data))
                    size += len(note.data)
            if size > CHANGE_BYTES:
                self._commit(edits)
                edits, size = [], 0
        if edits:
            self._commit(edits)

    def report(self, imported: Sequence[_Export]) -> list[str]:
        lines = []
        if self.tied:
            lines.append(f"Found {plural(self.tied, 'PDF')} in your bibliography.")
        if self.linked:
            lines.append(f"Linked {plural(self.linked, 'PDF')} to your own notes.")
        if self.unclear:
            lines.append(f"More than one entry fits {plural(self.unclear, 'PDF')}. Set `{CITEKEY}` in the raw note.")
        shown = (export for export in imported if self.gate.shows(export.note))
        entries = (each for export in shown for at, each in enumerate(export.references) if at not in export.matched)
        if missing := sum(bool(each.files) for each in entries):
            lines.append(
                f"The export names {plural(missing, 'PDF')} that Loom has not found in the vault. {BRING_PDFS}"
            )
        return lines

    def _commit(self, edits: Sequence[Edit]) -> None:
        journal.commit(self.vault, Change("ingest", f"Tie {plural(len(edits), 'PDF')} to your bibliography", edits))

    def _may_name(self, path: str, note: Note) -> bool:
        is_placed = outside_shelter(self.vault, note.path) != note.path or self.judge.place(note.path) is PRIVATE
        is_kept_private = is_placed and self.judge.own(note.path) is PRIVATE
        return is_kept_private or self.gate.shows(path)

    def _with_entry(self, note: Note, original: str) -> Note:
        file, found, is_unclear = self._file_name(original), None, False
        for export in (each for each in self.exports if self._may_name(each.note, note)):
            fitting = export.fitting(note, file)
            is_unclear = is_unclear or len(fitting) > 1
            if len(fitting) == 1:
                export.matched |= fitting
                reference = export.references[min(fitting)]
                if not found or (reference.citekey and not found[1].citekey):
                    found = export, reference
        if not found:
            self.unclear += is_unclear and self.gate.shows(note.path)
            return note
        export, reference = found
        writer = raw_note.Writer(original, self.vault.settings.secrets, lambda *_: "")
        values = {CITEKEY: writer.line(reference.citekey), **writer.properties(reference.facts)}
        missing = {key: value for key, value in values.items() if value and not note.front.values.get(key)}
        if not missing:
            return note
        for key, value in missing.items():
            note = note.with_property(key, value)
        note = with_read_notes(with_marked_keys(note, missing), [lasting_link(self.vault, export.note)])
        self.tied += self.gate.shows(export.note) and self.gate.shows(note.path)
        return note

    def _file_name(self, original: str) -> str:
        """Give a PDF's name, unless it has a namesake. The second of two gets a number, so either may be meant."""
        name = fold(stem(original))
        spellings = (name, f"{name} 2", re.sub(r" \d{1,3}$", "", name))
        namesakes = {path for each in spellings for path in self.index.named(f"{each}.pdf")}
        return name if all(path == original or places.in_drop(self.vault, path) for path in namesakes) else ""

    def _linked(self, note: Note) -> Note:
        citekey = note.get(CITEKEY)
        if not citekey or note.get(LITERATURE_NOTE):
            return note
        by_property = self._by_property.get(fold(citekey), [])
        for paths in (self.index.named(name_key(f"@{citekey}")), self.index.named(name_key(citekey)), by_property):
            own = {
                path for path in paths if is_note(path) and path not in self.raw_notes and self._may_name(path, note)
            }
            if len(own) == 1:
                self.linked += self.gate.shows(min(own)) and self.gate.shows(note.path)
                return note.with_property(LITERATURE_NOTE, lasting_link(self.vault, min(own)))
        return note

    @cached_property
    def _by_property(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        paths = {path for key in CITEKEY_PROPERTIES for path in self.index.having(key)} - self.raw_notes
        for note in filter(None, map(self.index.read_if_present, paths)):
            for value in filter(None, map(note.get, CITEKEY_PROPERTIES)):
                found[fold(value.strip("[]").removeprefix("@"))].append(note.path)
        return found


def _originals(index: Index, paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    for note in filter(None, map(index.read_if_present, paths)):
        if note.get(SOURCE_HASH) and (original := raw_note.original_of(index, note)):
            yield note.path, original


def _exports(index: Index, given: dict[str, str]) -> list[_Export]:
    """Find the exports that were ingested: those that have just come, and then the others, newest first."""
    vault = index.vault
    originals = {path for path in index.files() if _is_export(vault, path)}
    naming = sorted({note for original in originals for note in index.links(original).backlinks})
    found = [(note, original) for note, original in _originals(index, naming) if original in originals]
    found.sort(key=lambda each: (each[0] in given, (vault.root / each[1]).stat().st_mtime_ns), reverse=True)
    return [_Export(vault, note, original) for original, note in {each[1]: each[0] for each in found}.items()]


def _is_export(vault: Vault, path: str) -> bool:
    if not path.lower().endswith(EXPORTS) or (vault.root / path).is_symlink():
        return False
    from loom.convert.bibliography import is_csl

    with suppress(OSError), (vault.root / path).open("rb") as stream:
        return not path.lower().endswith(".json") or is_csl(stream.read(formats.HEAD_BYTES))
    return False


def _is_pdf(path: str) -> bool:
    return formats.format_of(path) == formats.PDF


def _letters(title: str) -> str:
    return re.sub(r"</?su[bp]>|[\W_]+", "", fold(title))
