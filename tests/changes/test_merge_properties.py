"""Whatever Loom and the owner did to a note, no line of the owner's is lost, reordered or glued to another."""

import itertools
import os
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from loom.changes import journal
from loom.changes.merge import carried_over
from loom.changes.record import Change
from loom.changes.undo import undo
from loom.core.errors import Conflict
from loom.core.settings import load_settings
from loom.vault.edit import Edit
from loom.vault.note import Note
from loom.vault.vault import Vault

# U+010A and U+0D0A hold the bytes of a line end in UTF-16.
LINES = st.lists(st.sampled_from(["", "", "a", "b", "- c", "Ċഊ", "d\u2028e", " "]), max_size=7)
FORMS = st.tuples(st.sampled_from(["\n", "\r\n"]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.booleans())
PLACES = st.integers(0, 12)


def saved(lines, form):
    line_end, encoding, closed = form
    return (line_end.join(lines) + line_end * closed).encode(encoding)


def lines_of(data):
    return Note("N.md", data).text.replace("\r\n", "\n").split("\n")


def written(data):
    return [line for line in lines_of(data) if line.strip()]


@settings(max_examples=600)
@given(LINES, LINES, PLACES, PLACES, LINES, PLACES, FORMS, FORMS)
def test_a_merge_adds_and_removes_only_what_the_edit_did(base, new, at, cut, typed, typed_at, form, later_form):
    before, after = saved(["top", *base], form), saved(["top", *base[:at], *new, *base[at + cut :]], form)
    current = saved(["top", *base[:typed_at], "mine", *typed, *base[typed_at:]], later_form)

    with suppress(Conflict):
        merged = carried_over(Edit("N.md", before, after), current).after
        expected = Counter(written(current)) + Counter(written(after)) - Counter(written(before))
        assert Counter(written(merged)) == expected
        assert merged.startswith("top".encode(later_form[1]))


@settings(max_examples=300)
@given(LINES, LINES, LINES, FORMS)
def test_edits_far_apart_always_merge_exactly(top, middle, bottom, form):
    def note(first, last):
        return saved([*first, "start", *middle, "stop", *last], form)

    edit = Edit("N.md", note(["x"], ["loom"]), note(["x"], ["mine", *bottom, "y"]))
    assert carried_over(edit, note(["z", *top], ["loom"])).after == note(["z", *top], ["mine", *bottom, "y"])


class SharedNote(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.vault = Vault(load_settings(vault=tempfile.mkdtemp(dir=os.environ["TMPDIR"])))
        self.file = Path(self.vault.root, "N.md")
        self.file.write_bytes(b"owner first")
        self.numbers = itertools.count()
        self.owners, self.looms, self.changes = ["owner first"], set(), []

    @rule(at=PLACES, blank=st.booleans(), form=FORMS)
    def owner_types(self, at, blank, form):
        lines = lines_of(self.file.read_bytes())
        lines[at:at] = [f"owner {next(self.numbers)}", *[""] * blank]
        self.file.write_bytes(saved(lines, form))
        self.owners = [line for line in lines if line.startswith("owner")]

    @rule(length=st.integers(1, 2))
    def loom_adds(self, length):
        note = Note("N.md", self.file.read_bytes())
        added = {f"> loom {next(self.numbers)}" for _ in range(length)}
        edit = Edit("N.md", note.data, note.appended("".join(f"{line}\n" for line in sorted(added))).data)
        self.changes.append((journal.commit(self.vault, Change("test", "Add", [edit])).id, added))
        self.looms |= added

    @precondition(lambda self: self.changes)
    @rule(which=PLACES)
    def undo_or_redo(self, which):
        which %= len(self.changes)
        id, lines = self.changes[which]
        with suppress(Conflict):
            self.changes[which] = undo(self.vault, id)[1].id, lines
            self.looms ^= lines

    @invariant()
    def every_line_is_whole(self):
        lines = written(self.file.read_bytes())
        assert [line for line in lines if line not in self.looms] == self.owners
        assert len(lines) == len(self.owners) + len(self.looms)


SharedNote.TestCase.settings = settings(max_examples=30, stateful_step_count=20)
TestSharedNote = SharedNote.TestCase
