"""Show the sentence that answers, with the answer in bold."""

import re

from loom.changes.citation import Citation, pdf_page_under
from loom.features.ask.reading import ReadPassage
from loom.index.retelling import speaker_at
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.shown_text import as_shown
from loom.when.dates import times_in

MARK = "\uffff"  # it keeps the answer's place while the note's own markup is taken out


def marked(found: ReadPassage) -> str:
    """Add to the sentence what it cannot be understood without: who says it, and from which day it counts."""
    assert found.span
    text, (start, end) = found.note.text, found.sentence
    first, last = max(start, found.span[0]), min(end, found.span[1])
    if not found.words:
        return f"**{found.day}**: {_plain(text[start:end])}"
    sentence = MARK.join([text[start:first], text[first:last], text[last:end]])
    if found.is_properties:
        sentence = re.sub(r":,", ":", re.sub(r"\s*\n\s*- +", ", ", sentence.replace('"', "")))
    sentence = _plain(sentence).replace(MARK, "**")
    if speaker := speaker_at(text, start):
        sentence = f"{_plain(speaker)}: … {sentence}"
    is_relative = found.day and any(when.is_relative for when in times_in(found.said, found.day))
    return f"{sentence} (written on {found.day})" if is_relative else sentence


def cited(notes: Gate, found: ReadPassage) -> Citation:
    note, (start, end) = found.note, found.sentence
    heading = notes.masked(markdown.heading_at(note.text, start, note.front.body_start), note.path)
    return Citation(
        note.path, heading, note.line_at(start), note.text[start:end], False, pdf_page_under(note.text, heading)
    )


def _plain(text: str) -> str:
    return " ".join(as_shown(text).split()).strip("| ")
