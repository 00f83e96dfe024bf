"""Take a lesson's turns and end it, for a terminal, a chat or a tool. The learner's words are stored first."""

import json
import shlex
from collections.abc import Iterator
from typing import Any

from loom.agent import budget
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.core import registry
from loom.core.caller import Caller
from loom.core.errors import ModelUnavailable, NotFound, RunFailed, UsageError
from loom.core.feature import Hook
from loom.features.tutor import learner
from loom.features.tutor.learner import MOST_HELP
from loom.features.tutor.lesson import FEYNMAN, TUTOR, LessonNote, TutorTurn, current, resume_or_begin
from loom.features.tutor.subjects import find_subject
from loom.index.query import MAX_QUERY_LENGTH
from loom.operation.request import Progress
from loom.privacy.gate import Gate
from loom.vault.links import wikilink
from loom.vault.markdown import literal
from loom.vault.names import one_line
from loom.vault.vault import Vault
from loom.work.flashcards import LONGEST_TOPIC, CardMaker
from loom.work.transcripts import LOOM, OWNER

LONGEST_ANSWER = 50_000  # about an hour of speech
REMEMBERED_TURNS, LISTED_NOTES, LISTED_TOPICS, PASSAGES, LONGEST_REMARKS = 14, 80, 150, 6, 4000
NOW_PRIVATE = "This lesson rests on a note that is now private, or has gone. Start a new one."
NO_MODEL = (
    "A lesson needs a model, and Loom has none of its own. Set LOOM_PROVIDER=claude, "
    "or ask an MCP host to follow Loom's {kind} skill."
)

MOST_LISTED = 6


def hear(vault: Vault, kind: str, subject: str, words: str = "", id: str = "") -> LessonNote:
    """Resume or begin the lesson on a subject, and add the learner's words."""
    with Session(vault, kind).notes() as notes:
        lesson = resume_or_begin(notes, kind, find_subject(notes, subject))
    return add_words(lesson, words, id)


def add_words(lesson: LessonNote, words: str, id: str = "") -> LessonNote:
    if len(words) > LONGEST_ANSWER:
        raise UsageError(f"One turn can have {LONGEST_ANSWER:,} characters at most. Give it a part at a time.")
    return lesson.add(OWNER, words, id) if words.strip() else lesson


def open_lesson(vault: Vault, kind: str, subject: str) -> LessonNote | None:
    with Session(vault, kind).notes() as notes:
        return current(notes, kind, find_subject(notes, subject))


def needs_model(lesson: LessonNote) -> bool:
    return bool(lesson.unanswered) or (lesson.kind == TUTOR and not lesson.last_reply)


def no_model(kind: str) -> ModelUnavailable:
    return ModelUnavailable(NO_MODEL.format(kind=kind))


def respond(lesson: LessonNote, id: str = "", progress: Progress | None = None) -> TutorTurn:
    """Take Loom's next turn. If it is the learner's turn, repeat the open question, which costs nothing."""
    if not needs_model(lesson):
        if not lesson.last_reply:
            lesson = lesson.add(LOOM, _invitation(lesson), id, {"asked": lesson.vault.timestamp()})
        return TutorTurn(
            lesson.last_reply, lesson.subject, lesson.path, topic=lesson.topic, hint_level=lesson.hint_level
        )
    try:
        return _from_model(lesson, id, progress)
    except (ModelUnavailable, RunFailed) as error:
        if not lesson.unanswered:
            raise
        raise type(error)(f"{error} What you said is kept in {lesson.path}, and is answered when you resume.") from None


def brief_for(notes: Gate, lesson: LessonNote) -> dict[str, Any]:
    from loom.features.search.tools import as_passage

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


def _open_question(lesson: LessonNote) -> dict[str, object]:
    if not lesson.topic:
        return {}
    level = lesson.hint_level
    levels = {"hint_level_if_missed": min(MOST_HELP, level + 1), "highest_hint_level_if_right": max(0, level - 1)}
    return {
        "topic": lesson.topic,
        "answer_in": lesson.note.get("answer-in"),
        **(levels if lesson.kind == TUTOR else {}),
    }


def _invitation(lesson: LessonNote) -> str:
    return (
        f"Explain {literal(lesson.subject)}, or one part of it, in your own words, as if to someone who is new to it."
    )


def _from_model(lesson: LessonNote, id: str, progress: Progress | None) -> TutorTurn:
    vault = lesson.vault
    if not budget.has_model(vault):
        raise no_model(lesson.kind)
    from loom.agent import runner
    from loom.features.search.tools import FOR_READING
    from loom.features.tutor.teaching_rules import LessonRun, submit_examination, submit_turn

    session = LessonRun(vault, lesson.kind, subject=id, path=lesson.path, heard=len(lesson.turns))
    session.progress = progress or session.progress
    with session.notes() as notes:
        notes.require_open()
        if not lesson.is_shown(notes):
            raise UsageError(NOW_PRIVATE)
        brief = brief_for(notes, lesson)
    offered = (*FOR_READING, submit_turn, submit_examination)
    runner.run(session, shipped_skill(lesson.kind), offered, json.dumps(brief, ensure_ascii=False))
    if not isinstance(session.outcome, TutorTurn):
        why = "did not pass Loom's checks" if session.refusals else "had nothing that Loom could check"
        raise RunFailed(f"The model's reply {why}, so it was withheld. Try again.")
    return session.outcome


def end_by_subject(vault: Vault, kind: str, subject: str, last_words: str) -> TutorTurn:
    if not (lesson := open_lesson(vault, kind, subject)):
        raise NotFound("No lesson on that is open, so there is none to end.")
    return end(add_words(lesson, last_words))


def end(lesson: LessonNote, *, in_chat: bool = False) -> TutorTurn:
    vault = lesson.vault
    with Gate(vault, Caller.remote_owner()) as notes:
        topics, path = learner.topics_of(notes, lesson.subject), learner.path_of(vault, lesson.subject)
        is_linked = bool(topics) and notes.shows(path)
    known = sorted((topic for topic in topics if topic.standing == learner.KNOWN), key=lambda topic: topic.asked)
    listed = {"Known": known[-MOST_LISTED:], "To work on": learner.weakest(topics)[:MOST_LISTED]}
    lines = [f"The lesson on {literal(lesson.subject)} is over."]
    lines += [f"{label}: {'; '.join(literal(each.name) for each in some)}." for label, some in listed.items() if some]
    if is_linked:
        lines.append(f"It is all in {wikilink(path)}.")
    if lesson.unanswered:
        lines.append("Your last words were not judged. They are in the transcript.")
    lines += ["", *_next_steps(lesson, listed["To work on"], in_chat)]
    lesson.add(
        LOOM, "\n".join(lines), state={"ended": True, "chat": None, "sources": lesson.sources_with(notes.caller.read)}
    )
    return TutorTurn(
        "\n".join(lines), lesson.subject, lesson.path, judged=[each for some in listed.values() for each in some]
    )


def _next_steps(lesson: LessonNote, weak: list[learner.Topic], in_chat: bool) -> Iterator[str]:
    def step(purpose: str, shell_command: str, chat_command: str, words: str, switch: str) -> str:
        command = f"{chat_command} {words}" if in_chat else f"{shell_command} {shlex.quote(words)}"
        if lesson.vault.settings.is_on(switch):
            return f"{purpose}: `{command}`"
        return f"{purpose}: `{command}` (once `LOOM_{switch.upper()}=1` is set)"

    subject = lesson.note.get("asked-for")
    if lesson.kind == TUTOR:
        yield step("Explain it in your own words", "loom feynman", "/feynman", subject, FEYNMAN)
    elif weak:
        yield step("Work on the weak spots", "loom tutor", "/tutor", subject, TUTOR)
    topic = one_line(weak[0].name if weak else subject, LONGEST_TOPIC)
    for added in registry.added_to(Hook.FLASHCARDS):
        maker: CardMaker = added.load()
        yield step("Keep it with cards", maker.shell_command, maker.chat_command, topic, added.switch[0])
