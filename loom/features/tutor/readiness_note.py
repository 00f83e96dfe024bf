"""What comes of checking a syllabus: a note, gaps for the builder, and topics for the tutor and for flashcards."""

from collections.abc import Sequence
from itertools import count, groupby, product
from typing import Any, NamedTuple

from loom.agent.session import Session
from loom.changes.citation import Citation
from loom.core import registry
from loom.core.feature import Hook
from loom.features.tutor import TutorSettings, learner
from loom.features.tutor.learner import KNOWN, SKIP, STANDINGS, Topic, key_of
from loom.features.tutor.method import quotation
from loom.features.tutor.subjects import file_name
from loom.features.tutor.syllabus import Item, Syllabus
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.authorship import WRITTEN_BY_LOOM, inert
from loom.vault.links import wikilink
from loom.vault.markdown import literal
from loom.vault.names import fold, id_for, one_line, stem
from loom.vault.private_folders import whereabouts
from loom.vault.properties import compose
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


class Mark(NamedTuple):
    item: Item
    status: str
    citation: Citation | None
    by_model: bool
    standing: str


class Report(NamedTuple):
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
        some = sum(not mark.by_model for mark in self.marks)
        return f"{'The items' if some == len(self.marks) else f'{some} of the items'} were {BY_WORDS}" * bool(some)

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


def act_on(session: Session, syllabus: Syllabus, marks: Sequence[Mark], subject: str = "") -> Report:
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
        report = Report(path, subject, marks, gaps, cards)
        if not (vault.root / path).exists():
            files.create(vault.root / path, compose({**learner.UNSEARCHED, FILE_ID: file_id}, "").encode())
        origin = origin or literal(f"{syllabus.file.parent.name}/{syllabus.file.name}")
        with session.notes() as notes:
            content = _text(notes, origin, report)
        write_page(vault, path, read_page(vault, path), content)
    return report


def _result_path(vault: Vault, name: str, file_id: str) -> str:
    """Another file of the same name gets a number. A note of the owner's is refused, before anything is done."""
    names = (f"{name} {number}" if number > 1 else name for number in count(1))
    homes = (vault.layout.existing_case(f"{vault.layout['study']}/readiness/{each}.md") for each in names)
    paths = (whereabouts(vault, home) for home in homes)
    return next(path for path in paths if not (page := read_page(vault, path)) or page.get(FILE_ID) in ("", file_id))


def _file_gaps(vault: Vault, origin: str, missing: Sequence[Item]) -> list[str]:
    """An item is filed once, ever. More follow in a later check, as the builder closes these."""
    queue = Complaints(vault).queue
    states = {entry.id: entry.state for entry in queue.entries(*queue.states)}
    ids = {id_for("syllabus gap", key_of(item.text)): item for item in missing}
    room = TutorSettings.of(vault.settings).readiness_gaps - sum(states.get(id) in queue.open_states for id in ids)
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


def _text(notes: Gate, origin: str, report: Report) -> str:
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
