"""`--watch`, `loom up`, `loom queue` and the home machine, as they are typed."""

import json
import os
import signal
import subprocess
import threading
from pathlib import Path

import pexpect
import pytest

from loom.operation.request import TERMINAL
from loom.vault.watch import Watcher
from loom.work import outbox
from loom.work.tasks import add_task
from tests.support.clock import Clock
from tests.support.model import after, say
from tests.support.sandbox import LOOM, eventually

TASKS = "ops/queues/tasks"


def save_settings(text):
    (folder := Path.home() / ".config/loom").mkdir(parents=True, exist_ok=True)
    (folder / "settings.json").write_text(text)


def read_until(process, words):
    assert any(words in line for line in process.stdout)


def test_the_watcher_hears_of_a_note_in_a_new_folder_and_not_of_reading(box):
    note, heard = box.write("Note.md", "text"), []
    with Watcher(box.vault(), lambda path: heard.append(path)):
        note.read_bytes()
        box.write("new/todo/Item.md", "text")
        eventually(lambda: "new/todo/Item.md" in heard)
    assert "Note.md" not in heard


def test_sigterm_in_the_middle_of_a_run_hands_the_item_back(box, model):
    released = threading.Event()
    model.script(after(released.wait, say("Too late.")))
    item = add_task(box.vault(), "prompt", "Sum up the week")
    worker = box.start("tasks", "--watch")
    eventually(lambda: model.requests)
    worker.terminate()
    released.set()
    assert "Traceback" not in worker.communicate(timeout=60)[0] and worker.returncode == 0
    assert box.read(item.path) == item.note.text


def test_no_work_is_done_on_broken_settings_and_mended_ones_are_taken_up(box):
    worker = box.start("tasks", "--watch")
    eventually((box.root / "Loom.md").exists)
    save_settings('{"private": ')
    box.write(f"{TASKS}/todo/Stretch ~abcdefghjk.md", "---\nkind: reminder\n---\n")
    read_until(worker, "is not valid JSON")
    assert box.notes_in(f"{TASKS}/todo")
    save_settings(json.dumps({"chats_dir": "said"}))
    read_until(worker, "abcdefghjk done")
    assert "Reminder: Stretch" in box.read(*box.notes_in("said"))


def test_a_folder_made_private_is_so_from_the_next_item_on(box, model):
    box.write("Diary/Monday.md", "Met Ann.")
    for _ in range(2):
        add_task(box.vault(), "prompt", "Sum up [[Monday]]")
    model.script(after(lambda: save_settings('{"private": "Diary"}'), say("One.")), say("Two."))
    box.start("tasks", "--watch")
    eventually(lambda: len(model.requests) == 2)
    assert ["Monday]]" in request.prompt for request in model.requests] == [True, False]


def test_a_terminal_is_shown_a_message_that_arrives_while_no_item_ends(box):
    with pexpect.spawn(LOOM[0], [*LOOM[1:], "tasks", "--watch"], encoding="utf-8", timeout=90) as terminal:
        outbox.deliver(box.vault(), TERMINAL, "Still working", "key")
        terminal.expect("Still working")
    assert not outbox.unread(box.vault(), TERMINAL)


def children_of(process):
    listed = subprocess.run(["ps", "-Aww", "-o", "ppid=,pid=,args="], capture_output=True, text=True).stdout
    rows = (line.split() for line in listed.splitlines())
    return {row[-3]: int(row[1]) for row in rows if row[0] == str(process.pid) and row[-1] == "--supervised"}


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_up_restarts_a_dead_worker_and_leaves_none_behind(box, stop, status):
    up = box.start("up")
    os.kill(eventually(lambda: children_of(up).get("tasks")), signal.SIGKILL)
    read_until(up, "the tasks worker stopped")
    read_until(up, f"{add_task(box.vault(), 'reminder', 'Stretch').id} done")
    assert set(children_of(up)) == {"retrieve", "builder", "tasks"}
    up.send_signal(stop)
    up.communicate(timeout=60)  # the workers share the pipe, so it closes when the last has gone
    assert up.returncode == status


def test_workers_run_only_at_home(box, monkeypatch):
    monkeypatch.setenv("LOOM_MACHINE", "desk")
    worker = box.start("builder", "--watch")
    eventually((box.root / "ops/Tasks.base").exists)
    monkeypatch.setenv("LOOM_MACHINE", "laptop")
    waiting = add_task(box.vault(), "reminder", "Stretch").path
    for command in (["tick"], ["up"], ["worker", "retrieve", "--watch"]):
        assert "loom home --here" in box.run(*command, status=1).stderr
    assert box.notes_in(TASKS) == [waiting]
    box.run("home", "--here")
    assert "home is laptop" in worker.communicate(timeout=60)[0] and worker.returncode == 1


def test_a_failed_item_is_listed_with_its_reason_and_can_be_retried(box):
    box.write(f"{TASKS}/todo/Stretch.md", "---\nkind: remindr\n---\nStretch your legs\n")
    assert box.json("tasks")["failed"] == 1
    (item,) = box.json("queue")["items"]
    assert (item["queue"], item["state"]) == ("tasks", "failed") and item["reason"].startswith("There is no task of")
    assert "Stretch your legs" in box.run("queue", "show", item["id"][:5]).stdout
    (clock := Clock(box)).edit(item["path"], "remindr", "reminder")
    box.run("queue", "retry", item["id"])
    clock.tick()
    assert clock.sent() == ["Reminder: Stretch your legs"]
    assert "is in done/" in box.run("queue", "retry", item["id"], status=1).stderr
