import json
from datetime import date, timedelta

import pytest

from loom.features.hands.recurrence import next_day
from tests.support.command_line import loom, loom_json, tool

TODAY = date.today()
TASKS_PLUGIN = ".obsidian/plugins/obsidian-tasks-plugin/data.json"


def listed(*arguments):
    return [each["text"] for each in loom_json("todo", *arguments)["tasks"]]


def test_open_tasks_are_listed_earliest_due_first_by_words_project_or_day(box):
    box.write("Film/Plan.md", "- [ ] Mix\n- [ ] Credits 📅 2027-03-09\n- [x] Shoot\n- [-] Recast\n- [ ] \n")
    box.write("Home.md", "- [/] Paint the halls [due:: 2027-03-01]\n```\n- [ ] code\n```\n")
    box.write("Templates/Day.md", "- [ ] Stretch\n")

    assert listed() == ["Paint the halls [due:: 2027-03-01]", "Credits 📅 2027-03-09", "Mix"]
    assert listed("film") == listed()[1:] and listed("hall", "painting") == listed()[:1]
    assert listed("--due-by", "2027-03-01") == listed()[:1]
    first = loom_json("todo")["tasks"][0]
    assert (first["path"], first["line"], first["status"], first["due"]) == ("Home.md", 1, "/", "2027-03-01")


@pytest.mark.parametrize(
    ("settings", "before", "after"),
    [
        (None, "- [ ] Pay", "- [x] Pay"),
        ({}, "> 1. [ ] Pay ^id", f"> 1. [x] Pay ✅ {TODAY} ^id"),
        ({"setDoneDate": False}, "- [ ] Pay 📅 2027-01-31", "- [x] Pay 📅 2027-01-31"),
        ({"globalFilter": "#task"}, "- [ ] Pay", "- [x] Pay"),
        (None, "- [ ] Pay [due:: 2027-01-31]", f"- [x] Pay [due:: 2027-01-31] [completion:: {TODAY}]"),
        (
            None,
            "- [ ] Pay 🔁 every month ⏳ 2027-01-29 📅 2027-01-31 ^id",
            "- [ ] Pay 🔁 every month ⏳ 2027-02-26 📅 2027-02-28\n"
            f"- [x] Pay 🔁 every month ⏳ 2027-01-29 📅 2027-01-31 ✅ {TODAY} ^id",
        ),
        (
            {"recurrenceOnNextLine": True, "setDoneDate": False},
            "- [ ] Pay [repeat:: every 3 days when done] [due:: [[2020-01-01]]]",
            "- [x] Pay [repeat:: every 3 days when done] [due:: [[2020-01-01]]]\n"
            f"- [ ] Pay [repeat:: every 3 days when done] [due:: [[{TODAY + timedelta(3)}]]]",
        ),
    ],
)
def test_a_tick_is_written_as_the_vaults_plugin_would(box, settings, before, after):
    if settings is not None:
        box.write(TASKS_PLUGIN, json.dumps({"taskFormat": "tasksPluginEmoji", **settings}))
    box.write("Bills.md", f"Bills\n\n{before}\n\nEnd")

    loom("todo", "--done", "pay")

    assert box.read("Bills.md") == f"Bills\n\n{after}\n\nEnd"
    loom("undo")
    assert box.read("Bills.md") == f"Bills\n\n{before}\n\nEnd"


@pytest.mark.parametrize(
    ("rule", "following"),
    [
        ("every day", "2027-01-09"),
        ("weekly", "2027-01-15"),
        ("every weekday", "2027-01-11"),
        ("every Sunday", "2027-01-10"),
        ("every 2 weeks on Monday, Friday", "2027-01-18"),
        ("every month on the 1st and 15th", "2027-01-15"),
        ("every month on the last", "2027-01-31"),
        ("every month on the 2nd last Friday", "2027-01-22"),
        ("every 6 months on the 2nd Wednesday", "2027-01-13"),
        ("every February on the last", "2027-02-28"),
        ("every year", "2028-01-08"),
        ("every February on the 31st", None),
        ("every full moon", None),
        ("every", None),
    ],
)
def test_a_rule_gives_its_next_day(rule, following):
    assert next_day(rule, date(2027, 1, 8)) == (following and date.fromisoformat(following))


def test_a_rule_that_cannot_be_read_is_told_of(box):
    box.write("A.md", "- [ ] Howl 🔁 every full moon\n")

    assert "no next one" in loom("todo", "--done", "howl").out and box.read("A.md").count("\n") == 1


def test_a_new_task_and_a_new_day_take_the_vaults_style(box):
    box.write("Film.md", "## Tasks\n- [ ] Mix [due:: 2027-03-01]\n- [ ] Rest\n\n## Notes\nText\n")

    made = loom_json("todo", "--add", "Call Ann", "--due", "2027-03-05", "--to", "Film")
    loom("todo", "--move", made["tasks"][0]["id"], "--due", "2027-03-06")
    loom("todo", "--move", "rest", "--due", "2027-03-07")

    assert box.read("Film.md") == (
        "## Tasks\n- [ ] Mix [due:: 2027-03-01]\n- [ ] Rest [due:: 2027-03-07]\n- [ ] Call Ann [due:: 2027-03-06]\n"
        "\n## Notes\nText\n"
    )


def test_an_unclear_task_gets_a_question_and_an_id_outlasts_other_edits(box):
    box.write("A.md", "- [ ] Call Ann\n- [ ] Call Bob\n- [ ] Call Bob\n- [x] Feed the cat\n")
    choices = loom_json("todo", "--done", "call", status=2)["choices"]
    box.write("A.md", f"Above\n{box.read('A.md')}")

    loom("todo", "--done", choices[2]["value"])

    assert box.read("A.md") == "Above\n- [ ] Call Ann\n- [ ] Call Bob\n- [x] Call Bob\n- [x] Feed the cat\n"
    assert "closed already" in loom("todo", "--done", "cat", status=1).err


def test_a_hosts_task_is_marked_outside_its_line_and_its_tick_waits_for_a_yes(box):
    box.write("A.md", "- [ ] Mix\n"), box.write("Private/B.md", "- [ ] Buy a ring\n")

    tool("todo_add", text="Master", to="A", due="2027-03-05")
    proposal = tool("todo_done", task="mix")["proposal"]

    assert box.read("A.md") == "- [ ] Mix\n\n> [!loom] Added by Loom\n> - [ ] Master 📅 2027-03-05\n"
    assert "ring" not in json.dumps([tool("todo"), tool("todo_done", 1, task="buy")]) and "Buy a ring" in listed()
    loom("approve", proposal)
    assert box.read("A.md").startswith("- [x] Mix\n")


def test_a_task_that_names_a_private_note_is_ticked_from_a_chat_with_the_name_withheld(box, phone):
    box.write("A.md", "- [ ] Wrap [[Ring]] today\n"), box.write("Private/Ring.md", "Gold\n")

    assert "Ring" not in phone.send("/todo") + phone.send("/done wrap")
    assert box.read("A.md") == "- [x] Wrap [[Ring]] today\n"


def test_cards_are_listed_with_the_checkboxes_and_their_tick_can_be_undone(box, monkeypatch):
    monkeypatch.setenv("LOOM_KANBAN", "1")
    box.write("A.md", "- [ ] Mix 📅 2027-03-09\n")
    loom("kanban", "add", "Renew the passport", "--due", "2027-03-10")

    loom("todo", "--move", "passport", "--due", "2027-03-01")
    assert listed() == ["Renew the passport", "Mix 📅 2027-03-09"]
    loom("todo", "--done", "passport")
    assert len(loom_json("kanban", "list", "done")["tasks"]) == 1
    loom("undo")
    assert len(listed()) == 2


def test_the_day_plan_has_what_is_due_and_its_own_boxes_are_no_tasks(box, monkeypatch):
    monkeypatch.setenv("LOOM_DAYPLAN", "1")
    day = TODAY + timedelta(1)
    box.write("A.md", f"- [ ] Mix 📅 {day}\n- [ ] Master 📅 {day + timedelta(9)}\n")

    plan = box.read(loom_json("dayplan", "--date", day)["path"])

    assert "[[A|Mix]]" in plan and "Master" not in plan and len(listed()) == 2


def test_a_pasted_task_with_no_break_spaces_is_ticked_and_keeps_them(box):
    pasted = "-\xa0[ ]" + " Water the ferns 🔁 every week 📅 2027-03-01".replace(" ", "\xa0")
    box.write("Ferns.md", f"{pasted}\n")

    loom("todo", "--done", "ferns")

    following, done = box.read("Ferns.md").splitlines()
    assert following == pasted.replace("03-01", "03-08") and done.startswith(pasted.replace("[ ]", "[x]"))


@pytest.mark.parametrize("written", ["2027/09/30", "2027.09.30", "2027-9-30"])
def test_a_day_with_other_marks_is_due_and_is_moved_where_it_stands(box, written):
    box.write("Bills.md", f"- [ ] Pay 📅 {written} ^id\n")
    assert loom_json("todo")["tasks"][0]["due"] == "2027-09-30"
    loom("todo", "--move", "pay", "--due", "2099-10-02")
    assert box.read("Bills.md") == "- [ ] Pay 📅 2099-10-02 ^id\n"


def test_tasks_need_no_tables_of_the_notes_that_have_none(box):
    box.write("Essay.md", "Prose alone.\n")
    box.write("Odd.md", "> 1.\xa0[/] Sand the door\n\n-\t[ \ufe0f] Oil it\n")
    loom("todo", "--add", "Paint it", "--due", "tomorrow")
    assert listed() == ["Paint it 📅 " + str(TODAY + timedelta(days=1)), "Sand the door", "Oil it"]
    assert not list(box.vault().cache_folder.glob("tables-*"))
    box.write("Odd.md", "No more boxes.\n")
    box.write("Essay.md", "- [ ] Finish it\n")
    assert listed()[1:] == ["Finish it"]
    assert loom_json("query", "SELECT count(*) FROM tasks")["rows"] == [[2]]
