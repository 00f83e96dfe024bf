import os
import tempfile

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, invariant, rule

from loom.bus.item import failure_section, result_section, section
from loom.bus.queue import Queue
from loom.core.errors import Conflict, NotFound, UsageError
from loom.core.settings import load_settings
from loom.vault.names import id_for
from loom.vault.vault import Vault


@pytest.fixture
def queue(box):
    return Queue(box.vault(), "jobs", "jobs")


def test_one_claim_at_a_time_even_when_the_note_is_rewritten(queue):
    queue.add("Job", "text", {})
    (listed,) = queue.entries("todo")
    with queue.claim(listed) as item:
        queue.update(item, {"step": 1})
        for entry in (listed, *queue.entries("working")):
            with queue.claim(entry) as second:
                assert second is None
        with pytest.raises(Conflict), queue.hold(item):
            pass
    with queue.claim(queue.entries("working")[0]) as abandoned:
        assert abandoned.id == item.id


def test_no_move_overwrites(box, queue):
    item = queue.add("Job", "first", {})
    twin = box.write(item.path.replace("todo", "failed"), "a copy that sync left")

    moved = queue.move(item, "failed")

    assert twin.read_text() == "a copy that sync left"
    assert (moved.id, queue.current(moved).text) == (item.id, "first")


def test_an_update_keeps_what_the_owner_typed_and_a_stale_move_is_refused(box, queue):
    item = queue.add("Job", "text", {})
    box.write(item.path, box.read(item.path) + "typed since\n").rename(
        box.write("jobs/failed/x", "").with_name(item.note.title + ".md")
    )

    updated = queue.update(item, {"count": 2}, section("Result", "fine"))

    assert (updated.state, updated.text, updated.number("count")) == ("failed", "text\ntyped since", 2)
    with pytest.raises(Conflict):
        queue.move(item, "done")


def test_an_item_is_found_by_the_start_of_its_id(queue):
    for id in ("abcd111111", "abcd222222"):
        queue.add("Job", id, {}, id=id)
    assert queue.find(" ~ABCD1").text == "abcd111111"
    with pytest.raises(UsageError):
        queue.find("abcd")
    with pytest.raises(NotFound):
        queue.find("a")


@pytest.mark.parametrize(
    "name", [".hidden.md", "a.sync-conflict-20260101-101010-ABC.md", "a (Conflicted copy Pad 202601011010).md", "a.png"]
)
def test_what_sync_leaves_is_not_an_item(box, queue, name):
    box.write(f"jobs/todo/{name}", "text")
    assert queue.entries("todo") == []


STATES = ("todo", "working", "done", "failed")
TEXTS = st.lists(st.sampled_from(["a", "---", "\n", "id: x", "## Failed", "é/", "\u2028", '"', "#"]), max_size=5).map(
    "".join
)


class Folders(RuleBasedStateMachine):
    """Loom and the owner file, edit and move items. Each is always in exactly one place, with all its words."""

    ids = Bundle("ids")

    def __init__(self):
        super().__init__()
        self.queue = Queue(Vault(load_settings(vault=tempfile.mkdtemp())), "jobs", "jobs")
        self.expected, self.drops = {}, 0

    @rule(target=ids, key=st.integers(0, 4), title=TEXTS, text=TEXTS)
    def add(self, key, title, text):
        item = self.queue.add(title, f"<{text}>", {"title": title}, id=id_for(key))
        self.expected.setdefault(item.id, ["todo", f"<{text}>"])
        return item.id

    @rule(target=ids, text=TEXTS)
    def drop(self, text):
        self.drops += 1
        file = self.queue.state_folder("todo") / "Same name.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"<{text}>")
        os.utime(file, (self.drops,) * 2)
        (entry,) = (entry for entry in self.queue.entries("todo") if entry.dropped)
        with self.queue.claim(entry) as item:
            self.expected[item.id] = ["working", f"<{text}>"]
        return item.id

    @rule(id=ids, state=st.sampled_from(STATES), by_hand=st.booleans())
    def move(self, id, state, by_hand):
        item = self.queue.find(id)
        if by_hand:
            os.renames(self.queue.vault.root / item.path, self.queue.state_folder(state) / f"{item.note.title}.md")
        else:
            self.queue.move(item, state)
        self.expected[id][0] = state

    @rule(id=ids, value=TEXTS)
    def update(self, id, value):
        self.queue.update(self.queue.find(id), {"value": value}, section("Result", value))
        assert self.queue.find(id).note.get("value") == value.strip()

    @invariant()
    def each_item_is_in_one_place(self):
        found = sorted((item.id, [item.state, item.text]) for item in self.queue.items(*STATES))
        assert found == sorted(self.expected.items())


Folders.TestCase.settings = settings(max_examples=30, stateful_step_count=20)
TestFolders = Folders.TestCase


def test_the_last_failure_and_the_result_are_read_back_as_they_were_given(queue):
    item = queue.add("Job", "## Failed\nThe owner's own heading.", {})
    assert (item.failure, item.failure_count, item.result) == ("", 0, "")
    for text in (failure_section("No disk."), failure_section("No line.\n\nTry later."), result_section("Done.")):
        item = queue.update(item, append=text)
    assert (item.failure, item.failure_count, item.result) == ("No line.\n\nTry later.", 2, "Done.")
