"""How Loom marks what a model wrote, and how it finds those marks again. Marked text is never evidence."""

import re

from loom.vault import markdown
from loom.vault.note import Note
from loom.vault.properties import entry_of

WRITTEN_BY_LOOM = {"written-by": "loom"}
ORIGINAL, SOURCE_HASH = "original", "source-hash"  # the properties of a raw note: a link to its file, and its SHA-256
LINE_MARK = "%%loom%%"
CHECKPOINT = "checkpoint"  # the `kind` of a saved discussion
STALE_MARK = "==stale=="
MARKED = re.compile(rf"^[ \t>]*>[ \t]*\[!loom\].*(?:\n[ \t]*>.*)*|^.*{LINE_MARK}.*", re.MULTILINE | re.IGNORECASE)
# Agents may add these to any note, and YAML has no place for a mark that Obsidian would keep.
NAMING_PROPERTIES = ("aliases", "title")
REMOTE_IMAGE = re.compile(r"!(?=\[(?!\[[^\[\]\n]+\]\](?![(\[])))")  # any `![` but a plain embed
# Almost any tag can load something through an attribute.
ACTIVE_HTML = re.compile(r"<(?=[%!?]|(?:script|style|svg)\b|[a-z][\w-]*+(?:\s|/(?!>)))", re.IGNORECASE)


def inert(text: str) -> str:
    """A model's text, unable to forge a mark, hide in a comment, load a remote image or run plugin code."""
    text = re.sub(r"%(?=%)", "% ", text)
    text = ACTIVE_HTML.sub("< ", REMOTE_IMAGE.sub("! ", text))
    text = re.sub(r"(?<=`)\s*\$=", " $ =", text)
    return re.sub(r"(?<=```|~~~)\s*dataviewjs", "js", text, flags=re.I)


def callout(title: str, text: str) -> str:
    """A block of Loom's in anyone's note. Each line is quoted, so the text cannot step out of it."""
    return f"> [!loom] {' '.join(inert(title).split())}\n{markdown.quoted(inert(text))}"


def marked_line(line: str, *, in_properties: bool = False) -> str:
    """Mark one rewritten line, keeping a closing table bar or block id last."""
    if not line.strip() or LINE_MARK in line:
        return line
    if in_properties:
        return f"{line} # {LINE_MARK}"
    return re.sub(r"((?<!\s)(?:\s*\|\s*|\s+\^[A-Za-z0-9-]+\s*))?$", rf" {LINE_MARK}\1", line, count=1)


def wholly_by_loom(note: Note) -> bool:
    return note.get("written-by").lower() == "loom"


def has_looms_mark(note: Note) -> bool:
    return wholly_by_loom(note) or bool(MARKED.search(note.text))


def loom_spans(note: Note) -> list[tuple[int, int]]:
    if wholly_by_loom(note):
        return [(0, len(note.text))]
    naming = (entry_of(note.text, note.front, key) for key in NAMING_PROPERTIES)
    return [entry.span() for entry in naming if entry] + [found.span() for found in MARKED.finditer(note.text)]


def stale_spans(note: Note) -> list[tuple[int, int]]:
    """Loom's text that rests on a quote which its source no longer has."""
    spans = loom_spans(note) if STALE_MARK in note.text else []
    return [(start, end) for start, end in spans if STALE_MARK in note.text[start:end]]
