"""The steps that operations carry out: the hands, undo, keeping a draft, and slash commands."""

from contextlib import nullcontext
from typing import TYPE_CHECKING

from loom.core.errors import NotFound, UsageError
from loom.core.result import Result
from loom.features.conversation import step as kinds
from loom.features.conversation.forms import place_in
from loom.features.conversation.step import THE_SAME, Step
from loom.features.conversation.wording import as_typed, own_texts
from loom.features.hands import ops as hands
from loom.operation.request import Request
from loom.vault.authorship import inert, marked_line
from loom.vault.links import wikilink

if TYPE_CHECKING:
    from loom.features.conversation.doing import Doing


def perform(doing: "Doing", step: Step) -> Result:
    request = doing.request
    if step.do == kinds.COMMAND:
        return _command(doing, step)
    if step.do == kinds.TASKS:
        return _named("listed", hands.list_tasks(request, step.text, due_by=step.due))
    if step.do == kinds.UNDO:
        from loom.features.conversation import undoing

        return _named("undone", undoing.undo(request, doing.thread))
    if step.do == kinds.DONE:
        return _named("changed", hands.tick(request, _task(doing, step.text)))
    if step.do == kinds.MOVE:
        return _named("changed", hands.move_task(request, _task(doing, step.text), due=step.due))
    if step.note == THE_SAME and not doing.latest("note"):
        raise NotFound("Loom has changed no note just now. Name the one that you mean.")
    step = step._replace(note=doing.latest("note")) if step.note == THE_SAME else step
    if step.do == kinds.KEEP:
        from loom.features.conversation import drafts

        return _named("changed", drafts.keep(doing, step))
    return _named("changed", _write_words(doing, step))


def _named(action: str, result: Result) -> Result:
    return Result({"action": action, **result.json()}, result.text, failed=result.failed, file=result.file)


def _write_words(doing: "Doing", step: Step) -> Result:
    """Add or set a text. It is the owner's only if they typed it."""
    request, typed = doing.request, doing.owners_spelling(step.text)
    if step.do == kinds.SET and step.text in ("true", "false") and not step.look and doing.owners_spelling(step.key):
        typed = step.text  # "mark it watched" says it all
    text, sources = typed or step.text, sorted(request.caller.read) if step.look else []
    if step.under and typed and not doing.owners_spelling(step.under):
        step = step._replace(under=marked_line(step.under))  # in case the note has no such heading
    if step.look and not typed:
        text, sources = _traced(request, step, sources)
    with nullcontext() if typed else doing.as_model(sources):
        if step.do == kinds.ADD:
            return hands.add(request, text, to=step.note, under=step.under, new=step.new)
        if step.do == kinds.TASK:
            return hands.add_task(request, text, due=step.due, to=step.note, under=step.under)
        return hands.set_property(request, step.note, step.key, text, add=step.new)


def _traced(request: Request, step: Step, read: list[str]) -> tuple[str, list[str]]:
    """Give the text that a model found, and its sources, so that the copy can turn private with them."""
    with request.notes() as notes:
        texts = own_texts(notes, read)

    def having(words: str) -> list[str]:
        return [path for path, text in texts.items() if as_typed(words, [text])]

    if step.do == kinds.SET:
        return step.text, [] if step.text.lower() in ("true", "false") else having(step.text) or read
    linked = ((line, ", ".join(map(wikilink, having(line)))) for line in step.text.split("\n"))
    return "\n".join(f"{line} ({links})" if links else line for line, links in linked), read


def _task(doing: "Doing", words: str) -> str:
    """Turn "the second one" or "same" into an id."""
    if words == THE_SAME:
        id = doing.latest("task")
    elif (place := place_in(words)) is not None:
        id = next(iter((doing.latest("listed") or [])[place:]), "")
    else:
        return words
    if not id:
        raise NotFound("Loom cannot tell which task that is. Give some of its words.")
    return str(id)


def _command(doing: "Doing", step: Step) -> Result:
    from loom.work import slash

    command, words = slash.find(f"/{step.key} {doing.owners_spelling(step.text) or inert(step.text)}")
    if not command.op.in_plain_words:
        raise UsageError(f"Type that one yourself: {command.usage}")
    result = slash.run(doing.request, command, words) or Result({}, "")
    if (made := result.json().get("id")) and not (command.op.read_only or result.json().get("change")):
        doing.reversed_by(f"{command.op.undone_by} {made}" if command.op.undone_by else "")
    data = {"action": "command", "command": command.name, **result.json()}
    return Result(data, result.text, failed=result.failed, file=result.file, about=result.about)
