"""The plan as a note. Loom may replace only a line that still reads, and stands, as it left it."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple
from zlib import crc32

from loom.privacy import shelter
from loom.vault import markdown
from loom.vault.authorship import LINE_MARK
from loom.vault.boxes import TICKS
from loom.vault.links import LINK
from loom.vault.names import fold
from loom.vault.note import Note
from loom.vault.private_folders import whereabouts
from loom.vault.properties import Splice
from loom.vault.vault import Vault
from loom.when.plan_lines import leading_time
from loom.work.day_sources import USUAL_MINUTES, Span, clock

SECTIONS = SCHEDULE, UNFIT, SOURCES = "Schedule", "Did not fit", "Sources"
KEY = re.compile(r"%%([a-z]-\w{6})%%")
COMMENT = re.compile(r"%%.*?%%")
ITEM = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)])\s+(?:\[(.)\]\s+)?)?")
# A checksum for each line that Loom wrote. A key that is here and on no line is one that the owner deleted.
LEDGER = re.compile(r"^%%Loom's own lines: ?([\w: -]*)%%[ \t]*\r?\n?", re.MULTILINE)


class WantedLine(NamedTuple):
    """A line that Loom wants in the note."""

    key: str
    section: str
    text: str
    span: Span | None = None
    has_box: bool = True

    @property
    def line(self) -> str:
        when = f"{clock(self.span[0])}–{clock(self.span[1])} " if self.span else ""
        box = "[ ] " if self.has_box else ""
        return f"- {box}{when}{self.text} %%{self.key}%% {LINE_MARK}"


class Line(NamedTuple):
    start: int
    end: int  # after its line end
    raw: str
    key: str  # empty if the owner wrote it
    section: str
    box: str
    span: Span | None
    text: str  # after the box and the time, without comments
    is_looms: bool

    @property
    def is_ticked(self) -> bool:
        return bool(self.box) and self.box in TICKS

    @property
    def is_open(self) -> bool:
        return self.box in (" ", "/")

    @property
    def minutes(self) -> int:
        return self.span[1] - self.span[0] if self.span else 0


def plan_path(vault: Vault, day: date) -> str:
    return whereabouts(vault, vault.layout.existing_case(f"{vault.layout['life']}/plans/{day}.md"))


def read_plan(vault: Vault, day: date) -> Note | None:
    return shelter.read(vault, plan_path(vault, day))


def lines_in(note: Note) -> list[Line]:
    ledger, section, lines = _ledger(note), "", []
    found = list(re.compile(r"(.*)\n?").finditer(markdown.blank(note.text, "fence"), note.front.body_start))
    for match, following in zip(found, [*found[1:], None], strict=True):
        raw = match[1].rstrip()
        if heading := re.match(r"#+\s+(.*)", raw):
            section = _section_named(heading[1])
        elif (item := ITEM.match(raw)) and (words := " ".join(COMMENT.sub("", raw[item.end() :]).split())):
            key, (start, end, text) = "".join(KEY.findall(raw)[:1]), leading_time(words)
            span = None if start is None else (start, end or start + USUAL_MINUTES)
            has_notes = bool(following and re.match(r"[ \t]+\S", following[1]))
            is_looms = ledger.get(key) == _checksum(section, raw) and not has_notes
            lines.append(Line(*match.span(), raw, key, section, item[1] or "", span, text, is_looms))
    return lines


def deleted_keys(note: Note) -> set[str]:
    return {key for key in _ledger(note) if f"%%{key}%%" not in note.text}


def rewritten(note: Note, replaceable: Iterable[Line], rows: Sequence[WantedLine]) -> Note:
    """Put `rows` in place of the replaceable lines. A line that would read the same stays where it is."""
    ledger, new, stale = _ledger(note), {row.key: row for row in rows}, []
    for line in replaceable:
        if (row := new.get(line.key)) and _checksum(row.section, row.line) == ledger[line.key]:
            del new[line.key]
        else:
            stale.append(line)
    if not stale and not new:
        return note
    removals = [Splice(line.start, line.end, "") for line in stale]
    note = note.with_splices([*removals, *(Splice(*found.span(), "") for found in LEDGER.finditer(note.text))])
    for row in new.values():
        note = _with_row(note, row)
    if any(line.section == UNFIT for line in stale):
        note = _without_empty_section(note, UNFIT)
    ledger = {key: checksum for key, checksum in ledger.items() if key not in {line.key for line in stale}}
    ledger |= {row.key: _checksum(row.section, row.line) for row in new.values()}
    return note.appended(f"%%Loom's own lines: {' '.join(map(':'.join, sorted(ledger.items())))}%%\n")


def _with_row(note: Note, row: WantedLine) -> Note:
    headings = markdown.headings(note.text, note.front.body_start)
    known = {_section_named(heading.text): heading for heading in reversed(headings)}
    if not (own := known.get(row.section)):
        block = f"## {row.section}\n{row.line}\n"
        later = [known[name].start for name in SECTIONS[SECTIONS.index(row.section) :] if name in known]
        return note.spliced(Splice(min(later), min(later), f"{block}\n")) if later else note.appended(block)
    end = next((heading.start for heading in headings if heading.start > own.start), len(note.text))
    lines = [line for line in lines_in(note) if own.start < line.start < end]
    timed = [line for line in lines if line.span and not line.raw[0].isspace()]
    if at := next((line.start for line in timed if line.span and line.span > (row.span or (-1, -1))), None):
        return note.spliced(Splice(at, at, f"{row.line}\n"))
    at = max((line.start for line in timed or lines if line.span or line.key), default=own.start)
    at = found.end() if (found := re.compile(r".*\n?(?:[ \t]+\S.*\n?)*").match(note.text, at)) else at
    line_break = "" if note.text[at - 1] == "\n" else "\n"
    return note.spliced(Splice(at, at, f"{line_break}{row.line}\n"))


def _without_empty_section(note: Note, name: str) -> Note:
    found = re.search(rf"^## {name}\s*?\n(?=#{{1,2}} |\Z)", note.text, re.MULTILINE)
    return note.spliced(Splice(*found.span(), "")) if found else note


def _section_named(heading: str) -> str:
    with suppress(StopIteration):
        return next(name for name in SECTIONS if fold(name) == fold(" ".join(heading.split())))
    return heading


def _ledger(note: Note) -> dict[str, str]:
    entries = " ".join(LEDGER.findall(note.text.replace("\xa0", " "))).split()
    return {key: checksum for key, _, checksum in (entry.partition(":") for entry in entries)}


def _checksum(section: str, line: str) -> str:
    """Sum up a line, ignoring its bullet and its links' targets, which formatters and Obsidian change."""
    plain = LINK.sub(lambda link: (link["wiki"] or link[0]).rpartition("|")[2], re.sub(r"^[*+] ", "- ", line))
    return f"{crc32(fold(' '.join([section, *plain.split()])).encode()):08x}"
