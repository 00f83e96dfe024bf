"""The end of a lesson: where the learner stands, and what to do next."""

import shlex

from loom.core.caller import Caller
from loom.features.anki.jobs import LONGEST_NAME
from loom.features.tutor import learner
from loom.features.tutor.lesson import FEYNMAN, TUTOR, Lesson
from loom.features.tutor.method import Said
from loom.privacy.gate import Gate
from loom.vault.links import wikilink
from loom.vault.markdown import literal
from loom.vault.names import one_line
from loom.work.transcripts import LOOM

MOST_LISTED = 6
ANKI = "anki"
PURPOSES = {TUTOR: "Work on the weak spots", FEYNMAN: "Explain it in your own words", ANKI: "Keep it with cards"}


def end(lesson: Lesson, *, in_chat: bool = False) -> Said:
    vault = lesson.vault
    with Gate(vault, Caller.remote_owner()) as notes:
        topics, path = learner.topics_of(notes, lesson.subject), learner.path_of(vault, lesson.subject)
        is_linked = bool(topics) and notes.shows(path)
    known = sorted((topic for topic in topics if topic.standing == learner.KNOWN), key=lambda topic: topic.asked)
    listed = {"Known": known[-MOST_LISTED:], "To work on": learner.weakest(topics)[:MOST_LISTED]}
    lines = [f"The lesson on {literal(lesson.subject)} is over."]
    lines += [f"{label}: {'; '.join(literal(each.name) for each in some)}." for label, some in listed.items() if some]
    lines += [f"It is all in {wikilink(path)}."] if is_linked else []
    lines += ["Your last words were not judged. They are in the transcript."] if lesson.unanswered else []
    steps = [FEYNMAN] if lesson.kind == TUTOR else [TUTOR] if listed["To work on"] else []
    subject = lesson.note.get("asked-for")
    for_cards = one_line(next((topic.name for topic in listed["To work on"]), subject), LONGEST_NAME)
    lines += ["", *(_step(lesson, name, subject, in_chat) for name in steps), _step(lesson, ANKI, for_cards, in_chat)]
    lesson.add(
        LOOM, "\n".join(lines), state={"ended": True, "chat": None, "sources": lesson.sources_with(notes.caller.read)}
    )
    return Said(
        "\n".join(lines), lesson.subject, lesson.path, judged=[each for some in listed.values() for each in some]
    )


def _step(lesson: Lesson, name: str, subject: str, in_chat: bool) -> str:
    command = f"/{name} {subject}" if in_chat else f"loom {name}{' --generate' * (name == ANKI)} {shlex.quote(subject)}"
    switch = "" if lesson.vault.settings.value(name) else f" (once `LOOM_{name.upper()}=1` is set)"
    return f"{PURPOSES[name]}: `{command}`{switch}"
