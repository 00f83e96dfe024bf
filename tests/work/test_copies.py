"""No copy under any name, and no restored backup, has anything done twice."""

import os
import shutil

import pytest

from loom.bus.item import section
from loom.bus.queue import Queue
from loom.features.builder.replies import ask
from loom.features.loop import messages
from loom.features.loop.cards import Cards
from loom.work.complaints import Complaints
from loom.work.proposals import Proposals, task_id_for
from loom.work.schedules import Schedules
from loom.work.tasks import task_queue
from loom.work.worker import Duty, Outcome, Worker, finish
from tests.support.cards import Outside, file_card
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json

MARKED = ["{} 2", "{} (1)", "{}-PHONE", "{} copy", "{} - Copy", "Copy of {}"]
each_name = pytest.mark.parametrize("name", [*MARKED, "Something else"])
each_restore = pytest.mark.parametrize("keeps_newer_files", [False, True])
ACTION = {"platform": "slack", "action": "post", "channel": "C1", "text": "Hi"}


@pytest.fixture
def outside(box, monkeypatch):
    outside = Outside(monkeypatch)
    monkeypatch.setattr(messages, "connected", lambda settings: ["slack"])
    monkeypatch.setattr(messages, "open_platform", lambda name, settings: outside)
    return outside


def copy_of(path, name):
    folder, _, file = path.rpartition("/")
    return f"{folder}/{name.format(file[:-3])}.md"


def backup(box):
    kept = shutil.copytree(box.root, box.root.parent / "backup")

    def restore(keeps_newer_files):
        if not keeps_newer_files:
            shutil.rmtree(box.root)
        shutil.copytree(kept, box.root, dirs_exist_ok=True)

    return restore


def message(box):
    return Proposals(box.vault()).file_action("send", "Say hi", "", ACTION, "Hi")


def card(box):
    return Cards(box.vault()).run(file_card(box, "rsvp").id).item


def ticked(item):
    return item.note.text.replace("- [ ] Approve", "- [x] Approve")


def work(box):
    return Clock(box).tick("builder", "tasks")


def states_of_proposals(box):
    return [path.split("/")[2] for path in box.notes_in("ops/proposals")]


@each_name
@pytest.mark.parametrize("propose", [message, card])
@pytest.mark.parametrize("arrives_late", [False, True])
def test_a_copy_of_a_ticked_proposal_sends_nothing_more(box, outside, name, propose, arrives_late):
    item = propose(box)
    box.write(item.path, ticked(item))
    if arrives_late:
        work(box)
    box.write(copy_of(item.path, name), ticked(item))
    work(box)
    if propose is card and name == "Something else" and not outside.done:
        loom("approve", item.id)  # a card under a name without its payload's mark asks again
    assert len(outside.done) == 1 and states_of_proposals(box) == ["done"]


@pytest.mark.parametrize("propose", [message, card])
def test_a_tick_on_the_copy_alone_counts_unless_the_original_was_dismissed(box, outside, propose):
    item = propose(box)
    box.write(copy_of(item.path, "{} 2"), ticked(item))
    assert len(loom_json("proposals")["proposals"]) == 1
    restore = backup(box)
    loom("dismiss", item.id)
    box.write(copy_of(item.path, "{} 3"), ticked(item))
    work(box)
    assert (outside.done, states_of_proposals(box)) == ([], ["dismissed"])

    restore(keeps_newer_files=False)
    work(box)
    assert (len(outside.done), states_of_proposals(box)) == (1, ["done"])


@each_restore
@pytest.mark.parametrize("propose", [message, card])
@pytest.mark.parametrize("was_queued", [False, True])
def test_a_backup_from_between_the_tick_and_the_send(box, outside, propose, was_queued, keeps_newer_files):
    item = propose(box)
    box.write(item.path, ticked(item))
    if was_queued:
        Clock(box).tick("builder")
    restore = backup(box)
    work(box)
    restore(keeps_newer_files)
    work(box)
    assert len(outside.done) == 1 and states_of_proposals(box) == ["done"]


@pytest.mark.parametrize("propose", [message, card])
def test_a_backup_that_is_restored_into_another_folder(box, outside, propose, monkeypatch):
    item = propose(box)
    box.write(item.path, ticked(item))
    restored = shutil.copytree(box.root, box.root.parent / "restored")
    work(box)
    monkeypatch.setenv("LOOM_VAULT", str(restored))
    work(box)
    assert box.vault().root == restored.resolve()
    assert len(outside.done) == 1 and states_of_proposals(box) == ["done"]


def test_an_unknown_outcome_is_repeated_by_a_retry_and_not_by_a_backup(box, outside):
    item = message(box)
    box.write(item.path, ticked(item))
    restore, outside.error = backup(box), TimeoutError("no answer")
    work(box)
    outside.error = None
    restore(keeps_newer_files=False)
    work(box)
    assert outside.done == [] and "unknown" in task_queue(box.vault()).find(task_id_for(item), "failed").note.text

    loom("queue", "retry", task_id_for(item))
    work(box)
    restore(keeps_newer_files=False)
    work(box)
    assert outside.done == [ACTION]


@pytest.mark.parametrize("name", [*MARKED, "Something else", "{}"])
def test_a_copy_of_a_finished_item_is_not_worked_again(box, name):
    queue, handled = Queue(box.vault(), "jobs", "jobs"), []
    worker = Worker(queue.vault, [Duty(queue, lambda item: handled.append(item.id) or Outcome())])
    item = queue.add("Job", "text", {})
    worker.drain()
    box.write(copy_of(item.path, name), item.note.text)
    worker.drain()
    assert handled == [item.id] and len(box.notes_in("jobs")) == len(box.notes_in(".trash")) == 1


def test_a_copy_with_other_words_stays_in_sight_and_is_told(box):
    queue = Queue(box.vault(), "jobs", "jobs")
    worker = Worker(queue.vault, [Duty(queue, lambda item: Outcome(text=section("Result", "Fine.")))])
    item = queue.add("Job", "text", {})
    worker.drain()
    box.write(copy_of(item.path, "{} 2"), item.note.text + "And my own words.\n")
    worker.drain()
    (kept,) = box.notes_in("jobs/todo")
    assert "my own words" in box.read(kept) and kept in "".join(worker.notices)
    assert worker.counts.total() == 1


def test_an_id_of_the_owners_own_makes_no_copies(box):
    for name in ("One", "Two"):
        box.write(f"jobs/todo/{name}.md", f"---\nid: abcdefghjk\n---\n{name}")
    assert len(Queue(box.vault(), "jobs", "jobs").items("todo")) == 2


@each_name
def test_a_reply_typed_in_a_copy_is_stored_once(box, name):
    complaints = Complaints(box.vault())
    item = complaints.file("Where is the stopcock?")
    item = finish(complaints.queue, item, ask(item, "Where is the stopcock?", "No note says."))
    box.write(copy_of(item.path, name), item.note.text + "The stopcock is under the sink.\n")
    work(box)
    (reply,) = box.notes_in("inbox")
    assert "under the sink" in box.read(reply)
    assert [path.split("/")[1] for path in box.notes_in("builder-inbox")] == ["done"]


def test_words_typed_in_copies_of_a_card_are_kept(box, outside):
    item = file_card(box).item
    box.write(copy_of(item.path, "{} 2"), item.note.text + "Friday suits.\n")
    work(box)
    assert "Friday suits." in Cards(box.vault()).run(item.id).shown and states_of_proposals(box) == ["pending"]

    box.write(copy_of(item.path, "{} 3"), item.note.text + "Monday suits.\n")
    work(box)
    (kept,) = (path for path in box.notes_in("ops/proposals") if "conflicted copy" in path)
    assert "Monday suits." in box.read(kept) and item.id in Clock(box).sent()[0]


@each_name
@pytest.mark.parametrize("when", ["daily 07:30", "every 90m", "once 2025-06-09 07:30"])
def test_a_copied_schedule_fires_once_and_is_removed_with_its_original(box, name, when):
    clock = Clock(box, "2025-06-09T06:00Z")
    schedule = Schedules(clock.vault).add(when, "Pills", {})
    clock.save(copy_of(schedule.item.path, name), schedule.item.note.text)
    clock.tick("tasks", minutes=90)
    assert clock.sent() == ["Reminder: Pills"]
    assert [job["id"] for job in loom_json("jobs")["jobs"]] == [schedule.item.id]
    loom("jobs", "remove", schedule.item.id)
    assert box.notes_in("ops/schedules") == []


@pytest.mark.parametrize("name", MARKED)
@pytest.mark.parametrize("body", ["Pills\n", ""])
def test_a_copy_of_a_schedule_written_by_hand_fires_once(box, name, body):
    clock = Clock(box, "2025-06-09T06:00Z")
    for path in ("ops/schedules/Pills.md", copy_of("ops/schedules/Pills.md", name)):
        clock.save(path, f"---\nwhen: daily 07:30\n---\n{body}")
    clock.tick("tasks", minutes=90)
    assert clock.sent() == ["Reminder: Pills"]


@pytest.mark.parametrize(("old", "new", "then"), [("Pills", "Drops", "Drops"), ("07:30", "08:30", "Pills")])
def test_a_duplicate_that_is_edited_is_a_new_schedule(box, old, new, then):
    clock = Clock(box, "2025-06-09T06:00Z")
    item = Schedules(clock.vault).add("daily 07:30", "Pills", {}).item
    clock.save(duplicate := copy_of(item.path, "{} 1"), item.note.text)
    clock.tick("tasks")
    clock.edit(duplicate, old, new)
    clock.tick("tasks", minutes=90)
    clock.tick("tasks", minutes=60)
    assert sorted(clock.sent()) == sorted(["Reminder: Pills", f"Reminder: {then}"])


def test_a_restored_or_renamed_schedule_does_not_fire_its_slot_again(box):
    clock = Clock(box, "2025-06-09T06:00Z")
    path = Schedules(clock.vault).add("daily 07:30", "Pills", {}).item.path
    restore = backup(box)
    clock.tick("tasks", minutes=90)
    restore(keeps_newer_files=False)
    os.rename(box.root / path, box.root / copy_of(path, "Other"))
    clock.tick("tasks", minutes=1)
    assert clock.sent() == []
    clock.tick("tasks", hours=23, minutes=59)
    assert clock.sent() == ["Reminder: Pills"]
