import json
from contextlib import closing
from datetime import date
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loom.agent.session import Session
from loom.agent.tool import find_tool
from loom.core.caller import Caller
from loom.features.dayplan.budgets import budgets_in
from loom.features.dayplan.ops import check
from loom.features.dayplan.planner import lay_out, plan_day
from loom.features.dayplan.summary import summarise
from loom.features.kanban.board import Board
from loom.vault.note import Note
from loom.work.day_sources import Wish
from tests.support.cards import file_card
from tests.support.clock import Clock
from tests.support.command_line import loom
from tests.support.site import Site

DAY, PLAN = date(2027, 3, 3), "life/plans/2027-03-03.md"  # a Wednesday
MINUTE = st.integers(0, 1440)


@pytest.fixture
def clock(box, monkeypatch):
    for name in ("DAYPLAN", "KANBAN"):
        monkeypatch.setenv(f"LOOM_{name}", "1")
    return Clock(box, "2027-03-03 07:00")


def planned(clock, at=""):
    clock.now = Clock(clock.box, f"{DAY} {at}").now if at else clock.now
    return summarise(clock.vault, Caller.model(), plan_day(clock.vault, DAY)).as_json()


def blocks(clock, at=""):
    return [f"{each['start']}-{each['end']} {each['title']}" for each in planned(clock, at)["blocks"]]


def add(clock, *titles, **options):
    return [Board(clock.vault, Caller.terminal()).add(title, **options) for title in titles]


def with_calendar(box, monkeypatch, *events):
    body = "".join(
        f"BEGIN:VEVENT\nUID:{title}\nSUMMARY:{title}\nDTSTART:2027{start}00Z\nDTEND:2027{end}00Z\nEND:VEVENT\n"
        for title, start, end in events
    )
    monkeypatch.setenv("LOOM_CALENDAR", "1")
    monkeypatch.setenv("LOOM_CALENDAR_ICS", str(box.write("../my.ics", f"BEGIN:VCALENDAR\n{body}END:VCALENDAR\n")))


@given(
    st.lists(st.tuples(st.integers(1, 300), st.none() | MINUTE, MINUTE), max_size=12),
    st.lists(st.tuples(MINUTE, MINUTE), max_size=5),
    st.tuples(MINUTE, MINUTE).map(sorted),
    MINUTE,
)
def test_blocks_never_overlap_and_none_is_left_out_that_had_room(wanted, busy, hours, now):
    wishes = [Wish(str(number), "", *each) for number, each in enumerate(wanted)]
    placed = lay_out(wishes, busy, hours, now)
    minutes, taken = [set(range(*span)) for span in placed.values()], {m for span in busy for m in range(*span)}
    assert all(one.isdisjoint(other) for one, other in combinations([*minutes, taken], 2))
    taken = taken.union(*minutes)
    for wish in wishes:
        first = max(hours[0], now, wish.not_before)
        if span := placed.get(wish.key):
            assert span[1] - span[0] == wish.minutes and span[0] >= now
            assert first <= span[0] and span[1] <= hours[1] if wish.at is None else span[0] == wish.at
        elif wish.at is None:
            starts = range(first + -first % 5, hours[1] - wish.minutes + 1, 5)
            assert not any(taken.isdisjoint(range(start, start + wish.minutes)) for start in starts)


def test_it_is_off_until_switched_on(box):
    assert "LOOM_DAYPLAN=1" in loom("dayplan", status=1).err and "day_plan" not in loom("tool").out
    Clock(box, "2027-03-03 08:00").tick()
    assert not box.notes_in("life")


def test_it_plans_around_the_calendar_and_says_what_is_missing(box, clock, monkeypatch):
    with_calendar(box, monkeypatch, ("Night train", "0302T2200", "0303T0830"), ("Lunch", "0303T1200", "0303T1300"))
    monkeypatch.setenv("LOOM_FITNESS", "1")
    monkeypatch.setenv("LOOM_LOOP", "1")
    file_card(box)
    add(clock, "Report", minutes="4h")
    add(clock, "Shed", minutes="9h")
    assert blocks(clock) == [
        "00:00-08:30 Night train",
        "08:40-08:50 Decide on 1 open card (`loom loop inbox`)",
        "12:00-13:00 Lunch",
        "13:10-17:10 Report",
    ]
    assert [each["title"] for each in planned(clock)["did_not_fit"]] == ["Shed (needs 9 h)"]
    assert all(words in box.read(PLAN) for words in ("Switched off: study", "Missing: training", "Missing: budgets"))
    before = box.snapshot()
    assert planned(clock)["change"] is None and box.snapshot() == before


def test_a_failing_source_costs_only_itself(box, clock, monkeypatch):
    with_calendar(box, monkeypatch)
    box.write("../my.ics", "<html>")
    add(clock, "Report")
    assert blocks(clock) == ["08:00-08:30 Report"] and "Failing: calendar" in box.read(PLAN)


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_rerun_keeps_what_the_owner_did_and_plans_only_the_rest(box, clock, saved):
    add(clock, "A", "B", "C", "D", "E")
    planned(clock)
    text = box.read(PLAN).replace("[ ] 08:00", "[x] 08:00").replace("08:30–09:00", "13:00–13:30")
    lines = [line + "\n    - my aside" * ("|D]]" in line) for line in text.split("\n") if "|C]]" not in line]
    text = "\n".join(lines).replace("## Sources", "- [ ] 1:30-2pm Walk\n\nA thought.\n\n## Sources")
    box.write(PLAN, saved(text))
    assert blocks(clock, "12:58") == [
        "08:00-08:30 A",
        "09:30-10:00 D",
        "13:00-13:30 B",
        "13:30-14:00 Walk",
        "14:00-14:30 E",
    ]
    gone = set(saved(text).splitlines(True)) - set(box.read(PLAN).splitlines(True))
    assert [line[:17] for line in sorted(gone)] == ["%%Loom's own line", "- [ ] 10:00–10:30"]


def test_a_line_moved_under_another_heading_stays_and_so_does_a_note_of_the_owners(box, clock):
    box.write(PLAN, "My own day.\n- [ ] 8:00-9:00 Swim")
    add(clock, "A")
    assert blocks(clock) == ["08:00-09:00 Swim", "09:10-09:40 A"]
    line = next(line for line in box.read(PLAN).splitlines(True) if "|A]]" in line)
    box.write(PLAN, text := box.read(PLAN).replace(line, "") + f"\n## Maybe\n{line}")
    planned(clock, "15:00")
    assert box.read(PLAN) == text and text.startswith("My own day.\n- [ ] 8:00-9:00 Swim\n")


def test_what_was_ticked_this_week_counts_against_a_budget(box, clock):
    box.write("life/Budgets.md", "- Piano: 6h\n- Spanish: 1h\n")
    box.write("life/plans/2027-02-28.md", "- [x] 09:00–15:00 Piano\n")
    box.write("life/plans/2027-03-01.md", "- [x] 09:00–10:00 piano\n- [ ] 11:00–12:00 Piano\n- [x] Spanish, 1h\n")
    assert blocks(clock) == ["08:00-09:00 Piano (5 h of 6 h left this week)"]
    clock.edit(PLAN, "[ ]", "[x]")
    assert len(blocks(clock, "10:00")) == 1


def test_budgets_are_read_as_people_write_them():
    text = "# 2027 goals\nProse.\n- **Piano**: 2.5 hours a week\n* [[x/Spanish]] 90m\n- Lots\n"
    text += "\n| What | h |\n|-|-|\n| Gym | 3 |"
    assert budgets_in(Note.from_text("", text)) == ([("Piano", 150), ("Spanish", 90), ("Gym", 180)], [5])


def test_nothing_private_reaches_a_tool(box, clock):
    box.write("ops/tasks/todo/Ring.md", "---\nloom: private\n---\n")
    _, later = add(clock, "Report", "Clinic")
    planned(clock)
    clock.edit(PLAN, "[ ] 08:00", "[x] 08:00")
    clock.edit(later.path, "---\n", "---\nloom: private\n")
    found = loom("tool", "search", '{"query": "Report Clinic"}').out
    assert "Report" in found and "Clinic" not in found
    shown = json.dumps(find_tool(clock.vault.settings, "day_plan").call(Session(clock.vault, "test"), {}))
    assert "Report" in shown and "Clinic" not in shown and "Ring" not in box.read(PLAN)
    clock.edit(PLAN, "---\n", "---\nloom: private\n")
    assert "Report" not in json.dumps(
        find_tool(clock.vault.settings, "day_plan").call(Session(clock.vault, "test"), {})
    )


def test_each_morning_once(box, clock):
    add(clock, "Report")
    clock.tick()
    assert not box.notes_in("life")
    clock.tick(hours=1)
    clock.tick(hours=1)
    (message,) = clock.sent()
    assert "08:00–08:30 Report" in message and box.notes_in("life") == [PLAN]


def test_the_doctor_fetches_no_calendar_and_the_plan_names_the_command_that_helps(box, clock, monkeypatch):
    with closing(Site()) as site:
        for name, value in {"CALENDAR": "1", "FITNESS": "1", "CALENDAR_ICS": f"{site.url}/term.ics"}.items():
            monkeypatch.setenv(f"LOOM_{name}", value)
        vault = Clock(box, f"{DAY} 07:00").vault
        assert any("not been read yet" in str(each) for each in check(vault)) and not site.requests
        assert "“loom fitness plan” writes one" in plan_day(vault, DAY).note.text and site.requests == ["/term.ics"]


def test_an_unused_budget_gives_its_length_once(box, clock):
    box.write("life/Budgets.md", "- Piano: 5h")
    assert blocks(clock) == ["08:00-09:00 Piano (5 h left this week)"]
