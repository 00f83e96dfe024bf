"""Hold a lesson in a terminal: a conversation at a keyboard, and otherwise one turn."""

import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from loom.agent import budget
from loom.core.errors import ModelUnavailable, RunFailed, Unavailable, UsageError
from loom.core.parameters import Arg, Words
from loom.core.result import Result, bold, dim, note_link
from loom.features.tutor import TutorSettings, speech, turns
from loom.features.tutor.lesson import FEYNMAN, TUTOR, LessonNote, TutorTurn
from loom.operation.terminal import Terminal

LINK = re.compile(r"(?<!\\)\[\[([^\]|]+)(?:\|[^\]]*)?\]\]")
EMPHASIS = re.compile(r"^(\*\*?)(\w[^*\n]*)\1", re.MULTILINE)
SubjectName = Annotated[str, Arg("A wiki cluster, folder, #tag, note or topic. Put it in quotes if it has spaces.")]
End = Annotated[bool, Arg("End the lesson, and sum it up.")]


def tutor(
    terminal: Terminal,
    subject: SubjectName,
    words: Annotated[str, Words("Your answer to the open question. With none, what is piped in.")] = "",
    *,
    end: End = False,
) -> Result | None:
    """Be taught a subject from your notes, by questions."""
    if end:
        return shown(turns.end_by_subject(terminal.vault, TUTOR, subject, words), "ended")
    return hold(terminal, TUTOR, subject, words or terminal.piped())


def feynman(
    terminal: Terminal,
    subject: SubjectName,
    words: Annotated[str, Words("Your explanation. With none, what is piped in.")] = "",
    *,
    end: End = False,
    audio: Annotated[Path | None, Arg("A recording of your explanation.", shown_as="FILE")] = None,
    record: Annotated[bool, Arg("Record it now, until you press Enter.")] = False,
) -> Result | None:
    """Explain a subject, and be corrected from your notes."""
    if audio and record:
        raise UsageError("Choose one of --audio and --record.")
    if end:
        return shown(turns.end_by_subject(terminal.vault, FEYNMAN, subject, words), "ended")
    if not (audio or record):
        return hold(terminal, FEYNMAN, subject, words or terminal.piped())
    turns.open_lesson(terminal.vault, FEYNMAN, subject)  # a wrong subject fails before anything is recorded
    if words:
        raise UsageError("Give either words or a recording. Put a subject of several words in quotes.")
    return hold(terminal, FEYNMAN, subject, _heard(terminal, audio) if audio else _recorded(terminal))


def hold(terminal: Terminal, kind: str, subject: str, words: str = "") -> Result | None:
    """Take one turn if the learner's words are given or nobody is at the keyboard. Otherwise converse."""
    vault = terminal.vault
    if not (words.strip() or turns.open_lesson(vault, kind, subject) or budget.has_model(vault)):
        raise turns.no_model(kind)
    lesson = turns.hear(vault, kind, subject, words)
    if words or not terminal.is_interactive:
        return _next_turn(terminal, lesson)
    return _converse(terminal, lesson, subject)


def shown(said: TutorTurn, status: str) -> Result:
    """Turn the Markdown of one of Loom's turns into a terminal's text."""
    text = LINK.sub(lambda link: note_link(link[1]), said.text)
    text = EMPHASIS.sub(lambda found: bold(found[2]), text)
    return Result({"status": status, **said.as_json()}, re.sub(r"\\([\\`*_\[\]<>|#%$~=])", r"\1", text))


def _converse(terminal: Terminal, lesson: LessonNote, subject: str) -> Result | None:
    with suppress(ImportError):
        import readline  # noqa: F401  (it gives `input` line editing)
    speak = " Enter alone starts a recording." if lesson.kind == FEYNMAN else ""
    terminal.say(dim(f"{lesson.subject}. /end ends the lesson, and Ctrl-D leaves it open.{speak}\n"))
    terminal.report(_next_turn(terminal, lesson))
    while True:
        try:
            words = input("\n> ").strip()
            if words in ("/end", "/quit", "/exit"):
                return shown(turns.end(lesson.fresh()), "ended")
            if not words and lesson.kind == FEYNMAN and not lesson.fresh().unanswered:
                words = _recorded(terminal)
            lesson = turns.hear(terminal.vault, lesson.kind, subject, words)
            terminal.report(_next_turn(terminal, lesson))
        except (EOFError, KeyboardInterrupt):
            hours = TutorSettings.of(terminal.settings).tutor_session_gap_h
            terminal.say(dim(f"\nThe same command resumes this lesson within {hours:g} hours."))
            return None
        except (ModelUnavailable, RunFailed, Unavailable, UsageError) as error:
            terminal.warn(f"{error} Enter tries again.")


def _next_turn(terminal: Terminal, lesson: LessonNote) -> Result:
    terminal.busy("Searching your notes")
    return shown(turns.respond(lesson, progress=terminal.progress), "asked")


def _recorded(terminal: Terminal) -> str:
    def until_enter() -> None:
        terminal.warn("Recording. Press Enter to stop.")
        sys.stdin.readline()

    return _heard(terminal, speech.record(terminal.vault, until_enter))


def _heard(terminal: Terminal, file: Path) -> str:
    terminal.vault.require_home()
    words, problem = speech.words_in_audio(terminal.vault, file)
    terminal.say(dim(f"Heard: {words}\n"))
    if problem:
        terminal.warn(problem)
    return words
