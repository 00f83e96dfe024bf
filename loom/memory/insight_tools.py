"""Insights, for a model."""

from typing import Annotated, Literal

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Result, Tool, tool
from loom.changes.evidence import require_supported
from loom.memory.insight import Level, insights_folder
from loom.memory.insight_queries import Insights
from loom.memory.insights import add_and_close, delete_insight, update_insight
from loom.memory.usage import record_use
from loom.memory.writing import require_scope
from loom.recall.tools import PAGE_BYTES
from loom.work.editing import Quote, cite_all

Type = Literal["decision", "action_item", "note", "preference", "relationship", "event"]
Names = Annotated[list[str], Field(max_length=50)]
From = Annotated[str, Field(description="The first day on which it holds, as YYYY-MM-DD.")]
Until = Annotated[str, Field(description="The first day on which it no longer holds.")]
Replaces = Annotated[str, Field(description="The id of an insight that this one contradicts, which is then closed.")]
LONGEST_PART = PAGE_BYTES // 8


@tool()
def insight_add(
    session: Session,
    title: Annotated[str, Field(description="The fact, in one line.")],
    description: str = "",
    type: Type = "note",
    importance: Level = "medium",
    urgency: Level = "low",
    channels: Names = [],  # noqa: B006
    people: Names = [],  # noqa: B006
    favourite: bool = False,
    source: str = "",
    valid_from: From = "",
    valid_until: Until = "",
    replaces: Replaces = "",
    subject: Annotated[
        str,
        Field(description='What it answers, such as "Ann\'s employer". It closes the last insight on that subject.'),
    ] = "",
    evidence: Annotated[list[Quote], Field(max_length=20, description="Give these if it comes from notes.")] = [],  # noqa: B006
) -> Result:
    """Keep a lasting fact as an insight, marked as written by a model. If it contradicts one of the `similar` insights
    in the result, call insight_update with `replaces`."""
    require_scope(session.vault, insights_folder(session.vault), session.folders)
    citations = []
    if evidence:
        with session.notes() as notes:
            citations = cite_all(notes, evidence, as_evidence=True)
        require_supported(f"{title}\n{description}", citations)
    added = add_and_close(
        session.vault, session.caller, title, description, type=type, importance=importance, urgency=urgency,
        channels=channels, people=people, favourite=favourite or None, source=source, valid_from=valid_from or None,
        valid_until=valid_until or None, replaces=replaces, subject=subject, evidence=citations,
    )  # fmt: skip
    result = added.with_similar(session.vault, session.caller).as_json()
    with session.notes() as notes:  # the ones that it closed were read unmasked
        closed = filter(None, map(Insights(notes).at, (each.path for each in added.closed)))
        result["closed"] = [each.in_short() for each in closed]
    return {name: result[name] for name in ("id", "path", "change", "proposal", "closed", "similar")}


@tool(read_only=True)
def insight_list(
    session: Session,
    as_of: Annotated[str, Field(description="Only those valid on this day: YYYY-MM-DD, or `today`.")] = "",
    since: Annotated[str, Field(description="With `to`: those valid on any day of that interval.")] = "",
    to: str = "",
    keywords: str = "",
    channel: str = "",
    person: str = "",
    type: Type | None = None,
    days: Annotated[int, Field(ge=0, description="Only those added in this many days.")] = 0,
    archived: bool = False,
    limit: Annotated[int, Field(ge=1, le=50)] = 20,
) -> Result:
    """List insights (decisions, preferences, events and other kept facts), newest first, with when each is valid."""
    with session.notes() as notes:
        return Insights(notes).listing(
            limit, as_of=as_of or None, overlapping=(since or None, to or None), keywords=keywords, channel=channel,
            person=person, type=type, days=days, archived=archived,
        )  # fmt: skip


@tool(read_only=True)
def insight_show(session: Session, id: str) -> Result:
    """Show one insight with its details and timeline. If it is `cut`, `read` its path for the rest."""
    with session.notes() as notes:
        insight = Insights(notes).find(id)
    record_use(session.vault, session.actor, [insight.path])
    whole = insight.as_json()
    shown = {name: value[:LONGEST_PART] if isinstance(value, str) else value for name, value in whole.items()}
    return {**shown, "cut": shown != whole}


@tool()
def insight_update(
    session: Session,
    id: str,
    details: Annotated[str, Field(description="Text to add.")] = "",
    timeline: Annotated[str, Field(description="What happened today, in one line.")] = "",
    title: str | None = None,
    type: Type | None = None,
    importance: Level | None = None,
    urgency: Level | None = None,
    channels: Names = [],  # noqa: B006
    people: Names = [],  # noqa: B006
    favourite: bool | None = None,
    archived: bool | None = None,
    valid_from: From = "",
    valid_until: Until = "",
    replaces: Replaces = "",
) -> Result:
    """Add to an insight, or change its properties. Overwriting a value of the owner's files a proposal instead."""
    require_scope(session.vault, insights_folder(session.vault), session.folders)
    return update_insight(
        session.vault, session.caller, id, details=details, timeline=timeline, title=title, type=type,
        importance=importance, urgency=urgency, channels=channels, people=people, favourite=favourite,
        archived=archived, valid_from=valid_from or None, valid_until=valid_until or None, replaces=replaces,
    )._asdict()  # fmt: skip


@tool()
def insight_delete(session: Session, id: str) -> Result:
    """Move an insight to the trash. If the owner wrote it, this files a proposal. Close one that was once true."""
    return delete_insight(session.vault, session.caller, id)._asdict()


FOR_SKILLS: tuple[Tool, ...] = (insight_add, insight_list, insight_show, insight_update)
FOR_HOSTS: tuple[Tool, ...] = ()  # a host deletes with memory_delete, and the HTTP API with insight_delete
