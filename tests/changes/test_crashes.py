import errno
import itertools
import os
import shutil

import pytest

from loom.changes import journal
from loom.changes import record as records
from loom.changes.record import Change
from loom.changes.undo import undo
from loom.core.errors import Conflict, Refused
from loom.vault import files
from loom.vault.edit import Edit
from tests.changes.children import KILLED, at_step, bound_by_permissions, files_up_to, in_child

BEFORE = {"A.md": b"\xef\xbb\xbfone\r\ntwo\r\n", "Old.md": b"old\n", "Deep/Z.md": b"keep\nwrong\nend\n"}
AFTER = {
    "A.md": b"\xef\xbb\xbfone\r\ntwo\r\n\r\nadded\r\n",
    "New/N.md": b"new\n",
    "Deep/Z.md": b"keep\nright\nend\n",
}
CHANGE = Change(
    "test",
    "Four notes",
    [Edit(path, BEFORE.get(path), AFTER.get(path)) for path in ("A.md", "New/N.md", "Old.md", "Deep/Z.md")],
)
TYPED = b"typed after the crash\n"


def notes(box):
    return {path: data for path, data in box.snapshot(bookkeeping=False).items() if not path.startswith(".trash/")}


def afresh(box, operation="commit"):
    """A new vault, the operation, and the notes without and with it."""
    shutil.rmtree(box.root)
    for path, data in BEFORE.items():
        box.write(path, data)
    vault = box.vault()
    vault.require_writable()
    if operation == "commit":
        return vault, lambda: journal.commit(vault, CHANGE, "key").id, BEFORE, AFTER
    journal.commit(vault, CHANGE)
    return vault, lambda: undo(vault)[0].id, AFTER, BEFORE


def stands(vault):
    return any(
        not record.note.get("undone") for record in records.newest_first(vault) if record.summary == "Four notes"
    )


@pytest.mark.parametrize("edited", [None, "A.md", "Deep/Z.md"])
@pytest.mark.parametrize("operation", ["commit", "undo"])
def test_a_kill_at_any_step_leaves_all_or_nothing(box, operation, edited):
    outcomes = set()
    for step in itertools.count():
        vault, action, without, made = afresh(box, operation)
        if in_child(action, at_step(step)) != KILLED:
            break
        if edited:
            box.write(edited, (box.root / edited).read_bytes().replace(b"\n", b"\n" + TYPED, 1))

        journal.recover(vault)

        found = notes(box)
        assert not edited or TYPED in found[edited]
        found = {path: data.replace(TYPED, b"") for path, data in found.items()}
        assert found in (without, made), step
        assert stands(vault) == (found == AFTER), step
        assert not box.notes_in("ops/history/pending")
        outcomes.add(found == made)
    assert outcomes == {False, True}


def test_a_kill_during_recovery_is_recovered_too(box):
    for step in itertools.count():
        vault = half_made(box)
        box.write("Deep/Z.md", BEFORE["Deep/Z.md"] + TYPED)
        was_killed = in_child(lambda vault=vault: journal.recover(vault), at_step(step)) == KILLED
        journal.recover(vault)
        assert notes(box) == BEFORE | {"Deep/Z.md": BEFORE["Deep/Z.md"] + TYPED}, step
        if not was_killed:
            break
    assert step > 10


def half_made(box, written=3):
    vault = afresh(box)[0]
    record = records.pending_record(vault, "abcdefghjk", CHANGE)
    box.write(record.note.path, record.note.data)
    for path, _, after, _ in CHANGE.edits[:written]:
        box.write(path, after) if after else (box.root / path).unlink()
    return vault


def test_replaced_words_survive_when_the_owner_edits_the_replacement_before_recovery(box):
    vault = half_made(box, written=4)
    box.write("Deep/Z.md", b"keep\nright, I think\nend\n")

    journal.recover(vault)

    assert notes(box) == BEFORE | {"Deep/Z.md": b"keep\nright, I think\nend\n"}
    (kept,) = box.notes_in(".trash/ops")
    assert "-wrong" in box.read(kept)


def test_a_journal_that_sync_brings_back_is_not_applied_again(box):
    vault, action, *_ = afresh(box)
    record = records.find(vault, action())
    undo(vault)
    box.write(f"ops/history/pending/{record.note.title}.md", record.note.data)

    journal.recover(vault)

    assert notes(box) == BEFORE
    assert not box.notes_in("ops/history/pending")


def fill_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize("strike", [fill_disk, interrupt])
def test_an_error_or_ctrl_c_at_any_step_leaves_no_half_change_even_before_recovery(box, strike):
    def attempt():
        try:
            return action()
        except KeyboardInterrupt:
            return "stopped"

    for step in itertools.count():
        vault, action, *_ = afresh(box)
        if in_child(action, at_step(step)) != KILLED:
            break
        vault, action, *_ = afresh(box)
        in_child(attempt, at_step(step, strike))
        assert {path: data for path, data in notes(box).items() if ".loom-tmp" not in path} in (BEFORE, AFTER), step
        action()
        assert {path: notes(box)[path] for path in AFTER} == AFTER
        assert len(list(records.newest_first(vault))) == 1
    assert step > 20


@pytest.mark.parametrize("limit", [10, 50_000], ids=["no room for the record", "no room for the last note"])
def test_a_full_disk_is_one_error_and_changes_nothing(box, limit):
    vault = afresh(box)[0]
    long = box.write("Long.md", b"a line\n" * 20_000).read_bytes()
    change = CHANGE._replace(edits=[*CHANGE.edits, Edit("Long.md", long, long + b"more\n")])

    told = in_child(lambda: journal.commit(vault, change), files_up_to(limit))

    assert told.startswith("The disk is full")
    journal.recover(vault)
    assert notes(box) == BEFORE | {"Long.md": long}
    assert not box.notes_in("ops/history")


@pytest.mark.parametrize("locked", ["Deep", "Deep/Z.md", "ops"])
def test_a_read_only_place_is_one_error_and_changes_nothing(box, locked):
    vault, action, *_ = afresh(box)
    (box.root / locked).chmod(0o555)

    told = in_child(action, bound_by_permissions)

    (box.root / locked).chmod(0o755)
    assert told.startswith("No permission") and locked in told
    journal.recover(vault)
    assert notes(box) == BEFORE


@pytest.mark.parametrize("path", ["Old.md", "Deep/Z.md"])
def test_a_note_saved_in_the_middle_of_a_change_is_kept(box, monkeypatch, path):
    _, action, *_ = afresh(box)
    exchange = files.exchange
    saved = AFTER.get(path, b"") + TYPED

    def while_the_owner_saves(*paths):
        box.write(path, saved)
        return exchange(*paths)

    monkeypatch.setattr(files, "exchange", while_the_owner_saves)
    with pytest.raises(Conflict):
        action()
    assert notes(box) == BEFORE | {path: saved}


def test_a_linked_file_is_not_replaced_by_a_copy(box):
    (box.root / "Link.md").symlink_to(box.write("Real.md", "real\n"))
    with pytest.raises(Refused, match="symbolic link"):
        journal.commit(box.vault(), Change("test", "Edit", [Edit("Link.md", b"real\n", b"other\n")]))
    assert (box.root / "Link.md").is_symlink()
