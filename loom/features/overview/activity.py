"""Tell the event log to the page and to programs: a part at a time, and as it grows."""

from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Annotated

from loom.bus import events
from loom.bus.events import Event
from loom.core.parameters import Arg
from loom.core.result import Json, Result
from loom.features.overview import plain_story, story
from loom.operation.request import Request
from loom.privacy.gate import Gate
from loom.vault.vault import Vault
from loom.work.paging import first_shown
from loom.work.proposal_lookup import status_of

MOST_CAUGHT_UP = 500  # after an event that the log does not have
MOST_NOTES = 3
EventId = Annotated[str, Arg("An event's id.", most=64)]


def activity(
    request: Request,
    *,
    limit: Annotated[int, Arg(least=1, most=1000)] = 100,
    before: EventId = "",
    routine: Annotated[bool, Arg("With 0, Loom's own bookkeeping is left out.")] = True,
) -> Result:
    """Tell what Loom did, newest first."""
    log = (event for event in events.newest_first(request.vault, before=before) if event["type"] not in story.UNTOLD)
    wanted = (event for event in log if routine or not plain_story.is_routine(event))
    with request.notes() as notes:
        part = first_shown(wanted, notes.shows_event, limit)
        return Result({"events": [_told(notes, event) for event in part.shown], **part.facts()})


def follow_activity(request: Request, *, after: EventId = "") -> Iterator[list[tuple[str, Json]]]:
    """Send a `ready` event, and then an `activity` event for each thing that Loom does."""
    last = after or next(events.newest_first(request.vault), {"id": ""})["id"]
    yield [("ready", {})]
    while True:
        fresh = _events_after(request.vault, last)
        last = fresh[0]["id"] if fresh else last
        with request.notes() as notes:
            shown = (event for event in fresh[::-1] if event["type"] not in story.UNTOLD and notes.shows_event(event))
            batch = [("activity", _told(notes, event)) for event in shown]
        yield batch


def _events_after(vault: Vault, id: str) -> list[Event]:
    fresh = list(takewhile(lambda event: event["id"] != id, events.newest_first(vault)))
    is_unknown = id and len(fresh) > MOST_CAUGHT_UP and not any(each["id"] == id for each in events.newest_first(vault))
    return fresh[:MOST_CAUGHT_UP] if is_unknown else fresh


def _told(notes: Gate, event: Event) -> Json:
    named = [path for key in ("paths", "cited") if isinstance(paths := event.get(key), list) for path in paths]
    if event.get("renames"):
        named = named[-1:]  # the note that moved. The others only link to it
    is_proposal = event.get("queue") == "proposals" and event.get("item")
    return {
        **{key: event.get(key) for key in ("id", "ts", "actor", "type", "change", "item", "queue", "question")},
        "text": notes.masked(plain_story.sentence(event)),
        "notes": list(islice(filter(notes.can_open, map(str, named)), MOST_NOTES)),
        "status": status_of(notes, str(event["item"])) if is_proposal else None,
    }
