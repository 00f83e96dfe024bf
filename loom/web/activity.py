"""The event log in sentences, and as it grows."""

from collections.abc import AsyncIterator, Iterable, Iterator
from itertools import islice, takewhile
from typing import Annotated

import anyio
from anyio import to_thread
from fastapi import APIRouter, Query
from sse_starlette import EventSourceResponse

from loom.bus import events
from loom.bus.events import Event
from loom.features.overview import story
from loom.privacy.gate import Gate
from loom.vault.vault import Vault
from loom.web.asked import Limit, TheBearer, TheVault, public_notes
from loom.web.guard import Bearer
from loom.web.replies import EVENT_STREAM, Denied, Json, server_event

POLL_SECONDS, MOST_READ, MOST_CAUGHT_UP = 0.3, 5000, 500
router = APIRouter()


@router.get("/activity")
def list_activity(vault: TheVault, limit: Limit = 100) -> Json:
    """What Loom did, newest first."""
    return {"events": _told(vault, islice(events.newest_first(vault), MOST_READ), limit)}


@router.get("/activity/stream", responses=EVENT_STREAM, response_class=EventSourceResponse)
def stream_activity(bearer: TheBearer, after: Annotated[str, Query(max_length=64)] = "") -> EventSourceResponse:
    """A `ready` event, then an `activity` event for each thing that Loom does."""
    newest = next(events.newest_first(bearer.vault), {"id": ""})
    return EventSourceResponse(_followed(bearer, after or newest["id"]))


async def _followed(bearer: Bearer, last: str) -> AsyncIterator[Json]:
    log, seen = bearer.vault.root / bearer.vault.layout["event_log"], None
    yield server_event("ready", {})
    while True:
        if seen != (seen := log.exists() and log.stat().st_size):
            try:
                last, fresh = await to_thread.run_sync(_since, bearer, last)
            except Denied:  # the token has been changed
                return
            for told in reversed(fresh):
                yield server_event("activity", told)
        await anyio.sleep(POLL_SECONDS)


def _since(bearer: Bearer, last: str) -> tuple[str, list[Json]]:
    vault = bearer.again().vault
    fresh = list(takewhile(lambda event: event["id"] != last, islice(events.newest_first(vault), MOST_CAUGHT_UP)))
    return (fresh[0]["id"], _told(vault, fresh, len(fresh))) if fresh else (last, [])


def _told(vault: Vault, log: Iterable[Event], limit: int) -> list[Json]:
    with public_notes(vault) as notes:
        return list(islice(_sentences(notes, log), limit))


def _sentences(notes: Gate, log: Iterable[Event]) -> Iterator[Json]:
    for event in log:
        if event["type"] not in story.UNTOLD and notes.shows_event(event):
            facts = {key: event.get(key) for key in ("id", "ts", "actor", "type", "change", "item")}
            text = story.sentence({**event, "reason": ""})  # an error's text can name any note
            yield {**facts, "text": notes.masked(text)}
