"""The board, for a model."""

from typing import Annotated, Literal

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Result, Tool, tool
from loom.core.settings import Settings
from loom.life.kanban.board import OPEN, Board

Column = Literal["todo", "working", "done"]


@tool()
def task_add(
    session: Session,
    title: str,
    due: Annotated[str, Field(description="A date, such as 2027-06-12.")] = "",
    priority: Annotated[str, Field(description="high, normal or low.")] = "normal",
    minutes: Annotated[int, Field(ge=0, description="How long it takes, if the owner said.")] = 0,
    text: Annotated[str, Field(description="Details, for the body of its note.")] = "",
) -> Result:
    """Put a task for the owner on their board."""
    board, length = Board(session.vault, session.caller), str(minutes or "")
    return board.add(title, due=due, priority=priority, minutes=length, text=text).as_json()


@tool(read_only=True)
def task_list(session: Session, state: Column | None = None, limit: Annotated[int, Field(ge=1)] = 50) -> Result:
    """List the owner's tasks, most pressing first. With no `state`, those that are not done."""
    tasks = Board(session.vault, session.caller).tasks(*([state] if state else OPEN))
    session.caller.read.update(task.path for task in tasks[:limit])
    return {"tasks": [task.as_json() for task in tasks[:limit]], "total": len(tasks)}


@tool()
def task_move(session: Session, id: Annotated[str, Field(description="Or its whole title.")], state: Column) -> Result:
    """Move a task to another column of the board."""
    return Board(session.vault, session.caller).move(id, state).as_json()


def tools_for(settings: Settings, *, hosts: bool) -> tuple[Tool, ...]:
    return (task_add, task_list, task_move) if settings.kanban else ()
