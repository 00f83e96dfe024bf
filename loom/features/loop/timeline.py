"""List the signals and the notices in one order of time, with what became of each signal's card."""

from functools import cache
from itertools import dropwhile, islice
from typing import Annotated

from loom.core.parameters import Arg
from loom.core.result import Json, Result
from loom.features.loop import notices, signals
from loom.features.loop.signal_fields import moment
from loom.operation.request import Request
from loom.privacy.gate import Gate
from loom.work.paging import first_shown
from loom.work.proposal_lookup import TRASHED, decision_with_id, status_of


def timeline(
    request: Request,
    *,
    limit: Annotated[int, Arg("How many.", least=1, most=1000)] = 30,
    before: Annotated[str, Arg("An entry's id.", most=64)] = "",
) -> Result:
    """List what came in and what became of it, with Loom's notices, newest first."""
    records = signals.newest_first(request.vault)
    entries, seconds = [*notices.recent(request.vault), *records], cache(moment)  # those of a tick share their time
    entries.sort(key=lambda each: seconds(_time_of(each)), reverse=True)
    earlier = islice(dropwhile(lambda each: each.get("id") != before, entries), 1, None) if before else entries
    with request.notes() as notes:
        shows_signal = signals.shown_among(notes, records)
        part = first_shown(
            earlier, lambda each: shows_signal(each) if _is_signal(each) else notices.is_shown(notes, each), limit
        )
        return Result({"entries": [_described(notes, each) for each in part.shown], **part.facts()})


def _is_signal(entry: Json) -> bool:
    return "received" in entry


def _time_of(entry: Json) -> str:
    return str(entry.get("received") or entry.get("ts"))


def _described(notes: Gate, entry: Json) -> Json:
    if not _is_signal(entry):
        return {**entry, "kind": "notice"}
    card = _standing_of(notes, str(entry["card"])) if entry.get("card") else None
    return {**signals.masked(notes, entry), "kind": "signal", "ts": _time_of(entry), "card_now": card}


def _standing_of(notes: Gate, id: str) -> Json | None:
    if not (card := decision_with_id(notes, id)):
        return None
    return {
        "status": card.status,
        "closed_as": card.details.get("closed_as"),
        "prepared": bool(card.seal),
        "trashed": status_of(notes, id) == TRASHED,
    }
