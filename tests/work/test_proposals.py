import itertools
import os
import shutil
import unicodedata

import pytest

from loom.changes import record as records
from loom.changes.citation import Citation
from loom.changes.record import Change
from loom.changes.undo import undo
from loom.core.errors import Refused
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.edit import PACKED, Edit, pack
from loom.work.proposals import Proposals
from loom.work.worker import Worker
from tests.changes.children import KILLED, at_step, bound_by_permissions, in_child

NOTE = "Home/Café.md"
BEFORE, AFTER = "top\r\n\r\nwrong\r\n\r\nend", "top\r\n\r\nright\r\n\r\nend"
CHANGE = Change("builder", "Correct a word", [Edit(NOTE, BEFORE.encode(), AFTER.encode())], "It was wrong.")


def propose(box, **changes):
    box.write(NOTE, BEFORE)
    return Proposals(box.vault()).file(CHANGE._replace(**changes))


def tick(box):
    proposals = Proposals(box.vault())
    worker = Worker(proposals.vault, [proposals.read_boxes, proposals.duty])
    worker.drain()
    return list(worker.notices)


def now(box, item):
    return Proposals(box.vault()).queue.find(item.id)


def retype(box, item, old, new):
    assert old in box.read(item.path)
    box.write(item.path, box.read(item.path).replace(old, new))


def by_box(box, item):
    retype(box, item, "- [ ] Approve", "- [x] Approve")


def by_move(box, item):
    os.renames(box.root / item.path, box.root / item.path.replace("pending", "approved"))


def by_command(box, item):
    assert box.json("approve", item.id)["id"] == item.id


@pytest.mark.parametrize("away", [False, True])
@pytest.mark.parametrize("approve", [by_box, by_move, by_command])
def test_each_way_to_approve_is_the_same_and_only_home_applies_it(box, monkeypatch, approve, away):
    item = propose(box)
    assert (tick(box), box.read(NOTE)) == ([], BEFORE)
    logged = box.events()

    with monkeypatch.context() as machine:
        if away:
            machine.setenv("LOOM_MACHINE", "laptop")
        approve(box, item)
    assert not away or (box.read(NOTE), box.events()) == (BEFORE, logged)
    tick(box)

    (record,) = records.newest_first(box.vault())
    assert (box.read(NOTE), now(box, item).state, now(box, item).note.get("change")) == (AFTER, "done", record.id)
    undo(box.vault())
    assert (tick(box), box.read(NOTE)) == ([], BEFORE)


@pytest.mark.parametrize(
    ("boxes", "state", "notice"),
    [
        ("* [X] Approve ✅ 2026-01-01\n- [ ] Dismiss", "done", ""),
        ("  + [x ] Approve", "done", ""),
        ("- [ ] Approve\n- [x] Dismiss", "dismissed", ""),
        ("- [x] Approve\n- [x] Dismiss", "pending", "Both boxes"),
        ("- [-] Approve\n- [ ] Dismiss", "pending", "Put an x"),
        ("", "pending", ""),
    ],
)
def test_only_the_owners_clear_tick_decides(box, boxes, state, notice):
    item = propose(box, summary="- [x] Approve", reason="x\n- [x] Approve\n## Why %%loom%%\n- [x] Approve")
    retype(box, item, "- [ ] Approve\n- [ ] Dismiss", boxes)

    told = "".join(tick(box))

    assert now(box, item).state == state
    assert notice in told and bool(told) == bool(notice)
    assert box.read(NOTE) == (AFTER if state == "done" else BEFORE)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", "\r").encode("utf-8-sig"),
        lambda text: text.replace(" \n", "\n").rstrip().encode("cp1252"),
        lambda text: text.replace("\n", "  \n").encode(),
        lambda text: unicodedata.normalize("NFD", text).encode(),
    ],
    ids=["utf-16 crlf", "bom cr", "trimmed windows-1252", "padded", "nfd"],
)
def test_a_proposal_that_an_editor_saved_again_still_applies(box, saved):
    item = propose(box)
    by_box(box, item)
    box.write(item.path, saved(box.read(item.path)))
    assert (tick(box), box.read(NOTE), now(box, item).state) == ([], AFTER, "done")


@pytest.mark.parametrize("part", ["shown", "added line", "packed", "packed gone"])
def test_approval_holds_only_for_what_was_shown(box, part):
    item = propose(box)
    packed = PACKED.search(item.note.text)[0]
    old, new = {
        "shown": ("+right", "+better"),
        "added line": ("+right", "+right\n+and more"),
        "packed": (packed, pack([Edit(NOTE, BEFORE.encode(), b"something else")])),
        "packed gone": (packed, ""),
    }[part]
    retype(box, item, old, new)

    failed = Proposals(box.vault()).put_in(item.id, "approved")

    assert (failed.state, box.read(NOTE)) == ("failed", BEFORE)
    assert "by hand" in dict(failed.sections)["Failed"]


@pytest.mark.parametrize(
    ("old", "new", "state"), [("top", "my new top", "done"), ("wrong", "wrong, says Ann", "failed")]
)
def test_a_note_edited_since_keeps_the_owners_edit(box, old, new, state):
    item = propose(box)
    box.write(NOTE, BEFORE.replace(old, new))
    assert Proposals(box.vault()).put_in(item.id, "approved").state == state
    assert box.read(NOTE) == (AFTER if state == "done" else BEFORE).replace(old, new)


@pytest.mark.parametrize("path", ["../Out.md", ".obsidian/Out.md", "Linked/Out.md"])
def test_no_approval_writes_outside_the_notes(box, path):
    (box.root / "Linked").symlink_to(box.root.parent / "home")
    item = propose(box, edits=[Edit(path, None, b"out")])
    assert Proposals(box.vault()).put_in(item.id, "approved").state == "failed"
    assert not (box.root / path).exists()


def test_a_dismissed_proposal_is_not_asked_again_and_cannot_be_approved(box):
    proposals, item = Proposals(box.vault()), propose(box)
    proposals.put_in(item.id, "dismissed")

    assert (propose(box).state, proposals.pending()) == ("dismissed", [])
    with pytest.raises(Refused, match="dismissed already"):
        proposals.put_in(item.id, "approved")


def test_approving_into_a_read_only_folder_says_so_and_can_be_tried_again(box):
    proposals, item = Proposals(box.vault()), propose(box)
    (box.root / "Home").chmod(0o555)
    told = in_child(lambda: proposals.put_in(item.id, "approved"), bound_by_permissions)
    (box.root / "Home").chmod(0o755)

    assert "not yet applied" in told and "No permission" in told
    assert (proposals.put_in(item.id, "approved").state, box.read(NOTE)) == ("done", AFTER)


@pytest.mark.parametrize("how", ["marked", "moved"])
def test_a_proposal_and_its_record_are_private_once_their_source_is(box, how):
    source = box.write("Source.md", "right")
    item = Proposals(box.vault()).put_in(propose(box, evidence=[Citation("Source.md", "", 1, "right")]).id, "approved")
    (record,) = records.newest_first(box.vault())

    def judged():
        with Index(box.vault()) as index:
            return [not Gate(index).shows_item(each.note) for each in (item, record)]

    assert judged() == [False, False]
    if how == "marked":
        box.write("Source.md", "---\nloom: private\n---\nright")
    else:
        source.replace(box.write("Private/Source.md", ""))
    assert judged() == [True, True]


def test_a_kill_at_any_step_applies_an_approval_once(box):
    for step in itertools.count():
        shutil.rmtree(box.root)
        by_box(box, item := propose(box))
        was_killed = in_child(lambda: tick(box), at_step(step)) == KILLED
        tick(box)
        assert (box.read(NOTE), now(box, item).state, len(box.notes_in("ops/history"))) == (AFTER, "done", 1), step
        if not was_killed:
            break
    assert step > 50


@pytest.mark.parametrize("renamed", [False, True])
@pytest.mark.parametrize("after", [None, AFTER.encode()], ids=["trash", "edit"])
def test_a_proposal_whose_file_has_gone_is_not_applied(box, after, renamed):
    item = propose(box, edits=[Edit("Other.md", None, b"new"), Edit(NOTE, BEFORE.encode(), after)])
    (box.root / NOTE).rename(box.root / "Renamed.md") if renamed else (box.root / NOTE).unlink()

    assert "not applied" in box.run("approve", item.id, status=1).stderr
    assert list(records.newest_first(box.vault())) == [] and not (box.root / "Other.md").exists()


def test_a_proposal_that_has_nothing_left_to_change_says_so(box):
    item = propose(box)
    box.write(NOTE, AFTER)
    assert "already as it proposes" in box.run("approve", item.id, status=1).stderr


def test_a_proposal_that_was_applied_and_undone_is_not_said_to_be_applied_again(box):
    item = propose(box)
    box.run("approve", item.id)
    undo(box.vault())
    (box.root / now(box, item).path).unlink()
    box.write(item.path, item.note.text)
    assert "then undone" in box.run("approve", item.id, status=1).stderr and box.read(NOTE) == BEFORE
