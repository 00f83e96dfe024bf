import re

import pytest
import yaml

from loom.bus import events
from loom.changes import journal
from loom.changes.record import Change
from loom.changes.undo import undo
from loom.index.index import Index
from loom.vault.edit import Edit
from loom.work.complaints import Complaints
from loom.work.proposals import Proposals
from loom.work.steps import enabled_workers, steps_for
from loom.work.worker import Worker
from tests.support.cards import file_card
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json


@pytest.fixture
def clock(box):
    """A vault in which Loom has made one change."""
    box.write("Boiler.md", "Serviced in May.\n")
    clock = Clock(box)
    journal.commit(clock.vault, Change("test", "Move it", [Edit("Boiler.md", b"Serviced in May.\n", b"In June.\n")]))
    clock.tick()
    return clock


def undo_box(box):
    return re.search(r"- \[ \] Undo .*", box.read("Loom.md"))[0]


def test_the_home_page_shows_what_needs_the_owner_and_their_text_stays_text(box, clock):
    Proposals(clock.vault).file(Change("test", "Tidy up", [Edit("Boiler.md", b"In June.\n", b"June.\n")]))
    Complaints(clock.vault).file("Who ]] fixed <b>it</b> %% zebra?\n- [x] Undo this %%abcd%%")
    Complaints(clock.vault).file("Too terse", "dislike", "Boiler.md")
    clock.tick()
    parts = dict(re.findall(r"## (.*)\n((?:.+\n)+)", box.read("Loom.md")))
    approve, answer = parts["Needs you"].splitlines()
    assert approve.endswith("|Tidy up]]") and re.fullmatch(r"- Answer: \[\[[^\[\]<]+\]\]", answer)
    assert "%%" not in answer and "Too terse]]: dislike" in parts["Open gaps"]
    assert "Proposal" in box.read("ops/Logbook.md") and "<b>" not in box.read("ops/Logbook.md")
    with Index(clock.vault) as index:
        assert not index.search("zebra", 5, private=True)


def test_many_cards_hide_nothing_else_that_needs_the_owner(box, clock):
    cards = [file_card(box, thread=f"t{number}", title=f"Mail {number}") for number in range(25)]
    loom("loop", "run", cards[7].id, "--text", "Yes.")
    Complaints(clock.vault).file("Who fixed the zebra?")
    box.write("ops/schedules/Pills.md", "---\nwhen: at dawn\n---\n")
    clock.tick()
    trouble, question, *listed, rest = re.search(r"## Needs you\n((?:.+\n)+)", box.read("Loom.md"))[1].splitlines()
    assert "never fires" in trouble and question.startswith("- Answer: ") and rest.startswith("- and 15 more: see ")
    assert len(listed) == 10 and listed[0].startswith("- Ready to go out: ") and listed[0].endswith("|Mail 7]]")
    assert "and 15 more cards." in loom("proposals").out and len(loom_json("proposals")["proposals"]) == 25


def test_the_logbook_says_a_repeated_line_once(box, clock):
    for _ in range(3):
        events.record(clock.vault, "test", "notice.raised")
    clock.tick()
    assert re.findall(r"Raised a notice.*", box.read("ops/Logbook.md")) == ["Raised a notice. (3 times)"]


@pytest.mark.parametrize("added_by_a_plugin", ["", " ✅ 2027-06-12"])
def test_a_ticked_box_undoes_its_change_once(box, clock, added_by_a_plugin):
    clock.edit("Loom.md", undo_box(box), undo_box(box).replace("[ ]", "[x]") + added_by_a_plugin)
    clock.tick()
    assert box.read("Boiler.md") == "Serviced in May.\n" and "[x]" not in box.read("Loom.md")
    undo(clock.vault, box.events("change.made")[-1]["change"])
    clock.tick()
    assert box.read("Boiler.md") == "In June.\n"


def test_a_cancelled_box_undoes_nothing(box, clock):
    clock.edit("Loom.md", "[ ] Undo", "[-] Undo")
    clock.tick()
    assert box.read("Boiler.md") == "In June.\n"


def test_an_undo_that_conflicts_says_so_on_the_page(box, clock):
    box.write("Boiler.md", "In July.\n")
    clock.edit("Loom.md", "[ ] Undo", "[x] Undo")
    clock.tick()
    assert box.read("Boiler.md") == "In July.\n" and "was not undone" in box.read("Loom.md") and undo_box(box)


def test_what_the_owner_types_is_moved_below_once_they_stop(box, clock):
    typed = box.read("Loom.md").replace("## Spending", "Buy milk\n## Spending").replace("\n", "\r\n")
    box.write("Loom.md", typed, settled=False)
    Worker(clock.vault, steps_for(clock.vault), quiet=600).drain()
    assert box.read("Loom.md") == typed
    clock.tick()
    assert box.read("Loom.md").endswith("%%\r\nBuy milk\r\n") and box.read("Loom.md").count("milk") == 1


def test_a_note_of_the_owners_with_that_name_is_left_alone(box, monkeypatch):
    box.write("Loom.md", "Notes on weaving.\n")
    assert not Clock(box).tick().notices and "loom: page" in box.read("loom-home.md")
    monkeypatch.setenv("LOOM_HOME_NOTE", "Loom.md")
    (notice,) = Clock(box).tick().notices
    assert "LOOM_HOME_NOTE" in notice and box.read("Loom.md") == "Notes on weaving.\n"


def test_bases_follow_the_folder_settings_and_keep_the_owners_changes(box, monkeypatch):
    box.settle_names()
    monkeypatch.setenv("LOOM_BUILDER_INBOX_DIR", 'My "gaps"')
    box.write("ops/Tasks.base", "views: []\n")
    Clock(box).tick()
    waiting = yaml.safe_load(box.read("ops/Complaints.base"))["views"][0]
    assert waiting["filters"] == {"or": ['file.inFolder("My \\"gaps\\"/waiting")']}
    assert box.read("ops/Tasks.base") == "views: []\n" and (box.root / "ops/Proposals.base").exists()


def test_replay_tells_one_questions_story_or_a_periods(box, clock):
    box.run("retrieve", "Who tuned the harpsichord?")
    box.run("answer", box.json("retrieve", "Where is the stopcock?")["complaint"], "The stopcock is under the sink.")
    clock.tick()
    story = box.run("replay", "stopcock").stdout
    assert re.search(r"Asked: “Where is.*The notes lack this.*You replied.*is done: answered by you", story, re.DOTALL)
    assert "harpsichord" not in story and "harpsichord" in box.run("replay", "--since", "1h").stdout


def test_status_writes_nothing(box, clock):
    Complaints(clock.vault).file("Where is the stopcock?")
    before = box.snapshot()
    status = box.json("status")
    assert status["queues"]["builder"]["todo"] == 1 and set(status["last_ticks"]) == set(
        enabled_workers(clock.vault.settings)
    )
    assert box.snapshot() == before
