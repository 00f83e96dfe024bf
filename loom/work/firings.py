"""How far a schedule has got, and what becomes of that when a clock turns out to be wrong. It reads no file."""

from datetime import datetime, timedelta
from typing import NamedTuple

from loom.bus.item import CLOCK_SLACK, moment
from loom.vault.note import Note
from loom.when.timing import Interval, Once, Slot, Timing


class Firings(NamedTuple):
    """What a schedule's note records of its firings. Where a clock can be read in two ways, a reminder comes again."""

    since: datetime  # when the present `when` came into force
    last: datetime | None = None  # the slot that fired last
    last_fired: datetime | None = None  # what the clock said then
    last_but_one: datetime | None = None
    set_back: datetime | None = None  # when the clock was first seen to be earlier than all of these
    restarts: int = 0  # part of each task's id, so that a slot which a wrong clock spent can fire again

    @classmethod
    def of(cls, note: Note, since: datetime) -> "Firings":
        times = (moment(note.get(key)) for key in ("last", "last_fired", "last_but_one", "set_back"))
        last, last_fired, last_but_one, set_back = times
        restarts = int(note.get("restarts")) if note.get("restarts").isdecimal() else 0
        return cls(since, last, last and last_fired, last_but_one, set_back, restarts)

    def changes_from(self, before: "Firings") -> dict[str, object]:
        return {
            key: value.astimezone().isoformat(timespec="seconds") if isinstance(value, datetime) else value
            for key, value, old in zip(self._fields, self, before, strict=True)
            if value != old
        }

    def is_ahead_of(self, now: datetime) -> bool:
        return max(filter(None, (self.since, self.last, self.last_fired))) > now + CLOCK_SLACK

    def as_of(self, timing: Timing, now: datetime) -> "Firings":
        """Correct the record for a clock that has gone back."""
        if not self.is_ahead_of(now):
            return self._replace(set_back=None)
        if isinstance(timing, Once):
            is_behind = self.last and now < self.since <= self.last  # it is earlier than the note itself
            was_early = self.last and (self.last_fired or self.last) > now + CLOCK_SLACK
            return self.restarted(self.since) if was_early and not is_behind else self
        if not self.set_back and max(self.since, self.last_but_one or self.since) <= now:
            # The last firing leapt over the present, so the clock was ahead then.
            return self.restarted(self.since)._replace(last=self.last_but_one)
        # It may as well be behind now. So nothing is given up until a slot comes by this clock.
        unsure = self._replace(set_back=min(self.set_back or now, now))
        upcoming = unsure.upcoming(timing, now)
        if upcoming and not self.is_ahead_of(upcoming.at):  # by then, nothing would show that the clock went back
            return self.restarted(unsure._origin(timing))._replace(last=unsure.set_back)
        return unsure

    def maybe_skipped(self, timing: Timing, now: datetime) -> Slot | None:
        """Give the latest slot if the clock has just gone back past several firings. It may have been ahead then."""
        if self.set_back or isinstance(timing, Once) or (self.last_but_one or now) <= now:
            return None
        return slot if (slot := timing.latest(now, self.since)) and slot.at > self.since else None

    def restarted(self, since: datetime) -> "Firings":
        return Firings(since, restarts=self.restarts + 1)

    def due(self, timing: Timing, now: datetime) -> Slot | None:
        """Give the latest slot that has come and not fired. Any before it are passed over."""
        slot = timing.latest(now, self._origin(timing))
        if slot and isinstance(timing, Once):
            return slot if slot.at != self.last else None
        return slot if slot and slot.at > self._start else None

    def upcoming(self, timing: Timing, now: datetime) -> Slot | None:
        if isinstance(timing, Once):
            return slot if (slot := timing.after(now, self.since)) and slot.at != self.last else None
        return timing.after(max(now, self._start), self._origin(timing))

    def first_missed(self, timing: Timing) -> Slot | None:
        return timing.after(self._start, self._origin(timing))

    def after_firing(self, timing: Timing, slot: Slot, now: datetime) -> "Firings":
        before = self.restarted(self._origin(timing)) if self.set_back else self
        return before._replace(last=slot.at, last_fired=now, last_but_one=self.set_back or self.last)

    @property
    def _start(self) -> datetime:
        """The time up to which the slots have had their turn."""
        return self.set_back or max(self.since, self.last or self.since)

    def _origin(self, timing: Timing) -> datetime:
        """Give `since`, or a time before the set-back that keeps an interval in step."""
        if not self.set_back or self.since <= self.set_back:
            return self.since
        step = timing.length if isinstance(timing, Interval) else timedelta(seconds=1)
        return self.since + (self.set_back - self.since) // step * step
