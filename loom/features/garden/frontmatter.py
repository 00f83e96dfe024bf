"""Find what Obsidian cannot read in a note's properties. A fault gives the line and the key, and never a value."""

import re
from collections.abc import Iterator

from loom.features.garden.broken_links import TEMPLATE_CODE
from loom.vault.note import Note
from loom.vault.properties import BLOCK, ENTRY, parse

PLURALS = {"tag": "tags", "alias": "aliases", "cssclass": "cssclasses"}
OPENING = re.compile(r"---[ \t]*\r?\n[\w -]{1,40}:(?=\s)")


def faults_in(note: Note) -> Iterator[tuple[int, str]]:
    text, front = note.text, note.front
    if not front.body_start:
        if OPENING.match(text) and not BLOCK.match(text):
            yield 1, "the properties have no closing `---`"
        elif OPENING.match(text.lstrip()) and parse(text.lstrip()).values:
            yield 1, "the properties do not start on the first line, so they are read as text"
    elif not TEMPLATE_CODE.search(text, front.start, front.end):
        seen: set[str] = set()
        faults = []
        for entry in ENTRY.finditer(text, front.start, front.end):
            if fault := "stands twice" if entry[1] in seen else _fault(note, entry):
                key = entry[1] if re.fullmatch(r"[\w -]{1,40}", entry[1]) else "…"
                faults.append((note.line_at(entry.start()), f"`{key}` {fault}"))
            seen.add(entry[1])
        yield from faults or ([(1, "the properties are not valid YAML")] if front.problem else [])


def _fault(note: Note, entry: re.Match[str]) -> str | None:
    key = entry[1].lower()
    value = note.front.values.get(key)
    if re.search(r"(?:\A[^:]+:|^[ \t]*-)[ \t]+\[\[[^\[\]\"'\n]+\]\]", entry[0], re.MULTILINE) and not isinstance(
        value, str
    ):
        return "has a link with no quotes around it, so it is no link"
    if note.front.problem and parse(f"---\n{entry[0]}---\n").problem:
        return "is not valid YAML"
    if key in PLURALS and value:
        return f"is no longer read by Obsidian; `loom normalize` makes it `{PLURALS[key]}`"
    if key in PLURALS.values() and isinstance(value, str) and "," in value:
        return "is one text with commas; `loom normalize` makes it a list"
    if key == "tags" and not value and re.search(r"(?::|^[ \t]*-)[ \t]+#\w", entry[0], re.MULTILINE):
        return "has a `#` with no quotes around it, which YAML takes for a comment"
    return None
