"""Keep schedules, such as reminders. Each is a note that files a task when its time comes.

The note records how far it has got. Of the slots that were missed while Loom was not running, the latest fires.
"""

import re
from collections.abc import Container, Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from loom.bus import events
from loom.bus.item import CLOCK_SLACK, Item, moment
from loom.bus.queue import Entry, Queue
from loom.core.errors import Conflict, LoomError, UsageError, explain
from loom.index.query import MAX_QUERY_LENGTH
from loom.privacy.judge import Judge
from loom.privacy.standing import PRIVATE
from loom.vault import files
from loom.vault.layout import TRASH
from loom.vault.lookup import pick
from loom.vault.names import COPY_MARKS, id_anywhere_in, id_for, name_with_id, new_id
from loom.vault.note import Note
from loom.vault.private_folders import PRIVATE_FOLDER
from loom.vault.properties import compose
from loom.vault.vault import Vault
from loom.when.schedule_times import FORMS, Interval, Once, Slot, Timing, parse_timing
from loom.work.proposals import trimmed
from loom.work.tasks import PROMPT, REMINDER, add_task, task_queue
from loom.work.worker import Worker

LATE_AFTER = timedelta(minutes=5)
PASSED_TO_TASK = ("skill", "reply_to", "written-by")
_parsed = lru_cache(maxsize=1000)(Note)  # an idle worker reads the same notes every few seconds


class Firings(NamedTuple):
    """What a schedule's note records of its firings.

    If the clock has gone back, a reminder may repeat, but is not lost.
    """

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


class Schedule(NamedTuple):
    item: Item
    private: bool = False
    unreadable: str = ""  # why

    @property
    def when(self) -> str:
        return self.item.note.get("when")

    @property
    def kind(self) -> str:
        return self.item.note.get("kind").lower() or (PROMPT if self.item.note.get("skill") else REMINDER)

    @property
    def paused(self) -> bool:
        return self.item.note.get("paused").lower() not in ("", "false", "no", "off", "0")

    @property
    def timing(self) -> Timing:
        if self.unreadable:
            raise UsageError(self.unreadable)
        if (front := self.item.note.front).problem:
            where = f" at `{front.bad_line}`" if front.bad_line else ""
            raise UsageError(f"Its properties are not valid YAML{where}. Correct them.")
        if len(self.item.note.get_list("when")) != 1:
            raise UsageError(f"It needs a `when` property, at the very top, with one value: {FORMS}.")
        return parse_timing(self.when)

    def since(self, now: datetime) -> datetime:
        """Say when the present `when` came into force. Slots before that never fire."""
        return (self.item.note.get("since_when") == self.when and moment(self.item.note.get("since"))) or now

    def firings(self, now: datetime) -> Firings:
        return Firings.of(self.item.note, self.since(now))

    def next(self, now: datetime) -> Slot | None:
        if self.paused:
            return None
        firings = self.firings(now).as_of(self.timing, now)
        return firings.due(self.timing, now) or firings.upcoming(self.timing, now)

    def likeness(self, text: str = "") -> tuple[object, ...]:
        """Make a key that a schedule shares with its copies."""
        return self.does(text), self.private, *self.when.lower().split()

    def does(self, text: str = "") -> str:
        """Make a digest of all that a firing does. It is the same for a copy under any name."""
        passed = [self.item.note.get(key) for key in PASSED_TO_TASK]
        return id_for(self.kind, trimmed(text or self.item.text).split(), passed)

    @property
    def problem(self) -> str | None:
        try:
            self.timing  # noqa: B018
        except UsageError as error:
            return str(error)
        return None

    def describe(self, now: datetime) -> dict[str, Any]:
        problem = self.problem
        upcoming = None if problem else self.next(now)
        facts = {"id": self.item.id, "path": self.item.path, "when": self.when, "kind": self.kind}
        upcoming_at = upcoming.at.astimezone().isoformat(timespec="minutes") if upcoming else None
        return {**facts, "text": self.item.text, "paused": self.paused, "next": upcoming_at, "problem": problem}


class Schedules:
    def __init__(self, vault: Vault) -> None:
        self.vault = vault

    def all(self) -> list[Schedule]:
        """List each schedule once. A copy counts only when the owner has edited it into another."""
        return [original for original, *_ in self._with_copies()]

    def _with_copies(self) -> list[list[Schedule]]:
        alike: dict[object, list[Schedule]] = {}
        for schedule in self._notes():
            item = schedule.item
            texts = [item.text]
            if not item.opening.strip():  # its name says it all, and the name of a copy says a little more
                texts.append(re.sub(COPY_MARKS, "", item.text.replace(f" ~{id_anywhere_in(item.path)}", "")))
            keys = list(map(schedule.likeness, texts)) if schedule.when else [(item.path,)]
            alike.setdefault(next((key for key in keys if key in alike), keys[0]), []).append(schedule)
        return sorted(alike.values(), key=lambda each: each[0].item.path)

    def _notes(self) -> list[Schedule]:
        """Read the notes, originals before their copies, whose names are longer or no longer end in an id."""
        found: dict[str, Schedule] = {}
        with Judge(self.vault) as judge:
            for entry in sorted(self.entries(), key=lambda entry: (entry.dropped, len(entry.file.name), entry.file)):
                path, id = self.vault.relative(entry.file), id_anywhere_in(entry.file.name) or id_for(entry.file.name)
                id = id_for(path) if id in found else id
                try:
                    note = _parsed(path, files.read_note(entry.file))
                    found[id] = Schedule(Item(id, "", note), judge.bookkeeping.request(note) is PRIVATE)
                except FileNotFoundError:
                    continue
                except (UsageError, OSError) as error:
                    found[id] = Schedule(Item(id, "", Note.from_text(path, "")), True, explain(error))
        return list(found.values())

    def entries(self) -> list[Entry]:
        """List the notes as a queue would: no hidden ones, conflict copies or ones only just made."""
        parent, _, name = self.vault.layout["schedules"].rpartition("/")
        return Queue(self.vault, "schedules", parent or ".").entries(name)

    def find(self, id: str, *, public: bool = False) -> Schedule:
        """Find a schedule by its id. With `public`, a private one counts as not there."""
        shown = [each for each in self.all() if not (public and each.private)]
        return pick(shown, id, "schedule", "`loom jobs list` shows them.", id_of=lambda each: each.item.id)

    def add(
        self, when: str, text: str, properties: Mapping[str, Any], id: str = "", *, may_be_due: bool = False
    ) -> Schedule:
        timing, now, when = parse_timing(when), self.vault.now(), " ".join(when.split())
        if not may_be_due and not timing.after(now - timedelta(minutes=1), now):
            raise UsageError(f"{when!r} has passed already. Give a time after {now:%Y-%m-%d %H:%M}.")
        if not text.strip() or len(text) > MAX_QUERY_LENGTH:
            raise UsageError(f"A schedule needs from 1 to {MAX_QUERY_LENGTH:,} characters: the reminder or the prompt.")
        self.vault.require_writable()
        id, text = id or new_id(), self.vault.redact(text)
        values = {"when": when, "paused": False, **properties, "since": self.vault.timestamp(), "since_when": when}
        note = Note.from_text(
            f"{self.vault.layout['schedules']}/{name_with_id(text, id)}", compose(values, f"{text}\n")
        )
        with Judge(self.vault) as judge:
            added = Schedule(Item(id, "", note), judge.bookkeeping.request(note) is PRIVATE)
            names_private = judge.bookkeeping.item(note) is PRIVATE
        if names_private:
            note.path = f"{self.vault.layout['schedules']}/{PRIVATE_FOLDER}/{name_with_id(text, id)}"
        for existing in self.all():  # a second one would count as a copy of it
            if existing.likeness() == added.likeness():
                return self.set_paused(existing, False)
        files.create(self.vault.root / note.path, note.data)
        facts = {"schedule": id, "when": when, "title": text[:200]}
        events.announce(self.vault, "schedules", "schedule.added", private=names_private, **facts)
        return added

    def set_paused(self, schedule: Schedule, paused: bool) -> Schedule:
        if schedule.paused == paused:
            return schedule
        since = None if paused else self.vault.timestamp()
        return self._set(schedule, {"paused": paused, "since": since, "since_when": since and schedule.when})

    def remove(self, schedule: Schedule) -> None:
        self.vault.require_writable()
        copies = next((rest for first, *rest in self._with_copies() if first.item.path == schedule.item.path), [])
        for path in (each.item.path for each in (*copies, schedule)):
            files.move(self.vault.root / path, files.free_name(self.vault.root / TRASH / path))
        facts = {"schedule": schedule.item.id, "title": schedule.item.title}
        events.announce(self.vault, "schedules", "schedule.removed", private=schedule.private, **facts)

    def fire_due(self, worker: Worker, except_kinds: Container[str] = ()) -> None:
        with self.vault.lock("schedules"):
            for schedule in self.all():
                try:
                    if schedule.kind not in except_kinds:
                        self._look_at(schedule, worker)
                except (Conflict, FileNotFoundError):
                    continue  # it is being edited, and the next pass sees the result
                except (LoomError, PermissionError) as error:
                    worker.notice(f"{schedule.item.path}: {explain(error)}")

    def fire(self, schedule: Schedule, slot: Slot) -> None:
        now = self.vault.now()
        after = schedule.firings(now).after_firing(schedule.timing, slot, now)
        self._file_task(schedule, slot, after.restarts)
        self.note_firings(schedule, after)

    def _file_task(self, schedule: Schedule, slot: Slot, restarts: int) -> None:
        """File a slot's task. Its id comes from the slot and what it does, so that it is never done twice."""
        note, now = schedule.item.note, self.vault.now()
        first_missed = schedule.firings(now).first_missed(schedule.timing) or slot
        is_late = now - min(first_missed.at, slot.at) > LATE_AFTER
        properties = {
            **{key: note.get(key) or None for key in PASSED_TO_TASK},
            "schedule": schedule.item.id,
            "due": slot.at.astimezone().isoformat(timespec="minutes"),
            "late": is_late or None,
            "loom": "private" if schedule.private else None,
        }
        # While a prompt waits for a model, its later slots would pile up and then all be paid for at once.
        queue = task_queue(self.vault)
        waiting = {(task.note.get("schedule"), task.text) for task in queue.items(queue.ready)}
        if (schedule.item.id, schedule.item.text) not in waiting:
            id = id_for(schedule.does(), slot.name, restarts)
            add_task(self.vault, schedule.kind, schedule.item.text, properties, id=id)

    def note_firings(self, schedule: Schedule, firings: Firings) -> Schedule:
        changes = firings.changes_from(schedule.firings(firings.since))
        return self._set(schedule, changes) if changes else schedule

    def _look_at(self, schedule: Schedule, worker: Worker) -> None:
        now, note = self.vault.now(), schedule.item.note
        is_running = note.get("since_when") == schedule.when and bool(moment(note.get("since")))
        if is_running == schedule.paused:  # the owner has written, changed, paused or resumed it by hand
            file = self.vault.root / note.path
            edited = file.stat().st_mtime
            if not worker.has_settled(Entry(schedule.item.id, "", file, edited, dropped=True)):
                return
            if schedule.problem:
                raise UsageError(schedule.problem)
            # A pause clears `since`, because what falls in a pause was not missed.
            start = min(now, datetime.fromtimestamp(edited).astimezone()).isoformat(timespec="seconds")
            since = None if schedule.paused else start
            schedule = self._set(schedule, {"since": since, "since_when": since and schedule.when})
        if schedule.paused:
            return
        firings = schedule.firings(now)
        if skipped := firings.maybe_skipped(schedule.timing, now):
            self._file_task(schedule, skipped, firings.restarts)  # if it did fire, its id is spent
        firings = firings.as_of(schedule.timing, now)
        schedule = self.note_firings(schedule, firings)
        if slot := firings.due(schedule.timing, now):
            self.fire(schedule, slot)
        if upcoming := firings.upcoming(schedule.timing, now):
            worker.due_in = min(worker.due_in, (upcoming.at - now).total_seconds())

    def _set(self, schedule: Schedule, properties: Mapping[str, Any]) -> Schedule:
        self.vault.require_writable()
        note = before = schedule.item.note
        for key, value in properties.items():
            note = note.with_property(key, value)
        files.write(self.vault.root / note.path, note.data, before.data)
        return schedule._replace(item=Item(schedule.item.id, "", note))
