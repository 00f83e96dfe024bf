"""Say why a reader's answer cannot be shown as one. It was trained on encyclopedia articles, and errs on notes."""

import re
from collections.abc import Callable

from loom.changes.denials import denials_in
from loom.changes.evidence import overlaps
from loom.changes.figures import SPELT
from loom.features.ask import asking
from loom.features.ask.asking import OpenQuestion, terms_in
from loom.features.ask.reading import ReadPassage
from loom.index.retelling import FIRST_PERSON, HOW_TO, OWNER, speaker_at
from loom.index.terms import DEFAULT, words_in
from loom.when.dates import day_in

LONGEST_SENTENCE = 1000
TERMS_TO_A_NAME = 4
ONLY_SUPPOSED = re.compile(
    rf"\b(?:if|might|maybe|perhaps|wish|wonder\w*|thinking (?:of|about)|considering|{OWNER} (?:should|could))\b", re.I
)
NO_LONGER = re.compile(r"\b(?:(?<!is )(?<!are )used to|former(?:ly)?|previous(?:ly)?|originally|at first)\b", re.I)
ONCE_WAS = re.compile(r"\b(?:was|were)(?: \w+)? \W?\Z")
INTENDED = re.compile(r"\b(?:(?:want|hop(?:e|ing)|plan|intend)\w*|would (?:like|love)) to\b", re.IGNORECASE)
FOR_AN_INTENTION = re.compile(r"\b(?:will|would|should|going|to|want\w*|hop\w+|plan\w*|inten\w+|goals?|why)\b", re.I)
FOLDER_OF_PEOPLE = re.compile(r"\b(?:people|persons?|contacts|friends|family)/", re.IGNORECASE)
FIELD_OF_A_PERSON = re.compile(r"^(?:birthday|born|phone|e-?mail):", re.IGNORECASE | re.MULTILINE)
FILING_PROPERTY = re.compile(r"(?:tags?|cssclass(?:es)?):", re.IGNORECASE)
NUMBERED_THING = re.compile(r"(?!(?:aged?|about|around|nearly|almost|over|under|just|only|turn\w+) )[a-z]+ \d+", re.I)
CLAUSE_END = re.compile(r"[,;:.(–—]| but | and | which | because ")
A_TIME = re.compile(
    r"\d|\b(?:(?:mon|tues?|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*|\w*(?:day|week|night)\w*"
    r"|(?:month|year|hour|minute|decade|morning|evening|time)s?|\w*noon|tomorrow|spring|summer|autumn|fall|winter|easter"
    r"|christmas|centur\w+|after|before|during|when|once|until|ago|age|era|period)\b",
    re.IGNORECASE,
)
A_SHARE = re.compile(r"\d|\b(?:half|third|quarter|a|an|no|none|few|several|single|all|every)\b", re.IGNORECASE)
BLANK = re.compile(
    r"_{3}|\.{4}|……|\b[xX]{3,}\b|(?i:\b(?:dd|mm)[/.-](?:dd|mm)\b|\byyyy\b|\btb[acd]\b)|\{\{|<%"
    r"|(?<!\[)[\[<(](?i:enter|insert|your|fill|type|write)\b(?![^\]]*\]\()"
)
Doubt = Callable[[OpenQuestion, ReadPassage], bool]


def doubt_about(question: OpenQuestion, reading: ReadPassage) -> str:
    """Name the first reason against an answer, or give nothing."""
    return next((doubt.__name__ for doubt in DOUBTS if doubt(question, reading)), "")


def cannot_be_quoted(question: OpenQuestion, reading: ReadPassage) -> bool:
    if not (reading.span and reading.block) or reading.span[1] > reading.block.end:
        return True
    start, end = reading.sentence
    return overlaps((start, end), reading.hidden) or end - start > LONGEST_SENTENCE or end > reading.rating.end


def is_left_blank(question: OpenQuestion, reading: ReadPassage) -> bool:
    return bool(BLANK.search(reading.note.text, *reading.sentence))


def repeats_the_question(question: OpenQuestion, reading: ReadPassage) -> bool:
    is_new = set(words_in(reading.words)) - set(words_in(question.text))
    return not is_new and not re.search(r" (?:or|between) ", question.text)


def is_of_another_kind(question: OpenQuestion, reading: ReadPassage) -> bool:
    words = reading.words
    if question.matches(asking.FOR_YEARS_OF_AGE) and NUMBERED_THING.fullmatch(words):
        return True
    if question.matches(asking.FOR_A_FIGURE):
        is_a_date = bool(day_in(words)) and (
            question.matches(asking.FOR_AN_AGE) or "how long" not in question.text.lower()
        )
        return is_a_date or not (A_SHARE.search(words) or SPELT.search(words) or A_TIME.search(words))
    if question.matches(asking.FOR_A_PERSON_OR_PLACE) and not question.matches(asking.FOR_A_TIME):
        is_a_verb = reading.is_open_task and re.match(rf"{re.escape(words)} (?!to |will )", reading.said)
        return bool(is_a_verb) or not re.search(r"[^\W\d]", words)
    return question.matches(asking.FOR_A_TIME) and not A_TIME.search(words)


def lacks_a_name(question: OpenQuestion, reading: ReadPassage) -> bool:
    """A reader takes Lisbon for Porto. A long question has enough else to go by, and may spell a name otherwise."""
    lacking = [name for name in [*question.names, *question.subjects] if name.isdisjoint(reading.terms)]
    return len(lacking) * TERMS_TO_A_NAME >= len(question.terms) and bool(lacking)


def is_of_another_time(question: OpenQuestion, reading: ReadPassage) -> bool:
    for when in question.times:
        is_spelt = not when.is_relative and terms_in(when.words) <= (
            terms_in(reading.said) if reading.day else reading.terms
        )
        if not (is_spelt or (reading.day and when.holds(reading.day.toordinal()))):
            return True
    return False


def is_one_record_of_many(question: OpenQuestion, reading: ReadPassage) -> bool:
    assert reading.block
    is_record = reading.day or reading.block.is_row or reading.block.is_item
    wanted = question.over_records if is_record else set()
    if question.matches(asking.FOR_A_COUNT):
        wanted = wanted | terms_in(" ".join(asking.WORKED_OUT.findall(question.text)), with_light=True)
    return not wanted <= terms_in(reading.said, with_light=True)


def is_one_item_of_a_list(question: OpenQuestion, reading: ReadPassage) -> bool:
    """The question names a list or a table, and nothing in it sets this item or row apart from the others."""
    block = reading.block
    if reading.is_properties or not (block and (block.is_item or block.is_row) and question.matches(asking.FOR_THINGS)):
        return False
    has_siblings = sum((each.lead, each.is_row) == (block.lead, block.is_row) for each in reading.blocks) > 1
    telling = question.terms - terms_in(reading.place)
    return has_siblings and telling.isdisjoint(terms_in(reading.note.text[block.start : block.end]))


def is_a_property_not_asked_for(question: OpenQuestion, reading: ReadPassage) -> bool:
    """Retold, every property reads like the answer to "what is X", and a tag like that to any question."""
    if not reading.is_properties or reading.is_field_asked_for:
        return False
    is_only_named = question.terms <= terms_in(" ".join(reading.note.names), with_light=True)
    is_filing = FILING_PROPERTY.match(reading.note.text, reading.sentence[0]) and "tag" not in question.terms
    return bool(is_filing) or (is_only_named and question.matches(asking.FOR_A_DEFINITION))


def is_out_of_date(question: OpenQuestion, reading: ReadPassage) -> bool:
    """The question asks what is, and the note says what was."""
    if not question.matches(asking.IN_THE_PRESENT) or NO_LONGER.search(question.text):
        return False
    clause = _clause_before(reading)
    return bool(NO_LONGER.search(clause) or ONCE_WAS.search(clause))


def is_someone_elses(question: OpenQuestion, reading: ReadPassage) -> bool:
    """Her doctor is not mine, and mine is not Ann's."""
    for asked in asking.POSSESSION.finditer(question.text):
        holder = terms_in(f"{asked['other'] or ''} {OWNER if question.is_about_the_owner else ''}")
        for said in asking.POSSESSION.finditer(reading.said):
            if terms_in(said["thing"]) & terms_in(asked["thing"]) and not holder & (named := terms_in(said[0])):
                return bool(asked["own"] or (named and said[0][0].isupper()))
    return False


def is_in_anothers_note(question: OpenQuestion, reading: ReadPassage) -> bool:
    """A note about Ann leaves out her name, as a diary leaves out "I". Its "Passport expires in May" is not mine."""
    note = reading.note
    is_about_a_person = FOLDER_OF_PEOPLE.search(note.path) or FIELD_OF_A_PERSON.search(note.text)
    if not (is_about_a_person and question.is_about_the_owner) or OWNER in reading.said:
        return False
    return bool(name := terms_in(" ".join(note.names))) and name.isdisjoint(question.terms)


def is_said_by_another(question: OpenQuestion, reading: ReadPassage) -> bool:
    """The question is about one person, and the sentence is what another says of themselves."""
    text, (start, end) = reading.note.text, reading.sentence
    if speaker := speaker_at(text, end):
        named = [name for name in question.names if name & reading.speakers]
        if named and not any(name & terms_in(speaker) for name in named):
            return True
    is_only_about_the_owner = question.is_about_the_owner and not (question.names or question.matches(HOW_TO))
    return is_only_about_the_owner and bool(FIRST_PERSON.search(text, start, end)) and OWNER not in reading.said


def is_not_stated(question: OpenQuestion, reading: ReadPassage) -> bool:
    """The note only asks, supposes or plans it."""
    if INTENDED.search(_clause_before(reading)) and not question.matches(FOR_AN_INTENTION):
        return True
    is_planned = reading.is_open_task and question.matches(asking.ABOUT_THE_PAST)
    is_supposed = ONLY_SUPPOSED.search(reading.said) and not re.search(
        r"(?i)\b(?:if|might|would|could|want)", question.text
    )
    return (
        is_planned
        or bool(is_supposed and (OWNER in reading.said or ONLY_SUPPOSED.match(reading.said)))
        or reading.said.rstrip('"”)* ').endswith("?")
    )


def is_denied(question: OpenQuestion, reading: ReadPassage) -> bool:
    clause = _clause_before(reading)
    if not question.matches(asking.FOR_A_REASON):
        clause += reading.words
    return bool(denials_in(clause, DEFAULT)) and not denials_in(question.text, DEFAULT)


def _clause_before(reading: ReadPassage) -> str:
    return CLAUSE_END.split(reading.said.partition(reading.words)[0])[-1]


DOUBTS: tuple[Doubt, ...] = (
    cannot_be_quoted,
    is_left_blank,
    repeats_the_question,
    is_of_another_kind,
    lacks_a_name,
    is_of_another_time,
    is_one_record_of_many,
    is_one_item_of_a_list,
    is_a_property_not_asked_for,
    is_out_of_date,
    is_someone_elses,
    is_in_anothers_note,
    is_said_by_another,
    is_not_stated,
    is_denied,
)
