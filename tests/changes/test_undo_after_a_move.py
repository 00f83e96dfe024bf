import pytest

from tests.privacy.test_doubt import move
from tests.support.command_line import loom, loom_json, tool

TEXT = "The boiler was serviced in May.\n\nIt is in the cellar.\n"


def add_alias(path):
    edit = {"action": "alias", "path": path, "text": "Heater", "version": tool("read", path=path)["version"]}
    return tool("edit", summary="Alias", reason="Why", edits=[edit])["change"]


@pytest.mark.parametrize("was_indexed", [False, True])
@pytest.mark.parametrize("new", ["Home/Boiler.md", "Gas boiler.md", "private/Heating.md"])
def test_an_edit_is_taken_back_wherever_its_note_is_now(box, new, was_indexed):
    box.write("Boiler.md", TEXT)
    add_alias("Boiler.md")
    if was_indexed:
        loom("index")
    move(box, "Boiler.md", new)
    box.write(new, box.read(new) + "\nMy later words.\n")
    box.write("Boiler.md", "Another note.\n")

    assert loom_json("undo")["paths"] == [new]
    assert (box.read(new), box.read("Boiler.md")) == (f"{TEXT}\nMy later words.\n", "Another note.\n")


def test_a_renamed_capture_goes_to_the_trash_and_its_twin_stays(box):
    first, second = (loom_json("capture", TEXT) for _ in range(2))
    move(box, first["path"], "Notes/Service.md")

    assert "Notes/Service.md is now in .trash/" in loom("undo", first["change"]).out
    assert (box.notes_in("Notes"), box.notes_in("inbox")) == ([], [second["path"]])


def test_undoing_what_has_gone_says_so_and_takes_no_twin(box):
    first, second = (loom_json("capture", TEXT) for _ in range(2))
    (box.root / first["path"]).unlink()

    assert "nothing of change" in loom("undo", first["change"], status=1).err
    assert box.notes_in("inbox") == [second["path"]]


def test_a_move_is_undone_from_a_later_place_but_never_out_of_a_private_folder(box):
    box.write("Boiler.md", TEXT)
    loom("move", "Boiler", "Heater")
    move(box, "Heater.md", "private/Heater.md")
    assert "made private" in loom("undo", status=1).err

    move(box, "private/Heater.md", "Home/Heating.md")
    loom("undo")
    assert box.read("Boiler.md") == TEXT


@pytest.mark.parametrize("command", [("move", "Old", "Boiler"), ("restore", "Boiler.md")], ids=lambda words: words[0])
def test_a_note_that_the_moved_one_was_merged_into_is_left_alone(box, command):
    box.write("Old.md" if command[0] == "move" else ".trash/Boiler.md", TEXT)
    box.write("House.md", "All about the house.\n")
    loom(*command)
    loom("index")
    (box.root / "House.md").write_text(merged := f"All about the house.\n\n{TEXT}")
    (box.root / "Boiler.md").unlink()

    loom("undo", status=1)
    assert box.read("House.md") == merged
