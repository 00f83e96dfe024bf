"""What Loom leaves in the vault besides the notes that were asked for."""

import json
from datetime import date

import pytest

from loom.vault.checkboxes import checkboxes_in
from loom.vault.note import Note, targets_in
from loom.vault.tags import tags_in
from tests.support.command_line import loom, loom_json, tool
from tests.support.model import call

PIANO = "Home/Piano.md"


def records(box):
    every = box.snapshot().items()
    return [Note(path, data) for path, data in every if path.startswith(("ops/", "builder-inbox/")) and ".md" in path]


def close_a_gap(question="Who tunes the [[Piano]] #music?"):
    id = loom_json("complain", question)["id"]
    loom("builder")
    loom("answer", id, "Ms Okafor tunes the piano.")
    loom("builder")
    return id


def test_records_and_finished_items_add_no_link_tag_or_task(box, phone):
    box.write(PIANO, "The piano is a Yamaha. #music\n- [ ] Oil the pedal\n")
    close_a_gap()
    for text in ("Thinking of [[Piano]] #idea\n- [ ] buy stool", "What make is the piano?", "what is due", "my tasks"):
        phone.send(text)
    version = tool("read", path=PIANO)["version"]
    edit = {"action": "rewrite", "path": PIANO, "old": "a Yamaha", "version": version}
    for verdict in ("dismiss", "approve"):
        loom(
            verdict,
            tool(
                "edit",
                summary=f"To {verdict}",
                reason="See [[Piano]].",
                edits=[edit | {"text": f"an upright ({verdict})"}],
            )["proposal"],
        )
    loom("tick")

    assert "an upright" in box.read(PIANO) and len(records(box)) > 8
    found = {note.path: [*targets_in(note), *tags_in(note), *checkboxes_in(note)] for note in records(box)}
    assert {path: each for path, each in found.items() if each} == {}


def test_a_finished_item_still_turns_private_with_a_note_that_it_names(box):
    box.write(PIANO, "A Yamaha.\n")
    close_a_gap()
    (box.root / "Private").mkdir()
    (box.root / PIANO).rename(box.root / "Private/Piano.md")

    loom("tick")

    assert ["/private/" in note.path for note in records(box) if note.path.startswith("builder-inbox")] == [True]


def test_a_repair_still_holds_when_its_note_is_renamed(box):
    close_a_gap("Who tunes the piano?")
    (box.root / box.notes_in("inbox")[0]).rename(box.root / "Tuner.md")

    assert loom("check", status=None)[0] == 0


def test_a_capture_and_its_title_make_one_note_and_one_record_which_one_undo_takes_back(box, model):
    box.write(PIANO, "The piano is a Yamaha.\n")
    saved = loom_json("capture", "The piano needs a stool")
    model.script(call("title_capture", path=saved["path"], title="Piano stool", related=[PIANO]))
    loom("worker", "tasks")

    assert "title: Piano stool" in box.read(saved["path"]) and "[[Piano]]" in box.read(saved["path"])
    assert [note.get("id") for note in records(box) if note.get("id")] == [saved["change"]]
    assert "private" not in box.read("ops/Logbook.md")
    loom("undo")
    assert not box.notes_in("inbox")


@pytest.mark.parametrize(
    ("text", "is_in_daily"), [("Saw a heron", True), ("Two\n\nparagraphs", False), ("Secret #private", False)]
)
def test_captures_can_go_to_the_daily_note(box, text, is_in_daily):
    box.write(".obsidian/daily-notes.json", '{"folder": "Days"}')
    loom("setup", "--yes", "--set", "LOOM_CAPTURE_TO=daily")

    path = loom_json("capture", text)["path"]

    assert (path == f"Days/{date.today()}.md") == is_in_daily and text in box.read(path)


def test_set_up_hides_the_records_once_and_keeps_the_other_settings(box):
    box.write(".obsidian/app.json", '{"vimMode": true, "userIgnoreFilters": ["Old/", "ops/chats/"]}')

    loom("setup", "--yes", "--hide-records")
    loom("setup", "--yes", "--hide-records")

    settings = json.loads(box.read(".obsidian/app.json"))
    filters = settings["userIgnoreFilters"]
    assert settings["vimMode"] and filters[:3] == ["Old/", "ops/chats/", "ops/history/"] and "ops/" not in filters
    assert len(set(filters)) == len(filters)
    loom("undo", loom_json("capture", "Still recorded")["change"])


def test_passages_connect_no_notes(box):
    box.write("Hall.md", "The piano is old.\n"), box.write("Stool.md", "The piano is black.\n")

    assert len(loom_json("retrieve", "What about the piano?")["citations"]) == 2

    assert "Stool" not in loom("memory", "related", "Hall")[1]


def test_the_doctor_passes_over_templates_but_not_broken_properties(box):
    box.write("Book.md", "---\ncreated: {{date}}\n---\n"), box.write("Bad.md", "---\na: [b\n---\n")

    shown = loom("doctor", status=None)[1]

    assert "Bad.md" in shown and "Book.md" not in shown


def test_the_builder_drops_a_pointless_gap_but_not_one_that_comes_again(box):
    def dropping():
        id = tool("claim_complaint")["complaint"]["id"]
        return loom("tool", "drop_gap", json.dumps({"id": id, "why": "General knowledge."}), status=None)

    loom("complain", "What is the capital of Peru?")
    assert dropping()[0] == 0 and "outcome: dropped" in box.read(box.notes_in("builder-inbox/done")[0])
    loom("complain", "Who tunes the piano?"), loom("complain", "Who tunes the piano?")
    assert dropping()[0] and box.notes_in("builder-inbox/working")
