"""Check a claim against its grounds, as far as code can. `judging.py` and `agent/referee.py` add a model's reading."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence, Set
from functools import lru_cache
from itertools import dropwhile, pairwise
from typing import NamedTuple

from loom.changes.citation import Citation
from loom.changes.denials import IMPLIED_DENIALS, clause_spans, clauses_of, denials_in, require_same_sense, verdict_of
from loom.changes.figures import SPELT_NUMBERS
from loom.changes.grounds import Grounds
from loom.changes.unsupported import unknown_names, unsupported_figures
from loom.core.errors import Refused
from loom.index.terms import FRAMING_WORDS, FUNCTION_WORDS, analyzer, language_of, words_in
from loom.vault.shown_text import as_shown
from loom.when import MONTHS
from loom.when.dates import MONTH_NUMBERS

TAKES_NOTHING = "That takes nothing from its quotes. Say it in a sentence, in their words."
UNITS = "once twice one times total ago minutes hours days weeks months years old"  # what a computed figure comes with
TELLS_OF_A_GAP = re.compile(
    r"\A\W*(?:but |however, )?(?:(?:your |the )?notes?|they|it) (?:do(?:es)?(?: not|n['’]t)|never) "
    r"(?:say|mention|record|give|state|name|show|tell)\b[^,;]*\Z",
    re.IGNORECASE,
)
LEADS_IN = re.compile(r"\A\W*+(?:\w++\W++){0,7}\w++[^\w:]*+:\W*+\Z")  # to a list
RULED_OUT = re.compile(r"\bnot (?!only|just)[^,;.]{1,60},? but\b")  # what a claim only sets its fact against
LEAST_SHARE = 1 / 4  # of a claim's words that its quotes have
SHORTEST_ADDITION = 2  # words. One alone is as often a synonym
SHORTEST_ROOT = 5  # letters


class Claim(NamedTuple):
    text: str
    grounds: Grounds
    answers: str = ""  # a question of its own, such as a card's. It lends no words
    may_be_none: bool = False  # it is a sentence of a draft that cites nothing, so code leaves it to the referee
    is_remark: bool = False  # it comments on a conversation, so the checker asks only that no quote is against it


def require_supported(text: str, citations: Sequence[Citation], question: str = "") -> None:
    """Refuse text that says what its quotes do not, by code alone. The question may lend it words, but no figures."""
    require_by_code([Claim(text, Grounds(citations, question=question))])


def require_by_code(claims: Sequence[Claim]) -> None:
    for claim in claims:
        require_true_to_grounds(claim)
        require_own_words(claim)


def fault_of(rule: Callable[[Claim], None], claim: Claim) -> str:
    try:
        rule(claim)
    except Refused as fault:
        return str(fault)
    return ""


def require_true_to_grounds(claim: Claim, *, is_refereed: bool = False) -> None:
    """Refuse a claim with a number, a date or a name that its grounds lack, or one that turns a denial around."""
    text, grounds = claim.text, claim.grounds
    if not (grounds.citations or grounds.queries):
        raise Refused("Added text needs evidence. Give the quotes that it rests on.")
    if grounds.quotes:
        require_same_sense(as_shown(text), grounds.quotes, grounds.question)
    unsupported = unsupported_figures(RULED_OUT.sub(" ", text), grounds, is_refereed=is_refereed)
    if not (is_refereed and is_in_another_language(claim)):  # there a name may be spelt in another way
        unsupported += unknown_names(text, grounds)
    if unsupported:
        how = " A figure that you work out needs a query that gives it." if grounds.is_answer else ""
        raise not_supported(unsupported, how if any(re.search(r"\d", each) for each in unsupported) else "")


def require_own_words(claim: Claim) -> None:
    """Refuse a claim that strays from the words of its grounds. This stands in where no referee can read it."""
    if claim.grounds.is_answer:
        if not (takes_from_grounds(claim) or says_nothing(claim) or is_in_another_language(claim)):
            raise Refused(TAKES_NOTHING)
    else:
        _require_no_new_denial(claim)
        require_no_addition(claim)


def says_nothing(claim: Claim) -> bool:
    return bool(TELLS_OF_A_GAP.search(claim.text) or LEADS_IN.search(claim.text))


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


def has_new_words(claim: Claim) -> bool:
    """Tell whether a claim has a word that neither its quotes nor its question have in some form."""
    text, language = _statement_of(claim)
    known = subject_terms(f"{claim.grounds.text}\n{claim.grounds.question}\n{claim.answers}", language)
    return any(not _has_root(known, {term}) for term in _terms_in_order(text, language) if not term[0].isdecimal())


@lru_cache(2048)  # each sentence of a text meets the same quotes
def subject_terms(text: str, language: str) -> frozenset[str]:
    """Find the terms that carry a subject, with "unsafe" as "safe"."""
    affixed = (term for clause in clauses_of(text, language, language) for term in clause.affixed)
    return frozenset([*_terms_in_order(text, language), *affixed])


def _terms_in_order(text: str, language: str) -> list[str]:
    words = words_in(text)
    small = FUNCTION_WORDS[language] | FUNCTION_WORDS[language_of(words)] | FRAMING_WORDS
    return analyzer(language).terms(" ".join(_in_one_spelling(word) for word in words if word not in small)).split()


def _in_one_spelling(word: str) -> str:
    if word in MONTH_NUMBERS:
        return MONTHS[MONTH_NUMBERS[word] - 1]
    return str(SPELT_NUMBERS.get(word, "")) or word.lstrip("0") or "0"


def _require_no_new_denial(claim: Claim) -> None:
    """Refuse a denial where the quotes have none. Theirs may be in an affix ("unsafe") or a verb ("refused to go")."""
    text, language = _statement_of(claim)
    if denials_in(claim.grounds.text, language):
        return
    quoted = clauses_of(claim.grounds.text, language, language)
    deniable = {term for clause in quoted for term in clause.affixed}
    for clause in quoted:
        deniable.update(after for term, after in pairwise(clause.terms) if term in IMPLIED_DENIALS)
    said = clauses_of(text, language, language)
    if added := [clause.denial for clause in said if clause.denial and deniable.isdisjoint(clause.denied)]:
        raise not_supported(added)


def require_no_addition(claim: Claim) -> None:
    """Refuse a claim with a part that takes nothing from its quotes.

    A paraphrase changes words all through, and keeps some in each clause. An invention is a run of new ones.
    """
    text, language = _statement_of(claim)
    known, asked = (subject_terms(each, language) for each in (claim.grounds.text, claim.grounds.question))
    denials = denials_in(text, language)

    def words_of(part: str) -> list[tuple[str, bool]]:
        """Pair each word with whether the quotes have it. The question's own words count for neither side."""
        terms = {word: subject_terms(word, language) for word in words_in(part) if word not in denials}
        taken = {word for word in terms if word[0].isdecimal() or _has_root(known, terms[word])}
        counted = (word for word in terms if _terms_in_order(word, language) and not _has_root(asked, terms[word]))
        return [(word, word in taken) for word in counted]

    whole = words_of(text)
    lacking = [word for word, is_taken in whole if not is_taken]
    after_its_subject = list(dropwhile(lambda each: each[1], whole))
    parts = [after_its_subject, *(words_of(text[start:end]) for start, end in clause_spans(text))]
    for part in parts:
        if len(part) >= SHORTEST_ADDITION and not any(is_taken for _, is_taken in part):
            raise not_supported([word for word, _ in part])
    if len(whole) - len(lacking) < LEAST_SHARE * len(whole):
        raise not_supported(lacking)


def _statement_of(claim: Claim) -> tuple[str, str]:
    """Give a claim as it is shown, without an opening yes or no, and its language."""
    text = as_shown(verdict_of(claim.text)[1] if claim.grounds.question else claim.text)
    return text, language_of(words_in(f"{text} {claim.grounds.text}"))


def _has_root(known: Set[str], terms: Set[str]) -> bool:
    """Tell whether a word is known in some form. A stemmer keeps "politics" and "politician" apart."""
    return not known.isdisjoint(terms) or any(
        min(len(term), len(each)) >= SHORTEST_ROOT and (each.startswith(term) or term.startswith(each))
        for term in terms
        for each in known
    )


def not_supported(words: Sequence[str], advice: str = "") -> Refused:
    listed = ", ".join(list(dict.fromkeys(words))[:8])
    return Refused(f"The quotes do not support these words: {listed}.{advice or ' Say only what the quotes say.'}")


@lru_cache(16)
def _language(text: str) -> str:
    """Name the language, or else the script, or "other" for Latin letters with accents and little English."""
    words = words_in(text)
    scripts = Counter(unicodedata.name(word[0], "").partition(" ")[0] for word in words if word[0].isalpha())
    if scripts and scripts.most_common(1)[0][0] != "LATIN":
        return scripts.most_common(1)[0][0]
    language = language_of(words)
    accented, english = {word for word in words if not word.isascii()}, FUNCTION_WORDS["english"].intersection(words)
    return "other" if language == "english" and len(accented) > len(english) else language
