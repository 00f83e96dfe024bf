"""Take a message from the web page. It goes the way of a chat's, but at once, so that it needs no worker."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Annotated

from loom.agent.stopping import STOP, Stopped
from loom.bus.item import Item
from loom.core.errors import Conflict, Refused, UsageError
from loom.core.parameters import Arg, Upload
from loom.core.result import Json, Result
from loom.features.capture.intent import is_question
from loom.features.chat import FILES_TASK, conversation, page_turns
from loom.features.chat.received import Received, Reply, stage
from loom.features.conversation.progress import in_general
from loom.operation.display import error_as_markdown
from loom.operation.request import PAGE, Request
from loom.privacy.gate import Gate
from loom.privacy.judge import says_private
from loom.query import kept
from loom.vault.names import id_for, one_line
from loom.vault.note import Note
from loom.vault.properties import compose
from loom.vault.vault import Vault
from loom.work import chats
from loom.work.tasks import every_task, task_queue
from loom.work.transcripts import IN_REPLY
from loom.work.worker import Worker

LONGEST_MESSAGE, MOST_FILES = 200_000, 50
CHOICES = "choices"  # in the cache
LOOK_AGAIN_SECONDS = 0.2


@dataclass
class UnderWay:
    """The message that Loom is working on, for a page that is loaded meanwhile."""

    key: str
    text: str
    step: str = "Thinking"
    stop: Event = field(default_factory=Event)

    def as_json(self, notes: Gate) -> Json:
        text = "" if says_private(self.text) else notes.masked(self.text)
        return {"key": self.key, "text": text, "step": "Stopping" if self.stop.is_set() else self.step}


UNDER_WAY: dict[Path, UnderWay] = {}  # by vault


class FromPage(Received):
    """A message that waits in no queue. The page keeps it until it has the reply, and a model gets it from the log."""

    can_wait = True
    shows_earlier_turns = True

    def __init__(self, vault: Vault, id: str, text: str, files: Sequence[str]) -> None:
        facts = compose({"reply_to": PAGE, "sent": str(time.time()), "files": [*files] or None}, "")
        path = f"{chats.incoming(vault).folder}/{time.time_ns()} {PAGE}.md"
        super().__init__(vault, Item(id, "", Note.from_text(path, facts)), text)
        self.conversation = page_turns.PageWindow(vault)
        self.result: Result | None = None

    def settled(self, name: str, decide: Callable[[], str]) -> str:
        """Make a choice once, so that a message which is sent again undoes or plans the same."""
        id = id_for(name, self.key)
        if not (choice := kept.kept(self.vault, CHOICES, id)) and (choice := decide()):
            kept.keep(self.vault, CHOICES, id, choice)
        return str(choice)

    def replied_to(self, items: Sequence[Item]) -> Item | None:
        """Take a bare yes for the last reply only if no reminder or other message has come below it."""
        said = self.conversation.said()
        return super().replied_to(items) if said and said[-1].id.endswith(IN_REPLY) else None

    def reply_with(self, result: Result | None) -> Reply:
        self.result = result
        return super().reply_with(result)


def say(
    request: Request,
    key: Annotated[str, Arg("Any text that is new for each message. A repeat does nothing.", least=1, most=100)],
    text: Annotated[str, Arg(most=LONGEST_MESSAGE)] = "",
    files: Sequence[Upload] = (),
) -> Result:
    """Take what the owner types or drops in the page. Send `progress` events, and then a `conversation`."""
    if request.caller.is_model:
        raise Refused("Only the page can speak for the owner. A program asks at /api/ai/chat, and adds at /api/add.")
    vault, id = request.vault, id_for(PAGE, key)
    text = vault.redact(text.replace("\r\n", "\n").strip())  # a form sends every line end as CRLF
    _require_sendable(vault, text, files)
    # A caption that asks is a message of its own, so that its answer comes in full once the files are read.
    question = text if files and is_question(text) and not text.startswith("/") and not says_private(text) else ""
    with _under_way(request, key, text) as stop:
        if files:  # the last part has the key's own id, so that the message has its reply only once that has
            _take_files(request, id_for(id, "files") if question else id, "" if question else text, files, stop)
        if question or not files:
            _take(request, FromPage(vault, id, text, ()))
    return show(request)


def show(request: Request, *, key: Annotated[str, Arg("A message's, to learn whether it has a reply.")] = "") -> Result:
    """Give the page's conversation since it last started afresh, and the message that Loom is working on."""
    working = UNDER_WAY.get(request.vault.root)  # before the turns, or a message could be in neither
    with request.notes() as notes:
        facts = {"turns": page_turns.shown(notes), "working": working and working.as_json(notes)}
    return Result(facts | {"has_reply": bool(key) and page_turns.has_reply(request.vault, id_for(PAGE, key))})


def stop(request: Request) -> Result:
    """Stop the model that is working on the page's message. The reply says what was done until then."""
    if working := UNDER_WAY.get(request.vault.root):
        working.stop.set()
    return Result({"stopping": bool(working)})


def _require_sendable(vault: Vault, text: str, files: Sequence[Upload]) -> None:
    if not text and not files:
        raise UsageError("The message is empty. Type something, or add a file.")
    if len(files) > MOST_FILES:
        raise UsageError(f"A message can have {MOST_FILES} files. Put more in your vault's drop folder.")
    if empty := next((each for each in files if not each.data), None):
        raise UsageError(f"{_name_of(empty)} is empty, so nothing was sent. Take it out, and send the rest.")
    if files:
        vault.require_home()


@contextmanager
def _under_way(request: Request, key: str, text: str) -> Iterator[Event]:
    mine, tell = UnderWay(key, text), request.progress

    def progress(line: str) -> None:
        mine.step = in_general(line)
        tell(mine.step)

    if UNDER_WAY.setdefault(request.vault.root, mine) is not mine:
        raise Conflict("Loom is still working on your last message. Wait for it, or stop it.")
    request.progress, earlier = progress, STOP.set(mine.stop)
    try:
        tell(mine.step)
        yield mine.stop
    finally:
        STOP.reset(earlier)
        del UNDER_WAY[request.vault.root]


def _take_files(request: Request, id: str, caption: str, files: Sequence[Upload], stop: Event) -> None:
    vault, task = request.vault, id_for(FILES_TASK, id)
    if not page_turns.has_reply(vault, id):
        staged = [stage(vault, f"{id}-{number}", _name_of(each), each.data) for number, each in enumerate(files)]
        _take(request, FromPage(vault, id, caption, staged))
    request.progress("Converting")
    Worker(vault, [every_task(vault)._replace(takes=lambda each: each.id == task)]).drain()
    while _is_with_a_worker(vault, task) and not stop.is_set():  # or a question about the files would find none
        stop.wait(LOOK_AGAIN_SECONDS)


def _is_with_a_worker(vault: Vault, task: str) -> bool:
    with suppress(Conflict), task_queue(vault).holding(task):
        return False
    return True


def _name_of(file: Upload) -> str:
    return one_line(file.name.replace("\\", "/").rpartition("/")[2], 1000)[-200:] or "File"


def _take(request: Request, message: FromPage) -> None:
    if page_turns.has_reply(request.vault, message.id):
        return
    message.progress = request.progress
    try:
        reply = conversation.reply_to(message)
    except Conflict as error:  # a chat's queue would try again
        reply = Reply(error_as_markdown(error, message.vault))
    except Stopped:
        reply = Reply("Stopped. What was done until then is under Changes.")
    page_turns.add(message, reply, message.result)
