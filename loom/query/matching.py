"""Decide `text MATCH 'tea OR coff* -"green tea"'`. Words match in any form, as they do in a search."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile

from loom.core.errors import UsageError
from loom.index.spelling import as_read, letters_of, without_accents
from loom.index.terms import BASE_FORMS, DEFAULT, analyzer, is_unspaced, words_in

TOKEN = re.compile(r'[()]|-(?=\S)|"[^"]*"\*?|[^\s()"]+')
MOST_TOKENS = 400
Test = Callable[[str], bool]  # of a text in lower case


def matcher(pattern: str, languages: Sequence[str]) -> Test:
    """Make the test for a pattern. Words side by side must all be there; AND, OR, NOT and brackets work as usual."""
    tokens = TOKEN.findall(pattern)[::-1]
    if len(tokens) > MOST_TOKENS:
        raise UsageError(f"A MATCH can have {MOST_TOKENS} words at most.")

    def alternatives() -> Test:
        tests = [together()]
        while tokens[-1:] == ["OR"]:
            tokens.pop()
            tests.append(together())
        return tests[0] if len(tests) == 1 else lambda text: any(test(text) for test in tests)

    def together() -> Test:
        tests = []
        while tokens and tokens[-1] not in ("OR", ")"):
            if (token := tokens.pop()) != "AND":
                tests.append(one(token))
        if not tests:
            raise UsageError(f"The MATCH {pattern[:80]!r} lacks a word.")
        return tests[0] if len(tests) == 1 else lambda text: all(test(text) for test in tests)

    def one(token: str) -> Test:
        if token in ("-", "NOT") and tokens:
            test = one(tokens.pop())
            return lambda text: not test(text)
        if token != "(":
            return _phrase(token, languages or [DEFAULT])
        test = alternatives()
        del tokens[-1:]
        return test

    found = alternatives()
    if tokens:
        raise UsageError(f"The MATCH {pattern[:80]!r} has a bracket too many.")
    return found


def _phrase(token: str, languages: Sequence[str]) -> Test:
    words = words_in(token)
    if not words or any(map(is_unspaced, words)):  # a sign, or a script with no spaces
        plain = token.strip('"*').lower()
        return lambda text: plain in text or (bool(words) and plain in as_read(text))
    part = _sure_part(without_accents(words[0]))
    if token.endswith("*"):
        start = f" {without_accents(' '.join(words))}"
        return lambda text: part in letters_of(text) and start in f" {_plain_words(text)}"
    if len(words) == 1 and len(words[0]) > 1 and token.isupper():  # an abbreviation has no stem: AIDS is not "aid"
        forms = {words[0], f"{words[0]}s"}
        return lambda text: part in letters_of(text) and not forms.isdisjoint(words_in(text))
    wanted = {name: f" {analyzer(name).phrase(words)} " for name in languages}
    # Most texts lack even the word's start, and are not worth stemming.
    may_have = re.compile("|".join(map(re.escape, _starts_of(max(words, key=len), languages)))).search

    def test(text: str) -> bool:
        if not may_have(letters_of(text)):
            return False
        return any(terms in f" {' '.join(analyzer(name).terms(text).split())} " for name, terms in wanted.items())

    return test


def _sure_part(word: str) -> str:
    """Give what a text must have if it has this word, or one that starts so. A number may be in groups."""
    return word[0] if word[0].isdecimal() else word


def _plain_words(text: str) -> str:
    return without_accents(" ".join(words_in(text)))


def _starts_of(word: str, languages: Sequence[str]) -> set[str]:
    """Give a start for each form of a word, such as "stud" for study and studies, or "go" and "wen" for go."""
    if word[0].isdecimal() and len(word) > 3:  # it may be in groups
        return {without_accents(word)[-3:]} if word.isdecimal() else {word[0]}
    starts = set()
    for name in languages:
        stem = analyzer(name).stem
        forms = [
            word,
            *(each for pair in BASE_FORMS.get(name, {}).items() if stem(pair[0]) == stem(word) for each in pair),
        ]
        for form in map(without_accents, forms):
            shared = sum(1 for _ in takewhile(bool, map(str.__eq__, form, stem(form))))
            starts.add(form[: shared - 1 if shared > 2 else 1] if shared else form)
    return starts
