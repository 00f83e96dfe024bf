"""Check what a tutor states about the notes. Praise, and a report of the learner's own words, claim nothing."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from loom.agent.correction import allow_one_correction
from loom.agent.referee import UNREAD, Ruling, faults_of, rule_on
from loom.agent.session import Session
from loom.changes.citation import Citation
from loom.changes.claims import TAKES_NOTHING, Claim, subject_terms
from loom.changes.denials import verdict_of
from loom.changes.evidence import grounds_of
from loom.changes.grounds import Grounds
from loom.changes.judging import TO_THE_READER
from loom.features.tutor.lesson import LessonNote
from loom.privacy.gate import Gate
from loom.vault.sentences import sentence_spans

REPORT = re.compile(r"\byou (?:said|say|wrote|thought|suggested) ((?:(?! but )[^,;.:—])+)", re.IGNORECASE)
ABOUT_THE_ANSWER = re.compile(
    r"\b(?:good|nice|well done|right|correct|exactly|close|almost|quite|part|idea|point|step|gap|missing|left out|think"
    r"|again|try|answer|explanation|explained|reasoning|vague|said)\b",
    re.IGNORECASE,
)
PRAISE_BEFORE = re.compile(
    r"\A(?:(?:good|nice|great|well done|right|correct|exactly|close|almost|not quite)[,:;—] ?(?:and |but )?"
    r"|the (?:point|idea|answer) is that )",
    re.IGNORECASE,
)
LONGEST_REMARK = 2  # words that carry a subject, as in "Sehr gut"
LONGEST_HEARD = 4000


def what_stands(
    session: Session,
    notes: Gate,
    lesson: LessonNote,
    texts: Sequence[tuple[str, Sequence[Citation]]],
    again: Callable[[], object],
) -> list[str]:
    """Give each text without the sentences that its quotes do not bear out, once they have had their correction."""
    said = notes.masked(lesson.unanswered, lesson.path)[-LONGEST_HEARD:]
    claims: dict[tuple[int, int, int], Claim] = {}
    for number, (text, cited) in enumerate(texts):
        grounds = replace(grounds_of(notes, cited, said), is_answer=True)
        for span, stated in _statements(text, said):
            claims[number, *span] = feedback_claim(stated, grounds)
    asked = notes.masked(lesson.last_reply, lesson.path)[-LONGEST_HEARD:] if lesson.is_shown(notes) else ""
    ruled = rule_on(session, list(claims.values()), f"The tutor: {asked}\nThe learner: {said}")
    rulings = [Ruling() if _is_remark(*each) else each[1] for each in zip(claims.values(), ruled, strict=True)]
    faults = faults_of(list(claims.values()), rulings)
    allow_one_correction(session, f"{lesson.path} {len(lesson.turns)}", faults, again)
    kept = [text for text, _ in texts]
    for (number, start, end), ruling in reversed(list(zip(claims, rulings, strict=True))):
        if ruling.fault:
            kept[number] = kept[number][:start] + kept[number][end:].lstrip()
    return [text.strip() for text in kept]


def _statements(text: str, said: str) -> Iterator[tuple[tuple[int, int], str]]:
    """Yield each sentence's place and what it states, apart from a yes or no and from what the learner is told back."""

    def unless_repeated(report: re.Match[str]) -> str:
        return "You said so" if subject_terms(report[1], "english") <= subject_terms(said, "english") else report[0]

    for start, end in sentence_spans(text, cautious=True):
        stated = REPORT.sub(unless_repeated, verdict_of(text[start:end])[1]).strip()
        if re.search(r"\w", stated):
            yield (start, end), stated


def feedback_claim(stated: str, grounds: Grounds) -> Claim:
    """Praise before a fact does not make a remark of it. A word to the learner is one."""
    rest = PRAISE_BEFORE.sub("", stated)
    if subject_terms(rest, grounds.language) & subject_terms(grounds.text, grounds.language):
        stated = rest
    return Claim(stated, grounds, is_remark=bool(ABOUT_THE_ANSWER.search(stated) or TO_THE_READER.search(stated)))


def _is_remark(claim: Claim, ruling: Ruling) -> bool:
    """Tell praise from a claim where no referee did. It has none of the quotes' words, and no figure or name."""
    terms = subject_terms(claim.text, claim.grounds.language)
    if ruling.fault not in (TAKES_NOTHING, UNREAD) or terms & subject_terms(claim.grounds.text, claim.grounds.language):
        return False
    return len(terms) <= LONGEST_REMARK or bool(ABOUT_THE_ANSWER.search(claim.text))
