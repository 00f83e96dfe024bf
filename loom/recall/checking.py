"""Check an answer against its quotes, since a true quote can stand beside an invented answer."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date

from loom.changes.evidence import names_in, require_supported, unquoted_spelt_numbers
from loom.errors import Refused
from loom.index.languages import FUNCTION_WORDS, language_of
from loom.index.query import MAX_QUERY_LENGTH, terms_of
from loom.index.terms import analyzer, words_in
from loom.privacy.gate import Gate
from loom.recall.answer import ANSWERED, Answer
from loom.work.editing import Quote, cite_all

LIST_NUMBER = re.compile(r"^\s*\d+[.)]\s|\[\d+\]", re.MULTILINE)
DATE_PROPERTIES = ("date", "created")  # an answer is asked to say which note is the later


def checked_answer(notes: Gate, text: str, quotes: Sequence[Quote], question: str) -> Answer:
    """For the owner, who reads the quotes. An answer may count or convert, so a doubt is a notice and no refusal."""
    citations = cite_all(notes, quotes, as_evidence=False)
    cited_notes = [notes.read(path) for path in dict.fromkeys(cited.path for cited in citations)]
    dates = [note.get(key)[:10] for note in cited_notes for key in DATE_PROPERTIES]
    support = " ".join([question, *dates, *(f"{cited.path} {cited.heading} {cited.quote}" for cited in citations)])
    known, doubts = _numbers(support), []
    unquoted = [number for number in _numbers(LIST_NUMBER.sub(" ", text)) if number not in known]
    if unquoted := unquoted + unquoted_spelt_numbers(text, support):
        doubts.append(f"No quote has these numbers in the answer: {', '.join(unquoted[:8])}. Check them.")
    shown = [notes.masked(note.text, note.path) for note in cited_notes]
    if unknown := _names_missing_from(" ".join([support, *_spelt_dates(support), *shown]), text):
        doubts.append(f"No cited note has these names in the answer: {', '.join(unknown[:8])}. Check them.")
    if all(cited.by_loom for cited in citations):
        doubts.append("This answer rests only on text that a model wrote.")
    return Answer(ANSWERED, text, citations, notice=" ".join(doubts) or None)


def proved_answer(notes: Gate, text: str, quotes: Sequence[Quote], question: str) -> Answer:
    """For closing a gap, where nobody reads along: the answer must keep to the owner's own words."""
    citations = cite_all(notes, quotes, as_evidence=True)
    require_supported(text, citations, question)
    quoted = " ".join(cited.quote for cited in citations)
    language = language_of(words_in(quoted))
    if set(terms_of(text[:MAX_QUERY_LENGTH], [language])).isdisjoint(analyzer(language).terms(quoted).split()):
        raise Refused("The answer takes nothing from its quotes. Answer in their words.")
    return Answer(ANSWERED, text, citations)


def _names_missing_from(support: str, answer: str) -> list[str]:
    if language_of(words_in(answer)) == "german":  # where every noun has a capital
        return []
    known = {*words_in(support), *FUNCTION_WORDS["english"]}
    return [name for name in dict.fromkeys(names_in(answer)) if not known.issuperset(words_in(name))]


def _spelt_dates(text: str) -> Iterator[str]:
    for written in re.findall(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError):
            yield f"{date.fromisoformat(written):%A %B}"


def _numbers(text: str) -> dict[str, None]:
    return dict.fromkeys(digits.lstrip("0") or "0" for digits in re.findall(r"\d+", text))
