"""Training load from rows that are typed by hand, and the overview."""

import re
from datetime import date, timedelta
from xml.etree import ElementTree

import pytest

from loom.features.fitness import log
from loom.features.fitness.history import whole_history
from loom.features.fitness.training_load import Athlete
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json

LOG, OVERVIEW = "life/fitness/log/Mine.md", "life/fitness/Fitness overview.md"


@pytest.fixture(autouse=True)
def switched_on(box, monkeypatch):
    monkeypatch.setenv("LOOM_FITNESS", "1")


def ago(days):
    return date.today() - timedelta(days=days)


def write_days(box, days):
    box.write(LOG, "| Date | TSS |\n|---|---|\n" + "".join(f"| {ago(back)} | 100 |\n" for back in days))


def test_the_reference_values():
    athlete = Athlete(250, 50, 170, 190)
    assert athlete.trimp(45, 150) == pytest.approx(81.07, abs=0.005)
    assert athlete.stress({"minutes": 45, "hr": 150}) == (pytest.approx(47.51, abs=0.005), "heart rate")
    assert athlete.stress({"minutes": 60, "watts": 250, "sport": "VirtualRide"}) == (100, "power")


def test_seven_days_of_100_give_the_reference_load_and_a_warning(box):
    write_days(box, range(8))  # today's counts from tomorrow
    status = loom_json("fitness")
    assert [status[key] for key in ("ctl", "atl", "tsb")] == [15.52, 66.01, -50.49]
    assert "7 of the 90 days" in status["warnings"][0]


def test_rest_days_count_as_zero(box):
    write_days(box, [90])
    status = loom_json("fitness")
    assert status["ctl"] == round(100 / 42 * (41 / 42) ** 89, 2) and not status["warnings"]
    assert str(ago(90)) in status["missing"][1]


def test_rows_count_as_people_type_them_and_the_rest_is_named(box):
    rows = ["1.3.2026 | 30 min | 7,5", "2026/3/2 | 30 | -", "3/4/2026 | 30 | 1", "2026-03-05 | 1:30 | 1,200"]
    table = "date | MINUTES | km\n:-- | --: | -\n" + "\n".join(rows)
    box.write(LOG, f"{table}\n\n| 2026-03-06 | 60 | nan |\n\nText\n\n| 2026-03-07 | 5 |\n\n```\n{table}\n```\n")
    found = loom_json("fitness", "query", "--from", "2026-03-01", "--to", "2026-03-31")
    assert [found["totals"][key] for key in ("activities", "minutes", "km", "tss")] == [4, 120, 7.5, 100]
    assert [int(re.search(r"line (\d+)", each)[1]) for each in found["problems"]] == [5, 6, 6, 8, 12]


def test_week_and_query_add_up(box):
    rows = [
        "2026-03-01 | Run | Park",
        "2026-03-02 | Run | Café loop",
        "2026-03-08 | Ride | Café",
        "2026-04-01 | Run | ",
    ]
    box.write(LOG, "| Date | Sport | Name | TSS |\n|-|-|-|-|\n" + "".join(f"| {row} | 10 |\n" for row in rows))
    week = loom_json("fitness", "week", "2026-03-04")
    assert (week["from"], week["to"], week["totals"]["tss"]) == ("2026-03-02", "2026-03-08", 20)
    months = loom_json("fitness", "query", "RUN", "--by", "month")["periods"]
    assert [(each["period"], each["tss"]) for each in months] == [("2026-03", 20), ("2026-04", 10)]
    assert "1 activity" in loom("fitness", "query", "café", "run").out
    assert "Swap" in loom("fitness", "query", "--from", "2026-03-02", "--to", "2026-03-01", status=2).err
    assert "from 1970 to 2200" in loom("fitness", "week", "0001-01-01", status=2).err


def test_heart_rates_out_of_order_are_not_used(box, monkeypatch):
    box.write(LOG, f"| Date | Minutes | HR |\n|-|-|-|\n| {ago(0)} | 60 | 150 |\n")
    assert "Set LOOM_FITNESS_HR_REST" in loom("fitness").out
    for name, value in {"REST": "50", "THRESHOLD": "190", "MAX": "170"}.items():
        monkeypatch.setenv(f"LOOM_FITNESS_HR_{name}", value)
    assert "must rise in that order" in loom("fitness").out


def test_the_overview_draws_every_day_and_keeps_the_owners_words(box):
    write_days(box, range(1, 8))
    assert loom_json("fitness", "overview")["changed"]
    svg = ElementTree.fromstring(re.search("<svg.*</svg>", box.read(OVERVIEW))[0])
    assert [len(line.get("points").split()) for line in svg.findall("polyline")[:3]] == [8, 8, 8]
    assert {"Fitness (CTL) 16", "Fatigue (ATL) 66", "Form (TSB) -50"} <= set(svg.itertext())
    assert {text.get("fill") for text in svg.findall("text")} == {"currentColor"}
    assert not loom_json("fitness", "overview")["changed"]
    box.write(OVERVIEW, box.read(OVERVIEW).replace("## Trend", "Race in May.\n## Trend").replace(": page", ": private"))
    write_days(box, range(1, 9))
    assert loom_json("fitness", "overview")["changed"]
    assert "Race in May." in box.read(OVERVIEW) and "loom: private" in box.read(OVERVIEW)


def test_with_no_data_or_switched_off_it_says_what_to_do(box, monkeypatch):
    assert "loom connect strava" in loom("fitness").out + loom("fitness", "sync", status=1).err
    assert "no activity" in loom("fitness", "week").out and not box.snapshot()
    monkeypatch.delenv("LOOM_FITNESS")
    assert "LOOM_FITNESS=1" in loom("fitness", "plan", status=1).err
    assert "switched off" in loom("tool", "fitness_status", status=2).err


def test_the_cache_never_changes_an_answer(box):
    write_days(box, range(1, 8))
    fresh = loom_json("fitness")
    assert loom_json("fitness") == fresh
    (box.vault().cache_folder / "fitness.json").write_text('{"key"')
    assert loom_json("fitness") == fresh
    box.write(LOG, box.read(LOG).replace("100", "200"))
    assert loom_json("fitness")["ctl"] == 31.04


def test_only_a_changed_note_is_read_again_also_on_a_new_day(box, monkeypatch):
    write_days(box, range(1, 8))
    box.write(other := "life/fitness/log/Other.md", box.read(LOG))
    clock, read, log_of = Clock(box, f"{date.today()} 07:00"), [], log.log_of
    first = whole_history(clock.vault)
    monkeypatch.setattr(log, "log_of", lambda note: read.append(note.path) or log_of(note))
    clock.now += timedelta(days=200)
    later = whole_history(clock.vault)
    assert (later.activities, len(first.sources), later.sources, read) == (first.activities, 2, [], [])
    box.write(other, box.read(other).replace("100", "200"))
    assert sum(each["tss"] for each in whole_history(clock.vault).activities) == 2100 and read == [other]
    (clock.vault.root / other).unlink()
    assert len(whole_history(clock.vault).activities) == 7
