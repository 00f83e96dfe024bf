"""With `private/` in .gitignore, git stages no private word of Loom's. The owner still has all of it."""

import shutil
import subprocess

import pytest

from loom.work.sweep import sweep
from tests.privacy.test_doubt import FACT, MARK, move
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json, tool


def staged_with(box, word):
    box.write(".gitignore", "private/\n")
    git = ["git", "-C", box.root, "-c", "core.quotePath=off"]
    subprocess.run([*git, "init", "-q"], check=True)
    listed = subprocess.run([*git, "ls-files", "-zo", "--exclude-standard"], check=True, capture_output=True, text=True)
    paths = filter(None, listed.stdout.split("\0"))
    return [path for path in paths if word.lower() in f"{path} {box.read(path)}".lower()]


def test_a_change_to_a_private_note_is_recorded_in_private_from_the_start(box):
    box.write("Boiler.md", "Serviced in May.\n")
    box.write("private/Diary.md", "The biopsy, and the [[Boiler]].\n")

    change = loom_json("move", "Boiler", "Gas boiler")["change"]
    loom("capture", f"{FACT} #private")
    loom("complain", "Too long", "--kind", "dislike", "--target", "Diary")
    loom("retrieve", "What does [[Diary]] say?")
    loom("jobs", "add", "daily 09:00", "Write in [[Diary]]")

    assert staged_with(box, "biopsy") == staged_with(box, "Diary") == []
    assert "biopsy" in loom("diff", change).out and "private/Diary.md" in loom("log").out
    loom("undo", change)
    assert box.read("private/Diary.md") == "The biopsy, and the [[Boiler]].\n" and staged_with(box, "Diary") == []


def test_what_was_kept_of_a_note_follows_it_into_privacy(box, phone):
    phone.send(f"/save {FACT}")
    phone.send("/search Friday")
    (path,) = box.notes_in("inbox")
    assert len(staged_with(box, "biopsy")) > 4

    loom("move", path, "private/Results.md")

    assert staged_with(box, "biopsy") == staged_with(box, "Results") == []
    assert "biopsy" in loom("changes").out and "biopsy" in loom("replay").out
    before = box.snapshot()
    assert not phone.replies() and box.snapshot() == before


def test_a_derived_note_is_sheltered_while_its_source_is_private(box):
    box.write("Health.md", FACT)
    claim = {"text": FACT, "evidence": [{"path": "Health.md", "quote": FACT.strip()}]}
    tool("edit", summary="Sum up", reason="Why", edits=[{"action": "create", "path": "Notes/Biopsy.md", **claim}])
    derived = box.read("Notes/Biopsy.md")

    box.write("Health.md", MARK + FACT)
    Clock(box).tick()
    assert staged_with(box, "biopsy") == ["Health.md"]
    assert "ops/private/withheld/Notes/Biopsy.md" in loom("search", "biopsy").out

    box.write("Health.md", FACT)
    Clock(box).tick()
    assert box.read("Notes/Biopsy.md") == derived and not (box.root / "ops/private/withheld").exists()
    assert tool("read", path="Biopsy")["path"] == "Notes/Biopsy.md"


def test_a_dropped_private_file_leaves_no_copy_in_the_open_and_can_be_had_back(box):
    box.settle_names()
    box.write("drop/Letter.md", MARK + FACT)
    loom("tick")
    assert staged_with(box, "biopsy") == staged_with(box, "Letter") == []

    loom("undo")
    assert box.read("drop/Letter.md") == MARK + FACT


def test_a_private_reminder_is_shown_in_the_terminal_alone(box):
    box.write("private/Diary.md", "Hush.\n")
    loom("jobs", "add", "every 30m", "Write in [[Diary]]")
    Clock(box).tick(hours=1)

    assert "Write in [[Diary]]" in loom("status").out and staged_with(box, "Diary") == []


def test_the_records_of_an_older_loom_are_put_away_by_the_first_write(box):
    box.write("Boiler.md", "Serviced in May.\n")
    box.write("Diary.md", "The biopsy, and the [[Boiler]].\n")
    change = loom_json("move", "Boiler", "Gas boiler")["change"]
    move(box, "Diary.md", "private/Diary.md")
    box.write("ops/Vault.md", box.read("ops/Vault.md").replace("format: 2", "format: 1"))
    shutil.rmtree(box.vault().cache_folder)

    loom("capture", "A thought")

    assert staged_with(box, "biopsy") == staged_with(box, "Diary") == []
    assert "biopsy" in loom("diff", change).out


def test_a_private_question_takes_its_reply_and_the_words_after_a_pause(box):
    box.write("private/Diary.md", "Hush.\n")
    loom("complain", "When is the biopsy?", "--target", "Diary")
    Clock(box).tick()
    for state, words in (("waiting", "The biopsy is on"), ("done", " Friday.")):
        (path,) = box.notes_in(f"builder-inbox/{state}/private")
        typed = box.read(path).replace("biopsy is on\n", f"biopsy is on{words}\n")
        box.write(path, typed if state == "done" else f"{typed}{words}\n")
        assert ("is stored as it stands now" in loom("tick").err) == (state == "done")

    (reply,) = box.notes_in("inbox/private")
    assert box.read(reply).endswith("The biopsy is on Friday.\n") and staged_with(box, "biopsy") == []


@pytest.mark.parametrize("returns_as", ["public", "private", "public, after a reply"])
def test_what_was_put_away_on_a_doubt_comes_back_with_its_note(box, phone, returns_as):
    box.write("Boiler.md", "Serviced in May.\n")
    loom("jobs", "add", "daily 09:00", "Check the [[Boiler]]")
    loom("complain", "Who fitted it?", "--target", "Boiler")
    loom("capture", "Paint the [[Boiler]]")
    clock, folders = Clock(box), ("builder-inbox", "ops/schedules", "ops/history")
    clock.tick()
    before = [path for folder in folders for path in box.notes_in(folder)]

    (box.root / "Boiler.md").unlink()  # as `git checkout` does
    clock.tick()
    assert len(before) == 3 and not any((box.root / path).exists() for path in before)
    if "reply" in returns_as:
        (question,) = box.notes_in("builder-inbox")
        box.write(question, box.read(question) + "My lover did.\n", settled=False)
    box.write("Boiler.md", MARK * (returns_as == "private") + "Serviced in May.\n")
    sweep(box.vault())

    back = [path for path in before if (box.root / path).exists()]
    assert back == {"public": before, "private": []}.get(returns_as, before[1:])
    assert len(tool("inbox_status")["open"]) == (returns_as == "public")


def test_a_sweep_that_was_killed_between_the_two_transcripts_doubles_no_turn(box, phone):
    box.write("Health.md", FACT)
    phone.send("/search Friday")
    (path,) = box.notes_in("ops/chats")
    whole = box.read(path)
    box.write("Health.md", MARK + FACT)
    sweep(box.vault())
    swept = {path: box.read(path) for path in box.notes_in("ops/chats")}

    box.write(path, whole)
    sweep(box.vault())

    assert len(swept) == 2 and {path: box.read(path) for path in box.notes_in("ops/chats")} == swept
