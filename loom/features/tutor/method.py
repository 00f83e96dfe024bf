"""What the tutor and the examiner are held to: one question, and what an answer does to a topic's standing."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from loom.agent.session import Session
from loom.changes.citation import Citation, note_and_heading
from loom.core.errors import Refused
from loom.features.tutor import learner
from loom.features.tutor.learner import KNOWN, LEARNING, MOST_HELP, SKIP, WEAK, Topic, key_of
from loom.features.tutor.lesson import Lesson, Said, current
from loom.features.tutor.subjects import find_subject
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.authorship import inert
from loom.vault.links import INERT_WIKILINK, wikilink
from loom.work.transcripts import LOOM

RIGHT, PARTLY = "right", "partly"
QUESTION_MARK = re.compile(r"[?？؟\u037e]|(?<=[α-ωά-ώ]);$")
LINK_OR_MATH = re.compile(rf"!?({INERT_WIKILINK.pattern}|(?<![\\$])\$(?!\s)[^$\[%<`]+(?<![\s\\])\$(?![\d$]))")
CLOSING_MARKS = " \n*_\"'”’»)"


@dataclass
class LessonRun(Session):
    path: str = ""  # of the lesson
    heard: int = 0  # how many of its turns the model has seen


def require_one_question(question: str, *other_texts: str) -> None:
    asked, *others = (markdown.prose(text).rstrip(CLOSING_MARKS) for text in (question, *other_texts))
    if [mark.end() for mark in QUESTION_MARK.finditer(asked)] != [len(asked)]:
        raise Refused("Ask exactly one question, which ends in its question mark. Keep any other for a later turn.")
    if any(map(QUESTION_MARK.search, others)):
        raise Refused("Only `question` may ask anything. Word the rest as statements.")


def topic_named(topics: Sequence[Topic], name: str) -> Topic:
    if not key_of(name):
        raise Refused("Name the topic in a few words.")
    return next((each for each in topics if key_of(each.name) == key_of(name)), Topic(" ".join(name.split())))


def topic_to_ask(topics: Sequence[Topic], name: str) -> Topic:
    if (topic := topic_named(topics, name)).standing == SKIP:
        raise Refused(f"The learner has marked {topic.name!r} to be skipped. Ask about something else.")
    return topic


def after_answer(lesson: Lesson, topic: Topic, verdict: str, hint_level: int, source: str) -> Topic:
    """Help grows by a step on a miss and shrinks by one on a success. Only recall without any makes a topic known."""
    if verdict == RIGHT:
        is_recalled = not hint_level and not lesson.was_helped_with(topic.name)
        standing, help = KNOWN if is_recalled else LEARNING, max(0, hint_level - 1)
    else:
        standing, help = LEARNING if verdict == PARTLY else WEAK, min(MOST_HELP, hint_level + 1)
    return Topic(topic.name, standing, help, f"{lesson.vault.now():%Y-%m-%d}", source or topic.source)


def quotation(cited: Citation) -> str:
    """Math and wikilinks stay as they are, which reads better, and a link is withheld if its note turns private."""
    parts = LINK_OR_MATH.split(" ".join(cited.quote.split()).removeprefix("- "))
    parts[::2] = [re.sub(r"\S+", lambda word: markdown.literal(word[0]), part) for part in parts[::2]]
    return f"“{''.join(parts)}” — {note_and_heading(cited)}"


@contextmanager
def taking_turn(session: Session, kind: str, subject: str) -> Iterator[tuple[Gate, Lesson]]:
    """Loom's own run is bound to its lesson, whatever subject the model names."""
    with session.vault.lock("lesson-turn"), session.notes() as notes:
        path = session.path if isinstance(session, LessonRun) else ""
        lesson = Lesson(session.vault, path) if path else current(notes, kind, find_subject(notes, subject))
        if not lesson:
            raise Refused(f"No lesson on that is open. Call `{kind}` first.")
        if isinstance(session, LessonRun) and session.heard != len(lesson.turns):
            session.heard = len(lesson.turns)
            raise Refused(f"The learner has added to their answer. Judge all of it: {notes.masked(lesson.unanswered)}")
        try:
            yield notes, lesson
        except Refused:
            session.refusals += 1
            raise


def conclude(
    session: Session, lesson: Lesson, said: Said, answer: Citation, helped: list[str], slips: list[tuple[Topic, str]]
) -> dict[str, Any]:
    """The learner note comes first, under a key, so that a turn which is taken again after a crash counts once."""
    said = said._replace(text=inert(said.text))
    key = f"lesson {lesson.note.get('id')} {len(lesson.turns)}"
    learner.record(session.vault, lesson.subject, said.judged, slips, key)
    sources = [*session.caller.read, answer.path, *(cited.path for cited in said.citations)]
    state = {
        "topic": said.topic,
        "hint": said.hint_level or None,
        "helped": helped or None,
        "answer-in": wikilink(answer.path),
        "asked": session.vault.timestamp(),
        "sources": lesson.sources_with(sources),
    }
    lesson.add(LOOM, said.text, session.subject, state)
    session.outcome = said
    return said.as_json()
