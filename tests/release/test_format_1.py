"""Later versions open the vault that this release wrote. When a test here fails, mend Loom and not the vault."""

import json
import re
from collections import Counter

import pytest

from tests.release.frozen import FORMAT_1, id_of, opened, run
from tests.release.reported import READING, lines_of, result_of
from tests.support.cards import Outside
from tests.support.chat.phone import start_fake
from tests.support.lessons import standings
from tests.support.platforms.serving import serving

QUEUES = {
    "builder": "builder-inbox",
    "proposals": "ops/proposals",
    **{name: f"ops/queues/{name}" for name in ("questions", "tasks")},
}
CARDS = {"draft_reply", "rsvp", "review_pr", "slack_reply", "todo", "invoice"}
EDITS = {"edit", "skill", "clean", "normalize", "move", "restore", "merge-insights", "trash-insights"}
ACTIONS = {"send", "code-session", "study_blocks"}


@pytest.fixture(autouse=True)
def vault(box, monkeypatch):
    with opened(box, monkeypatch):
        yield


def listed(line, *fields):
    rows = next(value for value in result_of(line).values() if isinstance(value, list))
    return [tuple(row[field] for field in fields) if fields[1:] else row[fields[0]] for row in rows]


def stored(folder):
    return {file.relative_to(FORMAT_1).as_posix() for file in (FORMAT_1 / folder).rglob("*.md")}


def problems_in(value):
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from [inner] if inner and field in ("problem", "problems", "error") else problems_in(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from problems_in(inner)


def test_reading_finds_no_problem_and_changes_no_note(box):
    (journal,) = stored("ops/history/pending")
    before = box.snapshot()
    results = {line: result_of(line) for line in lines_of(READING) if line != "tool"}
    assert {line: found for line, result in results.items() if (found := [*problems_in(result)])} == {}
    assert {kind for kind, count in results["lint"]["counts"].items() if count} == {"stale", "empty", "orphan"}
    assert results["check"] == {"checked": 1, "failing": []}
    after = box.snapshot()
    # The record of a change that a crash cut off is filed, and a complaint about a private note is put away.
    before[journal.replace("pending", "2026-03")] = before.pop(journal)
    complaint = next(path for path in before if "Too blunt" in path)
    before[complaint.replace("failed/", "failed/private/")] = before.pop(complaint)
    before["ops/Vault.md"] = before["ops/Vault.md"].replace(b"format: 1", b"format: 2")
    for path in [path for path in before if re.search(r"/consolidated/|Schema fills|(signals|notices)\.jsonl", path)]:
        folder, _, name = path.rpartition("/")  # these can hold anything, so they are always in a private folder
        before[f"{folder}/private/{name}"] = before.pop(path)
    # The log tells what was looked at, and neither it nor the pages tell of that complaint any more.
    told = ("events.jsonl", "ops/events/", "Loom.md", "ops/Logbook.md")
    assert [path for path in after if b"Too blunt" in after[path] and "private/" not in path] == []
    assert {path: data for path, data in after.items() if not path.startswith(told)} == {
        path: data for path, data in before.items() if not path.startswith(told)
    }


def test_each_item_is_in_its_state():
    for name, folder in QUEUES.items():
        for state in (each.name for each in (FORMAT_1 / folder).iterdir() if any(each.rglob("*.md"))):
            assert set(listed(f"queue {name} --state {state}", "path")) == stored(f"{folder}/{state}")
    assert Counter(listed("proposals", "type")) == Counter(CARDS | EDITS | ACTIONS)
    assert set(listed("loop inbox", "type", "prepared")) == {(type, type == "draft_reply") for type in CARDS}
    assert Counter(listed("loop signals", "outcome")) == {"card": 9, "waiting": 1}
    assert set(listed("answer", "question")) == {"What is the wifi called?", "Photosynthesis"}


def test_history_and_both_parts_of_the_log_are_read():
    changes = dict(listed("changes --limit 100", "id", "undone"))
    assert set(changes) == {path[-13:-3] for path in stored("ops/history")}
    assert {id: undone for id, undone in changes.items() if undone} == {
        id_of("Add an alias"): id_of("Undo Add an alias")
    }
    assert all(run("diff", id)["diff"] for id in changes)
    parts = [*(FORMAT_1 / "ops/events").iterdir(), FORMAT_1 / "events.jsonl"]
    events = [json.loads(line) for part in parts for line in part.read_bytes().splitlines()]
    told = [
        {key: value for key, value in each.items() if key != "private"} for each in run("log --limit 1000")["events"]
    ]
    assert told[: len(events)] == events


def test_notes_and_memory_give_their_facts():
    assert listed("search stopcock", "path") == ["inbox/2026-03-02 1011 Where is the stopcock.md"]
    assert (
        listed("search kayak", "path") == ["Diary.md"] and listed("""tool search '{"query":"kayak"}'""", "path") == []
    )
    assert listed("why Shed", "quote", "stale") == [("Buy nails.", True)]
    assert set(listed("why Barrage", "path", "stale")) == {("wiki/Tides/raw/Tides.md", False)}
    assert listed("memory documents", "original") == ["attachments/Tides.txt", "attachments/Meter.txt"]
    assert run("tool wiki_sources")["clusters"][0] == {"name": "Tides", "new": []}
    assert "Go on with lagoons." in run("checkpoint --resume")["text"]
    assert listed("insights list --person Annie --as-of 2020-05-01", "title") == ["Ann works at Acme"]
    assert listed("insights list --person Annie --current", "title") == ["Ann works at Bolt"]
    assert set(listed("insights list", "path") + listed("insights list --archived", "path")) == stored(
        "memory/insights"
    )
    assert set(listed("entities", "name")) == {"Ana", "Ann Lee", "Bo Ray", "bo"}
    home = run("memory schemas recall")["domains"]["identity"]["home"]
    assert (home["value"], home["written_by_loom"], home["stale"]) == ("York", True, False)
    assert "Lives in York." in run("memory context")["text"]
    assert "I live in York now." not in str(run("tool older_turns")["turns"])  # it is in an episode already
    assert ("weekly", "ops/skills/weekly.md") in listed("skills", "name", "path")


def test_study_and_life_give_their_facts(box):
    assert standings(box)["Osmosis"][0] == "known" and standings(box, "Osmosis")["Osmosis"][0] == "weak"
    anki = run("anki --status")
    assert (anki["cards"], anki["sent"], anki["waiting"], anki["stale"]) == (2, 1, 1, 0)
    assert set(listed("kanban list --all", "title", "state", "due", "minutes")) == {
        ("Renew the passport", "todo", "2026-03-06", 45),
        ("Paint the shed", "working", None, None),
        ("Pay the rent", "done", None, None),
    }
    assert run("fitness week 2026-03-01")["totals"]["minutes"] == 90
    assert {("Feed the cat", "daily 08:00", False), ("Sum up the week", "mon 09:00", True)} < set(
        listed("jobs", "text", "when", "paused")
    )
    run("dayplan")
    plan = box.read("life/plans/2026-03-04.md")
    assert plan.count("|Renew the passport]]") == plan.count("15:00–15:45 Dentist") == 1  # it knows its own lines


def test_open_items_are_finished_once(box, monkeypatch):
    result_of("answer [What is the wifi called] 'The wifi is called Heron.'")
    with serving(start_fake("telegram"), monkeypatch) as telegram:
        result_of("approve [Send to 7000000001 The roof]")
        assert run("tick")["failed"] == 0
        sent = [message.text for message in telegram.sent]
    for words in ("The roof is mended.", "The gutter is clear.", "Reminder: Call the roofer"):
        assert sum(words in text for text in sent) == 1, (words, sent)
    assert not any("ferns" in text for text in sent)
    assert any("The gate needs oil." in box.read(path) for path in box.notes_in("inbox")), sent
    assert {"What is the wifi called?", "Where is the stopcock?"}.isdisjoint(listed("queue questions", "title"))
    assert "Bleed the radiators" in listed("queue tasks --state done", "title")
    assert listed("queue tasks --state done", "title").count("Feed the cat") == 1
    assert "Return the ladder" in listed("loop inbox", "title")
    assert "The shed is grey" in box.read("Home/Shed.md")
    assert box.notes_in("ops/queues/chat-in") == box.notes_in("ops/history/pending") == []


@pytest.mark.parametrize("type", sorted(EDITS))
def test_a_proposal_is_approved_and_undone(box, type):
    def notes():
        return {path: data for path, data in box.snapshot().items() if path.startswith(kept)}

    kept = ("Home/", "Biology/", "Syllabus", "memory/", "ops/skills/", "study/")
    (box.root / next(iter(stored("ops/proposals/approved")))).unlink()  # or it would be applied along with this one
    before = notes()
    approved = run("approve", dict(listed("proposals", "type", "id"))[type])
    assert approved["state"] == "done" and notes() != before
    run("undo", approved["change"])
    assert notes() == before


def test_a_ticked_card_sends_what_it_showed(box, monkeypatch):
    outside = Outside(monkeypatch)
    (card,) = (path for path in box.notes_in("ops/proposals/pending") if "Lunch" in path)
    box.write(card, box.read(card).replace("[ ] Approve", "[x] Approve"))
    run("builder")
    run("tasks")
    assert [(each["to"], each["subject"], each["body"]) for each in outside.done] == [
        (["ana@example.org"], "Re: Lunch", "Friday suits me.")
    ]


def test_an_old_change_is_undone(box):
    result_of("undo [Note the service]")
    assert box.read("Home/Roof.md") == "The roof is slate. #home-care\n"
    result_of("undo [Add another alias]")
    assert "Furnace" not in box.read("Home/Boiler.md") and "Furnace" in (FORMAT_1 / "Home/Boiler.md").read_text()
