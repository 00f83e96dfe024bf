"""Which insights a new one closes, and which one closes it."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from loom.core.errors import UsageError
from loom.index.validity import VALID_FROM
from loom.memory import insight_edits as edits
from loom.memory.insight import (
    SUPERSEDES,
    Insight,
)
from loom.memory.insight_queries import Insights
from loom.privacy.origins import lasting_link
from loom.vault.note import Note


def contradicted(
    insights: Insights, replaces: str, subject: str, first: date | None, until: date | None
) -> tuple[date | None, list[Note], Insight | None]:
    """The day from which the new one holds, those that it closes, and the one that closes it."""
    replaced = [insights.find(replaces)] if replaces else []
    rivals = insights.select(subject=subject) if subject else []
    today = insights.vault.now().date()
    if not first and (replaced or _overlapping(rivals, today, until)):
        first = max([today, *(old.valid_from or today for old in replaced)])
        edits.require_span(first, until)
    start = first or date.min
    if replaced and (replaced[0].valid_from or start) > start:
        raise UsageError(
            f"{replaced[0].id} holds only from {replaced[0].valid_from}. Replace it from that day or later."
        )
    rivals = _overlapping(rivals, start, until)
    earlier = {old.path: None for old in [*replaced, *rivals] if first and (old.valid_from or start) <= start}
    after = (each for each in rivals if (each.valid_from or start) > start)
    return (
        first,
        [*map(insights.index.read, earlier)],
        min(after, key=lambda each: each.valid_from or start, default=None),
    )


def replacing(insights: Insights, new: Insight, old: Note, first: date | None) -> dict[str, Any]:
    if old.path == new.path:
        raise UsageError("An insight cannot replace itself. Give the id of the earlier one.")
    first, *_ = contradicted(insights, old.path, "", first or new.valid_from, new.valid_until)
    return {VALID_FROM: first, SUPERSEDES: [lasting_link(insights.vault, old.path)]}


def _overlapping(others: Sequence[Insight], first: date, until: date | None) -> list[Insight]:
    return [
        each
        for each in others
        if max(first, each.valid_from or date.min) < min(until or date.max, each.valid_until or date.max)
    ]
