"""Find, in the notes that a search found, the sentences, list items and rows that match, and order them.

Each is called a line here. The text is what the caller may see, so withheld words can neither make nor count a hit.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from loom.index.blocks import TextBlock, blocks_in
from loom.index.entries import day_of
from loom.index.filters import has_phrase
from loom.index.scores import Match
from loom.index.search import Asked
from loom.index.terms import FUNCTION_WORDS, analyzer, language_of_text, words_in
from loom.index.validity import bookkeeping_spans
from loom.index.view import LIGHT
from loom.vault import markdown
from loom.vault.names import fold
from loom.vault.note import Note
from loom.vault.properties import ENTRY
from loom.vault.sentences import unwrapped_spans

GAP = "\x1f"  # stands for each character of a comment, and counts as a space
LONGEST_WHOLE = 1000  # a longer list item or row is cut into sentences, as a paragraph is
SATURATION, LENGTH_EFFECT = 1.2, 0.4  # BM25's k1 and b
NEARBY = 0.4  # what a word counts for if only the paragraph, the heading or the title has it
# What is added to a line's fit, which is 1 at best: for its note's rank, for being its note's best, and for its day.
NOTE_RANK, BEST_OF_NOTE, TIME_ALONE = 0.3, 0.3, 0.25
LEADERS, ECHOED_TERMS = 5, 20
DAYS_NEAR = 2  # a line so far from a leader's day gains a quarter as much
ALIKE = 0.75  # the share of their terms that a line and its repeat have in common
EMBED = 0.5  # a picture's name says little
BY_LOOM = 0.4  # the share that a line of Loom's loses


@dataclass
class FoundNote:
    """A note that was found, as the caller may see it."""

    match: Match
    note: Note
    mask: str  # what stands for its withheld words, if it has any
    looms_lines: Sequence[range]
    text: str = field(init=False)  # without comments, at the note's offsets
    language: str = field(init=False)

    def __post_init__(self) -> None:
        parts, position, text = [], 0, self.note.text
        for start, end in markdown.spans(text, "comment"):
            parts += [text[position:start], re.sub(".", GAP, text[start:end])]
            position = end
        self.text, self.language = "".join([*parts, text[position:]]), language_of_text(text)

    def terms_in(self, text: str) -> list[str]:
        return analyzer(self.language).terms(text.replace(self.mask, " ") if self.mask else text).split()


@dataclass(eq=False)
class NoteLine:
    source: FoundNote
    block: TextBlock
    start: int
    end: int
    terms: list[str] = field(default_factory=list)
    fit: float = 0  # how well its words, and those around it, match
    score: float = 0

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def is_embed(self) -> bool:
        return self.source.text.startswith("![", self.start)

    @property
    def is_by_loom(self) -> bool:
        marked = self.source.looms_lines
        return bool(marked) and any(self.source.note.line_at(self.start) in lines for lines in marked)


def listed(source: FoundNote, asked: Asked, day_first: bool | None) -> list[NoteLine]:
    """Give a note's paragraphs, items and rows of the days that were asked for."""
    lines = [NoteLine(source, block, block.start, block.end) for block in _blocks(source, asked, day_first)]
    return [line for line in lines if re.search(r"\w", line.text)]


def ranked(sources: Sequence[FoundNote], asked: Asked, day_first: bool | None) -> list[NoteLine]:
    """Order the lines that match, best first. Every note has one, even if it was found by its name or a link."""
    every = [_lines_of(source, asked, day_first) for source in sources]
    usual = sum(len(line.terms) for lines in every for line in lines) / (sum(map(len, every)) or 1) or 1
    by_note = [hits for lines in every if lines and (hits := _hits_among(lines, asked, usual))]
    hits = [line for lines in by_note for line in lines]
    if not (hits and asked.words):
        return hits
    _score(by_note, asked)
    _follow_the_best(hits, [line for lines in every for line in lines], asked)
    if words_in(by_note[0][0].source.note.title) == words_in(asked.query.text):  # it was asked for by name
        max(by_note[0], key=lambda line: line.score).score = 1.01 * max(line.score for line in hits)
    return _with_repeats_last(sorted(hits, key=lambda line: -line.score))


def _blocks(source: FoundNote, asked: Asked, day_first: bool | None) -> list[TextBlock]:
    note, day = source.note, day_of(source.note, day_first)
    own = {start for start, _ in bookkeeping_spans(note)}
    entries = [entry.span() for entry in ENTRY.finditer(note.text, note.front.start, note.front.end)]
    blocks = [TextBlock(start, end, "", True, "", day) for start, end in entries if start not in own]
    blocks += blocks_in(note, day, day_first)
    return [block for block in blocks if _is_of_the_days(block.day, asked)]


def _is_of_the_days(day: date | None, asked: Asked) -> bool:
    return not asked.days or (day is not None and any(first <= day <= last for first, last in asked.days))


def _lines_of(source: FoundNote, asked: Asked, day_first: bool | None) -> list[NoteLine]:
    lines = []
    for block in _blocks(source, asked, day_first):
        for start, end in _spans_of(source.text, block):
            if terms := source.terms_in(source.text[start:end]):
                lines.append(NoteLine(source, block, start, end, terms))
    if lines or asked.days:
        return lines
    end = len(source.text)
    headings = markdown.headings(source.text, source.note.front.body_start)
    return [NoteLine(source, TextBlock(end, end, "", False, headings[0].text if headings else ""), end, end)]


def _spans_of(text: str, block: TextBlock) -> Iterator[tuple[int, int]]:
    if (block.is_item or block.is_row) and block.end - block.start <= LONGEST_WHOLE:
        yield block.start, block.end
    else:
        yield from unwrapped_spans(text, block.start, block.end)


def _hits_among(lines: Sequence[NoteLine], asked: Asked, usual_length: float) -> list[NoteLine]:
    """Give each of a note's lines its fit, and pick those that are hits."""
    source = lines[0].source
    word_of = {term: word for word in asked.words for term in word.terms}
    subject = {term for term, word in word_of.items() if word.importance > LIGHT} or (
        set() if asked.times else {*word_of}
    )
    in_title = word_of.keys() & source.terms_in(" ".join(source.note.names))
    in_headings = {each: word_of.keys() & source.terms_in(each) for each in {line.block.heading for line in lines}}
    in_blocks: dict[int, set[str]] = {}
    for line in lines:
        in_blocks.setdefault(line.block.start, set()).update(word_of.keys() & line.terms)
    for line in lines:
        damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * len(line.terms) / usual_length)
        for term in in_title | in_headings[line.block.heading] | in_blocks[line.block.start]:
            count = line.terms.count(term) or NEARBY
            line.fit += word_of[term].weight * count / (count + damping)
        if line.is_embed:
            line.fit *= EMBED

    if phrases := [each.value for each in asked.query.wanted("phrase")]:
        hits = [line for line in lines if any(has_phrase(line.text, phrase) for phrase in phrases)]
    else:
        hits = [line for line in lines if not subject.isdisjoint(line.terms) or _is_of_the_time(line, asked)]
    telling = _telling_line(lines, asked, is_named=bool(subject) and subject <= in_title)
    if not hits:
        by_words = not (source.match.led_from or "meaning" in source.match.reasons)
        is_on_other_days = asked.days and asked.words and by_words and (phrases or not telling.fit)
        return [] if is_on_other_days else [telling]
    hits = _without_idle_properties(hits, {*word_of})
    if telling not in hits and not phrases and (subject & in_title or source.match.led_from):
        telling.fit = max(line.fit for line in hits) * (1.01 if subject <= in_title else 0.9)
        return [telling, *hits]
    return hits


def _without_idle_properties(hits: Sequence[NoteLine], wanted: set[str]) -> list[NoteLine]:
    """Leave out each property whose matching words a hit in the text has too, or an earlier property."""
    body_start = hits[0].source.note.front.body_start
    kept = [line for line in hits if line.start >= body_start]
    said = wanted.intersection(term for line in kept for term in line.terms)
    for line in hits[: len(hits) - len(kept)]:
        if not kept or not said >= wanted.intersection(line.terms):
            kept.append(line)
            said |= wanted.intersection(line.terms)
    return kept


def _is_of_the_time(line: NoteLine, asked: Asked) -> bool:
    return (day := line.block.day) is not None and any(when.holds(day.toordinal()) for when in asked.times)


def _telling_line(lines: Sequence[NoteLine], asked: Asked, *, is_named: bool) -> NoteLine:
    """Pick the line that stands for a note apart from its words: a filter's, its best passage's first, or its first."""
    source = lines[0].source
    marks = [rf"(?<!\w){re.escape(each.key)}[\"'*_ ]*:" for each in asked.query.wanted("property")]
    if marks and (filtered := next((line for line in lines if re.search("|".join(marks), fold(line.text))), None)):
        return filtered
    prose = [line for line in lines if line.start >= source.note.front.body_start and not line.is_embed] or lines
    if source.mask or is_named:  # withheld words may have picked the passage
        return max(prose, key=lambda line: 0 if is_named else line.fit)
    passage = [line for line in prose if line.end > source.match.start and line.start < source.match.end]
    return next(iter(passage), prose[0])


def _score(by_note: Sequence[Sequence[NoteLine]], asked: Asked) -> None:
    top_fit = max(line.fit for lines in by_note for line in lines) or 1
    top_note = max(lines[0].source.match.hit.score for lines in by_note)
    for lines in by_note:
        match = lines[0].source.match
        standing = (match.hit.score / top_note) ** 2
        for line in lines:
            timely = _timeliness(line, asked)
            line.score = line.fit / top_fit * (1 + timely) + TIME_ALONE * timely + NOTE_RANK * standing
        max(lines, key=lambda line: line.score).score += BEST_OF_NOTE * standing
        # What the note lost as a template, or as no longer valid, its lines lose too.
        lost = sum(match.reasons.get(name, 0) for name in ("lapsed", "archived", "template"))
        for line in lines:
            line.score *= match.hit.score / (match.hit.score - lost) * (1 - BY_LOOM * line.is_by_loom)


def _timeliness(line: NoteLine, asked: Asked) -> float:
    day = line.block.day
    return max(when.timeliness(day.toordinal()) for when in asked.times) if day and asked.times else 0


def _follow_the_best(hits: Sequence[NoteLine], every: Sequence[NoteLine], asked: Asked) -> None:
    """Favour the lines that tell of the same thing as the best few: with their rarer words, or on their days."""
    best = sorted(hits, key=lambda line: -line.score)[:LEADERS]
    top = best[0].score or 1
    spread = Counter(term for line in every for term in set(line.terms))
    language = best[0].source.language
    plain = {*analyzer(language).terms(" ".join(FUNCTION_WORDS[language])).split()}
    plain.update(term for word in asked.words for term in word.terms)
    echoes: defaultdict[str, float] = defaultdict(float)
    for line in best:
        for term in set(line.terms) - plain:
            if spread[term] > 1 and not term.isdecimal():
                echoes[term] += line.score / top * math.log(len(every) / spread[term])
    telling = dict(sorted(echoes.items(), key=lambda each: (-each[1], each[0]))[:ECHOED_TERMS])
    echo = [sum(telling[term] for term in sorted(telling.keys() & line.terms)) ** 0.5 for line in hits]
    loudest = max(echo) or 1
    days = [(line.block.day.toordinal(), (line.score / top) ** 2) for line in best if line.block.day]
    total = sum(weight for _, weight in days) or 1
    for line, heard in zip(hits, echo, strict=True):
        day = line.block.day
        near = (
            sum(weight / (1 + abs(day.toordinal() - other) / DAYS_NEAR) ** 2 for other, weight in days) / total
            if day
            else 0
        )
        line.score *= 1 + heard / loudest + near


def _with_repeats_last(lines: Sequence[NoteLine]) -> list[NoteLine]:
    """Put last what a better line has said already. With another day or another figure, a line is no repeat."""
    said: dict[object, list[set[str]]] = {}
    fresh: list[NoteLine] = []
    repeats: list[NoteLine] = []
    for line in lines:
        terms = set(line.terms)
        alike = said.setdefault((line.block.day, *sorted(filter(str.isdecimal, terms))), [])
        is_repeat = len(terms) > 5 and any(len(terms & other) > ALIKE * len(terms | other) for other in alike[:50])
        (repeats if is_repeat else fresh).append(line)
        alike.append(terms)
    return [*fresh, *repeats]
