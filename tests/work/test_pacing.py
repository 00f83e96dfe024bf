"""How a watching worker shares its time, by a clock that the test moves."""

import math
from types import SimpleNamespace

import pytest

from loom.bus.queue import Queue
from loom.work import watch_loop
from loom.work.watch_loop import REST_PER_CPU_SECOND, TURN_SECONDS, Paced
from loom.work.worker import Duty, Outcome, Worker


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=100.0, monotonic=lambda: clock.now, thread_time=lambda: clock.now)
    monkeypatch.setattr(watch_loop, "time", clock)
    return clock


def paced(box, *steps):
    return Worker(box.vault(), [Paced(step, lambda: True) for step in steps])


def test_a_backlog_gives_way_to_the_next_queue(box, clock):
    long, short, order = Queue(box.vault(), "long", "long"), Queue(box.vault(), "short", "short"), []
    for queue in (long, long, long, long, short):
        queue.add(queue.name, queue.name, {})

    def handle(item):
        order.append(item.text)
        clock.now += TURN_SECONDS * 0.6
        return Outcome()

    paced(box, Duty(long, handle), Duty(short, handle)).drain()
    assert order == ["long", "long", "short", "long", "long"]


def test_a_costly_look_rests_and_news_during_the_rest_is_not_missed(box, clock):
    looks = []

    def look(worker):
        looks.append(clock.now)
        clock.now += 0.1

    worker = paced(box, look)
    for _ in range(5):
        worker.drain()
    assert (len(looks), worker.due_in) == (2, math.inf)
    worker.steps[0].has_news = True
    worker.drain()
    assert (len(looks), worker.due_in) == (2, pytest.approx(0.1 * REST_PER_CPU_SECOND))
    clock.now += worker.due_in + 0.001
    worker.drain()
    assert (len(looks), worker.due_in) == (3, math.inf)


def test_a_resting_step_keeps_its_appointment(box, clock):
    def look(worker):
        clock.now += 0.1
        worker.due_in = 7

    worker = paced(box, look, lambda worker: None)
    for _ in range(3):
        worker.drain()
    assert worker.due_in == pytest.approx(7)
