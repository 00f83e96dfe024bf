"""A clock that is wrong for a while silences nothing."""

import random
from datetime import datetime, timedelta

import pytest

from loom.agent import budget
from loom.bus import events
from loom.bus.queue import Queue
from loom.core.feature import Every
from loom.work import transcripts
from loom.work.schedules import Schedules
from loom.work.tasks import TaskKind, task_duty
from loom.work.upkeep import fire_upkeep
from loom.work.worker import Duty, Outcome, Worker
from tests.support.clock import Clock

DAY, YEAR = timedelta(days=1), timedelta(days=365)
WRONG_BY = [YEAR, 3 * DAY, -3 * DAY, -YEAR, -55 * YEAR]


@pytest.fixture
def clock(box):
    return Clock(box, "2025-06-09T06:00Z")


def add(clock, when):
    return Schedules(clock.vault).add(when, "Pills", {})


def fired(clock, **later):
    """How many reminders one tick gives."""
    before = len(clock.box.events("message.sent"))
    clock.tick("tasks", **later)
    return len(clock.box.events("message.sent")) - before


def wrongly(clock, by, act=None):
    clock.now += by
    result = act() if act else clock.tick("tasks")
    clock.now -= by
    return result


def next_of(clock):
    (schedule,) = Schedules(clock.vault).all()
    return schedule.describe(clock.now)["next"]


@pytest.mark.parametrize("by", WRONG_BY, ids=str)
@pytest.mark.parametrize("when", ["daily 06:00", "every 1d"])
def test_after_one_wrong_tick_each_day_has_its_one_reminder(clock, when, by):
    add(clock, when)
    assert [fired(clock, days=1) for _ in range(5)] == [1] * 5
    clock.now += timedelta(hours=2)
    wrongly(clock, by)
    assert next_of(clock) == "2025-06-15T06:00+00:00"
    assert fired(clock, minutes=1) == 0
    assert [fired(clock, hours=21, minutes=59), *(fired(clock, days=1) for _ in range(4))] == [1] * 5


def test_the_slot_that_passed_before_the_next_right_tick_and_the_one_that_was_spent_both_fire(clock):
    add(clock, "daily 07:30")
    wrongly(clock, YEAR + timedelta(hours=2))
    assert fired(clock, hours=2) == 1
    assert fired(clock, days=365) == 1


@pytest.mark.parametrize("wrong_days", [1, 2, 6])
@pytest.mark.parametrize(("hours", "reminders"), [(2, 0), (26, 1)])
def test_the_first_right_tick_gives_what_was_skipped_and_the_home_page_shows_it(clock, wrong_days, hours, reminders):
    add(clock, "daily 06:00")
    assert fired(clock, days=1) == 1
    for day in range(wrong_days):
        wrongly(clock, YEAR + day * DAY)

    assert [fired(clock, hours=hours), fired(clock, minutes=1)] == [reminders, 0]
    assert fired(clock, days=1) == 1
    clock.tick()
    assert f"{clock.now:%Y-%m-%d}" in clock.box.read("Loom.md").partition("## Latest answers\n")[2].splitlines()[0]


@pytest.mark.parametrize("by", WRONG_BY, ids=str)
@pytest.mark.parametrize("when", ["daily 06:00", "every 1d"])
def test_reminders_come_while_the_clock_stays_wrong_and_afterwards(clock, when, by):
    add(clock, when)
    for _ in range(5):
        clock.tick("tasks", days=1)
    for shift in (by, -by):
        clock.now += shift
        clock.tick("tasks")
        for _ in range(9):
            assert fired(clock, days=1) == 1
            assert transcripts.messages(clock.vault, "vault")[-1].time >= f"{clock.now:%Y-%m-%d}"


@pytest.mark.parametrize("when", ["daily 06:00", "every 1d"])
def test_a_schedule_that_was_made_under_a_clock_ahead_fires(clock, when):
    wrongly(clock, YEAR, lambda: add(clock, when))
    assert fired(clock, hours=1) == 0 and next_of(clock) == "2025-06-10T06:00+00:00"
    assert [fired(clock, hours=23), fired(clock, days=1)] == [1, 1]


@pytest.mark.parametrize("ticks_between", [False, True])
def test_a_one_off_that_was_spent_early_fires_at_its_time(clock, ticks_between):
    add(clock, "once 2025-06-12 09:00")
    wrongly(clock, YEAR)
    assert next_of(clock) == "2025-06-12T09:00+00:00"
    assert not ticks_between or fired(clock) == 0
    assert [fired(clock, days=3, hours=3), fired(clock, days=1)] == [1, 0]
    wrongly(clock, -YEAR)
    assert (fired(clock), next_of(clock)) == (0, None)


@pytest.mark.parametrize("seed", range(8))
def test_what_is_listed_as_next_fires_whatever_the_clock_did_before(clock, seed):
    pick = random.Random(seed)
    add(clock, pick.choice(["daily 07:30", "every 5h", "mon,thu 19:00"]))
    for _ in range(12):
        clock.tick("tasks", hours=pick.choice([-9000, -70, -5, -1, 1, 5, 70, 9000]))
        promised = datetime.fromisoformat(next_of(clock))
        assert clock.now < promised <= clock.now + 4 * DAY
        if pick.random() < 0.5:
            clock.now = promised
            assert fired(clock) == 1


@pytest.mark.parametrize("by", [2 * DAY, YEAR, -YEAR], ids=str)
def test_upkeep_runs_each_day_after_a_wrong_tick(clock, by):
    runs = []
    kind = TaskKind(lambda vault, item: runs.append(vault.now()) or Outcome())
    upkeep = {"tidy": Every("daily 03:00", "tidy", "", "Tidy", has_work="")}
    upkeep["tidy"].has_work.load = lambda: lambda vault: True

    def tick():
        steps = [lambda worker: fire_upkeep(worker, upkeep), task_duty(clock.vault, {"tidy": kind})]
        Worker(clock.vault, steps).drain()

    tick()
    wrongly(clock, by, tick)
    for _ in range(3):
        runs.clear()
        clock.now += DAY
        tick()
        assert runs == [clock.now]


def test_an_item_that_was_put_off_under_a_clock_ahead_does_not_wait_a_year(clock):
    errors = [OSError("Down.")]

    def handle(item):
        if errors:
            raise errors.pop()
        return Outcome()

    def tick():
        Worker(clock.vault, [Duty(Queue(clock.vault, "jobs", "jobs"), handle)]).drain()
        return len(clock.box.notes_in("jobs/done"))

    Queue(clock.vault, "jobs", "jobs").add("Job", "text", {})
    assert [wrongly(clock, YEAR, tick), wrongly(clock, YEAR, tick), tick()] == [0, 0, 1]


@pytest.mark.parametrize("by", [YEAR, -YEAR], ids=str)
def test_a_run_under_a_wrong_clock_neither_hides_todays_spending_nor_counts_for_a_year(clock, by):
    def spend(dollars):
        events.record(clock.vault, "agent", budget.RUN_EVENT, cost_usd=dollars)

    spend(1)
    wrongly(clock, by, lambda: spend(10))
    spend(2)
    assert budget.spent_today(clock.vault) == 3
    clock.now += DAY
    assert budget.spent_today(clock.vault) == 0
