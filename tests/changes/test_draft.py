from contextlib import contextmanager, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loom.changes.citation import Citation
from loom.changes.draft import Draft
from loom.changes.evidence import overlaps
from loom.core.errors import Conflict, NotFound, Refused
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.authorship import loom_spans
from loom.vault.note import Note

FACT = "The boiler was serviced."
TRICKS = ["\n", "\r", "\u2028", "\n\n", "%", "%%", "%%loom%%", "> [!loom] ", "```", "---\n", "\n# ", "<!--", "planted "]


@contextmanager
def drafting(box, text=FACT, **options):
    file = box.write("N.md", text)
    with Index(box.vault()) as index:
        draft = Draft(Gate(index), **options)
        if not options:
            draft.open("N.md", Note("N.md", file.read_bytes()).version)
        yield draft


def resting_on(text):
    return [Citation("N.md", "", 1, text)]


def staged(draft):
    (edit,) = draft.edits
    return Note(edit.path, edit.after)


OFF_LIMITS = [
    "builder-inbox/todo/X.md",
    "Builder-Inbox/X.md",
    "ops/proposals/approved/X.md",
    "OPS/queues/tasks/todo/X.md",
    "ops/X.md",
    ".obsidian/X.md",
    ".claude/commands/X.md",
    "Work/CLAUDE.md",
    "private/X.md",
    "Diary/X.md",
    "../X.md",
    "Work/../../X.md",
    "Linked/X.md",
    "Work/X.js",
]


@pytest.mark.parametrize("path", OFF_LIMITS)
def test_an_agent_can_neither_make_nor_edit_a_note_that_is_off_limits(box, monkeypatch, path):
    monkeypatch.setenv("LOOM_PRIVATE", "Diary")
    (box.root / "Diary").mkdir()
    (box.root.parent / "elsewhere").mkdir()
    (box.root / "Linked").symlink_to(box.root.parent / "elsewhere")
    with drafting(box) as draft, pytest.raises(Refused):
        draft.create(path, FACT, resting_on(FACT))
    box.write(path, "there")
    with drafting(box) as draft, pytest.raises((Refused, NotFound)):
        draft.open(path, Note(path, b"there").version)


@pytest.mark.parametrize(
    "path", ["/X.md", "a\\..\\X.md", "What?.md", "nul.md", "x" * 300 + ".md", "n.md", "new.MD", "a\0.md"]
)
def test_a_new_name_is_portable_and_takes_no_other_notes_place(box, path):
    with drafting(box) as draft:
        draft.create("New.md", FACT, resting_on(FACT))
        with pytest.raises(Refused):
            draft.create(path, FACT, resting_on(FACT))


def test_a_skill_writes_only_in_its_folders(box):
    with drafting(box, folders=["wiki"]) as draft:
        draft.create("wiki/Boiler.md", FACT, resting_on(FACT))
        with pytest.raises(Refused, match="only in wiki"):
            draft.create("wikipedia/Boiler.md", FACT, resting_on(FACT))
    assert staged(draft).get("written-by") == "loom"


def test_a_note_is_opened_only_in_the_version_that_was_read(box):
    box.write("Other.md", "new")
    box.write("Hidden.md", hidden := b"---\nloom: private\n---\n")
    with drafting(box) as draft:
        with pytest.raises(Conflict):
            draft.open("Other.md", Note("", b"old").version)
        with pytest.raises(NotFound):
            draft.open("Hidden.md", Note("", hidden).version)


@settings(max_examples=150)
@given(st.lists(st.sampled_from(TRICKS), max_size=8).map("".join), st.sampled_from(["passage", "rewrite", "alias"]))
def test_a_models_words_are_always_marked_and_the_owners_stay_theirs(box, trick, action):
    text = f"planted {trick} planted"
    with drafting(box, "above\n\nold\n\nbelow\n") as draft, suppress(Refused):
        match action:
            case "passage":
                draft.add_passage("N.md", text, resting_on(text))
            case "rewrite":
                draft.rewrite("N.md", "old", text)
            case "alias":
                draft.add_alias("N.md", text)
        note = staged(draft)
        unmarked = "".join(char for at, char in enumerate(note.text) if not overlaps((at, at + 1), loom_spans(note)))
        assert "planted" in note.text and "planted" not in unmarked
        assert all(word in unmarked and word in markdown.prose(note.text) for word in ("above", "below"))
        assert draft.needs_approval == (action == "rewrite")


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("> [!loom] Added\n> invented\n", "> [!loom] Added", ""),
        ("> [!loom] Added\n> first\n> invented\n", "> first", ""),
        ("---\nwritten-by: loom\n---\ninvented\n", "written-by: loom", "by: me"),
        ("---\ntags: home\n---\nwords\n", "tags: home", "tags: [home"),
        ("---\ntags: home\n---\nwords\n", "tags: home", "loom: private"),
        ("one\ntwo\n", "one", "```"),
        ("```\ncode\n```\n", "code", "other"),
        ("twice\ntwice\n", "twice", "once"),
        ("words\n", "", "more"),
    ],
)
def test_a_rewrite_cannot_strip_marks_or_spoil_the_rest_of_the_note(box, text, old, new):
    with drafting(box, text) as draft, pytest.raises(Refused):
        draft.rewrite("N.md", old, new)
    assert not draft.edits


def test_a_rewrite_keeps_every_other_byte(box):
    with drafting(box, "\ufeffone\r\na\u2028b\x0cc wrong ^id\r\nlast") as draft:
        draft.rewrite("N.md", "wrong", "right")
    assert staged(draft).data.decode() == "\ufeffone\r\na\u2028b\x0cc right %%loom%% ^id\r\nlast"


def test_an_alias_cannot_make_a_note_private(box):
    with drafting(box) as draft, suppress(Refused):
        draft.add_alias("N.md", "x, loom: private")
    assert not any(Note(edit.path, edit.after).marked_private for edit in draft.edits)


@pytest.mark.parametrize("text", ["```\nnever closed\n", "---\nkanban-plugin: board\n---\n"])
def test_nothing_is_added_where_it_would_not_show_as_prose(box, text):
    with drafting(box, text) as draft, pytest.raises(Refused, match="prose"):
        draft.add_passage("N.md", FACT, resting_on(FACT))
