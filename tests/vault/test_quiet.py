import random

from loom.vault.checkboxes import checkboxes_in
from loom.vault.links import find_links, find_mentions
from loom.vault.note import Note
from loom.vault.quiet import SPLIT, quieted, restored
from loom.vault.tags import tags_in

PIECES = [
    "[[A b|c]]",
    "![[x.png]]",
    "[l](n.md)",
    "[[[D]]]",
    "#tag",
    "\n- [ ] do",
    "\n> 1. [x] did",
    "\n",
    " ",
    SPLIT,
    "é",
]


def test_any_text_loses_its_links_tags_and_tasks_and_comes_back_whole():
    chance = random.Random(17)
    for _ in range(500):
        text = "".join(chance.choices(PIECES, k=chance.randint(1, 9)))
        note = Note.from_text("", quieted(text))

        assert restored(note.text) == text
        assert [*find_links(note.text), *tags_in(note), *checkboxes_in(note)] == []


def test_code_web_links_headings_and_the_private_mark_stay():
    text = "## Title\n[site](https://example.org/#top) #private\n```\n[[A]] #b\n- [ ] c\n```\n"
    assert quieted(text) == text


def test_a_link_that_is_copied_out_of_a_record_still_names_its_note():
    assert [each.target for each in find_mentions(quieted("See [[Diary|that]]."))] == ["Diary"]
