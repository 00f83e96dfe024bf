"""Recall with no model: the passages that match best, word for word."""

import re
from collections.abc import Iterator, Sequence

from loom.changes.citation import Citation, pdf_page_under
from loom.changes.evidence import overlaps
from loom.index.query import terms_of
from loom.index.scores import Match
from loom.index.terms import analyzer, language_of, words_in
from loom.index.validity import VALID_FROM, VALID_UNTIL, bookkeeping_spans
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.authorship import callout, marked_spans, wholly_by_loom
from loom.vault.links import WIKILINK
from loom.vault.note import Note
from loom.vault.properties import entry_of
from loom.vault.sentences import sentence_spans

MOST_PASSAGES = 5
QUOTE_LENGTH = 500
WEAKEST_SHARE = 0.4  # of the best score; below it a passage is noise
ASKED = "Question"  # the callout above a reply. It matches the question best of all, and answers nothing
WORD = re.compile(rf"\S{{1,{QUOTE_LENGTH}}}")
TO_LOOM = re.compile(r"@loom\b.*", re.IGNORECASE)  # likewise a question that is typed in a note
PAGE_LINK = re.compile(r"^\[.*#page=\d+.*Open page \d+\]\]", re.MULTILINE)
HEADING_OR_EMBED = re.compile(rf"^#{{1,6}} .*|!{WIKILINK.pattern}", re.MULTILINE)
Span = tuple[int, int]


def closest_passages(notes: Gate, question: str) -> list[Citation]:
    """Quote the best matches. No model judges them, so guesses at a typo, a link or a meaning are left out."""
    return passages_among(notes, question, notes.search(question, 2 * MOST_PASSAGES))


def passages_among(notes: Gate, question: str, matches: Sequence[Match]) -> list[Citation]:
    matches = [match for match in matches if match.is_to_the_point]
    matches = [match for match in matches if not _only_asks(match, question)][:MOST_PASSAGES]
    strong = [match for match in matches if match.hit.score >= matches[0].hit.score * WEAKEST_SHARE]
    found = ((match, notes.index.read_if_present(match.hit.path)) for match in strong)
    quoters = ((match, _Quoter(notes, note, question)) for match, note in found if note)
    return [cited for match, quoter in quoters for cited in quoter.with_validity(match)]


def asked_spans(note: Note) -> list[Span]:
    """Find the questions that stand above a stored reply."""
    return [span for span in marked_spans(note) if note.text.startswith(callout(ASKED, "").rstrip(), span[0])]


def unseen_spans(notes: Gate, note: Note) -> list[Span]:
    """Find what no quote may show: what is withheld, comments, questions to Loom and Loom's own bookkeeping."""
    found = [each.span() for pattern in (PAGE_LINK, TO_LOOM) for each in pattern.finditer(note.text)]
    withheld = notes.withheld_spans(note.text, note.path)
    return [*withheld, *markdown.spans(note.text, "comment"), *asked_spans(note), *bookkeeping_spans(note), *found]


def _only_asks(match: Match, question: str) -> bool:
    """Tell whether a passage matches only by a line that asks Loom something."""
    if not TO_LOOM.search(match.text):
        return False
    language = language_of(words_in(match.text))
    rest = analyzer(language).terms(TO_LOOM.sub("", match.text)).split()
    return set(terms_of(question, [language])).isdisjoint(rest)


class _Quoter:
    def __init__(self, notes: Gate, note: Note, question: str) -> None:
        self.notes, self.note, self.text = notes, note, note.text
        language = language_of(words_in(note.text[:4000]))
        self._terms, self._wanted = analyzer(language).terms, set(terms_of(question, [language]))
        self.marked = marked_spans(note)
        self.unseen = unseen_spans(notes, note)

    def with_validity(self, match: Match) -> list[Citation]:
        """Quote a match, and then the lines that say when it holds, or an old fact would pass for current."""
        cited, note = self.quote(match), self.note
        keys = (VALID_FROM, VALID_UNTIL, "archived") if match.validity else ()
        spans: list[Span] = []
        for start, end in sorted(entry.span() for key in keys if (entry := entry_of(self.text, note.front, key))):
            spans.append((spans.pop()[0] if spans and spans[-1][1] == start else start, end))
        withheld = self.notes.withheld_spans(self.text, note.path) if spans else []
        lines = ((start, self.text[start:end].strip()) for start, end in spans if not overlaps((start, end), withheld))
        dates = [Citation(note.path, "", note.line_at(at), text, wholly_by_loom(note)) for at, text in lines]
        return [cited, *(each for each in dates if each.quote not in cited.quote)]

    def quote(self, match: Match) -> Citation:
        note, front = self.note, self.note.front
        passage, body = (match.start, match.end), (front.body_start, len(self.text))
        in_name = self._found_in(" ".join([note.title, *note.aliases, note.get("title")]))
        if self._found_in(f"{match.hit.heading} {match.text}") <= in_name:
            places = [body, passage]  # only its name matched, so the passage is as good as any other
        else:
            places = [passage, (max(match.start, body[0]), body[1]), body]
        stretches = [self._pieces(place) for place in [*places, (front.start, front.end)]]
        said = ([piece for piece in pieces if self._is_prose(piece)] for pieces in stretches)
        pieces = next(filter(None, [*said, *stretches]), None)
        if not pieces:
            return Citation(note.path, "", 1, "")  # an empty note whose name matches
        start, end = self._best_part(pieces)
        heading = self.notes.masked(markdown.heading_at(self.text, start, front.body_start), note.path)
        by_loom = wholly_by_loom(note) or overlaps((start, end), self.marked)
        return Citation(
            note.path, heading, note.line_at(start), self.text[start:end], by_loom, pdf_page_under(self.text, heading)
        )

    def _found_in(self, text: str) -> set[str]:
        return self._wanted.intersection(self._terms(text).split())

    def _is_prose(self, span: Span) -> bool:
        return bool(re.search(r"\w", HEADING_OR_EMBED.sub("", self.text[span[0] : span[1]])))

    def _pieces(self, span: Span) -> list[Span]:
        """Find the stretches of a span that may be shown. None of them mixes Loom's words with the owner's."""
        borders = [(at, at) for marked in self.marked for at in marked]
        pieces, (position, end) = [], span
        for first, last in [*sorted(self.unseen + borders), (end, end)]:
            shown = self.text[position : min(first, end)]
            if re.search(r"\w", shown):
                pieces.append((position + len(shown) - len(shown.lstrip()), position + len(shown)))
            position = max(position, last)
        return pieces

    def _best_part(self, pieces: list[Span]) -> Span:
        """Choose the run of sentences that holds most of the question's terms. In a tie, the owner's words win."""
        candidates = []
        for start, end in pieces[:20]:
            stop = min(end, start + 8 * QUOTE_LENGTH)
            sentences = list(_quotable_spans(self.text, start, stop))
            for at, (first, own_end) in enumerate(sentences):
                ends = (last for _, last in sentences[at:] if last - first <= QUOTE_LENGTH)
                candidates.append((first, max(ends, default=own_end)))
        start, end = max(
            candidates,
            key=lambda span: (len(self._found_in(self.text[span[0] : span[1]])), not overlaps(span, self.marked)),
        )
        return start, start + len(self.text[start:end].rstrip())


def _quotable_spans(text: str, start: int, end: int) -> Iterator[Span]:
    """Yield the sentences. One that is too long to quote comes a word at a time, until the rest of it fits."""
    for first, last in sentence_spans(text, start, end):
        for word in WORD.finditer(text, first, last):
            if last - word.start() <= QUOTE_LENGTH:
                yield word.start(), last
                break
            yield word.span()
