"""Put what a claim cites into plain sentences, since the claim checker was trained on nothing else."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import groupby
from typing import NamedTuple

from loom.changes.claims import Claim, subject_terms
from loom.changes.figures import figures_in
from loom.changes.grounds import Grounds
from loom.index.terms import DEFAULT
from loom.vault.names import stem
from loom.vault.sentences import sentences
from loom.vault.shown_text import as_shown
from loom.vault.tables import split_row

LONGEST_PREMISE, LONGEST_QUESTION = 600, 200  # characters. The checker loses its way in more
REPORTING = re.compile(
    r"\A(?:(?:according to|in) (?:your|the) notes?,|(?:your|the) notes? (?:says?|states?|mentions?)(?: that)?"
    r"|you (?:also )?(?:noted|wrote|mentioned) that) ",
    re.IGNORECASE,
)
THE_OWNER = re.compile(r"\b[Tt]he owner(?P<whose>['’]s)?\b(?! of)")
ISO_DAY = re.compile(r"\b\d{4}-\d\d-\d\d\b")
WRAPPED = re.compile(r"(?<=[a-z,])\r?\n(?=[a-z]+ )")
LIST_MARK = re.compile(r"[\s>#]*(?P<bullet>(?:[-*+•]|\d+[.)])\s+)?(?:\[(?P<box>.)\] )?")
PROPERTY = re.compile(r"(?P<key>[a-z][\w -]{0,30}?|\w[\w -]{0,30}?(?=::))::?(?: +(?P<value>.*))?")
SPEAKER = re.compile(r"([A-Z][\w'’-]+(?: [A-Z][\w'’-]+){0,2}): ")
TABLE_RULE = re.compile(r"[\s|:-]*")
FIRST_PERSON = re.compile(
    r"\b(?:I(?:['’](?:m|ve|d|ll)| am| was| have)?(?![/.]\w)|[Mm]y(?:self)?|me|[Ww]e(?:['’](?:re|ve))?|[Oo]ur|us)\b"
)
# Each as it is said to the owner, and of a named speaker.
IN_OTHER_PERSONS = {
    **dict.fromkeys(("i", "me", "myself"), ("you", "{}")),
    **dict.fromkeys(("i'm", "i am"), ("you are", "{} is")),
    **dict.fromkeys(("i've", "i have"), ("you have", "{} has")),
    **dict.fromkeys(("we", "us"), ("you", "they")),
    "my": ("your", "{}'s"),
    "i'd": ("you would", "{} would"),
    "i'll": ("you will", "{} will"),
    "i was": ("you were", "{} was"),
    "we're": ("you are", "they are"),
    "we've": ("you have", "they have"),
    "our": ("your", "their"),
}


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
    speaker: str
    text: str


def reading_of(sentence: str, claim: Claim, *, is_fragment: bool) -> CheckerInput:
    """Pair a sentence with what its quotes say of it. A fragment is read as the answer to its question."""
    grounds = claim.grounds
    chosen = _about(sentence, list(_quoted_in(grounds)))
    is_to_owner = bool(re.search(r"\byour?\b", statement := plainly(_as_stated(sentence)), re.IGNORECASE))
    parts = []
    for subject, own in groupby(chosen, lambda each: each.subject):
        parts += [f"{plainly(subject)}:"] if subject else []
        parts += [plainly(each.text, "" if is_to_owner else each.speaker) for each in own]
    premise, asked = " ".join(parts), plainly((claim.answers or grounds.question)[-LONGEST_QUESTION:])
    statement = _without_derived_days(statement, premise)
    if is_fragment:
        return CheckerInput(sentence, f"{asked} {statement}", f"{asked} {premise}", "")
    first = chosen[0].citation if chosen else 0
    before, is_found, _ = "".join(grounds.around[first : first + 1]).partition(grounds.citations[first].quote)
    return CheckerInput(
        sentence, statement, premise, f"{plainly(as_shown(before)) if is_found else ''} {asked}".strip()
    )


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
    shared = [wanted & (_terms(each.text) | _terms(each.speaker) | _terms(each.subject)) for each in quoted]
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


def _quoted_in(grounds: Grounds) -> Iterator[_Quoted]:
    for at, (cited, quote) in enumerate(zip(grounds.citations, grounds.quotes, strict=True)):
        lead, day = (next(iter(each[at:]), None) or "" for each in (grounds.leads, grounds.days))
        title = stem(cited.path) if cited.path else ""
        place = ", ".join(dict.fromkeys(filter(None, [title, as_shown(cited.heading)])))
        subject = f"{place}, {day}" if day and not re.search(r"\d{4}", place) else place
        for speaker, line in _lines(as_shown(str(lead)) + quote, title or "it"):
            for sentence in sentences(line, cautious=True):
                yield _Quoted(at, subject, speaker, sentence if sentence[-1] in ".!?:" else f"{sentence}.")


def plainly(text: str, speaker: str = "") -> str:
    """Spell dates out, and say "you" for the owner's "I", as an answer does. A speaker's "I" becomes their name."""

    def in_another_person(found: re.Match[str]) -> str:
        to_owner, of_speaker = IN_OTHER_PERSONS[found[0].lower().replace("’", "'")]
        return of_speaker.format(speaker) if speaker else to_owner

    return FIRST_PERSON.sub(in_another_person, ISO_DAY.sub(_spelt_day, " ".join(text.split())))


def _spelt_day(found: re.Match[str]) -> str:
    with suppress(ValueError):
        day = date.fromisoformat(found[0])
        return f"{day:%B} {day.day}, {day.year}"
    return found[0]


def _lines(quote: str, title: str) -> Iterator[tuple[str, str]]:
    """Yield each line's speaker and its words. A property, a checkbox or a table's row is put into a sentence."""
    columns: list[str] = []
    key = ""
    lines = [line for line in WRAPPED.sub(" ", quote).splitlines() if not TABLE_RULE.fullmatch(line)]
    for line in lines:
        mark = LIST_MARK.match(line)
        assert mark
        rest = line[mark.end() :].strip()
        if rest.startswith("|"):
            cells = [cell.strip() for cell in split_row(rest)]
            named = (f"the {name} is {cell}" for name, cell in zip(columns, cells, strict=False) if cell)
            if columns or len(lines) == 1:
                yield "", ", ".join(named if columns else cells)
            columns = columns or cells
        elif mark["box"]:
            yield "", f"{'Still to do' if mark['box'] == ' ' else 'Done'}: {rest}"
        elif found := PROPERTY.fullmatch(rest):
            key = "" if found["value"] else found["key"]
            if found["value"]:
                yield "", _property(title, found["key"], found["value"])
        elif key and mark["bullet"]:
            yield "", _property(title, key, rest)
        else:
            speaker = SPEAKER.match(rest)
            yield speaker[1] if speaker else "", rest


def _property(title: str, key: str, value: str) -> str:
    bare = value.strip("\"'[]")
    return f"The {key.replace('_', ' ')} of {title} is {bare}"
