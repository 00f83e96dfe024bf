"""Find a syllabus or past paper, and split it into the items that can be examined."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from loom.convert.archives import MAX_FILE_BYTES
from loom.core.errors import Refused, UsageError
from loom.features.tutor.learner import key_of
from loom.features.tutor.subjects import file_name, name_of, note_called
from loom.index.index import no_such_note
from loom.privacy.gate import Gate
from loom.privacy.judge import says_private
from loom.vault import files, markdown
from loom.vault.links import find_links
from loom.vault.names import is_note, one_line
from loom.vault.note import Note
from loom.vault.tables import split_row

MOST_ITEMS, LONGEST_ITEM, LONGEST_TEXT = 300, 300, 500_000
ONLY_PICTURES_UNREAD = re.compile(r"Not read: (?:a (?:drawing|picture|chart)[^,.]*[,.] ?)+")  # such as a logo
# What text brings with it from a web page or a word processor.
ODD_SPACE = re.compile(r"[\xa0\u2000-\u200a\u202f\u205f\u3000]|&nbsp;")
UNSEEN = re.compile(r"[\xad\u200b\u200e\u200f\u2060\ufeff]")
MARKER = re.compile(
    r"(?P<indent>[ \t]*)(?:(?P<bullet>[-*+–—−‐‑][ \t]+|[•●○■□▪◦‣⁃➢►·\uf0a7\uf0b7\uf0d8][ \t]*)(?:\[.\][ \t]+)?"
    r"|\**(?:(?:Q|Question|Problem|Exercise)[ .]*\d+\b[.:)]?"
    r"|(?P<number>\d{1,3}(?:\.\d+)+\.?|\d{1,3}\\?[.)])(?=[\s*]|$))\**\s*"
    r"|\(?(?P<part>[a-h]|[ivx]{1,4})\)(?:\s+|$))",
    re.IGNORECASE,
)
HEADING = re.compile(r" {0,3}#{1,6}[ \t]+(.*)")
PAGE_FURNITURE = re.compile(
    r"\W*(?:(?:open )?page \d+(?: of \d+)?|\d+|turn over|end of (?:the )?paper)\W*|\[.*#page=.*", re.I
)
MARKS = re.compile(r"[\[(]\s*(?:total:? )?\d+\s*(?:marks?|points?|pts?)\s*[\])]|\s\[\d+\]\s*$", re.IGNORECASE)
ITEM_COLUMN = re.compile(r"objective|outcome|question|topic|item|content", re.IGNORECASE)
PRIVATE = "That syllabus is private, and its items would go to the builder and the tutor. Use a copy that is not."


class SyllabusItem(NamedTuple):
    text: str
    section: str = ""  # the heading, or the item that it is a part of


class Syllabus(NamedTuple):
    name: str
    path: str  # empty for a file outside the vault
    text: str
    items: list[SyllabusItem]
    file: Path  # whole if it is outside the vault, and otherwise only its name, so that it can be moved


def shown_path(notes: Gate, name: str) -> str:
    notes.require_open()
    name = note_called(notes, name)
    path = notes.index.find(name)
    if not is_note(path) and not notes.shows(path):
        raise no_such_note(name.strip())
    return notes.find(name) if is_note(path) else path


def syllabus_in_vault(notes: Gate, name: str) -> Syllabus:
    if not is_note(path := shown_path(notes, name)):
        return _from_file(notes, notes.vault.root / path, path)
    note = notes.read(path)
    return _parsed(
        name_of(notes, path), path, notes.masked(note.text, path, note.front.body_start), Path(Path(path).name)
    )


def owners_syllabus(notes: Gate, name: str) -> Syllabus:
    """Read a syllabus for the owner's terminal, which may also name any file on this machine."""
    notes.require_open()
    file, root = Path(name).expanduser(), notes.vault.root
    if os.path.isfile(file) and not file.resolve().is_relative_to(root):
        return _from_file(notes, file, "")
    path = notes.index.find(notes.vault.relative(file.resolve()) if os.path.isfile(file) else note_called(notes, name))
    if not notes.shows(path):
        raise Refused(PRIVATE)
    return syllabus_in_vault(notes, path)


def items_in(text: str) -> list[SyllabusItem]:
    """List the entries of a text's lists and tables. With neither, take its lines, or else its headings."""
    text = ODD_SPACE.sub(" ", UNSEEN.sub("", text))
    if text.lstrip().startswith("```"):  # all of it was pasted as a code block
        text = re.sub(r"```\w*", "", text)
    lines = [line for line in markdown.blank(text, "fence", "comment").splitlines() if not _is_furniture(line)]
    found = list(_entries(lines))
    if not (found or any(line.startswith("|") for line in lines)):
        found = [SyllabusItem(line) for line in lines if re.search(r"\w", line) and not HEADING.match(line)]
    found = found or [SyllabusItem(heading[1]) for heading in map(HEADING.match, lines) if heading]
    plain = (SyllabusItem(_plain(item.text), _plain(item.section)) for item in found)
    unique: dict[str, SyllabusItem] = {}
    for item in plain:
        unique.setdefault(key_of(item.text), item)
    return [item for item in unique.values() if re.search(r"[^\W\d]", item.text)]


def _from_file(notes: Gate, file: Path, path: str) -> Syllabus:
    from loom.convert.readers import convert

    if file.stat().st_size > MAX_FILE_BYTES:
        raise UsageError(f"{file.name} is larger than {MAX_FILE_BYTES // 1_000_000} MB. Give only the syllabus.")
    if is_note(file.name):
        text = Note(file.name, files.read_note(file)).text
    else:
        found = convert(notes.vault.settings, file.name, file.read_bytes(), may_send=True)
        if found.problem and not ONLY_PICTURES_UNREAD.fullmatch(found.problem):
            raise UsageError(f"{file.name} could not be read in full. {found.problem}")
        text = "\n".join([found.text, *found.pages]).lstrip("\n")
    if says_private(text):
        raise Refused(PRIVATE)
    name, known_by = (name_of(notes, path), Path(file.name)) if path else (file_name(file.stem), file.resolve())
    return _parsed(name, path, notes.masked(Note.from_text(file.name, text).body), known_by)


def _parsed(name: str, path: str, text: str, file: Path) -> Syllabus:
    if len(text) > LONGEST_TEXT or len(items := items_in(text)) > MOST_ITEMS:
        raise UsageError(f"{name} is too long: a syllabus can have {MOST_ITEMS} items at most. Check a part at a time.")
    if not items:
        raise UsageError(f"{name} has no items. Write one topic or question on each line.")
    return Syllabus(name, path, text, items, file)


def _is_furniture(line: str) -> bool:
    return bool(PAGE_FURNITURE.fullmatch(line)) and not MARKER.match(line)


def _entries(lines: list[str]) -> Iterator[SyllabusItem]:
    """Yield each entry, with the lines that follow it up to a blank one. An entry that has parts is their section."""
    heading, table, is_open = "", [], False
    stack: list[tuple[int, str]] = []  # the entry in hand and those above it, each with its depth

    def last() -> list[SyllabusItem]:
        above = [text for _, text in stack[:-1] if text.strip()]
        return [SyllabusItem(stack[-1][1], above[-1] if above else heading)] if stack else []

    for line in [*lines, "", "# End"]:
        if line.lstrip().startswith("|"):
            table.append([cell.strip() for cell in split_row(line)])
            continue
        if table:
            yield from (*last(), *(SyllabusItem(text, heading) for text in _column_of(table)))
            table, stack = [], []
        if titled := HEADING.match(line):
            yield from last()
            question = MARKER.match(titled[1])
            is_question = bool(question and not question["number"])
            stack, is_open = [(0, titled[1][question.end() :])] if question and is_question else [], is_question
            heading = heading if is_question else titled[1]
        elif marker := MARKER.match(line):
            while marker:  # as in "1. (a) Define…"
                depth, line = _depth(marker), line[marker.end() :]
                if stack and depth <= stack[-1][0]:
                    yield from last()
                marker = MARKER.match(line)
                marker = marker if marker and marker["part"] else None
                stack, is_open = [*(each for each in stack if each[0] < depth), (depth, "" if marker else line)], True
        elif stack and line.strip() and (is_open or not stack[-1][1].strip()):
            stack[-1], is_open = (stack[-1][0], f"{stack[-1][1]} {line}"), True
        else:
            is_open = False


def _depth(marker: re.Match[str]) -> int:
    indent = len(marker["indent"].expandtabs(4))
    if part := marker["part"]:
        return 1001 if part[0].lower() in "ivx" else 1000
    return 10 * indent + (9 if marker["bullet"] else (marker["number"] or "").rstrip(".").count("."))


def _column_of(table: list[list[str]]) -> list[str]:
    """Pick the fullest column of those whose heading names items. A first row that names none may be an item."""
    head, *rows = [row for row in table if re.search(r"[^-:\s]", "".join(row))] or [[]]
    named = [at for at, cell in enumerate(head) if ITEM_COLUMN.search(cell) and len(cell.split()) <= 3]
    rows = rows if named or head[1:] else [head, *rows]
    columns = ([row[at] for row in rows if at < len(row)] for at in named or range(len(head)))
    return max(columns, key=lambda cells: len(re.findall(r"[^\W\d]", "".join(set(cells)))), default=[])


def _plain(text: str) -> str:
    for link in reversed(list(find_links(text))):
        written = text[link.start : link.end].lstrip("!")
        label = written.strip("[]").rpartition("|")[2] if written.startswith("[[") else written[1:].partition("](")[0]
        text = text[: link.start] + label + text[link.end :]
    text = re.sub(r"\\([_*#<>|\[\].])", r"\1", text).replace("**", "").replace("[private]", "")
    return one_line(re.sub(r"[._]{4,}", " ", MARKS.sub("", text)), LONGEST_ITEM).rstrip(" :;")
