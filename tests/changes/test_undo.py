from datetime import UTC, datetime, timedelta

import pytest

from loom.changes import journal
from loom.changes import record as records
from loom.changes.record import Change
from loom.changes.undo import undo
from loom.core.errors import Conflict, NotFound, Refused
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.edit import Edit
from loom.vault.note import Note

CALLOUT = "> [!loom] Added\n> by Loom\n"
TEXT = "# Café\nfirst\n\nsecond\n"
SAVED_AS = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16 crlf": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "odd yaml": lambda text: f"---\nz:   01234 # why\nday: {{{{date}}}}\non: no\n---\n{text}".encode(),
}


def change(box, edit, path="N.md"):
    note = Note(path, (box.root / path).read_bytes())
    return journal.commit(box.vault(), Change("test", "An edit", [Edit(path, note.data, edit(note).data)]))


def add_callout(note):
    return note.appended(CALLOUT)


def add_alias(note):
    return note.with_list_item("aliases", "Other")


@pytest.mark.parametrize("edit", [add_callout, add_alias])
@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_undo_and_redo_restore_the_exact_bytes(box, saved, edit):
    file = box.write("N.md", saved(TEXT))
    change(box, edit)
    edited = file.read_bytes()

    _, undoing = undo(box.vault())
    assert file.read_bytes() == saved(TEXT) != edited
    undo(box.vault(), undoing.id)
    assert file.read_bytes() == edited


@pytest.mark.parametrize("edit", [add_callout, add_alias])
@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_undo_keeps_a_later_edit_elsewhere(box, saved, edit):
    file = box.write("N.md", saved(TEXT))
    change(box, edit)
    later = saved(TEXT.replace("first", "first, and déjà more"))
    file.write_bytes(edit(Note("N.md", later)).data)

    undo(box.vault())

    assert file.read_bytes() == later


@pytest.mark.parametrize("saved", [SAVED_AS[name] for name in ("bom", "crlf", "utf-16 crlf", "windows-1252")])
def test_undo_follows_a_note_that_was_saved_again_in_another_form(box, saved):
    file = box.write("N.md", TEXT)
    change(box, lambda note: Note.from_text("N.md", "# Bar\nfirst\n\nsecond\n"))
    file.write_bytes(saved("# Bar\nfirst\n\nsecond\nthé end\n"))

    undo(box.vault())

    assert file.read_bytes() == saved(f"{TEXT}thé end\n")


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (f"mine\n\n{CALLOUT}\nnext\n", "mine\n\nnext\n"),
        (f"mine\n\n{CALLOUT}next", "mine\n\nnext"),
        (f"mine\n\nbetween\n\n{CALLOUT}", "mine\n\nbetween\n"),
        (f"mine\n\n{CALLOUT}> my remark\n", "mine\n\n> my remark\n"),
        (f"mine, reworded\n\n{CALLOUT}", "mine, reworded\n"),
    ],
)
def test_undo_keeps_the_owners_paragraphs_apart(box, later, expected):
    box.write("N.md", "mine\n")
    change(box, add_callout)
    box.write("N.md", later)

    undo(box.vault())

    assert box.read("N.md") == expected


@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        (add_callout, "by Loom", "by Loom, and by me"),
        (add_callout, "> by Loom", "> mine\n> by Loom"),
        (add_alias, "- Other\n", "- Other\n- Mine\n"),
    ],
    ids=["same line", "inside the block", "a list item that needs Loom's key"],
)
def test_a_true_conflict_is_refused_and_changes_nothing(box, edit, old, new):
    box.write("N.md", "---\ntags:\n- home\n---\nmine\n")
    change(box, edit)
    box.write("N.md", box.read("N.md").replace(old, new))
    before = box.snapshot()

    with pytest.raises(Conflict, match="edited in the same place"):
        undo(box.vault())

    assert box.snapshot() == before


@pytest.mark.parametrize("later", ["new\nand mine\n", None])
def test_one_conflict_holds_back_the_whole_undo(box, later):
    box.write("A.md", "b\n")
    journal.commit(box.vault(), Change("test", "Two", [Edit("A.md", b"b\n", b"a\n"), Edit("New.md", None, b"new\n")]))
    box.write("New.md", later) if later else box.write("A.md", "b\n").unlink()
    before = box.snapshot()

    with pytest.raises(Conflict):
        undo(box.vault())

    assert box.snapshot() == before


def test_deleting_means_the_trash_and_overwrites_nothing_there(box):
    box.write(".trash/N.md", "the owner's own deletion")
    box.write("N.md", "words")
    journal.commit(box.vault(), Change("test", "Trash", [Edit("N.md", b"words", None)]))
    assert box.snapshot(bookkeeping=False) == {".trash/N.md": b"the owner's own deletion", ".trash/N 2.md": b"words"}

    undo(box.vault())

    assert box.read("N.md") == "words"


def test_a_chain_of_undos_knows_whether_the_change_stands(box):
    vault = box.vault()
    box.write("N.md", "mine\n")
    first = newest = change(box, add_callout)
    for stands in (False, True, False, True):
        _, newest = undo(vault, newest.id)
        assert (CALLOUT in box.read("N.md")) == stands
        assert bool(records.find(vault, first.id).note.get("undone")) != stands


def test_undo_walks_back_and_then_says_that_nothing_is_left(box):
    box.write("N.md", "mine\n")
    made = [change(box, edit).id for edit in (add_callout, add_alias)]

    assert [undo(box.vault())[0].id for _ in made] == made[::-1]
    assert box.read("N.md") == "mine\n"
    with pytest.raises(NotFound):
        undo(box.vault())
    with pytest.raises(Refused, match="undone already"):
        undo(box.vault(), made[0])


def test_an_undo_is_private_when_the_source_of_its_words_is(box):
    vault = box.vault()
    box.write("Source.md", "quoted\n")
    journal.commit(vault, Change("test", "Copy", [Edit("N.md", None, b"quoted\n")], sources=["Source.md"]))
    _, undoing = undo(vault)
    with Index(vault) as index:
        assert Gate(index).shows_item(undoing.note)

    box.write("Source.md", "---\nloom: private\n---\nquoted\n")

    with Index(vault) as index:
        assert not Gate(index).shows_item(undoing.note)


@pytest.mark.parametrize("days_off", [(365, 0, 0), (0, 0, -365), (0, 365, 0)])
def test_a_bare_undo_goes_back_in_the_order_of_making_whatever_the_clock_said(box, days_off):
    now = datetime(2026, 3, 1, tzinfo=UTC)
    for number, days in enumerate(days_off):
        vault = box.vault()
        vault.now = lambda days=days: now + timedelta(days=days)
        journal.commit(vault, Change("test", f"Note {number}", [Edit(f"{number}.md", None, b"text")]))

    assert [undo(box.vault())[0].summary for _ in days_off] == ["Note 2", "Note 1", "Note 0"]
