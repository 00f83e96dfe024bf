"""Read events and exams from the copies. Nothing here asks a service."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import cache
from typing import NamedTuple

from loom.convert.ics_rows import Occurrence
from loom.core.caller import Caller
from loom.features.calendar import CalendarSettings
from loom.features.calendar.blocks import part_of
from loom.features.calendar.cache import EXAM_DAYS, Store, is_due, opened, work_out
from loom.features.calendar.sources import Source, seen_by, sources
from loom.vault.names import fold
from loom.vault.vault import Vault

EARLIEST, LATEST = date(1000, 1, 1), date(9998, 1, 1)  # with room for arithmetic on both sides
ANY_ZONE = timedelta(days=2)
STALE_AFTER = timedelta(days=1)
BUSY = "Busy"


class Event(NamedTuple):
    title: str
    start: datetime
    end: datetime  # for an all-day event, the midnight after its last day
    all_day: bool = False
    is_busy: bool = True
    calendar: str = ""
    is_looms: bool = False
    is_private: bool = False
    path: str = ""  # of its calendar, if that is a file in the vault


class Exam(NamedTuple):
    title: str
    start: datetime
    days_left: int
    all_day: bool = False


def events_between(
    vault: Vault, caller: Caller, first: date, last: date, *, titled: Callable[[str], object] = lambda title: True
) -> list[Event]:
    """List the events that touch those days, in local time. Only the terminal sees a private one as more than busy."""
    first, last = within_reach(first), within_reach(last)
    since, until = part_of(first).start, part_of(last).end
    events: dict[tuple[str, datetime], Event] = {}
    with opened(vault) as store:
        for source in seen_by(vault, caller):
            if missing := _missing_years(store, source, first, last):
                work_out(vault, store, source, missing)
            name = store.copy(source.key).name or source.name
            for row in store.rows(source.key, first - ANY_ZONE, last + ANY_ZONE):
                if not titled(row.title):
                    continue
                event = _event(row, name, source)
                if event.start < until and (event.end > since or event.start >= since):
                    twin = events.get((row.uid, event.start))  # the same one, through another calendar
                    events[row.uid, event.start] = twin if twin and (twin.is_private or twin.is_looms) else event
    shown = [_for_others(each) for each in events.values() if each.is_busy or not each.is_private]
    return sorted(
        events.values() if caller.sees_private else shown,
        key=lambda each: (each.start, not each.all_day, each.end, each),
    )


def exams(vault: Vault, caller: Caller) -> list[Exam]:
    """List the exams of the coming year, the nearest first."""
    now, exam_words = vault.now().astimezone(), CalendarSettings.of(vault.settings).calendar_exam_words
    words = "|".join(re.escape(fold(word)) for word in exam_words)
    is_exam = cache(lambda title: words and re.search(rf"(?<!\w)(?:{words})(?!\w)", fold(title)))
    found = events_between(vault, caller, now.date(), now.date() + timedelta(days=EXAM_DAYS), titled=is_exam)
    return [
        Exam(each.title, each.start, max(0, (each.start.date() - now.date()).days), each.all_day)
        for each in found
        if each.end >= now and not each.is_looms and (caller.sees_private or not each.is_private)
    ]


def is_ready(vault: Vault, first: date, last: date) -> bool:
    """Tell whether those days can be shown with nothing to fetch or parse."""
    with opened(vault) as store:
        return not any(is_due(store, each) or _missing_years(store, each, first, last) for each in sources(vault))


def problems(vault: Vault, caller: Caller, first: date, last: date) -> list[str]:
    """Say why those days may not be shown in full."""
    with opened(vault) as store:
        return [
            f"{source.name}: {problem}"
            for source in seen_by(vault, caller)
            for problem in _problems_of(
                vault, store, source, first, last, hidden=source.is_private and not caller.sees_private
            )
        ]


def _problems_of(vault: Vault, store: Store, source: Source, first: date, last: date, *, hidden: bool) -> list[str]:
    copy, found = store.copy(source.key), []
    if not copy.fetched:
        return [copy.failure or "It has not been read yet. Run `loom calendar sync`."]
    age = f"The last good copy is shown, from {copy.fetched[:16].replace('T', ' ')}."
    if copy.failure:
        found.append(f"{copy.failure} {age}")
    elif not source.file and abs(vault.now() - datetime.fromisoformat(copy.fetched)) > STALE_AFTER:
        found.append(f"{age} Run `loom calendar sync`.")
    if copy.covers and (str(first) < copy.covers[0] or str(last) > copy.covers[1]):
        found.append(f"Loom has its events only from {copy.covers[0]} to {copy.covers[1]}.")
    yearly = (
        each for year, some in store.years(source.key).items() if first.year <= year <= last.year for each in some
    )
    of_events = list(dict.fromkeys([*copy.problems, *yearly]))
    if hidden and of_events:
        return [*found, "Some events could not be read. `loom calendar sync` names them."]
    return [*found, *of_events[:5], *([f"{len(of_events) - 5} more events have problems."] if of_events[5:] else [])]


def _missing_years(store: Store, source: Source, first: date, last: date) -> range:
    known = store.years(source.key)
    missing = [year for year in range(first.year, last.year + 1) if year not in known]
    return range(missing[0], missing[-1] + 1) if missing and store.copy(source.key).recurs else range(0)


def within_reach(day: date) -> date:
    return min(max(day, EARLIEST), LATEST)


def _event(row: Occurrence, calendar: str, source: Source) -> Event:
    edges = (min(max(edge, str(EARLIEST)), str(LATEST)) for edge in (row.start, row.end))
    start, end = (datetime.fromisoformat(edge).astimezone() for edge in edges)
    flags = bool(row.is_busy), calendar, bool(row.is_looms), bool(row.is_private or source.is_private)
    return Event(row.title, start, max(start, end), "T" not in row.start, *flags, source.path)


def _for_others(event: Event) -> Event:
    return event._replace(title=BUSY, calendar="", path="") if event.is_private else event
