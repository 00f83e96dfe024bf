"""Oura and Strava into monthly notes, which the owner edits too."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loom.features.fitness import log
from loom.net import token_store
from loom.vault.links import find_links
from loom.vault.note import Note
from loom.vault.tables import line_of
from tests.support.chat.fake import Reply
from tests.support.command_line import loom, loom_json
from tests.support.fitness import gym as gym
from tests.support.fitness import live
from tests.support.platforms.oauth import CLIENT_SECRET, browse


def sync(*arguments, status=0):
    return loom_json("fitness", "sync", *arguments, status=status)


def logged(*keys):
    found = loom_json("fitness", "query", "--by", "year")["activities"]
    return [tuple(each[key] for key in keys) for each in found]


def reflowed(text):
    """As a table editor pads it."""

    def pad(line):
        cells = re.split(r"(?<!\\)\|", line[0])[1:-1]
        return "|" + "|".join(f" {cell.strip():{'-' if '--' in cell else ' '}>28} " for cell in cells) + "|"

    return re.sub(r"(?m)^\|.*\|$", pad, text)


def test_every_page_arrives_and_a_sync_with_no_news_changes_no_byte(gym):
    live(gym.oura, gym.strava, gym.today, 100)
    assert sync()["added"] == 101 + len(gym.strava.activities) > 161
    before = gym.box.snapshot()
    assert "Nothing new" in loom("fitness", "sync").out
    assert gym.box.snapshot() == before
    loom("undo")
    assert not gym.box.notes_in("life/fitness/log")


def test_a_night_is_the_long_sleep_and_its_measurements_not_the_ratings(gym):
    gym.oura.night(gym.today, readiness=None, hours=7.5, hrv=61)
    for kind in ("sleep", "late_nap", "rest", "deleted"):
        gym.oura.sleep(gym.today, kind, 9, 20)
    sync("--since", gym.today)
    night = loom_json("fitness", "status")["night"]
    assert [night[key] for key in ("readiness", "sleep_hours", "hrv", "lowest_hr")] == [None, 7.5, 61, 48]


def test_each_activity_gets_the_best_method_on_its_own_wall_clock_day(gym):
    day, power = gym.ago(2), {"weighted_average_watts": 250, "device_watts": True}
    gym.strava.activity(day, "a", "Ride", 60, at="00:10", zone=13, average_heartrate=120, **power)
    gym.strava.activity(day, "b", "Ride", 45, average_watts=400, device_watts=False, average_heartrate=150)
    gym.strava.activity(day, "c", "Run", 45, suffer_score=33, **power)
    gym.strava.activity(day, "d", "Swim", 30, at="23:50", zone=-10, average_heartrate=None, distance=None)
    sync("--since", day)
    assert logged("tss", "method") == [(100, "power"), (47.5, "heart rate"), (33, "effort"), (25, "duration")]
    assert set(logged("date")) == {(str(day),)} and "| 47.5 | heart rate |" in gym.box.read(gym.month(day))


def test_a_new_ftp_keeps_the_past_but_a_first_one_improves_it(gym, monkeypatch):
    monkeypatch.delenv("LOOM_FITNESS_FTP")
    gym.strava.activity(gym.today, "a", "Ride", 60, weighted_average_watts=200, device_watts=True)
    assert "LOOM_FITNESS_FTP" in loom("fitness", "sync").out and logged("method") == [("duration",)]
    for ftp, flags, tss in (("200", (), 100), ("400", (), 100), ("400", ("--rescore",), 25)):
        monkeypatch.setenv("LOOM_FITNESS_FTP", ftp)
        sync(*flags)
        assert logged("tss", "method") == [(tss, "power")] and f"| {tss}.0" in gym.box.read(gym.month())


@pytest.mark.parametrize("saved", [str, reflowed, lambda text: "\ufeff" + reflowed(text).replace("\n", "\r\n")])
def test_what_the_owner_adds_corrects_or_deletes_counts_and_survives(gym, saved):
    long = gym.strava.activity(gym.today, "Forgot to stop", minutes=600, average_heartrate=150)
    gym.strava.activity(gym.today, "Doubled", minutes=31)
    gym.strava.activity(gym.today, "Scored", minutes=12)
    gym.oura.night(gym.today, readiness=85)
    sync()
    path, by_hand = gym.month(), f"| {gym.today} | Climb | With Ann | 90 |  |  |  |  | 70 |  |  |"
    gym.edit(path, "| 600 |", "| 45 |")
    gym.edit(path, "| 10.0 |", "| 15 |")
    gym.edit(path, "| 85 |", "| 40 |")
    gym.edit(path, re.search(r".*Doubled.*", gym.box.read(path))[0], by_hand)
    gym.box.write(path, saved(gym.box.read(path) + "\nMy knee was fine.\n"))
    expected = [(47.5, "heart rate"), (70, "by hand"), (15, "by hand")]
    assert logged("tss", "method") == expected

    kept = [line for line in gym.box.read(path).splitlines(True) if "Forgot" not in line and "%%" not in line]
    long["name"] = "Renamed"
    gym.strava.activity(gym.today, "Evening", minutes=60, at="19:00")
    gym.oura.data["daily_readiness"][0]["score"] = 86
    assert sync()["added"] == 1
    assert logged("tss", "method") == [*expected, (50, "duration")] and logged("name")[0] == ("Renamed",)
    assert loom_json("fitness", "status")["night"]["readiness"] == 40
    assert set(kept) <= set(gym.box.read(path).splitlines(True))
    before = gym.box.snapshot()
    assert not sync()["paths"] and gym.box.snapshot() == before


def test_late_uploads_and_deletions_are_followed_unless_the_row_was_corrected(gym):
    gone, corrected = (gym.strava.activity(gym.ago(3), name, minutes=41 + len(name)) for name in ("a", "bb"))
    gym.strava.activity(gym.today, "today")
    sync()
    gym.edit(gym.month(gym.ago(3)), "| 43 |", "| 50 |")
    gym.strava.activities.remove(gone)
    gym.strava.activities.remove(corrected)
    gym.strava.activity(gym.ago(10), "late")
    assert sync()["removed"] == 1 and logged("name") == [("late",), ("bb",), ("today",)]


def test_a_name_stays_text(gym):
    name = "Hills | [[Boiler]] #tag <b>x</b> %% `a` $5$ \\"
    gym.strava.activity(gym.today, f"{name}\n")
    sync()
    assert logged("name", "minutes") == [(name, 45)] and not list(find_links(gym.box.read(gym.month())))
    assert not sync()["paths"]


@given(st.text())
def test_any_name_is_read_back_as_it_was_written(name):
    shape = log.ACTIVITIES
    cells = {"date": "2026-01-01", "name": log.cell_for(shape.columns["name"], name), "minutes": "5"}
    text = "\n".join([*log.head_of(shape), line_of(list(shape.columns), cells)])
    (table,), _ = log.tables_in(Note.from_text("a.md", text))
    assert {key: cell for key, cell in table.rows[0].cells.items() if cell or key == "name"} == cells


INACTIVE = {"errors": [{"resource": "Application", "field": "Status", "code": "Inactive"}]}


@pytest.mark.parametrize(
    ("name", "reply", "advice"),
    [
        ("strava", Reply(403, INACTIVE), "paid subscription"),
        ("strava", Reply(429, {}), "quarter hour"),
        ("strava", Reply(200, {"not": "a list"}), "LOOM_STRAVA_URL"),
        ("strava", Reply(503, b"<html>"), "down"),
        ("oura", Reply(403, {}), "membership"),
        ("oura", Reply(429, {}, {"Retry-After": "9"}), "slow down"),
        ("oura", Reply(200, b"<html>"), "LOOM_OURA_URL"),
        ("oura", Reply(401, {}), "loom connect oura"),
    ],
)
def test_one_service_failing_names_the_fix_and_does_not_stop_the_other(gym, name, reply, advice):
    gym.oura.night(gym.today)
    gym.strava.activity(gym.today)
    getattr(gym, name).refusal = reply
    result = sync(status=1)
    assert result["added"] == 1 and advice in result["problems"][0]
    getattr(gym, name).refusal = None
    assert sync()["added"] == 1


@pytest.mark.parametrize("name", ["oura", "strava"])
def test_connecting_renewing_and_lapsing(gym, name, monkeypatch):
    fake = getattr(gym, name)
    token_store.sign_out(name)
    monkeypatch.setattr("loom.net.oauth._open_browser", browse)
    assert loom_json("connect", name, input=CLIENT_SECRET.encode())["account"]
    for _ in range(2):  # each refresh token works once
        fake.access_tokens.clear()
        assert not sync()["problems"]
    assert not any("access-" in str(request.query) for request in fake.requests)
    fake.access_tokens.clear()
    fake.refresh_tokens.clear()
    assert f"loom connect {name}" in sync(status=1)["problems"][0]


def test_strava_must_grant_private_activities(gym, monkeypatch):
    gym.strava.withheld = ("activity:read_all",)
    monkeypatch.setattr("loom.net.oauth._open_browser", browse)
    assert "activity:read_all" in loom("connect", "strava", status=1).err


def test_a_month_that_was_moved_to_a_private_folder_is_synced_there(gym):
    gym.strava.activity(gym.today, "first")
    sync()
    moved = f"Private/{gym.month().rpartition('/')[2]}"
    gym.box.write(moved, gym.box.read(gym.month()))
    (gym.box.root / gym.month()).unlink()
    gym.strava.activity(gym.today, "second")
    assert sync()["paths"] == [moved] and not gym.box.notes_in("life/fitness/log")


def test_a_note_whose_encoding_cannot_hold_a_name_is_left_alone(gym):
    data = f"Café\n\n| Date | Name | Minutes |\n|-|-|-|\n| {gym.today} | x | 5 |\n".encode("cp1252")
    gym.box.write(gym.month(), data)
    gym.strava.activity(gym.today, "🏃")
    assert "UTF-8" in sync(status=1)["problems"][0] and gym.box.snapshot()[gym.month()] == data


def test_a_row_moved_to_another_note_is_still_scored_by_its_receipt(gym):
    gym.strava.activity(gym.today, average_heartrate=150)
    loom("fitness", "sync")
    lines = gym.box.read(gym.month()).splitlines(keepends=True)
    table = [line for line in lines if line.startswith("|")]
    gym.edit(gym.month(), table[-1], "")
    gym.box.write("life/fitness/log/Races.md", "".join(table).replace("| 45 |", "| 90 |"))
    assert [loom_json("fitness", "week")["activities"][0]["tss"] for _ in range(2)] == [95.0, 95.0]
    gym.box.write(gym.month(), "")
    assert loom_json("fitness", "week")["activities"][0]["tss"] == 47.5
