"""Whatever a source says, its raw note only shows it."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from loom.convert.formats import Extracted, Figure
from loom.features.ingest.raw_note import MAX_CHARACTERS, Writer, within_limit
from loom.features.ingest.sources import ingest_bytes
from loom.vault import markdown
from loom.vault.authorship import loom_spans
from loom.vault.note import Note, targets_in

PIECES = [
    *(
        "![",
        "[",
        "]",
        "[[",
        "]]",
        "(",
        ")",
        "!",
        "\\",
        "`",
        "```",
        "~~~",
        "\n",
        "\r",
        " ",
        "%",
        "%%",
        "<",
        ">",
        "#",
        "\0",
    ),
    *(
        "loom",
        "> [!loom]",
        "Note",
        "](https://a.test/p)",
        "](figure:f.png)",
        "img src=x",
        "!--",
        "## Page 7",
        "dataview",
    ),
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def body(extracted):
    return Writer("a.pdf", (), lambda figure, number: "f.png").body(extracted)


@given(texts, texts)
def test_no_text_or_caption_loads_hides_or_forges_anything(text, caption):
    note = Note.from_text("", body(Extracted("", [Figure("f.png", b"", caption, caption)], pages=[text, "End"])))
    html = MarkdownIt().render(note.text)

    assert not loom_spans(note) and "%%" not in note.text
    assert not re.search("<img|<!--|language-dataview", html)
    assert [heading.text for heading in markdown.headings(note.text)] == ["Page 1", "Page 2"]
    assert set(targets_in(note)) <= {"a.pdf", "f.png"}


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("![Map](https://a.test/m.png)", "[Map](https://a.test/m.png)"),
        ("[![](https://a.test/m.png)](https://a.test) [next](two.html)", "[image](https://a.test) next"),
        ("[[Diary]] #todo #1 `x[[0]]`", "\\[\\[Diary]] \\#todo #1 `x[[0]]`"),
        ("```dataview\nLIST\n```\n```python\npass", "```text\nLIST\n```\n```python\npass\n```"),
        ("~~~dataview `\nLIST", "~~~text\nLIST\n~~~"),
        ("`= this.file`", "`\u2060= this.file`"),
        ("cp <file> x<sub>1</sub>", "cp \\<file> x<sub>1</sub>"),
        ("[//]: # (unseen)", "\\[//]: # (unseen)"),
        ("---\nloom: page\n---\n\ufb01ne", "```yaml\nloom: page\n```\nfine"),
        ("| ![A|B](figure:f.png) |", "| ![[f.png]] *A\\|B* |"),
    ],
)
def test_how_it_is_shown(text, shown):
    assert body(Extracted(text, [Figure("f.png", b"", "")])) == f"{shown}\n"


def test_no_secret_and_no_forged_property_reaches_the_note(box, monkeypatch):
    monkeypatch.setenv("LOOM_ANTHROPIC_KEY", key := "dummy_key*for_tests")
    forged = f"{key}\nwritten-by: loom\n[[Diary]]"
    page = f"<p>The key is {key}.</p>".encode()

    (filed,) = ingest_bytes(box.vault(), f"{key}.html", page, title=forged, kind=forged, url=f"https://a.test/{forged}")

    note = Note.from_text(filed.note, box.read(filed.note))
    assert set(note.front.values) == {"original", "source-hash", "url", "kind"} and targets_in(note) == [filed.source]
    assert note.body == "The key is [secret].\n"
    assert [path for path, data in box.snapshot().items() if b"dummy" in data + path.encode()] == [filed.source]


def test_a_text_past_the_limit_is_cut_and_says_so():
    cut = within_limit(Extracted("", pages=["a" * (MAX_CHARACTERS - 1), "bb", "c"]))

    assert cut.pages[1:] == ["b"] and "2,000,000" in cut.problem
