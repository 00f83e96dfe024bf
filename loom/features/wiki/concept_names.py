"""Tell whether two names mean one concept."""

import re

from loom.index.terms import analyzer, language_of_text, without_accents
from loom.vault.names import fold

ARTICLES = ("the", "a", "an")


def is_inflected(name: str, other: str) -> bool:
    """Whether they differ at most as a plural does. A stemmer would join Universe and University, or C and C++."""
    words, others = _words(name), _words(other)
    return bool(words) and len(words) == len(others) and all(map(_differ_in_ending, words, others))


def same_name(name: str, other: str) -> bool:
    terms = analyzer(language_of_text(f"{name} {other}")).terms
    return is_inflected(name, other) and terms(name).split() == terms(other).split()


def is_named_in(text: str, name: str) -> bool:
    words, length = _words(text), len(_words(name))
    return any(same_name(name, " ".join(words[at : at + length])) for at in _starts(words, name))


def _starts(words: list[str], name: str) -> list[int]:
    return [at for first in _words(name)[:1] for at, word in enumerate(words) if _differ_in_ending(first, word)]


def _words(name: str) -> list[str]:
    words = re.findall(r"[^\W_]+[+#]*", without_accents(fold(name)))
    return words[1:] if len(words) > 1 and words[0] in ARTICLES else words


def _differ_in_ending(word: str, other: str) -> bool:
    short, long = sorted((word, other), key=len)
    ending = long[len(short) :]
    is_longer = long.startswith(short) and len(ending) <= 2 and ending.isalpha()
    return short == long or is_longer or long == f"{short.removesuffix('y')}ies"
