"""Judge claims where no referee does: by code, and by the claim checker on this machine if it is there.

Code alone decides on figures, dates, names and denials. The checker reads each sentence for what code cannot see, and
where it confirms them all, a claim need not keep to the words of its quotes.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from textwrap import wrap
from typing import TYPE_CHECKING, NamedTuple

from loom.changes import claims as rules
from loom.changes.citation import Citation
from loom.changes.claims import Claim
from loom.changes.denials import clause_spans, verdict_of
from loom.changes.grounds import Grounds
from loom.changes.premises import CheckerInput, reading_of
from loom.changes.unsupported import has_rival_figure, has_worked_out_figure, unknown_first_word
from loom.core.errors import Refused
from loom.index.languages import ENGLISH, NOT_LATIN, knows
from loom.index.terms import DEFAULT, words_in
from loom.ondevice.models import Models
from loom.vault.names import one_line
from loom.vault.sentences import sentences
from loom.vault.shown_text import as_shown

if TYPE_CHECKING:
    from loom.ondevice.jobs import Checker, Inference

CONFIRMED, DOUBTED = 0.5, 0.02  # how likely the checker finds it that a sentence follows
CONTRADICTED = 0.95  # and that its quotes say otherwise
MISPLACED = 0.5  # the same, for a brief answer or a figure, which may be the wrong one of several in the quotes
MOST_SENTENCES = 500  # that it reads in one call
LONGEST_SENTENCE = 450  # characters. It would not see the end of a longer one
LONGEST_FRAGMENT = 4  # words
TO_THE_READER = re.compile(
    r"\b(?:your?|let['’]s|let us)\b|\A\W*(?:now |next |please )?"
    r"(?:explain|describe|tell me|consider|compare|imagine|look|(?:have|take) (?:a|another) look|think|try)\b",
    re.IGNORECASE,
)
REFERS_BACK = re.compile(r"\b(?:he|him|his|she|her|its?|they|them|their|there|th[ei]se?)\b", re.IGNORECASE)
TAG_QUESTION = re.compile(r", (?:right|no|correct|\w+n['’]t \w+)\?\Z")
AGAINST = "The quotes say otherwise than “{}”. Say only what they say."
NOT_SHOWN = "The quotes do not show all of “{}”. Keep closer to their words, or quote what does."
TOO_MANY = f"Loom checks at most {MOST_SENTENCES} sentences at a time. Hand this in separately."


class Judgement(NamedTuple):
    fault: str = ""  # empty if the claim stands
    is_confirmed: bool = False  # the checker found that all of it follows


class _Part(NamedTuple):
    """A sentence of a claim, or as much of one as the checker can read."""

    text: str
    may_add: bool = False  # it need not follow from the quotes, but must not be against them


def require_judged(
    models: Models, text: str, citations: Sequence[Citation], question: str = "", *, is_remark: bool = False
) -> None:
    """Refuse a model's text that says what its quotes do not. The question may lend it words, but no figures."""
    (judgement,) = judge(models, [Claim(text, Grounds(citations, question=question), is_remark=is_remark)])
    if judgement.fault:
        raise Refused(judgement.fault)


def judge(models: Models, claims: Sequence[Claim]) -> list[Judgement]:
    faults = [rules.fault_of(rules.require_true_to_grounds, claim) for claim in claims]
    due = [[] if fault else list(_parts_to_read(claim)) for claim, fault in zip(claims, faults, strict=True)]
    checker = models.checker if any(due) else None
    parts: list[list[_Part]] = []
    room = MOST_SENTENCES
    for at, claim in enumerate(claims):
        own = _in_its_language(checker, due[at], claim) if checker and due[at] else []
        if len(own) > room:
            faults[at], own = TOO_MANY, []
        room -= len(own)
        parts.append(own)
    read = _read(checker, claims, parts) if checker else [[] for _ in claims]
    return [
        Judgement(fault) if fault else _weighed(claim, dict(zip(own, found, strict=True)))
        for claim, fault, own, found in zip(claims, faults, parts, read, strict=True)
    ]


def _sentences_of(claim: Claim) -> list[str]:
    """List the sentences that state something of their own, without an opening yes or no."""
    every = (verdict_of(each)[1].strip() for each in sentences(as_shown(claim.text), cautious=True))
    return [each for each in every if re.search(r"\w", each) and not _repeats(each, claim)]


def _parts_to_read(claim: Claim) -> Iterator[_Part]:
    """Yield each sentence without the clauses that no quote can settle: a sum, a contrast, a word to the learner."""
    grounds = claim.grounds

    def is_readable(clause: str) -> bool:
        is_aside = claim.is_remark and (TO_THE_READER.search(clause) or not _is_on_the_quotes(clause, claim))
        return not (is_aside or has_worked_out_figure(clause, grounds))

    for sentence in (TAG_QUESTION.sub(".", each) for each in _sentences_of(claim)):
        if sentence.endswith("?") or rules.TELLS_OF_A_GAP.search(sentence):
            continue
        is_unfinished = sentence.endswith(",") or rules.LEADS_IN.search(sentence)
        may_add = bool(is_unfinished or grounds.queries or claim.may_be_none or claim.is_remark)
        stated = rules.RULED_OUT.sub("", sentence)
        is_whole = stated == sentence and not (claim.is_remark or has_worked_out_figure(sentence, grounds))
        for run in [sentence] if is_whole else _runs_of(stated, is_readable):
            for text in wrap(run, LONGEST_SENTENCE) if len(run) > LONGEST_SENTENCE else [run]:
                if not may_add:  # what is left beside a sum, such as "In all", is no sentence that could follow
                    yield _Part(text, may_add=not (is_whole or _adds_words(text, claim)))
                elif _is_on_the_quotes(text, claim):
                    yield _Part(text, may_add=True)


def _runs_of(text: str, is_kept: Callable[[str], bool]) -> list[str]:
    """Give the unbroken runs of the clauses that are kept."""
    clauses = (text[start:end] for start, end in clause_spans(text))
    runs = ("".join(run) for kept, run in groupby(clauses, is_kept) if kept)
    return [re.sub(r"(?:[\s,;:(]|\band\b|\bbut\b)+\Z", "", run).strip() for run in runs if re.search(r"\w", run)]


def _is_on_the_quotes(text: str, claim: Claim, quoted: str = "") -> bool:
    """Tell whether the quotes have half of a text's words. The checker calls much else a contradiction."""
    said, given = (rules.subject_terms(each, DEFAULT) for each in (text, quoted or " ".join(claim.grounds.quotes)))
    return 2 * len(said & given) >= len(said) > 1


def _adds_words(text: str, claim: Claim) -> bool:
    is_long_enough = len(rules.subject_terms(text, DEFAULT)) >= rules.SHORTEST_ADDITION
    return is_long_enough and bool(rules.fault_of(rules.require_no_addition, claim._replace(text=text)))


def _repeats(sentence: str, claim: Claim) -> bool:
    """Tell whether a sentence is an unbroken part of a quote. A brief answer could still be the wrong part."""
    said, quotes = f" {' '.join(words_in(sentence))} ", claim.grounds.words_of_quotes
    return said in quotes if _answers_briefly(sentence, claim) else any(said in quote for quote in quotes)


def _answers_briefly(sentence: str, claim: Claim) -> bool:
    is_asked = bool(claim.answers) or claim.grounds.question.rstrip().endswith("?")
    return is_asked and len(sentence.split()) <= LONGEST_FRAGMENT


def _in_its_language(checker: "Checker", parts: Sequence[_Part], claim: Claim) -> list[_Part]:
    """Keep what the checker knows the language of. A few foreign words must not hide the English ones beside them."""

    def english_in(text: str) -> list[str]:
        latin = " ".join(word for word in text.split(" ") if not NOT_LATIN.search(word))
        runs = _runs_of(latin, lambda clause: knows(checker, clause))
        return runs if not ENGLISH.isdisjoint(words_in(" ".join(runs))) and knows(checker, " ".join(runs)) else []

    quotes = "\n".join(claim.grounds.quotes)
    if knows(checker, quotes) and knows(checker, as_shown(claim.text)):
        return list(parts)
    quoted = " ".join(english_in(quotes))
    runs = (run for part in parts for run in english_in(part.text)) if quoted else ()
    return [_Part(run, may_add=True) for run in runs if _is_on_the_quotes(run, claim, quoted)]


def _read(checker: "Checker", claims: Sequence[Claim], parts: Sequence[Sequence[_Part]]) -> list[list[Judgement]]:
    """Read each part against its quotes. One that fails is read again with what surrounds them."""
    every = [(part, claim) for claim, own in zip(claims, parts, strict=True) for part in own]
    readings = [reading_of(part.text, claim, is_fragment=_answers_briefly(part.text, claim)) for part, claim in every]
    inferred = checker.infer([(each.premise, each.statement) for each in readings])
    found = [_judgement_of(*pair, each, odds) for pair, each, odds in zip(every, readings, inferred, strict=True)]
    again = {
        at: each
        for at, each in enumerate(readings)
        if found[at].fault
        and each.context
        and (inferred[at].is_against < MISPLACED or REFERS_BACK.search(each.premise))
    }
    inferred = checker.infer([(f"{each.context} {each.premise}", each.statement) for each in again.values()])
    for at, odds in zip(again, inferred, strict=True):
        if odds.follows >= CONFIRMED:  # the context says who "she" is. It is no evidence, so it confirms nothing
            found[at] = Judgement()
    for at, (part, claim) in enumerate(every):
        if not (part.may_add or found[at].fault) and (name := _unknown_opening_name(checker, part.text, claim)):
            found[at] = Judgement(str(rules.not_supported([name])))
    in_order = iter(found)
    return [[next(in_order) for _ in own] for own in parts]


def _unknown_opening_name(checker: "Checker", sentence: str, claim: Claim) -> str:
    """A vocabulary spells a name better with its capital than without. One before a cited surname is no new person."""
    word = unknown_first_word(sentence, claim.grounds)
    if not word or re.search(rf"{word} [A-Z]\w", sentence):
        return ""
    return word if checker.pieces_of(word) < checker.pieces_of(word.lower()) else ""


def _judgement_of(part: _Part, claim: Claim, reading: CheckerInput, odds: "Inference") -> Judgement:
    is_brief = _answers_briefly(part.text, claim)
    if odds.is_against >= (MISPLACED if is_brief or has_rival_figure(part.text, reading.premise) else CONTRADICTED):
        return Judgement(AGAINST.format(one_line(part.text, 60)))
    if is_brief:  # it was read with the words of its question, which no quote need have
        return Judgement()
    if odds.follows >= CONFIRMED:
        return Judgement(is_confirmed=True)
    alone = claim._replace(text=part.text)
    is_doubted = odds.follows < DOUBTED and rules.has_new_words(alone)
    if not part.may_add and (is_doubted or rules.fault_of(rules.require_no_addition, alone)):
        return Judgement(NOT_SHOWN.format(one_line(part.text, 60)))
    return Judgement()


def _weighed(claim: Claim, read: dict[_Part, Judgement]) -> Judgement:
    confirmed = {part.text for part, found in read.items() if found.is_confirmed}
    every = _sentences_of(claim) if confirmed else []
    if every and all(each in confirmed and not unknown_first_word(each, claim.grounds) for each in every):
        return Judgement(is_confirmed=True)
    return Judgement(
        rules.fault_of(rules.require_own_words, claim) or next((each.fault for each in read.values() if each.fault), "")
    )
