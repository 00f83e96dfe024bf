"""Lessons and exam readiness, for a host. With no model of Loom's own, the host plays the skill itself."""

from typing import Annotated

from pydantic import Field

from loom.agent import budget
from loom.agent.session import Session
from loom.core.result import Json
from loom.features.tutor import tasks, turns
from loom.features.tutor.lesson import FEYNMAN, TUTOR
from loom.features.tutor.readiness import assess, known_topics
from loom.features.tutor.syllabus import syllabus_in_vault

SubjectName = Annotated[str, Field(description="A wiki cluster, folder, #tag, note or topic.")]
Words = Annotated[str, Field(description="The learner's own words, unchanged. Empty starts or resumes the lesson.")]
End = Annotated[bool, Field(description="End the lesson, and get its summary.")]
PLAY = "Loom has no model of its own. Follow the {skill} skill yourself (`get_skill` has it), and call `{tool}`."


def tutor(session: Session, subject: SubjectName, answer: Words = "", end: End = False) -> Json:
    """Take one turn of a lesson, in which Loom teaches from the notes by asking. Show the learner the `text`, and pass
    on their answer in the next call. Never answer for them."""
    return _turn(session, TUTOR, subject, answer, end, "submit_turn")


def feynman(session: Session, subject: SubjectName, explanation: Words = "", end: End = False) -> Json:
    """Have the learner's explanation of a subject corrected from the notes, with one follow-up. Show its `text`."""
    return _turn(session, FEYNMAN, subject, explanation, end, "submit_examination")


def readiness(session: Session, syllabus: Annotated[str, Field(description="A note or file in the vault.")]) -> Json:
    """Mark each item of a syllabus or past paper as missing from the notes, not yet recalled, or known, in a note.
    With a model of Loom's own it is a queued job, whose result `loom_status` shows."""
    with session.notes() as notes:
        found, known = syllabus_in_vault(notes, syllabus), known_topics(notes)
    if budget.has_model(session.vault):
        return {"status": "queued", "id": tasks.queue_readiness(session.vault, found.path, session.reply_to).id}
    advice = f"For better than shared words: {PLAY.format(skill='readiness', tool='submit_readiness')}"
    return {"status": "checked", **assess(session, found).as_json(), "known_topics": known, "next": advice}


def _turn(session: Session, kind: str, subject: str, words: str, end: bool, submit_tool: str) -> Json:
    vault = session.vault
    if end:
        return {"status": "ended", **turns.end_by_subject(vault, kind, subject, words).as_json()}
    lesson = turns.hear(vault, kind, subject, words)
    if budget.has_model(vault) or not turns.needs_model(lesson):
        return {"status": "asked", **turns.respond(lesson).as_json()}
    with session.notes() as notes:
        brief = turns.brief_for(notes, lesson)
    lesson.set(sources=lesson.sources_with(session.caller.read))  # the host hands its turn in with another call
    return {"status": "your_turn", "next": PLAY.format(skill=kind, tool=submit_tool), **brief}
