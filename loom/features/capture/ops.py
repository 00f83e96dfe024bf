"""Save a thought, or a text that Loom took for a question."""

from collections.abc import Sequence
from typing import Annotated

from loom.core.errors import NotFound, UsageError
from loom.core.parameters import Arg, Words
from loom.core.result import Result, dim, markdown, note_link
from loom.features.capture import save as inbox
from loom.features.capture.links import links_to_clip
from loom.features.capture.save import rescuing_typed
from loom.operation.request import Request
from loom.vault.links import excerpt


def capture(request: Request, text: Annotated[str, Words("The words. In a shell they may be piped in.")]) -> Result:
    """Save a thought in the inbox, word for word.

    It becomes a new note. What a model saves is marked as written by one, so it is never evidence.
    """
    return keep(request, text, may_fetch=True)


def keep(request: Request, text: str, *, may_fetch: bool) -> Result:
    """Save a text. With `may_fetch` it is the owner's whole message, so a link that is all its point is clipped."""
    with rescuing_typed(request, text):
        vault = request.vault
    is_typed = not (request.caller.is_model or getattr(request, "has_read_pipe", False))
    if may_fetch and is_typed and links_to_clip(vault, text):
        from loom.features.capture.clipping import save_and_clip  # it loads the queues and the index

        return save_and_clip(request, text)
    return _result(request, inbox.capture(vault, text, by_model=request.caller.is_model), "Saved.")


def capture_asked(request: Request, id: Annotated[str, Arg("The question's id.")]) -> Result:
    """Save the text that Loom took for a question."""
    return _keep_asked(request, [id])


def save(request: Request, text: Annotated[str, Words()] = "") -> Result:
    """Save this, or your last question, as a thought."""
    if text:
        return capture(request, text)
    try:
        return _keep_asked(request, request.conversation.question_ids() if request.conversation else [])
    except NotFound:
        raise UsageError("Nothing was saved, since there is no question to save. Use: /save TEXT") from None


def _keep_asked(request: Request, ids: Sequence[str]) -> Result:
    from loom.features.capture.mistaken import keep_asked  # it reads the event log, which a plain capture does not

    kept = keep_asked(request.vault, ids)
    remark = f"Gap {kept.withdrawn} is withdrawn." if kept.withdrawn else ""
    return _result(request, kept.captured, f"Saved: “{markdown(excerpt(kept.text, 100))}”", remark)


def _result(request: Request, captured: inbox.Captured, without_its_path: str, remark: str = "") -> Result:
    """Word a capture. Only the terminal is told where it is, since the note may be private."""
    request.kept_in.append(captured.path)
    data = {"action": "captured", **captured._asdict()}
    if not request.caller.sees_private:
        return Result(data, without_its_path)
    if captured.queued:
        remark = f"{remark} A title and links are queued.".strip()
    said = f"Captured in {note_link(captured.path)}"
    return Result(data, f"{said}.{dim(f' {remark}')}" if remark else said)
