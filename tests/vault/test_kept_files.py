"""An edit keeps the note's own file, and so its creation time, without a moment at which the note is torn."""

import itertools
import os
import signal

import pytest

from loom.core.errors import Conflict
from loom.vault import files
from tests.changes.children import KILLED, at_step, in_child
from tests.changes.test_crashes import fill_disk, interrupt
from tests.support.command_line import loom

OLD, LONGER, SHORTER, THEIRS = b"one\ntwo\n", b"one\nand a half\ntwo\n", b"1\n", b"typed in the editor\n"


def is_still_there(stream, file):
    """The stream keeps the inode's number from being used again."""
    return os.path.samestat(os.fstat(stream.fileno()), file.stat())


def linked_note(box):
    for name in os.listdir(box.root):
        (box.root / name).unlink()
    file = box.write("A.md", OLD)
    os.link(file, box.root / "Twin.md")
    return file


def test_a_move_and_its_undo_keep_the_file_of_a_note_that_they_edit(box):
    box.write("Boiler.md", "")
    file = box.write("A.md", "See [[Boiler]].\n")
    os.link(file, box.root / "Twin.md")
    file.chmod(0o640)
    if hasattr(os, "setxattr"):
        os.setxattr(file, "user.colour", b"red")

    with file.open() as held:
        for command, name in ((["move", "Boiler", "Heater"], "Heater"), (["undo"], "Boiler")):
            loom(*command)

            assert box.read("A.md") == box.read("Twin.md") == f"See [[{name}]].\n"
            assert is_still_there(held, file) and file.stat().st_mode & 0o777 == 0o640
            assert not hasattr(os, "getxattr") or os.getxattr(file, "user.colour") == b"red"
    assert not list(box.root.glob(".loom-tmp*"))


@pytest.mark.parametrize("new", [LONGER, SHORTER])
def test_a_kill_at_any_step_tears_nothing_and_the_sweep_brings_the_file_back(box, new):
    for step in itertools.count():
        file = linked_note(box)
        was_killed = in_child(lambda file=file: files.edit(file, new, OLD), at_step(step)) == KILLED
        found = file.read_bytes()
        assert found in (OLD, new)

        files.sweep(box.root)

        assert box.snapshot() == {"A.md": found, "Twin.md": found} and file.samefile(box.root / "Twin.md"), step
        if not was_killed:
            break
    assert step > 6 and found == new


def test_a_kill_in_the_middle_of_the_write_is_mended_too(box):
    def cut_off(file, data):
        with file.open("r+b") as stream:
            stream.write(data)
        os.kill(os.getpid(), signal.SIGKILL)

    file = linked_note(box)
    assert in_child(lambda: files.edit(file, SHORTER, OLD), lambda: setattr(files, "_overwrite", cut_off)) == KILLED
    assert file.read_bytes() == SHORTER

    files.sweep(box.root)

    assert box.snapshot() == {"A.md": SHORTER, "Twin.md": SHORTER}


@pytest.mark.parametrize("name", ["A.md", "Twin.md"])
def test_what_is_typed_after_a_kill_outlasts_the_sweep(box, name):
    for step in range(9):
        file = linked_note(box)
        in_child(lambda file=file: files.edit(file, LONGER, OLD), at_step(step))
        (box.root / name).write_bytes(THEIRS)

        files.sweep(box.root)

        assert (box.root / name).read_bytes() == THEIRS and sorted(os.listdir(box.root)) == ["A.md", "Twin.md"]


@pytest.mark.parametrize("strike", [fill_disk, interrupt])
def test_a_full_disk_or_ctrl_c_at_any_step_tears_nothing(box, strike):
    def attempt():
        try:
            files.edit(file, LONGER, OLD)
        except KeyboardInterrupt:
            return "stopped"

    for step in range(12):
        file = linked_note(box)

        told = in_child(attempt, at_step(step, strike))

        assert {file.read_bytes(), (box.root / "Twin.md").read_bytes()} <= {OLD, LONGER}, step
        assert told == "stopped" or (file.read_bytes() == LONGER) == (told == "None"), step


def save_in_place(file):
    file.write_bytes(THEIRS)


def save_by_renaming(file):
    file.with_name("saved").write_bytes(THEIRS)
    os.rename(file.with_name("saved"), file)


@pytest.mark.parametrize("save", [save_in_place, save_by_renaming])
def test_a_save_at_any_step_is_kept(box, save):
    for step in itertools.count():
        file, mark = linked_note(box), box.root / "did save"

        def strike(file=file, mark=mark):
            save(file)
            mark.write_text("")

        in_child(lambda file=file: files.edit(file, LONGER, OLD), at_step(step, strike))

        if not mark.exists():
            break
        assert file.read_bytes() == THEIRS and not list(box.root.glob(".loom-tmp*")), step
    assert step > 6


def test_a_save_that_has_only_emptied_the_stand_in_is_kept(box, monkeypatch):
    file, overwrite, editors = linked_note(box), files._overwrite, []
    monkeypatch.setattr(files, "_overwrite", lambda *given: (editors.append(file.open("wb")), overwrite(*given)))

    files.edit(file, LONGER, OLD)

    with editors[0] as stream:
        stream.write(THEIRS)
    assert file.read_bytes() == THEIRS


def test_a_file_system_that_cannot_swap_gets_a_new_file(box, monkeypatch):
    monkeypatch.setattr(files, "exchange", lambda *_: False)
    file = box.write("A.md", OLD)

    files.edit(file, LONGER, OLD)

    assert box.snapshot() == {"A.md": LONGER}


def test_a_note_that_has_changed_or_gone_or_would_pass_the_limit_is_left_alone(box):
    file = box.write("A.md", THEIRS)

    for each in (file, box.root / "Gone.md"):
        with pytest.raises(Conflict):
            files.edit(each, LONGER, OLD)
    with pytest.raises(files.TooLarge):
        files.edit(file, bytes(files.MAX_NOTE_BYTES + 1), THEIRS)
    assert box.snapshot() == {"A.md": THEIRS}
