"""Start and end a lesson with a slash command, and check a syllabus."""

from collections.abc import Iterator
from typing import Annotated, cast

from loom.agent import budget
from loom.agent.session import Session
from loom.convert import formats
from loom.core.caller import Caller
from loom.core.errors import UsageError
from loom.core.finding import FAIL, OK, WARN, Finding
from loom.core.parameters import Arg, Words
from loom.core.result import Result, markdown
from loom.features.tutor import TutorSettings, tasks, terminal, turns
from loom.features.tutor.lesson import FEYNMAN, TUTOR, lesson_in, open_lessons
from loom.features.tutor.subjects import find_subject
from loom.features.tutor.syllabus import owners_syllabus, shown_path
from loom.operation.request import TERMINAL, Request
from loom.operation.terminal import Terminal
from loom.privacy.gate import Gate
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault.vault import Vault


def start_tutor(request: Request, subject: Annotated[str, Words()]) -> Result | None:
    """Be taught a subject by questions."""
    return _start(request, TUTOR, subject)


def start_feynman(request: Request, subject: Annotated[str, Words()]) -> Result | None:
    """Explain a subject, and be corrected."""
    return _start(request, FEYNMAN, subject)


def end_lesson(request: Request) -> Result:
    """End the lesson."""
    vault = request.vault
    if request.reply_to == TERMINAL:
        lesson = next((each for each in open_lessons(vault) if not each.note.get("chat")), None)
    else:
        lesson = lesson_in(vault, request.reply_to)
    if not lesson:
        return Result({}, "No lesson is going on here.")
    with Gate(vault, Caller.remote_owner()) as notes:
        is_shown = lesson.is_shown(notes)
    said = turns.end(lesson, in_chat=True)
    if request.caller.sees_private:
        return terminal.shown(said, "ended")
    if not is_shown:
        return Result({}, "The lesson is over.")
    request.caller.read.update(lesson.fresh().sources)
    return Result({}, markdown(said.text))


def check_syllabus(
    request: Request,
    syllabus: Annotated[str, Words("A note, or a file such as a PDF, a Word document or a CSV.")],
    *,
    subject: Annotated[str, Arg("Whose learner note gets the weak items. With none, the syllabus has its own.")] = "",
) -> Result:
    """Check a syllabus against your notes and what you have recalled."""
    if not syllabus.strip():
        raise UsageError("Name the syllabus: a note, or a file.")
    if not request.caller.sees_private:  # only the terminal may name a file outside the vault
        with request.notes() as notes:
            path = shown_path(notes, syllabus)
        request.kept_in.append(path)  # the command names it
        task = tasks.queue_readiness(request.vault, path, request.reply_to, request.id_for(tasks.READINESS))
        return Result({"id": task.id}, "Loom is checking it against your notes, and will report here.")
    from loom.features.tutor.readiness import assess, report_lines

    session = Session(request.vault, "readiness", reply_to=TERMINAL, progress=request.progress)
    with session.notes() as notes:
        found = owners_syllabus(notes, syllabus)
        subject = find_subject(notes, subject).name if subject else ""
    request.progress("Searching your notes")
    report = assess(session, found, subject)
    if report.notice:
        request.warn(report.notice)
    return Result(report.as_json(), lambda: report_lines(report))


def check_tutor(vault: Vault) -> Iterator[Finding]:
    if Judge(vault).place(f"{vault.layout['study']}/lessons/") is PRIVATE:
        yield Finding(FAIL, "The study folder is private, so no lesson can be held. Set LOOM_STUDY_DIR to another.")
    elif budget.has_model(vault):
        yield Finding(OK, "Loom's own model holds the lessons.")
    elif vault.settings.provider == "hermes":
        yield Finding(OK, "Lessons are held in your MCP host. The terminal and chat need LOOM_PROVIDER=claude.")
    else:
        yield Finding(WARN, "A lesson needs a model. Set LOOM_PROVIDER=claude, or use an MCP host.")


def check_feynman(vault: Vault) -> Iterator[Finding]:
    yield from check_tutor(vault)
    if problem := formats.missing_extra(formats.AUDIO):
        yield Finding(WARN, f"{problem} Typed explanations work.")
    elif program := terminal.recorder():
        yield Finding(OK, f"It records with {program}.")
    else:
        yield Finding(WARN, f"{terminal.NO_RECORDER} Typed explanations work.")


def check_readiness(vault: Vault) -> Iterator[Finding]:
    how = "a model, with checked quotes" if budget.has_model(vault) else "shared words, since Loom has no model"
    yield Finding(OK, f"Items are judged by {how}.")


def _start(request: Request, kind: str, subject: str) -> Result | None:
    vault, chat = request.vault, request.reply_to
    if request.caller.sees_private:  # the owner is at the keyboard, where the lesson takes over the prompt
        return terminal.hold(cast(Terminal, request), kind, subject)
    if not budget.has_model(vault):
        raise turns.no_model(kind)
    lesson = turns.hear(vault, kind, subject)
    request.kept_in.append(lesson.path)  # the command names its subject
    while earlier := lesson_in(vault, chat):
        earlier.set(chat=None)
    lesson = lesson.set(chat=chat, asked=vault.timestamp(), last=vault.timestamp())
    request.caller.read.update(lesson.sources)
    minutes = TutorSettings.of(vault.settings).tutor_chat_minutes
    manner = (
        f"For {minutes} minutes after each question, what you type or say is your answer. "
        "/save keeps a thought instead, and /end ends the lesson."
    )
    if turns.needs_model(lesson):
        tasks.queue_turn(vault, lesson.path, chat, request.id_for(tasks.LESSON))
        return Result({}, f"A lesson on {lesson.subject}. {manner}")
    return Result({}, [markdown(turns.respond(lesson).text), "", manner])
