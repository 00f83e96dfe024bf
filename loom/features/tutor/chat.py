"""Lessons in a chat. For some minutes after a question, a plain or spoken message is the answer to it."""

from datetime import datetime, timedelta

from loom.features.builder.replies import open_questions
from loom.features.chat import captures, conversation, decision_prompts
from loom.features.chat.received import Received, Reply
from loom.features.chat.shown import just_shown
from loom.features.conversation import forms, step
from loom.features.tutor import TutorSettings, tasks, turns
from loom.features.tutor.lesson import FEYNMAN, TUTOR, LessonNote, lesson_in
from loom.index.filters import has_phrase
from loom.index.terms import words_in
from loom.vault.names import id_for
from loom.work.transcripts import LOOM

QUOTED_WORDS = 6  # enough to know a quoted message by, and few enough to come before its first link


def turn_in_lesson(message: Received) -> Reply | None:
    """Take a message as the learner's answer, if it is one."""
    lesson = lesson_in(message.vault, message.chat)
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
    verdict = conversation.VERDICT.fullmatch(message.text.strip())
    if verdict and verdict["code"] and (reply := conversation.act_on_verdict(message)):  # or it is a phrase: "no mass"
        return reply
    message.kept_in.append(turns.add_words(lesson, message.text, message.id).path)
    tasks.queue_turn(message.vault, lesson.path, message.chat, id_for("lesson", message.id))
    return Reply("Checking that against your notes…")


def _is_expected(message: Received, lesson: LessonNote) -> bool:
    """Tell whether a message comes as an answer. One that quotes the lesson always does, and one that quotes
    anything else never does."""
    if quoted := " ".join(words_in(message.item.note.get("quoted"))[:QUOTED_WORDS]):
        return any(has_phrase(turn.text, quoted) for turn in lesson.turns if turn.speaker == LOOM)
    waited = lesson.since("asked", datetime.fromtimestamp(message.sent).astimezone())
    return waited <= timedelta(minutes=TutorSettings.of(message.vault.settings).tutor_chat_minutes)


def _is_for_another_handler(message: Received) -> bool:
    text, vault = message.text.strip(), message.vault
    if any(pattern.fullmatch(text) for pattern in (conversation.UNDO, captures.WEB_ADDRESS)):
        return True
    # "Add the two sides" may well be an answer, so only these requests get through.
    if any(each.do in (step.COMMAND, step.UNDO) for each in forms.readings(text, message.said_at, has_model=False)):
        return True
    if (verdict := conversation.VERDICT.fullmatch(text)) and not verdict["code"]:
        return bool(just_shown(message, [*decision_prompts.open_proposals(vault), *open_questions(vault)]))
    coded = conversation.CODE_FIRST.fullmatch(text)
    return bool(coded and any(item.id.startswith(coded[1].lower()) for item in open_questions(vault)))
