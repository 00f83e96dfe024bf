"""Answer a line `@loom QUESTION?` in a callout under it. Clipped text can hold one, so it can only read."""

import json
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from loom.agent import budget
from loom.bus.item import Item
from loom.bus.queue import Queue
from loom.changes import citation, journal, scope
from loom.changes.citation import Citation
from loom.changes.record import Change
from loom.core.errors import Conflict, RunFailed, UsageError
from loom.features.ask.answer import DRAFT, NO_PASSAGE, NOT_IN_NOTES, ONLY_PASSAGES, file_gap
from loom.features.ask.unaided import answer_unaided
from loom.features.capture.intent import LONGEST_QUESTION
from loom.features.conversation import turn
from loom.index.index import Index
from loom.operation.conversation import ANSWERED, GAP
from loom.operation.request import VAULT
from loom.privacy.gate import Gate
from loom.privacy.judge import is_second_hand
from loom.privacy.origins import callout_after_reading
from loom.vault import files, markdown
from loom.vault.authorship import inert, marked_spans, wholly_by_loom
from loom.vault.edit import Edit
from loom.vault.links import find_links, wikilink
from loom.vault.names import id_for, is_note, new_id, one_line
from loom.vault.note import Note, note_at
from loom.vault.properties import Splice
from loom.vault.vault import Vault
from loom.work import chats, outbox
from loom.work.conventions import Templates
from loom.work.queued_request import QueuedRequest
from loom.work.worker import Worker

QUESTION_LINE = re.compile(
    rf"^(?P<indent>[ \t]*(?:[-*+] )?)@loom[:,]? +(?P<question>\S[^\r\n]{{0,{LONGEST_QUESTION}}}[?？؟])[ \t]*(?=\r?$)",
    re.MULTILINE | re.IGNORECASE,
)
CALLOUT_FOLLOWS = re.compile(r"\s*> ?\[!loom\]", re.IGNORECASE)
MOST_AT_ONCE = 10  # in one note. Any more are passed over for good, or a pasted page could spend the day's budget
MOST_PASSAGES = 3


class QuestionLine(NamedTuple):
    id: str
    line: re.Match[str]
    is_answered: bool


def asked_in(note: Note, former_path: str = "") -> Iterator[QuestionLine]:
    shown = markdown.blanked(markdown.visible(note.text, note.front.body_start), marked_spans(note))
    seen = Counter[str]()
    for line in QUESTION_LINE.finditer(note.text):
        if shown[line.end("indent")] == "@":
            id = id_for("asked", former_path or note.path, line["question"], seen[line["question"]])
            seen[line["question"]] += 1
            yield QuestionLine(id, line, bool(CALLOUT_FOLLOWS.match(note.text, line.end())))


class Collector:
    """Queues each new question. It remembers them, so that an answer that the owner removes does not come back."""

    def __init__(self, queue: Queue) -> None:
        self._queue, self._vault = queue, queue.vault
        self._memo = self._vault.state_folder / "asked-in-notes.json"
        self._first_seen: dict[str, float] = {}
        self._done_for: object = None

    def __call__(self, worker: Worker) -> None:
        with Index(self._vault) as index:
            if (mark := index.contents_mark) == self._done_for:
                return
            asking = {note: index.departures_to(note.path) for note in self._asking_notes(index)}
        known: set[str] = set()
        with suppress(OSError, ValueError, TypeError):
            known = set(json.loads(self._memo.read_bytes()))
        standing, self._done_for = set[str](), mark
        for note, moves in asking.items():
            every = list(asked_in(note))
            formerly = (zip(every, asked_in(note, move.path), strict=True) for move in moves)
            moved = {now.id for pairs in formerly for now, then in pairs if then.id in known}
            new = [each for each in every if not (each.is_answered or each.id in known or each.id in moved)]
            standing.update({each.id for each in every}.difference(each.id for each in new[:MOST_AT_ONCE]))
            for asked in new[:MOST_AT_ONCE]:
                if not self._is_finished(asked, note, worker):
                    self._done_for = None
                    continue
                properties = {"sources": [note.path], "reply_to": VAULT}
                chats.put(self._queue, asked.id, asked.line["question"], properties, asked.id)
                standing.add(asked.id)
        if standing != known:
            files.private_folder(self._memo.parent)
            self._memo.write_text(json.dumps(sorted(standing)))

    def _asking_notes(self, index: Index) -> Iterator[Note]:
        paths = [path for path in index.with_text("loom", "@loom") if is_note(path)]
        templates = Templates(self._vault) if paths else ()
        for path in paths:
            is_open = path not in templates and not scope.is_behind_link(self._vault, path)
            note = index.read_if_present(path) if is_open else None
            if note and not (wholly_by_loom(note) or is_second_hand(note) or note.get("loom").lower() == "page"):
                yield note

    def _is_finished(self, asked: QuestionLine, note: Note, worker: Worker) -> bool:
        """Tell whether a line has stood for a moment, though the owner may be typing elsewhere in the note."""
        since = self._first_seen.setdefault(asked.id, time.monotonic())
        return time.monotonic() - since >= worker.quiet or worker.has_rested(note.path)


def answer(queue: Queue, item: Item) -> None:
    vault, path, question = queue.vault, item.note.get("sources"), chats.text_of(item)
    if not _unanswered(vault, path, item.id):
        return
    request = QueuedRequest(queue, item)
    request.asked_in = path
    title, text = _reply(request, question)
    linked = {f"{link.target}.md" for link in find_links(text)}
    block = callout_after_reading(title, vault.redact(text), request.caller.read - linked - {path})
    for tries_left in (2, 1, 0):  # the owner may be saving the note meanwhile
        try:
            _put_under(vault, path, item.id, block, sorted(request.caller.read | linked))
            break
        except Conflict:
            if not tries_left:
                raise
    with Gate(vault) as notes:
        if notes.shows(path):
            said = f"**{markdown.literal(question)}** (asked in {wikilink(path)})\n\n{text}"
            outbox.deliver(vault, VAULT, said, f"{item.id} {item.note.get('created')}", {path, *request.caller.read})


def _unanswered(vault: Vault, path: str, id: str) -> tuple[Note, QuestionLine] | None:
    note = note_at(vault.root, path)
    asked = next((each for each in asked_in(note) if each.id == id and not each.is_answered), None) if note else None
    return (note, asked) if note and asked else None


def _reply(request: QueuedRequest, question: str) -> tuple[str, str]:
    """Give a callout's title and text. No model reads a question that stands in a private note."""
    vault = request.vault
    with Gate(vault) as notes:
        notes.require_open()
        is_public = notes.shows(request.asked_in)
    if not is_public or not budget.has_model(vault):
        return _recalled(request, question, "" if is_public else "This note is private, so no language model read it.")
    try:
        result = turn.consult(request, question)
    except (RunFailed, UsageError) as error:
        return _recalled(request, question, markdown.literal(str(error)))
    data = result.json()
    if data.get("status") == GAP:
        return "No answer", f"{NOT_IN_NOTES} Once the gap is closed, Loom's page shows the answer."
    if data.get("status") not in (ANSWERED, DRAFT):
        return "Loom", request.as_reply(result)
    quotes = citation.as_markdown((Citation(**each) for each in data["citations"]), to_heading=True)
    figures = [f"- {markdown.literal(each['summary'])}\n" for each in data["queries"]]
    title = "Answer" if data["status"] == ANSWERED else "Written by Loom"
    return title, "\n\n".join([inert(data["answer"]), "".join([quotes, *figures]), *request.warnings]).strip()


def _recalled(request: QueuedRequest, question: str, why: str) -> tuple[str, str]:
    with Gate(request.vault) as notes:
        recalled = answer_unaided(notes, question, may_be_a_gap=not why)
    remark = why or recalled.notice or ""
    found = [each for each in recalled.citations if not each.by_loom and each.quote]
    quotes = citation.as_markdown(found[:MOST_PASSAGES], to_heading=True)
    if recalled.status == ANSWERED:
        return "Answer", f"{recalled.in_markdown}\n\n{quotes}\n{remark}".strip()
    if quotes:
        return "Closest passages", f"{ONLY_PASSAGES} {remark}\n\n{quotes}"
    if recalled.status == GAP or (recalled.citations and not why):  # passages in Loom's own words are none
        file_gap(request.vault, question, by_model=True, key=request.key, asked_in=request.asked_in)
    return "No answer", f"{NO_PASSAGE} {remark}"


def _put_under(vault: Vault, path: str, id: str, block: str, sources: list[str]) -> None:
    """Write the callout into the note as it is now. If the question has gone from it, write nothing."""
    with journal.exclusive(vault):
        if not (found := _unanswered(vault, path, id)):
            return
        note, line = found[0], found[1].line
        indent = re.sub(r"\S", " ", line["indent"])
        indented = "\n".join(f"{indent}{each}" for each in block.splitlines())
        rest = note.text[line.end() :].replace("\r", "")
        gap = "" if rest.startswith("\n\n") or rest == "\n" else "\n"  # or the next line would join the callout
        edited = note.spliced(Splice(line.end(), line.end(), f"\n{indented}{gap}"))
        summary = f"Answer: {one_line(line['question'], 60)}"
        journal.apply(
            vault, new_id(), Change("retrieve", summary, [Edit(path, note.data, edited.data)], sources=sources)
        )
