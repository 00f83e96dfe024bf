"""Hold a lesson in a terminal, typed or spoken."""

import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from loom.agent import budget
from loom.convert import formats
from loom.convert.archives import MAX_FILE_BYTES
from loom.convert.formats import without_times
from loom.core.errors import ModelUnavailable, NotFound, RunFailed, Unavailable, UsageError
from loom.core.parameters import Arg, Words
from loom.core.result import Result, bold, dim, note_link
from loom.features.tutor import TutorSettings, turns
from loom.features.tutor.lesson import FEYNMAN, TUTOR, LessonNote, TutorTurn
from loom.operation.terminal import Terminal
from loom.vault.names import new_id, one_line
from loom.vault.vault import Vault
from loom.work import transcripts

LINK = re.compile(r"(?<!\\)\[\[([^\]|]+)(?:\|[^\]]*)?\]\]")
EMPHASIS = re.compile(r"^(\*\*?)(\w[^*\n]*)\1", re.MULTILINE)
MICROPHONE = "-f avfoundation -i :default" if sys.platform == "darwin" else "-f alsa -i default"
RECORDERS = {  # each takes the file last, and closes it properly on an interrupt
    "parecord": "--file-format=wav --rate=16000 --channels=1",
    "arecord": "-q -f S16_LE -r 16000 -c 1",
    "rec": "-q -c 1",
    "ffmpeg": f"-nostdin -loglevel error {MICROPHONE} -ar 16000 -ac 1",
}
NO_RECORDER = "No recorder was found. Install alsa-utils, pulseaudio-utils, sox or ffmpeg, or pass --audio FILE."
STOP_SECONDS = 5
EMPTY_WAV_BYTES = 100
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

    return _heard(terminal, record_audio(terminal.vault, until_enter))


def _heard(terminal: Terminal, file: Path) -> str:
    terminal.vault.require_home()
    words, problem = _words_in_audio(terminal.vault, file)
    terminal.say(dim(f"Heard: {words}\n"))
    if problem:
        terminal.warn(problem)
    return words


def recorder() -> str | None:
    return next(filter(shutil.which, RECORDERS), None)


def record_audio(vault: Vault, until: Callable[[], object]) -> Path:
    """Record into the transcripts' folder. Among the attachments, its text would count as the owner's notes."""
    vault.require_home()
    if not (program := recorder()):
        raise Unavailable(NO_RECORDER)
    if advice := formats.missing_extra(formats.AUDIO):
        raise Unavailable(advice)
    file = vault.root / transcripts.folder_of(vault, "feynman") / "voice" / f"{vault.now():%Y-%m-%d} {new_id()}.wav"
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile() as log:
        command = [program, *RECORDERS[program].split(), str(file)]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            until()
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        if file.exists() and file.stat().st_size > EMPTY_WAV_BYTES:
            return file
        file.unlink(missing_ok=True)
        log.seek(0)
        why = one_line(log.read().decode(errors="replace"), 200)
    cause = f" ({why})" if why else ""
    raise Unavailable(f"{program} recorded nothing{cause}. Check the microphone, or pass --audio FILE.")


def _words_in_audio(vault: Vault, file: Path) -> tuple[str, str]:
    """Transcribe a recording. Also say what went wrong, if the words are only a part."""
    from loom.convert.readers import convert

    if not file.is_file():
        raise NotFound(f"There is no file {file}. Check the path.")
    if formats.format_of(file.name) != formats.AUDIO or file.stat().st_size > MAX_FILE_BYTES:
        raise UsageError(f"Give a recording of up to {MAX_FILE_BYTES // 1_000_000} MB, such as Ogg, MP3, M4A or WAV.")
    found = convert(vault.settings, file.name, file.read_bytes(), may_send=False)
    if not found.text.strip():
        raise Unavailable(f"{found.problem} The recording is {file}.")
    return without_times(found.text), found.problem or ""
