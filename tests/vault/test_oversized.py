"""A note past the limit is never read whole. The files are sparse, and larger than the memory that a child may take."""

import os
import resource
from contextlib import suppress

import pytest

from tests.changes.children import in_child
from tests.support.command_line import loom

HUGE = 3_000_000_000


def huge(box, path):
    os.truncate(box.write(path, "Words about tides.\n"), HUGE)


def said(*arguments):
    def capped():
        with suppress(ValueError):  # macOS has no such cap
            resource.setrlimit(resource.RLIMIT_DATA, (HUGE - 1, HUGE - 1))

    def run():
        ran = loom(*arguments, status=None)
        return f"{ran.status} {ran.out}{ran.err}"

    return in_child(run, capped)


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("Long.md", ["why", "Long"]),
        ("Long.canvas", ["why", "Long.canvas"]),
        ("Long.md", ["move", "Long", "Other"]),
        ("ops/Vault.md", ["home", "--here"]),
    ],
)
def test_a_command_that_needs_the_note_names_the_limit(box, path, command):
    huge(box, path)

    told = said(*command)

    assert told[0] != "0" and "16 MB" in told


@pytest.mark.parametrize("path", ["Long.md", "Long.canvas", "Long.base", ".trash/Long.md", "builder-inbox/todo/L.md"])
def test_commands_that_do_not_need_it_go_on(box, path):
    box.write("Tides.md", "The tide turns twice a day.\n")
    box.write("Sea.md", "> [!loom] Added by Loom\n> Tides.\n>\n> - “Words about tides.” — [[Long]]\n")
    huge(box, path)

    for command in (["search", "tide"], ["why", "Sea"], ["lint"], ["restore"], ["complain", "No moon"], ["tick"]):
        told = said(*command)
        assert told[0] in "01" and "Unexpected" not in told and "at most" not in told, (command, told)


def test_an_edit_is_undone_only_if_the_note_can_still_be_read(box):
    box.write("Boiler.md", "Old.\n")
    box.write("Long.md", "See [[Boiler]].\n")
    loom("move", "Boiler", "Heater")
    os.truncate(box.root / "Long.md", HUGE)

    assert "16 MB" in said("undo")
    assert (box.root / "Heater.md").exists() and (box.root / "Long.md").stat().st_size == HUGE


@pytest.mark.parametrize("path", ["Page.html", "Sketch.excalidraw", ".obsidian/snippets/banner.css"])
def test_a_page_past_the_limit_may_use_any_picture(box, path):
    box.write("lonely.png", b"picture")
    assert "lonely.png" in said("lint")
    huge(box, path)

    shown = said("lint")

    assert "lonely.png" not in shown and "MemoryError" not in shown
