"""Remember the last turns at a door, so that "shorter", "the second one" and "save that" mean something.

They are kept in the state folder. Losing them loses no words: each turn's reply has said where those went.
"""

import json
import math
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from loom.operation.request import Request
from loom.vault import files
from loom.vault.names import id_for

MOST_TURNS = 8
REMEMBERED_SECONDS = 6 * 3600
REMARK_SECONDS, ANSWER_SECONDS = 600, 3600
DRAFTED = "wrote a draft"  # a step's outcome


class Message(NamedTuple):
    """A message, and what became of it."""

    id: str
    at: float
    message: str
    did: list[dict[str, Any]]  # its steps with their outcomes. These hold no text of a note's.
    kept_in: list[str]  # the notes that its words went into
    changes: list[str]
    note: str = ""  # the last one that it changed
    task: str = ""  # likewise, by its id
    listed: list[str] | None = None  # the ids of the tasks that it showed
    written: dict[str, Any] | None = None  # an answer or a draft
    waiting: dict[str, Any] | None = None  # a step that waits for the owner's choice
    asks: bool = False  # its reply is a question
    reverses: list[str] | None = None  # the slash commands that take back what it did outside any change

    def is_open(self, now: datetime) -> bool:
        """Tell whether its question back can still be answered with one word."""
        return self.asks and now.timestamp() - self.at < ANSWER_SECONDS

    def expects_a_reply(self, now: datetime) -> bool:
        """Tell whether a plain statement may now be an answer, or a remark on a draft."""
        has_drafted = any(each["outcome"] == DRAFTED for each in self.did)
        return self.is_open(now) or (has_drafted and now.timestamp() - self.at < REMARK_SECONDS)


class Thread:
    def __init__(self, request: Request, id: str) -> None:
        self._file = request.vault.state_folder / "threads" / f"{id_for(request.reply_to)}.json"
        now = request.vault.now().timestamp()
        remembered = math.inf if request.shows_earlier_turns else REMEMBERED_SECONDS
        self.turns: list[Message] = []
        with suppress(OSError, ValueError, TypeError):
            stored = [Message(**each) for each in json.loads(self._file.read_bytes())]
            # A second try of a message starts from the same turns as the first.
            self.turns = [each for each in stored if 0 <= now - each.at + 60 < remembered and each.id != id]

    @property
    def last(self) -> Message | None:
        """The last turn, but for thanks and the like."""
        return next((each for each in reversed(self.turns) if each.did), None)

    def latest(self, field: str) -> Any:
        return next(filter(None, (getattr(each, field) for each in reversed(self.turns))), None)

    def add(self, said: Message) -> None:
        self._store([*self.turns, said][-MOST_TURNS:])

    def clear(self) -> None:
        self._store([])

    def _store(self, turns: list[Message]) -> None:
        self.turns = turns
        with suppress(OSError):  # the reply is still worth showing
            files.private_folder(self._file.parent)
            self._file.write_text(json.dumps([each._asdict() for each in turns]))
