"""Read a text as clauses, each with the words that it states and the one that it denies."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loom.index.languages import FUNCTION_WORDS
from loom.index.terms import analyzer, words_in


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
    r"(?<!\bno)[.!?]+(?=[\s*_\"”)]|\Z)|(?<=\bno)[.!?](?! ?\w*\d)|[;:|()。！？]|,(?!\d| (?:dass|dat|что)\b)|\s[-–—]+\s|—"
    r"|\n(?![ \t>]*(?-i:[a-zà-ÿа-я]))|\b(?:and|but|because|although|though|whereas"
    r"|so(?= (?:i|we|you|it|he|she|they|the)\b)|und|aber|sondern|weil|et|mais|pero|sino|porque|maar|omdat|och"
    r"|и|но)\b",
    re.IGNORECASE,
)
_DENIAL = rf"(?:\b(?:{'|'.join(sorted(DENIALS))})|n['’]t)"
# No border stands in "not, sadly, safe", in "nobody but Ann", or before a bare denial, as in "Safe to drink: no".
UNBROKEN = re.compile(
    rf"(?:not|n['’]t)(?:, [\w ]{{1,30}},| \([\w ]{{1,30}}\)|[ \t\r]*\n(?![\n\r]|\s*[-*+#]))"
    rf"|\b(?:nobody|no one|nothing|none) but\b|[:|?–—-][\s*_]*{_DENIAL}(?=[ \t*_]*(?:[.!|\r\n]|\Z))",
    re.IGNORECASE,
)
LEADING_VERDICT = re.compile(r"\A[\W_]*(\w+)[*_]*(?:\s*(?:[,;:!–—]|\s-|\.(?! ?\d))|\s*\Z)")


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
