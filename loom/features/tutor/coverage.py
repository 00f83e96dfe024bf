"""Judge with no model whether a paragraph of the owner's has an item's words, and says something besides."""

import re
from collections.abc import Iterator

from loom.changes.citation import Citation
from loom.changes.evidence import overlaps
from loom.features.tutor.syllabus import Syllabus, SyllabusItem
from loom.index.scores import Match
from loom.index.terms import FUNCTION_WORDS, analyzer, is_unspaced, language_of_text, pairs, words_in
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.authorship import loom_spans
from loom.vault.links import LINK
from loom.vault.note import Note
from loom.vault.sentences import sentence_spans

LEAST_SHARE = 2 / 3  # of the item's words
LEAST_NEW_WORDS = 4  # that the syllabus lacks, or a copy of it would cover it
CANDIDATES, LONGEST_QUOTE = 6, 700
# They say what to do with a subject, and notes on it seldom have them.
INSTRUCTIONS = """
    describe explain define discuss outline state compare contrast evaluate identify list give name understand know
    recall calculate derive show prove summarise summarize distinguish difference briefly example one two three four
    five students able meant term using including introduction overview basics
"""
PARAGRAPH = re.compile(r"\S.*(?:\n(?![ \t]*#)[ \t]*\S.*)*")
ONLY_NAMES = re.compile(
    rf"^#{{1,6}} .*|^(?:[^\w\n\[]|\d)*(?:(?:{LINK.pattern})[^\w\n\[]*)+$|^[ \t]*[-*+] \[ \].*", re.MULTILINE
)


class Coverage:
    def __init__(self, notes: Gate, syllabus: Syllabus) -> None:
        self.notes, self.syllabus = notes, syllabus
        self._language = language_of_text(syllabus.text)
        self._instructions = self.terms(INSTRUCTIONS) if self._language == "english" else set()
        self._in_syllabus = self.terms(syllabus.text)

    def terms(self, text: str) -> set[str]:
        words = (word for word in words_in(text) if word not in FUNCTION_WORDS[self._language])
        stem = analyzer(self._language).stem
        return {term for word in words for term in (pairs(word) if is_unspaced(word) else [stem(word)])}

    def subject_of(self, text: str) -> set[str]:
        return self.terms(text) - self._instructions or self.terms(text)

    def candidates(self, item: SyllabusItem) -> list[Match]:
        wanted = self.subject_of(item.text)
        query = " ".join(word for word in words_in(item.text) if self.terms(word) & wanted) or item.text
        return self.notes.search(query, CANDIDATES, within=lambda path: path != self.syllabus.path)

    def passage_for(self, item: SyllabusItem) -> Citation | None:
        wanted = self.subject_of(item.text)
        notes = filter(None, (self.notes.read_if_shown(match.hit.path) for match in self.candidates(item)))
        found = [each for note in notes for each in self._passages(note, wanted)] if wanted else []
        return max(found, key=lambda each: each[0])[1] if found else None

    def _passages(self, note: Note, wanted: set[str]) -> Iterator[tuple[tuple[int, ...], Citation]]:
        """Yield each passage that fits, with its worth. The note's name and the heading count as its words."""
        start = note.front.body_start
        unseen = [*loom_spans(note), *self.notes.withheld_spans(note.text, note.path)]
        text = markdown.blanked(markdown.visible(note.text, start), unseen)
        text = markdown.blanked(text, [found.span() for found in ONLY_NAMES.finditer(text)])
        headings = markdown.headings(note.text, start)
        is_about_it = set() < self.terms(note.title) <= wanted
        for paragraph in PARAGRAPH.finditer(text):
            heading = next((each.text for each in reversed(headings) if each.start < paragraph.start()), "")
            said, named = self.terms(paragraph[0]), self.terms(f"{note.title} {heading}") & wanted
            shared = (said & wanted) | named
            if len(shared) >= LEAST_SHARE * len(wanted) and len(said - self._in_syllabus) >= LEAST_NEW_WORDS:
                spans = sentence_spans(text, *paragraph.span())
                sentences = ((max(first, last - LONGEST_QUOTE), last) for first, last in spans)
                best = max(sentences, key=lambda span: len(self.terms(text[slice(*span)]) & wanted), default=None)
                if best and not overlaps(best, [*unseen, *markdown.spans(note.text, "comment")]):
                    heading, quote = self.notes.masked(heading, note.path), note.text[slice(*best)].strip()
                    worth = is_about_it, len(shared), len(named) + len(self.terms(quote) & wanted)
                    yield worth, Citation(note.path, heading, note.line_at(best[0]), quote)
