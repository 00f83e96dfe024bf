"""The slash commands of the day plan and of its sources answer at once in the REPL, with no worker."""

from contextlib import closing

import pytest

from loom.work.tasks import task_queue
from tests.doors.test_repl import Terminal


@pytest.fixture
def switched_on(box, monkeypatch):
    for name in ("DAYPLAN", "CALENDAR", "FITNESS", "READINESS"):
        monkeypatch.setenv(f"LOOM_{name}", "1")
    when = "DTSTART:20200101T090000\nDTEND:20200101T100000\nRRULE:FREQ=DAILY"
    event = f"BEGIN:VEVENT\nUID:1\n{when}\nSUMMARY:Choir\nEND:VEVENT"
    box.write("Term.ics", f"BEGIN:VCALENDAR\nVERSION:2.0\n{event}\nEND:VCALENDAR\n")
    monkeypatch.setenv("LOOM_CALENDAR_ICS", "Term.ics")


def test_nothing_is_queued(box, switched_on):
    box.write("Syllabus.md", "- Osmosis\n")
    repl = Terminal()
    with closing(repl.child):
        assert "09:00-10:00  Choir" in repl.enter("/agenda tomorrow")
        assert "Added 1 item" in repl.enter("/plan pay the rent tomorrow at 11am")
        plan = repl.enter("/dayplan tomorrow")
        assert "09:00–10:00 Choir" in plan and "11:00–11:30 Pay the rent" in plan
        assert "no training log yet" in repl.enter("/fitness")
        assert "1 missing from your notes" in repl.enter("/readiness Syllabus")
    queue = task_queue(box.vault())
    assert sum(map(queue.count, queue.open_states)) == 0
