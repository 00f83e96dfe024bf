"""Take the requests that are typed in Loom.md. Nothing else in Obsidian can change a note."""

import re
from contextlib import suppress

from loom.bus.item import Item
from loom.bus.queue import Queue
from loom.core.errors import Conflict, LoomError, Refused
from loom.core.result import Result
from loom.features.conversation import turn
from loom.operation.display import error_as_markdown
from loom.operation.request import VAULT
from loom.privacy.judge import says_private
from loom.vault import files, markdown
from loom.vault.authorship import LINE_MARK
from loom.vault.cache import has_looked, note_look
from loom.vault.names import id_for, one_line
from loom.vault.note import Note
from loom.vault.properties import Splice
from loom.work import chats, outbox, slash
from loom.work.page import looms_lines, read_page
from loom.work.queued_request import QueuedRequest
from loom.work.worker import Worker

HOW_TO_ASK = "*Type a question, a thought or something to do on the next line.*"
UNFINISHED_SECONDS = 10  # the pause after a line that may yet go on
ADDRESSED = re.compile(r"@loom\b[:,]?[ \t]*", re.IGNORECASE)
COMMAND = re.compile(r"/[a-z]+(?:\s|\Z)")
NAMED_IN_REPLIES = ("/undo", "/cancel")
LINE = re.compile(r"^(?P<words>[^\r\n]*)(?:\r?\n|\Z)", re.MULTILINE)
# All that Loom shows of other people's words starts with one of these, so a line that sync has stranded is no request.
LOOMS_OPENING = re.compile(r"[>#|]|[-*+] |\[\[|%%")


def typed_requests(page: Note) -> list[re.Match[str]]:
    """Find the lines that are typed in the place for asking, and those that start with @loom."""
    looms = {start for start, _ in looms_lines(page)}
    shown, found, is_asking = markdown.blank(page.text, "fence", "comment"), [], False
    for line in LINE.finditer(page.text, page.front.body_start):
        words = line["words"].strip()
        if line.start() in looms or (words.startswith("#") and not words.startswith("#private")):
            is_asking = words == HOW_TO_ASK
            continue
        is_typed = shown[line.start() : line.end()].strip() and LINE_MARK not in words and ADDRESSED.sub("", words)
        is_in_place = is_asking and not LOOMS_OPENING.match(words.removeprefix("#private"))
        if is_typed and (is_in_place or ADDRESSED.match(words)):
            found.append(line)
    return found


def collect(queue: Queue, worker: Worker) -> None:
    """Move the requests from the page to the queue, once the owner has stopped typing."""
    vault, path = queue.vault, queue.vault.layout["home_note"]
    # The step that draws the page reports a note in its place.
    with vault.lock("pages"), suppress(Conflict, Refused, FileNotFoundError):
        facts = (vault.root / path).stat()
        if has_looked(vault, "requests", stamp := f"{facts.st_ctime_ns} {facts.st_size}"):
            return
        if not (page := read_page(vault, path)) or not (lines := typed_requests(page)):
            note_look(vault, "requests", stamp)
            return
        is_finished = lines[-1]["words"].rstrip().endswith(tuple(".?!。？！"))
        if not worker.has_rested(path, 0 if is_finished or not worker.quiet else UNFINISHED_SECONDS):
            return
        for line in lines:
            words = line["words"].strip()
            text = words[found.end() :] if (found := ADDRESSED.match(words)) else words
            chats.put(queue, "home", text, {"reply_to": VAULT}, id_for("typed", page.version, line.start()))
        # Queued first, so that a crash loses no words. The ids are then the same, so it doubles none either.
        emptied = page.with_splices(Splice(*line.span(), "") for line in lines)
        files.write(vault.root / path, emptied.data, page.data)


def respond(queue: Queue, item: Item) -> None:
    request, text = QueuedRequest(queue, item), chats.text_of(item)
    try:
        result = _command(request, text) if COMMAND.match(text) else turn.take(request, text)
        reply = request.as_reply(result)
    except Conflict:
        raise
    except LoomError as error:
        reply = error_as_markdown(error, queue.vault)
    said = f"**{markdown.literal(one_line(text, 1000))}**\n\n{reply}"
    if says_private(text):
        said = reply
    outbox.deliver(queue.vault, VAULT, said, f"{item.id} reply", {*request.caller.read, *request.kept_in})


def _command(request: QueuedRequest, line: str) -> Result:
    command, words = slash.find(line)
    if not (command.op.read_only or command.op.in_plain_words or command.op.chat[0] in NAMED_IN_REPLIES):
        raise Refused(f"{command.name} works in a chat and in the REPL, and not on this page.")
    return slash.run(request, command, words) or Result({}, "Done.")
