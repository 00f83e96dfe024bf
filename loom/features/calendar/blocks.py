"""Arithmetic on stretches of time. It counts real hours, also on a day when the clocks change."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple, Protocol

USUAL_HOURS, USUAL_MINUTES = 6, 60  # of study in all, and of one block
BREAK = timedelta(minutes=15)


class Timed(Protocol):
    @property
    def start(self) -> datetime: ...
    @property
    def end(self) -> datetime: ...


class Block(NamedTuple):
    start: datetime
    end: datetime

    @property
    def length(self) -> timedelta:
        return self.end.astimezone(UTC) - self.start.astimezone(UTC)


def free_blocks(
    busy: Iterable[Timed], start: datetime, end: datetime, shortest: timedelta = timedelta()
) -> list[Block]:
    """List the gaps from `start` to `end`, in order. What is `busy` may overlap, and come in any order."""
    taken = sorted((each.start.astimezone(), each.end.astimezone()) for each in busy)
    gaps, at, end = [], start.astimezone(), end.astimezone()
    for since, until in taken:
        if since < until:
            gaps.append(Block(at, min(since, end)))
            at = max(at, until)
    return [gap for gap in (*gaps, Block(at, end)) if gap.start < gap.end and gap.length >= shortest]


def part_of(day: date, minutes: tuple[int, int] = (0, 24 * 60)) -> Block:
    """Give a part of a day, with `minutes` counted by the clock on the wall."""
    midnight = datetime.combine(day, time())
    return Block(*((midnight + timedelta(minutes=each)).astimezone() for each in minutes))


def days_from(first: date, last: date) -> list[date]:
    return [first + timedelta(days=number) for number in range((last - first).days + 1)]


def spread(
    free: Mapping[date, Sequence[Block]], count: int, length: timedelta, room: Mapping[date, int]
) -> list[Block]:
    """Place up to `count` blocks evenly over the days, ending on the last. A day takes at most its `room`."""
    days = [slots for day in sorted(free) if (slots := _slots(free[day], length)[: max(0, room[day])])]
    chosen: list[Block] = []
    while days and (wanted := min(count - len(chosen), len(days))) > 0:
        chosen += [days[-1 - number * len(days) // wanted].pop(0) for number in range(wanted)]
        days = [slots for slots in days if slots]
    return sorted(chosen)


def _slots(gaps: Sequence[Block], length: timedelta) -> list[Block]:
    """Cut gaps into slots. Each starts on a quarter of an hour, with a break before the next."""
    slots = []
    for at, end in gaps:
        while (at := at + timedelta(seconds=-at.timestamp() % BREAK.total_seconds())) + length <= end:
            slots.append(Block(at.astimezone(), (at + length).astimezone()))
            at += length + BREAK
    return slots
