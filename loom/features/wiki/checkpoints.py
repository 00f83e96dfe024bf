"""Save where a discussion stands, and take it up again. A checkpoint is a model's words, and never evidence."""

import json
import re
from collections.abc import Sequence
from typing import Annotated, Any

from loom.agent import budget
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.changes.citation import Citation
from loom.core.errors import ModelUnavailable, NotFound, RunFailed, UsageError
from loom.core.parameters import Words
from loom.core.result import Result, bold, markdown, note_link
from loom.features.ask.history import shown_turns, turns_on
from loom.features.wiki.clusters import checkpoints_folder
from loom.index import selection
from loom.operation.conversation import ANSWERED, Exchange
from loom.operation.request import Request
from loom.vault.authorship import inert
from loom.vault.names import fold, one_line, safe_name, stem
from loom.work import transcripts

MOST_TURNS = 40
STAMP_LENGTH = len("2026-01-31 0900")
RESUME = re.compile(r"(?<!\S)(?:--|[–—])resume(?!\S)")  # phones turn -- into a long dash


def checkpoint(request: Request, title: Annotated[str, Words("A title for it.")] = "") -> Result:
    """Save the discussion so far."""
    if RESUME.search(title):
        return resume_checkpoint(request, RESUME.sub("", title).strip())
    from loom.agent.tool import Tool  # these load pydantic
    from loom.features.wiki.tools import save_checkpoint

    vault = request.vault
    vault.require_home()
    session = Session(vault, "checkpoint", progress=request.progress, key=request.id_for("checkpoint"))
    discussion = _discussion(request, session)
    if budget.has_model(vault):
        from loom.agent import runner
        from loom.features.search.tools import FOR_READING

        try:
            prompt = json.dumps({"title": title, "discussion": discussion}, ensure_ascii=False)
            runner.run(session, shipped_skill("checkpoint"), [*FOR_READING, save_checkpoint, resume_checkpoint], prompt)
        except (ModelUnavailable, RunFailed) as error:
            request.warn(f"{error} The discussion is saved as it was.")
    if not isinstance(session.outcome, str):
        Tool.of(save_checkpoint).call(session, _as_it_was(discussion, title))
    path = str(session.outcome)
    return Result({"path": path}, f"Saved in {note_link(path)}")


def resume_checkpoint(
    request: Request, name: Annotated[str, Words("Words from its title. With none, the latest.", shown_as="TITLE")] = ""
) -> Result:
    """Show a checkpoint, and in a conversation go on from it.

    It has the state of a discussion, its open threads and decisions, and a prompt to restart from.
    """
    vault = request.vault
    with request.notes() as notes:
        notes.require_open()
        saved = list(filter(notes.shows, notes.index.select(checkpoints_folder(vault), selection.SEARCHED)))
        # A name gives the time to the minute only.
        saved.sort(key=lambda path: (stem(path)[:STAMP_LENGTH], (vault.root / path).stat().st_mtime_ns))
        words = fold(stem(name) if name in saved else name).split()
        matching = [path for path in saved if all(word in fold(stem(path)) for word in words)]
        if not matching:
            request.caller.read.update(saved[-5:])
            there = f"The latest are: {'; '.join(map(stem, saved[:-6:-1]))}." if saved else "Save one first."
            raise NotFound(f"There is no checkpoint{f' {name!r}' if name else ''}. {there}")
        note = notes.read(matching[-1])
        text = notes.masked(note.text, note.path, note.front.body_start).strip()
    if request.conversation:
        cited = [Citation(note.path, "", 1, "")]
        request.conversation.start_afresh(Exchange("Where did we stop?", text, ANSWERED, cited))
    data = {"path": note.path, "text": text, "earlier": matching[-2:-7:-1]}
    return Result(data, [bold(note_link(note.path)), markdown(inert(text))])


def _discussion(request: Request, session: Session) -> list[dict[str, Any]]:
    """List the exchanges that a model may see, and count their notes and transcripts as read by the session."""
    vault, channel = request.vault, request.reply_to
    earlier = request.conversation.earlier() if request.conversation else turns_on(vault, channel)
    exchanges = list(filter(_is_discussion, earlier))[-MOST_TURNS:]
    with session.notes() as notes:
        notes.require_open()
        shown = shown_turns(notes, exchanges)
    if not shown:
        raise UsageError("There is no discussion to save yet. Ask something first.")
    session.versions |= {path: "" for turn in shown for path in turn["notes"]}
    for turn in transcripts.said(vault, channel):
        opening = turn.text.partition("\n")[0]  # a chat remembers only the first lines of a long message
        if opening and turn.speaker != transcripts.LOOM and any(opening in each.question for each in exchanges):
            session.caller.read.add(turn.path)
    return shown


def _is_discussion(exchange: Exchange) -> bool:
    """Leave out what Loom said unasked, and slash commands that gave no answer from the notes."""
    question = exchange.question.strip()
    return bool(question) and (exchange.status == ANSWERED or not question.startswith("/"))


def _as_it_was(shown: Sequence[dict[str, Any]], title: str) -> dict[str, Any]:
    last = one_line(shown[-1]["question"], 1000)
    exchanges = (f"**{one_line(turn['question'], 200)}** {one_line(turn['answer'], 250)}" for turn in shown)
    return {
        "title": safe_name(title or shown[0]["question"]),
        "state": "\n\n".join(exchanges),
        "open_threads": [one_line(turn["question"], 1000) for turn in shown if turn["status"] != ANSWERED],
        "restart": f"Go on from my last question: {last}",
    }
