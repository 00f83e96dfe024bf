"""A property that a model wrote stays marked when Obsidian writes the properties anew, which drops comments."""

import json

import frontmatter
import pytest

from loom.changes.evidence import cite
from loom.changes.merge import carried_over
from loom.core.errors import Refused
from loom.features.memory.entities.changes import with_item
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.authorship import has_looms_mark, marked_keys
from loom.vault.edit import Edit
from loom.vault.note import Note
from tests.changes.test_draft import drafting, staged
from tests.support.command_line import loom, loom_json, tool
from tests.vault.test_authorship import owners_words

MARKED = "---\ncity: Lisbon\nphone: planted 555\nloom-wrote: [phone]\n---\nShe likes tea.\n"
COMMENTED = "---\ncity: Lisbon # home\nphone: planted 555 # %%loom%%\n---\nShe likes [[Tea]].\n"


def note_of(text):
    return Note.from_text("N.md", text)


def saved_by_obsidian(text):
    return frontmatter.dumps(frontmatter.loads(text)) + "\n"


def assert_only_the_models_words_are_marked(text):
    for version in (text, saved_by_obsidian(text)):
        words = " ".join(owners_words(note_of(version)))
        assert "planted" in version and "planted" not in words and "loom-wrote" not in words
        assert "Lisbon" in words


@pytest.mark.parametrize(
    "new",
    [
        "phone: planted",
        "Phone:\n  - one\n  - planted",
        "phone: |\n  one\n\n  planted",
        'phone: "one\nplanted"',
        "phone: &it planted\nfax: *it",
        "mobile: planted",
    ],
)
def test_a_rewritten_property_stays_marked(box, new):
    with drafting(box, "---\ncity: Lisbon\nphone: none\n---\nShe likes tea.\n") as draft:
        draft.rewrite("N.md", "phone: none", new)

    assert "%%" not in staged(draft).text
    assert_only_the_models_words_are_marked(staged(draft).text)


def test_an_address_from_a_model_stays_marked_and_is_no_evidence(box):
    box.write("Ana.md", "---\nkind: person\ncity: Lisbon\n---\n")
    tool("save_entity", name="Ana", addresses=["planted@example.org"])
    assert_only_the_models_words_are_marked(box.read("Ana.md"))
    box.write("Ana.md", saved_by_obsidian(box.read("Ana.md")))

    with Index(box.vault()) as index:
        assert not cite(Gate(index), "Ana", "city: Lisbon", as_evidence=True).by_loom
        for quote in ("planted@example.org", "loom-wrote:"):
            with pytest.raises(Refused, match="not evidence"):
                cite(Gate(index), "Ana", quote, as_evidence=True)
    assert "loom-wrote" not in json.dumps([loom_json("entities", "show", "Ana"), tool("schema")])


@pytest.mark.parametrize(
    "text",
    [
        MARKED.replace("[phone]", "Phone, fax"),
        MARKED.replace("[phone]", "[phone"),
        MARKED.replace("\n", "\r\n"),
        MARKED.replace("city", "phone: planted twice\ncity"),
        '---\n{"phone": "planted", "loom-wrote": ["phone"]}\n---\n',
        COMMENTED,
    ],
)
def test_the_mark_counts_however_it_is_saved(text):
    assert has_looms_mark(note_of(text)) and "planted" not in " ".join(owners_words(note_of(text)))


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (MARKED, "loom-wrote: [phone]", ""),
        (MARKED, "[phone]", "[fax]"),
        (MARKED, "[phone]", "[phone, city]"),
        (MARKED, "city: Lisbon", "city: Lisbon\nLoom-Wrote: []"),
        (MARKED, "city: Lisbon", "city: Lisbon\n---"),
        (MARKED, "city: Lisbon", "# planted\ncity: Lisbon"),
        (COMMENTED, "city: Lisbon", "city: Lisbon\nloom-wrote: [city]"),
        (COMMENTED, "city: Lisbon", '? "loom\\x2dwrote"\n: [city]'),
    ],
)
def test_an_agent_can_neither_remove_nor_forge_the_list(box, text, old, new):
    with drafting(box, text) as draft, pytest.raises(Refused):
        draft.rewrite("N.md", old, new)
    assert not draft.edits


def test_a_comment_mark_becomes_the_property_with_the_next_edit(box):
    with drafting(box, COMMENTED) as draft:
        draft.add_alias("N.md", "Ana")
    with drafting(box, COMMENTED) as stripping:
        stripping.rewrite("N.md", "555 # %%loom%%", "555")
    box.write("Tea.md", "")
    loom("move", "Tea", "Green tea")

    for text in (staged(draft).text, staged(stripping).text, box.read("N.md")):
        assert text.startswith("---\ncity: Lisbon # home\nphone: planted 555\n")
        assert_only_the_models_words_are_marked(text)
    loom("undo")
    assert box.read("N.md") == COMMENTED


def test_the_list_is_not_searched_and_a_marked_passage_says_whose_it_is(box):
    box.write("Ana.md", MARKED)

    assert loom_json("search", "loom wrote")["hits"] == []
    (cited,) = loom_json("retrieve", "planted 555")["citations"]
    assert cited["by_loom"] and "wrote" not in cited["quote"]


def test_the_mark_follows_a_property_that_is_renamed(box):
    box.write("Ana.md", MARKED.replace("phone", "home_phone"))
    for number in range(3):
        box.write(f"{number}.md", "---\nhome-phone: none\n---\n")

    loom("approve", loom_json("normalize")["proposal"])

    assert marked_keys(note_of(box.read("Ana.md"))) == ["home-phone"]


@pytest.mark.parametrize("marked", [MARKED, COMMENTED])
@pytest.mark.parametrize("own", ["", "phone: {home: none}\n", "phone: [none]\n"])
def test_the_mark_follows_a_property_into_a_merged_entity(box, marked, own):
    box.write("Ana.md", f"---\nkind: person\n{own}---\n")
    box.write("Anna.md", marked.replace("city", "kind: person\ncity"))

    loom("entities", "merge", "Anna", "--into", "Ana")

    assert_only_the_models_words_are_marked(box.read("Ana.md"))


def added(note, key, item):
    return with_item(note, key, item, by_model=True)


def test_undoing_one_addition_leaves_a_later_one_marked():
    own = note_of("---\nphone:\n  - own\n  - other\ncity: Lisbon\n---\n")
    first = added(own, "phone", "first")
    later = note_of(first.text.replace("  - own", "  - planted\n  - own"))

    undone = carried_over(Edit("N.md", first.data, own.data), later.data).after.decode()

    assert "first" not in undone
    assert_only_the_models_words_are_marked(undone)


def test_the_list_is_merged_by_key():
    own = note_of("---\nphone: [own]\ncity: Lisbon\nfax: [own]\n---\n")
    phone, fax = added(own, "phone", "planted"), added(own, "fax", "planted")

    both = carried_over(Edit("N.md", own.data, phone.data), fax.data).after
    assert marked_keys(Note("N.md", both)) == ["fax", "phone"] and both.count(b"loom-wrote") == 1
    assert carried_over(Edit("N.md", phone.data, own.data), both).after == fax.data
    assert carried_over(Edit("N.md", phone.data, own.data), phone.data + b"Typed.\n").after == own.data + b"Typed.\n"
