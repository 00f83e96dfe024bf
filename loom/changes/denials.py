"""Read a claim and its quotes as clauses, and refuse a claim that drops a denial or adds one."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from loom.core.errors import Refused
from loom.index.terms import FUNCTION_WORDS, analyzer, language_of, words_in
from loom.vault.names import one_line


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Those of every language together, since an answer need not be in the language of its quote.
DENIALS = _words(
    "no not never none nobody nothing nowhere neither nor nicht nie niemals niemand nichts nirgends weder kein "
    "keine keinem keinen keiner keines jamais aucun aucune rien non nunca jamás nadie nada ningún ninguna ninguno "
    "tampoco nessuno nessuna niente não ninguém nenhum nenhuma niet geen nooit niets inte aldrig ingen inget inga "
    "ingenting не нет никогда никто ничего нельзя"
)
DENIALS_ONLY_IN = {"french": _words("ne pas ni"), "spanish": _words("ni"), "italian": _words("mai")}
WITHOUT = _words("without ohne sans senza zonder без")
WITHOUT_ONLY_IN = {"spanish": "sin", "portuguese": "sem", "swedish": "utan"}
YES = _words("yes yeah yep correct ja oui sí sì sim да")
NO = _words("no nope never nein non não nee nej нет")
# After one of these a denial ends: "not until May" says that it happened in May.
EXCEPTIONS = _words(
    "until till since unless except than without but bis außer sauf hasta salvo finché até totdat förrän"
)
CONDITIONS = _words("if whether unless wenn falls если")
VERBS = _words("am is are was were be been do does did has have had can could will would should must")
# They matter to what is denied: "not after meals" does not deny "before meals".
KEPT = _words("after before again all")
# A denial reaches past these: "no longer safe", "not true that it is safe".
PASSED_OVER = _words(
    "longer yet ever even really very quite so too always currently actually entirely completely fully known true "
    "think believe seem seems appear appears considered able one anyone anything any got mehr noch plus más più meer"
)
PREPOSITIONS = _words("about as at by for from in into on with when where which while who")

IDIOM = re.compile(
    r"\b(?:not (?:only|just)|no (?:doubt|matter|wonder)|(?:whether )?or not|nicht nur|non seulement|не только)\b"
    r"|\bno(?:\.? ?[:#]|\.) ?(?=\w*\d)",  # "policy no. 12"
    re.IGNORECASE,
)
SPELLINGS = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        (r"\b(?:can['’]?t|won['’]?t|cannot)\b", "can not"),
        (r"\b(do|does|did|is|are|was|were|has|have|had|could|would|should|must|need)n['’]?t\b", r"\1 not"),
        (r"n['’]t\b", " not"),
        (r"\bn['’](?=\w)", "ne "),
        (r"(?<!is )(?<!are )\bused to\b", "formerly"),
        (r"\b(?:have|has) (?:yet )?to\b", "need"),
        (r"\bfree (?:of|from)\b(?! charge)|\bwith no\b", "without"),
        (r"\bno (?:evidence|signs?|traces?|history) of\b", "no"),
        (r"(?<=\bnot)(?:, [\w ]{1,30},| \([\w ]{1,30}\))", " "),
    )
]
AFFIXED = re.compile(
    r"\bnon[-‑]?(\w{4,})|\b(\w{3,})[-‑]free\b|(?<=\bis )(\w{3,}) free\b|(?<=\bare )(\w{3,}) free\b"
    r"|\b(\w{3,}?)(?<!un)(?:less|frei(?:e[mnrs]?)?|vrij|fri)\b"
    r"|\bun[-‑]?(?!der|i[fotqv]|til|less|cle|ter|ser)(\w{3,})|\bdis(?=able|agree|allow|appro|connect|hon|lik|satis)(\w+)"
    r"|\b(?:in|im(?=[mp])|il(?=l)|ir(?=r))(?!valuab|flammab|differ|tern|tens|form|vent)"
    r"(\w{2,}(?:ble|bile|ive|ate|[ae]nt|al|ect|ete|ar|ous|id|ure|ite|ane|ut|ur[oa]))\b"
    r"|\bне(?!деля|дел[иею]|сколько|которы|льзя)(\w{4,})|\bon(?=veilig|mogelijk|geldig|bekend|gezond|juist)(\w+)"
    r"|\bo(?=säk|möjlig|giltig|känd|betal)(\w+)",
    re.IGNORECASE,
)
BORDER = re.compile(
    r"(?<!\bno)[.!?]+(?=[\s*_\"”)]|\[\^|\Z)|(?<=\bno)[.!?](?! ?\w*\d)|[;:|()。！？]|,(?!\d| (?:dass|dat|что)\b)"
    r"|\s[-–—]+\s|—|\n(?![ \t>]*(?-i:[a-zà-ÿа-я]))|\b(?:and|but|because|although|though|whereas"
    r"|so(?= (?:i|we|you|it|he|she|they|the)\b)|und|aber|sondern|weil|et|mais|pero|sino|porque|maar|omdat|och"
    r"|и|но)\b",
    re.IGNORECASE,
)

LEADING_VERDICT = re.compile(r"\A[\W_]*(\w+)[*_]*(?:\s*(?:[,;:!–—]|\s-|\.(?! ?\d))|\s*\Z)")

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

_DENIAL = rf"(?:\b(?:{'|'.join(sorted(DENIALS))})|n['’]t)"
# No border stands in "not, sadly, safe", in "nobody but Ann", or before a bare denial, as in "Safe to drink: no".
UNBROKEN = re.compile(
    rf"(?:not|n['’]t)(?:, [\w ]{{1,30}},| \([\w ]{{1,30}}\)|[ \t\r]*\n(?![\n\r]|\s*[-*+#]))"
    rf"|\b(?:nobody|no one|nothing|none) but\b|[:|?–—-][\s*_]*{_DENIAL}(?=[ \t*_]*(?:[.!|\r\n]|\Z))",
    re.IGNORECASE,
)


class Clause(NamedTuple):
    text: str
    words: list[str]
    terms: list[str]  # of the words that carry a subject, without a negative affix
    affixed: frozenset[str]  # the terms that had one
    denial: str  # the word that denies something here, if any
    before: list[str]  # the terms before that word
    denied: list[str]  # the term that it denies, and then those that go with that one
    excepted: list[str]  # the terms after "until" or "except"

    def holds(self, term: str) -> bool | None:
        """Whether the clause says that the term applies. None where its denial may or may not reach the term."""
        is_plain = term not in self.affixed
        if term in self.denied[:1]:
            return not is_plain
        return is_plain if not self.denial or (self.denial in WITHOUT and term in self.before) else None

    @property
    def is_question(self) -> bool:
        return self.text.rstrip().endswith("?")

    @property
    def is_condition(self) -> bool:
        return not CONDITIONS.isdisjoint(self.words)


def verdict_of(text: str) -> tuple[bool | None, str]:
    """The yes or no that a text opens with, if any, and the rest of the text."""
    found = LEADING_VERDICT.match(text)
    word = found[1].lower() if found else ""
    return (word in YES, text[found.end() :]) if found and word in YES | NO else (None, text)


def denials_in(text: str, language: str) -> list[str]:
    return [word for word in words_in(AFFIXED.sub(_base, _spelt_out(text))) if _denies(word, language)]


def clause_spans(text: str) -> Iterator[tuple[int, int]]:
    """Each clause with the mark or the word that ends it."""
    start = 0
    for border in BORDER.finditer(UNBROKEN.sub(lambda found: "_" * len(found[0]), text)):
        yield start, border.end()
        start = border.end()
    yield start, len(text)


def clauses_of(text: str, language: str, stemmed_as: str) -> list[Clause]:
    found: list[Clause] = []
    for start, end in clause_spans(text):
        clause = _clause(text[start:end], language, stemmed_as)
        if clause.denial and not clause.denied and found and not VERBS.isdisjoint(clause.words):
            # "The tap is safe, but the well is not" denies the last word of the clause before.
            borrowed = found[-1].terms[-1:] if not found[-1].denial else []
            clause = clause._replace(terms=[*clause.terms, *borrowed], denied=borrowed)
        elif clause.terms and not clause.denial and found and clause.words[-1] in VERBS:
            # "Ann did not fit the boiler, Bob did" states of Bob what it denies of Ann.
            clause = clause._replace(terms=[*clause.terms, *found[-1].denied])
        if clause.terms or clause.denial:
            found.append(clause)
    return found


def _clause(text: str, language: str, stemmed_as: str) -> Clause:
    stem = analyzer(stemmed_as).stem
    spelt = _spelt_out(re.sub(r"(?<=\w)\s+(?:and|but)\Z", "", text))
    affixed = frozenset(stem(_base(found).lower()) for found in AFFIXED.finditer(spelt))
    words = words_in(AFFIXED.sub(_base, spelt))
    small = (FUNCTION_WORDS[language] | PASSED_OVER | VERBS | CONDITIONS | EXCEPTIONS) - KEPT

    def terms(some: list[str]) -> list[str]:
        return [stem(word) for word in some if word not in small and not _denies(word, language)]

    at = next((at for at, word in enumerate(words) if _denies(word, language)), None)
    if at is None:
        return Clause(text, words, terms(words), affixed, "", terms(words), [], [])
    before, after = words[:at], words[at + 1 :]
    stop = next((at for at, word in enumerate(after) if word in EXCEPTIONS), len(after))
    denied: list[str] = []
    for word in after[:stop]:
        if denied and word in PREPOSITIONS:
            break
        denied += terms([word])
    if not denied and (not before or before[-1] not in VERBS):
        denied = terms(before)[-1:]  # "Allergies: none", "Es schmeckt nicht"
    denial = "without" if words[at] == WITHOUT_ONLY_IN.get(language) else words[at]
    return Clause(text, words, terms(words), affixed, denial, terms(before), denied, terms(after[stop:]))


def _spelt_out(text: str) -> str:
    text = IDIOM.sub(" ", text)
    for pattern, plain in SPELLINGS:
        text = pattern.sub(plain, text)
    return text


def _base(affixed: re.Match[str]) -> str:
    return next(filter(None, affixed.groups()))


def _denies(word: str, language: str) -> bool:
    if word == "no" and language == "portuguese":  # where it is "in the"
        return False
    is_its_own = word in DENIALS_ONLY_IN.get(language, ()) or word == WITHOUT_ONLY_IN.get(language)
    return is_its_own or word in DENIALS or word in WITHOUT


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


@lru_cache(128)  # each sentence of a text meets the same quotes
def _read(text: str, stemmed_as: str, beside: str) -> list[Clause]:
    """Split a text into clauses. If it is too short to show its language, the text `beside` it decides."""
    likely = [language_of(words_in(f"{text} {beside}"), [stemmed_as, *FUNCTION_WORDS]), *FUNCTION_WORDS]
    return clauses_of(text, language_of(words_in(text), likely), stemmed_as)


def _require_same_verdict(
    verdict: bool | None, said: list[Clause], quotes: Sequence[str], quoted: list[Clause], asked: Clause | None
) -> None:
    """Refuse a claim that turns a yes or a no around, where it or all that is quoted is a bare one."""
    verdicts = {verdict_of(quote)[0] for quote in quotes}
    denies = any(map(_is_denying, said))
    if not quoted and verdicts in ({True}, {False}):
        is_yes = verdict if verdict is not None else not denies or bool(asked and (asked.denial or asked.affixed))
        if is_yes not in verdicts and (verdict is not None or False in verdicts):
            raise Refused(f"That turns its quote around. The note says “{one_line(quotes[0])}”.")
    only_denied = quoted and True not in verdicts and all(each.denial for each in quoted)
    if verdict and not said and only_denied and not (asked and _is_denying(asked)):
        raise Refused("The quotes only deny something, so a bare yes may turn them around. Answer in a sentence.")


def _is_denying(clause: Clause) -> bool:
    return bool(clause.denial or clause.affixed or IMPLIED_DENIALS.intersection(clause.terms))


def _as_statements(
    verdict: bool | None, said: list[Clause], asked: Clause | None, quoted: list[Clause]
) -> Iterator[Clause]:
    """Yield the claim's clauses. For a yes, a no or a few words with no verb, the question supplies the clause."""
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
    """The term of the question that a bare no denies: the one on which it and a quote could differ."""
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
    counts = [each.words.count("not") + each.words.count("never") for each in (clause, source)]
    return sorted(counts) == [1, 2]


def _is_verb(term: str, source: Clause) -> bool:
    return term == source.denied[0] and not {"do", "does", "did"}.isdisjoint(source.words)


def _keeps_to_exception(clause: Clause, source: Clause) -> bool:
    """Whether a clause keeps to a quote's exception, as "in May" does for "not until May" and "until May" does not."""
    return not set(source.excepted).isdisjoint(clause.terms) and EXCEPTIONS.isdisjoint(clause.words)


def _is_title_of(clause: Clause, term: str, said: list[Clause]) -> bool:
    """Whether a clause with no verb only names a subject, which the claim goes on to deny."""
    is_denied_too = any(other.denial and term in other.terms for other in said if other is not clause)
    return is_denied_too and not clause.denial and VERBS.isdisjoint(clause.words)
