import json

import pytest

from loom.core.caller import Caller
from loom.features.kanban.board import Board
from tests.features.chat.conftest import (
    phone,  # noqa: F401
)
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json, tool


@pytest.fixture(autouse=True)
def switched_on(box, monkeypatch):
    monkeypatch.setenv("LOOM_KANBAN", "1")


def listed(*arguments):
    return [(task["title"], task["state"]) for task in loom_json("kanban", "list", *arguments)["tasks"]]


def test_it_is_off_until_switched_on(box, monkeypatch):
    monkeypatch.delenv("LOOM_KANBAN")
    assert "LOOM_KANBAN=1" in loom("kanban", "add", "Milk", status=1).err
    assert "task_add" not in loom("tool").out and not box.snapshot()


def test_the_most_pressing_come_first(box):
    board = Board(Clock(box, "2027-03-03 09:00").vault, Caller.terminal())
    board.add("someday", priority="low")
    board.add("friday", due="friday")
    board.add("important", priority="HIGH")
    board.add("late", due="2027-03-01", priority="low")
    board.move(board.add("begun", minutes="1h30").id, "working")
    top = board.top(9)
    assert [task.title for task in top] == ["late", "begun", "important", "friday", "someday"]
    assert (top[1].minutes, str(top[3].due)) == (90, "2027-03-05")


def test_a_move_by_hand_is_the_same_as_the_command(box):
    file = box.write("ops/tasks/todo/Fix the gate.md", "\ufeff---\r\nDue: 2027-01-05 # soon\r\n---\r\nHinges")
    before = box.snapshot()
    (task,) = loom_json("kanban")["tasks"]
    assert task["due"] == "2027-01-05" and box.snapshot() == before
    by_command = loom_json("kanban", "move", "fix the gate", "done")
    assert box.snapshot()[by_command["path"]] == before[task["path"]] and by_command["id"] == task["id"]
    (box.root / by_command["path"]).rename(file)
    assert loom_json("kanban")["tasks"] == [task]
    file.write_text(file.read_text() + " and a latch")
    file.rename(box.root / "ops/tasks/done" / file.name)
    assert loom_json("kanban", "list", "done")["tasks"] == [by_command]


def test_a_move_overwrites_nothing(box):
    box.write("ops/tasks/todo/Milk.md", "new")
    box.write("ops/tasks/done/Milk.md", "old")
    loom("kanban", "move", "Milk", "done")
    assert sorted(map(box.read, box.notes_in("ops/tasks/done"))) == ["new", "old"]


@pytest.mark.parametrize("flags", [("--due", "2027-02-30"), ("--due", "3/4"), ("--priority", "x"), ("--minutes", "0")])
def test_a_bad_value_is_refused(box, flags):
    assert repr(flags[1]) in loom("kanban", "add", "Milk", *flags, status=2).err
    assert not box.notes_in("ops/tasks")


def test_a_title_stays_text_and_a_bad_property_hides_no_task(box):
    title = 'no: "a/b" #1 --- [x]'
    loom("kanban", "add", title)
    box.write("ops/tasks/todo/Odd.md", "---\ndue: soonish\n---\n")
    assert listed() == [(title, "todo"), ("Odd", "todo")] and "'soonish' is not a date" in loom("kanban").out


def test_tools_see_no_private_task(box):
    box.write("ops/tasks/todo/Buy the ring.md", "---\nloom: private\n---\n")
    box.write("ops/tasks/todo/private/See the doctor.md", "")
    box.write("Private/Diagnosis.md", "x")
    loom("kanban", "add", "Reread [[Diagnosis]]")
    made = tool("task_add", title="Book the van", due="2027-01-02", priority="high")
    assert "written-by: loom" in box.read(made["path"])
    assert tool("task_move", id=made["id"], state="working")["state"] == "working"
    shown = json.dumps(tool("task_list"))
    assert "Reread" in shown and not any(word in shown for word in ("ring", "doctor", "Diagnosis"))
    assert "no task" in json.dumps(tool("task_move", 1, id="Buy the ring", state="done"))
    assert loom_json("kanban", "move", "See the doctor", "working")["is_private"] and len(listed()) == 4


def test_in_a_chat(box, phone):  # noqa: F811
    box.write("ops/tasks/todo/Buy the ring.md", "---\nloom: private\n---\n")
    assert "Go by bike" in phone.send("/task Go by bike")
    added = phone.send("/task Pay the rent by 2099-01-05 !high")
    assert added.endswith("Pay the rent (due 2099-01-05, high priority)")
    assert phone.send(f"/move {added.split()[1][:-1]} done") == "In done: Pay the rent"
    assert phone.send("/tasks").endswith(": Go by bike") and listed("done") == [("Pay the rent", "done")]
