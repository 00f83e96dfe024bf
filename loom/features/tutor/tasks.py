"""Take a lesson's turn, or check a syllabus, as a queued task."""

from loom.agent.session import Session
from loom.bus.item import Item
from loom.core.caller import Caller
from loom.core.errors import LoomError, NotFound, UsageError
from loom.features.tutor import turns
from loom.features.tutor.lesson import LessonNote, folder_of
from loom.features.tutor.syllabus import syllabus_in_vault
from loom.privacy.gate import Gate
from loom.vault.links import wikilink
from loom.vault.names import is_under
from loom.vault.private_folders import outside_shelter, require_private_folders
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.tasks import add_task, reported
from loom.work.worker import Outcome

LESSON, READINESS = "lesson", "readiness"


def queue_turn(vault: Vault, lesson: str, reply_to: str, id: str) -> Item:
    return add_task(vault, LESSON, "Take a turn in a lesson", {"lesson": lesson, "reply_to": reply_to}, id=id)


def queue_readiness(vault: Vault, syllabus: str, reply_to: str, id: str = "") -> Item:
    return add_task(vault, READINESS, wikilink(syllabus), {"reply_to": reply_to}, id=id)


def take_turn(vault: Vault, item: Item) -> Outcome:
    """Answer a learner in a chat. They are waiting, so a failure is told at once and not tried again."""
    require_private_folders(vault)
    path = outside_shelter(vault, item.note.get("lesson"))
    if not is_under(path, folder_of(vault)) or ".." in path.split("/"):
        raise UsageError("A task of this kind is filed by a lesson. Start one with /tutor or /feynman.")
    lesson = LessonNote(vault, path)
    with Gate(vault, Caller.remote_owner()) as notes:
        is_shown = lesson.is_shown(notes)
    if lesson.is_open and not is_shown:
        lesson.set(chat=None)
        outbox.deliver(vault, outbox.reply_to(item), turns.NOW_PRIVATE, f"{item.id} turn")
        return Outcome()
    text = next((turn.text for turn in lesson.turns if turn.id == item.id), "")
    if not text and lesson.is_open and turns.needs_model(lesson):
        try:
            vault.settings.require(lesson.kind)
            text = turns.respond(lesson, item.id).text
        except LoomError as error:
            lesson.set(chat=None)
            text = f"{error} `/{lesson.kind} {lesson.note.get('asked-for')}` resumes the lesson."
    if text:
        outbox.deliver(vault, outbox.reply_to(item), text, f"{item.id} turn", lesson.fresh().sources)
    return Outcome()


def check_readiness(vault: Vault, item: Item) -> Outcome:
    from loom.features.tutor.readiness import assess

    session = Session(vault, READINESS, subject=item.id, reply_to=outbox.reply_to(item))
    try:
        with session.notes() as notes:
            syllabus = syllabus_in_vault(notes, item.text)
    except NotFound as error:
        raise UsageError(str(error)) from None  # trying again would not make it appear
    report = assess(session, syllabus)
    lines = [
        report.tally,
        report.notice,
        report.caveat,
        f"Each item is in {wikilink(outside_shelter(vault, report.path))}.",
    ]
    return reported(vault, item, "\n".join(filter(None, lines)), [syllabus.path])
