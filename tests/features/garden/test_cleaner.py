import json
import os
import random

import pytest

from loom.features.garden.cleaner import MOST_MEMBERS, MOST_OPEN
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json

ESSAY = " ".join(f"word{number}" for number in range(40))
PHOTO = random.Random(0).randbytes(2_000_000)


def clean():
    return {each["kind"]: each for each in loom_json("cleaner")["proposals"]}


def test_a_few_proposals_at_a_time_and_each_can_be_undone(box):
    box.write("Essay.md", ESSAY)
    box.write("Essay 1.md", ESSAY)
    box.write("Essay.sync-conflict-20260101-101010-ABCDEFG.md", ESSAY)
    box.write("Essay (conflicted copy).md", "New words.")
    box.write("Boiler.md", "---\naliases: [Heating]\n---\n")
    box.write("Hub.md", "[[Placeholder]] [[Old/Boiler]] [[heating]]\n\n| a |\n|---|\n| [[heating]] |\n")
    for path, data in {"Untitled.md": "", "Placeholder.md": "", "photo.png": PHOTO, "Papers/Kept.pdf": "%PDF"}.items():
        box.write(path, data)
    before = box.snapshot()

    first = clean()
    assert (len(first), clean(), box.snapshot(bookkeeping=False)) == (MOST_OPEN, {}, before)
    changes = [loom_json("approve", each["id"])["change"] for each in first.values()]
    changes += [loom_json("approve", each["id"])["change"] for each in clean().values()]

    assert sorted(path for path in box.snapshot() if path.startswith(".trash/")) == [
        ".trash/Essay 1.md",
        ".trash/Essay.sync-conflict-20260101-101010-ABCDEFG.md",
        ".trash/Untitled.md",
        ".trash/photo.png",
    ]
    assert (
        box.read("Hub.md")
        == "[[Placeholder]] [[Boiler]] [[Boiler|heating]]\n\n| a |\n|---|\n| [[Boiler\\|heating]] |\n"
    )
    assert max(len(box.read(path)) for path in box.notes_in("ops")) < 3000
    assert "+++ (trash)\n(a file of 2,000,000 bytes)" in loom("diff", changes[-1]).out
    for change in changes:
        loom("undo", change)
    assert (box.snapshot(bookkeeping=False), clean()) == (before, {})


def test_a_no_holds_for_each_member_and_for_those_that_did_not_fit(box):
    for number in range(MOST_MEMBERS + 5):
        box.write(f"Untitled {number}.md", "")
    proposal = clean()["empty"]
    assert (len(proposal["paths"]), proposal["more"]) == (MOST_MEMBERS, 5)

    loom("dismiss", proposal["id"])
    assert clean() == {}
    (box.root / "Untitled 0.md").unlink()
    box.write("New.md", "")
    assert clean()["empty"]["paths"] == ["New.md"]


@pytest.mark.parametrize(
    ("path", "text"), [("Essay 1.md", f"{ESSAY} and more"), ("Hub.md", "[[Essay 1]]"), ("Essay.md", None)]
)
def test_a_file_that_is_needed_by_the_time_of_the_yes_stays(box, path, text):
    box.write("Essay.md", ESSAY)
    box.write("Essay 1.md", ESSAY)
    id = clean()["copies"]["id"]
    box.write(path, text) if text else (box.root / path).unlink()
    before = box.snapshot(bookkeeping=False)

    assert "changed nothing" in loom("approve", id, status=1).err
    assert box.snapshot(bookkeeping=False) == before


def test_restore_lists_brings_back_and_never_overwrites(box):
    box.write("pics/a.png", PHOTO)
    box.write(".trash/pics/a.png", b"older")
    loom("approve", clean()["attachments"]["id"])
    assert {(each["path"], each["file"]) for each in loom_json("restore")["files"]} == {
        ("pics/a.png", ".trash/pics/a 2.png"),
        ("pics/a.png", ".trash/pics/a.png"),
    }

    assert loom_json("restore", "a.png")["path"] == "pics/a.png"
    assert clean() == {}
    assert loom_json("restore", "pics/a.png")["path"] == "pics/a 2.png"
    assert box.snapshot(bookkeeping=False) == {"pics/a.png": PHOTO, "pics/a 2.png": b"older"}
    loom("undo")
    assert box.snapshot(bookkeeping=False) == {"pics/a.png": PHOTO, ".trash/pics/a 2.png": b"older"}
    assert "no '../x'" in loom("restore", "../x", status=1).err


def test_undo_says_so_when_the_trash_was_emptied(box):
    box.write("a.png", PHOTO)
    loom("approve", clean()["attachments"]["id"])
    (box.root / ".trash/a.png").unlink()

    assert "no longer in .trash/" in loom("undo", status=1).err
    assert box.snapshot(bookkeeping=False) == {}


def test_a_model_can_ask_only_for_what_loom_trashed(box):
    box.write(".trash/Zebra.md", "Obsidian deleted this from a private folder.")
    box.write("Untitled.md", "")
    loom("approve", clean()["empty"]["id"])

    assert [each["path"] for each in loom_json("tool", "restore")["files"]] == ["Untitled.md"]
    loom("tool", "restore", json.dumps({"path": "Zebra"}), status=1)
    proposal = loom_json("tool", "restore", json.dumps({"path": "Untitled"}))["proposal"]
    assert not (box.root / "Untitled.md").exists()
    loom("approve", proposal)
    assert box.read("Untitled.md") == ""


def test_the_daily_round_is_opt_in_and_a_quiet_day_leaves_no_trace(box, monkeypatch):
    clock = Clock(box)
    os.utime(box.write("Untitled.md", ""), (1e9, 1e9))
    box.write("Just made.md", "")
    clock.tick()
    assert loom_json("proposals")["proposals"] == []

    monkeypatch.setenv("LOOM_CLEANER", "1")
    clock.tick(days=1)
    (proposal,) = loom_json("proposals")["proposals"]
    assert loom_json("diff", proposal["id"])["paths"] == ["Untitled.md"]
    loom("dismiss", proposal["id"])
    clock.tick()
    before = box.snapshot()

    clock.tick(days=1)
    assert {path for path, _ in box.snapshot().items() ^ before.items()} <= {"Loom.md"}  # it shows today's spending
