"""An edit changes the bytes that it means to, and no others."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loom.core.errors import Refused
from loom.vault.note import Note
from loom.vault.properties import Splice, compose

SAVED_AS = [
    ("", "utf-8"),
    ("\ufeff", "utf-8"),
    ("\ufeff", "utf-16-le"),
    ("\ufeff", "utf-16-be"),
    ("", "cp1252"),
]
LINE_ENDS = ["\n", "\r\n", "\r"]
ODD_ENTRIES = [
    "# a comment\n",
    "\n",
    "ok:   no   # why\n",
    "zip: 01234\n",
    "at: 12:30\n",
    "colour: #ff0000\n",
    "up: [[Home]]\n",
    "'a: b': \"ü\"\n",
    "poem: |\n  one\n\n  title: two\n",
    "tags:\n- a\n-\n",
    "deep:\n  aliases: [x]\n",
    "created: {{date}}\n",
]
forms = st.tuples(st.sampled_from(SAVED_AS), st.sampled_from(LINE_ENDS))
words = st.text("ab é€\n-:#", max_size=20)
entries = st.lists(st.sampled_from(ODD_ENTRIES), unique=True)


def saved(text, form):
    (mark, encoding), line_end = form
    return (mark + text.replace("\n", line_end)).encode(encoding)


@given(words, words, words, words, forms)
def test_a_splice_keeps_every_other_byte(before, old, new, after, form):
    before = f"Käse\n{before}"
    note = Note("N.md", saved(before + old + after, form))
    start, length = (len(part.replace("\n", form[1])) for part in (before, old))

    assert note.spliced(Splice(start, start + length, new)).data == saved(before + new + after, form)


@given(entries, st.integers(0, len(ODD_ENTRIES)), forms)
def test_a_property_edit_keeps_its_odd_neighbours(others, place, form):
    def with_entry(entry):
        return saved(f"---\n{''.join([*others[:place], entry, *others[place:]])}---\n  Käse\n---\n", form)

    note = Note("N.md", with_entry("aliases: [a]\n"))

    assert note.with_list_item("aliases", "é").data == with_entry('aliases: [a, "é"]\n')
    assert note.with_property("aliases", "é").data == with_entry("aliases: é\n")
    assert note.with_property("aliases", None).data == with_entry("")


@given(st.text() | st.lists(st.sampled_from(["\n", "---", "loom: private", ", ", "#", "'", '"', "\x85"])).map("".join))
def test_any_text_stays_text_in_a_property(value):
    made = Note.from_text("N.md", compose({"title": value}, "Body"))
    edited = Note.from_text("N.md", "Body").with_property("title", value)

    for note in (made, edited):
        assert (note.front.values, note.body, note.marked_private) == ({"title": value}, "Body", False)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "aliases:\n- new\n"),
        ("aliases:\n", 'aliases:\n  - "new"\n'),
        ("aliases: []\n", 'aliases: ["new"]\n'),
        ("Aliases: [a,] # c\n", 'Aliases: [a,"new"] # c\n'),
        ("aliases: [\n  a\n]\n", 'aliases: [\n  a, "new"\n]\n'),
        ("aliases: a # c\n", 'aliases:\n  - a # c\n  - "new"\n'),
        ("aliases:\n- a\n# c\n- b\n# d\nx: 1\n", 'aliases:\n- a\n# c\n- b\n- "new"\n# d\nx: 1\n'),
        ("aliases:\n-\nx: 1\n", 'aliases:\n-\n- "new"\nx: 1\n'),
        ("aliases:\n    - new\n", "aliases:\n    - new\n"),
    ],
)
def test_an_item_joins_a_list_in_the_lists_own_style(before, after):
    assert Note.from_text("N.md", f"---\n{before}---").with_list_item("aliases", "new").text == f"---\n{after}---"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Title: old\n", "Title: new\n"),
        ("title: old  # keep me\n", "title: new  # keep me\n"),
        ('title: "a # b" # keep me\n', "title: new # keep me\n"),
        ("title: >\n  old\n  # text\nx: 1\n", "title: new\nx: 1\n"),
    ],
)
def test_setting_a_property_keeps_its_spelling_and_comment(before, after):
    assert Note.from_text("N.md", f"---\n{before}---\n").with_property("title", "new").text == f"---\n{after}---\n"


@pytest.mark.parametrize(
    ("data", "value", "cause"),
    [
        (b'---\n{"a": 1}\n---\n', "new", "plain YAML"),
        (b"---\ntitle: &t old\nother: *t\n---\n", "new", "plain YAML"),
        (b"---\ntitle: a\ntitle: b\n---\n", None, "plain YAML"),
        (b"\n---\nloom: [private]\n---\n", "new", "plain YAML"),
        ("Käse".encode("cp1252"), "猫", "Save it as UTF-8"),
    ],
)
def test_an_edit_that_would_do_harm_is_refused(data, value, cause):
    with pytest.raises(Refused, match=cause):
        Note("N.md", data).with_property("title", value)


@pytest.mark.parametrize(
    ("before", "after"),
    [(b"", b"B\n"), (b"A", b"A\n\nB\n"), (b"A\r\n", b"A\r\n\r\nB\r\n"), (b"\xef\xbb\xbf", b"\xef\xbb\xbfB\n")],
)
def test_an_appended_block_follows_one_blank_line(before, after):
    assert Note("N.md", before).appended("B\n").data == after


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_an_empty_note_is_read_without_a_warning(caplog, encoding):
    assert Note("N.md", "".encode(encoding)).appended("é").data == "é".encode(encoding)
    assert not caplog.records


def test_many_splices_are_made_at_once_in_the_notes_own_form():
    note = Note("N.md", "één\r\ntwo\nthree\r\n".encode("utf-16"))

    edited = note.with_splices([Splice(9, 14, "3\n3"), Splice(0, 3, "1"), Splice(9, 9, "- ")])

    assert edited.data == "1\r\ntwo\n- 3\r\n3\r\n".encode("utf-16")
    assert [note.line_at(offset) for offset in (0, 4, 5, 9, 16)] == [1, 1, 2, 3, 4]
    assert note.with_splices([]) is note
