"""Lessons in a chat. For some minutes after a question, a plain or spoken message is the answer to it."""

from datetime import datetime, timedelta
from functools import partial

from loom.agent import budget
from loom.features.builder.replies import open_questions
from loom.features.chat import deciding, keeping, prompts
from loom.features.chat.command import Command
from loom.features.chat.received import Received, Reply
from loom.features.tutor import ending, jobs, teaching
from loom.features.tutor.lesson import FEYNMAN, TUTOR, Lesson, open_lessons
from loom.features.tutor.syllabus import shown_path
from loom.index.candidates import has_phrase
from loom.index.terms import words_in
from loom.vault.markdown import literal
from loom.vault.names import id_for
from loom.work.transcripts import LOOM

QUOTED_WORDS = 6  # enough to know a quoted message by, and few enough to come before its first link


def turn_in_lesson(message: Received) -> Reply | None:
    """The reply, if the message belongs to a lesson."""
    lesson = _lesson_in(message) if message.vault.settings.is_on("tutor", "feynman") else None
    if not lesson or not (lesson.kind in (TUTOR, FEYNMAN) and message.settings.is_on(lesson.kind)):
        return None
    if message.edits:
        if not any(turn.id == message.edits for turn in lesson.turns):
            return None
        if not lesson.unanswered:
            message.kept_in.append(lesson.path)  # or memory would take the edit for a statement
            return Reply("That answer has been judged already. Send a new message to go on.")
    elif not _is_expected(message, lesson) or _is_for_another_handler(message):
        return None
    verdict = deciding.VERDICT.fullmatch(message.text.strip())
    if verdict and verdict["code"] and (reply := deciding.decision_in(message)):  # or it is a phrase: "no mass"
        return reply
    message.kept_in.append(teaching.add_words(lesson, message.text, message.id).path)
    jobs.queue_turn(message.vault, lesson.path, message.chat, id_for("lesson", message.id))
    return Reply("Checking that against your notes…")


def _lesson_in(message: Received) -> Lesson | None:
    return next((each for each in open_lessons(message.vault) if each.note.get("chat") == message.chat), None)


def _is_expected(message: Received, lesson: Lesson) -> bool:
    """A reply that quotes the lesson counts at any time, and one that quotes anything else never does."""
    if quoted := " ".join(words_in(message.item.note.get("quoted"))[:QUOTED_WORDS]):
        return any(has_phrase(turn.text, quoted) for turn in lesson.turns if turn.speaker == LOOM)
    waited = lesson.since("asked", datetime.fromtimestamp(message.sent).astimezone())
    return waited <= timedelta(minutes=message.vault.settings.tutor_chat_minutes)


def _is_for_another_handler(message: Received) -> bool:
    from loom.features.chat.conversation import (
        REMIND_ME,
        SEND_ME,  # which imports this module
    )

    text, vault = message.text.strip(), message.vault
    if any(pattern.fullmatch(text) for pattern in (deciding.UNDO, REMIND_ME, SEND_ME, keeping.WEB_ADDRESS)):
        return True
    if (verdict := deciding.VERDICT.fullmatch(text)) and not verdict["code"]:
        return bool(prompts.just_shown(message, [*prompts.open_proposals(vault), *open_questions(vault)]))
    coded = deciding.CODE_FIRST.fullmatch(text)
    return bool(coded and any(item.id.startswith(coded[1].lower()) for item in open_questions(vault)))


def _start(kind: str, message: Received, subject: str) -> Reply:
    vault = message.vault
    if not budget.has_model(vault):
        raise teaching.no_model(kind)
    lesson = teaching.hear(vault, kind, subject)
    message.kept_in.append(lesson.path)  # the command names its subject
    while earlier := _lesson_in(message):
        earlier.set(chat=None)
    lesson = lesson.set(chat=message.chat, asked=vault.timestamp(), last=vault.timestamp())
    manner = (
        f"For {vault.settings.tutor_chat_minutes} minutes after each question, what you type or say is your answer. "
        "/save keeps a thought instead, and /end ends the lesson."
    )
    if teaching.needs_model(lesson):
        jobs.queue_turn(vault, lesson.path, message.chat, id_for("lesson", message.id))
        return Reply(f"A lesson on {literal(lesson.subject)}. {manner}", lesson.sources)
    return Reply(f"{teaching.respond(lesson).text}\n\n{manner}", lesson.sources)


def _end(message: Received, words: str) -> Reply:
    if not (lesson := _lesson_in(message)):
        return Reply("No lesson is going on here.")
    with message.notes() as notes:
        is_shown = lesson.is_shown(notes)
    said = ending.end(lesson, in_chat=True)
    return Reply(said.text, lesson.fresh().sources) if is_shown else Reply("The lesson is over.")


def _readiness(message: Received, name: str) -> Reply:
    with message.notes() as notes:
        path = shown_path(notes, name)
    message.kept_in.append(path)  # the command names it
    jobs.queue_readiness(message.vault, path, message.chat, id_for("readiness", message.id))
    return Reply("Loom is checking it against your notes, and will report here.")


COMMANDS = {
    TUTOR: Command(partial(_start, TUTOR), "SUBJECT", "be taught it by questions", for_model=True, switch=TUTOR),
    FEYNMAN: Command(partial(_start, FEYNMAN), "SUBJECT", "explain it, and be corrected", switch=FEYNMAN),
    "end": Command(_end, "", "end the lesson", switch=("tutor", "feynman")),
    "readiness": Command(_readiness, "SYLLABUS", "check it against what you know", for_model=True, switch="readiness"),
}
