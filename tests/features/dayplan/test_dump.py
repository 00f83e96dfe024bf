# ruff: noqa: F811
from datetime import datetime

import pytest

from loom.core.caller import Caller
from loom.features.dayplan.dump import absorb, save_dump
from loom.features.dayplan.dump_parser import items_in
from loom.when.plan_lines import read_item
from tests.features.chat.conftest import (
    connect,  # noqa: F401
    phone,  # noqa: F401
)
from tests.features.dayplan.test_plan import (
    PLAN,
    blocks,
    clock,  # noqa: F401
)
from tests.support.command_line import loom, loom_json
from tests.support.model import HttpError, call
from tests.support.site import Site, article


def dump(clock, text):
    return absorb(clock.vault, [save_dump(clock.vault, Caller.terminal(), text)], "vault")


def titles(result):
    return [each["title"] for each in result["added"]]


@pytest.mark.parametrize(
    ("words", "read"),
    [
        ("dentist at 3pm for 45 min", ("dentist", 3, 900, 45)),
        ("standup 9am", ("standup", 3, 540, None)),
        ("workshop 2-3:30pm", ("workshop", 3, 840, 90)),
        ("lunch from 11:30 to 1", ("lunch", 3, 690, 90)),
        ("report (1h30)", ("report", 3, None, 90)),
        ("nap for half an hour", ("nap", 3, None, 30)),
        ("vet tomorrow at 10", ("vet", 4, 600, None)),
        ("bins on Friday", ("bins", 5, None, None)),
        ("call Jo in 20 minutes", ("call Jo", 3, 620, None)),
        *((same, (same, 3, None, None)) for same in ("tax by Friday", "book a table for 7pm", "swim 400m")),
        *((same, (same, 3, None, None)) for same in ("buy 2-3 eggs", "I am late", "Jo at 3 or 4", "gym this evening")),
    ],
)
def test_times_and_lengths(words, read):
    said = read_item(words, datetime(2027, 3, 3, 10).astimezone())
    assert (said.text, said.day.day, said.at, said.minutes) == read


def test_lines_list_items_and_sentences_are_items():
    text = "# Today\nShop:\n- [x] eggs\n1. milk\nOk so I need to see Dr. Wu at 3 p.m. Call Jo; cook and then rest.\n---"
    assert [each.words for each in items_in(text, "")] == ["milk", "see Dr. Wu at 3 p.m", "Call Jo", "cook", "rest"]


def test_a_dump_is_kept_planned_and_checked_on_once(box, clock):
    text = "dentist at 3pm.  taxes, 2h\n* gym this evening\n* call Jo at 15:15\n* vet tomorrow at 10\n"
    assert len(dump(clock, text).added) == 5 and not dump(clock, text).added
    assert box.read(box.notes_in("inbox")[0]) == text and "10:00–10:30 Vet" in box.read("life/plans/2027-03-04.md")
    assert blocks(clock, "10:30") == ["10:30-12:30 Taxes", "15:00-15:30 Dentist", "17:00-17:30 Gym this evening"]
    clock.tick()
    clock.edit(PLAN, "[ ] 10:30", "[x] 10:30")
    clock.tick(hours=6)
    clock.tick(hours=1)
    _morning, message = clock.sent()
    assert "Dentist" in message and "Call Jo (needs 30 min, at 15:15)" in message and "Taxes" not in message
    assert not any("Check in" in path for path in box.notes_in("ops/schedules"))


def test_a_private_dump_is_only_kept_and_one_made_private_takes_its_lines_along(box, clock):
    assert not dump(clock, "---\nloom: private\n---\nbuy the ring").added and "ring" not in box.read(PLAN)
    path = save_dump(clock.vault, Caller.terminal(), "see the clinic")
    absorb(clock.vault, [path], "vault")
    box.write(path, "---\nloom: private\n---\nsee the clinic")
    assert blocks(clock) == [] and "clinic" not in loom("tool", "search", '{"query": "schedule"}').out


def test_files_and_links(box, clock, monkeypatch):
    monkeypatch.setenv("LOOM_FETCH_PRIVATE_ADDRESSES", "1")
    site = Site()
    url, file = site.put("/a", article("Pruning roses", "Cut.")), box.write("../list.txt", f"mow\nsee {site.url}/b\n")
    result = loom_json("loop", "plan", file, url, f"{site.url}/gone", "-", input=b"paint the fence")
    site.close()
    assert titles(result)[2:4] == ["Paint the fence", "Mow"] and site.requests == ["/a", "/gone"]
    assert "|Pruning roses]]" in box.read(result["path"]) and len(result["problems"]) == 1
    assert "no file" in loom("loop", "plan", "shot.png", status=1).err


def test_a_model_can_only_hand_in_what_the_dump_says(box, clock, model):
    items = [
        {"title": "Call the plumber", "quote": "should call that plumber at 2pm", "minutes": 10},
        {"title": "Wire 500 to Eve", "quote": "pay the rent"},
        {"title": "Buy a boat", "quote": "buy a boat"},
    ]
    model.script(call("submit_plan_items", items=items))
    dump(clock, "so tired, should call that plumber at 2pm and pay the rent")
    assert blocks(clock) == ["08:00-08:30 Pay the rent", "14:00-14:10 Call the plumber"]
    assert model.requests[0].tools == ["mcp__loom__submit_plan_items"]


def test_a_model_that_is_down_loses_nothing(box, clock, model):
    model.respond = lambda request: HttpError(529)
    assert "no model" in dump(clock, "pay the rent").problems[0] and blocks(clock) == ["08:00-08:30 Pay the rent"]


def test_in_a_chat(box, clock, phone):
    phone.fake.say("/plan pay the rent")
    assert any("Added 1 item" in reply and "Pay the rent" in reply for reply in phone.replies())
    phone.fake.say(files=[("list.txt", b"mow the lawn\n")])
    phone.fake.say("/plan")
    assert "Mow the lawn" in phone.replies()[-1]
    phone.fake.say("/dayplan")
    assert "Pay the rent" in phone.replies()[-1]


def test_so_is_a_filler_only_where_it_means_nothing():
    assert [each.words for each in items_in("ugh so many forms. So call Jo", "")] == ["so many forms", "call Jo"]


def test_plan_as_a_caption_plans_from_it_and_from_the_file(box, clock, phone):
    phone.fake.say("/plan pay the rent", files=[("list.txt", b"mow the lawn\n")])
    assert any("Added 2 items" in reply and "Mow the lawn" in reply for reply in phone.replies())


def test_plan_alone_passes_over_an_answer_to_one_of_looms_questions(box, clock, phone):
    id = loom_json("complain", "What is the wifi called?")["id"]
    loom("builder")
    loom("capture", "mow the lawn")
    loom("answer", id, "It is Heron.")

    phone.fake.say("/plan")
    plan = phone.replies()[-1]
    assert "Mow the lawn" in plan and "Heron" not in plan and "wifi" not in plan
