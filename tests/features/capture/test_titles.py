from datetime import timedelta

import pytest

from loom.changes.undo import undo
from loom.features.capture.save import capture
from loom.vault.note import Note
from loom.vault.vault import local_now
from loom.work.steps import steps_for
from loom.work.worker import Worker
from tests.support.model import HttpError, after, call, say

THOUGHT = "the boiler is knocking again\n"
TITLE = call("title_capture", path="Boiler.md", title="Boiler: knocking", related=["Boiler"])


@pytest.fixture
def path(box, model):
    box.write("Boiler.md", "The boiler hangs in the cellar.\n")
    saved = capture(box.vault(), THOUGHT)
    assert saved.queued and not model.requests
    return saved.path


def run_tasks(box, later=timedelta()):
    vault = box.vault(now=lambda: local_now() + later)
    Worker(vault, steps_for(vault, "tasks")).drain()


def test_the_job_titles_and_links_its_own_capture_once(box, model, path):
    model.script(TITLE)

    run_tasks(box)
    run_tasks(box)

    note = Note.from_text(path, box.read(path))
    assert (note.get("title"), note.aliases) == ("Boiler: knocking", ["Boiler: knocking"])
    assert note.body == f"{THOUGHT}\n> [!loom] Related\n> - [[Boiler]]\n"
    (request,) = model.requests
    assert "hangs in the cellar" in request.prompt


def test_a_capture_edited_in_the_middle_of_the_run_is_titled_later(box, model, path):
    edited = f"{THOUGHT}only at night\n"
    model.script(after(lambda: box.write(path, edited), TITLE), TITLE)

    run_tasks(box)
    assert (box.read(path), len(model.requests)) == (edited, 1)

    run_tasks(box, timedelta(hours=1))
    assert edited in box.read(path) and "title:" in box.read(path)


@pytest.mark.parametrize(("reply", "state"), [(HttpError(529), "todo"), (say("No."), "failed")])
def test_with_no_title_the_capture_stays_as_it_was(box, model, path, reply, state):
    model.respond = lambda request: reply

    run_tasks(box)

    assert box.read(path) == THOUGHT
    assert len(box.notes_in(f"ops/queues/tasks/{state}")) == 1


@pytest.mark.parametrize("since", ["undone", "made private"])
def test_a_capture_that_is_gone_or_private_costs_no_request(box, model, path, since):
    undo(box.vault()) if since == "undone" else box.write(path, f"---\nloom: private\n---\n{THOUGHT}")

    run_tasks(box)

    assert not model.requests and not box.notes_in("ops/queues/tasks/todo")


def test_a_private_capture_gets_no_job_and_no_telling_name(box, model):
    saved = capture(box.vault(), f"---\nloom: private\n---\n{THOUGHT}")

    assert not saved.queued
    assert "boiler" not in saved.path + box.read("events.jsonl")
