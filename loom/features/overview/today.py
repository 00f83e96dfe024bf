"""List today's events and the tasks that ask for attention, for Loom.md."""

from collections.abc import Iterator
from contextlib import suppress

from loom.core import registry
from loom.core.errors import LoomError
from loom.core.feature import Hook
from loom.privacy.gate import Gate
from loom.vault.links import without_links
from loom.work.day_sources import DayDraft, clock, labelled
from loom.work.todos import pressing_todos


def today_lines(gate: Gate) -> Iterator[str]:
    """Give lines with no boxes, which a plugin would take for second copies of the tasks."""
    today = gate.vault.now().date()
    draft = DayDraft(gate, today, may_fetch=False, most_tasks=0)
    for source in registry.hooked(Hook.DAY_PLAN, gate.vault.settings):
        with suppress(LoomError):  # the doctor tells of a calendar that fails
            if source.has_events:
                source.add_to(draft)
    for event in sorted(draft.fixtures, key=lambda each: each.span or (-1, -1)):
        yield f"{clock(event.span[0])} {event.text}" if event.span else event.text
    with suppress(LoomError):  # a missing private folder is told of under "Needs you"
        for todo in sorted(pressing_todos(gate, today), key=lambda each: each.day or today, reverse=True):
            yield f"{labelled(todo.path, without_links(todo.label))} ({todo.timing(today)})"
