import itertools
import shutil
import time

import pytest

from loom.work import transcripts
from loom.work.schedules import Schedules
from tests.changes.children import KILLED, at_step, bound_by_permissions, in_child
from tests.support.clock import Clock

NOTE = "ops/schedules/Pills.md"
BY_HAND = "---\nwhen: daily 07:30 # mine\n---\nTake the pills, José\n"
REMINDER = "Reminder: Take the pills, José"


@pytest.fixture
def clock(box):
    return Clock(box, "2025-06-09T06:00Z")


def add(clock, when, kind="reminder"):
    return Schedules(clock.vault).add(when, "Take the pills, José", {"kind": kind})


@pytest.mark.parametrize(
    ("start", "when", "expected"),
    [
        ("2025-03-29T22:00Z", "daily 02:30", ["03:30"]),
        ("2025-03-29T22:00Z", "once 2025-03-30 02:30", ["03:30"]),
        ("2025-10-25T22:00Z", "daily 02:30", ["02:30"]),
        ("2025-10-25T22:00Z", "once 2025-10-26 02:30", ["02:30"]),
        ("2025-10-25T22:00Z", "every 1h", ["01:00", "02:00", "02:00", "03:00", "04:00"]),
    ],
)
def test_a_slot_fires_once_when_the_clocks_change(box, monkeypatch, start, when, expected):
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    time.tzset()
    add(clock := Clock(box, start), when)
    for _ in range(10):
        clock.tick("tasks", minutes=30)
    sent = transcripts.messages(clock.vault, "vault")
    assert [(message.time[-5:], message.text) for message in sent] == [(at, REMINDER) for at in expected]


def test_slots_missed_in_sleep_fire_once_and_late(clock):
    add(clock, "daily 07:30")
    clock.tick(days=3, hours=4)
    clock.tick(minutes=1)
    clock.tick(hours=21, minutes=29)
    assert clock.sent() == [f"(Late: this was due 2025-06-12 07:30.) {REMINDER}", REMINDER]


def test_a_kill_at_any_step_fires_the_slot_once(box, clock):
    add(clock, "every 1h")
    clock.tick("tasks")
    clean = shutil.copytree(box.root, box.root.parent / "clean")
    clock.now = clock.now.replace(hour=7)
    for step in itertools.count(0, 3):
        shutil.rmtree(clock.vault.state_folder)
        shutil.rmtree(box.root)
        shutil.copytree(clean, box.root)
        was_killed = in_child(lambda: clock.tick("tasks"), at_step(step)) == KILLED
        clock.tick("tasks")
        assert clock.sent() == [REMINDER] and len(box.notes_in("ops/queues/tasks")) == 1
        if not was_killed:
            break
    assert step > 50


@pytest.mark.parametrize(
    ("path", "saved"),
    [
        (NOTE, BY_HAND.encode()),
        (NOTE, BY_HAND.replace("\n", "\r\n").encode("utf-8-sig")),
        (NOTE, BY_HAND.encode("utf-16")),
        (NOTE, BY_HAND.replace("when: daily", "When:  Daily").encode("cp1252")),
        ("ops/schedules/Health/Take the pills, José.md", b"---\nwhen: daily 7:30am\n---\n"),
    ],
)
def test_a_note_written_by_hand_fires(clock, path, saved):
    clock.save(path, saved)
    assert not clock.tick().notices and not clock.sent()
    clock.tick(minutes=90)
    assert clock.sent() == [REMINDER]


def test_a_changed_time_counts_from_the_edit(box, clock):
    clock.save(NOTE, BY_HAND)
    clock.tick()
    clock.edit(NOTE, "07:30", "05:00")
    clock.tick(hours=2)
    assert not clock.sent()
    clock.tick(hours=21)
    assert clock.sent() == [REMINDER] and "when: daily 05:00 # mine\n" in box.read(NOTE)


def test_what_falls_in_a_pause_made_by_hand_does_not_fire_afterwards(clock):
    path = add(clock, "daily 07:30").item.path
    clock.edit(path, "paused: false", "paused: true")
    clock.tick(days=2)
    clock.edit(path, "paused: true", "paused: false")
    clock.tick()
    assert not clock.sent()
    clock.tick(minutes=90)
    assert clock.sent() == [REMINDER]


def test_a_copy_that_kept_the_id_fires_too(box, clock):
    path = add(clock, "daily 07:30").item.path
    clock.save(path.replace("pills", "drops"), box.read(path).replace("pills", "drops"))
    clock.tick(minutes=90)
    assert sorted(clock.sent()) == [REMINDER.replace("pills", "drops"), REMINDER]


@pytest.mark.parametrize(
    ("properties", "cause"),
    [
        ("when: at dawn", "is not a schedule"),
        ("time: daily 07:30", "needs a when property"),
        ("when: [daily 07:30, daily 19:00]", "with one value"),
        ("when: [Mon, Thu] 07:30", "not valid YAML at when"),
    ],
)
def test_a_bad_note_is_left_alone_and_named_on_the_home_page(box, clock, properties, cause):
    add(clock, "daily 07:30")
    clock.save(NOTE, text := f"---\n{properties}\n---\nWater the fern\n")
    (notice,) = clock.tick(minutes=90).notices
    assert NOTE in notice and cause in box.read("Loom.md")
    assert box.read(NOTE) == text and clock.sent() == [REMINDER]


def test_an_unreadable_note_does_not_hold_up_the_others(box, clock):
    add(clock, "daily 07:30")
    box.write(NOTE, BY_HAND).chmod(0)
    assert "No permission" in in_child(lambda: clock.tick(minutes=90).notices, bound_by_permissions)
    assert clock.sent() == [REMINDER]


def test_prompts_do_not_pile_up_while_there_is_no_model(box, clock):
    add(clock, "every 30m", "prompt")
    assert [clock.tick(minutes=30).deferred for _ in range(3)] == [1, 1, 1]


def test_a_repair_that_has_lapsed_is_reopened_by_the_nightly_check(box):
    box.run("answer", box.json("complain", "Where is the stopcock?")["id"], "The stopcock is under the sink.")
    (clock := Clock(box)).tick()
    (box.root / box.notes_in("inbox")[0]).unlink()
    clock.tick(days=1)
    clock.tick(days=1)
    assert len(box.notes_in("builder-inbox/waiting")) == len(box.notes_in("ops/queues/tasks")) == 1
    assert [job["kind"] for job in box.json("jobs")["jobs"]] == ["check"]
