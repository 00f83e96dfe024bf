"""Show the sentence that answers, with the answer in bold."""

import re

from loom.changes.citation import Citation, pdf_page_under
from loom.features.ask.answer import MarkedSentence
from loom.features.ask.reading import ReadPassage
from loom.features.ask.stand_ins import as_withheld
from loom.index.retelling import LINE_BREAK, NOISE, speaker_at
from loom.vault import markdown
from loom.vault.shown_text import letter_for_letter
from loom.when.dates import times_in

MARK = "\uffff"  # it keeps the answer's place while the note's own markup is taken out


def marked(found: ReadPassage) -> MarkedSentence:
    """Add to the sentence what it cannot be understood without: who says it, and from which day it counts."""
    assert found.span
    text, (start, end) = found.note.text, found.sentence
    first, last = max(start, found.span[0]), min(end, found.span[1])
    if not found.words:
        return MarkedSentence("", str(found.day), f": {_plain(text[start:end])}")
    sentence = MARK.join(part.replace(MARK, "") for part in (text[start:first], text[first:last], text[last:end]))
    if found.is_properties:
        sentence = re.sub(r":,", ":", re.sub(r"\s*\n\s*- +", ", ", sentence.replace('"', "")))
    shown = _plain(sentence)
    # A mark is lost with the address of a link, if the answer begins or ends in that.
    before, words, after = shown.split(MARK) if shown.count(MARK) == 2 else ("", shown.replace(MARK, ""), "")
    if speaker := speaker_at(text, start):
        before = f"{as_withheld(_plain(speaker))}: … {before}"
    is_relative = found.day and any(when.is_relative for when in times_in(found.said, found.day))
    return MarkedSentence(before, words, f"{after} (written on {found.day})" if is_relative else after)


def cited(found: ReadPassage) -> Citation:
    note, (start, end) = found.note, found.sentence
    heading = as_withheld(markdown.heading_at(note.text, start, note.front.body_start))
    return Citation(
        note.path, heading, note.line_at(start), note.text[start:end], False, pdf_page_under(note.text, heading)
    )


def _plain(text: str) -> str:
    return " ".join(letter_for_letter(LINE_BREAK.sub(" ", text), without=NOISE).split()).strip("| ")
