"""The routes for a host that has conversations of its own, each of which it calls a session.

Their turns are stored as other people's text, so they are never evidence.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Literal

from pydantic import Field

from loom.agent import budget
from loom.agent.tool import Arguments
from loom.core.errors import NotFound, UsageError
from loom.core.result import Result
from loom.features.memory import MemorySettings
from loom.features.memory.schemas import ops
from loom.features.memory.schemas.notes import Schemas
from loom.features.memory.schemas.sets import ensure_set
from loom.features.memory.schemas.templates import GENERAL
from loom.features.memory.schemas.turns import channel_note, session_channel, set_properties, unread
from loom.features.memory.schemas.upkeep import queue_fill
from loom.operation.request import HOST, Request
from loom.vault.names import id_for
from loom.vault.vault import Vault
from loom.work import transcripts

LONGEST_SESSION, LONGEST_TEXT, MOST_TURNS = 200, 100_000, 200

SessionId = Annotated[str, Field(min_length=1, max_length=LONGEST_SESSION)]
Name = Annotated[str, Field(max_length=200)]
Interval = Annotated[int, Field(strict=True, ge=0, le=10_000, description="The user's turns between fills.")]


class HostTurn(Arguments):
    role: Literal["user", "assistant"]
    text: Annotated[str, Field(max_length=LONGEST_TEXT)]


def open_session(
    request: Request, *, session: SessionId, set: Name = "", template: Name = "", every: Interval = 0
) -> Result:
    """Tie a session to a set, which is made from the template if it is new.

    What is not given stays as it was. A new session that names no set takes the active one, or else `general`.
    """
    vault, channel = request.vault, _channel(session)
    vault.require_home()
    before = channel_note(vault, channel)
    with _schemas(request) as schemas:
        current = schemas.lookup()
        found = ensure_set(
            schemas, set or _set_of(schemas, session) or (current.name if current else GENERAL), template
        )
    if not every and before.get("every").isdecimal():
        every = int(before.get("every"))
    with vault.lock("schema-turns"):
        set_properties(vault, channel, {"set": found.name, "every": every or None})
    every = every or MemorySettings.of(vault.settings).schema_build_turns
    return Result({"session": session, "set": found.name, "every": every})


def recall(
    request: Request,
    *,
    set: Name = "",
    session: Annotated[str, Field(max_length=LONGEST_SESSION)] = "",
    domain: str = "",
) -> Result:
    """Give the values of the named set, or of the session's, or else of the active one."""
    if session and not set:
        with _schemas(request) as schemas:
            set = _set_of(schemas, session)
    return ops.recall(request, domain, set=set)


def build(
    request: Request,
    *,
    session: SessionId,
    set: Name = "",
    template: Name = "",
    every: Interval = 0,
    key: Annotated[str, Field(max_length=1000, description="Turns with the same key are stored once.")] = "",
    turns: Annotated[Sequence[HostTurn], Field(max_length=MOST_TURNS)] = (),
) -> Result:
    """Store turns, and queue a fill once enough of them wait. With no turns, queue one now."""
    if turns and not key:
        raise UsageError("Give a key for these turns, so that sending them again stores nothing twice.")
    vault = request.vault
    opened = open_session(request, session=session, set=set, template=template, every=every).json()
    stored = _store(vault, session_channel(session), key, turns)
    waiting = len(unread(vault, opened["set"], session))
    task = None
    if waiting >= opened["every"] and budget.has_model(vault):
        task = queue_fill(vault, opened["set"], session=session, at_least=opened["every"]).id
    elif waiting and not turns:
        task = queue_fill(vault, opened["set"], session=session).id
    return Result({**opened, "stored": stored, "waiting": waiting, "task": task})


@contextmanager
def _schemas(request: Request) -> Iterator[Schemas]:
    with request.notes() as notes:
        yield Schemas(notes, HOST)


def _set_of(schemas: Schemas, session: str) -> str:
    """Name the set that a session is tied to, if there is one."""
    name = channel_note(schemas.vault, session_channel(session)).get("set")
    schemas.notes.require_open()
    if name and not schemas.lookup(name):
        raise NotFound("This session's set has gone, or is private. Name another with `set`.")
    return name


def _store(vault: Vault, channel: str, key: str, turns: Sequence[HostTurn]) -> int:
    """Add the turns that are new to the transcript, and count them."""
    known = {turn.id for turn in transcripts.said(vault, channel, sys.maxsize)}
    stored = 0
    for number, turn in enumerate(turns):
        id, text = id_for("host turn", key, number), turn.text.strip()
        is_new = bool(text) and id not in known
        if is_new and transcripts.add_turn(vault, channel, transcripts.FORWARDED, f"{turn.role}: {text}", id=id):
            stored += 1
    return stored


def _channel(session: str) -> str:
    if not (session.isprintable() and session == session.strip()):
        raise UsageError(f"A session's id needs from 1 to {LONGEST_SESSION} printable characters, with no outer space.")
    return session_channel(session)
