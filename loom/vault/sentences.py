"""Split text into sentences.

Some ends are in doubt: a full stop or a line break before a small letter, and a stop after "etc." or "p.m.". They
count, since people type quickly, unless the caller is `cautious` because half a sentence could say the opposite.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

BREAK = re.compile(r"[.!?…؟।][\"'”’)]*(?:<sup>[^<>\n]{1,24}</sup>|\[\^[^\s\[\]]+\])*\s+|[。！？]\s*|\n\s*")
# An initial, a title, a Latin abbreviation, or the number of a list item, also within a line.
NEVER_LAST = re.compile(
    r"(?:\b(?:[^\W\d]|(?i:mrs?|ms|dr|prof|st|vs|cf|approx)|et al|ca|eg|ie)|^[ \t]*\d{1,3}|: 1|(?:;|\w{4}\.) \d\d?)\.\Z",
    re.MULTILINE,
)
SOMETIMES_LAST = re.compile(r"\b(?:etc|No)\.\Z")
CLOCK_TIME = re.compile(r"(?<![^\W\d])[ap]\.m\.\Z", re.IGNORECASE)
NUMBER_SIGN = re.compile(r"\bno\.\Z", re.IGNORECASE)
# A stop inside an amount or a date: Rs. 500, 3 Mio. €, am 3. März, 14.03. Rewe.
CURRENCY_FIRST = re.compile(r"(?<!\d )\b(?:Rs|Fr|kr)\.\Z")
SCALE = re.compile(r"\b(?:Mio|Mrd|Tsd)\.\Z")
DAY = re.compile(r"(?<![\w.,$€£])\d\d?\.\Z")
GERMAN_MONTH = re.compile(r"(?:Januar|Februar|März|Mai|Ju[nl]i|Oktober|Dezember)\b")
DAY_AFTER_ARTICLE = re.compile(r"\b(?i:am|vom|bis|zum|den|dem|der) \d\d?\.\Z")
DAY_AND_MONTH = re.compile(r"(?:^|\b(?i:am|vom|bis|zum|den) )\d\d?\.\d\d?\.\Z", re.MULTILINE)
SHARED_MONTH = re.compile(r"(?:April|August|September|November)\b")
LONGEST_ABBREVIATION = 12


def sentences(text: str, *, cautious: bool = False) -> Iterator[str]:
    return (text[start:end] for start, end in sentence_spans(text, cautious=cautious))


def sentence_spans(
    text: str, start: int = 0, end: int | None = None, *, cautious: bool = False
) -> Iterator[tuple[int, int]]:
    """Where each sentence between two offsets is, without the space around it."""
    end = len(text) if end is None else end
    ends = [found.end() for found in BREAK.finditer(text, start, end) if _ends_sentence(text, found, cautious)]
    for first, last in pairwise([start, *ends, end]):
        if words := text[first:last].rstrip():
            yield first + len(words) - len(words.lstrip()), first + len(words)


def unwrapped_spans(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Where each sentence of one paragraph is. Its line breaks end none."""
    return [(start + first, start + last) for first, last in sentence_spans(text[start:end].replace("\n", " "))]


def has_closing_mark(sentence: str) -> bool:
    return bool(BREAK.search(f"{sentence[-2:]} "))


def _is_inside_figure(text: str, at: int, follows: Callable[[re.Pattern[str]], bool]) -> bool:
    if text[at : at + 1].isdecimal():
        return follows(CURRENCY_FIRST)
    if text.startswith(("€", "Euro", "EUR"), at):
        return follows(SCALE)
    if GERMAN_MONTH.match(text, at):
        return follows(DAY)
    return follows(DAY_AND_MONTH) or bool(SHARED_MONTH.match(text, at) and follows(DAY_AFTER_ARTICLE))


def _ends_sentence(text: str, found: re.Match[str], cautious: bool) -> bool:
    line_breaks = found[0].count("\n")
    if found[0][0] not in ".…\n" or line_breaks > 1 or (line_breaks and not cautious):
        return True

    def follows(pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(text, max(0, found.start() - LONGEST_ABBREVIATION), found.start() + 1))

    following = text[found.end() : found.end() + 1]
    if _is_inside_figure(text, found.end(), follows):
        return False
    if cautious and (following.islower() or follows(SOMETIMES_LAST)):
        return False
    if not cautious and follows(CLOCK_TIME):
        return following.isupper()
    return not (follows(NEVER_LAST) or (following.isdecimal() and follows(NUMBER_SIGN)))
