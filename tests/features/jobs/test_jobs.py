import re

import pytest

from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json, on_terminal, tool


def test_jobs_from_the_command_line(box):
    id = box.json("jobs", "add", "every", "1h", "Drink", "*water*")["id"]
    assert "has passed" in box.run("jobs", "add", "once 2020-01-01 09:00", "Late", status=2).stderr
    assert box.json("jobs", "pause", id[:5])["next"] is None
    (clock := Clock(box)).tick(hours=1, minutes=1)
    assert not clock.sent("terminal")
    assert box.json("jobs", "resume", id)["next"]
    clock.tick()
    assert clock.sent("terminal") == ["Reminder: Drink *water*"]
    box.run("jobs", "remove", id)
    assert box.json("jobs", "list")["jobs"] == [] and box.notes_in(".trash")


@pytest.mark.parametrize(
    "typed",
    [
        ("add", "daily 07:00", "Sum  up", "--prompt"),
        ("add", "--prompt", "daily", "07:00", "Sum  up"),
        ("--prompt", "add", "daily 07:00", "Sum  up"),
        ("--prompt", "--json", "add", "daily", "07:00", "-"),
        ("add", "daily 07:00", "--prompt"),
    ],
)
def test_each_way_of_typing_a_job_means_the_same(box, typed):
    job = loom_json("jobs", *typed, input=b"Sum  up")
    assert (job["when"], job["text"], job["kind"]) == ("daily 07:00", "Sum  up", "prompt")


def test_a_model_is_shown_nothing_private_and_removes_only_what_agents_made(box, monkeypatch):
    box.write("Private/Biopsy.md", "On Friday.\n")
    linking = loom_json("jobs", "add", "daily 07:00", "Read [[Biopsy]]")["id"]
    private = loom_json("jobs", "add", "daily 08:00", "Ring the clinic #private")["id"]
    assert "LOOM_JOBS=1" in tool("list_jobs", status=2)["error"]
    monkeypatch.setenv("LOOM_JOBS", "1")
    made = tool("add_job", when="daily 09:00", text="Stretch")["id"]

    listed = tool("list_jobs")
    assert [job["id"] for job in listed["jobs"]] == [linking, made] and not re.search("Biopsy|clinic", str(listed))
    assert "The owner made" in tool("remove_job", id=linking, status=1)["error"]
    assert "There is no schedule" in tool("remove_job", id=private, status=None)["error"]
    assert tool("remove_job", id=made) == {"id": made}
    assert [job["text"] for job in loom_json("jobs")["jobs"]] == ["Read [[Biopsy]]", "Ring the clinic #private"]


def test_a_chat_lists_and_cancels_only_its_own_reminders_and_names_no_private_note(box, phone):
    box.write("Private/Biopsy.md", "On Friday.\n")
    loom("jobs", "add", "daily 08:00", "Ring the clinic #private", "--chat")
    elsewhere = loom_json("jobs", "add", "daily 09:00", "Stretch")["id"]
    here = loom_json("jobs", "add", "daily 07:00", "Read [[Biopsy]] again", "--chat")["id"]

    listed = phone.send("/reminders")
    assert f"again (/cancel {here[:4]})" in listed and not re.search("Biopsy|clinic|Stretch", listed)
    assert "There is no open reminder" in phone.send(f"/cancel {elsewhere}")
    cancelled = phone.send(f"/cancel {here[:4]}")
    assert cancelled.startswith("Cancelled: Read") and "Biopsy" not in cancelled


def test_a_reminder_can_be_set_in_the_repl(box):
    with on_terminal() as repl:
        for what in ("stretch", "drink"):
            repl.expect("›")
            repl.sendline(f"/remind in 2 hours to {what}")
            repl.expect("Loom will remind you")
    (clock := Clock(box)).tick(hours=2, minutes=2)
    assert sorted(text for text in clock.sent("terminal")) == ["Reminder: drink", "Reminder: stretch"]


def test_a_zone_after_a_schedule_is_not_taken_for_its_text(box):
    assert "own time zone" in loom_json("jobs", "add", "daily", "9am", "PT", "join the call", status=2)["error"]
    assert loom_json("jobs", "add", "daily 9am", "PT exercises")["when"] == "daily 9am"
