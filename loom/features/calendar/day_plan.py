"""Give the day's events to the day plan."""

from contextlib import suppress
from datetime import date, datetime

from loom.core.errors import LoomError, NotFound
from loom.features.calendar import agenda, cache, sources
from loom.vault.links import wikilink
from loom.vault.markdown import literal
from loom.vault.names import one_line
from loom.when import DAY_MINUTES
from loom.work.day_sources import EVENT, DayDraft, DaySource, Fixture, key_for


def add_events(draft: DayDraft) -> None:
    vault, caller, day = draft.notes.vault, draft.notes.caller, draft.day
    if not sources.sources(vault):
        raise NotFound(cache.NO_CALENDAR)
    if draft.may_fetch:
        with suppress(LoomError):  # it is among the problems below
            cache.catch_up(vault)
    for event in agenda.events_between(vault, caller, day, day):
        span = _minutes_into(day, event.start), _minutes_into(day, event.end)
        key, title = key_for(EVENT, event.title, span), literal(one_line(event.title, 200)) or "Event"
        if event.path:
            title += f" ({wikilink(event.path, 'calendar')})"
        if event.all_day:
            draft.fixtures.append(Fixture(key, f"All day: {title}"))
        else:
            draft.fixtures.append(Fixture(key, title if event.is_busy else f"{title} (not busy)", span, event.is_busy))
    if problems := agenda.problems(vault, caller, day, day):
        raise LoomError(" ".join(problems))


def _minutes_into(day: date, moment: datetime) -> int:
    wall = moment.astimezone()
    return min(max(0, (wall.date() - day).days * DAY_MINUTES + wall.hour * 60 + wall.minute), DAY_MINUTES)


SOURCE = DaySource("calendar", 10, add_events, has_events=True)
