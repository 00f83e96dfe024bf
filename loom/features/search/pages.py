"""Make a page of hits that are lines: the best for a query, or all of some days in order."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from itertools import chain, islice
from typing import NamedTuple

from loom.core.result import Json
from loom.index import excerpts, lines
from loom.index.filters import has_phrase
from loom.index.lines import FoundNote, NoteLine
from loom.index.query import as_listing, parse_query
from loom.index.search import Asked
from loom.index.terms import words_in
from loom.index.update import day_comes_first
from loom.privacy.gate import WITHHELD, Found, Gate
from loom.vault.names import one_line, stem
from loom.when.dates import day_in

# The notes whose lines are ordered together. Later pages go on with the next so many.
ROUND_NOTES, ROUND_CHARACTERS, FEWEST_IN_A_ROUND = 60, 150_000, 10
# Up to which place a hit gets how many characters. Reading the rest of a hit that answers would cost a request.
WIDTHS = ((2, 700), (6, 220), (None, 120))
WIDEST_WITH_NEIGHBOURS = 400
WIDTH_IN_A_LISTING = 300
LISTED_AT_FIRST = 2000  # notes; more take another search
WEAK = 0.06  # a first page ends where the scores fall under this share of the best
SURE_PLACES = 12  # but not before so many hits
SLACK = 1.15  # a line that is only a little too long stays whole
WIDENED_PLACES = 60  # these may show the sentences beside their own
ENVELOPE = 60  # the characters of a result beside its hits


class LineHit(NamedTuple):
    path: str
    heading: str
    line: int
    snippet: str
    score: float
    day: date | None
    by_loom: bool
    validity: str

    @property
    def unshown_day(self) -> str:
        return self.day.isoformat() if self.day and self.day.isoformat() not in self.path else ""

    def as_object(self) -> Json:
        extras = {"date": self.unshown_day, "written_by_loom": self.by_loom, "validity": self.validity}
        return dict(zip(self._fields[:5], self, strict=False)) | {key: each for key, each in extras.items() if each}

    def as_text(self) -> str:
        says_more = self.heading and self.heading != stem(self.path) and not day_in(self.heading)
        heading = f"# {one_line(self.heading, 40)}" if says_more else ""
        facts = "; ".join(filter(None, [self.unshown_day, heading, "by Loom" if self.by_loom else "", self.validity]))
        return " ".join(filter(None, [f"{self.path}:{self.line}", facts and f"({facts})", self.snippet]))


class HitPage(NamedTuple):
    hits: list[LineHit]
    more: int
    is_counted: bool  # or there are still more, in notes that were not looked at


class _Placed(NamedTuple):
    line: NoteLine
    start: int
    end: int
    width: int
    weights: Mapping[str, float]

    def as_hit(self) -> LineHit:
        line, source = self.line, self.line.source
        is_long = line.end - line.start > self.width * SLACK
        start, end = excerpts.narrowed(line, self.weights, self.width) if is_long else (self.start, self.end)
        place = (source.note.path, line.block.heading, source.note.line_at(start))
        text = excerpts.text_of(line, start, end)
        return LineHit(*place, text, round(line.score, 2), line.block.day, line.is_by_loom, source.match.validity)


def page_of(
    notes: Gate,
    query: str,
    *,
    offset: int = 0,
    limit: int | None = None,
    characters: int | None = None,
    shown_as: Callable[[LineHit], object] = LineHit.as_text,
) -> HitPage:
    """Give the hits from `offset` on that fit in so many characters of JSON, and at least one."""
    listing = as_listing(query, notes.vault.now().date())
    if listing and ((found := _listed(notes, listing, query)) or parse_query(query, lambda key: True).wanted("date")):
        total, is_counted = len(found), True
        placed = [_Placed(line, line.start, line.end, WIDTH_IN_A_LISTING, {}) for line in found[offset:]]
    else:
        ranking = _Rounds(notes, query)
        ranking.reach(offset)
        total, is_counted, placed = len(ranking.placed), ranking.is_at_end, ranking.placed[offset:]

    hits: list[LineHit] = []
    size = ENVELOPE
    for hit in (each.as_hit() for each in islice(placed, limit)):
        size += len(json.dumps(shown_as(hit), ensure_ascii=False)) + 2
        is_weak = not (limit or offset) and len(hits) >= SURE_PLACES and hit.score < WEAK * hits[0].score
        if hits and (is_weak or (characters and size > characters)):
            break
        hits.append(hit)
    notes.caller.read.update(hit.path for hit in hits)
    return HitPage(hits, max(0, total - offset - len(hits)), is_counted)


def _listed(notes: Gate, listing: str, query: str) -> list[NoteLine]:
    """List the lines of the days in order.

    For a bare date, a note of that name comes before them, and the lines that only mention it after.
    """
    day_first = day_comes_first(notes.vault)

    def by_note(asked: str) -> Iterator[list[NoteLine]]:
        found = notes.each_found(asked, LISTED_AT_FIRST)
        return filter(None, (lines.listed(_source(each), each.asked, day_first) for each in found))

    dated = sorted(chain(*by_note(listing)), key=lambda line: (line.block.day, line.source.note.path, line.start))
    if listing == query:
        return dated
    phrase = " ".join(words_in(parse_query(query, lambda key: True).text))
    is_absolute = bool(re.search(r"\d", phrase))  # "yesterday" in an old note means another day
    places = {(line.source.note.path, line.start) for line in dated}
    named: list[NoteLine] = []
    mentions: list[NoteLine] = []
    as_phrase = listing.removeprefix("date:")
    for every in by_note(as_phrase if is_absolute else f'{as_phrase} file:"{phrase}"'):
        others = [line for line in every if (line.source.note.path, line.start) not in places]
        if others == every and has_phrase(every[0].source.note.title, phrase):
            named.append(others.pop(0))
        mentions += [line for line in others if is_absolute and has_phrase(line.text, phrase)]
    return [*named, *dated, *mentions]


class _Rounds:
    """The hits for a query, worked out as far as they are asked for. Their order is the same for every page."""

    def __init__(self, notes: Gate, query: str) -> None:
        self._found = notes.each_found(query, ROUND_NOTES + 10)
        self._next = next(self._found, None)
        self._day_first = day_comes_first(notes.vault)
        self.placed: list[_Placed] = []

    @property
    def is_at_end(self) -> bool:
        return self._next is None

    def reach(self, offset: int) -> None:
        while self._next and len(self.placed) <= offset:
            asked = self._next.asked
            self._place(lines.ranked(self._take_notes(), asked, self._day_first), asked)

    def _take_notes(self) -> list[FoundNote]:
        taken: list[FoundNote] = []
        size = 0
        while self._next and len(taken) < (ROUND_NOTES if size < ROUND_CHARACTERS else FEWEST_IN_A_ROUND):
            taken.append(_source(self._next))
            size += len(self._next.note.text)
            self._next = next(self._found, None)
        return taken

    def _place(self, ranked: Iterable[NoteLine], asked: Asked) -> None:
        """Add the lines, but for those that a better hit shows beside its own."""
        weights = {term: word.weight for word in asked.words for term in word.terms}
        shown: dict[tuple[str, int], list[tuple[int, int]]] = {}
        for line in ranked:
            taken = shown.setdefault((line.source.note.path, line.block.start), [])
            if not any(start <= line.start and line.end <= end for start, end in taken):
                width = next(width for last, width in WIDTHS if last is None or len(self.placed) < last)
                span = line.start, line.end
                if len(self.placed) < WIDENED_PLACES:
                    span = excerpts.widened(line, min(width, WIDEST_WITH_NEIGHBOURS), taken)
                    taken.append(span)
                self.placed.append(_Placed(line, *span, width, weights))


def _source(found: Found) -> FoundNote:
    return FoundNote(found.match, found.note, WITHHELD if found.is_masked else "", found.looms_lines)
