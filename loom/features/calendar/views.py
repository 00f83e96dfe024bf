"""The agenda, free time, busy hours and exams, as data and as lines. The terminal, chat and tools all show these."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from loom.core.caller import Caller
from loom.core.errors import UsageError
from loom.core.result import bold
from loom.features.calendar import CalendarSettings, agenda
from loom.features.calendar.agenda import Event
from loom.features.calendar.blocks import Block, days_from, free_blocks, part_of
from loom.features.calendar.cache import EXAM_DAYS
from loom.vault.vault import Vault
from loom.when import WEEKDAYS, forms

MOST_DAYS = 3660  # where each day gets a line
SHORTEST_MINUTES, MOST_LINES_IN_CHAT = 30, 60
HOUR, INSTANT = timedelta(hours=1), timedelta(seconds=1)


class CalendarView(NamedTuple):
    data: dict[str, Any]
    groups: list[tuple[str, list[str]]]  # a heading, and the lines under it
    problems: list[str]

    def lines(self, *, is_cut: bool) -> list[str]:
        lines: list[str] = []
        for heading, under in self.groups:
            lines += [bold(heading) if under else heading, *(f"  {line}" for line in under)]
        if is_cut and len(lines) > MOST_LINES_IN_CHAT:
            return [*lines[:MOST_LINES_IN_CHAT], "… There is more. Ask for fewer days."]
        return lines


def span(vault: Vault, first: str = "", last: str = "", *, days: int = 7) -> tuple[date, date]:
    now = vault.now()
    start = agenda.within_reach(forms.day(first or "today", now, lean="future"))
    end = start + timedelta(days=days - 1)
    if last:
        end = agenda.within_reach(forms.day(last, now, lean="future", last=True))
    if end < start and any(name.startswith(last.strip().lower()) for name in WEEKDAYS):  # from Friday to Monday
        end = forms.day(last, part_of(start).start, lean="future")
    if end < start:
        raise UsageError(f"The last day, {end}, is before the first, {start}. Give the earlier one first.")
    return start, end


def named(name: str, vault: Vault, caller: Caller, first: date, last: date) -> CalendarView:
    if name == "exams":
        return exams(vault, caller)
    if name == "free":
        return free(vault, caller, first, last)
    return (busy if name == "busy" else events)(vault, caller, first, last)


def events(vault: Vault, caller: Caller, first: date, last: date) -> CalendarView:
    found, days = agenda.events_between(vault, caller, first, last), defaultdict(list)
    for event in found:
        days[max(first, event.start.date())].append(f"{_when(event, first):<11}  {event.title}{_until(event, first)}")
    listed = [event._asdict() | edges(event) for event in found]
    groups = [(day_label(day), lines) for day, lines in days.items()] or [(f"No event {_during(first, last)}.", [])]
    return CalendarView({"events": listed}, groups, agenda.problems(vault, caller, first, last))


def free(vault: Vault, caller: Caller, first: date, last: date, minutes: int = SHORTEST_MINUTES) -> CalendarView:
    days = free_by_day(vault, first, last, timedelta(minutes=min(minutes, 24 * 60 + 61)))
    listed = [edges(gap) | {"minutes": gap.length // timedelta(minutes=1)} for gaps in days.values() for gap in gaps]
    groups = [
        (day_label(day), [f"{clock(gap)}  {length_of(gap.length)}" for gap in gaps] or ["No free time"])
        for day, gaps in days.items()
    ]
    return CalendarView({"free": listed}, groups, agenda.problems(vault, caller, first, last))


def busy(vault: Vault, caller: Caller, first: date, last: date) -> CalendarView:
    taken = {}
    for day, events in _busy_by_day(vault, first, last).items():
        whole = part_of(day)
        taken[day] = whole.length - sum((gap.length for gap in free_blocks(events, *whole)), timedelta())
    total = sum(taken.values(), timedelta())
    days = [{"date": str(day), "hours": round(length / HOUR, 2)} for day, length in taken.items()]
    lines = [f"{day_label(day):<15}  {length_of(length)}" for day, length in taken.items()]
    groups = [(f"Busy for {length_of(total)} {_during(first, last)}", lines)]
    problems = agenda.problems(vault, caller, first, last)
    return CalendarView({"hours": round(total / HOUR, 2), "days": days}, groups, problems)


def exams(vault: Vault, caller: Caller) -> CalendarView:
    found, today = agenda.exams(vault, caller), vault.now().date()
    lines = [
        f"{exam.title}: {({0: 'today', 1: 'tomorrow'}).get(exam.days_left, f'in {exam.days_left} days')}, "
        f"{day_label(exam.start.date())}{'' if exam.all_day else f' at {exam.start:%H:%M}'}"
        for exam in found
    ]
    none = "No exam is in the coming year. A title makes one by a word of LOOM_CALENDAR_EXAM_WORDS."
    listed = [exam._asdict() | {"start": exam.start.isoformat()} for exam in found]
    problems = agenda.problems(vault, caller, today, today + timedelta(days=EXAM_DAYS))
    return CalendarView({"exams": listed}, [("Exams" if found else none, lines)], problems)


def free_by_day(vault: Vault, first: date, last: date, shortest: timedelta) -> dict[date, list[Block]]:
    """List each day's free blocks within LOOM_CALENDAR_HOURS. Today's start now."""
    now, found = vault.now().astimezone().replace(second=0, microsecond=0), {}
    for day, events in _busy_by_day(vault, first, last).items():
        start, end = part_of(day, CalendarSettings.of(vault.settings).calendar_hours)
        found[day] = free_blocks(events, max(start, now) if day == now.date() else start, end, shortest)
    return found


def _busy_by_day(vault: Vault, first: date, last: date) -> dict[date, list[Event]]:
    if (last - first).days >= MOST_DAYS:
        raise UsageError(f"That is more than {MOST_DAYS:,} days. Ask for fewer.")
    days: dict[date, list[Event]] = {day: [] for day in days_from(first, last)}
    for event in agenda.events_between(vault, Caller.remote_owner(), first, last):
        for day in days_from(max(first, event.start.date()), min(last, event.end.date())) if event.is_busy else ():
            days[day].append(event)
    return days


def edges(block: Block | Event) -> dict[str, Any]:
    return {"start": block.start.isoformat(), "end": block.end.isoformat()}


def day_label(day: date) -> str:
    return f"{day:%a %-d %b %Y}"


def clock(block: Sequence[datetime]) -> str:
    return f"{block[0]:%H:%M}-{block[1]:%H:%M}"


def length_of(length: timedelta) -> str:
    hours, minutes = divmod(length // timedelta(minutes=1), 60)
    return f"{hours} h {minutes} min" if hours and minutes else f"{minutes} min" if minutes else f"{hours} h"


def _during(first: date, last: date) -> str:
    return f"on {day_label(first)}" if first == last else f"from {day_label(first)} to {day_label(last)}"


def _when(event: Event, first: date) -> str:
    if event.all_day:
        return "all day"
    if event.start.date() < first:
        return "continues"
    is_short = event.start < event.end and (event.end - INSTANT).date() == event.start.date()
    return clock((event.start, event.end)) if is_short else f"{event.start:%H:%M}"


def _until(event: Event, first: date) -> str:
    last = (event.end - INSTANT).date()
    if event.all_day:
        return f" (until {day_label(last)})" if last > max(first, event.start.date()) else ""
    return f" (until {day_label(event.end.date())}, {event.end:%H:%M})" if last > event.start.date() else ""
