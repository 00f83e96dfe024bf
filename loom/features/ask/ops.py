"""Ask a question, or file a gap."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from loom.agent import budget
from loom.core.errors import NotFound, UsageError
from loom.core.parameters import Arg, Words
from loom.core.result import Result, code, note_link
from loom.features.capture.save import rescuing_typed
from loom.operation.conversation import Exchange
from loom.operation.request import PAGE, Request
from loom.vault.names import new_id

if TYPE_CHECKING:
    from loom.features.ask.answer import Answer


def retrieve(
    request: Request,
    question: Annotated[str, Words("The question. In a shell it may be piped in.")],
    *,
    queue: Annotated[
        bool, Arg("Leave it to the retrieve worker, which also waits out a gap.", terminal_only=True)
    ] = False,
) -> Result:
    """Answer a question from your notes, with checked citations.

    With no language model, Loom gives the sentence that answers, or in doubt the closest passages. When the notes
    lack the answer it files a gap.
    """
    from loom.features.ask.results import result_of

    if not queue:
        return result_of(request, question.strip(), _answer(request, question.strip()))
    from loom.features.ask.questions import Questions

    item = Questions(request.vault).add(question, request.reply_to)
    return Result({"id": item.id, "path": item.path}, f"Queued as {item.id}. `loom status` shows the answer.")


def file_gap(request: Request, text: Annotated[str, Words()] = "") -> Result:
    """File your last question, or this one, as a gap in your notes."""
    from loom.work.complaints import Complaints

    text = text or _last_question(request)
    with rescuing_typed(request, text):
        item = Complaints(request.vault).file(text, key=request.key)
    request.kept_in.append(item.path)
    count = item.number("count", 1)
    said = f"Filed gap {code(item.id)}" if count == 1 else f"{code(item.id)} is open already, and now counts {count}"
    if request.reply_to == PAGE:
        from loom.features.ask.results import wait_for_gap

        wait_for_gap(request, item.id)
        return Result({"id": item.id, "count": count}, f"{said}. The answer comes here once it is closed.")
    where = f": {note_link(item.path)}" if request.caller.sees_private else "."
    return Result({"id": item.id, "count": count}, said + where)


def answer_for(request: Request, question: str, id: str, history: Sequence[Exchange] = ()) -> "Answer":
    from loom.features.ask import retrieve as recall

    request.progress("Searching your notes")
    return recall.retrieve(
        request.vault, question, history=history, progress=request.progress, id=id, by_model=request.caller.is_model
    )


def _answer(request: Request, question: str) -> "Answer":
    id, conversation = request.key or new_id(), request.conversation
    if not conversation:
        return answer_for(request, question, id)
    conversation.hear(id)
    answer = answer_for(request, question, id, conversation.earlier() if budget.has_model(request.vault) else [])
    conversation.add(id, answer.exchange(question))
    return answer


def _last_question(request: Request) -> str:
    from loom.features.capture.mistaken import find_asked

    try:
        return find_asked(request.vault, request.conversation.question_ids() if request.conversation else []).text
    except NotFound:
        raise UsageError("There is no question yet. Ask one first, or use: /gap TEXT") from None
