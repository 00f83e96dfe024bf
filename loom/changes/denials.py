"""Refuse a claim that drops a denial of its quotes, or denies what they state."""

import re
from collections.abc import Iterator, Sequence

from loom.changes.clauses import EXCEPTIONS, VERBS, Clause, clause_spans, clauses_of, denials_in, verdict_of
from loom.core.errors import Refused
from loom.index.languages import FUNCTION_WORDS, language_of
from loom.index.terms import analyzer, words_in
from loom.vault.names import one_line

# Words that can stand for a denial in a paraphrase: "Avoid the water" for "Do not drink the water".
_IMPLIED = (
    "avoid lack fail refuse decline forget forbidden prohibited ban stop quit cease former formerly previously "
    "free hardly barely rarely seldom absent missing miss skip false wrong instead rather need due overdue pending "
    "outstanding dangerous cancel exclude deny against dislike hate zero negative"
)
IMPLIED_DENIALS = frozenset(map(analyzer("english").stem, _IMPLIED.split()))
LONGEST_CLAUSE = 400
OPEN_TASK = re.compile(r"\[ \] .*")
ABOUT_THE_PAST = re.compile(r"\b(?:did|has|have|yet)(?:n['’]t)?\b(?! to\b)", re.IGNORECASE)


def with_denial(text: str, start: int, end: int) -> tuple[int, int]:
    """Widen a quote to take in a denial that was cut off its first or last clause."""
    first = max(0, start - LONGEST_CLAUSE)
    near = text[first : end + LONGEST_CLAUSE]
    language = language_of(words_in(near))
    for left, right in ((first + left, first + right) for left, right in clause_spans(near)):
        if left < start < right and denials_in(text[left:right], language) != denials_in(text[start:right], language):
            lost = denials_in(text[left:right], language)
            starts = (at for at in range(start, left - 1, -1) if at == left or text[at - 1].isspace())
            start = next(at for at in starts if denials_in(text[at:right], language) == lost)
        if left < end < right and denials_in(text[left:right], language) != denials_in(text[left:end], language):
            end = left + len(text[left:right].rstrip())
    return start, end


def require_same_sense(claim: str, quotes: Sequence[str], question: str = "") -> None:
    language = language_of(words_in(" ".join(quotes)))
    if ABOUT_THE_PAST.search(f"{question} {claim}"):  # an open task does not say that it was done
        quotes = [OPEN_TASK.sub("", quote) for quote in quotes]
    quoted = [
        clause for quote in quotes for clause in _read(verdict_of(quote)[1], language, quote) if not clause.is_question
    ]
    verdict, rest = verdict_of(claim)
    said = [clause for clause in _read(rest, language, question) if not clause.is_question]
    asked = next(reversed(_read(question, language, claim)), None)
    _require_same_verdict(verdict, said, quotes, quoted, asked)
    known = {term for clause in quoted for term in clause.terms}.union(asked.terms if asked else ())
    for clause in _as_statements(verdict, said, asked, quoted):
        for term in clause.terms:
            if (source := _opposed(clause, term, quoted, known)) and not _is_title_of(clause, term, said):
                raise Refused(
                    f"That turns its quote around. The note says “{one_line(source.text, 200)}”. "
                    "Keep every denial that the quote has, and add none."
                )


def _read(text: str, stemmed_as: str, beside: str) -> list[Clause]:
    """A few words may not show their language, and the text `beside` them then decides."""
    likely = [language_of(words_in(f"{text} {beside}"), [stemmed_as, *FUNCTION_WORDS]), *FUNCTION_WORDS]
    return clauses_of(text, language_of(words_in(text), likely), stemmed_as)


def _require_same_verdict(
    verdict: bool | None, said: list[Clause], quotes: Sequence[str], quoted: list[Clause], asked: Clause | None
) -> None:
    """For where the claim, or all that is quoted, is a bare yes or no."""
    verdicts = {verdict_of(quote)[0] for quote in quotes}
    denies = any(map(_denies, said))
    if not quoted and verdicts in ({True}, {False}):
        is_yes = verdict if verdict is not None else not denies or bool(asked and (asked.denial or asked.affixed))
        if is_yes not in verdicts and (verdict is not None or False in verdicts):
            raise Refused(f"That turns its quote around. The note says “{one_line(quotes[0])}”.")
    only_denied = quoted and True not in verdicts and all(each.denial for each in quoted)
    if verdict and not said and only_denied and not (asked and _denies(asked)):
        raise Refused("The quotes only deny something, so a bare yes may turn them around. Answer in a sentence.")


def _denies(clause: Clause) -> bool:
    return bool(clause.denial or clause.affixed or IMPLIED_DENIALS.intersection(clause.terms))


def _as_statements(
    verdict: bool | None, said: list[Clause], asked: Clause | None, quoted: list[Clause]
) -> Iterator[Clause]:
    """The claim's clauses. A yes, a no or a few words with no verb say what the question does."""
    is_fragment = len(said) == 1 and VERBS.isdisjoint(said[0].words) and not said[0].denial
    if asked and verdict is not None and not asked.denial:
        if verdict:
            yield asked
        elif not said:
            yield from (asked._replace(denial="no", denied=[term]) for term in _denied_by_a_no(asked, quoted))
    if not (asked and is_fragment and verdict is None and set(asked.terms).isdisjoint(said[0].terms)):
        yield from said
    elif any(set(said[0].terms) <= set(each.terms) and not set(asked.terms).isdisjoint(each.terms) for each in quoted):
        yield asked._replace(terms=[*asked.terms, *said[0].terms], affixed=asked.affixed | said[0].affixed)
    elif not asked.denial and IMPLIED_DENIALS.isdisjoint(asked.terms):
        yield from said


def _denied_by_a_no(asked: Clause, quoted: list[Clause]) -> list[str]:
    """A no is wrong only if a quote states all that was asked, so the term on which they could differ is taken."""
    turned = {term for each in quoted for term in (*each.affixed, *each.denied[:1])} | asked.affixed
    return [term for term in asked.terms if term in turned][-1:] or asked.terms[-1:]


def _opposed(clause: Clause, term: str, quoted: list[Clause], known: set[str]) -> Clause | None:
    """The quoted clause that says the opposite of the term, unless one that is as close to the claim does not."""
    terms = set(clause.terms)
    having = [each for each in quoted if term in each.terms]
    if len(terms - known) > len(terms & known) and not any(
        each.terms[1:] and terms >= set(each.terms) for each in having
    ):
        return None  # it is about something else
    closest = max((len(terms.intersection(each.terms)) for each in having), default=0)
    sources = [each for each in having if len(terms.intersection(each.terms)) == closest]
    return sources[0] if sources and all(_differ(clause, source, term, known) for source in sources) else None


def _differ(clause: Clause, source: Clause, term: str, known: set[str]) -> bool:
    terms, quoted = set(clause.terms), set(source.terms)
    if clause.denial and source.denial and (clause.terms, clause.affixed) == (source.terms, source.affixed):
        return _one_of_two_denials(clause, source)
    if (
        source.denied[1:]
        and terms.isdisjoint(source.denied[1:])
        and (terms - quoted) & known
        and _is_verb(term, source)
    ):
        return False  # "Ann eats fish", from "Ann does not eat meat, only fish"
    if IMPLIED_DENIALS & (terms ^ quoted) or clause.is_condition != source.is_condition:
        return False
    if (source.excepted and _keeps_to_exception(clause, source)) or (clause.excepted and not source.denial):
        return False
    claimed, stated = clause.holds(term), source.holds(term)
    if term in clause.denied[:1] and not terms <= quoted:
        return False  # it denies something narrower, such as "not serviced in May"
    if stated is None and claimed and term in source.denied and IMPLIED_DENIALS.isdisjoint(source.denied):
        # "You can drink the water", from "The water is not safe to drink"
        has_its_subject = source.denial == "neither" or not terms.isdisjoint(source.before)
        return terms <= quoted and has_its_subject and not (source.affixed | clause.affixed)
    return None not in (claimed, stated) and claimed != stated


def _one_of_two_denials(clause: Clause, source: Clause) -> bool:
    """Whether the same words have lost or gained a second "not". Other languages use two words for one denial."""
    counts = [sum(word in ("not", "never") for word in each.words) for each in (clause, source)]
    return sorted(counts) == [1, 2]


def _is_verb(term: str, source: Clause) -> bool:
    return term == source.denied[0] and not {"do", "does", "did"}.isdisjoint(source.words)


def _keeps_to_exception(clause: Clause, source: Clause) -> bool:
    """As "serviced in May" does for "not serviced until May", and "serviced until May" does not."""
    return not set(source.excepted).isdisjoint(clause.terms) and EXCEPTIONS.isdisjoint(clause.words)


def _is_title_of(clause: Clause, term: str, said: list[Clause]) -> bool:
    """Words with no verb only name a subject, if the claim goes on to deny it."""
    is_denied_too = any(other.denial and term in other.terms for other in said if other is not clause)
    return is_denied_too and not clause.denial and VERBS.isdisjoint(clause.words)
