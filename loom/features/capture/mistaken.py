"""Save a thought that Loom took for a question. Its words are in the event log, under the question's id."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from loom.bus import events
from loom.changes import journal
from loom.core import registry
from loom.core.errors import LoomError, NotFound
from loom.core.feature import Hook
from loom.features.capture.save import Captured, capture
from loom.vault.lookup import only, with_id
from loom.vault.vault import Vault

REMEMBERED = timedelta(days=30)


class LoggedQuestion(NamedTuple):
    id: str
    text: str
    gap: str  # the id of the complaint that it filed, if any


class Kept(NamedTuple):
    text: str
    captured: Captured
    withdrawn: str | None  # the id of the gap that the text had filed


def find_asked(vault: Vault, ids: Sequence[str]) -> LoggedQuestion:
    """Find the first of these questions that was asked. An id may be cut short."""
    since = vault.now() - REMEMBERED
    logs = (events.newest_first(vault, since=since, type="question.", local=local) for local in (False, True))
    logged = [event for log in logs for event in log]
    texts = {str(event.get("question")): event["text"] for event in reversed(logged) if event.get("text")}
    advice = "Loom has no such question from the last 30 days, so nothing was saved. Give the text itself."
    for id in ids:
        if fitting := with_id(texts, id, str):
            whole_id = only(fitting, id, "question", advice)
            gaps = (event.get("complaint") for event in logged if event.get("question") == whole_id)
            return LoggedQuestion(whole_id, texts[whole_id], next(filter(None, gaps), ""))
    raise NotFound(advice)


def keep_asked(vault: Vault, ids: Sequence[str]) -> Kept:
    """Capture the first of these questions that was asked. Each is captured once."""
    asked = find_asked(vault, ids)
    captured = capture(vault, asked.text, key=_key_for(vault, asked.id))
    return Kept(asked.text, captured, asked.gap if asked.gap and _withdraw(vault, asked.gap) else None)


def _key_for(vault: Vault, id: str) -> str:
    """Give a key that is the same each time, until that capture is undone."""
    key = f"asked {id}"
    while (made := journal.made_for(vault, key)) and made.note.get("undone"):
        key += " again"
    return key


def _withdraw(vault: Vault, gap: str) -> bool:
    with suppress(LoomError, OSError):  # the thought is safe, and the gap can be skipped by hand
        return any(withdraw(vault, gap) for withdraw in registry.hooked(Hook.WITHDRAW_GAP, vault.settings))
    return False
