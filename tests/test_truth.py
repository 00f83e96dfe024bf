"""The vault is the truth: with all else gone but the settings, Loom knows the same and repeats nothing."""

import json
import os
import shutil
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from tests.support.calendars import event, ics
from tests.support.chat.phone import Phone, start_fake
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json

QUESTION = "When was the boiler serviced?"
SWITCHES = ("jobs", "loop", "calendar", "kanban")
ASKED = (
    ("search", "boiler"),
    ("links", "Boiler"),
    ("jobs",),
    ("insights", "list"),
    ("insights", "analytics"),
    ("entities", "show", "Ana"),
    ("memory", "search", "boiler"),
    ("memory", "stats"),
    ("memory", "related", "Boiler.md"),
    ("loop", "inbox"),
    ("loop", "signals"),
    ("proposals",),
    ("changes",),
    ("kanban", "list"),
    ("calendar", "agenda", "--from", "2026-03-01", "--to", "2026-03-03"),
)


def in_a_minute():
    return f"once {datetime.now() + timedelta(seconds=100):%Y-%m-%d %H:%M}"


def mail(subject):
    payload = {"from": "Ana <ana@example.org>", "subject": subject, "body": f"Can you confirm {subject}?"}
    return {"source": "gmail", "type": "email", "payload": payload | {"message_id": f"<{subject}@example.org>"}}


def inject(*subjects):
    loom("loop", "inject", "-", input=json.dumps([*map(mail, subjects)]).encode())


def known():
    def told(*line):  # rounded, since what is remembered fades by the second
        said = json.loads(loom("--read-only", "--json", *line).out, parse_float=lambda text: round(float(text), 2))
        return said | {"now": None}  # the minute may turn between two looks

    return {line: told(*line) for line in ASKED} | {"answer": told("retrieve", QUESTION) | {"id": None}}


def delete_all_but_the_settings():
    home = Path.home()
    outside = [path for path in (*home.iterdir(), *Path(os.environ["TMPDIR"]).iterdir()) if path.name != ".config"]
    assert {".cache", ".local"} <= {path.name for path in outside}
    assert [path.name for path in (home / ".config/loom").iterdir()] == ["settings.json"]
    for path in outside:
        shutil.rmtree(path)


@pytest.fixture(params=("telegram", "whatsapp", "imessage", "discord"))
def phone(box, request):
    with closing(start_fake(request.param)) as fake:
        settings = dict.fromkeys(SWITCHES, True) | {"chat_quiet_hours": "none", "loop_notify": "chat"}
        settings["calendar_ics"] = str(box.write("Term.ics", ics(event("Exam", "20260302T090000"))))
        box.write(Path.home() / ".config/loom/settings.json", json.dumps(settings | {"env": fake.env}))
        (phone := Phone(box, fake)).poll()
        yield phone
    assert not fake.violations


def live_a_day(box, phone):
    box.write("Boiler.md", "The boiler was serviced in May by [[Ana]].\n")
    box.write("Heating.md", "The heating runs on the [[Boiler]], which was serviced in spring.\n")
    loom("entities", "add", "Ana", "--address", "ana@example.org")
    loom("insights", "add", "--title", "Have the boiler serviced each May")
    loom("memory", "add", "The boiler is in the cellar")
    loom("kanban", "add", "Order a boiler filter")
    loom("kanban", "add", "Bleed the radiators")
    loom("kanban", "move", "Bleed the radiators", "done")
    loom("jobs", "add", "daily 08:00", "Water the plants")
    loom("jobs", "add", in_a_minute(), "Turn off the oven", "--chat")
    loom("retrieve", QUESTION)
    loom("memory", "read", "Boiler"), loom("memory", "read", "Heating")
    assert "May" in phone.send(QUESTION)
    phone.send("The spare key is with the neighbours.")
    inject("lunch", "dinner")
    told = "\n".join(phone.replies(minutes=2))
    assert "Turn off the oven" in told and "2 new cards" in told
    loom("loop", "dismiss", loom_json("loop", "inbox")["decisions"][0]["id"])
    phone.replies(minutes=2)


def test_without_anything_outside_the_vault_all_is_known_and_nothing_is_done_again(box, phone):
    live_a_day(box, phone)
    before, notes = known(), box.snapshot(bookkeeping=False)
    assert before["answer"]["citations"] and before["memory", "related", "Boiler.md"]["related"]
    assert len(before["loop", "inbox"]["decisions"]) == 1

    delete_all_but_the_settings()

    assert known() == before
    inject("lunch", "dinner")  # as an account gives them again, once its cursor is lost
    assert phone.replies(minutes=2) == []
    assert known() == before and box.snapshot(bookkeeping=False) == notes
    assert "May" in phone.send(QUESTION)


def test_messages_that_the_terminal_has_shown_do_not_come_back(box):
    loom("--vault", box.root, "index")
    loom("jobs", "add", in_a_minute(), "Turn off the oven")
    Clock(box).tick(minutes=2)
    assert "Turn off the oven" in loom("status").out

    for folder in (".cache", ".local"):
        shutil.rmtree(Path.home() / folder)

    assert "Turn off the oven" not in loom("status").out
    loom("jobs", "add", in_a_minute(), "Feed the cat")
    Clock(box).tick(minutes=2)
    assert [message["text"] for message in loom_json("status")["messages"]] == ["Reminder: Feed the cat"]
