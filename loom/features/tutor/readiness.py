"""Mark each item of a syllabus as missing from the notes, not yet recalled, or known."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from pydantic import Field

from loom.agent import budget
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.agent.tool import Arguments, Json
from loom.changes.citation import Citation
from loom.changes.evidence import Quote, cite_all
from loom.core.errors import ModelUnavailable, Refused, RunFailed
from loom.features.ask.tools import FOR_READING, as_passage
from loom.features.tutor import learner
from loom.features.tutor.coverage import Coverage
from loom.features.tutor.learner import KNOWN, UNTRIED, Topic, key_of
from loom.features.tutor.readiness_note import MISSING, NOT_RECALLED, Mark, Report, act_on
from loom.features.tutor.syllabus import MOST_ITEMS, Item, Syllabus, syllabus_in_vault
from loom.index.candidates import has_phrase
from loom.privacy.gate import Gate

ITEMS_IN_A_RUN, PASSAGES_FOR_AN_ITEM, LISTED_TOPICS = 12, 3, 300


class Finding(Arguments):
    number: int = Field(ge=1, description="The item's.")
    citation: Quote | None = Field(None, description="A passage that teaches the item. None if the notes lack it.")
    recalled_as: list[str] = Field([], description="The `known_topics` that together amount to all of the item.")


class Judged(NamedTuple):
    citation: Citation | None
    is_recalled: bool


@dataclass
class ReadinessRun(Session):
    syllabus: Syllabus | None = None
    numbers: Sequence[int] = ()


def submit_readiness(
    session: Session,
    syllabus: str,
    findings: Annotated[list[Finding], Field(min_length=1, max_length=MOST_ITEMS)],
) -> Json:
    """Hand in what the notes have on each item of a syllabus. Code checks the quotes and the recalled topics."""
    with session.notes() as notes:
        if isinstance(session, ReadinessRun) and session.syllabus:
            judged = _checked(notes, session.syllabus, findings)
            if left := [number for number in session.numbers if number not in judged]:
                raise Refused(f"Give a finding for every item. These have none: {left}.")
            session.outcome = {number: judged[number] for number in session.numbers}
            return {"status": "accepted"}
        found = syllabus_in_vault(notes, syllabus)
        marks = _marks(notes, found, _checked(notes, found, findings))
    return act_on(session, found, marks).as_json()


def assess(session: Session, syllabus: Syllabus, subject: str = "") -> Report:
    """What a model cannot judge, for whatever reason, is judged by its words, and the report says so."""
    session.vault.require_home()
    judged: dict[int, Judged] = {}
    notice = ""
    try:
        for first in range(1, len(syllabus.items) + 1, ITEMS_IN_A_RUN) if budget.has_model(session.vault) else ():
            judged |= _from_model(session, syllabus, range(first, min(first + ITEMS_IN_A_RUN, len(syllabus.items) + 1)))
    except (ModelUnavailable, RunFailed) as error:
        notice = str(error)
    with session.notes() as notes:
        marks = _marks(notes, syllabus, judged)
    return act_on(session, syllabus, marks, subject)._replace(notice=notice)


def known_topics(notes: Gate) -> list[str]:
    return [topic.name for topic in _every_topic(notes) if topic.standing == KNOWN]


def _every_topic(notes: Gate) -> list[Topic]:
    return [topic for subject in learner.subjects(notes.vault) for topic in learner.topics_of(notes, subject)]


def _checked(notes: Gate, syllabus: Syllabus, findings: Sequence[Finding]) -> dict[int, Judged]:
    known, judged, faults = set(map(key_of, known_topics(notes))), {}, []
    for finding in findings:
        try:
            if finding.number > len(syllabus.items):
                raise Refused(f"The syllabus has only {len(syllabus.items)} items.")
            cited = cite_all(notes, [finding.citation], as_evidence=True)[0] if finding.citation else None
            if cited and (cited.path == syllabus.path or has_phrase(syllabus.text, key_of(cited.quote))):
                raise Refused("That is the syllabus's own wording, which covers nothing. Quote what teaches it.")
            if not known.issuperset(map(key_of, finding.recalled_as)):
                raise Refused("`recalled_as` may name only `known_topics`.")
            judged[finding.number] = Judged(cited, bool(finding.recalled_as))
        except Refused as fault:
            faults.append(f"Item {finding.number}: {fault}")
    if faults:
        raise Refused(" ".join(faults))
    return judged


def _marks(notes: Gate, syllabus: Syllabus, judged: Mapping[int, Judged]) -> list[Mark]:
    coverage = Coverage(notes, syllabus)
    tried = [(coverage.subject_of(each.name), each) for each in _every_topic(notes) if each.standing != UNTRIED]

    def mark(item: Item, by_model: Judged | None) -> Mark:
        cited = by_model.citation if by_model else coverage.passage_for(item)
        same = [topic for terms, topic in tried if terms == coverage.subject_of(item.text)]
        latest = max(same, key=lambda topic: topic.asked or "by the owner", default=None)
        # How the item itself last went outweighs a model's view of related topics.
        is_known = latest.standing == KNOWN if latest else bool(by_model and by_model.is_recalled)
        status = KNOWN if is_known else NOT_RECALLED if cited else MISSING
        return Mark(item, status, cited, bool(by_model), latest.standing if latest else UNTRIED)

    return [mark(item, judged.get(number)) for number, item in enumerate(syllabus.items, 1)]


def _from_model(session: Session, syllabus: Syllabus, numbers: range) -> dict[int, Judged]:
    from loom.agent import runner

    session.progress(f"Checking items {numbers[0]} to {numbers[-1]} of {len(syllabus.items)}")
    run = ReadinessRun(session.vault, "readiness", subject=session.subject, syllabus=syllabus, numbers=numbers)
    with run.notes() as notes:
        coverage, items = Coverage(notes, syllabus), []
        for number in numbers:
            item = syllabus.items[number - 1]
            passages = [as_passage(match) for match in coverage.candidates(item)[:PASSAGES_FOR_AN_ITEM]]
            items.append({"number": number, **item._asdict(), "passages": passages})
        known = known_topics(notes)[-LISTED_TOPICS:]
    brief = json.dumps({"syllabus": syllabus.name, "items": items, "known_topics": known}, ensure_ascii=False)
    runner.run(run, shipped_skill("readiness"), [*FOR_READING, submit_readiness], brief)
    if not isinstance(run.outcome, dict):
        raise RunFailed("The model gave no findings that passed Loom's checks.")
    return run.outcome
