"""Mark each item of a syllabus as missing from the notes, not yet recalled, or known.

The result is a note, gaps for the builder, and topics for the tutor and for flashcards.
"""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, groupby, product
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from loom.agent import budget
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.agent.tool import Arguments
from loom.changes.citation import Citation
from loom.changes.evidence import Quote, cite_all, overlaps
from loom.core import registry
from loom.core.errors import ModelUnavailable, Refused, RunFailed
from loom.core.feature import Hook
from loom.core.result import Json, bold, dim, note_link
from loom.core.wording import plural
from loom.features.search.tools import FOR_READING, as_passage
from loom.features.tutor import TutorSettings, learner
from loom.features.tutor.learner import KNOWN, SKIP, STANDINGS, UNTRIED, Topic, key_of
from loom.features.tutor.subjects import file_name
from loom.features.tutor.syllabus import MOST_ITEMS, Syllabus, SyllabusItem, syllabus_in_vault
from loom.features.tutor.teaching_rules import quotation
from loom.index.filters import has_phrase
from loom.index.scores import Match
from loom.index.terms import FUNCTION_WORDS, analyzer, is_unspaced, language_of_text, pairs, words_in
from loom.privacy.gate import Gate
from loom.vault import files, markdown
from loom.vault.authorship import WRITTEN_BY_LOOM, inert, loom_spans
from loom.vault.links import LINK, wikilink
from loom.vault.markdown import literal
from loom.vault.names import fold, id_for, one_line, stem
from loom.vault.note import Note
from loom.vault.private_folders import whereabouts
from loom.vault.properties import compose
from loom.vault.sentences import sentence_spans
from loom.vault.vault import Vault
from loom.work.complaints import Complaints
from loom.work.flashcards import LONGEST_TOPIC, CardMaker, CardsWanted
from loom.work.page import read_page, write_page

MISSING, NOT_RECALLED = "missing", "not_recalled"
TITLES = {MISSING: "Missing from your notes", NOT_RECALLED: "Not yet recalled", KNOWN: "Known"}
MOST_CARD_TOPICS = 5
FILE_ID = "syllabus-id"
BY_WORDS = (
    "judged by shared words, with no model. That shows that a note mentions an item, not that it explains it, "
    "and it misses a note that uses other words."
)
ITEMS_IN_A_RUN, PASSAGES_FOR_AN_ITEM, LISTED_TOPICS = 12, 3, 300
LEAST_SHARE = 2 / 3  # of the item's words
LEAST_NEW_WORDS = 4  # that the syllabus lacks, or a copy of it would cover it
CANDIDATES, LONGEST_QUOTE = 6, 700
# They say what to do with a subject, and notes on it seldom have them.
INSTRUCTIONS = """
    describe explain define discuss outline state compare contrast evaluate identify list give name understand know
    recall calculate derive show prove summarise summarize distinguish difference briefly example one two three four
    five students able meant term using including introduction overview basics
"""
PARAGRAPH = re.compile(r"\S.*(?:\n(?![ \t]*#)[ \t]*\S.*)*")
ONLY_NAMES = re.compile(
    rf"^#{{1,6}} .*|^(?:[^\w\n\[]|\d)*(?:(?:{LINK.pattern})[^\w\n\[]*)+$|^[ \t]*[-*+] \[ \].*", re.MULTILINE
)


class Mark(NamedTuple):
    item: SyllabusItem
    status: str
    citation: Citation | None
    by_model: bool
    standing: str


class ReadinessReport(NamedTuple):
    path: str
    subject: str
    marks: Sequence[Mark]
    gaps: Sequence[str]  # the ids of the complaints that were filed just now
    card_topics: Sequence[str]
    notice: str = ""

    def having(self, status: str) -> list[Mark]:
        return [mark for mark in self.marks if mark.status == status]

    @property
    def tally(self) -> str:
        known, waiting, missing = (len(self.having(status)) for status in (KNOWN, NOT_RECALLED, MISSING))
        return f"{known} of {len(self.marks)} known, {waiting} not yet recalled, {missing} missing from your notes."

    @property
    def caveat(self) -> str:
        by_words = [mark for mark in self.marks if not mark.by_model]
        if not by_words:
            return ""
        which = "The items" if len(by_words) == len(self.marks) else f"{len(by_words)} of the items"
        return f"{which} were {BY_WORDS}"

    def as_json(self) -> dict[str, Any]:
        items = [
            {"number": number, **mark.item._asdict(), "status": mark.status}
            | {
                "judged_by": "model" if mark.by_model else "words",
                "citation": mark.citation and mark.citation._asdict(),
            }
            for number, mark in enumerate(self.marks, 1)
        ]
        fields = {key: value for key, value in self._asdict().items() if key != "marks"}
        counts = {status: len(self.having(status)) for status in TITLES}
        return {**fields, **counts, "notice": f"{self.notice} {self.caveat}".strip() or None, "items": items}


class ItemFinding(Arguments):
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


def assess(session: Session, syllabus: Syllabus, subject: str = "") -> ReadinessReport:
    """Check a syllabus. An item that no model could judge is judged by its words, and the report says so."""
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
    return _record_result(session, syllabus, marks, subject)._replace(notice=notice)


def submit_readiness(
    session: Session,
    syllabus: str,
    findings: Annotated[list[ItemFinding], Field(min_length=1, max_length=MOST_ITEMS)],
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
    return _record_result(session, found, marks).as_json()


def report_lines(report: ReadinessReport) -> Iterator[str]:
    yield bold(report.tally)
    for status, title in TITLES.items():
        if marks := report.having(status):
            yield from ("", bold(title))
        for mark in marks:
            source = dim(f"  {note_link(mark.citation.path)}") if mark.citation else ""
            yield f"  {one_line(mark.item.text, 90)}{source}"
    yield ""
    if report.caveat:
        yield dim(report.caveat)
    if report.gaps:
        yield f"Filed {plural(len(report.gaps), 'gap')} for the builder."
    if report.card_topics:
        yield f"Queued for a model: flashcards on {plural(len(report.card_topics), 'item')}."
    if report.having(NOT_RECALLED):
        yield f"To practise: loom tutor {shlex.quote(report.subject)}"
    yield f"The result is in {note_link(report.path)}"


def known_topics(notes: Gate) -> list[str]:
    return [topic.name for topic in _every_topic(notes) if topic.standing == KNOWN]


def _every_topic(notes: Gate) -> list[Topic]:
    return [topic for subject in learner.subjects(notes.vault) for topic in learner.topics_of(notes, subject)]


def _checked(notes: Gate, syllabus: Syllabus, findings: Sequence[ItemFinding]) -> dict[int, Judged]:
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

    def mark(item: SyllabusItem, by_model: Judged | None) -> Mark:
        cited = by_model.citation if by_model else coverage.passage_for(item)
        same = [topic for terms, topic in tried if terms == coverage.subject_of(item.text)]
        latest = max(same, key=lambda topic: topic.asked or "by the owner", default=None)
        # How the item itself last went outweighs a model's view of related topics.
        is_known = latest.standing == KNOWN if latest else bool(by_model and by_model.is_recalled)
        if_not_known = NOT_RECALLED if cited else MISSING
        status = KNOWN if is_known else if_not_known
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


def _record_result(session: Session, syllabus: Syllabus, marks: Sequence[Mark], subject: str = "") -> ReadinessReport:
    name = syllabus.name if subject in ("", syllabus.name) else file_name(f"{subject}/{syllabus.name}")
    vault, file_id = session.vault, id_for(fold(str(syllabus.file)))
    vault.require_home()
    wanted = [mark for mark in marks if mark.standing != SKIP]
    weak = [(mark, mark.citation.path) for mark in wanted if mark.status == NOT_RECALLED and mark.citation]
    with vault.lock("readiness"):
        path = _result_path(vault, name, file_id)
        subject = subject or stem(path)
        origin = wikilink(syllabus.path) if syllabus.path else ""
        learner.record(vault, subject, [Topic(mark.item.text, source=source) for mark, source in weak], origin=origin)
        gaps = _file_gaps(vault, origin, [mark.item for mark in wanted if mark.status == MISSING])
        cards = _queue_cards(session, subject, syllabus, [mark for mark, _ in weak])
        report = ReadinessReport(path, subject, marks, gaps, cards)
        if not (vault.root / path).exists():
            files.create(vault.root / path, compose({**learner.UNSEARCHED, FILE_ID: file_id}, "").encode())
        origin = origin or literal(f"{syllabus.file.parent.name}/{syllabus.file.name}")
        with session.notes() as notes:
            content = _text(notes, origin, report)
        write_page(vault, path, read_page(vault, path), content)
    return report


def _result_path(vault: Vault, name: str, file_id: str) -> str:
    """Find the result's note. Another syllabus of the same name gets a number, and a note of the owner's is refused."""
    names = (f"{name} {number}" if number > 1 else name for number in count(1))
    homes = (vault.layout.existing_case(f"{vault.layout['study']}/readiness/{each}.md") for each in names)
    paths = (whereabouts(vault, home) for home in homes)
    return next(path for path in paths if not (page := read_page(vault, path)) or page.get(FILE_ID) in ("", file_id))


def _file_gaps(vault: Vault, origin: str, missing: Sequence[SyllabusItem]) -> list[str]:
    """File missing items as gaps, each only once. More follow in a later check, as the builder closes these."""
    queue = Complaints(vault).queue
    states = {entry.id: entry.state for entry in queue.entries(*queue.states)}
    ids = {id_for("syllabus gap", key_of(item.text)): item for item in missing}
    room = TutorSettings.of(vault.settings).readiness_gaps - len(
        [id for id in ids if states.get(id) in queue.open_states]
    )
    fresh = [id for id in ids if id not in states][: max(0, room)]
    for id in fresh:
        text = inert(ids[id].text + (f" ({ids[id].section})" if ids[id].section else ""))
        queue.add(text, text, {"kind": "gap", "count": 1, "sources": origin or None, **WRITTEN_BY_LOOM}, id=id)
    return fresh


def _queue_cards(session: Session, subject: str, syllabus: Syllabus, weak: Sequence[Mark]) -> list[str]:
    """Ask for flashcards on the weakest items, if a feature makes them. Returns their topics."""
    makers: list[CardMaker] = registry.hooked(Hook.FLASHCARDS, session.settings)
    weakest = sorted(weak, key=lambda mark: STANDINGS.index(mark.standing))[:MOST_CARD_TOPICS]
    topics = [one_line(mark.item.text, LONGEST_TOPIC) for mark in weakest]
    for maker, topic in product(makers, topics):
        wanted = CardsWanted(topic, subject, syllabus.path, session.reply_to, f"readiness {key_of(topic)}")
        maker.queue(session.vault, wanted)
    return topics if makers else []


def _text(notes: Gate, origin: str, report: ReadinessReport) -> str:
    vault = notes.vault
    topics = learner.path_of(vault, report.subject)
    parts = [f"**{report.tally}**", f"Checked against {origin} on {vault.now():%Y-%m-%d}. {report.caveat}".strip()]
    advice = {
        MISSING: f"The builder takes up to {TutorSettings.of(vault.settings).readiness_gaps} of these at a time.",
        NOT_RECALLED: f"The tutor asks these from {wikilink(topics) if notes.shows(topics) else 'your learner note'}.",
        KNOWN: "You have recalled these without help, or marked them known.",
    }
    for status, title in TITLES.items():
        parts += [f"## {title}", advice[status]] if report.having(status) else []
        for section, marks in groupby(report.having(status), lambda mark: mark.item.section):
            parts.append("\n".join([*([f"**{literal(section)}**"] if section else []), *map(_entry, marks)]))
    return "\n\n".join(parts)


def _entry(mark: Mark) -> str:
    below = f"\n\t- {quotation(mark.citation)}" if mark.citation else ""
    return (
        f"- {literal(mark.item.text)}{'' if mark.citation or mark.status == MISSING else ' (no note was found)'}{below}"
    )


class Coverage:
    def __init__(self, notes: Gate, syllabus: Syllabus) -> None:
        self.notes, self.syllabus = notes, syllabus
        self._language = language_of_text(syllabus.text)
        self._instructions = self.terms(INSTRUCTIONS) if self._language == "english" else set()
        self._in_syllabus = self.terms(syllabus.text)

    def terms(self, text: str) -> set[str]:
        words = (word for word in words_in(text) if word not in FUNCTION_WORDS[self._language])
        stem = analyzer(self._language).stem
        return {term for word in words for term in (pairs(word) if is_unspaced(word) else [stem(word)])}

    def subject_of(self, text: str) -> set[str]:
        return self.terms(text) - self._instructions or self.terms(text)

    def candidates(self, item: SyllabusItem) -> list[Match]:
        wanted = self.subject_of(item.text)
        query = " ".join(word for word in words_in(item.text) if self.terms(word) & wanted) or item.text
        return self.notes.search(query, CANDIDATES, within=lambda path: path != self.syllabus.path)

    def passage_for(self, item: SyllabusItem) -> Citation | None:
        wanted = self.subject_of(item.text)
        notes = filter(None, (self.notes.read_if_shown(match.hit.path) for match in self.candidates(item)))
        found = [each for note in notes for each in self._passages(note, wanted)] if wanted else []
        return max(found, key=lambda each: each[0])[1] if found else None

    def _passages(self, note: Note, wanted: set[str]) -> Iterator[tuple[tuple[int, ...], Citation]]:
        """Yield each passage that fits, with its worth. The note's name and the heading count as its words."""
        start = note.front.body_start
        unseen = [*loom_spans(note), *self.notes.withheld_spans(note.text, note.path)]
        text = markdown.blanked(markdown.visible(note.text, start), unseen)
        text = markdown.blanked(text, [found.span() for found in ONLY_NAMES.finditer(text)])
        headings = markdown.headings(note.text, start)
        is_about_it = set() < self.terms(note.title) <= wanted
        for paragraph in PARAGRAPH.finditer(text):
            heading = next((each.text for each in reversed(headings) if each.start < paragraph.start()), "")
            said, named = self.terms(paragraph[0]), self.terms(f"{note.title} {heading}") & wanted
            shared = (said & wanted) | named
            if len(shared) >= LEAST_SHARE * len(wanted) and len(said - self._in_syllabus) >= LEAST_NEW_WORDS:
                spans = sentence_spans(text, *paragraph.span())
                sentences = ((max(first, last - LONGEST_QUOTE), last) for first, last in spans)
                best = max(sentences, key=lambda span: len(self.terms(text[slice(*span)]) & wanted), default=None)
                if best and not overlaps(best, [*unseen, *markdown.spans(note.text, "comment")]):
                    heading, quote = self.notes.masked(heading, note.path), note.text[slice(*best)].strip()
                    worth = is_about_it, len(shared), len(named) + len(self.terms(quote) & wanted)
                    yield worth, Citation(note.path, heading, note.line_at(best[0]), quote)
