"""Search, filter and sort the proposals, for the page and for programs."""

from collections import Counter
from collections.abc import Callable
from typing import Annotated, Literal

from loom.core.parameters import Arg
from loom.core.result import Result
from loom.operation.request import Request
from loom.vault.names import fold
from loom.work import decision_list
from loom.work.decision_list import ListedDecision

ORDERS: dict[str, Callable[[ListedDecision], tuple[object, ...]]] = {
    "newest": lambda each: (each.raised, each.when_seconds, each.decision.item.id),
    "when": lambda each: (each.when_seconds, each.raised, each.decision.item.id),
    "confidence": lambda each: (each.confidence, each.raised, each.when_seconds, each.decision.item.id),
}


def list_decisions(
    request: Request,
    *,
    status: Literal["pending", "done", "dismissed", "failed", "all"] = "pending",
    q: Annotated[str, Arg("Words that must all be in it, or in its message.", most=500)] = "",
    type: Annotated[str, Arg("Only those of this type.", most=200)] = "",
    source: Annotated[str, Arg("Only the cards from this source.", most=200)] = "",
    sort: Literal["newest", "oldest", "when", "confidence"] = "newest",
    limit: Annotated[int, Arg("How many.", least=1)] = 200,
    offset: Annotated[int, Arg("How many to pass over.", least=0)] = 0,
) -> Result:
    """List the proposals in full. The newest come first, and a card that was followed up counts as new."""
    with request.notes() as notes:
        shown, withheld = decision_list.every(notes)
    in_tab = [each for each in shown if status in (each.tab, "all")]
    found = [each for each in in_tab if type in ("", each.type) and source in ("", each.source)]
    for word in dict.fromkeys(fold(q).split()):
        found = [each for each in found if word in each.words]
    found.sort(key=ORDERS["newest" if sort == "oldest" else sort], reverse=sort != "oldest")
    part = found[offset : offset + limit]
    request.caller.read.update(*(each.read for each in part))
    return Result(
        {
            "decisions": [each.decision.as_json() | {"when": each.when or None} for each in part],
            "more": len(found) > offset + limit,
            "total": len(found),
            "types": Counter(each.type for each in in_tab if each.type),
            "sources": Counter(each.source for each in in_tab if each.source),
            # No count, and whatever was searched for, so that it confirms no guess.
            "withheld": bool(withheld) if status == "all" else status in withheld,
        }
    )
