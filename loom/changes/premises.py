"""Put what a claim cites into plain sentences, since the claim checker was trained on nothing else."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from loom.changes.claims import Claim, subject_terms
from loom.changes.figures import figures_in
from loom.changes.grounds import Grounds
from loom.index.retelling import FIRST_PERSON, OWNER, Retold, retold_question
from loom.index.terms import DEFAULT
from loom.vault.names import stem
from loom.vault.sentences import sentences
from loom.vault.shown_text import as_shown

LONGEST_PREMISE, LONGEST_QUESTION = 600, 200  # characters. The checker loses its way in more
REPORTING = re.compile(
    r"\A(?:(?:according to|based on|from|in) (?:your|the) notes?,"
    r"|(?:your|the) notes? (?:says?|states?|mentions?)(?: that)?"
    r"|you (?:also )?(?:noted|wrote|mentioned) that) ",
    re.IGNORECASE,
)
THE_OWNER = re.compile(r"\b[Tt]he owner(?P<whose>['’]s)?\b(?! of)")
ISO_DAY = re.compile(r"\b\d{4}-\d\d-\d\d\b")
LIST_MARK = re.compile(r"[\s>#]*(?:(?:[-*+•]|\d+[.)])\s+)?(?:\[.\] )?")
CHECKBOX = re.compile(r"^[ \t>]*(?:[-*+] )?\[(.)\] ", re.MULTILINE)
PROPERTY = re.compile(r"[a-z][\w -]{0,30}:(?:\s|\Z)")
TABLE_HEAD = re.compile(r"\A(\|.*)\n(?![ |:-]*$)(?=\|)", re.MULTILINE)
THE_OWNERS_NAME = re.compile(rf"\b{OWNER}('s| is| has| was| does)?\b")
TO_THE_OWNER = {None: "you", "'s": "your", " is": "you are", " has": "you have", " was": "you were", " does": "you do"}


class CheckerInput(NamedTuple):
    """One sentence of a claim, as the checker gets it."""

    sentence: str
    statement: str
    premise: str
    context: str  # the question, and the words before the quote


class _Quoted(NamedTuple):
    """One sentence of a quote."""

    citation: int
    subject: str  # the note's title, the heading and the day
    text: str


def reading_of(sentence: str, claim: Claim, *, is_fragment: bool) -> CheckerInput:
    """Pair a sentence with what its quotes say of it. A fragment is read as the answer to its question."""
    grounds = claim.grounds
    statement = _to_the_owner(_as_stated(sentence))
    is_to_owner = bool(re.search(r"\byour?\b", statement, re.IGNORECASE))
    chosen = _about(sentence, list(_quoted_in(grounds, is_to_owner=is_to_owner)))
    parts = []
    for subject, own in groupby(chosen, lambda each: each.subject):
        parts += [f"{subject}:"] if subject else []
        parts += [each.text for each in own]
    premise, asked = " ".join(parts), _to_the_owner((claim.answers or grounds.question)[-LONGEST_QUESTION:])
    statement = _without_derived_days(statement, premise)
    if is_fragment:  # with a question mark in it, the checker would not take it for a statement
        statement = f"{asked.rstrip('?.:')}: {statement.rstrip('.')}."
    first = chosen[0].citation if chosen else 0
    before, is_found, _ = "".join(grounds.around[first : first + 1]).partition(grounds.citations[first].quote)
    context = f"{_to_the_owner(before) if is_found else ''} {'' if is_fragment else asked}"
    return CheckerInput(sentence, statement, premise, context.strip())


def _as_stated(sentence: str) -> str:
    """Leave out the sentence's layout, and its report that a note says so."""
    stated = REPORTING.sub("", LIST_MARK.sub("", sentence, 1))
    return THE_OWNER.sub(lambda found: "your" if found["whose"] else "you", stated)


def _without_derived_days(statement: str, premise: str) -> str:
    """Leave out a day that code has worked out from "yesterday" or a date. The checker would call it another day."""
    said, given = figures_in(statement), figures_in(premise)
    days = [day.written for day in said.days if day.day and day[2:] not in {each[2:] for each in given.days}]
    for written in [*days, *(name for name in said.weekdays if name not in given.weekdays)]:
        statement = re.sub(rf"(?:\bon )?(?:the )?{re.escape(written)}\b,? ?", "", statement, flags=re.IGNORECASE)
    return statement


def _about(sentence: str, quoted: Sequence[_Quoted]) -> list[_Quoted]:
    """Choose what the checker can take in of the quotes: what has the words of the sentence, and what stands by it."""
    if sum(len(each.text) for each in quoted) <= LONGEST_PREMISE and len({each.subject for each in quoted}) < 3:
        return list(quoted)
    wanted = _terms(sentence)
    shared = [wanted & (_terms(each.text) | _terms(each.subject)) for each in quoted]
    chosen: list[int] = []
    room = LONGEST_PREMISE
    while room > 0:
        best = max(range(len(quoted)), key=lambda at: len(shared[at] & wanted))
        if chosen and not shared[best] & wanted:
            break
        chosen.append(best)
        wanted, room = wanted - shared[best], room - len(quoted[best].text)
    beside = (at for at, each in enumerate(quoted) if at not in chosen and each.citation == quoted[chosen[0]].citation)
    for at in sorted(beside, key=lambda at: abs(at - chosen[0])):
        if (room := room - len(quoted[at].text)) > 0:
            chosen.append(at)
    return [quoted[at] for at in sorted(chosen)]


def _terms(text: str) -> frozenset[str]:
    return subject_terms(text, DEFAULT)


def _quoted_in(grounds: Grounds, *, is_to_owner: bool) -> Iterator[_Quoted]:
    for at, cited in enumerate(grounds.citations):
        lead, day = (next(iter(each[at:]), None) or "" for each in (grounds.leads, grounds.days))
        title = stem(cited.path) if cited.path else ""
        place = ", ".join(dict.fromkeys(filter(None, [title, as_shown(cited.heading)])))
        subject = _to_the_owner(f"{place}, {day}" if day and not re.search(r"\d{4}", place) else place)
        for sentence in sentences(_retold(f"{lead}{cited.quote}", title or "it", is_to_owner), cautious=True):
            yield _Quoted(at, subject, sentence)


@lru_cache(128)  # each sentence of a text meets the same quotes
def _retold(quote: str, title: str, is_to_owner: bool) -> str:
    """Retell a quote as for the reader, but with the state of a task. Any speaker may be the "you" of a claim."""
    text = CHECKBOX.sub(lambda box: "Still to do: " if box[1] == " " else "Done: ", quote)
    text = TABLE_HEAD.sub(r"\1\n|---|\n", text)
    if is_to_owner:
        text = FIRST_PERSON.sub(lambda word: retold_question(word[0]), text)
    return _plainly(Retold(text, 0, len(text), subject=title if PROPERTY.match(text) else "").text)


def _to_the_owner(text: str) -> str:
    return _plainly(FIRST_PERSON.sub(lambda word: retold_question(word[0]), as_shown(text)))


def _plainly(retold: str) -> str:
    """Spell dates out, and say "you" for the owner, as an answer does."""
    spelt = ISO_DAY.sub(_spelt_day, " ".join(retold.split()))
    return THE_OWNERS_NAME.sub(lambda found: TO_THE_OWNER[found[1]], spelt)


def _spelt_day(found: re.Match[str]) -> str:
    with suppress(ValueError):
        day = date.fromisoformat(found[0])
        return f"{day:%B} {day.day}, {day.year}"
    return found[0]
