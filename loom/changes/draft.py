"""Check the edits that an agent asks for one by one, and hold them back from the disk."""

import re
from collections.abc import Callable, Sequence

from loom.changes import scope
from loom.changes.citation import Citation
from loom.changes.claims import Claim, require_by_code
from loom.changes.evidence import grounds_of, overlaps
from loom.changes.record import Change
from loom.core.errors import Conflict, Refused
from loom.privacy.gate import Gate
from loom.privacy.judge import says_private
from loom.vault import markdown
from loom.vault.authorship import (
    LOOM_WROTE,
    WRITTEN_BY_LOOM,
    callout,
    inert,
    loom_spans,
    marked_line,
    with_lasting_marks,
    with_marked_keys,
    written_properties,
)
from loom.vault.edit import Edit
from loom.vault.names import fold
from loom.vault.note import Note
from loom.vault.properties import Splice, compose

LONGEST_ALIAS = 100


class Draft:
    def __init__(self, notes: Gate, folders: Sequence[str] = (), question: str = "") -> None:
        self._notes, self._folders, self._question = notes, folders, question
        self._vault = notes.vault
        self._before: dict[str, bytes | None] = {}
        self._after: dict[str, Note | None] = {}
        self.evidence: list[Citation] = []
        self.claims: list[Claim] = []  # they are checked together, when the draft becomes a change
        self.needs_approval = False

    @property
    def edits(self) -> list[Edit]:
        edits = (Edit(path, self._before[path], note.data if note else None) for path, note in self._after.items())
        return [edit for edit in edits if edit.before != edit.after]

    def change(
        self, actor: str, summary: str, reason: str, check: Callable[[Sequence[Claim]], None] = require_by_code
    ) -> Change:
        """Make the change, unless `check` refuses the claims of its added text."""
        check(self.claims)
        return Change(actor, summary, self.edits, reason, list(dict.fromkeys(self.evidence)))

    def holds(self, path: str) -> bool:
        return path in self._after

    def open(self, path: str, version: str) -> None:
        """Take an existing note into the draft, provided that it is still the `version` that was read."""
        if self.holds(path):
            return
        note = self._notes.read(path)
        scope.require_in_scope(self._vault, note.path, self._folders)
        if not version:
            raise Refused(f"Read {path} first, and pass the version that `read` gives.")
        if version != note.version:
            raise Conflict(f"{path} has changed since it was read. Read it again.")
        self._before[path], self._after[path] = note.data, note

    def add_alias(self, path: str, alias: str) -> None:
        self._stage(path, self._note(path).with_list_item("aliases", self._name(alias)))

    def add_title(self, path: str, title: str) -> None:
        if not self._note(path).get("title"):
            self._stage(path, self._note(path).with_property("title", self._name(title)))
        self.add_alias(path, title)

    def add_links(self, path: str, names: Sequence[str]) -> None:
        links = [self._notes.index.link_to(self._notes.find(name), path) for name in names]
        self._append(path, callout("Related", "".join(f"- {link}\n" for link in links)))

    def add_passage(self, path: str, text: str, evidence: Sequence[Citation]) -> None:
        self._append(path, callout("Added by Loom", self._sourced(path, text, evidence)))

    def create(self, path: str, text: str, evidence: Sequence[Citation]) -> None:
        scope.require_inside(path)
        scope.require_portable(path)
        path = self._vault.layout.existing_case(path)
        scope.require_in_scope(self._vault, path, self._folders)
        if (self._vault.root / path).exists() or fold(path) in map(fold, self._after):
            raise Refused(f"Loom cannot make {path}. Choose another name, or add to an existing note.")
        body = inert(self._sourced(path, text, evidence))
        self._before[path] = None
        self._after[path] = Note.from_text(path, compose({**WRITTEN_BY_LOOM, "created": self._vault.timestamp()}, body))

    def rewrite(self, path: str, old: str, new: str) -> None:
        """Replace the owner's words. The lines or properties that change are marked, as no longer purely theirs."""
        note = self._note(path)
        pattern = r"\r?\n".join(map(re.escape, _lines(old)))
        places = [found.span() for found in re.finditer(pattern, note.text)] if old.strip() else []
        if len(places) != 1 or overlaps(places[0], self._notes.withheld_spans(note.text, path)):
            raise Refused(f"`old` must be text that stands exactly once in {path}. Copy more of it, exactly.")
        start, end = places[0]
        first = note.text.rfind("\n", 0, start) + 1
        last = end + len(re.split(r"\r?\n", note.text[end:], maxsplit=1)[0])
        unchanged = set(_lines(note.text[first:last]))
        lines = _lines(note.text[first:start] + inert(self._vault.redact(new)) + note.text[end:last])
        in_properties = start < note.front.end
        marked = (line if in_properties or line in unchanged else marked_line(line) for line in lines)
        edited = note.spliced(Splice(first, last, "\n".join(marked)))
        new_last = last + len(edited.text) - len(note.text)
        if _in_code(note, first, last) or _in_code(edited, first, new_last):
            raise Refused("Loom cannot mark its own words inside a code block, so it does not rewrite one.")
        if bool(edited.front.body_start) != bool(note.front.body_start) or (
            edited.front.problem and not note.front.problem
        ):
            raise Refused(f"That would break the properties of {path}. Keep them valid YAML.")
        if in_properties and edited.body != note.body:
            raise Refused(f"That would change both the properties and the text of {path}. Rewrite one at a time.")
        changed = _changed_keys(note, edited)
        if LOOM_WROTE in changed:
            raise Refused(f"Loom itself keeps `{LOOM_WROTE}` in {path}. Leave that property as it is.")
        edited = with_marked_keys(edited, changed) if changed else edited
        if _owners_lines(edited) - _owners_lines(note):
            raise Refused(f"That would pass Loom's words in {path} off as the owner's. Leave Loom's marks in place.")
        self._stage(path, edited)
        self.needs_approval = True

    def trash(self, path: str) -> None:
        self._after[path] = None
        self.needs_approval = True

    def _note(self, path: str) -> Note:
        if note := self._after[path]:
            return note
        raise Refused(f"An earlier edit moves {path} to the trash. Drop one of the two.")

    def _stage(self, path: str, edited: Note) -> None:
        if says_private(edited.text):
            raise Refused(f"That text would make {path} private, which only the owner may do. Word it differently.")
        self._after[path] = edited if edited is self._after[path] else with_lasting_marks(edited)

    def _name(self, text: str) -> str:
        name = " ".join(self._vault.redact(text).split())
        if not 0 < len(name) <= LONGEST_ALIAS or re.search(r"[\[\]<>`]|%%", name):
            raise Refused(f"A title or alias is plain words, {LONGEST_ALIAS} characters at most. Shorten it.")
        return name

    def _sourced(self, path: str, text: str, evidence: Sequence[Citation]) -> str:
        self.claims.append(Claim(text, grounds_of(self._notes, evidence, self._question)))
        self.evidence += evidence
        link_to = self._notes.index.link_to
        sources = "".join(f"- “{markdown.literal(cited.quote)}” — {link_to(cited.path, path)}\n" for cited in evidence)
        return f"{self._vault.redact(text).strip()}\n\n{sources}"

    def _append(self, path: str, block: str) -> None:
        note = self._note(path)
        if block in note.text.replace("\r\n", "\n"):
            return
        if markdown.ends_in_open_fence(note.text) or note.get("excalidraw-plugin") or note.get("kanban-plugin"):
            raise Refused(f"Text added at the end of {path} would not show as prose. Choose another note.")
        self._stage(path, note.appended(block))


def _lines(text: str) -> list[str]:
    # Not `splitlines`, which would turn a form feed or U+2028 in the owner's text into a line end.
    return re.split(r"\r\n|\r|\n", re.sub(r"\r?\n\Z", "", text))


def _in_code(note: Note, start: int, end: int) -> bool:
    return overlaps((start, end), list(markdown.spans(note.text, "fence")))


def _changed_keys(before: Note, after: Note) -> list[str]:
    """The properties whose spelling or value differs.

    A comment changes only the one, and a YAML anchor only the other.
    """
    sides = ((written_properties(before), written_properties(after)), (before.front.values, after.front.values))
    return [key for old, new in sides for key in {**old, **new} if old.get(key) != new.get(key)]


def _owners_lines(note: Note) -> set[str]:
    by_loom = loom_spans(note)
    return {line[0].strip() for line in re.finditer(r"\S.*", note.text) if not overlaps(line.span(), by_loom)}
