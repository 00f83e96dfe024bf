"""Hold what a claim may rest on, and find the numbers, dates and names in a claim that this does not bear out."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

from loom.changes.citation import Citation
from loom.changes.figures import ORDINALS, Day, Figures, Number, figures_in
from loom.index.terms import FUNCTION_WORDS, analyzer, language_of, words_in
from loom.vault.amounts import CURRENCIES
from loom.vault.shown_text import as_shown
from loom.when import WEEKDAYS
from loom.when.dates import MONTH_NUMBERS, times_in

if TYPE_CHECKING:
    from loom.query.cited import CitedQuery

HEDGE = re.compile(r"(?:\b(?:about|around|roughly|approx\w*\.?|nearly|almost|etwa|rund|ca\.|environ)|[~≈])\s*\Z", re.I)
AVERAGE = re.compile(r"\b(?:averag\w+|mean of|durchschnitt\w*|moyenne|promedio)\b", re.IGNORECASE)
TOTAL = re.compile(r"\b(?:total\w*|in all|altogether|combined|sum of|adds? up|insgesamt|zusammen)\b", re.IGNORECASE)
DIFFERENCE = re.compile(
    r"\b(?:more|less|fewer|differ\w+|gain\w*|los[ts]\w*|drop\w*|rose|fell|up|down|[di][en]crease\w*|later|earlier|after"
    r"|before|apart|took|lasted|ago|left|remain\w*|\w+er than|mehr|weniger|später)\b",
    re.IGNORECASE,
)
COUNTABLE = ("", "day", "week", "month", "year")
NO_NAMES = frozenset([*FUNCTION_WORDS["english"], *CURRENCIES, *WEEKDAYS, *MONTH_NUMBERS, "pm", "loom", "ok"])
MOST_ROWS_READ = 2000


@dataclass
class Grounds:
    citations: Sequence[Citation]
    queries: Sequence["CitedQuery"] = ()
    question: str = ""  # it lends words and names
    around: Sequence[str] = ()  # for each citation, the text around it, which lends names
    days: Sequence[date | None] = ()  # for each citation, the day on which it was written
    today: date | None = None
    is_answer: bool = False  # it may then count and add up its quotes, and repeat the figures of the question

    @cached_property
    def quotes(self) -> list[str]:
        return [as_shown(cited.quote) for cited in self.citations]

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

    def unsupported_figures(self, claim: str, *, is_refereed: bool) -> list[str]:
        """List the claim's numbers, dates and times that nothing cited has, as they are written."""
        claim = as_shown(claim)
        said = figures_in(claim, language_of(words_in(claim), [self.language, *FUNCTION_WORDS]))
        wrong = [number.written for number in said.numbers if not self._has_number(number, claim, said, is_refereed)]
        wrong += [day.written for day in said.days if not self._has_day(day)]
        wrong += [name.title() for name in said.weekdays if name not in self._weekdays]
        wrong += [time.written for time in said.times if not any(time.minutes & each for each in self._times)]
        wrong += [code for code in said.codes if not self._has_code(code)]
        return list(dict.fromkeys([*wrong, *self._miscalculated(claim, said)]))

    def _has_number(self, number: Number, claim: str, said: Figures, is_refereed: bool) -> bool:
        if number.written.lower() == "one" and not number.unit:
            return True  # it is as often no number
        is_hedged = bool(HEDGE.search(claim[: number.start]))
        if any(_agree(number, each, is_hedged=is_hedged) for each in self._numbers):
            return True
        if any(_rounds_to(number, each, is_hedged=is_hedged) for each in self._computed(number, claim)):
            return True
        if not number.unit and number.value in self._parts_of_dates(with_days=bool(said.days)):
            return True
        # Two quotes may tell of one event, so a referee has to say whether a lower count is right.
        counts = range(max(self._counts) + 1) if is_refereed else self._counts
        return self.is_answer and number.unit in COUNTABLE and number.value in counts

    def _computed(self, number: Number, claim: str) -> Iterator[Decimal]:
        """Yield what code has worked out: the queries' results, and simple sums over the quotes."""
        yield from self._results
        quoted = self._quoted_like(number) if self.is_answer else []
        if len(quoted) > 1:
            yield from [] if AVERAGE.search(claim) and not TOTAL.search(claim) else [sum(quoted, Decimal())]
            yield from (
                [] if TOTAL.search(claim) and not AVERAGE.search(claim) else [sum(quoted, Decimal()) / len(quoted)]
            )
        if self.is_answer and DIFFERENCE.search(claim):
            yield from (abs(one - other) for one, other in combinations(quoted[:6], 2))
            if number.unit == "day":
                yield from (Decimal(abs((one - other).days)) for one, other in combinations(self._whole_days[:8], 2))

    def _quoted_like(self, number: Number) -> list[Decimal]:
        every = [each for quote in self.quotes for each in figures_in(quote, self.language).numbers]
        alike = [each for each in every if each.unit == number.unit and not each.written.isalpha()]
        return [each.value for each in alike or (every if len({each.unit for each in every}) == 1 else [])]

    def _miscalculated(self, claim: str, said: Figures) -> list[str]:
        """Refuse a total or an average that is only one of the figures that went into it."""
        cues = [cue for cue in (AVERAGE, TOTAL) if cue.search(claim) and not cue.search("\n".join(self.quotes))]
        if not (self.is_answer and cues and said.numbers):
            return []
        if not self.queries and len(self._quoted_like(said.numbers[0])) < 2:
            return []
        for number in said.numbers:
            is_hedged = bool(HEDGE.search(claim[: number.start]))
            is_count = AVERAGE not in cues and number.unit in COUNTABLE and number.value <= max(self._counts)
            if is_count or any(_rounds_to(number, each, is_hedged=is_hedged) for each in self._computed(number, claim)):
                return []
        return [number.written for number in said.numbers]

    def _has_day(self, said: Day) -> bool:
        years = {day.year for day in self._days} | set(map(int, self._parts_of_dates(with_days=False)))
        return any(
            said.month in (0, day.month)
            and said.day in (0, day.day)
            and (said.year in (0, day.year) or (not day.year and said.year in years))
            for day in self._days
        ) or self._stands_as_written(said.written)

    def _has_code(self, code: str) -> bool:
        if ordinal := re.fullmatch(r"(\d+)(?:st|nd|rd|th)", code):
            spelt = {value for word, value in ORDINALS.items() if word in self.text.lower()}
            if int(ordinal[1]) in spelt | self._parts_of_dates(with_days=True):
                return True
        return self._stands_as_written(code)

    def _stands_as_written(self, written: str) -> bool:
        lent = self.question if self.is_answer else ""
        return bool(
            re.search(
                rf"(?<![^\W_]){re.escape(written)}(?![^\W_])", f"{self.text}\n{lent}\n{chr(10).join(self._rows)}", re.I
            )
        )

    def unknown_names(self, claim: str) -> list[str]:
        if language_of(words_in(claim)) == "german":  # where every noun has a capital
            return []
        names = [
            name for name in names_in(as_shown(claim)) if not re.search(r"\d", name) and name.lower() not in NO_NAMES
        ]
        terms = analyzer(self.language).terms
        known = set(terms(f"{self.text}\n{self.lent_words}".replace("_", " ")).split()) if names else set()
        return [name for name in names if not known.issuperset(terms(name).split())]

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
        filters = [re.sub(r"[=<>(),']", " ", query.filters) for query in self.queries if query.reads_tables]
        return [*found, *map(figures_in, [*filters, self.question if self.is_answer else ""])]

    @cached_property
    def _numbers(self) -> list[Number]:
        in_links = (
            figures_in(cited.quote.replace("[", " "), self.language) for cited in self.citations if "[[" in cited.quote
        )
        return [number for each in (*self._figures, *in_links) for number in each.numbers]

    @cached_property
    def _results(self) -> list[Decimal]:
        cells = (value for query in self.queries for row in query.rows for value in row)
        counts = (count for query in self.queries for count in (len(query.rows), len(query.rests_on)) if count > 1)
        return [*(Decimal(str(value)) for value in cells if isinstance(value, int | float)), *map(Decimal, counts)]

    @cached_property
    def _counts(self) -> set[int]:
        listed = [len(re.split(r",\s*(?:and |or )?| and |\n\s*(?=[-*+\d])|;", quote.strip())) for quote in self.quotes]
        return {len(self.citations), len({cited.path for cited in self.citations}), *listed, sum(listed)}

    @cached_property
    def _days(self) -> list[Day]:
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
        return [*days, *(Day("", day.year, day.month, day.day) for day in meant)]

    @cached_property
    def _whole_days(self) -> list[date]:
        years, found = sorted({day.year for day in self._days if day.year}), []
        for day in self._days:
            for year in [day.year] if day.year else years:
                with suppress(ValueError):
                    found.append(date(year, day.month, day.day))
        return list(dict.fromkeys(found))

    def _parts_of_dates(self, *, with_days: bool) -> set[Decimal]:
        years = {day.year for day in self._days} | {each.value for each in self._numbers if 1900 <= each.value < 2100}
        return {Decimal(part) for part in (*years, *(day.day for day in self._days if with_days)) if part}

    @cached_property
    def _weekdays(self) -> set[str]:
        named = {name for each in self._figures for name in each.weekdays}
        return named | {WEEKDAYS[day.weekday()] for day in self._whole_days}

    @cached_property
    def _times(self) -> list[frozenset[int]]:
        return [time.minutes for each in (*self._figures, *map(figures_in, self.around)) for time in each.times]


def names_in(text: str) -> list[str]:
    """The words that have a capital inside a sentence."""
    return [word for word in re.findall(r"(?<=[\w,] )\w+", text) if word[0].isupper()]


def _days_meant(quote: str, written: date) -> list[date]:
    meant = [written, *(edge for when in times_in(quote, written) if when.is_relative for edge in when.periods[0])]
    named = figures_in(quote).weekdays + (["saturday", "sunday"] if "weekend" in quote.lower() else [])
    near = (written + timedelta(days=step) for step in range(-13, 14))
    return meant + [day for day in near if WEEKDAYS[day.weekday()] in named]


def _agree(said: Number, cited: Number, *, is_hedged: bool) -> bool:
    if said.unit and cited.unit and said.unit != cited.unit:
        return False
    value = abs(cited.value) if said.is_money and said.value > 0 else cited.value  # a ledger has spending as negative
    return said.value == value or (is_hedged and _rounds_to(said, value, is_hedged=True))


def _rounds_to(said: Number, exact: Decimal, *, is_hedged: bool) -> bool:
    """Whether a figure is a fair rounding of another. A whole number for 7.5 is none, unless it says "about"."""
    exact = abs(exact) if said.value > 0 else exact
    error, places = abs(said.value - exact), -int(said.value.as_tuple().exponent)
    if is_hedged and error <= abs(exact) * Decimal("0.03"):
        return True
    is_rounded = abs(exact) < 10**20 and places < 8 and exact.quantize(said.value, ROUND_HALF_UP) == said.value
    return not error or (is_rounded and (places > 0 or is_hedged or said.unit == "%" or error <= abs(exact) / 50))
