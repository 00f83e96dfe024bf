"""Connections and value, for a model. Private notes count in none of the numbers."""

from typing import Annotated, Literal

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Result, Tool, tool
from loom.features.memory import usage
from loom.features.memory.insights import value

Limit = Annotated[int, Field(ge=1, le=100)]


@tool(read_only=True)
def memory_related(
    session: Session,
    item: Annotated[str, Field(description="A note's name or path, or an insight's id.")],
    limit: Limit = 10,
    min_strength: Annotated[float, Field(ge=0, le=10, description="A new connection has 0.1.")] = 0,
) -> Result:
    """The notes and insights that tend to be used together with this one, strongest first."""
    with session.notes() as notes:
        path = usage.item_meant(notes, item)
        found = usage.related(notes, path, limit, min_strength)
    return {"path": path, "related": [each.as_json() for each in found]}


@tool(read_only=True)
def memory_stats(
    session: Session, limit: Limit = 10, trend: Literal["rising", "falling", "stable"] | None = None
) -> Result:
    """The most valuable insights (0 to 100) with their uses and trend, and statistics of the connections."""
    with session.notes() as notes:
        return {
            "analytics": value.analytics(notes, limit=limit, trend=trend),
            "connections": usage.statistics(notes, limit),
        }


FOR_SKILLS: tuple[Tool, ...] = (memory_related,)
FOR_HOSTS: tuple[Tool, ...] = (memory_stats,)
