"""The end of a lesson: where the learner stands, and what to do next."""

import shlex
from collections.abc import Iterator

from loom.core import registry
from loom.core.caller import Caller
from loom.core.errors import NotFound
from loom.core.feature import Hook
from loom.features.tutor import learner, teaching
from loom.features.tutor.lesson import FEYNMAN, TUTOR, Lesson, Said
from loom.privacy.gate import Gate
from loom.vault.links import wikilink
from loom.vault.markdown import literal
from loom.vault.names import one_line
from loom.vault.vault import Vault
from loom.work.flashcards import LONGEST_TOPIC, CardMaker
from loom.work.transcripts import LOOM

MOST_LISTED = 6


def end_by_subject(vault: Vault, kind: str, subject: str, last_words: str) -> Said:
    if not (lesson := teaching.open_lesson(vault, kind, subject)):
        raise NotFound("No lesson on that is open, so there is none to end.")
    return end(teaching.add_words(lesson, last_words))


def end(lesson: Lesson, *, in_chat: bool = False) -> Said:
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
    return Said(
        "\n".join(lines), lesson.subject, lesson.path, judged=[each for some in listed.values() for each in some]
    )


def _next_steps(lesson: Lesson, weak: list[learner.Topic], in_chat: bool) -> Iterator[str]:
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
