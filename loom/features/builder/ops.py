"""File a complaint, list and answer the builder's questions, and check that repairs still hold."""

from contextlib import suppress
from typing import Annotated, Literal

from loom.bus.item import Item
from loom.bus.queue import FAILED
from loom.changes import journal, undo
from loom.changes.record import Record
from loom.core.errors import LoomError, UsageError
from loom.core.parameters import Arg, Words
from loom.core.result import Result, bold, code, command, dim, note_link
from loom.core.wording import plural
from loom.features.builder import proof
from loom.features.builder.replies import Replies, open_questions, replies_given
from loom.features.builder.rounds import question_in
from loom.features.capture.save import rescuing_typed
from loom.index.index import Index
from loom.operation.request import Request
from loom.operation.terminal import Terminal
from loom.privacy.gate import Gate
from loom.vault.lookup import BY_ID, pick
from loom.vault.names import one_line
from loom.vault.private_folders import as_told
from loom.work import transcripts
from loom.work.complaints import Complaints


def complain(
    request: Request,
    text: Annotated[str, Words("The question that went unanswered, or what is wrong.")],
    *,
    kind: Literal["gap", "dislike", "research"] = "gap",
    target: Annotated[str, Arg("The note that it is about.", shown_as="NOTE")] = "",
) -> Result:
    """Say what your notes lack, or what you dislike in one.

    This files a complaint for the builder. A repeat raises the count on the open one.
    """
    with rescuing_typed(request, text):
        path = _note_named(request, target) if target else ""
        item = Complaints(request.vault).file(text, kind, path, by_model=request.caller.is_model)
    count = item.number("count", 1)
    what = f"Filed {kind} {item.id}" if count == 1 else f"{item.id} is open already, and now counts {count}"
    place = as_told(request.vault, request.caller, item.path)
    return Result({"id": item.id, "path": place, "count": count}, f"{what}: {note_link(place)}")


def questions(request: Request) -> Result:
    """List what Loom asks you."""
    every = open_questions(request.vault, request.caller)
    waiting = every[-request.most_listed :] if request.most_listed else every
    with Gate(request.vault, request.caller) as notes:
        listed = [{"id": each.id, "question": notes.masked(question_in(each)), "path": each.path} for each in waiting]
    request.caller.read.update(each.path for each in waiting)
    lines = []
    for each in reversed(listed):
        id = note_link(each["path"], each["id"]) if request.caller.sees_private else code(each["id"])
        lines.append(f"{bold(id)}: {' '.join(each['question'].split())}")
    if left_out := len(every) - len(waiting):
        lines.append(f"… and {left_out} older ones.")
    how = f"{command('answer', 'ID TEXT', chat='/answer')}, or {command('answer --skip', 'ID', chat='/skip')}"
    return Result({"questions": listed}, [*lines, dim(f"Reply with {how}.")] if lines else "No question waits for you.")


def answer(
    terminal: Terminal,
    id: Annotated[str, Arg("With none, list the questions that wait for you.")] = "",
    text: Annotated[str, Words("Your reply. With none, what is piped in.")] = "",
    *,
    skip: Annotated[bool, Arg("Close the question with no reply.")] = False,
) -> Result:
    """List the builder's questions, or reply to one."""
    if skip and (text or not id):
        raise UsageError("Skip one question at a time, with no reply: loom answer ID --skip")
    if len(id.split()) > 1:
        raise UsageError('The id comes first: loom answer ID "your words". `loom answer` lists the questions.')
    if not id:
        return questions(terminal)
    words = None if skip else text or terminal.piped()
    with rescuing_typed(terminal, words or ""):
        return store_answer(terminal, id, words)


def answer_in_words(request: Request, id: str = "", text: Annotated[str, Words()] = "") -> Result:
    """Answer one of Loom's questions. With no text, your last message is the answer."""
    if not id:
        return questions(request)
    if text == "--skip":
        return skip(request, id)
    with rescuing_typed(request, text):
        id = _question_meant(request, id)
        if text:
            return store_answer(request, id, text)
    if not (captured := _last_message_saved(request)):
        return put_question(request, Complaints(request.vault).queue.find(id))
    stored = store_answer(request, id, (captured.edits[0].after or b"").decode())
    with suppress(LoomError):  # the words are in the reply's own note now
        undo.undo(request.vault, captured.id)
    return stored


def skip(request: Request, id: str) -> Result:
    """Pass on one of Loom's questions."""
    return store_answer(request, _question_meant(request, id), None)


def check(terminal: Terminal) -> Result:
    """Check that repaired questions still find their notes."""
    repaired = proof.repaired_questions(terminal.vault)
    with Index(terminal.vault) as index:
        failing = [each for each in repaired if not each.holds_in(index)]
    found = f"{len(repaired) - len(failing)} of {plural(len(repaired), 'repaired question')} still found."
    lines = [found if repaired else "No question has been repaired yet."]
    for each in failing:
        lines.append(f"{bold(each.id)}  {one_line(each.question)}: no longer finds {', '.join(each.notes)}")
    data = {"checked": len(repaired), "failing": [each._asdict() for each in failing]}
    return Result(data, lines, failed=bool(failing))


def store_answer(request: Request, id: str, text: str | None) -> Result:
    """Store the owner's reply to a complaint, or with None skip it. A message that is tried again counts once."""
    complaints, path = Complaints(request.vault), None
    item = complaints.queue.find(id)
    given = str(replies_given(item))
    if request.settled("replies_before", lambda: given) == given:
        item, path = Replies(complaints).answer(item.id, text)
    if path:
        request.kept_in.append(path)
    if not request.caller.sees_private:  # the reply's note may be private
        said = f"Thank you. That is saved as your answer to {code(item.id)}." if text else f"Skipped {code(item.id)}."
        return Result({"id": item.id}, said)
    said = f"Your reply is in {note_link(path or item.path)}." if text else "Skipped."
    return Result({"id": item.id, "path": path}, f"{said} The builder closes {item.id} on its next run.")


def put_question(request: Request, item: Item) -> Result:
    """Word one of the builder's questions for a conversation."""
    with Gate(request.vault, request.caller) as notes:
        question = " ".join(notes.masked(question_in(item)).split())
    named = [item.path, *item.note.get_list("sources")]
    request.caller.read.update(path for path in named if (request.vault.root / path).exists())
    how = f"Reply to this message, by text or voice. /skip {code(item.id)} passes."
    if request.caller.sees_private:
        how = f"Reply with /answer {item.id} and your words. /skip {item.id} passes."
    if item.note.get_list("replies"):
        how = f"Your earlier reply is saved, but did not settle this. {how}"
    text = f"Question {code(item.id)}: {question}\n\n{how}"
    return Result({"id": item.id, "question": question}, text, about=item.id)


def _question_meant(request: Request, id: str) -> str:
    def find() -> str:
        queue = Complaints(request.vault).queue
        with Gate(request.vault, request.caller) as notes:
            shown = [item for item in queue.items(*queue.open_states, FAILED) if notes.shows_item(item.note)]
        return pick(shown, id, "open question", "/questions lists them.", label=BY_ID).id

    return request.settled("question", find)


def _last_message_saved(request: Request) -> Record | None:
    """Find the change that saved the owner's last message as a thought."""
    turns = transcripts.said(request.vault, request.reply_to, 2)
    last = next((turn for turn in reversed(turns) if turn.speaker != transcripts.LOOM), None)
    if not last or last.speaker != transcripts.OWNER:
        return None
    return journal.made_for(request.vault, transcripts.key_for(last.id))


def _note_named(request: Request, name: str) -> str:
    """Find a complaint's target. At the terminal it may also be a file that is not searched."""
    with request.notes() as notes:
        return notes.index.find(name) if request.caller.sees_private else notes.find(name)
