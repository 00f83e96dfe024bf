"""Schema memory, for a host that has conversations of its own."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from pydantic import Field

from loom.agent.tool import Arguments
from loom.doors.web.asked import TheVault, public_notes
from loom.doors.web.errors import Json
from loom.features.memory.schemas import conversations, sets, upkeep
from loom.features.memory.schemas.notes import Schemas
from loom.operation.request import HOST

Name = Annotated[str, Field(max_length=200)]
router = APIRouter()


class HostSession(Arguments):
    session: Annotated[str, Field(min_length=1, max_length=conversations.LONGEST_SESSION)]
    set: Name = ""
    template: Name = ""
    every: Annotated[int, Field(strict=True, ge=0, le=10_000, description="The user's turns between fills.")] = 0


class HostTurn(Arguments):
    role: Literal["user", "assistant"]
    text: Annotated[str, Field(max_length=conversations.LONGEST_TEXT)]


class Build(HostSession):
    key: Annotated[str, Field(max_length=1000, description="Turns with the same key are stored once.")] = ""
    turns: Annotated[list[HostTurn], Field(max_length=conversations.MOST_TURNS)] = []  # noqa: RUF012


@router.post("/sessions")
def open_session(vault: TheVault, asked: HostSession) -> Json:
    """Tie a session to a set, which is made from the template if it is new."""
    vault.require_home()
    with public_notes(vault) as notes:
        return conversations.open_session(Schemas(notes, HOST), asked.session, asked.set, asked.template, asked.every)


@router.get("/schemas/recall-all")
def recall_all(
    vault: TheVault,
    set: Annotated[str, Query(max_length=200)] = "",
    session: Annotated[str, Query(max_length=conversations.LONGEST_SESSION)] = "",
    domain: str = "",
) -> Json:
    """The values of the named set, or of the session's, or else of the active one."""
    with public_notes(vault) as notes:
        shelf = Schemas(notes, HOST)
        notes.require_open()
        return sets.recall(shelf, set or (session and conversations.set_of(shelf, session)), domain)


@router.post("/build")
def build(request: Request, vault: TheVault, asked: Build) -> Json:
    """Store turns, and queue a fill once enough of them wait. With no turns, queue one now."""
    vault.require_home()
    said = [conversations.HostTurn(turn.role, turn.text) for turn in asked.turns]
    with public_notes(vault) as notes:
        result = conversations.hand_in(
            Schemas(notes, HOST), asked.session, asked.key if said else "none", said,
            name=asked.set, template=asked.template, every=asked.every,
        )  # fmt: skip
    if not said and result["waiting"] and not result["task"]:
        result["task"] = upkeep.queue_fill(vault, result["set"], session=asked.session).id
    if result["task"]:
        request.app.state.on_queued()
    return result
