"""Judge claims where no referee does: by code, and by the claim checker on this machine if it is there.

Code alone decides on figures, dates, names and denials. The checker reads each sentence for what code cannot see, and
where it confirms them all, a claim need not keep to the words of its quotes.
"""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from loom.changes import claims as rules
from loom.changes.citation import Citation
from loom.changes.claims import Claim
from loom.changes.denials import verdict_of
from loom.changes.grounds import Grounds
from loom.changes.premises import CheckerInput, reading_of
from loom.changes.unsupported import has_worked_out_figure, may_open_with_unknown_name
from loom.core.errors import Refused
from loom.index.languages import knows
from loom.index.terms import words_in
from loom.ondevice.models import Models
from loom.vault.names import one_line
from loom.vault.sentences import sentences
from loom.vault.shown_text import as_shown

if TYPE_CHECKING:
    from loom.ondevice.jobs import Checker, Inference

CONFIRMED, RULED_OUT = 0.5, 0.02  # how likely the checker finds it that a sentence follows
CONTRADICTED = 0.95  # and that its quotes say otherwise
MOST_SENTENCES = 500  # that it reads in one call
LONGEST_SENTENCE = 450  # characters. It would not see the end of a longer one
LONGEST_FRAGMENT = 4  # words
AGAINST = "The quotes say otherwise than “{}”. Say only what they say."
NOT_SHOWN = "The quotes do not show all of “{}”. Keep closer to their words, or quote what does."
TOO_MANY = f"Loom checks at most {MOST_SENTENCES} sentences at a time. Hand this in separately."


class Judgement(NamedTuple):
    fault: str = ""  # empty if the claim stands
    is_confirmed: bool = False  # the checker found that all of it follows


def require_judged(
    models: Models, text: str, citations: Sequence[Citation], question: str = "", *, is_remark: bool = False
) -> None:
    """Refuse a model's text that says what its quotes do not. The question may lend it words, but no figures."""
    (judgement,) = judge(models, [Claim(text, Grounds(citations, question=question), is_remark=is_remark)])
    if judgement.fault:
        raise Refused(judgement.fault)


def judge(models: Models, claims: Sequence[Claim]) -> list[Judgement]:
    faults = [rules.fault_of(rules.require_true_to_grounds, claim) for claim in claims]
    due = [[] if fault else _sentences_to_read(claim) for claim, fault in zip(claims, faults, strict=True)]
    checker = models.checker if any(due) else None
    readings: list[list[CheckerInput]] = []
    room = MOST_SENTENCES
    for at, claim in enumerate(claims):
        own = due[at] if checker and due[at] and _knows(checker, claim) else []
        if len(own) > room:
            faults[at], own = TOO_MANY, []
        room -= len(own)
        readings.append([reading_of(each, claim, is_fragment=_answers_briefly(each, claim)) for each in own])
    found = _read(checker, claims, readings) if checker else {}
    return [
        Judgement(fault) if fault else _weighed(claim, [found[each] for each in own])
        for claim, fault, own in zip(claims, faults, readings, strict=True)
    ]


def _sentences_of(claim: Claim) -> list[str]:
    """List the sentences that state something, without an opening yes or no."""
    every = (verdict_of(each)[1].strip() for each in sentences(as_shown(claim.text), cautious=True))
    return [each for each in every if re.search(r"\w", each)]


def _sentences_to_read(claim: Claim) -> list[str]:
    if claim.grounds.queries:  # code has worked those out, and the checker cannot add
        return []
    return [each for each in _sentences_of(claim) if _can_be_judged(each, claim) and not _repeats(each, claim)]


def _can_be_judged(sentence: str, claim: Claim) -> bool:
    is_statement = not (sentence.endswith(("?", ",")) or rules.SAYS_NOTHING.search(sentence))
    return is_statement and len(sentence) <= LONGEST_SENTENCE and not has_worked_out_figure(sentence, claim.grounds)


def _repeats(sentence: str, claim: Claim) -> bool:
    """Tell whether a sentence is an unbroken part of a quote. A brief answer could still be the wrong part."""
    said, quotes = f" {' '.join(words_in(sentence))} ", claim.grounds.words_of_quotes
    return said in quotes if _answers_briefly(sentence, claim) else any(said in quote for quote in quotes)


def _answers_briefly(sentence: str, claim: Claim) -> bool:
    asked = claim.answers or claim.grounds.question
    return asked.rstrip().endswith("?") and len(sentence.split()) <= LONGEST_FRAGMENT


def _knows(checker: "Checker", claim: Claim) -> bool:
    return all(knows(checker, text) for text in (as_shown(claim.text), " ".join(claim.grounds.quotes)))


def _read(
    checker: "Checker", claims: Sequence[Claim], readings: Sequence[Sequence[CheckerInput]]
) -> dict[CheckerInput, Judgement]:
    """Read each sentence against its quotes. One that fails is read again with what surrounds them."""
    every = {each: claim for claim, own in zip(claims, readings, strict=True) for each in own}
    inferred = checker.infer([(each.premise, each.statement) for each in every])
    found = {each: _judgement_of(each, every[each], odds) for each, odds in zip(every, inferred, strict=True)}
    again = [each for each in every if found[each].fault and each.context]
    inferred = checker.infer([(f"{each.context} {each.premise}", each.statement) for each in again])
    # The context says who "she" is. It is no evidence, so it lifts a refusal and confirms nothing.
    return found | {each: Judgement() for each, odds in zip(again, inferred, strict=True) if odds.follows >= CONFIRMED}


def _judgement_of(reading: CheckerInput, claim: Claim, odds: "Inference") -> Judgement:
    if odds.is_against >= CONTRADICTED:
        return Judgement(AGAINST.format(one_line(reading.sentence, 60)))
    if _answers_briefly(reading.sentence, claim):  # it was read with its question, which proves nothing
        return Judgement()
    if odds.follows >= CONFIRMED:
        return Judgement(is_confirmed=True)
    part = claim._replace(text=reading.sentence)
    is_doubted = odds.follows < RULED_OUT and rules.has_new_words(part)
    if not (claim.may_be_none or claim.is_remark) and (is_doubted or rules.fault_of(rules.require_no_addition, part)):
        return Judgement(NOT_SHOWN.format(one_line(reading.sentence, 60)))
    return Judgement()


def _weighed(claim: Claim, read: Sequence[Judgement]) -> Judgement:
    if read and all(each.is_confirmed for each in read):
        every = _sentences_of(claim)
        is_all_read = len(read) == sum(not _repeats(each, claim) for each in every)
        if is_all_read and not any(may_open_with_unknown_name(each, claim.grounds) for each in every):
            return Judgement(is_confirmed=True)
    return Judgement(
        rules.fault_of(rules.require_own_words, claim) or next((each.fault for each in read if each.fault), "")
    )
