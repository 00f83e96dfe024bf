"""Check a claim against its grounds, as far as code can. `agent/referee.py` adds a model's reading."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from loom.changes.citation import Citation
from loom.changes.denials import clauses_of, denials_in, require_same_sense, verdict_of
from loom.changes.figures import SPELT_NUMBERS
from loom.changes.grounds import Grounds
from loom.core.errors import Refused
from loom.index.terms import FRAMING_WORDS, FUNCTION_WORDS, analyzer, language_of, words_in
from loom.vault.shown_text import as_shown
from loom.when import MONTHS
from loom.when.dates import MONTH_NUMBERS

TAKES_NOTHING = "That takes nothing from its quotes. Say it in a sentence, in their words."
UNITS = "once twice one times total ago minutes hours days weeks months years old"  # what a computed figure comes with
# It tells what the notes lack, or only leads into a list.
SAYS_NOTHING = re.compile(
    r"\A\W*(?:but |however, )?(?:(?:your |the )?notes?|they|it) (?:do(?:es)?(?: not|n['’]t)|never) "
    r"(?:say|mention|record|give|state|name|show|tell)\b[^,;]*\Z|\A(?:\W*\w+){1,8}\W*:\W*\Z",
    re.IGNORECASE,
)
RULED_OUT = re.compile(r"\bnot (?!only|just)[^,;.]{1,60},? but\b")  # what a claim only sets its fact against


class Claim(NamedTuple):
    text: str
    grounds: Grounds


def require_supported(text: str, citations: Sequence[Citation], question: str = "") -> None:
    """Refuse text that says what its quotes do not, by code alone. The question may lend it words, but no figures."""
    claim = Claim(text, Grounds(citations, question=question))
    require_true_to_grounds(claim)
    require_own_words(claim)


def require_true_to_grounds(claim: Claim, *, is_refereed: bool = False) -> None:
    """Refuse a claim with a number, a date or a name that its grounds lack, or one that turns a denial around."""
    text, grounds = claim
    if not (grounds.citations or grounds.queries):
        raise Refused("Added text needs evidence. Give the quotes that it rests on.")
    if grounds.quotes:
        require_same_sense(as_shown(text), grounds.quotes, grounds.question)
    unsupported = grounds.unsupported_figures(RULED_OUT.sub(" ", text), is_refereed=is_refereed)
    if not (is_refereed and is_in_another_language(claim)):  # there a name may be spelt in another way
        unsupported += grounds.unknown_names(text)
    if unsupported:
        how = " A figure that you work out needs a query that gives it." if grounds.is_answer else ""
        raise _not_supported(unsupported, how if any(re.search(r"\d", each) for each in unsupported) else "")


def require_own_words(claim: Claim) -> None:
    """Refuse a claim that strays from the words of its grounds. This stands in where no referee can read it."""
    if claim.grounds.is_answer:
        if not (takes_from_grounds(claim) or says_nothing(claim) or is_in_another_language(claim)):
            raise Refused(TAKES_NOTHING)
    else:
        _require_most_words(claim)


def says_nothing(claim: Claim) -> bool:
    return bool(SAYS_NOTHING.search(claim.text))


def only_repeats(claim: Claim) -> bool:
    """Tell whether a claim is the words of one quote in their order, which needs no referee to vouch for it."""
    language = claim.grounds.language
    said = _terms_in_order(verdict_of(as_shown(claim.text))[1], language)
    remaining = (iter(_terms_in_order(quote, language)) for quote in claim.grounds.quotes)
    return bool(said) and any(all(term in quoted for term in said) for quoted in remaining)


def is_in_another_language(claim: Claim) -> bool:
    grounds = claim.grounds
    cited = " ".join([*grounds.quotes, *grounds.around])
    return bool(cited) and grounds.is_answer and _language(f"{grounds.question} {claim.text}") != _language(cited)


def takes_from_grounds(claim: Claim) -> bool:
    """Tell whether a claim has a word of its grounds. A yes, a no or a count has none, so its question must."""
    grounds, language = claim.grounds, claim.grounds.language
    days = [f"{day} {day:%A %B}" for day in grounds.days if day]
    months = [MONTHS[int(month) - 1] for month in re.findall(r"\d{4}-(0[1-9]|1[0-2])-\d\d", grounds.text)]
    given = subject_terms(" ".join([grounds.text, *days, *months]), language)
    said = subject_terms(verdict_of(as_shown(claim.text))[1], language)
    has_result = grounds.queries and (
        re.search(r"\d", claim.text) or said & subject_terms(grounds.lent_words, language)
    )
    if said & given or has_result:
        return True
    asked = subject_terms(grounds.question, language)
    is_bare = not {term for term in said if not term[0].isdecimal()} - subject_terms(UNITS, language)
    return is_bare and (not asked or bool(asked & given))


def subject_terms(text: str, language: str) -> set[str]:
    """Find the terms that carry a subject, with "unsafe" as "safe"."""
    affixed = (term for clause in clauses_of(text, language, language) for term in clause.affixed)
    return {*_terms_in_order(text, language), *affixed}


def _terms_in_order(text: str, language: str) -> list[str]:
    words = words_in(text)
    small = FUNCTION_WORDS[language] | FUNCTION_WORDS[language_of(words)] | FRAMING_WORDS
    return analyzer(language).terms(" ".join(_in_one_spelling(word) for word in words if word not in small)).split()


def _in_one_spelling(word: str) -> str:
    if word in MONTH_NUMBERS:
        return MONTHS[MONTH_NUMBERS[word] - 1]
    return str(SPELT_NUMBERS.get(word, "")) or word.lstrip("0") or "0"


def _require_most_words(claim: Claim) -> None:
    grounds = claim.grounds
    text = as_shown(verdict_of(claim.text)[1] if grounds.question else claim.text)
    language = language_of(words_in(f"{text} {grounds.text}"))
    known, asked = (set(_terms_in_order(each, language)) for each in (grounds.text, grounds.question))
    # A denial may be worded in another way than its quote's: "never" for "not", "not safe" for "unsafe".
    affixed = {term for clause in clauses_of(grounds.text, language, language) for term in clause.affixed}
    denying = [] if denials_in(grounds.text, language) else clauses_of(text, language, language)
    if added := [clause.denial for clause in denying if clause.denial and affixed.isdisjoint(clause.denied)]:
        raise _not_supported(added)
    words = [word for word in dict.fromkeys(words_in(text)) if word not in denials_in(text, language)]
    new = [word for word in words if not asked.issuperset(_terms_in_order(word, language))]
    lacking = [
        word for word in new if not word[0].isdecimal() and set(_terms_in_order(word, language)) - known - affixed
    ]
    if len(lacking) * 2 > len(new):
        raise _not_supported(lacking)


def _not_supported(words: Sequence[str], advice: str = "") -> Refused:
    listed = ", ".join(list(dict.fromkeys(words))[:8])
    return Refused(f"The quotes do not support these words: {listed}.{advice or ' Say only what the quotes say.'}")


def _language(text: str) -> str:
    """Name the language, or else the script, or "other" for Latin letters with accents and little English."""
    words = words_in(text)
    scripts = Counter(unicodedata.name(word[0], "").partition(" ")[0] for word in words if word[0].isalpha())
    if scripts and scripts.most_common(1)[0][0] != "LATIN":
        return scripts.most_common(1)[0][0]
    language = language_of(words)
    accented, english = {word for word in words if not word.isascii()}, FUNCTION_WORDS["english"].intersection(words)
    return "other" if language == "english" and len(accented) > len(english) else language
