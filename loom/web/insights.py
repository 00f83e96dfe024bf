"""Insights. What comes in counts as a model's words."""

from typing import TYPE_CHECKING, Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field, create_model
from pydantic.json_schema import SkipJsonSchema

from loom.agent.tool import Arguments
from loom.core.caller import Caller
from loom.memory import values
from loom.memory.episodes.extracting import MOST_MESSAGES, extract_from
from loom.memory.insight_queries import Insights
from loom.memory.insight_tools import insight_add, insight_list, insight_update
from loom.memory.insights import delete_insight
from loom.memory.usage import record_use
from loom.web.asked import ACTOR, Id, Limit, TheVault, public_notes
from loom.web.replies import Json
from loom.web.tools import called

if TYPE_CHECKING:
    NewInsight = Arguments
    InsightUpdate = Arguments
    Filters = Arguments
else:
    NewInsight = insight_add._arguments
    InsightUpdate = create_model("insight_update", __base__=insight_update._arguments, id=(SkipJsonSchema[str], ""))
    Filters = create_model("Filters", __base__=insight_list._arguments, limit=(int, Field(50, ge=1, le=1000)))

router = APIRouter()


class Said(Arguments):
    role: str
    content: str


class Conversation(Arguments):
    messages: Annotated[list[Said], Field(min_length=1, max_length=MOST_MESSAGES)]
    key: str = ""


@router.get("/insights")
def list_insights(vault: TheVault, filters: Annotated[Filters, Query()]) -> Json:
    given: Json = {name: value or None for name, value in filters}
    overlapping, archived = (given.pop("since"), given.pop("to")), bool(given.pop("archived"))
    with public_notes(vault) as notes:
        return Insights(notes).listing(given.pop("limit"), **given, overlapping=overlapping, archived=archived)


@router.post("/insights", status_code=201)
def create_insight(vault: TheVault, insight: NewInsight) -> Json:
    return called(vault, insight_add, insight.model_dump())


@router.get("/insights/analytics")
def analyse_insights(
    vault: TheVault, limit: Limit = 20, trend: Literal["rising", "falling", "stable"] | None = None
) -> Json:
    with public_notes(vault) as notes:
        return values.analytics(notes, limit=limit, trend=trend)


@router.get("/insights/{id}")
def read_insight(vault: TheVault, id: Id) -> Json:
    with public_notes(vault) as notes:
        return Insights(notes).find(id).as_json()


@router.post("/insights/{id}/view")
def view_insight(vault: TheVault, id: Id) -> Json:
    """Read it, and count that as a use."""
    insight = read_insight(vault, id)
    record_use(vault, ACTOR, [insight["path"]])
    return insight


@router.patch("/insights/{id}")
def update_insight(vault: TheVault, id: Id, update: InsightUpdate) -> Json:
    return called(vault, insight_update, {**update.model_dump(), "id": id})


@router.delete("/insights/{id}")
def remove_insight(vault: TheVault, id: Id) -> Json:
    return delete_insight(vault, Caller.model(), id)._asdict()


@router.post("/chat-insights")
def extract_insights(vault: TheVault, conversation: Conversation) -> Json:
    """Have the model find the lasting facts in a conversation, and keep them."""
    paths = extract_from(vault, vault.redact.deep([dict(each) for each in conversation.messages]), conversation.key)
    with public_notes(vault) as notes:
        return {"insights": [each.as_json() for each in filter(None, map(Insights(notes).at, paths))]}
