"""Delivery is at least once, and effects that are keyed by the item's id happen once."""

import itertools
import os
import random
import shutil
import signal

from loom.bus.item import section
from loom.bus.queue import Queue
from loom.changes import journal
from loom.changes.record import Change
from loom.vault.edit import Edit
from loom.vault.names import id_for, id_in
from loom.work.worker import Duty, Outcome, Worker
from tests.changes.children import KILLED, at_step, in_child, spawn, wait_for
from tests.support.sandbox import eventually

ITEMS, WORKERS, ITEMS_BETWEEN_KILLS = 2000, 4, 20


def fill(box, count):
    ids = sorted(id_for(number) for number in range(count))
    for id in ids:
        box.write(f"jobs/todo/Job ~{id}.md", "job\n")
    return ids


def work(box):
    vault = box.vault()
    replies = Queue(vault, "replies", "replies")

    def handle(item):
        # A name of its own each time, so that only the key keeps a repeat from making a second note.
        edit = Edit(f"made/{item.id} {os.urandom(4).hex()}.md", None, b"made\n")
        journal.commit(vault, Change("test", "Make", [edit]), key=item.id)
        replies.add(os.urandom(4).hex(), "reply", {}, id=item.id)
        return Outcome(text=section("Result", "made"))

    Worker(vault, [Duty(Queue(vault, "jobs", "jobs"), handle)]).drain()


def assert_each_effect_once(box, ids):
    for folder in ("jobs", "jobs/done", "replies"):
        assert sorted(map(id_in, box.notes_in(folder))) == ids
    assert [path[5:15] for path in box.notes_in("made")] == ids
    assert len(box.notes_in("ops/history")) == len(ids)
    assert all(box.read(path).count("## Result") == 1 for path in box.notes_in("jobs"))


def test_a_kill_at_any_step_of_an_item_gives_each_effect_once(box):
    for step in itertools.count():
        shutil.rmtree(box.root)
        ids = fill(box, 1)
        was_killed = in_child(lambda: work(box), at_step(step)) == KILLED
        work(box)
        assert_each_effect_once(box, ids)
        if not was_killed:
            break
    assert step > 50


def test_four_workers_under_repeated_kills_finish_every_item_once(box):
    ids, chance, exits = fill(box, ITEMS), random.Random(1), []
    workers = [spawn(lambda: work(box)) for _ in range(WORKERS)]
    try:
        # Paced by progress, so that a slow machine does not kill one item's workers until it counts as failed.
        for left in range(ITEMS - ITEMS_BETWEEN_KILLS, 0, -ITEMS_BETWEEN_KILLS):
            eventually(lambda left=left: len(os.listdir(box.root / "jobs/todo")) <= left)
            victim = workers.pop(chance.randrange(WORKERS))
            os.kill(victim, signal.SIGKILL)
            exits.append(wait_for(victim))
            workers.append(spawn(lambda: work(box)))
        while workers:
            assert wait_for(workers.pop()) == 0
    finally:
        for worker in workers:
            os.kill(worker, signal.SIGKILL)
            wait_for(worker)

    assert set(exits) <= {0, -signal.SIGKILL} and exits.count(-signal.SIGKILL) > 50
    assert_each_effect_once(box, ids)
