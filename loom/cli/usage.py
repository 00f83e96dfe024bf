"""Connections between what is used together, and the value and upkeep of insights."""

import argparse
import math

from loom.cli.call import Call, positive
from loom.cli.terminal import bold, dim, first_few
from loom.core.caller import Caller
from loom.core.wording import plural
from loom.memory import usage
from loom.privacy.gate import Gate

HOW_THEY_FORM = "Two items are connected once both are read or cited within five minutes."


def _strength(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("use a number from 0 up, such as 0.5")


def related(call: Call) -> None:
    call.add("item", nargs="+", help="a note's name or path, or an insight's id")
    call.add("--limit", type=positive, default=10, metavar="N")
    call.add("--min-strength", type=_strength, default=0.0, metavar="S", help="a new connection has 0.1; 10 at most")
    args = call.parse()
    with Gate(call.vault, Caller.terminal()) as notes:
        path = usage.item_meant(notes, " ".join(args.item))
        found = usage.related(notes, path, args.limit, args.min_strength)
    lines = [f"{each.strength:6.3f}  {bold(each.title)}  {dim(each.path)}" for each in found]
    so = " that strongly" if args.min_strength else ""
    call.report(
        {"path": path, "related": [each.as_json() for each in found]},
        "\n".join(lines) or f"Nothing is connected to {usage.title_of(path)}{so}. {HOW_THEY_FORM}",
    )


def stats(call: Call) -> None:
    call.add("--limit", type=positive, default=5, metavar="N", help="how many of the strongest to list")
    limit = call.parse().limit
    with Gate(call.vault, Caller.terminal()) as notes:
        found = usage.statistics(notes, limit)
    strengths = (
        f"{plural(found['connections'], 'connection')}: {found['strong']} strong, {found['faded']} faded, "
        f"average strength {found['average_strength']:.3f}."
    )
    lines = [
        f"{plural(found['uses'], 'use')} of {plural(found['items'], 'item')}.",
        strengths if found["connections"] else f"No connections yet. {HOW_THEY_FORM}",
        *(f"{each['strength']:6.3f}  {' + '.join(map(usage.title_of, each['paths']))}" for each in found["strongest"]),
    ]
    call.report(found, "\n".join(lines))


def analytics(call: Call) -> None:
    from loom.memory import values

    call.add("--limit", type=positive, default=20, metavar="N", help="how many of the most valuable to list")
    call.add("--trend", choices=values.TRENDS, help="list only those")
    args = call.parse()
    with Gate(call.vault, Caller.terminal()) as notes:
        found = values.analytics(notes, limit=args.limit, trend=args.trend)
    for problem in found["problems"]:
        call.warn(f"Skipped {problem['path']}: {problem['reason']}")
    trends = ", ".join(f"{count} {trend}" for trend, count in found["trends"].items())
    lines = [f"{plural(found['count'], 'insight')}: {trends}. {found['archived']} archived."]
    lines += [dim("value  trend     uses   7 d  30 d  last used")] * bool(found["insights"])
    lines += [
        f"{each['value']:5.0f}  {each['trend']:<8}{each['uses']:6}{each['uses_7_days']:6}{each['uses_30_days']:6}  "
        f"{(each['last_used'] or 'never')[:10]:<10}  {each['title']}  {dim(each['id'])}"
        for each in found["insights"]
    ]
    call.report(found, "\n".join(lines))


def tidy(call: Call) -> None:
    from loom.cli.reviewing import HOW_TO_DECIDE
    from loom.memory import tidying

    call.add("--preview", action="store_true", help="show what it would do, and change nothing")
    preview = call.parse().preview or call.settings.read_only
    done = tidying.tidy(call.vault, preview=preview)
    archived, lines = done["archived"], []
    if archived:
        lines += [bold(f"{'Would archive' if preview else 'Archived'} {plural(len(archived), 'idle insight')}")]
        lines += first_few(archived) + ([] if preview else [dim(f"`loom undo {done['change']}` takes that back.")])
    for proposal in done["proposals"]:
        lines += [f"{bold(proposal['id'] or 'Would propose:')}  {proposal['title']}", *first_few(proposal["paths"])]
    if done["proposals"] and not preview:
        lines.append(dim(HOW_TO_DECIDE))
    if done["waiting"]:
        lines.append(f"Still waiting for you: {', '.join(done['waiting'])}.")
    call.report(done, "\n".join(lines) or "There is nothing to tidy now.")
