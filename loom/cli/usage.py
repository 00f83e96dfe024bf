"""Connections between what is used together, and the value and upkeep of insights."""

import argparse
import math

from loom.cli.call import Call, positive
from loom.core.caller import Caller
from loom.core.result import bold, dim
from loom.core.wording import plural
from loom.features.memory import usage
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
