"""Add, list, show, update and delete insights, and see what they are worth."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

from loom.agent.session import Session
from loom.changes.claims import Claim, require_by_code
from loom.changes.evidence import Quote, cite_all, grounds_of
from loom.core.errors import UsageError
from loom.core.parameters import Arg, Day, Text
from loom.core.result import Result, bold, command, dim, first_few, how_to_decide, note_link
from loom.core.wording import plural
from loom.features.memory.changes import require_scope
from loom.features.memory.insights import changes, value
from loom.features.memory.insights.insight import SECTIONS, Insight, Level, Type, insights_folder
from loom.features.memory.insights.queries import Insights
from loom.features.memory.usage import record_use
from loom.operation.request import Request

Id = Annotated[str, Arg("An insight's id, the start of it, or its path.")]
From = Annotated[str, Day("The first day on which it holds.")]
Until = Annotated[str, Day("The first day on which it no longer holds.")]
Replaces = Annotated[str, Arg("The insight that it contradicts, which is then closed.", shown_as="ID")]
Subject = Annotated[str, Arg('What it answers, such as "Ann\'s employer". It closes the last insight on that subject.')]
Source = Annotated[str, Arg("Where it comes from.")]
Channels = Annotated[Sequence[str], Arg(flag="--channel", shown_as="NAME", most=50)]
People = Annotated[Sequence[str], Arg(flag="--person", shown_as="NAME", most=50)]
LONGEST_FOR_TOOLS = 3000  # characters of each text


def add(
    request: Request,
    *,
    title: Annotated[str, Text("The fact, in one line.")],
    description: Annotated[str, Text(shown_as="TEXT")] = "",
    type: Type = "note",
    importance: Level = "medium",
    urgency: Level = "low",
    channels: Channels = (),
    people: People = (),
    favourite: bool | None = None,
    source: Source = "",
    valid_from: From = "",
    valid_until: Until = "",
    replaces: Replaces = "",
    subject: Subject = "",
    evidence: Annotated[Sequence[Quote], Arg("Give these if it comes from notes.", most=20)] = (),
) -> Result:
    """Keep a decision, an action item, a note, a preference, a relationship or an event.

    It is marked as written by a model. If it contradicts one of the `similar` insights in the result, call
    insight_update with `replaces`.
    """
    require_scope(request, insights_folder(request.vault))
    citations = []
    if evidence:
        with request.notes() as notes:
            citations = cite_all(notes, evidence, as_evidence=True)
            claim = Claim(f"{title}\n{description}".strip(), grounds_of(notes, citations))
        _require_it_stands(request, claim)
    added = changes.add_and_close(
        request.vault,
        request.caller,
        title,
        description,
        type=type,
        importance=importance,
        urgency=urgency,
        channels=channels,
        people=people,
        favourite=favourite or None,
        source=source,
        valid_from=valid_from or None,
        valid_until=valid_until or None,
        replaces=replaces,
        subject=subject,
        evidence=citations,
    )
    new = added.insight
    with request.notes() as notes:
        insights = Insights(notes)
        closed = [each.in_short() for old in added.closed if (each := insights.at(old.path))]  # now through the gate
        # Loom never guesses at a contradiction, so whoever added it is told what to choose from.
        similar = [] if new.supersedes or new.superseded_by else [*map(Insight.in_short, insights.similar_to(new))]
    lines = [f"Added {_line(new.in_short())}", *(f"Closed {_line(each)}" for each in closed)]
    if similar:
        lines += ["These current insights are similar:", *(f"  {_line(each)}" for each in similar)]
        lines.append(dim(f"If it contradicts one, run {command('insights update', f'{new.id} --replaces ID')}."))
    outcome = {"change": added.change, "proposal": added.proposal, "closed": closed, "similar": similar}
    return Result(_data(request, new) | outcome, lines)


def _require_it_stands(request: Request, claim: Claim) -> None:
    """Have a model's claim reviewed. The owner's may rest on private notes, so only code reads it."""
    if isinstance(request, Session):
        from loom.agent.referee import require_all  # it loads pydantic

        require_all(request, [claim])
    else:
        require_by_code([claim])


def list_insights(
    request: Request,
    *,
    current: Annotated[bool, Arg("Only those that are valid today.")] = False,
    as_of: Annotated[str, Day("Only those that were valid on this day.")] = "",
    since: Annotated[str, Day("Only those valid on this day or later.", flag="--from")] = "",
    to: Annotated[str, Day("Only those valid on this day or earlier.")] = "",
    keywords: Annotated[str, Arg("Only those with all these words.", shown_as="WORDS")] = "",
    channel: str = "",
    person: Annotated[str, Arg(shown_as="NAME")] = "",
    type: Type | None = None,
    days: Annotated[int, Arg("Only those added in this many days.", least=0)] = 0,
    archived: Annotated[bool, Arg("The archived ones instead.")] = False,
    limit: Annotated[int, Arg("How many.", least=1, most_for_tools=50)] = 200,
) -> Result:
    """List insights, newest first: all, the current ones, or those valid on a date.

    They are decisions, preferences, events and other kept facts.
    """
    if current and as_of:
        raise UsageError("--current means as of today. Give either that or --as-of.")
    with request.notes() as notes:
        insights = Insights(notes)
        listing = insights.listing(
            limit,
            as_of=request.vault.now().date() if current else as_of or None,
            overlapping=(since or None, to or None),
            keywords=keywords,
            channel=channel,
            person=person,
            type=type,
            days=days,
            archived=archived,
        )
    for path, reason in insights.problems.items():
        request.warn(f"Skipped {path}: {reason}.")

    def text() -> list[str] | str:
        lines = [*map(_line, listing["insights"])]
        if listing["more"]:
            lines.append(dim(f"And {listing['more']:,} more. Narrow the list, or raise --limit."))
        return lines or "No insight matches."

    return Result(listing, text)


def show(request: Request, id: Id) -> Result:
    """Show one insight with its details and timeline. That counts as a use of it.

    If it is `cut`, `read` its path for the rest.
    """
    result = peek(request, id)
    record_use(request.vault, request.actor, [result.json()["path"]])
    return result


def peek(request: Request, id: Id) -> Result:
    """Show one insight, and do not count that as a use."""
    with request.notes() as notes:
        insight = Insights(notes).find(id)
    facts = [insight.type, f"{insight.importance} importance", f"{insight.urgency} urgency"]
    if insight.favourite:
        facts.append("favourite")
    if insight.by_loom:
        facts.append("written by Loom")
    lines = [_line(insight.in_short()), dim(insight.path), ", ".join(facts)]
    for name in ("subject", "people", "channels", "source", "supersedes", "superseded_by"):
        if given := getattr(insight, name):
            label = name.replace("_", " ").capitalize()
            lines.append(f"{label}: {given if isinstance(given, str) else ', '.join(given)}")
    if insight.description:
        lines.append(f"\n{insight.description}")
    lines += [f"\n{bold(name)}\n{text}" for name in SECTIONS if (text := getattr(insight, name.lower()))]
    return Result(_data(request, insight), lines)


def update(
    request: Request,
    id: Id,
    *,
    details: Annotated[str, Text("Text to add under Details.", shown_as="TEXT")] = "",
    timeline: Annotated[str, Text("What happened today, in one line.", shown_as="TEXT")] = "",
    title: str | None = None,
    type: Type | None = None,
    importance: Level | None = None,
    urgency: Level | None = None,
    channels: Channels = (),
    people: People = (),
    favourite: bool | None = None,
    archived: bool | None = None,
    source: Source = "",
    valid_from: From = "",
    valid_until: Until = "",
    replaces: Replaces = "",
    subject: Subject = "",
) -> Result:
    """Add to an insight's details and timeline, or change its properties.

    Overwriting a value of the owner's files a proposal instead.
    """
    require_scope(request, insights_folder(request.vault))
    made = changes.update_insight(
        request.vault,
        request.caller,
        id,
        details=details,
        timeline=timeline,
        title=title,
        type=type,
        importance=importance,
        urgency=urgency,
        channels=channels,
        people=people,
        favourite=favourite,
        archived=archived,
        source=source,
        valid_from=valid_from or None,
        valid_until=valid_until or None,
        replaces=replaces,
        subject=subject,
    )
    with request.notes() as notes:
        insight = Insights(notes).at(made.path)
    if not insight:
        return Result(made._asdict(), f"Updated {made.path}")
    return Result(_data(request, insight) | made._asdict(), f"Updated {_line(insight.in_short())}")


def delete(request: Request, id: Id) -> Result:
    """Move an insight to the trash.

    If the owner wrote it, this files a proposal.
    """
    made = changes.delete_insight(request.vault, request.caller, id)
    text = f"Moved {made.path} to .trash/. {command('undo', made.change or '')} restores it."
    return Result({"id": id, **made._asdict()}, text)


def analytics(
    request: Request,
    *,
    limit: Annotated[int, Arg("How many of the most valuable to list.", least=1)] = 20,
    trend: Annotated[Literal["rising", "falling", "stable"] | None, Arg("List only those.")] = None,
) -> Result:
    """Show how much each insight is used, its value and its trend."""
    with request.notes() as notes:
        found = value.analytics(notes, limit=limit, trend=trend)
    for problem in found["problems"]:
        request.warn(f"Skipped {problem['path']}: {problem['reason']}")
    trends = ", ".join(f"{count} {name}" for name, count in found["trends"].items())
    lines = [f"{plural(found['count'], 'insight')}: {trends}. {found['archived']} archived."]
    if found["insights"]:
        lines.append(dim("value  trend     uses   7 d  30 d  last used"))
    lines += [
        f"{each['value']:5.0f}  {each['trend']:<8}{each['uses']:6}{each['uses_7_days']:6}{each['uses_30_days']:6}  "
        f"{(each['last_used'] or 'never')[:10]:<10}  {each['title']}  {dim(each['id'])}"
        for each in found["insights"]
    ]
    return Result(found, lines)


def tidy_up(
    request: Request, *, preview: Annotated[bool, Arg("Show what it would do, and change nothing.")] = False
) -> Result:
    """Archive Loom's idle insights, and propose merges and the trash."""
    from loom.features.memory.insights.tidy import tidy

    preview = preview or request.settings.read_only
    done = tidy(request.vault, preview=preview)
    lines = []
    if archived := done["archived"]:
        lines += [bold(f"{'Would archive' if preview else 'Archived'} {plural(len(archived), 'idle insight')}")]
        lines += first_few(archived)
        if not preview:
            lines.append(dim(f"{command('undo', done['change'])} takes that back."))
    for proposal in done["proposals"]:
        lines += [f"{bold(proposal['id'] or 'Would propose:')}  {proposal['title']}", *first_few(proposal["paths"])]
    if done["proposals"] and not preview:
        lines.append(how_to_decide())
    if done["waiting"]:
        lines.append(f"Still waiting for you: {', '.join(done['waiting'])}.")
    return Result(done, lines or "There is nothing to tidy now.")


@dataclass(frozen=True)
class HostMessage:
    role: str
    content: str


def extract(request: Request, *, messages: Sequence[HostMessage], key: str = "") -> Result:
    """Have the model find the lasting facts in a conversation, and keep them."""
    from loom.features.memory.episodes.extraction import extract_from

    paths = extract_from(request.vault, [*map(asdict, messages)], key)
    with request.notes() as notes:
        return Result({"insights": [each.as_json() for each in filter(None, map(Insights(notes).at, paths))]})


def _data(request: Request, insight: Insight) -> dict[str, Any]:
    whole = insight.as_json()
    if not request.is_tool_call:
        return whole
    shown = {name: each[:LONGEST_FOR_TOOLS] if isinstance(each, str) else each for name, each in whole.items()}
    return {**shown, "cut": shown != whole}


def _line(short: dict[str, Any]) -> str:
    validity = dim(f"  ({short['validity']})") if short["validity"] else ""
    return f"{dim(short['id'])}  {note_link(short['path'], short['title'])}{validity}"
