"""Plans, tasks and training, while a note that they rest on is private and once it is public again."""

from datetime import date

import pytest

from loom.agent.session import Session
from loom.agent.tool import find_tool
from tests.features.dayplan.test_dump import dump
from tests.features.dayplan.test_plan import (
    PLAN,
    add,
    blocks,
    clock,  # noqa: F401
)
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json, tool
from tests.support.fitness import gym  # noqa: F401
from tests.support.hiding import Hidden, every_way, files_showing

# ruff: noqa: F811

SHELTER = "ops/private/withheld"


def plan_file(box):
    (path,) = [each for each in (PLAN, f"{SHELTER}/{PLAN}") if (box.root / each).exists()]
    return path


@every_way
def test_a_plan_keeps_its_ticks_while_its_dump_is_private(box, clock, way):
    add(clock, "Report")
    dump(clock, "see the quagga")
    clock.edit(PLAN, "[ ] 08:00", "[x] 08:00")
    hidden = Hidden(box, *box.notes_in("inbox"), way, clock)
    add(clock, "Mow")
    told = [blocks(clock), tool("search", query="schedule report")]
    assert [each.partition(" ")[2] for each in told[0]] == ["Mow", "Report"]
    hidden.require_gone("quagga", told=told)
    assert "[x] 08:00–08:30 See the quagga" in box.read(plan_file(box))
    hidden.restore()
    assert len(blocks(clock)) == 3 and "[x] 08:00–08:30 See the quagga" in box.read(PLAN)


@pytest.mark.parametrize("way", ["mark", "tag", "move"])
def test_a_plan_follows_a_task(box, clock, way):
    (task,) = add(clock, "Feed the quagga")
    blocks(clock)
    clock.edit(PLAN, "[ ] 08:00", "[x] 08:00")
    hidden = Hidden(box, task.path, way, clock)
    hidden.require_gone("quagga", told=[blocks(clock), tool("task_list")])
    hidden.restore()
    assert blocks(clock) == ["08:00-08:30 Feed the quagga"]


@pytest.mark.parametrize("where", ["task", "budget", "dump"])
def test_a_plan_follows_a_note_that_a_line_names(box, clock, where):
    box.write("Quagga.md", "Stripes.\n")
    if where == "task":
        owners = add(clock, "Reread [[Quagga]]")[0].path
    elif where == "budget":
        box.write(owners := "life/Budgets.md", "- [[Quagga]]: 1h\n")
    else:
        dump(clock, "reread [[Quagga]]")
        (owners,) = box.notes_in("inbox")
    assert "Quagga" in str(blocks(clock))
    clock.edit(PLAN, "[ ] 08:00", "[x] 08:00")
    Hidden(box, "Quagga.md", "mark", clock).require_gone("quagga", told=blocks(clock), but=[owners])


@pytest.mark.parametrize("way", ["move", "rename"])
def test_a_calendar_in_the_vault_is_only_busy_time_once_it_is_private(box, clock, monkeypatch, way):
    event = "BEGIN:VEVENT\nUID:1\nSUMMARY:Quagga\nDTSTART:20270303T090000Z\nDTEND:20270303T100000Z\nEND:VEVENT\n"
    box.write("Okapi.ics", f"BEGIN:VCALENDAR\n{event}END:VCALENDAR\n")
    monkeypatch.setenv("LOOM_CALENDAR", "1")
    monkeypatch.setenv("LOOM_CALENDAR_ICS", "Okapi.ics")
    assert blocks(clock) == ["09:00-10:00 Quagga"]
    hidden = Hidden(box, "Okapi.ics", way, clock)
    agenda = tool("calendar_agenda", first="2027-03-03")
    assert [each["title"] for each in agenda["events"]] == ["Busy"]
    hidden.require_gone("quagga", "okapi", told=[agenda, blocks(clock)])


def test_a_missing_private_folder_takes_no_line_from_the_plan(box, clock, monkeypatch):
    box.write("life/Budgets.md", "- Piano: 7h\n")
    path = loom_json("dayplan", "--date", "tomorrow")["path"]
    before = box.read(path)
    monkeypatch.setenv("LOOM_PRIVATE", "Journal")
    assert "Journal" in loom("dayplan", "--date", "tomorrow", status=1).err and box.read(path) == before


@every_way
def test_a_models_task_is_private_with_what_the_model_had_read(box, clock, way):
    box.write("Okapi.md", "The quagga needs hay.\n")
    session = Session(box.vault(), "test")
    with session.notes() as notes:
        notes.read("Okapi")
    id = find_tool(session.settings, "task_add").call(session, {"title": "Buy hay for the quagga"})["id"]
    hidden = Hidden(box, "Okapi.md", way)
    assert loom_json("kanban", "move", id, "working")["title"] == "Buy hay for the quagga"
    hidden.require_gone("quagga", "okapi", told=tool("task_list"))
    hidden.restore()
    assert [(each["id"], each["state"]) for each in tool("task_list")["tasks"]] == [(id, "working")]


def test_a_task_that_is_private_from_the_start_is_in_no_public_file(box, clock):
    box.write("private/Okapi.md", "x")
    linking = loom_json("kanban", "add", "Reread [[Okapi]]")["path"]
    assert files_showing(box, "okapi") == [linking]
    loom("kanban", "add", "Feed the quagga #private")
    assert files_showing(box, "quagga") == [] and "quagga" in loom("kanban").out


@every_way
def test_training_is_sheltered_with_its_month(gym, way):
    box = gym.box
    gym.strava.activity(gym.today, "Quagga loop")
    gym.oura.night(gym.today, readiness=77)
    loom("fitness", "sync")
    path = loom_json("fitness", "plan")["path"]
    box.write(path, box.read(path).replace("- [ ]", "- [x]"))
    hidden = Hidden(box, gym.month(), way, Clock(box, f"{date.today()} 05:00"))
    if not way.endswith("delete"):
        assert loom_json("fitness", "plan")["edited"] and "Quagga" in loom("fitness", "week").out
        assert loom_json("fitness", "sync")["added"] == 0
        assert loom_json("fitness", "overview")["path"].startswith(SHELTER)
    told = [tool("fitness_status"), tool("fitness_query"), tool("read", 1, path=path), tool("search", query="night")]
    hidden.require_gone("quagga", "readiness 77", told=told)
    hidden.restore()
    assert box.notes_in("life") == sorted([path, gym.month(), "life/fitness/Fitness overview.md"])
    assert "- [x]" in tool("read", path=path)["text"]


@pytest.mark.parametrize("is_drawn_first", [False, True])
def test_private_numbers_go_to_the_shelter_with_no_tick(gym, is_drawn_first):
    gym.strava.activity(gym.today)
    loom("fitness", "sync")
    if is_drawn_first:
        loom("fitness", "plan")
    gym.box.write(gym.month(), f"#private\n{gym.box.read(gym.month())}")
    gym.oura.night(gym.today, readiness=77)
    loom("fitness", "sync")
    assert "readiness 77" in loom("fitness", "plan").out and files_showing(gym.box, "readiness 77") == []


def test_a_chat_still_gets_the_other_lines_of_a_sheltered_plan(box, clock):
    add(clock, "Report")
    dump(clock, "see the quagga")
    hidden = Hidden(box, *box.notes_in("inbox"), "rename", clock)
    clock.tick(minutes=40)
    (message,) = clock.sent()
    assert "Report" in message and plan_file(box).startswith(SHELTER)
    hidden.require_gone("quagga", told=message)
