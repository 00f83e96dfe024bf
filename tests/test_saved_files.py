"""Each kind of file that people save or type gives the same result with a BOM, CRLF or other letter case."""

import json
import re
from pathlib import Path

import pytest

from loom.core.settings import load_settings
from tests.support.command_line import loom, loom_json

SAVED = {
    "clean": str.encode,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    # « and » mark the names and keywords, whose case means nothing.
    "other case": lambda text: re.sub("«.*?»", lambda word: word[0].swapcase(), text).encode(),
    "all three": lambda text: SAVED["other case"]("\ufeff" + text.replace("\n", "\r\n")),
}


def settings(box):
    return load_settings().private, load_settings().daily_budget, load_settings().warnings


def cards(box):
    loom("loop", "inject", box.root / "signal.json")
    loom("loop", "analyze")
    return [(card["type"], card["title"]) for card in loom_json("loop", "inbox")["decisions"]]


def table(box):
    [filed] = loom_json("ingest", box.root / "Prices.csv")["files"]
    return [line for line in box.read(filed["note"]).lower().split("\n") if line.startswith("|")][::2]


def agenda(box):
    events = loom_json("calendar", "agenda", "--from", "2026-03-01", "--to", "2026-03-09")["events"]
    return [(event["title"], event["start"][:16]) for event in events]


def messages(box):
    loom("tasks")
    return [message["text"] for message in loom_json("status")["messages"]]


def schedules(box):
    return [(job["text"], job["kind"], job["next"][11:16]) for job in loom_json("jobs", "list")["jobs"]]


def tasks(box):
    return [(task["due"], task["priority"], task["minutes"]) for task in loom_json("kanban", "list")["tasks"]]


SIGNAL = {"«source»": "«gmail»", "«payload»": {"«from»": "Zoë <z@example.org>", "«subject»": "Can you confirm?"}}
FILES = {
    "~/.config/loom/settings.json": (
        '{\n  "«private»": ["Diário"],\n  "«daily_budget»": 2.5,\n  "«provider»": "«none»"\n}\n',
        settings,
        (("Diário",), 2.5, ()),
    ),
    "~/.config/loom/env": (
        "«LOOM_PRIVATE»=Diário\n«LOOM_DAILY_BUDGET»=2.5\n«LOOM_PROVIDER»=«none»\n",
        settings,
        (("Diário",), 2.5, ()),
    ),
    "signal.json": (
        json.dumps(SIGNAL, ensure_ascii=False, indent=2),
        cards,
        [("draft_reply", "Zoë: Can you confirm?")],
    ),
    "Prices.csv": ('«Name»,«Place»\nZoë,"Café, north"\n', table, ["| name | place |", "| zoë | café, north |"]),
    "Term.ics": (
        "«BEGIN:VCALENDAR»\n«BEGIN:VEVENT»\n«UID»:1\n«SUMMARY»:Prüfung\n«DTSTART»:20260302T090000Z\n"
        "«RRULE:FREQ=WEEKLY;COUNT=2»\n«END:VEVENT»\n«END:VCALENDAR»\n",
        agenda,
        [("Prüfung", "2026-03-02T09:00"), ("Prüfung", "2026-03-09T09:00")],
    ),
    "ops/queues/tasks/todo/Call.md": (
        "---\n«kind: reminder»\n«reply_to: terminal»\n---\nCall Zoë\n",
        messages,
        ["Reminder: Call Zoë"],
    ),
    "ops/schedules/Call.md": (
        "---\n«when: weekdays» 07:30\n«kind: reminder»\n«paused: false»\n---\nCall Zoë\n",
        schedules,
        [("Call Zoë", "reminder", "07:30")],
    ),
    "ops/tasks/todo/Call.md": (
        "---\n«due»: 2027-06-12\n«priority: high»\n«minutes: 1h»\n---\nCall Zoë\n",
        tasks,
        [("2027-06-12", "high", 60)],
    ),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("path", FILES)
def test_a_file_as_people_save_it_gives_what_the_clean_one_does(box, monkeypatch, path, way):
    for switch in ("JOBS", "LOOP", "CALENDAR", "KANBAN"):
        monkeypatch.setenv(f"LOOM_{switch}", "1")
    monkeypatch.setenv("LOOM_LOOP_NOTIFY", "none")
    text, result_in, expected = FILES[path]
    file = box.write(Path(path).expanduser(), re.sub("«|»".encode(), b"", SAVED[way](text)))
    if file.suffix == ".ics":
        monkeypatch.setenv("LOOM_CALENDAR_ICS", str(file))

    assert result_in(box) == expected


def test_an_env_file_in_utf_16_is_refused_by_its_cause(box):
    box.write(Path.home() / ".config/loom/env", "LOOM_PRIVATE=Diário\n".encode("utf-16"))

    assert "is not UTF-8 text" in loom("status", status=1).err
