"""Mark what a model wrote, and find those marks again. Marked text is never evidence."""

import re
from collections.abc import Iterable
from contextlib import suppress

from loom.core.errors import Refused
from loom.core.patterns import compiled_on_use
from loom.vault import markdown
from loom.vault.note import Note
from loom.vault.properties import ENTRY, Splice, entry_of

WRITTEN_BY_LOOM = {"written-by": "loom"}
ORIGINAL, SOURCE_HASH = "original", "source-hash"  # the properties of a raw note: a link to its file, and its SHA-256
ATTACHED_TO = "attached-to"  # in the raw note of a mail's attachment: the path of the mail's file
LINE_MARK = "%%loom%%"
CHECKPOINT = "checkpoint"  # the `kind` of a saved discussion
STALE_MARK = "==stale=="
MARKED = compiled_on_use(rf"^[ \t>]*>[ \t]*\[!loom\].*(?:\n[ \t]*>.*)*|^.*{LINE_MARK}.*", re.MULTILINE | re.IGNORECASE)
LOOM_READ = "loom-read"  # links to the notes from which a model took the value of a property
LOOM_WROTE = "loom-wrote"  # lists the properties that a model wrote; Obsidian would delete a YAML comment
COMMENT_MARK = compiled_on_use(rf"[ \t]#[ \t]{LINE_MARK}(?=[ \t\r]*$)", re.MULTILINE)  # how stored notes may mark one
NAMING_PROPERTIES = ("aliases", "title")  # agents may add these to any note, so they always count as marked
REMOTE_IMAGE = compiled_on_use(r"!(?=\[(?!\[[^\[\]\n]+\]\](?![(\[])))")  # any `![` but a plain embed
# Almost any tag can load something through an attribute.
ACTIVE_HTML = compiled_on_use(r"<(?=[%!?]|(?:script|style|svg)\b|[a-z][\w-]*+(?:\s|/(?!>)))", re.IGNORECASE)


def inert(text: str) -> str:
    """Make a model's text unable to forge a mark, hide in a comment, load a remote image or run plugin code."""
    text = re.sub(r"%(?=%)", "% ", text)
    text = ACTIVE_HTML.sub("< ", REMOTE_IMAGE.sub("! ", text))
    text = re.sub(r"(?<=`)\s*\$=", " $ =", text)
    return re.sub(r"(?<=```|~~~)\s*dataviewjs", "js", text, flags=re.I)


def callout(title: str, text: str) -> str:
    """Format a block of Loom's for anyone's note. Each line is quoted, so the text cannot step out of it."""
    return f"> [!loom] {' '.join(inert(title).split())}\n{markdown.quoted(inert(text))}"


def marked_line(line: str) -> str:
    """Mark one rewritten line, keeping a closing table bar or block id last."""
    if not line.strip() or LINE_MARK in line:
        return line
    return re.sub(r"((?<!\s)(?:\s*\|\s*|\s+\^[A-Za-z0-9-]+\s*))?$", rf" {LINE_MARK}\1", line, count=1)


def written_properties(note: Note) -> dict[str, str]:
    """Give each property as it is written, by its key in lower case."""
    written: dict[str, str] = {}
    for key, start, end in _places_of_properties(note):
        written[key] = written.get(key, "") + note.text[start:end]
    return written


def _places_of_properties(note: Note) -> list[tuple[str, int, int]]:
    """Each property's key and span. A span runs up to the next key, so no line is left out however it is indented."""
    entries = list(ENTRY.finditer(note.text, note.front.start, note.front.end))
    ends = [*(entry.start() for entry in entries[1:]), note.front.end]
    return [(entry[1].lower(), entry.start(), end) for entry, end in zip(entries, ends, strict=False)]


def listed_keys(note: Note) -> list[str]:
    """Give the keys in `loom-wrote`. If Obsidian takes it for a text, it has commas between them."""
    if isinstance(note.front.values.get(LOOM_WROTE), str):
        return [key.strip() for key in note.get(LOOM_WROTE).lower().split(",") if key.strip()]
    return [key.lower() for key in note.get_list(LOOM_WROTE)]


def marked_keys(note: Note) -> list[str]:
    """Give the keys of the properties that are marked as a model's, in the list or on one of their lines."""
    on_a_line = (key for key, text in written_properties(note).items() if LINE_MARK in text)
    return list(dict.fromkeys([*listed_keys(note), *on_a_line]))


def with_listed_keys(note: Note, keys: Iterable[str]) -> Note:
    """Make `loom-wrote` list those of the keys that the note has."""
    present = {*note.front.values, *written_properties(note)} - {LOOM_WROTE}
    listed = [key for key in dict.fromkeys(keys) if key in present]
    return note if listed == listed_keys(note) else note.with_property(LOOM_WROTE, listed or None)


def with_marked_keys(note: Note, keys: Iterable[str]) -> Note:
    """Mark these properties as a model's. Those that a comment marks go into the list too, and lose the comment."""
    note = with_listed_keys(note, [*marked_keys(note), *keys])
    places = _places_of_properties(note)
    comments = (found.span() for _, start, end in places for found in COMMENT_MARK.finditer(note.text, start, end))
    bare = note.with_splices(Splice(*comment, "") for comment in comments)
    return bare if bare.front.values == note.front.values else note  # within a quoted value, it is no comment


def with_lasting_marks(note: Note) -> Note:
    """Bring `loom-wrote` up to date in a note that Loom edits anyway. Odd YAML keeps the marks that it has."""
    with suppress(Refused):
        return with_marked_keys(note, ())
    return note


def with_read_notes(note: Note, links: Iterable[str]) -> Note:
    """Name the notes that a model took a property from. They stand on one line, as the sources of a text do."""
    known = note.get(LOOM_READ)
    if not (new := [link for link in links if link not in known]):
        return note
    return with_marked_keys(note.with_property(LOOM_READ, ", ".join(filter(None, [known, *new]))), [LOOM_READ])


def wholly_by_loom(note: Note) -> bool:
    return note.get("written-by").lower() == "loom"


def has_looms_mark(note: Note) -> bool:
    return wholly_by_loom(note) or bool(marked_spans(note))


def marked_spans(note: Note) -> list[tuple[int, int]]:
    """Find the parts that carry a mark of their own: callouts, lines, and `loom-wrote` with what it lists."""
    may_be_marked = "[!" in note.text or "%%" in note.text
    spans = [found.span() for found in MARKED.finditer(note.text)] if may_be_marked else []
    front = note.front
    if LOOM_WROTE not in note.text[: front.end].lower():
        return spans
    listed = {LOOM_WROTE, *listed_keys(note)}
    places = [place for place in _places_of_properties(note) if place[0] in listed]
    found = {key for key, _, _ in places}
    if not found >= listed.intersection(front.values) or (LOOM_WROTE in found and LOOM_WROTE not in front.values):
        return [(front.start, front.end), *spans]  # the list or a key cannot be made out, so any may be a model's
    return [(start, end) for _, start, end in places] + spans


def loom_spans(note: Note) -> list[tuple[int, int]]:
    if wholly_by_loom(note):
        return [(0, len(note.text))]
    naming = (entry_of(note.text, note.front, key) for key in NAMING_PROPERTIES)
    return [entry.span() for entry in naming if entry] + marked_spans(note)


def stale_spans(note: Note) -> list[tuple[int, int]]:
    """Loom's text that rests on a quote which its source no longer has."""
    spans = loom_spans(note) if STALE_MARK in note.text else []
    return [(start, end) for start, end in spans if STALE_MARK in note.text[start:end]]
