"""Read what someone typed as a search. Any text is a valid query: syntax that is malformed is just words."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from typing import NamedTuple

from loom.core.errors import UsageError
from loom.index.terms import (
    DEFAULT,
    FUNCTION_WORDS,
    analyzer,
    is_unspaced,
    language_of,
    pairs,
    spaced_numbers,
    ungrouped,
    words_in,
)
from loom.vault.names import fold
from loom.when.dates import time_named

MAX_QUERY_LENGTH = 10_000
MAX_WORDS = 64
MAX_FILTERS = 32
SENTENCE_WORDS = 6
LONGEST_DATE = 40
OPERATOR = (
    r"(?<![^\s(])(?P<minus>-)?(?:"
    r'(?P<kind>(?i:tag|path|file|date)):(?:["“](?P<quoted>[^"“”]+)["”]|(?P<plain>[^\s"“”]+))'
    r"|\[(?P<key>[^\[\]:\n]+)(?::(?P<value>(?:[^\[\]\n]|\[\[[^\[\]\n]+\]\])+))?\](?![(\[\]])"
    r'|["“„](?P<phrase>[^"“”„]+)["”“])'
)


class Filter(NamedTuple):
    kind: str  # tag, path, file, date, property or phrase
    value: str
    key: str = ""  # of a property
    negated: bool = False


class Query(NamedTuple):
    text: str  # the words, phrases included
    filters: list[Filter]

    def wanted(self, kind: str) -> list[Filter]:
        return [each for each in self.filters if each.kind == kind and not each.negated]


def as_listing(typed: str, today: date) -> str | None:
    """If a query asks for whole days and has no words, give it with its days as a `date:` filter."""
    query = parse_query(typed, lambda key: True)
    if query.wanted("date"):
        return None if words_in(query.text) else typed
    text = query.text.strip(" ?")
    when = time_named(text, today) if 0 < len(text) < LONGEST_DATE and '"' not in text else None
    if when and when.periods[0].days == 1 and not text.isdecimal():  # 20250607 may be an order's number
        return " ".join([f'date:"{text}"', *(found[0] for found in re.finditer(OPERATOR, typed))])
    return None


def parse_query(typed: str, is_property: Callable[[str], bool]) -> Query:
    require_short(typed)
    typed = typed.encode(errors="replace").decode()  # a shell can pass bytes that are not text
    if not any(mark in typed for mark in ':["“„'):
        return Query(typed, [])
    filters: list[Filter] = []
    # In a sentence, quotes mark a title or a saying, and the answer may well be in a note that lacks it.
    is_sentence = typed.rstrip().endswith(("?", "？")) or len(re.sub(OPERATOR, " ", typed).split()) >= SENTENCE_WORDS

    def take(found: re.Match[str]) -> str:
        wanted = _filter(found)
        is_words = (
            len(filters) >= MAX_FILTERS
            or (wanted.kind == "phrase" and not wanted.negated and is_sentence)
            or (wanted.kind == "property" and not wanted.value and not is_property(wanted.key))
            or (wanted.kind == "date" and not time_named(wanted.value, date.today()))
            or (wanted.kind != "property" and not wanted.value)
        )
        if not is_words:
            filters.append(wanted)
        return found[0] if is_words or (wanted.kind == "phrase" and not wanted.negated) else " "

    return Query(re.sub(OPERATOR, take, typed), filters)


def _filter(found: re.Match[str]) -> Filter:
    negated = bool(found["minus"])
    if found["phrase"]:
        return Filter("phrase", " ".join(words_in(found["phrase"])), negated=negated)
    if found["key"]:
        key, value = (fold(part or "").strip(" \"'“”") for part in (found["key"], found["value"]))
        return Filter("property", value, key, negated)
    kind, value = found["kind"].lower(), fold(found["quoted"] or found["plain"].rstrip(",;?"))
    return Filter(kind, value.strip("#/.)") if kind == "tag" else value.replace("\\", "/"), negated=negated)


def require_short(query: str) -> None:
    if len(query) > MAX_QUERY_LENGTH:
        raise UsageError(f"A query or question can have {MAX_QUERY_LENGTH:,} characters at most. Shorten it.")


def subject_words(query: str, languages: Sequence[str]) -> list[str]:
    """The words to look for, in order. In a script without spaces they are pairs of characters."""
    require_short(query)
    words = words_in(query)
    small_words = FUNCTION_WORDS[language_of(words, [*languages, *FUNCTION_WORDS])]
    acronyms = {word for token in query.split() if token.isupper() and len(token) > 1 for word in words_in(token)}
    if query.isupper():
        acronyms.clear()
    kept = [word for word in words if word not in small_words or word in acronyms] or words
    kept = [*kept, *spaced_numbers(query)]
    return list(dict.fromkeys(part for word in kept for part in (pairs(word) if is_unspaced(word) else [word])))[
        :MAX_WORDS
    ]


def stems_of(word: str, languages: Sequence[str]) -> tuple[str, ...]:
    stems = [word] if is_unspaced(word) else (analyzer(name).stem(word) for name in languages or [DEFAULT])
    return tuple(dict.fromkeys(filter(None, [*stems, *ungrouped(word)])))


def terms_of(query: str, languages: Sequence[str]) -> list[str]:
    return [term for word in subject_words(query, languages) for term in stems_of(word, languages)]
