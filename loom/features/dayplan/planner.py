"""Gather what a day could hold, fit it around what is fixed, and write the plan or bring the rest of it up to date.

Each source is optional, and one that fails costs only itself.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from loom.changes import journal
from loom.changes.record import Change
from loom.core import registry
from loom.core.caller import Caller
from loom.core.errors import LoomError, NotFound, Refused, explain
from loom.core.feature import Hook
from loom.features.dayplan import DayplanSettings, budgets, plan_note
from loom.features.dayplan.budgets import Budget, Spent, budgets_in, budgets_path, lines_of, ticked_before
from loom.features.dayplan.plan_note import SCHEDULE, SOURCES, UNFIT, Line, WantedLine
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.edit import Edit
from loom.vault.links import find_links
from loom.vault.names import new_id
from loom.vault.note import Note
from loom.vault.properties import compose
from loom.vault.vault import Vault
from loom.when import forms
from loom.when.plan_lines import not_before
from loom.work.day_sources import EVENT, DayDraft, DaySource, Span, Wish, clock, key_for, labelled, linked_notes

USED, OFF, MISSING, FAILING = "used", "off", "missing", "failing"
# The note is the only record of what a dump added, so those lines are read back as wishes.
DUMPED, APPOINTED = "d", "f"
UNFIT_LINE = re.compile(r"(.*) \(needs ([^(),]+)(?:, at (\d\d):(\d\d))?\)")
SHORTEST_BUDGET_BLOCK, LONGEST_BUDGET_BLOCK = 15, 90
STEP, BREAK = 5, 10
LONG = 45  # a block of this length gets a break on both sides, if the day has room for it


class Planned(NamedTuple):
    day: date
    note: Note
    states: dict[str, tuple[str, str]]
    change: str | None = None


def plan_day(vault: Vault, day: date, more: Sequence[Wish] = ()) -> Planned:
    """Plan a day, with `more` from a dump. A past day is only read, and a later day's first items get no whole plan."""
    today, before = vault.now().astimezone().date(), plan_note.read_plan(vault, day)
    if day < today:
        if not before:
            raise NotFound(f"{day} is over, and it has no plan. Give today or a later day.")
        return Planned(day, before, {})
    vault.require_home()
    with Index(vault) as index:
        notes = Gate(index, Caller.remote_owner())
        notes.require_open()  # or its lines would go, as if their notes had
        is_early = more and day > today and not before
        found = Gathered.empty(notes, day) if is_early else gather(notes, day, may_fetch=True)
    with journal.exclusive(vault):
        before = plan_note.read_plan(vault, day)
        note = before or Note.from_text(plan_note.plan_path(vault, day), compose({"date": day}, f"# {day:%A %-d %B}\n"))
        if markdown.ends_in_open_fence(note.text):
            raise Refused(f"{note.path} ends in a code block that is never closed. Close it, and try again.")
        after = _replanned(vault, note, found, more)
        if before and after.data == before.data:
            return Planned(day, before, found.states)
        edit = Edit(note.path, before.data if before else None, after.data)
        sources = [link.target for wish in more for link in find_links(wish.text)]
        change = Change("dayplan", f"Plan {day}", [edit], sources=sorted({f"{each}.md" for each in sources}))
        return Planned(day, after, found.states, journal.apply(vault, new_id(), change).id)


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


def _replanned(vault: Vault, note: Note, found: Gathered, more: Sequence[Wish]) -> Note:
    wall = vault.now().astimezone()
    now = wall.hour * 60 + wall.minute if found.day == wall.date() else 0
    lines = plan_note.lines_in(note)
    loose = [line for line in lines if _is_loose(line, found, now)]
    kept = [line for line in lines if line not in loose]
    settled = {line.key for line in kept} | plan_note.deleted_keys(note)
    events = list({row.key: row for row in found.events if row.key not in settled}.values())
    # An event that the owner has moved or deleted in the note no longer holds its time.
    busy = [span for key, span in found.busy.items() if key not in settled]
    busy += [line.span for line in kept if line.span and line.box != "-" and not line.text.endswith("(not busy)")]
    dumped = [_wish_in(line) for line in loose if line.key[0] in (DUMPED, APPOINTED)]
    wanted = {wish.key: wish for wish in [*dumped, *more, *found.wishes] if wish.key not in settled}
    held = [(row.text, row.span[1] - row.span[0]) for row in events if row.span]
    held += [(line.text, line.minutes) for line in kept if line.is_open and line.span and line.span[1] > now]
    held += [(wish.text, wish.minutes) for wish in wanted.values()]
    wishes = [*wanted.values(), *(each for each in _from_budgets(vault, note, found, held) if each.key not in settled)]
    placed = lay_out(wishes, busy, DayplanSettings.of(vault.settings).dayplan_hours, now)
    rows = [*(_flagged(row, found) for row in events), *(_row(wish, placed) for wish in wishes), *_about(found)]
    return plan_note.rewritten(
        note, loose, [row._replace(text=vault.redact(row.text)) for row in rows if row.key not in settled]
    )


def _is_loose(line: Line, found: Gathered, now: int) -> bool:
    """Tell whether Loom may lay a line out anew. Work that was not ticked in time may move, but an event may not."""
    if not line.is_looms or not line.span:
        return line.is_looms
    if line.key[0] == EVENT:
        is_unknown = found.events_failed and not found.fixtures
        return line.span[1] > now and not is_unknown
    return line.span[0] >= now or (line.span[1] <= now and line.key[0] != APPOINTED)


def _wish_in(line: Line) -> Wish:
    if not line.span and (unfit := UNFIT_LINE.fullmatch(line.text)):
        at = int(unfit[3]) * 60 + int(unfit[4]) if unfit[3] else None
        return Wish(line.key, unfit[1], forms.minutes(unfit[2]), at, not_before(unfit[1]))
    at = line.span[0] if line.span and line.key[0] == APPOINTED else None
    return Wish(line.key, line.text, line.minutes, at, not_before(line.text))


def _from_budgets(vault: Vault, note: Note, found: Gathered, held: budgets.Spent) -> Iterator[Wish]:
    earlier = found.ticked_earlier
    ticked = budgets.ticked_in([note])
    for budget in found.budgets:
        left = budget.minutes - budget.used([*earlier, *ticked])
        name = labelled(budgets.budgets_path(vault), budget.name)
        whole = f" of {forms.length_text(budget.minutes)}" if left < budget.minutes else ""
        text = f"{name} ({forms.length_text(left)}{whole} left this week){found.budget_links[budget.name]}"
        share = budget.share(earlier, found.day) - budget.used([*ticked, *held])
        keys = (key_for("b", budget.name, number) for number in range(1000))
        ticked_keys = {line.key for line in plan_note.lines_in(note) if line.is_ticked}
        while share >= SHORTEST_BUDGET_BLOCK:
            if (key := next(keys)) not in ticked_keys:
                yield Wish(key, text, min(share, LONGEST_BUDGET_BLOCK))
                share -= LONGEST_BUDGET_BLOCK


def _flagged(event: WantedLine, found: Gathered) -> WantedLine:
    busy = found.busy
    own = busy.get(event.key)
    clashes = own and any(_overlap(own, span) for key, span in busy.items() if key != event.key)
    return event._replace(text=f"{event.text} (clashes with another event)") if clashes else event


def _row(wish: Wish, placed: dict[str, tuple[int, int]]) -> WantedLine:
    if wish.key in placed:
        return WantedLine(wish.key, SCHEDULE, wish.text, placed[wish.key])
    at = "" if wish.at is None else f", at {clock(wish.at)}"
    return WantedLine(wish.key, UNFIT, f"{wish.text} (needs {forms.length_text(wish.minutes)}{at})")


def _about(found: Gathered) -> Iterator[WantedLine]:
    for wanted, label in ((USED, "Planned from"), (OFF, "Switched off")):
        if names := [name for name, (state, _) in found.states.items() if state == wanted]:
            yield WantedLine(key_for("n", wanted), SOURCES, f"{label}: {', '.join(names)}.", has_box=False)
    for name, (state, why) in found.states.items():
        if why:
            text = f"{state.capitalize()}: {name}. " + markdown.literal(re.sub(r"`(.*?)`", r"“\1”", why))
            yield WantedLine(key_for("n", name, state), SOURCES, text, has_box=False)


def lay_out(wishes: Sequence[Wish], busy: Iterable[Span], hours: Span, now: int) -> dict[str, Span]:
    """Place the wishes that have a time, and then the others in the earliest gaps. What does not fit is left out."""
    fixed = [span for span in busy if span[0] < span[1]]
    roomy, tight = (_fitted(wishes, fixed, hours, now, pause) for pause in (BREAK, 0))
    return max(roomy, tight, key=lambda placed: [wish.key in placed for wish in wishes])


def _fitted(wishes: Sequence[Wish], busy: list[Span], hours: Span, now: int, pause: int) -> dict[str, Span]:
    placed: dict[str, Span] = {}
    for wish in sorted(wishes, key=lambda wish: wish.at is None):
        taken = [*busy, *placed.values()]
        if wish.at is None:
            taken = [_padded(span, pause) if max(wish.minutes, span[1] - span[0]) >= LONG else span for span in taken]
            first = max(hours[0], now, wish.not_before)
            edges = sorted({first, *(end for _, end in taken if end > first)})
            starts = [start for edge in edges if (start := edge + -edge % STEP) + wish.minutes <= hours[1]]
        else:
            starts = [wish.at] if wish.at >= now else []
        spans = ((start, start + wish.minutes) for start in starts)
        if free := next((span for span in spans if not any(_overlap(span, other) for other in taken)), None):
            placed[wish.key] = free
    return placed


def _padded(span: Span, minutes: int) -> Span:
    return span[0] - minutes, span[1] + minutes


def _overlap(one: Span, other: Span) -> bool:
    return max(one[0], other[0]) < min(one[1], other[1])
