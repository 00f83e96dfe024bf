"""Hold what a claim may rest on, and read its words, numbers and dates."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import dropwhile, takewhile
from typing import TYPE_CHECKING

from loom.changes.citation import Citation
from loom.changes.figures import Figures, NamedDay, Number, figures_in, in_one_spelling, numbers_meant
from loom.index.terms import language_of, words_in
from loom.vault.shown_text import as_shown
from loom.vault.superscripts import RAISED
from loom.when import WEEKDAYS
from loom.when.dates import times_in

if TYPE_CHECKING:
    from loom.query.cited import CitedQuery

MOST_ROWS_READ = 2000
LONGEST_LEAD = 50_000  # characters that are searched for it
LABEL = re.compile(r"[*_]*\w[\w '’-]{0,40}[*_]*::?[*_]* ")
KEY = re.compile(r"[a-z][\w -]{0,30}:\s*")
BOUND = re.compile(r"[<>]=?\s*(-?\d+(?:\.\d+)?)")


@dataclass
class Grounds:
    citations: Sequence[Citation]
    queries: Sequence["CitedQuery"] = ()
    question: str = ""  # it lends words and names
    around: Sequence[str] = ()  # for each citation, the text around it, which lends names
    days: Sequence[date | None] = ()  # for each citation, the day on which it was written
    today: date | None = None
    leads: Sequence[str] = ()  # for each citation, the speaker, key or table head that it stands under
    is_answer: bool = False  # it may then count and add up its quotes, and repeat the figures of the question

    @cached_property
    def quotes(self) -> list[str]:
        return [as_shown(cited.quote) for cited in self.citations]

    @cached_property
    def words_of_quotes(self) -> list[str]:
        return [f" {' '.join(words_in(quote))} " for quote in self.quotes]

    @cached_property
    def text(self) -> str:
        """All that is cited, in words."""
        places = (f"{cited.path.removesuffix('.md')}\n{cited.heading}\n{cited.quote}" for cited in self.citations)
        results = (f"{' '.join(query.columns)}\n{self._cells(query)}" for query in self.queries)
        return "\n".join([*places, *self.quotes, *results])

    @cached_property
    def language(self) -> str:
        return language_of(words_in(" ".join([*self.quotes, *self._rows[:20]])))

    @cached_property
    def lent_words(self) -> str:
        """What a claim may use without a quote for it."""
        filters = (query.filters for query in self.queries)
        return "\n".join([self.question, *self.around, *filters, *self._rows])

    def has_as_written(self, written: str) -> bool:
        lent = self.question if self.is_answer else ""
        text = in_one_spelling("\n".join([self.text, lent, *self._rows]))
        # B12³ is B12 with a footnote, but 10³ is not 10.
        end = rf"(?![^\W_{RAISED}])" if re.search(r"[a-zA-Z]", written) else rf"(?![^\W_]|[{RAISED}^])"
        return bool(re.search(rf"(?<![^\W_])(?<!\^\(){re.escape(written)}{end}", text, re.IGNORECASE))

    @staticmethod
    def _cells(query: "CitedQuery") -> str:
        return "\n".join(str(value) for row in query.rows for value in row if value is not None)

    @cached_property
    def _rows(self) -> list[str]:
        return [f"{row.path}\n{row.text}" for query in self.queries for row in query.rests_on[:MOST_ROWS_READ]]

    @cached_property
    def _figures(self) -> list[Figures]:
        """The figures of each thing that is cited. Of a query, that is its filters and the text in its result."""
        texts = [*self.quotes, *(f"{cited.path.removesuffix('.md')}\n{cited.heading}" for cited in self.citations)]
        texts += [
            as_shown(value) for query in self.queries for row in query.rows for value in row if isinstance(value, str)
        ]
        found = [figures_in(text, self.language) for text in texts]
        filters = [
            re.sub(r"[=<>(),']", " ", BOUND.sub(" ", query.filters)) for query in self.queries if query.reads_tables
        ]
        return [*found, *map(figures_in, [*filters, self.question if self.is_answer else ""])]

    @cached_property
    def numbers(self) -> list[Number]:
        in_links = (
            figures_in(cited.quote.replace("[", " "), self.language) for cited in self.citations if "[[" in cited.quote
        )
        written = [number for each in (*self._figures, *in_links) for number in each.numbers]
        return written + [number for quote in self.quotes for number in numbers_meant(quote)]

    @cached_property
    def row_counts(self) -> set[int]:
        return {count for query in self.queries for count in (len(query.rows), len(query.rests_on)) if count > 1}

    @cached_property
    def bounds(self) -> set[Decimal]:
        """The limits in the queries' filters, which are no figures of the notes."""
        return {Decimal(each) for query in self.queries for each in BOUND.findall(query.filters)}

    @cached_property
    def counts(self) -> set[int]:
        listed = [len(re.split(r",\s*(?:and |or )?| and |\n\s*(?=[-*+\d])|;", quote.strip())) for quote in self.quotes]
        return {len(self.citations), len({cited.path for cited in self.citations}), *listed, sum(listed)} - {0}

    @cached_property
    def dates(self) -> list[NamedDay]:
        """The dates that are cited, with those that "yesterday" or "on Friday" meant on the day of a note."""
        days = [day for each in self._figures for day in each.days]
        days += [
            day
            for path in {row.path for query in self.queries for row in query.rests_on}
            for day in figures_in(path).days
        ]
        meant = [self.today] if self.today and self.is_answer else []
        for quote, written in zip(self.quotes, self.days, strict=False):
            meant += _days_meant(quote, written) if written else []
        return [*days, *(NamedDay("", day.year, day.month, day.day) for day in meant)]

    @cached_property
    def whole_days(self) -> list[date]:
        years, found = sorted({day.year for day in self.dates if day.year}), []
        for day in self.dates:
            for year in [day.year] if day.year else years:
                with suppress(ValueError):
                    found.append(date(year, day.month, day.day))
        return list(dict.fromkeys(found))

    def parts_of_dates(self, *, with_days: bool) -> set[Decimal]:
        years = {day.year for day in self.dates} | {each.value for each in self.numbers if 1900 <= each.value < 2100}
        return {Decimal(part) for part in (*years, *(day.day for day in self.dates if with_days)) if part}

    @cached_property
    def weekdays(self) -> set[str]:
        named = {name for each in self._figures for name in each.weekdays}
        return named | {WEEKDAYS[day.weekday()] for day in self.whole_days}

    @cached_property
    def times(self) -> list[frozenset[int]]:
        return [time.minutes for each in (*self._figures, *map(figures_in, self.around)) for time in each.times]


def lead_of(before: str) -> str:
    """Find, in the text before a quote, the label that opens its line, or else the head of its table or its list."""
    *above, line = before[-LONGEST_LEAD:].split("\n")
    if label := LABEL.match(line):
        return label[0]
    if line.startswith("|") or (not line and above and above[-1].startswith("|")):
        rows = list(takewhile(lambda each: each.startswith("|"), reversed(above)))
        return f"{rows[-1]}\n{line}" if rows else ""
    key = next(dropwhile(lambda each: each.lstrip().startswith("- "), reversed(above)), "")
    mark = line.rstrip('"[')
    return f"{key}\n{mark}" if KEY.fullmatch(key) and mark.strip() in ("", "-") else ""


def names_in(text: str) -> list[str]:
    """The words that have a capital inside a sentence."""
    return [word for word in re.findall(r"(?<=[\w,] )\w+", text) if word[0].isupper()]


def _days_meant(quote: str, written: date) -> list[date]:
    meant = [written, *(edge for when in times_in(quote, written) if when.is_relative for edge in when.periods[0])]
    named = figures_in(quote).weekdays + (["saturday", "sunday"] if "weekend" in quote.lower() else [])
    near = (written + timedelta(days=step) for step in range(-13, 14))
    return meant + [day for day in near if WEEKDAYS[day.weekday()] in named]
