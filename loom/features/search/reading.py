"""Give the page a note or another file to show: its text, where its links lead, and which of its lines Loom wrote."""

import os
import posixpath
import re
from base64 import b64encode
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

from loom.core.errors import NotFound, Refused
from loom.core.parameters import Arg
from loom.core.result import Json, Result
from loom.features.search.documents import LONGEST_NAME, stays_inside
from loom.operation.request import Request
from loom.privacy.gate import WITHHELD, Gate, masked_by_line
from loom.vault import markdown
from loom.vault.authorship import marked_spans, wholly_by_loom
from loom.vault.links import find_links, find_mentions
from loom.vault.names import has_text, is_canvas, is_note, stem
from loom.vault.note import Note
from loom.vault.obsidian import obsidian_uri
from loom.vault.properties import ENTRY, Splice, parse, spliced

MOST_FILE_BYTES = 200_000_000  # the page holds a file in memory
MOST_VALUES = 10_000  # of one property. YAML's aliases can make billions from a few lines.
FOLDED_AND_WITHHELD = re.compile(rf"""(?<={re.escape(WITHHELD)})(\n+)(["'])""")
FileName = Annotated[str, Arg("A file's path, name or [[link]].", least=1, most=LONGEST_NAME)]


def show(request: Request, path: FileName) -> Result:
    """Read a note as the page shows it, or describe another file."""
    with request.notes() as notes:
        found = _find(notes, path)
        title = stem(found) if is_note(found) else posixpath.basename(found)
        about = {"path": found, "title": title, "obsidian": obsidian_uri(notes.vault.root, found)}
        note = notes.read_if_shown(found)
        if why := _why_unshown(notes, found, note):
            return Result({**about, "kind": "unshown", "why": why})
        if note:
            return Result({**about, "kind": "canvas" if is_canvas(found) else "note", **_contents(notes, note)})
        return Result({**about, "kind": "file", "size": (notes.vault.root / found).stat().st_size})


def read_file(request: Request, path: FileName) -> Result:
    """Get the bytes of a file that is not a note."""
    return Result({}, file=_servable(request, path))


def pdf_page(request: Request, path: FileName, *, page: Annotated[int, Arg(least=1, most=10**6)] = 1) -> Result:
    """Draw one page of a PDF."""
    from loom.convert.formats import Unreadable
    from loom.convert.pdf.drawing import drawn_page

    found = _servable(request, path)
    try:
        pages, picture = drawn_page(request.vault.root / found, page, request.settings.extract_seconds)
    except Unreadable as error:
        raise Refused(f"Loom cannot draw {found}. {error}") from None
    if not picture:
        raise NotFound(f"There is no page {page} in {found}, whose last page is {pages}.")
    return Result({"path": found, "page": page, "pages": pages, "png": b64encode(picture).decode()})


def _find(notes: Gate, name: str) -> str:
    """Find a file whose name may be shown. A private one is reported exactly like one that does not exist."""
    notes.require_open()
    name = name.strip()
    for target in (name, *(link.target for link in find_links(name if "[[" in name else f"[[{name}]]"))):
        if path := notes.path_of(target, "") or _record_at(notes, target):
            if notes.shows(path):
                return path
            break
    raise _no_such_file(name)


def _record_at(notes: Gate, target: str) -> str | None:
    """Find one of Loom's own records, which the index leaves out."""
    path = target if is_note(target) else f"{target}.md"
    is_record = notes.vault.layout.is_bookkeeping(path) and "/." not in path
    return path if is_record and os.path.isfile(notes.vault.root / path) else None


def _why_unshown(notes: Gate, path: str, note: Note | None) -> str:
    if notes.vault.layout.is_bookkeeping(path):
        return "This is one of Loom's own records, which only Obsidian and the terminal show."
    if not stays_inside(notes.vault, path):
        return "This is in a folder that is linked in from outside the vault, and Loom serves nothing from there."
    if note and note.get("loom").lower() == "page":
        return (
            "Loom draws this page for Obsidian. It is not shown here, since it may name a note that is private by now."
        )
    if not note and (has_text(path) or not notes.lets_out(path)):
        return "This file cannot be shown here without something that may be private."
    return ""


def _servable(request: Request, name: str) -> str:
    """Find a file that may leave whole. A note never does, since its links to private notes would go with it."""
    with request.notes() as notes:
        path = _find(notes, name)
        if has_text(path) or _why_unshown(notes, path, None):
            raise _no_such_file(name.strip())
    file = request.vault.root / path
    if file.stat().st_size > MOST_FILE_BYTES:
        raise Refused(f"{path} is over {MOST_FILE_BYTES // 10**6} MB. Open it in Obsidian.")
    if request.vault.redact.finds_one_in(file.read_bytes()):
        raise Refused(f"{path} holds one of Loom's secrets, so it is not served.")
    return path


def _no_such_file(name: str) -> NotFound:
    return NotFound(f"There is no note or file {name!r} to show. It may have been moved, deleted or made private.")


def _contents(notes: Gate, note: Note) -> Json:
    """Each line stays at its number, so that a citation's line still holds."""
    masked = masked_by_line(note.text, notes.withheld_spans(note.text, note.path)).replace("\r\n", "\n")
    masked = FOLDED_AND_WITHHELD.sub(r"\2\1", masked)  # or the closing quote would start a line, and break the YAML
    shown = Note.from_text(note.path, masked)
    head, body = masked[: shown.front.body_start], _without_comments(shown.body)
    targets = dict.fromkeys(link.target for link in find_mentions(head + body))
    return {
        "markdown": head + body,
        "body_line": shown.line_at(len(head) - 1) + 1 if head else 1,
        "properties": list(_properties(shown)),
        "links": [{"target": target, "path": _destination(notes, target, note.path)} for target in targets],
        "written_by_loom": wholly_by_loom(note),
        "looms_lines": [[note.line_at(start), note.line_at(end - 1)] for start, end in marked_spans(note)],
    }


def _without_comments(text: str) -> str:
    comments = markdown.spans(text, "comment")
    return spliced(text, (Splice(start, end, "\n" * text.count("\n", start, end)) for start, end in comments))


def _destination(notes: Gate, target: str, source: str) -> str | None:
    path = notes.path_of(target, source) or _record_at(notes, target)
    return path if path and notes.shows(path) else None


def _properties(note: Note) -> Iterator[Json]:
    """List the properties as they are spelt and ordered. One that is not valid YAML is given as it is written."""
    front = note.front
    if note.text[front.start : front.end].lstrip().startswith("{"):  # JSON, whose keys need not start a line
        lines = [note.line_at(front.start), note.line_at(front.end - 1)]
        yield from ({"key": key, "values": _texts_in(value), "lines": lines} for key, value in front.values.items())
        return
    for entry in ENTRY.finditer(note.text, front.start, front.end):
        written = entry[0][entry.end(1) - entry.start() :].partition(":")[2].strip()
        value = parse(f"---\n{entry[0]}---\n").values.get(entry[1].lower(), written)
        is_bare_link = written.startswith(("[[", WITHHELD))  # YAML takes it for a list
        values = [written] if is_bare_link else _texts_in(value)
        yield {"key": entry[1], "values": values, "lines": [note.line_at(entry.start()), note.line_at(entry.end() - 1)]}


def _texts_in(value: Any) -> list[str]:
    return list(filter(None, islice(_flattened(value), MOST_VALUES)))


def _flattened(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (f"{key}: {text}" for key, inner in value.items() for text in _flattened(inner or ""))
    elif isinstance(value, list):
        yield from (text for inner in value for text in _flattened(inner or ""))
    else:
        yield str(value).strip()
