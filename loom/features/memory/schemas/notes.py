"""Read and write the notes of sets and templates, as the owner or as a model may."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from loom.changes import journal
from loom.changes.citation import SUPPORT_LINE, Citation
from loom.changes.evidence import linked_in, overlaps
from loom.changes.record import Change
from loom.core.errors import NotFound
from loom.features.memory.schemas import active
from loom.privacy.gate import Gate
from loom.vault import files, markdown
from loom.vault.authorship import LINE_MARK, STALE_MARK, inert, wholly_by_loom
from loom.vault.edit import Edit
from loom.vault.names import SYNC_CONFLICT, fold, id_for, is_note, stem
from loom.vault.note import Note
from loom.vault.private_folders import with_its_shelter
from loom.vault.properties import Splice
from loom.work import sweep
from loom.work.proposals import Proposals

NO_DOMAIN = "general"  # of the fields above the first heading
ITEM = re.compile(
    r"^ ?(?:[-*+]|\d+[.)])[ \t]+(?P<line>.*)(?P<below>(?:\n(?:[ \t]*>|(?:[ \t]{2}|\t)[ \t]*+\S).*)*)", re.M
)
FIELD = re.compile(r"(?P<name>[^:：(]{1,100})(?:\((?P<description>.*?)\)[*_\s]*)?[:：]:?(?P<value>.*)")
CALLOUT = re.compile(r"\r?\n[ \t]*>[ \t]*\[!loom\][+-]?(?P<value>[^\r\n]*)(?P<grounds>(?:\r?\n[ \t]*>[^\r\n]*)*)", re.I)
VALUE_DIGEST = re.compile(r"%%(\w+)%%")
HEARSAY = "A model passed this on, and no words of yours back it."


class SchemaEntry(NamedTuple):
    domain: str
    name: str
    description: str
    value: str
    by_loom: bool
    is_replaceable: bool  # the owner has typed nothing here, so a model may change it unasked
    is_stale: bool
    start: int  # of the field's line
    value_start: int
    line_end: int
    end: int  # of all that stands under it

    @property
    def key(self) -> str:
        return f"{self.domain}.{self.name}"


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
        entries, problems = _read_entries(note)
        if notes.caller.sees_private:
            return SchemaSet(note, _description_of(note), self._with_private_values(note, entries), problems)
        withheld = notes.withheld_spans(note.text, path)
        shown = [
            entry
            for entry in entries
            if not overlaps((entry.start, entry.end), withheld) and not notes.withheld_spans(entry.domain, path)
        ]
        return SchemaSet(note, _description_of(Note.from_text(path, notes.masked(note.text, path))), shown, problems)

    def _with_private_values(self, note: Note, entries: list[SchemaEntry]) -> list[SchemaEntry]:
        """Put each value that was put away at the place of the embed that stands for it."""
        whole = {entry.key: entry for entry in _read_entries(sweep.with_private_callouts(self.vault, note))[0]}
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


def as_value(text: str) -> str:
    return " ".join(inert(" ".join(text.split())).split())


def filling(entry: SchemaEntry, value: str, grounds: Sequence[str]) -> Splice:
    """Put a value under its field. Its quotes share its callout, so the two turn private together."""
    lines = [f"[!loom] {value} %%{id_for(value)}%%", *grounds]
    return emptying(entry)._replace(text="".join(f"\n  > {line}" for line in lines))


def emptying(entry: SchemaEntry) -> Splice:
    return Splice(entry.line_end if entry.is_replaceable else entry.value_start, entry.end, "")


def field_line(name: str, description: str) -> str:
    description = inert(description).replace("):", ");")
    return f"- **{name}** ({description}):" if description else f"- **{name}**:"


def keys_of(entries: Iterable[SchemaEntry]) -> list[str]:
    return [entry.key for entry in entries]


def _read_entries(note: Note) -> tuple[list[SchemaEntry], list[str]]:
    """Read a note's fields, and say why each list item that is none was skipped."""
    note = note.with_plain_spaces()
    shown, headings = markdown.blank(note.text, "fence", "comment"), markdown.headings(note.text, note.front.body_start)
    entries: dict[str, SchemaEntry] = {}
    problems = []
    for item in ITEM.finditer(shown, note.front.body_start):
        domain = next((each.text for each in reversed(headings) if each.start < item.start()), NO_DOMAIN)
        entry = _entry(note, shown, item, _plain(domain))
        if entry and fold(entry.key) not in entries:
            entries[fold(entry.key)] = entry
        elif item["line"].strip():
            fault = "repeats a field" if entry else "is not `- name (description): value`"
            problems.append(f"Line {note.line_at(item.start())} of {note.path} {fault}, so it is skipped.")
    return list(entries.values()), problems


def _entry(note: Note, shown: str, item: re.Match[str], domain: str) -> SchemaEntry | None:
    field = FIELD.fullmatch(shown, *item.span("line"))
    if not field or not _plain(field["name"]):
        return None
    is_colon_bold = field["name"].count("**") == 1 and field["value"].startswith("**")
    value_start = field.start("value") + len("**") if is_colon_bold else field.start("value")
    line_end, end = (at - 1 if note.text.endswith("\r", 0, at) else at for at in (item.end("line"), item.end()))
    callout = CALLOUT.search(note.text, line_end, end)
    before, after = callout.span() if callout else (end, end)
    lines = (shown[value_start:before] + shown[after:end]).splitlines()
    typed = "; ".join(filter(None, (" ".join(re.sub(r"^\s+[-*+] (?=\S)", "", each).split()) for each in lines)))
    filled = " ".join(VALUE_DIGEST.sub("", callout["value"]).split()) if callout else ""
    is_untouched = bool(callout and _is_untouched(callout, filled))
    is_typed_in = bool((note.text[value_start:before] + note.text[after:end]).replace(LINE_MARK, "").strip())
    return SchemaEntry(
        domain,
        _plain(field["name"]),
        " ".join((field["description"] or "").split()),
        typed or filled,
        wholly_by_loom(note) or (is_untouched and not typed),
        not is_typed_in and (is_untouched or not callout),
        is_untouched and not typed and STALE_MARK in note.text[before:after],
        item.start(),
        value_start,
        line_end,
        end,
    )


def _is_untouched(callout: re.Match[str], value: str) -> bool:
    """Tell whether a value is as Loom wrote it. The owner may correct one and leave Loom's mark in place."""
    grounds = callout["grounds"].strip().splitlines()
    are_looms = all(SUPPORT_LINE.match(line) or HEARSAY in line for line in grounds)
    return are_looms and VALUE_DIGEST.findall(callout["value"]) == [id_for(value)]


def _plain(name: str) -> str:
    return " ".join(name.replace("*", "").replace("`", "").split())


def _description_of(note: Note) -> str:
    """Give the paragraph that opens a note."""
    opening = re.match(r"\s*(?![-*+] |#|>)(\S.*)", markdown.prose(note.body))
    return " ".join(opening[1].split()) if opening else ""
