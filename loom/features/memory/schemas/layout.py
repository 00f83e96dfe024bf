"""The note of a set or a template: a heading a domain, a line a field, and under it the value that a model filled."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from loom.changes.evidence import SUPPORT_LINE
from loom.vault import markdown
from loom.vault.authorship import LINE_MARK, STALE_MARK, inert, wholly_by_loom
from loom.vault.names import fold, id_for
from loom.vault.note import Note
from loom.vault.properties import Splice

NO_DOMAIN = "general"  # of the fields above the first heading
ITEM = re.compile(
    r"^ ?(?:[-*+]|\d+[.)])[ \t]+(?P<line>.*)(?P<below>(?:\n(?:[ \t]*>|(?:[ \t]{2}|\t)[ \t]*+\S).*)*)", re.M
)
FIELD = re.compile(r"(?P<name>[^:：(]{1,100})(?:\((?P<description>.*?)\)[*_\s]*)?[:：]:?(?P<value>.*)")
CALLOUT = re.compile(r"\r?\n[ \t]*>[ \t]*\[!loom\][+-]?(?P<value>[^\r\n]*)(?P<grounds>(?:\r?\n[ \t]*>[^\r\n]*)*)", re.I)
SEAL = re.compile(r"%%(\w+)%%")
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


def read_entries(note: Note) -> tuple[list[SchemaEntry], list[str]]:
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
    filled = " ".join(SEAL.sub("", callout["value"]).split()) if callout else ""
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
    return are_looms and SEAL.findall(callout["value"]) == [id_for(value)]


def _plain(name: str) -> str:
    return " ".join(name.replace("*", "").replace("`", "").split())


def as_value(text: str) -> str:
    return " ".join(inert(" ".join(text.split())).split())


def filling(entry: SchemaEntry, value: str, grounds: Sequence[str]) -> Splice:
    """Put a value under its field. Its quotes share its callout, so the two turn private together."""
    lines = [f"[!loom] {value} %%{id_for(value)}%%", *grounds]
    return emptying(entry)._replace(text="".join(f"\n  > {line}" for line in lines))


def emptying(entry: SchemaEntry) -> Splice:
    return Splice(entry.line_end if entry.is_replaceable else entry.value_start, entry.end, "")


def description_of(note: Note) -> str:
    """Give the paragraph that opens a note."""
    opening = re.match(r"\s*(?![-*+] |#|>)(\S.*)", markdown.prose(note.body))
    return " ".join(opening[1].split()) if opening else ""


def field_line(name: str, description: str) -> str:
    description = inert(description).replace("):", ");")
    return f"- **{name}** ({description}):" if description else f"- **{name}**:"


def keys_of(entries: Iterable[SchemaEntry]) -> list[str]:
    return [entry.key for entry in entries]
