import json
import random

import pytest

from loom.core.caller import Caller
from loom.features.loop import record_files, signal_fields, signals
from loom.privacy.gate import Gate
from tests.support.calendars import event, ics
from tests.support.command_line import loom, loom_json

MAIL = {"source": "gmail", "type": "email", "payload": {"from": "Jörg Ott <jo@example.com>", "subject": "Grüße"}}
EML = "From: Jo Ott <jo@example.com>\nSubject: Lunch\nMessage-ID: <1@example.com>\n\nOn Friday?\n"
ICS = (
    "BEGIN:VCALENDAR\nMETHOD:REQUEST\nBEGIN:VEVENT\nUID:7\nSUMMARY:Planning\nDTSTART:20270601T100000Z\n"
    "ORGANIZER;CN=Jo Ott:mailto:jo@example.com\nATTENDEE;PARTSTAT=NEEDS-ACTION:mailto:al@example.com\n"
    "ATTENDEE;PARTSTAT={}:mailto:me@example.com\nEND:VEVENT\nEND:VCALENDAR\n"
)


def inject(data, **options):
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    return loom_json("loop", "inject", "-", input=data, **options)


@pytest.mark.parametrize("text", [json.dumps(MAIL, ensure_ascii=False, indent=1), EML, ICS.format("NEEDS-ACTION")])
def test_a_file_is_the_same_signal_however_it_was_saved(box, text):
    assert inject(text.encode())["stored"] == 1
    for saved in (text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16"), f"\n{text}".encode("cp1252")):
        assert inject(saved) == {"stored": 0, "ids": [], "repeats": 1, "problems": []}
    assert len(loom_json("loop", "analyze")["cards"]) == 1


def test_a_calendar_may_have_trailing_spaces_and_old_line_ends(box):
    text = ICS.format("NEEDS-ACTION")
    assert [inject(text.replace("\n", end).encode())["stored"] for end in ("\n", " \n", "\r")] == [1, 0, 0]


def test_odd_values_in_any_field_stop_no_triage(box):
    box.write("Plan B.md", "A plan or not")
    chance = random.Random(3)
    odd = [
        "",
        0,
        True,
        '" OR ( plan*',
        "\ud800\0",
        "0001-01-01",
        "(" * 900,
        "../x",
        "Con <a@b>",
        "😀" * 90,
        "[[x]]\n---",
    ]
    given = [
        {
            "source": "odd",
            "type": chance.choice([*signal_fields.SOURCES, "insight", "other"]),
            "payload": {
                name: chance.choice(odd) for name in chance.sample([*signal_fields.TEXTS, *signal_fields.LISTS], 12)
            }
            | {"from": chance.choice(odd[3:]), "repo": "a/b", "number": number + 1},
        }
        for number in range(80)
    ]
    stored = inject(given)["stored"]
    report = loom_json("loop", "analyze")
    assert report["signals"] == stored > 70 and not report["problems"] and inject(given)["stored"] == 0
    assert len(loom_json("loop", "inbox")["decisions"]) == len(report["cards"]) > 20


def test_lists_lines_and_other_letter_case_are_read(box):
    shouted = {"Source": "Gmail", "TYPE": "Email", "Payload": {"From": "a@example.com", "Reply-To": "b@example.com"}}
    lines = (
        f'{json.dumps(MAIL)}\n{json.dumps([shouted])}\n{{"source": "slack", "payload": {{"ts": 1766056425.367950}}}}'
    )
    assert inject(lines.encode())["stored"] == 3
    slack, mail, _ = signals.stored(Gate(box.vault(), Caller.terminal()))
    assert slack["payload"] == {"ts": "1766056425.367950"}
    assert mail["payload"] == {"from": "a@example.com", "reply_to": "b@example.com"}


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "empty"),
        (b'{"source": "gmail",\n', "not valid JSON at line 2"),
        (b"[" * 100_000, "too deeply"),
        (b"\x89PNG\0\0", "binary"),
        (b"hello there", "not JSON"),
        (b"BEGIN:VCALENDAR\nBEGIN:VEVENT\n", "calendar"),
        (b" " * 25_000_001, "larger than 25 MB"),
        ([MAIL, 3], "signal 2: A signal is an object"),
        ({**MAIL, "payload": {"subject": "x"}}, "needs `from`"),
        ({**MAIL, "payload": {"from": ["a"]}}, "`from` must be text"),
        ({"type": "github_pr", "payload": {"repo": "a/b", "number": "x"}}, "whole number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_a_clear_error_and_stores_nothing(box, data, said):
    assert said in inject(data, status=2)["error"]
    assert not box.snapshot()


def test_the_owners_answer_in_a_calendar_file_counts(box, monkeypatch):
    monkeypatch.setenv("LOOM_MAIL_ADDRESS", "Me@example.com")
    inject(ICS.format("ACCEPTED").encode())
    assert [each["reason"] for each in loom_json("loop", "analyze")["skipped"]] == [
        "You have answered the invitation: accepted."
    ]


def test_a_dropped_file_is_a_signal_and_a_bad_one_is_set_aside(box):
    box.write("ops/signals/a.eml", EML)
    box.write("ops/signals/Call the plumber.md", "About the boiler")
    box.write("ops/signals/bad.json", "{")
    box.write("ops/signals/Secret.md", "---\nloom: private\n---\nMine")
    report = loom_json("loop", "analyze")
    assert sorted(card["type"] for card in report["cards"]) == ["draft_reply", "todo"]
    assert "Secret" not in json.dumps(report) and box.read("ops/signals/Secret.md")
    assert box.read("ops/signals/failed/bad.json") == "{" and box.read(".trash/ops/signals/a.eml") == EML
    assert "not valid JSON" in box.read("ops/signals/failed/bad.json (why).md")
    assert not loom_json("search", "boiler")["hits"]


def test_no_cap_brings_an_old_card_back(box, monkeypatch):
    monkeypatch.setattr(record_files, "MOST_SEEN", 4)
    monkeypatch.setenv("LOOM_LOOP_MAX_SIGNALS", "2")
    monkeypatch.setenv("LOOM_LOOP_MAX_CARDS", "1")
    mails = [
        {**MAIL, "payload": {"from": "jo@example.com", "subject": f"Day {day}", "date": f"2024-01-0{day}T09:00:00Z"}}
        for day in range(1, 7)
    ]
    inject(mails[:5])
    for card in loom_json("loop", "analyze")["cards"]:
        loom("loop", "dismiss", card["id"])
    loom("loop", "analyze")
    assert len(box.notes_in("ops/proposals")) == 1 and len(signals.stored(Gate(box.vault(), Caller.terminal()))) == 2
    assert len(box.read("ops/signals/kept/seen.txt").splitlines()) == 5
    inject(mails)
    assert [card["title"] for card in loom_json("loop", "analyze")["cards"]] == ["jo@example.com: Day 6"]


def test_a_secret_is_masked(box, monkeypatch):
    monkeypatch.setenv("LOOM_GITHUB_TOKEN", "token-of-mine")
    inject({**MAIL, "payload": {"from": "jo@example.com", "body": "Use token-of-mine"}})
    assert not any(b"token-of-mine" in data for data in box.snapshot().values())


def test_schedule_and_config_show_and_set(box):
    assert loom_json("loop", "schedule")["interval"] == 600
    assert loom_json("loop", "schedule", "--interval", "5m")["interval"] == 300
    assert "30 seconds or more" in loom("loop", "schedule", "--interval", "0", status=2).err
    assert loom_json("loop", "config", "skip-labels", "off") == {"config": {"skip_labels": False}}
    assert loom_json("loop", "config")["config"].items() >= {"interval": 300, "skip_labels": False}.items()
    loom("loop", "config", "vault", "x", status=2)


def test_an_odd_event_costs_only_itself_and_is_named(box):
    moved = event("Choir", "20370303T180000Z", "DTEND:20370303T190000Z", "DURATION:PT0S")
    labelled = event("Call", ';TZID="(UTC-05:00) Eastern Time (US & Canada)":20370301T140000', "DURATION:PT1H")
    taken = inject(ics(moved, event("Dentist", "soon"), labelled))
    assert taken["problems"] == ["“Dentist” is left out: its DTSTART cannot be read."]
    ends = [each["payload"]["end"] for each in signals.stored(Gate(box.vault(), Caller.terminal()))]
    assert ends == ["2037-03-01T15:00:00-05:00", "2037-03-03T19:00:00+00:00"]
