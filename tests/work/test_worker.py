import os
import signal
import sys
from datetime import timedelta

import pytest

from loom.bus.item import section
from loom.bus.queue import Queue
from loom.core.errors import LoomError, ModelUnavailable, Refused
from loom.work.worker import MAX_ATTEMPTS, Duty, Outcome, Worker
from tests.changes.children import bound_by_permissions, files_up_to, in_child, spawn, wait_for


class Jobs:
    """A queue with a clock that the test moves, and a handler that notes what it was given."""

    def __init__(self, box):
        self.time = box.vault().now()
        self.queue = Queue(box.vault(now=lambda: self.time), "jobs", "jobs")
        self.seen = []

    def worker(self, handle=lambda item: Outcome(), quiet=2, **options):
        def noting(item):
            self.seen.append(item.text)
            return handle(item)

        return Worker(self.queue.vault, [Duty(self.queue, noting, **options)], quiet)

    def drain(self, *arguments, **options):
        worker = self.worker(*arguments, **options)
        worker.drain()
        return worker

    def add(self, text="job"):
        return self.queue.add(text, text, {})


@pytest.fixture
def jobs(box):
    return Jobs(box)


def raising(error):
    def handle(item):
        raise error

    return handle


def with_result(item):
    return Outcome(properties={"result": "fine"}, text=section("Result", "fine"))


def test_a_failing_item_backs_off_and_ends_in_failed_with_the_reason(jobs):
    id = jobs.add().id
    for attempt, seconds in enumerate([30, 120, 480, 1920], 1):
        jobs.drain(raising(ValueError("no luck")))
        jobs.time += timedelta(seconds=seconds - 2)
        jobs.drain()
        assert (len(jobs.seen), jobs.queue.find(id, "todo").number("attempts")) == (attempt, attempt)
        jobs.time += timedelta(seconds=2)

    jobs.drain(raising(ValueError("no luck")))

    failed = jobs.queue.find(id, "failed")
    assert failed.number("attempts") == MAX_ATTEMPTS
    assert "no luck" in dict(failed.sections)["Failed"]


def test_a_refusal_fails_at_once_with_secrets_masked_and_holds_up_no_other_item(box, monkeypatch):
    monkeypatch.setenv("LOOM_ANTHROPIC_KEY", "hunter2-hunter2")
    jobs = Jobs(box)
    bad, good = jobs.add("bad"), jobs.add("good")

    jobs.drain(lambda item: raising(Refused("not hunter2-hunter2"))(item) if item.id == bad.id else Outcome())

    assert "not [secret]" in jobs.queue.find(bad.id, "failed").note.text
    assert jobs.queue.find(good.id).state == "done"
    assert not any(b"hunter2" in data for data in box.snapshot().values())


@pytest.mark.parametrize("declared", [True, False])
def test_a_missing_model_costs_no_attempt_and_is_not_tried_on_every_pass(box, jobs, declared):
    item = jobs.add()
    worker = jobs.worker(raising(ModelUnavailable("No model.")), needs_model=lambda item: declared)
    for _ in range(3):
        worker.drain()

    assert (worker.deferred, len(worker.notices), len(jobs.seen)) == (1, 1, 0 if declared else 1)
    assert box.read(item.path) == item.note.text


def test_an_outcome_can_put_an_item_off(jobs):
    jobs.add()
    later = (jobs.time + timedelta(hours=1)).isoformat()
    jobs.drain(lambda item: Outcome("todo" if len(jobs.seen) == 1 else "done", {"not_before": later}))
    assert jobs.seen == ["job"]


def test_sigterm_hands_the_item_back(box, jobs):
    item = jobs.add()

    def resident():
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        with pytest.raises(SystemExit):
            jobs.drain(lambda item: signal.raise_signal(signal.SIGTERM))

    assert wait_for(spawn(resident)) == 0
    assert box.read(item.path) == item.note.text


def test_an_item_that_kills_its_worker_ends_in_failed(jobs):
    id = jobs.add().id
    exits = [wait_for(spawn(lambda: jobs.drain(lambda item: os._exit(9)))) for _ in range(MAX_ATTEMPTS + 1)]
    assert exits == [9] * MAX_ATTEMPTS + [0]
    assert "worker stopped" in jobs.queue.find(id, "failed").note.text


def test_an_item_sent_round_again_is_handled_though_its_worker_dies_at_the_claim(jobs):
    id = jobs.add().id
    jobs.drain(raising(Refused("no")))
    jobs.queue.move(jobs.queue.find(id, "failed"), "todo")
    with jobs.queue.claim(jobs.queue.entries("todo")[0]):
        pass

    jobs.drain()

    assert jobs.queue.find(id).state == "done"


NAMES = ["Why? #1 [draft]: a|b.md", "LOUD.MD", "é" * 125 + ".md", "two\nlines.md", "sub/folder.md", "x ~short.md"]
NAMES += [os.fsdecode(b"caf\xe9.md")] * (sys.platform == "linux")
WORDS = "Où est la clé?\r\nSecond line"


@pytest.mark.parametrize(
    ("name", "data"),
    [(name, WORDS.encode()) for name in NAMES]
    + [("a.md", WORDS.encode(encoding)) for encoding in ("utf-8-sig", "utf-16", "cp1252")]
    + [("a.md", f"---\nday: {{{{date}}}}\nattempts: many\nnot_before: soon\n---\n{WORDS}".encode())],
    ids=lambda value: ascii(value)[:24],
)
def test_a_dropped_note_of_any_name_and_encoding_is_an_item(box, jobs, name, data):
    box.write(f"jobs/todo/{name}", data)

    assert not jobs.drain(with_result).notices

    (done,) = jobs.queue.items("done")
    assert jobs.seen == [done.text] == [WORDS]
    assert done.note.get("result") == "fine"
    assert [event["item"] for event in box.events("item.done")] == [done.id]


def test_an_empty_note_says_it_in_its_name_and_an_oversized_one_fails_whole(box, jobs):
    box.write("jobs/todo/Where is the key.md", "")
    box.write("jobs/todo/Untitled.md", "")
    box.write("jobs/todo/Huge.md", huge := "word " * 3_300_000)

    (notice,) = jobs.drain().notices

    assert jobs.seen == ["Where is the key"]
    assert "larger than" in notice and box.read(*box.notes_in("jobs/failed")) == huge


def test_a_dropped_note_waits_until_the_owner_stops_typing(box, jobs):
    os.utime(box.write("jobs/todo/First.md", "first"), (1, 1))
    box.write("jobs/todo/Second.md", "half a")

    def while_the_owner_types(item):
        box.write("jobs/todo/Second.md", "half a thought", settled=False)
        return Outcome()

    assert 0 < jobs.drain(while_the_owner_types, quiet=600).settles_in < 601
    assert jobs.seen == ["first"]
    jobs.worker(quiet=0.2).run_once()
    assert jobs.seen == ["first", "half a thought"]


def test_only_the_home_machine_works(box, jobs, monkeypatch):
    jobs.add()
    before = box.snapshot()
    monkeypatch.setenv("LOOM_MACHINE", "laptop")
    with pytest.raises(Refused, match=r"Sync all other types.*loom home --here"):
        Jobs(box).drain()
    assert box.snapshot() == before


@pytest.mark.parametrize("needs_home", [True, False])
def test_a_worker_stops_when_home_moves_and_fails_nothing(box, jobs, monkeypatch, needs_home):
    jobs.add("one"), jobs.add("two")
    monkeypatch.setenv("LOOM_MACHINE", "laptop")

    def while_home_moves(item):
        box.vault().move_home_here()
        if needs_home:
            jobs.queue.vault.require_home()
        return Outcome()

    with pytest.raises(LoomError, match="home is laptop"):
        jobs.drain(while_home_moves)
    assert (len(jobs.seen), jobs.queue.count("todo")) == (1, 1 + needs_home)


def test_a_full_disk_is_one_error_and_costs_no_attempt(box, jobs):
    jobs.add("one"), jobs.add("two")
    before = box.snapshot()
    assert in_child(lambda: jobs.drain(with_result), files_up_to(10)).startswith("The disk is full")
    assert box.snapshot() == before


@pytest.mark.parametrize("locked", ["jobs", "jobs/todo"])
def test_a_read_only_folder_gives_one_notice(box, jobs, locked):
    jobs.add("one"), jobs.add("two")
    before = box.snapshot()
    (box.root / locked).chmod(0o555)

    told = in_child(lambda: list(jobs.drain().notices), bound_by_permissions)

    (box.root / locked).chmod(0o755)
    assert told.count("No permission") == 1 and locked in told
    assert box.snapshot() == before
