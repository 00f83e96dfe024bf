"""Conversations that a host hands in. They are stored as other people's text, so they are never evidence."""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from loom.agent import budget
from loom.core.errors import NotFound, UsageError
from loom.features.memory.schemas import turns as transcribed
from loom.features.memory.schemas.notes import Schemas
from loom.features.memory.schemas.sets import ensure_set
from loom.features.memory.schemas.templates import GENERAL
from loom.features.memory.schemas.upkeep import queue_fill
from loom.vault.names import id_for
from loom.work import transcripts

ROLES = ("user", "assistant")
LONGEST_SESSION, LONGEST_TEXT, MOST_TURNS = 200, 100_000, 200


class HostTurn(NamedTuple):
    role: str
    text: str


def open_session(schemas: Schemas, session: str, name: str = "", template: str = "", every: int = 0) -> dict[str, Any]:
    """Tie a session to a set, which is made from the template if it is new. What is not given stays as it was.

    A new session that names no set takes the active one, or else `general`.
    """
    vault, channel = schemas.vault, _channel(session)
    if every < 0:
        raise UsageError("A set cannot be built every negative number of turns. Give 1 or more.")
    before, current = transcribed.channel_note(vault, channel), schemas.lookup()
    found = ensure_set(schemas, name or set_of(schemas, session) or (current.name if current else GENERAL), template)
    every = every or (int(before.get("every")) if before.get("every").isdecimal() else 0)
    with vault.lock("schema-turns"):
        transcribed.set_properties(vault, channel, {"set": found.name, "every": every or None})
    return {"session": session, "set": found.name, "every": every or vault.settings.schema_build_turns}


def set_of(schemas: Schemas, session: str) -> str:
    """The name of the set that a session is tied to, or none."""
    name = transcribed.channel_note(schemas.vault, transcribed.session_channel(session)).get("set")
    schemas.notes.require_open()
    if name and not schemas.lookup(name):
        raise NotFound("This session's set has gone, or is private. Name another with `set`.")
    return name


def hand_in(
    schemas: Schemas,
    session: str,
    key: str,
    turns: Sequence[HostTurn],
    *,
    name: str = "",
    template: str = "",
    every: int = 0,
) -> dict[str, Any]:
    """Store turns, once for each `key`, and queue a fill when enough of the user's are new and Loom has a model."""
    vault, channel = schemas.vault, _channel(session)
    _check(key, turns)
    opened = open_session(schemas, session, name, template, every)
    known = {message.id for message in transcripts.said(vault, channel, sys.maxsize)}
    stored = 0
    for number, turn in enumerate(turns):
        if turn.text.strip() and (id := id_for("host turn", key, number)) not in known:
            stored += transcripts.add_turn(
                vault, channel, transcripts.FORWARDED, f"{turn.role}: {turn.text.strip()}", id=id
            )
    waiting = len(transcribed.unread(vault, opened["set"], session))
    is_due = waiting >= opened["every"] and budget.has_model(vault)
    task = queue_fill(vault, opened["set"], session=session, at_least=opened["every"]) if is_due else None
    return {**opened, "stored": stored, "waiting": waiting, "task": task and task.id}


def _channel(session: str) -> str:
    if not (0 < len(session) <= LONGEST_SESSION and session.isprintable() and session == session.strip()):
        raise UsageError(f"A session's id needs from 1 to {LONGEST_SESSION} printable characters, with no outer space.")
    return transcribed.session_channel(session)


def _check(key: str, turns: Sequence[HostTurn]) -> None:
    if not key:
        raise UsageError("Give a key for these turns, so that sending them again stores nothing twice.")
    if len(turns) > MOST_TURNS or any(len(turn.text) > LONGEST_TEXT for turn in turns):
        raise UsageError(f"Send up to {MOST_TURNS} turns at once, each of up to {LONGEST_TEXT:,} characters.")
    if any(turn.role not in ROLES for turn in turns):
        raise UsageError(f"A turn's role is {' or '.join(ROLES)}. Leave out the other turns.")
