"""Store a lesson as its transcript: a note whose properties say where it stands, so that any process can go on."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from loom.changes.citation import Citation
from loom.core.errors import Refused
from loom.features.tutor import TutorSettings, learner
from loom.features.tutor.subjects import Subject
from loom.privacy import shelter
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.links import find_links, wikilink
from loom.vault.names import SYNC_CONFLICT, fold, new_id
from loom.vault.note import Note
from loom.vault.properties import compose
from loom.vault.vault import Vault
from loom.work.transcripts import LOOM, Turn, format_turn, turns_in

TUTOR, FEYNMAN = "tutor", "feynman"
LESSON_NAME = re.compile(r"\d{4}-\d\d-\d\d \d{4} .+\.md")
MOST_OPEN = 30


class TutorTurn(NamedTuple):
    """One turn of Loom's."""

    text: str  # all of it, in Markdown
    subject: str
    transcript: str
    question: str = ""
    topic: str = ""
    hint_level: int = 0
    citations: Sequence[Citation] = ()
    judged: Sequence[learner.Topic] = ()

    def as_json(self) -> dict[str, Any]:
        judged = [{"topic": topic.name, "standing": topic.standing} for topic in self.judged]
        return {**self._asdict(), "citations": [cited._asdict() for cited in self.citations], "judged": judged}


class LessonNote:
    def __init__(self, vault: Vault, path: str) -> None:
        self.note = shelter.read(vault, path) or Note(path, b"")
        self.vault, self.path = vault, self.note.path
        self.kind, self.subject = self.note.get("lesson"), self.note.get("subject")

    @property
    def turns(self) -> list[Turn]:
        return turns_in(self.note)

    @property
    def unanswered(self) -> str:
        """What the learner has said since Loom's last turn."""
        turns = self.turns
        start = max((at + 1 for at, turn in enumerate(turns) if turn.speaker == LOOM), default=0)
        return "\n\n".join(turn.text for turn in turns[start:])

    @property
    def last_reply(self) -> str:
        return next((turn.text for turn in reversed(self.turns) if turn.speaker == LOOM), "")

    @property
    def topic(self) -> str:
        return self.note.get("topic")

    @property
    def hint_level(self) -> int:
        return next((level for level in range(learner.MOST_HELP + 1) if str(level) == self.note.get("hint")), 0)

    @property
    def sources(self) -> list[str]:
        targets = (link.target for link in find_links(" ".join(self.note.get_list("sources"))))
        return [target if (self.vault.root / target).is_file() else f"{target}.md" for target in targets]

    @property
    def is_open(self) -> bool:
        gap = timedelta(hours=min(TutorSettings.of(self.vault.settings).tutor_session_gap_h, 1e6))
        return not self.note.get("ended") and self.since("last", self.vault.now()) <= gap

    def was_helped_with(self, topic: str) -> bool:
        return learner.key_of(topic) in map(learner.key_of, self.note.get_list("helped"))

    def since(self, key: str, now: datetime) -> timedelta:
        with suppress(ValueError):
            return now - datetime.fromisoformat(self.note.get(key)).astimezone()
        return timedelta.max

    def is_shown(self, notes: Gate) -> bool:
        sources = " ".join(self.note.get_list("sources"))
        return notes.shows_parts_of(self.note) and notes.shows_derived(sources, self.path)

    def sources_with(self, paths: Iterable[str]) -> list[str]:
        """Give the value for `sources`, once a model has been given these notes too."""
        return as_links([path for path in (*self.sources, *paths) if path != self.path])

    def fresh(self) -> "LessonNote":
        return LessonNote(self.vault, self.path)

    def add(self, speaker: str, text: str, id: str = "", state: Mapping[str, object] | None = None) -> "LessonNote":
        """Add a turn. One with the same `id` is added only once."""
        mark = f" %%{id}%%" if id else ""
        turn = format_turn(speaker, f"{self.vault.now():%H:%M}", self.vault.redact(text), id)
        return self._write({"last": self.vault.timestamp(), **(state or {})}, turn, mark)

    def set(self, **state: object) -> "LessonNote":
        return self._write(state)

    def _write(self, state: Mapping[str, object], turn: str = "", mark: str = "") -> "LessonNote":
        self.vault.require_home()
        with self.vault.lock("lesson-notes"):
            note = before = self.fresh().note
            if not (mark and mark in note.text):
                for key, value in state.items():
                    note = note.with_property(key, value)
                files.replace(self.vault.root / note.path, (note.appended(turn) if turn else note).data, before.data)
        return self.fresh()


def folder_of(vault: Vault) -> str:
    return vault.layout.existing_case(f"{vault.layout['study']}/lessons")


def open_lessons(vault: Vault) -> Iterator[LessonNote]:
    """Yield the open lessons, newest first."""
    folder = folder_of(vault)
    names = sorted(filter(LESSON_NAME.fullmatch, shelter.names_in(vault, folder)), reverse=True)
    lessons = (LessonNote(vault, f"{folder}/{name}") for name in names[:MOST_OPEN] if not SYNC_CONFLICT.search(name))
    return (lesson for lesson in lessons if lesson.is_open)


def lesson_in(vault: Vault, chat: str) -> LessonNote | None:
    return next((each for each in open_lessons(vault) if each.note.get("chat") == chat), None)


def current(notes: Gate, kind: str, subject: Subject) -> LessonNote | None:
    """Find the open lesson on a subject. One that rests on a note which has turned private is over."""
    same = (each for each in open_lessons(notes.vault) if (each.kind, fold(each.subject)) == (kind, fold(subject.name)))
    return next((lesson for lesson in same if lesson.is_shown(notes)), None)


def resume_or_begin(notes: Gate, kind: str, subject: Subject) -> LessonNote:
    vault = notes.vault
    vault.require_home()
    wanted = f"{folder_of(vault)}/{vault.now():%Y-%m-%d %H%M} {subject.name} ({kind}).md"
    if not notes.shows_place(f"{folder_of(vault)}/"):
        raise Refused("The study folder is private, so no model may read a lesson. Set LOOM_STUDY_DIR to another.")
    with vault.lock("lesson-notes"):
        if lesson := current(notes, kind, subject):
            return lesson
        path = shelter.free_home(vault, wanted)
        properties = {"id": new_id(), "lesson": kind, "subject": subject.name, "asked-for": subject.asked}
        # Its name may be that of a note or a folder, so it has a source from the start.
        sources = as_links([subject.paths[0], *notes.caller.read])
        text = compose({**properties, "last": vault.timestamp(), "sources": sources, **learner.UNSEARCHED}, "")
        files.create(vault.root / path, vault.redact(text).encode())
    return LessonNote(vault, path)


def as_links(paths: list[str]) -> list[str]:
    return sorted({wikilink(path) for path in paths})
