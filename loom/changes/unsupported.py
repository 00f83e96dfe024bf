"""Find the numbers, dates and names in a claim that its grounds do not bear out."""

import re
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal
from itertools import combinations

from loom.changes.figures import ORDINALS, Figures, NamedDay, Number, figures_in, in_one_spelling
from loom.changes.grounds import Grounds, names_in
from loom.changes.results import COUNTABLE, MAY_AVERAGE, columns_of, figures_of, may_have_unit, rows_named
from loom.index.terms import FUNCTION_WORDS, analyzer, language_of, words_in
from loom.vault.amounts import CURRENCIES
from loom.vault.shown_text import as_shown
from loom.when import WEEKDAYS
from loom.when.dates import MONTH_NUMBERS

HEDGE = re.compile(r"(?:\b(?:about|around|roughly|approx\w*\.?|nearly|almost|etwa|rund|ca\.|environ)|[~≈])\s*\Z", re.I)
AVERAGE = re.compile(r"\b(?:averag\w+|mean of|durchschnitt\w*|moyenne|promedio)\b", re.IGNORECASE)
TOTAL = re.compile(r"\b(?:total\w*|in all|altogether|combined|sum of|adds? up|insgesamt|zusammen)\b", re.IGNORECASE)
DIFFERENCE = re.compile(
    r"\b(?:more|less|fewer|differ\w+|gain\w*|los[ts]\w*|drop\w*|rose|fell|up|down|[di][en]crease\w*|later|earlier|after"
    r"|before|apart|took|lasted|ago|left|remain\w*|\w+er than|mehr|weniger|später)\b",
    re.IGNORECASE,
)
LIMIT = re.compile(
    r"[<>≤≥+]|\b(?:over|under|above|below|than|least|most|up to|or (?:more|less|\w+er)|between|exceed\w*|from"
    r"|über|unter|mindestens|als|plus|moins)\b",
    re.IGNORECASE,
)
NONE = re.compile(r"\b(?:no(?= \w)|none|never|nothing|keine?n?|aucune?)\b", re.IGNORECASE)
DENIED = re.compile(r"(?:\bnot|n['’]t|\bnever)(?: (?!over|under|above|below|exceed|reach)\w+)? \Z", re.IGNORECASE)
RATE = re.compile(r"(?:\bper |/ ?|(?<=\d )an? )(hour|day|week|month|year)\b", re.IGNORECASE)
IN_DIGITS = r"\d+(?:[.,:]\d+)*"
BESIDE_A_FIGURE = (
    re.compile(rf"\b(?P<word>[^\W\d]+)[ :=$€£]+(?P<figure>{IN_DIGITS})"),
    re.compile(rf"(?<![\d.,:])(?P<figure>{IN_DIGITS}) (?P<word>[^\W\d]+)"),
)
NO_NAMES = frozenset([*FUNCTION_WORDS["english"], *CURRENCIES, *WEEKDAYS, *MONTH_NUMBERS, "pm", "loom", "ok"])


def unsupported_figures(claim: str, grounds: Grounds, *, is_refereed: bool) -> list[str]:
    """List the claim's numbers, dates and times that nothing cited has, as they are written."""
    claim = in_one_spelling(as_shown(claim))
    said = figures_in(claim, language_of(words_in(claim), [grounds.language, *FUNCTION_WORDS]))
    wrong = [each.written for each in said.numbers if not _has_number(grounds, each, claim, said, is_refereed)]
    wrong += [day.written for day in said.days if not _has_day(grounds, day)]
    wrong += [name.title() for name in said.weekdays if name not in grounds.weekdays]
    wrong += [time.written for time in said.times if not any(time.minutes & each for each in grounds.times)]
    wrong += [code for code in said.codes if not _has_code(grounds, code)]
    wrong += _of_another_row(grounds, claim, said)
    if not is_refereed:  # code can only guess at these
        wrong += [*_denied_results(grounds, claim, said), *_changed_rates(grounds, claim), *_exchanged(grounds, claim)]
    return list(dict.fromkeys([*wrong, *_miscalculated(grounds, claim, said)]))


def unknown_names(claim: str, grounds: Grounds) -> list[str]:
    if language_of(words_in(claim)) == "german":  # where every noun has a capital
        return []
    names = [name for name in names_in(as_shown(claim)) if not re.search(r"\d", name) and name.lower() not in NO_NAMES]
    if not names:
        return []
    cited, terms = f"{grounds.text}\n{grounds.lent_words}".replace("_", " "), analyzer(grounds.language).terms
    known = set(terms(cited).split())
    unknown = (name for name in names if not known.issuperset(terms(name).split()))
    return [name for name in unknown if not _is_shortened(name, grounds.text)]


def unknown_first_word(sentence: str, grounds: Grounds) -> str:
    """Give a sentence's first word if nothing cited has it. Its capital does not show whether it is a name."""
    return "".join(unknown_names(" ".join(["so", *re.findall(r"[^\W_]+", sentence)[:1]]), grounds))


def has_rival_figure(claim: str, quoted: str) -> bool:
    """Tell whether a claim has a time or an amount, and the quotes another of its kind."""
    said, given = figures_in(claim), figures_in(quoted)
    return any(not one.minutes & other.minutes for one in said.times for other in given.times) or any(
        one.unit and one.unit == other.unit and one.value != other.value
        for one in said.numbers
        for other in given.numbers
    )


def has_worked_out_figure(claim: str, grounds: Grounds) -> bool:
    """Tell whether a claim has a number that is not written in its grounds, such as a sum or a count of them."""
    numbers = (each for each in figures_in(claim).numbers if each.value != 1 or each.unit)
    written = {abs(each.value) for each in grounds.numbers} | grounds.parts_of_dates(with_days=True)
    return any(abs(each.value) not in written for each in numbers)


def _is_shortened(name: str, cited: str) -> bool:
    """Tell whether a name is the initials of cited words, as LLMs is of "Large Language Models"."""
    letters = name.removesuffix("s")
    initials = r"\w+[ -](?:(?:of|and|the|for) )*".join(map(re.escape, letters))
    return len(letters) > 2 and letters.isupper() and bool(re.search(rf"\b{initials}\w", cited))


def _has_number(grounds: Grounds, number: Number, claim: str, said: Figures, is_refereed: bool) -> bool:
    is_contradicted = not is_refereed and _is_counted_already(grounds, number)
    if number.written.lower() == "one" and not number.unit and not is_contradicted:
        return True  # it is as often no number
    is_hedged = bool(HEDGE.search(claim[: number.start]))
    if any(_agree(number, each, is_hedged=is_hedged) for each in grounds.numbers):
        return True
    if any(_rounds_to(number, each, is_hedged=is_hedged) for each in _computed(grounds, number, claim)):
        return True
    if number.unit in COUNTABLE and number.value in grounds.row_counts:
        return True
    if number.value in grounds.bounds and (is_refereed or len(said.numbers) > 1 or LIMIT.search(claim)):
        return True
    if not number.unit and number.value in grounds.parts_of_dates(with_days=bool(said.days)):
        return True
    # Two quotes may tell of one event, and a claim may count what it lists, so only a referee can tell.
    most = max([*grounds.counts, len(re.split(r"[,;]| and ", claim))])
    is_count = number.unit in COUNTABLE and number.value in (range(most + 1) if is_refereed else grounds.counts)
    return (grounds.is_answer or is_refereed) and is_count and not is_contradicted


def _is_counted_already(grounds: Grounds, number: Number) -> bool:
    """Tell whether the grounds have their own count of what a number counts."""
    return bool(number.noun) and (_is_a_count(grounds) or any(each.noun == number.noun for each in grounds.numbers))


def _is_a_count(grounds: Grounds) -> bool:
    """Tell whether the grounds are one query that gives one count."""
    if grounds.citations or len(grounds.queries) != 1:
        return False
    (query,) = grounds.queries
    return bool(re.match(r"\s*SELECT\s+count\b", query.sql, re.IGNORECASE)) and [*map(len, query.rows)] == [1]


def _denied_results(grounds: Grounds, claim: str, said: Figures) -> list[str]:
    """Refuse "none" for a count that is not zero, and "did not spend $12" for a sum that is."""
    sole = [each for query in grounds.queries if len(query.rows) == 1 for each in figures_of(query.rows)]
    if denied := [each.written for each in said.numbers if each.value in sole and DENIED.search(claim[: each.start])]:
        return [] if grounds.citations else [f"not {each}" for each in denied]
    is_denied = not said.numbers and _is_a_count(grounds) and any(figures_of(grounds.queries[0].rows))
    return NONE.findall(claim) if is_denied else []


def _changed_rates(grounds: Grounds, claim: str) -> list[str]:
    """Refuse "per week" for what the quotes give only per month."""
    quoted = {each.lower() for quote in grounds.quotes for each in RATE.findall(quote)}
    if not quoted or grounds.queries:
        return []
    cited = " ".join(grounds.quotes).lower().replace("daily", "day").replace("annual", "year")
    return [found[0] for found in RATE.finditer(claim) if found[1].lower() not in cited]


def _exchanged(grounds: Grounds, claim: str) -> Iterator[str]:
    """Refuse two figures that have changed places, as in "from 80 to 85" for "from 85 to 80"."""

    def pairs_in(text: str, pattern: re.Pattern[str]) -> set[tuple[str, str]]:
        return {(found["word"], found["figure"]) for found in pattern.finditer(text.lower())}

    for pattern in BESIDE_A_FIGURE:
        said = pairs_in(claim, pattern)
        given = pairs_in("\n".join(grounds.quotes), pattern) if len(said) > 1 else said
        for (word, figure), (other_word, other) in combinations(sorted(said - given), 2):
            if {(word, other), (other_word, figure)} <= given:
                yield from (figure, other)


def _of_another_row(grounds: Grounds, claim: str, said: Figures) -> list[str]:
    """Refuse a claim that names rows of a result, and gives them only the figures of other rows."""
    if grounds.citations or len(grounds.queries) != 1 or TOTAL.search(claim) or AVERAGE.search(claim):
        return []
    (query,) = grounds.queries
    own, every = figures_of(rows_named(query, claim, said.days)), figures_of(query.rows)
    numbers = [each for each in said.numbers if each.written.lower() != "one" and each.value not in grounds.bounds]
    if not own or any(_rounds_to(number, each, is_hedged=True) for number in numbers for each in own):
        return []
    stated = (number for number in numbers if number.is_money or number.value not in grounds.row_counts)
    return [number.written for number in stated if any(_rounds_to(number, each, is_hedged=False) for each in every)]


def _computed(grounds: Grounds, number: Number, claim: str, *, as_average: bool = False) -> Iterator[Decimal]:
    """Yield what code has worked out: the queries' results, and simple sums over the quotes."""
    quoted = _quoted_like(grounds, number) if grounds.is_answer else []
    is_average, is_total = bool(AVERAGE.search(claim)), bool(TOTAL.search(claim))
    for query in (each for each in grounds.queries if may_have_unit(each, number)):
        if not as_average or len(query.rows) == 1 or MAY_AVERAGE.search(query.sql):
            yield from figures_of(query.rows)
        for column in columns_of(query) if len(query.units) < 2 else ():
            yield from [sum(column, Decimal())] if is_total else []
            yield from [sum(column, Decimal()) / len(column)] if is_average else []
    if len(quoted) > 1 and (is_total or not is_average):
        yield sum(quoted, Decimal())
    if len(quoted) > 1 and (is_average or not is_total):
        yield sum(quoted, Decimal()) / len(quoted)
    if grounds.is_answer and DIFFERENCE.search(claim):
        yield from (abs(one - other) for one, other in combinations(quoted[:6], 2))
        if number.unit == "day":
            yield from (Decimal(abs((one - other).days)) for one, other in combinations(grounds.whole_days[:8], 2))


def _quoted_like(grounds: Grounds, number: Number) -> list[Decimal]:
    every = [each for quote in grounds.quotes for each in figures_in(quote, grounds.language).numbers]
    alike = [each for each in every if each.unit == number.unit and not each.written.isalpha()]
    return [each.value for each in alike or (every if len({each.unit for each in every}) == 1 else [])]


def _miscalculated(grounds: Grounds, claim: str, said: Figures) -> list[str]:
    """Refuse a total or an average that is only one of the figures that went into it."""
    cues = [cue for cue in (AVERAGE, TOTAL) if cue.search(claim) and not cue.search("\n".join(grounds.quotes))]
    if not (grounds.is_answer and cues and said.numbers):
        return []
    if not grounds.queries and len(_quoted_like(grounds, said.numbers[0])) < 2:
        return []
    for number in said.numbers:
        is_hedged = bool(HEDGE.search(claim[: number.start]))
        counts = {*range(max(grounds.counts, default=0) + 1), *grounds.row_counts}
        is_count = AVERAGE not in cues and number.unit in COUNTABLE and number.value in counts
        computed = _computed(grounds, number, claim, as_average=AVERAGE in cues)
        if is_count or any(_rounds_to(number, each, is_hedged=is_hedged) for each in computed):
            return []
    return [number.written for number in said.numbers]


def _has_day(grounds: Grounds, said: NamedDay) -> bool:
    years = {day.year for day in grounds.dates} | set(map(int, grounds.parts_of_dates(with_days=False)))
    return any(
        said.month in (0, day.month)
        and said.day in (0, day.day)
        and (said.year in (0, day.year) or (not day.year and said.year in years))
        for day in grounds.dates
    ) or grounds.has_as_written(said.written)


def _has_code(grounds: Grounds, code: str) -> bool:
    if ordinal := re.fullmatch(r"(\d+)(?:st|nd|rd|th)", code):
        spelt = {value for word, value in ORDINALS.items() if word in grounds.text.lower()}
        if int(ordinal[1]) in spelt | grounds.parts_of_dates(with_days=True):
            return True
    return grounds.has_as_written(code)


def _agree(said: Number, cited: Number, *, is_hedged: bool) -> bool:
    if said.unit and cited.unit and said.unit != cited.unit:
        return False
    if any(one.noun == "pound" and other.unit not in ("", "£", "lb") for one, other in ((said, cited), (cited, said))):
        return False
    value = abs(cited.value) if said.is_money and said.value > 0 else cited.value  # a ledger has spending as negative
    return said.value == value or (is_hedged and _rounds_to(said, value, is_hedged=True))


def _rounds_to(said: Number, exact: Decimal, *, is_hedged: bool) -> bool:
    """Whether a figure is a fair rounding of another. A whole number for 7.5 is none, unless it says "about"."""
    exact = abs(exact) if said.value > 0 else exact
    error, places = abs(said.value - exact), -int(said.value.as_tuple().exponent)
    if is_hedged and error <= abs(exact) * Decimal("0.03"):
        return True
    is_rounded = abs(exact) < 10**20 and -20 < places < 8 and exact.quantize(said.value, ROUND_HALF_UP) == said.value
    return not error or (is_rounded and (places > 0 or is_hedged or said.unit == "%" or error <= abs(exact) / 50))
