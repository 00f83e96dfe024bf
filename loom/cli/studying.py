"""`loom tutor` and `loom feynman`: a conversation on a terminal, and otherwise one turn."""

import re
import sys
from contextlib import suppress
from pathlib import Path

from loom.agent import budget
from loom.cli.asking import spinner
from loom.cli.call import Call
from loom.cli.terminal import note_link
from loom.core.errors import ModelUnavailable, NotFound, RunFailed, Unavailable, UsageError
from loom.core.result import bold, dim
from loom.features.tutor import ending, recording, teaching
from loom.features.tutor.lesson import FEYNMAN, TUTOR, Lesson
from loom.features.tutor.method import Said

LINK = re.compile(r"(?<!\\)\[\[([^\]|]+)(?:\|[^\]]*)?\]\]")
EMPHASIS = re.compile(r"^(\*\*?)(\w[^*\n]*)\1", re.MULTILINE)


def tutor(call: Call) -> None:
    _add_arguments(call, "your answer to the open question")
    call.parse()
    _hold(call, TUTOR)


def feynman(call: Call) -> None:
    _add_arguments(call, "your explanation")
    spoken = call.parser.add_mutually_exclusive_group()
    spoken.add_argument("--audio", metavar="FILE", help="a recording of your explanation")
    spoken.add_argument("--record", action="store_true", help="record it now, until you press Enter")
    call.parse()
    _hold(call, FEYNMAN)


def _add_arguments(call: Call, words: str) -> None:
    call.add("subject", help="a wiki cluster, folder, #tag, note or topic; in quotes if it has spaces")
    call.add("words", nargs="*", help=f"{words}; with none, what is piped in")
    call.add("--end", action="store_true", help="end the lesson, and sum it up")


def _hold(call: Call, kind: str) -> None:
    call.settings.require(kind)
    vault, args = call.vault, call.args
    lesson = teaching.open_lesson(vault, kind, args.subject)  # a wrong subject fails before anything is recorded
    if args.end:
        if not lesson:
            raise NotFound("No lesson on that is open, so there is none to end.")
        return _show(call, ending.end(teaching.add_words(lesson, " ".join(args.words))), "ended")
    words = _first_words(call, kind)
    if not (words.strip() or lesson or budget.has_model(vault)):
        raise teaching.no_model(kind)
    lesson = teaching.hear(vault, kind, args.subject, words)
    if words or call.as_json or not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return _respond(call, lesson)
    return _converse(call, lesson)


def _first_words(call: Call, kind: str) -> str:
    if kind == TUTOR or not (call.args.audio or call.args.record):
        return call.text(call.args.words)
    if call.args.words:
        raise UsageError("Give either words or a recording. Put a subject of several words in quotes.")
    return _heard(call, Path(call.args.audio).expanduser()) if call.args.audio else _recorded(call)


def _converse(call: Call, lesson: Lesson) -> None:
    with suppress(ImportError):
        import readline  # noqa: F401  (it gives `input` line editing)
    speak = " Enter alone starts a recording." * (lesson.kind == FEYNMAN)
    call.say(dim(f"{lesson.subject}. /end ends the lesson, and Ctrl-D leaves it open.{speak}\n"))
    _respond(call, lesson)
    while True:
        try:
            words = input("\n> ").strip()
            if words in ("/end", "/quit", "/exit"):
                return _show(call, ending.end(lesson.fresh()), "ended")
            if not words and lesson.kind == FEYNMAN and not lesson.fresh().unanswered:
                words = _recorded(call)
            lesson = teaching.hear(call.vault, lesson.kind, call.args.subject, words)
            _respond(call, lesson)
        except (EOFError, KeyboardInterrupt):
            hours = call.settings.tutor_session_gap_h
            return call.say(dim(f"\nThe same command resumes this lesson within {hours:g} hours."))
        except (ModelUnavailable, RunFailed, Unavailable, UsageError) as error:
            call.warn(f"{error} Enter tries again.")


def _recorded(call: Call) -> str:
    def until_enter() -> None:
        call.warn("Recording. Press Enter to stop.")
        sys.stdin.readline()

    return _heard(call, recording.record(call.vault, until_enter))


def _heard(call: Call, file: Path) -> str:
    call.vault.require_home()
    words, problem = recording.words_in_audio(call.vault, file)
    call.say(dim(f"Heard: {words}\n"))
    if problem:
        call.warn(problem)
    return words


def _respond(call: Call, lesson: Lesson) -> None:
    with spinner(call) as progress:
        said = teaching.respond(lesson, progress=progress)
    _show(call, said, "asked")


def _show(call: Call, said: Said, status: str) -> None:
    text = LINK.sub(lambda link: note_link(call.vault, link[1]), said.text)
    text = EMPHASIS.sub(lambda found: bold(found[2]), text)
    call.report({"status": status, **said.as_json()}, re.sub(r"\\([\\`*_\[\]<>|#%$~=])", r"\1", text))
