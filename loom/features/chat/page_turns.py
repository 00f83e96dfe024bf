"""The turns of the web page's conversation. They are a transcript, so the screen and a follow-up have the same ones.

An answer's quotes and figures are kept in the cache as well. Without those, the page shows the transcript's text.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from loom.bus import events
from loom.core.nested import strings_in
from loom.core.result import Json, Result
from loom.features.chat import conversation, quiet_hours
from loom.features.chat.received import Received, Reply
from loom.features.chat.window import AFRESH, Window
from loom.operation.conversation import MOST_EXCHANGES
from loom.operation.display import as_markdown
from loom.operation.request import PAGE
from loom.privacy.gate import Gate
from loom.query import kept
from loom.vault.names import id_for
from loom.vault.vault import Vault
from loom.work import transcripts
from loom.work.transcripts import IN_REPLY, LOOM, SECLUDED, Turn

MOST_SHOWN = 60
REPLIES = "replies"
ANSWER_FIELDS = ("status", "answer", "sentence", "citations", "complaint")
FIGURE_FIELDS = ("id", "summary", "columns", "rows", "rests_on", "by_loom")  # its SQL may name a note later private
UNWRITTEN: defaultdict[Path, deque[Turn]] = defaultdict(lambda: deque(maxlen=MOST_SHOWN))  # by vault


class PageWindow(Window):
    def __init__(self, vault: Vault) -> None:
        super().__init__(vault, PAGE)

    def transcript(self) -> list[Turn]:
        return super().transcript() if _can_write(self.vault) else list(UNWRITTEN[self.vault.root])


def has_reply(vault: Vault, id: str) -> bool:
    is_unwritten = any(turn.id == id + IN_REPLY for turn in list(UNWRITTEN[vault.root]))
    return is_unwritten or transcripts.has_turn(vault, PAGE, id + IN_REPLY)


def add(message: Received, reply: Reply, result: Result | None) -> None:
    vault, id = message.vault, message.id + IN_REPLY
    details = {**(_details(message, result) if result else {}), "file": reply.file}
    kept.keep(vault, REPLIES, id_for(id), vault.redact.deep(details))
    said, sources = conversation.as_turn(message), (*reply.sources, *message.caller.read)
    if not _can_write(vault):
        UNWRITTEN[vault.root] += _secluded(vault, said, Turn(said.time, id, reply.text, "", LOOM, sources))
        return
    transcripts.add_turn(vault, PAGE, said.speaker, said.text, id=said.id, sources=said.sources)
    transcripts.add_turn(vault, PAGE, LOOM, reply.text, id=id, sources=sources)
    events.announce(vault, "outbox", quiet_hours.SENT, message=id, to=PAGE, about=reply.about, unprompted=False)


def shown(notes: Gate) -> list[Json]:
    """List the turns, oldest first. One that rests on a note that is private by now has no text."""
    turns = PageWindow(notes.vault).said()
    if turns and turns[0].id.endswith(AFRESH) and turns[0].text.lower() == "/new":
        turns = turns[2:]
    turns = turns[-MOST_SHOWN:]
    forgotten = len(turns) - min(notes.vault.settings.chat_window, 2 * MOST_EXCHANGES)
    return [_as_json(notes, turn) | {"is_remembered": at >= forgotten} for at, turn in enumerate(turns)]


def _as_json(notes: Gate, turn: Turn) -> Json:
    details = kept.kept(notes.vault, REPLIES, id_for(turn.id)) if turn.id.endswith(IN_REPLY) else None
    words = "\n\n".join([turn.text, *strings_in(details)])
    time = datetime.fromtimestamp(turn.at, UTC).isoformat()
    facts = {"id": turn.id, "by_loom": turn.speaker == LOOM, "time": time}
    if turn.is_secluded or not notes.shows_message(words, turn.sources, turn.at):
        return facts | {"text": None}
    return facts | {"text": turn.text, **(details or {})}


def _details(message: Received, result: Result) -> Json:
    steps = result.parts or [result]
    actions = {step.json().get("action") for step in steps}
    details: Json = {"can_undo": bool(actions & {"captured", "changed"}), "is_stopped": "stopped" in actions}
    if actions & {"recalled", "drafted"}:
        notices = [*message.warnings, *filter(None, (step.json().get("notice") for step in steps))]
        details |= {"parts": list(_parts(message, steps)), "notices": list(dict.fromkeys(notices))}
    return details


def _parts(message: Received, steps: list[Result]) -> Iterator[Json]:
    for step in steps:
        data = step.json()
        if data.get("action") in ("recalled", "drafted"):
            figures = [{name: query[name] for name in FIGURE_FIELDS} for query in data["queries"]]
            yield {name: data.get(name) for name in ANSWER_FIELDS} | {"queries": figures}
        else:
            yield {"text": as_markdown(step.text(), message)}


def _secluded(vault: Vault, *turns: Turn) -> list[Turn]:
    """Leave out the words of private turns, as a transcript does, or a follow-up would show them to a model."""
    with Gate(vault) as notes:
        return [
            each if notes.shows_message(each.text, each.sources) else each._replace(text=SECLUDED) for each in turns
        ]


def _can_write(vault: Vault) -> bool:
    """Tell whether there can be a transcript. If not, the conversation lasts as long as the server."""
    return vault.is_home and not vault.settings.read_only
