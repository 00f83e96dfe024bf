"""One turn of a lesson, for the terminal, a chat or a tool. The learner's words are stored before any model runs."""

import json
from typing import Any

from loom.agent import budget
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.core.errors import ModelUnavailable, RunFailed, UsageError
from loom.features.tutor import learner
from loom.features.tutor.learner import MOST_HELP
from loom.features.tutor.lesson import TUTOR, Lesson, Said, current, resume_or_begin
from loom.features.tutor.method import LessonRun
from loom.features.tutor.subjects import find_subject
from loom.index.query import MAX_QUERY_LENGTH
from loom.operation.request import Progress
from loom.privacy.gate import Gate
from loom.vault.markdown import literal
from loom.vault.vault import Vault
from loom.work.transcripts import LOOM, OWNER

LONGEST_ANSWER = 50_000  # about an hour of speech
REMEMBERED_TURNS, LISTED_NOTES, LISTED_TOPICS, PASSAGES, LONGEST_REMARKS = 14, 80, 150, 6, 4000
NOW_PRIVATE = "This lesson rests on a note that is now private, or has gone. Start a new one."
NO_MODEL = (
    "A lesson needs a model, and Loom has none of its own. Set LOOM_PROVIDER=claude, "
    "or ask an MCP host to follow Loom's {kind} skill."
)


def hear(vault: Vault, kind: str, subject: str, words: str = "", id: str = "") -> Lesson:
    """The open lesson on a subject, or a new one, with the learner's words added."""
    with Session(vault, kind).notes() as notes:
        lesson = resume_or_begin(notes, kind, find_subject(notes, subject))
    return add_words(lesson, words, id)


def add_words(lesson: Lesson, words: str, id: str = "") -> Lesson:
    if len(words) > LONGEST_ANSWER:
        raise UsageError(f"One turn can have {LONGEST_ANSWER:,} characters at most. Give it a part at a time.")
    return lesson.add(OWNER, words, id) if words.strip() else lesson


def open_lesson(vault: Vault, kind: str, subject: str) -> Lesson | None:
    with Session(vault, kind).notes() as notes:
        return current(notes, kind, find_subject(notes, subject))


def needs_model(lesson: Lesson) -> bool:
    return bool(lesson.unanswered) or (lesson.kind == TUTOR and not lesson.last_reply)


def no_model(kind: str) -> ModelUnavailable:
    return ModelUnavailable(NO_MODEL.format(kind=kind))


def respond(lesson: Lesson, id: str = "", progress: Progress | None = None) -> Said:
    """Loom's next turn. If it is the learner's turn, the open question again, which costs nothing."""
    if not needs_model(lesson):
        if not lesson.last_reply:
            lesson = lesson.add(LOOM, _invitation(lesson), id, {"asked": lesson.vault.timestamp()})
        return Said(lesson.last_reply, lesson.subject, lesson.path, topic=lesson.topic, hint_level=lesson.hint_level)
    try:
        return _from_model(lesson, id, progress)
    except (ModelUnavailable, RunFailed) as error:
        kept = f" What you said is kept in {lesson.path}, and is answered when you resume." * bool(lesson.unanswered)
        raise type(error)(f"{error}{kept}") from None


def brief_for(notes: Gate, lesson: Lesson) -> dict[str, Any]:
    from loom.features.ask.tools import as_passage

    subject = find_subject(notes, lesson.note.get("asked-for") or lesson.subject)
    topics = learner.topics_of(notes, lesson.subject)
    weak, said = [topic.name for topic in learner.weak_spots(topics)], notes.masked(lesson.unanswered)
    about = f"{lesson.topic} {said}".strip() or " ".join(weak) or subject.name
    earlier = lesson.turns[-REMEMBERED_TURNS:]
    while earlier and earlier[-1].speaker == OWNER:
        earlier.pop()
    brief = {
        "subject": subject.asked,
        "today": f"{notes.vault.now():%Y-%m-%d}",
        "notes": subject.paths[:LISTED_NOTES],
        "passages": list(
            map(as_passage, notes.search(about[:MAX_QUERY_LENGTH], PASSAGES, within=set(subject.paths).__contains__))
        ),
        "topics": [topic._asdict() for topic in topics[-LISTED_TOPICS:]],
        "weak_spots": weak,
        "remarks": learner.remarks_on(notes, lesson.subject)[-LONGEST_REMARKS:],
        "earlier_turns": [{turn.speaker.replace(OWNER, "Learner"): notes.masked(turn.text)} for turn in earlier],
        "open_question": _open_question(lesson),
        "learner_says": said,
    }
    return {key: value for key, value in brief.items() if value}


def _open_question(lesson: Lesson) -> dict[str, object]:
    if not lesson.topic:
        return {}
    level = lesson.hint_level
    levels = {"hint_level_if_missed": min(MOST_HELP, level + 1), "highest_hint_level_if_right": max(0, level - 1)}
    return {
        "topic": lesson.topic,
        "answer_in": lesson.note.get("answer-in"),
        **(levels if lesson.kind == TUTOR else {}),
    }


def _invitation(lesson: Lesson) -> str:
    return (
        f"Explain {literal(lesson.subject)}, or one part of it, in your own words, as if to someone who is new to it."
    )


def _from_model(lesson: Lesson, id: str, progress: Progress | None) -> Said:
    vault = lesson.vault
    if not budget.has_model(vault):
        raise no_model(lesson.kind)
    from loom.agent import runner
    from loom.features.ask.tools import FOR_READING
    from loom.features.tutor.feynman import submit_examination
    from loom.features.tutor.tutoring import submit_turn

    session = LessonRun(vault, lesson.kind, subject=id, path=lesson.path, heard=len(lesson.turns))
    session.progress = progress or session.progress
    with session.notes() as notes:
        notes.require_open()
        if not lesson.is_shown(notes):
            raise UsageError(NOW_PRIVATE)
        brief = brief_for(notes, lesson)
    offered = (*FOR_READING, submit_turn, submit_examination)
    runner.run(session, shipped_skill(lesson.kind), offered, json.dumps(brief, ensure_ascii=False))
    if not isinstance(session.outcome, Said):
        why = "did not pass Loom's checks" if session.refusals else "had nothing that Loom could check"
        raise RunFailed(f"The model's reply {why}, so it was withheld. Try again.")
    return session.outcome
