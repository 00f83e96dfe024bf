"""Check an answer against its quotes, since a true quote can stand beside an invented answer."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date

from loom.changes.citation import Citation
from loom.changes.denials import OPEN_TASK, clauses_of, require_same_sense, verdict_of
from loom.changes.evidence import SPELT_NUMBERS, Quote, cite_all, names_in, require_supported, unquoted_spelt_numbers
from loom.core.errors import Refused
from loom.features.ask.answer import Answer
from loom.index.terms import FRAMING_WORDS, FUNCTION_WORDS, analyzer, language_of, words_in
from loom.operation.conversation import ANSWERED
from loom.privacy.gate import Gate

LIST_NUMBER = re.compile(r"^\s*\d+[.)]\s|\[\d+\]", re.MULTILINE)
DATE_PROPERTIES = ("date", "created")  # an answer is asked to say which note is the later
TAKES_NOTHING = "The answer takes nothing from its quotes. Answer in a sentence, in their words."
UNITS = "once twice one times total ago minutes hours days weeks months years old"  # what a computed figure comes with
OPEN_QUESTION = re.compile(r"\W*(?:what|when|where|who|which|why|how)\b", re.IGNORECASE)
# A field to fill in, a label with nothing after it, a question, or a request for the owner's details.
BLANK = re.compile(
    r"\A[^\d]*(?:(?:\\?_){3,}|\.{4,}|…{2,})[^\d]*\Z|[:?][\s*_]*\Z"
    r"|\A[\W\d]*(?:please )?(?:enter|fill in|write|insert|provide|state|type|print) your\b",
    re.IGNORECASE,
)


def checked_answer(notes: Gate, text: str, quotes: Sequence[Quote], question: str) -> Answer:
    """Check an answer for the owner, who reads the quotes. It may count or convert, so a new number is only doubted."""
    citations = cite_all(notes, quotes, as_evidence=False)
    cited_notes = [notes.read(path) for path in dict.fromkeys(cited.path for cited in citations)]
    dates = [note.get(key)[:10] for note in cited_notes for key in DATE_PROPERTIES]
    support = " ".join([question, *dates, *(f"{cited.path} {cited.heading} {cited.quote}" for cited in citations)])
    known, doubts = _numbers(support), []
    require_same_sense(text, [cited.quote for cited in citations], question)
    if not _takes_from(citations, dates, text, question):
        if _language(f"{question} {text}") == _language(" ".join(note.body[:2000] for note in cited_notes)):
            raise Refused(TAKES_NOTHING)
        doubts.append("The answer is in another language than its quotes, so code could not compare them.")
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
    """Check an answer that would close a gap. Nobody reads along, so it must keep to the owner's own words."""
    citations = cite_all(notes, quotes, as_evidence=True)
    require_supported(text, citations, question)
    if all(BLANK.search(cited.quote) for cited in citations) and not question.lower().startswith("how "):
        raise Refused("The quotes ask for this, as a blank form does, and do not give it. Quote an answer.")
    quoted = " ".join(cited.quote for cited in citations)
    language = language_of(words_in(quoted))
    verdict, rest = verdict_of(text)
    said, asked, given = (_terms(each, language) for each in (rest, question, quoted))
    # A name or a grade can be spelt as a small word: Will, IT, A.
    names = set(names_in(rest)).intersection(re.findall(r"\w+", quoted)).difference(re.findall(r"\w+", question), "I")
    if verdict is not None and not said:
        stated = " ".join(OPEN_TASK.sub("", cited.quote) for cited in citations)
        is_shown = verdict_of(quoted)[0] == verdict or _bears_out(verdict, stated, question)
    else:
        # Repeating the question answers it only if it can be answered with yes or no, or names the choices.
        only_repeats = said <= asked and OPEN_QUESTION.match(question) and " or " not in question
        is_shown = verdict is verdict_of(quoted)[0] is not None or bool(names or (said & given and not only_repeats))
    if not is_shown:
        raise Refused(TAKES_NOTHING)
    return Answer(ANSWERED, text, citations)


def _bears_out(verdict: bool, quoted: str, question: str) -> bool:
    """Tell whether quotes support a bare yes or no: they have most of the question, and a no has a denial."""
    language = language_of(words_in(quoted))
    said, asked = (clauses_of(each, language, language) for each in (quoted, question))
    wanted = {term for clause in asked for term in clause.terms}
    is_about_it = 2 * len(wanted.intersection(term for clause in said for term in clause.terms)) > len(wanted)
    return is_about_it and (verdict or any(clause.denial or clause.affixed for clause in (*said, *asked)))


def _takes_from(citations: Sequence[Citation], dates: Sequence[str], answer: str, question: str) -> bool:
    """Tell whether an answer has a word of its quotes. A yes, a no or a count has none, so its question must."""
    quoted = " ".join([*dates, *(f"{cited.path[:-3]} {cited.heading} {cited.quote}" for cited in citations)])
    language = language_of(words_in(quoted))
    given = _terms(" ".join([quoted, *_spelt_dates(quoted)]), language)
    said, asked = _terms(verdict_of(answer)[1], language), _terms(question, language)
    if said & given:
        return True
    figures = {term for term in said if term.isdecimal()}
    can_be_computed = len(citations) > 1 or any(re.search(r"[\d,\n]| and ", cited.quote) for cited in citations)
    is_bare = not said - figures - _terms(UNITS, language) and (can_be_computed or not figures)
    return is_bare and (not asked or bool(asked & given))


def _terms(text: str, language: str) -> set[str]:
    """Find the terms that carry a subject, with numbers in digits, and "unsafe" as "safe"."""
    words = (SPELT_NUMBERS.get(word, word) for word in words_in(text) if word not in FRAMING_WORDS)
    plain = " ".join(word.lstrip("0") or "0" for word in words)
    small = FUNCTION_WORDS[language] | FUNCTION_WORDS[language_of(words_in(text))]
    terms = analyzer(language).terms(" ".join(word for word in plain.split() if word not in small)).split()
    return {*terms, *(term for clause in clauses_of(text, language, language) for term in clause.affixed)}


def _language(text: str) -> str:
    """Name the language, or else the script, or "other" for Latin letters with accents and little English."""
    words = words_in(text)
    scripts = Counter(unicodedata.name(word[0], "").partition(" ")[0] for word in words if word[0].isalpha())
    if scripts and scripts.most_common(1)[0][0] != "LATIN":
        return scripts.most_common(1)[0][0]
    language = language_of(words)
    accented, english = {word for word in words if not word.isascii()}, FUNCTION_WORDS["english"].intersection(words)
    return "other" if language == "english" and len(accented) > len(english) else language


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
