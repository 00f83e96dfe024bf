"""Save a thought that Loom took for a question. Its words are in the event log, under the question's id."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from loom.bus import events
from loom.changes import journal
from loom.core.errors import LoomError, NotFound
from loom.features.builder.replies import Replies, has_news
from loom.features.capture.save import Captured, capture
from loom.vault.lookup import only, with_id
from loom.vault.vault import Vault
from loom.work.complaints import TODO, WAITING, Complaints

REMEMBERED = timedelta(days=30)


class Kept(NamedTuple):
    text: str
    captured: Captured
    withdrawn: str | None  # the id of the gap that the text had filed


def keep_asked(vault: Vault, ids: Sequence[str]) -> Kept:
    """Capture the first of these questions that was asked. An id may be cut short, and each is captured once."""
    since = vault.now() - REMEMBERED
    logs = (events.newest_first(vault, since=since, type="question.", local=local) for local in (False, True))
    logged = [event for log in logs for event in log]
    questions = {str(event.get("question")): event for event in reversed(logged) if event.get("text")}
    advice = "Loom has no such question from the last 30 days, so nothing was saved. Give the text itself."
    for id in ids:
        if fitting := with_id(questions, id, str):
            asked = questions[only(fitting, id, "question", advice)]
            captured = capture(vault, asked["text"], key=_key_for(vault, asked["question"]))
            gaps = (event.get("complaint") for event in logged if event.get("question") == asked["question"])
            return Kept(asked["text"], captured, _withdraw(vault, next(filter(None, gaps), "")))
    raise NotFound(advice)


def _key_for(vault: Vault, id: str) -> str:
    """The same each time, until that capture is undone."""
    key = f"asked {id}"
    while (made := journal.made_for(vault, key)) and made.note.get("undone"):
        key += " again"
    return key


def _withdraw(vault: Vault, id: str) -> str | None:
    """Skip the gap, unless it was also asked for another time or has a reply."""
    complaints = Complaints(vault)
    with suppress(LoomError, OSError):  # the thought is safe, and the gap can be skipped by hand
        item = complaints.queue.find(id, TODO, WAITING)
        if item.number("count", 1) == 1 and not item.note.get("replies") and not has_news(item):
            return Replies(complaints).answer(id, None)[0].id
    return None
