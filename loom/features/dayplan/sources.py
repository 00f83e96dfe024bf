"""What a day could hold. Each source is optional, and one that fails costs only itself."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date

from loom.core import registry
from loom.core.errors import LoomError, NotFound, explain
from loom.core.feature import Hook
from loom.features.dayplan import DayplanSettings
from loom.features.dayplan.budgets import Budget, Spent, budgets_in, budgets_path, lines_of, ticked_before
from loom.features.dayplan.plan_note import SCHEDULE, WantedLine
from loom.privacy.gate import Gate
from loom.work.day_sources import DayDraft, DaySource, Span, linked_notes

USED, OFF, MISSING, FAILING = "used", "off", "missing", "failing"


@dataclass
class Gathered(DayDraft):
    budgets: list[Budget] = field(default_factory=list)
    budget_links: dict[str, str] = field(default_factory=dict)  # by name, from `linked_notes`
    ticked_earlier: Spent = field(default_factory=list)  # this week
    states: dict[str, tuple[str, str]] = field(default_factory=dict)  # of each source, and why
    events_failed: bool = False

    @classmethod
    def empty(cls, notes: Gate, day: date, *, may_fetch: bool = False) -> "Gathered":
        return cls(notes, day, may_fetch, DayplanSettings.of(notes.vault.settings).dayplan_tasks)

    @property
    def events(self) -> list[WantedLine]:
        return [WantedLine(each.key, SCHEDULE, each.text, each.span, bool(each.span)) for each in self.fixtures]

    @property
    def busy(self) -> dict[str, Span]:
        """The time that each event takes, by its key."""
        return {each.key: each.span for each in self.fixtures if each.span and each.is_busy}


def gather(notes: Gate, day: date, *, may_fetch: bool = False) -> Gathered:
    found = Gathered.empty(notes, day, may_fetch=may_fetch)
    for added in sorted(registry.added_to(Hook.DAY_PLAN), key=lambda added: added.load().rank):
        source: DaySource = added.load()
        is_on = notes.vault.settings.is_on(*added.switch)
        state, why = _tried(source.add_to, found) if is_on else (OFF, "")
        found.states[source.name] = state, why
        if source.has_events and state == FAILING:
            found.events_failed = True
    found.states["budgets"] = _tried(_add_budgets, found)
    return found


def _tried(add_to: Callable[[Gathered], None], found: Gathered) -> tuple[str, str]:
    try:
        add_to(found)
    except Exception as error:
        return MISSING if isinstance(error, NotFound) else FAILING, explain(error)
    return USED, ""


def _add_budgets(found: Gathered) -> None:
    path = budgets_path(found.notes.vault)
    if not (note := found.notes.read_if_shown(path)):
        raise NotFound(f"Write {path}, with lines such as “- Piano: 3h”.")
    shown = note.from_text(path, found.notes.masked(note.text, path))
    found.budgets, unread = budgets_in(shown)
    found.budget_links = {each.name: linked_notes(found.notes, lines_of(each, shown), path) for each in found.budgets}
    found.ticked_earlier = ticked_before(found.notes, found.day)
    if unread or not found.budgets:
        where = f"Line {', '.join(map(str, unread[:10]))} of {path}" if unread else path
        raise LoomError(f"{where} holds no budget that Loom can read. Write one as “- Piano: 3h”.")
