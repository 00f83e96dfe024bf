"""The same typed days, through every command, slash command, tool and route that takes one."""

# ruff: noqa: F811
import re
from datetime import date, datetime, timedelta

import pytest

from tests.doors.web.conftest import (
    api,  # noqa: F401
    server,  # noqa: F401
)
from tests.features.calendar.test_study import google  # noqa: F401
from tests.features.chat.conftest import (
    connect,  # noqa: F401
    phone,  # noqa: F401
)
from tests.support.command_line import loom, loom_json, tool

LONG_AGO = "1970-01-01"
REFUSAL = "is not a date that Loom can be sure of"


def forms_and_days(today):
    """Each form, with the day that it means where Loom looks back, and where it looks ahead."""
    soon, then = today + timedelta(days=3), today + timedelta(days=40)
    same = {
        f"{then}": then,
        f"{then:%d.%m.%Y}": then,
        f"{then:%-d %B %Y}": then,
        f"[[{then}]]": then,
        "tomorrow": today + timedelta(days=1),
        "in two weeks": today + timedelta(days=14),
        "gestern": today - timedelta(days=1),
        "3 days ago": today - timedelta(days=3),
    }
    either = {f"{soon:%a}": (soon - timedelta(days=7), soon), "3d": (today - timedelta(days=3), soon)}
    return {text: (day, day) for text, day in same.items()} | either


def said(*arguments):
    ran = loom("--json", *arguments, status=None)
    return ran.out + ran.err


def days_in(output):
    labels = re.findall(r"\b\d\d? [A-Z][a-z]{2} \d{4}", str(output))
    spelt_out = {str(datetime.strptime(label, "%d %b %Y").date()) for label in labels}
    return spelt_out | set(re.findall(r"\d{4}-\d\d-\d\d", str(output)))


def latest_in(output):
    return output if REFUSAL in output else max(days_in(output))


@pytest.fixture
def switched_on(google, monkeypatch):
    for name in ("KANBAN", "DAYPLAN", "FITNESS"):
        monkeypatch.setenv(f"LOOM_{name}", "1")


def test_every_door_reads_the_same_days(switched_on, phone, api):
    def call(name, **arguments):
        return tool(name, status=None, **arguments)

    def chat(text):
        phone.fake.say(text)
        return " ".join(phone.replies())

    # A filter prints no day, so it gets a span that is the wrong way round. The error names both ends.
    looking_back = {
        "search --since": lambda day: said("search", "--since", day, "--until", LONG_AGO),
        "search --until": lambda day: said("search", "--since", "2099-01-01", "--until", day),
        "insights --from": lambda day: said("insights", "list", "--from", day, "--to", LONG_AGO),
        "insights --to": lambda day: said("insights", "list", "--from", "2099-01-01", "--to", day),
        "insights --valid-from": lambda day: said(
            "insights", "add", "--title", "Tea", "--valid-from", day, "--valid-until", LONG_AGO
        ),
        "insight_list": lambda day: call("insight_list", since=day, to=LONG_AGO),
        "/api/insights": lambda day: api.get("/api/insights", params={"since": day, "to": LONG_AGO}).text,
        "fitness --from": lambda day: said("fitness", "query", "--from", day, "--to", "2099-01-01"),
        "fitness --to": lambda day: said("fitness", "query", "--from", LONG_AGO, "--to", day),
        "fitness_query": lambda day: call("fitness_query", first=day, last="2099-01-01"),
    }
    looking_ahead = {
        "kanban --due": lambda day: said("kanban", "add", "Milk", "--due", day),
        "task_add": lambda day: call("task_add", title="Milk", due=day),
        "/task": lambda day: chat(f"/task Milk due {day}"),
        "insights --valid-until": lambda day: said(
            "insights", "add", "--title", "Tea", "--valid-from", "2099-01-01", "--valid-until", day
        ),
        "calendar --from": lambda day: said("calendar", "agenda", "--from", day, "--to", LONG_AGO),
        "calendar --to": lambda day: latest_in(said("calendar", "busy", "--from", "5 days ago", "--to", day)),
        "calendar_agenda": lambda day: call("calendar_agenda", first=day, last=LONG_AGO),
        "/agenda": lambda day: chat(f"/agenda {day} to {LONG_AGO}"),
        "dayplan --date": lambda day: said("dayplan", "--date", day),
        "day_plan": lambda day: call("day_plan", date=day),
    }
    for text, (back, ahead) in forms_and_days(date.today()).items():
        for doors, day in ((looking_back, back), (looking_ahead, ahead)):
            for name, door in doors.items():
                assert str(day) in days_in(output := door(text)), (name, text, output)
        assert loom_json("fitness", "week", text)["from"] == str(back - timedelta(days=back.weekday()))
        if ahead > date.today():
            assert str(ahead) in days_in(said("calendar", "study", "algebra", "--hours", "1", "--before", text)), text
    del looking_ahead["/task"]  # words that are no date stay in its title
    for name, door in (looking_back | looking_ahead).items():
        assert REFUSAL in str(door("03/04/2027")), name


def test_replay_reads_them_too(box):
    for text, (back, _) in forms_and_days(date.today()).items():
        assert f"since {back}" in loom("replay", "--since", text).out
    assert REFUSAL in loom("replay", "--since", "03/04/2027", status=2).err


def test_in_a_chat_a_day_may_have_several_words_and_other_words_stay(switched_on, phone):
    def chat(text):
        phone.fake.say(text)
        return " ".join(phone.replies())

    day = str(date.today() + timedelta(days=14))
    for command in ("/free in two weeks", "/blocks algebra 1h before in two weeks", "/task Pay by in two weeks"):
        assert day in days_in(chat(command)), command
    assert "“Europe before the war”" in chat("/blocks Europe before the war")
    for title in ("Read the book by May", "Extend the lease by 2w", "Sort the photos by 2020"):
        assert chat(f"/task {title}").endswith(title)


def test_a_property_takes_the_same_dates_in_a_task_and_in_an_insight(box, switched_on):
    values = {"14 March 2099": "2099-03-14", "14.3.2099": "2099-03-14", "friday": None, "03/04/2099": None}
    for text, day in values.items():
        box.write("ops/tasks/todo/Milk.md", f"---\ndue: {text}\n---\n")
        made = loom_json("insights", "add", "--title", "Tea", "--valid-from", "2000-01-01")
        box.write(made["path"], box.read(made["path"]).replace("2000-01-01", text))
        assert loom_json("kanban", "list")["tasks"][0]["due"] == day
        assert loom_json("insights", "show", made["id"], status=0 if day else 1).get("valid_from") == day
