"""Find files that may have no use: empty notes, attachments that nothing names, and the copies that sync leaves."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from loom.features.garden.survey import Survey
from loom.vault import files
from loom.vault.edit import stand_in_for
from loom.vault.names import SYNC_CONFLICT, fold, is_canvas, is_note
from loom.vault.note import Note, decode

IMAGES = ("avif", "bmp", "gif", "heic", "jpeg", "jpg", "png", "svg", "webp")
ATTACHMENTS = (*IMAGES, "3gp", "flac", "m4a", "mkv", "mov", "mp3", "mp4", "ogg", "ogv", "opus", "pdf", "wav", "webm")
EXTENSION = re.compile(rf"\.(?:{'|'.join(ATTACHMENTS)})\b")
# History and proposals name a file because it was trashed or may be, which is no use of it.
USING_BOOKKEEPING = ("builder_inbox", "queues", "tasks", "schedules", "chats", "skills")
OTHER_TEXT = (".css", ".html", ".excalidraw", ".tex", ".bib")


class ConflictCopy(NamedTuple):
    path: str
    original: str | None
    adds_nothing: bool


def empty_notes(survey: Survey) -> list[str]:
    canvases = (note for path, note in survey.texts.items() if is_canvas(path) and survey.is_tended(path))
    empty = (note.path for note in (*survey.notes, *canvases) if _is_empty(note))
    return [path for path in empty if not SYNC_CONFLICT.search(path) and survey.shows(path)]


def _is_empty(note: Note) -> bool:
    """Whether a note has no properties, and no text but a heading with its own name."""
    if is_canvas(note.path):
        with suppress(ValueError, AttributeError, RecursionError):
            return not json.loads(note.text.strip() or "{}").get("nodes")
        return False
    has_properties = note.text[note.front.start : note.front.end].strip()
    return not has_properties and fold(note.body.strip()) in ("", f"# {fold(note.title)}")


def is_attachment(path: str) -> bool:
    return posixpath.splitext(path)[1][1:].lower() in ATTACHMENTS


def unused_attachments(survey: Survey) -> list[str]:
    """List the attachments whose name is mentioned nowhere, not even in code or in a plain property."""
    attachments = filter(is_attachment, survey.paths)
    unlinked = [path for path in attachments if path not in survey.backlinks and not SYNC_CONFLICT.search(path)]
    if not unlinked or survey.unreadable:
        return []
    names = {fold(posixpath.basename(path)) for path in unlinked}
    lengths = set(map(len, names))
    try:
        for text in _all_text(survey):
            text = fold(unquote(text))
            for found in EXTENSION.finditer(text):
                starts = (found.end() - length for length in lengths if length <= found.end())
                names -= {text[at : found.end()] for at in starts if not (at and re.match("[a-z0-9]", text[at - 1]))}
    except OSError:  # a file that is too large, or may not be read, could name any of them
        return []
    unnamed = (path for path in unlinked if fold(posixpath.basename(path)) in names)
    return [path for path in unnamed if survey.is_tended(path) and survey.shows(path)]


def _all_text(survey: Survey) -> Iterator[str]:
    layout, root = survey.vault.layout, survey.vault.root
    from_records = (layout["home_note"], layout["logbook"])
    for path, note in chain(survey.texts.items(), survey.read_all(survey.bookkeeping(*USING_BOOKKEEPING))):
        yield "" if path in from_records else note.text
    others = (root / path for path in survey.paths if path.lower().endswith(OTHER_TEXT))
    for file in chain(others, root.glob(".obsidian/snippets/*.css"), root.glob(".obsidian/bookmarks.json")):
        with suppress(FileNotFoundError):
            yield decode(files.read_note(file))[0]


def conflict_copies(survey: Survey) -> Iterator[ConflictCopy]:
    listed = set(survey.paths)
    for path in survey.paths:
        folder, name = posixpath.split(path)
        if SYNC_CONFLICT.search(name):
            plain = re.sub(rf" ?(?:{SYNC_CONFLICT.pattern})(?:-[A-Z0-9]+)?", "", name, flags=re.IGNORECASE)
            original = posixpath.join(folder, plain)
            if original not in listed and survey.shows(path):
                yield ConflictCopy(path, None, False)
            elif survey.shows(path) and survey.shows(original):
                yield ConflictCopy(path, original, _adds_nothing(survey, path, original))


def _adds_nothing(survey: Survey, copy: str, original: str) -> bool:
    if is_note(copy) and copy in survey.texts and original in survey.texts:
        kept = (line.rstrip() for line in survey.texts[original].text.split("\n"))
        return all(line.rstrip() in kept for line in survey.texts[copy].text.split("\n") if line.strip())  # in order
    with suppress(OSError):
        return stand_in_for(survey.vault.root / copy) == stand_in_for(survey.vault.root / original)
    return False
