"""`loom insights`. This is the owner's own view, so it shows private ones."""

import argparse
from typing import Any

from loom.cli.actions import Action, dispatch
from loom.cli.call import Call, positive
from loom.cli.progress import progress_bar
from loom.cli.terminal import bold, dim, note_link
from loom.core.caller import Caller
from loom.core.errors import UsageError
from loom.index.index import Index
from loom.memory.insight import LEVELS, SECTIONS, TYPES, Insight
from loom.memory.insight_queries import Insights
from loom.privacy.gate import Gate

LISTED = 200
ID = "an insight's id, the start of it, or its path"
FACTS = (
    *("type", "importance", "urgency", "subject", "channels", "people", "favourite", "source"),
    *("valid_from", "valid_until", "replaces"),
)


def add(call: Call) -> None:
    from loom.memory.insights import add_and_close

    call.add("--title", required=True, help="the fact, in one line")
    call.add("--description", default="", metavar="TEXT")
    _add_facts(call)
    args = call.parse()
    title, description = call.text([args.title]), call.text([args.description])
    owner = Caller.terminal()
    added = add_and_close(call.vault, owner, title, description, **_facts(args)).with_similar(call.vault, owner)
    new = added.insight
    lines = [f"Added {_line(call, new)}", *(f"Closed {_line(call, each)}" for each in added.closed)]
    if added.similar:
        lines += ["These current insights are similar:", *(f"  {_line(call, each)}" for each in added.similar)]
        lines += [dim(f"If it contradicts one, run: loom insights update {new.id} --replaces ID")]
    call.report(added.as_json(), "\n".join(lines))


def list_insights(call: Call) -> None:
    call.add("--current", action="store_true", help="only those that are valid today")
    call.add("--as-of", metavar="DATE", help="only those that were valid on this day")
    call.add("--from", dest="first", metavar="DATE", help="only those valid on this day or later")
    call.add("--to", metavar="DATE", help="only those valid on this day or earlier")
    call.add("--channel", default="")
    call.add("--days", type=positive, metavar="N", help="only those added in the last N days")
    call.add("--keywords", default="", metavar="WORDS", help="only those with all these words")
    call.add("--type", choices=TYPES)
    call.add("--person", default="", metavar="NAME")
    call.add("--archived", action="store_true", help="the archived ones instead")
    call.add("--limit", type=positive, default=LISTED, metavar="N", help=f"how many (default {LISTED})")
    args = call.parse()
    if args.current and args.as_of is not None:
        raise UsageError("--current means as of today. Give either that or --as-of.")
    filters = {name: getattr(args, name) for name in ("channel", "days", "keywords", "type", "person", "archived")}
    as_of = call.vault.now().date() if args.current else args.as_of
    with progress_bar("Indexing") as progress, Index(call.vault, progress=progress) as index:
        insights = Insights(Gate(index, Caller.terminal()))
        listing = insights.listing(args.limit, as_of=as_of, overlapping=(args.first, args.to), **filters)
    for path, reason in insights.problems.items():
        call.warn(f"Skipped {path}: {reason}.")
    lines = [] if call.as_json else [_row(call, each) for each in listing["insights"]]
    lines += [dim(f"And {listing['more']:,} more. Narrow the list, or raise --limit.")] * bool(listing["more"])
    call.report(listing, "\n".join(lines) or "No insight matches.")


def show(call: Call) -> None:
    from loom.memory.usage import record_use

    call.add("id", help=ID)
    id = call.parse().id
    with progress_bar("Indexing") as progress, Index(call.vault, progress=progress) as index:
        insight = Insights(Gate(index, Caller.terminal())).find(id)
    record_use(call.vault, "owner", [insight.path])
    marks = ["favourite" * insight.favourite, "written by Loom" * insight.by_loom]
    facts = [insight.type, f"{insight.importance} importance", f"{insight.urgency} urgency", *filter(None, marks)]
    lines = [_line(call, insight), dim(insight.path), ", ".join(facts)]
    for name in ("subject", "people", "channels", "source", "supersedes", "superseded_by"):
        if value := getattr(insight, name):
            lines.append(
                f"{name.replace('_', ' ').capitalize()}: {value if isinstance(value, str) else ', '.join(value)}"
            )
    lines += [f"\n{insight.description}"] * bool(insight.description)
    lines += [f"\n{bold(name)}\n{text}" for name in SECTIONS if (text := getattr(insight, name.lower()))]
    call.report(insight.as_json(), "\n".join(lines))


def update(call: Call) -> None:
    from loom.memory.insights import update_insight

    call.add("id", help=ID)
    call.add("--details", default="", metavar="TEXT", help="text to add under Details")
    call.add("--timeline", default="", metavar="TEXT", help="what happened, to add with today's date under Timeline")
    call.add("--title")
    call.add("--archived", action=argparse.BooleanOptionalAction)
    _add_facts(call)
    args = call.parse()
    texts = {"details": call.text([args.details]), "timeline": call.text([args.timeline]), "title": args.title}
    made = update_insight(call.vault, Caller.terminal(), args.id, archived=args.archived, **texts, **_facts(args))
    with Index(call.vault) as index:
        insight = Insights(Gate(index, Caller.terminal())).find(made.path)
    call.report({**insight.as_json(), "change": made.change}, f"Updated {_line(call, insight)}")


def delete(call: Call) -> None:
    from loom.memory.insights import delete_insight

    call.add("id", help=ID)
    id = call.parse().id
    made = delete_insight(call.vault, Caller.terminal(), id)
    call.report({"id": id, **made._asdict()}, f"Moved {made.path} to .trash/. `loom undo {made.change}` restores it.")


def _add_facts(call: Call) -> None:
    call.add("--type", choices=TYPES)
    call.add("--importance", choices=LEVELS)
    call.add("--urgency", choices=LEVELS)
    call.add("--valid-from", metavar="DATE", help="the first day on which it holds")
    call.add("--valid-until", metavar="DATE", help="the first day on which it no longer holds")
    call.add("--replaces", default="", metavar="ID", help="the insight that it contradicts, which is then closed")
    call.add("--subject", help='what it answers, such as "Ann\'s employer"; a new one closes the last on that subject')
    call.add("--channel", dest="channels", action="append", default=[], metavar="NAME", help="may be repeated")
    call.add("--person", dest="people", action="append", default=[], metavar="NAME", help="may be repeated")
    call.add("--favourite", action=argparse.BooleanOptionalAction)
    call.add("--source", help="where it comes from")


def _facts(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in FACTS}


def _line(call: Call, insight: Insight) -> str:
    return _row(call, insight.in_short())


def _row(call: Call, short: dict[str, Any]) -> str:
    validity = dim(f"  ({short['validity']})") if short["validity"] else ""
    return f"{dim(short['id'])}  {note_link(call.vault, short['path'], label=short['title'])}{validity}"


ACTIONS = {
    "add": Action(add, "Keep a decision, an action item, a note, a preference, a relationship or an event."),
    "list": Action(list_insights, "List insights, newest first: all, the current ones, or those valid on a date."),
    "show": Action(show, "Show one insight."),
    "update": Action(update, "Add to an insight's details and timeline, or change its properties."),
    "delete": Action(delete, "Move an insight to the trash."),
    "analytics": Action("usage.analytics", "Show how much each insight is used, its value and its trend."),
    "tidy": Action("usage.tidy", "Archive Loom's idle insights, and propose merges and the trash."),
}


def insights(call: Call) -> int | None:
    return dispatch(call, ACTIONS, "list")
