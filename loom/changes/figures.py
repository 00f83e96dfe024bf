"""Read the numbers, dates and times of a text by what they mean, so that 12,500 is 12500 and Jan is January."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from loom.index.terms import DEFAULT, language_of, words_in
from loom.vault import markdown
from loom.vault.amounts import Amount, amounts_in
from loom.vault.superscripts import LOWERED, RAISED, with_level_formulas, with_plain_scripts
from loom.vault.units import unit_of
from loom.when import COUNTS, MONTHS, WEEKDAYS
from loom.when.dates import MONTH_NUMBERS, dates_in

_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
TENS = {word: 10 * at for at, word in enumerate(_TENS.split(), 2)}
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
ORDINALS = {word: at for at, word in enumerate(_ORDINALS.split(), 1)}
POWERS = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
# German and French, without those that are other words too, such as elf, sept and neuf.
_FOREIGN = "zwei deux, drei trois, vier quatre, fünf cinq, sechs, sieben, acht huit, neun, zehn dix, onze, zwölf douze"
FOREIGN = {word: at for at, words in enumerate(_FOREIGN.split(","), 2) for word in words.split()}
SPELT_NUMBERS = {**COUNTS, **TENS, **POWERS, **FOREIGN}
_WORD = f"(?:{'|'.join(sorted(SPELT_NUMBERS, key=len, reverse=True))})"
SPELT = re.compile(rf"(?<![\d.] )\b{_WORD}(?:(?:[ -]|(?<=hundred) and ){_WORD})*\b|\btwice\b", re.IGNORECASE)
TIME = re.compile(
    r"(?<![\d.,:])(?P<hour>[012]?\d)(?:(?::(?P<minute>[0-5]\d)(?::[0-5]\d)?|\.(?P<dotted>[0-5]\d)"
    r"(?= ?(?:[ap]\.?m\b|uhr)))(?![\d:])|(?= ?(?:[ap]\.?m\b|uhr|o['’]clock)))(?: ?(?P<half>[ap])\.?m\b)?",
    re.IGNORECASE,
)
# What is left with a digit in it: a code, a version, a telephone number, an ordinal.
CODE = re.compile(rf"[^\W_]*\d[^\W_]*(?:[-./:][^\W_]*\d[^\W_]*)*(?:[{RAISED}{LOWERED}]+|\^\([^()\n]{{1,24}}\))?")
POWER_AS_FORMULA = re.compile(rf"\$((?:[\d.,]+ ?\\(?:times|cdot) ?)?10[{RAISED}]+)\$")
WORDS_FOR_TWO = re.compile(r"\b(?:both|doubl\w+|pair|couple|twins?)\b", re.IGNORECASE)
SPANS = {"decade": (10, "year"), "centur": (100, "year"), "fortnight": (2, "week")}
SPAN = re.compile(rf"\b(\d+|{_WORD}|a|last|past|next)[ -]({'|'.join(SPANS)})(?:y|ies|s)?\b", re.IGNORECASE)


class Number(NamedTuple):
    written: str
    value: Decimal
    unit: str  # a currency or a measure in one spelling, or empty for anything else
    is_money: bool = False
    start: int = 0
    noun: str = ""  # the word after it, with no plural s


class NamedDay(NamedTuple):
    """A date, or a part of one. What it leaves out is 0."""

    written: str
    year: int = 0
    month: int = 0
    day: int = 0


class Time(NamedTuple):
    written: str
    minutes: frozenset[int]  # of the day; two if it may be morning or afternoon


class Figures(NamedTuple):
    numbers: list[Number]
    days: list[NamedDay]
    weekdays: list[str]
    times: list[Time]
    codes: list[str]


def in_one_spelling(text: str) -> str:
    """Spell 10<sup>5</sup>, 10^5 and $10^{5}$ as 10⁵, and H<sub>2</sub>O as H2O."""
    return POWER_AS_FORMULA.sub(r"\1", with_level_formulas(with_plain_scripts(text)))


def figures_in(text: str, language: str = "") -> Figures:
    """Read a text's figures. Their offsets are those of the text `in_one_spelling`."""
    text = in_one_spelling(text)
    language = language or language_of(words_in(text))
    times = list(TIME.finditer(text))
    text = markdown.blanked(text, [each.span() for each in times])
    lower = "".join(char.lower()[0] for char in text)
    amounts = list(amounts_in(text, decimal_comma=language != DEFAULT))
    money = [(each.start, each.end) for each in amounts if each.currency]
    dated = [each for each in dates_in(markdown.blanked(lower, money), None) if not _is_a_verb(text, *each[:2])]
    days = [NamedDay(text[each.start : each.end], *each[2:]) for each in dated]
    numbers = [_number_of(text[each.start : each.end], each) for each in amounts]
    rest = markdown.blanked(text, [each[:2] for each in dated])
    days += _months_in(rest)
    numbers += _spelt_in(rest)
    codes = CODE.findall(markdown.blanked(rest, [each[:2] for each in amounts]))
    weekdays = [day for day in WEEKDAYS if re.search(rf"(?i:\b{day}s?\b)|\b{day[:3].title()}\b(?=[.,]| \d)", text)]
    return Figures(numbers, days, weekdays, [*map(_time_of, times)], codes)


def numbers_meant(text: str) -> Iterator[Number]:
    """Yield the numbers that a text gives without naming them: "both" is 2, and "five decades" is 50 years."""
    yield from (Number(found[0], Decimal(2), "times") for found in WORDS_FOR_TWO.finditer(text))
    for found in SPAN.finditer(text):
        count, (length, unit) = found[1].lower(), SPANS[found[2].lower()]
        yield Number(found[0], Decimal(count if count.isdecimal() else SPELT_NUMBERS.get(count, 1)) * length, unit)


def _number_of(written: str, amount: Amount) -> Number:
    noun = amount.unit.lower().removesuffix("s")
    return Number(written, amount.number, unit_of(amount.unit), bool(amount.currency), amount.start, noun)


def _is_a_verb(text: str, start: int, end: int) -> bool:
    return bool(re.fullmatch(r"\d\d? may", text[start:end]))


def _months_in(text: str) -> Iterator[NamedDay]:
    """Yield the months that are named with no day or year. May and March count only inside a sentence."""
    for found in re.finditer(r"[^\W\d_]{3,}", text):
        word = found[0].lower()
        is_plain_word = word in ("may", "march") and (found[0].islower() or not text[: found.start()].strip())
        if word in MONTH_NUMBERS and not is_plain_word and (word in MONTHS or found[0].istitle()):
            yield NamedDay(found[0], month=MONTH_NUMBERS[word])


def _spelt_in(text: str) -> Iterator[Number]:
    for found in SPELT.finditer(text):
        total = group = 0
        for word in re.findall(r"\w+", found[0].lower()):
            if word in POWERS:
                group = max(group, 1) * POWERS[word]
                total, group = (total + group, 0) if POWERS[word] >= 1000 else (total, group)
            else:
                group += 2 if word == "twice" else SPELT_NUMBERS.get(word, 0)
        in_digits = f"{total + group}{text[found.end() : found.end() + 30].replace('-', ' ', 1)}"
        for amount in islice(amounts_in(in_digits), 1):
            yield _number_of(found[0], amount._replace(start=found.start(), number=Decimal(total + group)))


def _time_of(found: re.Match[str]) -> Time:
    hour, minute = int(found["hour"]), int(found["minute"] or found["dotted"] or 0)
    if found["half"]:
        hours = {hour % 12 + (12 if found["half"].lower() == "p" else 0)}
    else:
        hours = {hour, hour + 12} if 0 < hour < 12 and not found["hour"].startswith("0") else {hour}
    return Time(found[0], frozenset(each * 60 + minute for each in hours))
