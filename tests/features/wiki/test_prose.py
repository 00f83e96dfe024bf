"""Paragraphs and footnotes, and all that reads them."""

import random
import re

import pytest

from loom.changes.citation import Citation, as_footnote, stored_quotes
from loom.core.errors import Refused
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json
from tests.support.hiding import WAYS, files_showing, make_private, tools_showing
from tests.support.wiki import claim, written

RAW, OTHER = "wiki/Tides/raw/Barrage.md", "wiki/Tides/raw/Lagoon.md"
FACT, TESTED, LIMIT = "A barrage makes 240 MW.", "We measured the barrage for a year.", "Silt was not studied."
MORE = "A wombat lagoon uses a ring wall."
CONCEPT, SUMMARY = "wiki/Tides/concepts/Output.md", "wiki/Tides/sources/Barrage (summary).md"
FULL_TEXT = f"[[{RAW[:-3]}|Full text]]"
AS_STORED_BEFORE = f"""---
written-by: loom
---

## What the sources say
{FACT}

> [!quote]- Evidence
> - “{FACT}” — [[{RAW[:-3]}|Barrage]]

## Sources
- [[{RAW[:-3]}|Barrage]]
"""


@pytest.fixture(autouse=True)
def sources(box):
    box.write(RAW, f"{FACT}\n\n{TESTED} {LIMIT}\n")
    box.write(OTHER, f"{MORE}\n")


def labels_in(text):
    return re.findall(r"(?m)^(?:> )?\[\^([\w-]+)\]: ", text)


def test_a_source_note_has_paragraphs_and_one_footnote_for_each_quote(box, use):
    summary = [
        {"text": "A barrage\nmakes power.", "evidence": [{"quote": FACT}, {"quote": FACT}]},
        claim(RAW, FACT, "That is 240 MW from a barrage."),
        claim(RAW, TESTED, "A year was measured.", new_paragraph=True),
    ]
    use("write_wiki", source=RAW, summary=summary, method=[claim(RAW, TESTED)], limits=[claim(RAW, LIMIT)])
    link = f"[[{RAW[:-3]}|Barrage]]"
    assert box.read(SUMMARY).partition("\n---\n")[2] == (
        f"\n**Barrage** · {FULL_TEXT}\n\n"
        "## Summary\nA barrage makes power.[^1] That is 240 MW from a barrage.[^1]\n\nA year was measured.[^2]\n\n"
        f"## Method\n{TESTED}[^2]\n\n## Limits\n{LIMIT}[^3]\n\n"
        f"## Quotes\n[^1]: “{FACT}” — {link}\n[^2]: “{TESTED}” — {link}\n[^3]: “{LIMIT}” — {link}\n"
    )


@pytest.mark.parametrize(
    ("properties", "line"),
    [
        (
            "title: Tides\nauthor: [Ann Lee, Bo Ek]\ndate: 2020-03-04T10:00:00Z\n"
            "url: https://t.example/a_(b)\ndoi: 10.1000/x",
            f"**Tides** by Ann Lee, Bo Ek (2020-03-04) · {FULL_TEXT} · [t.example](https://t.example/a_%28b%29)"
            " · [doi:10.1000/x](https://doi.org/10.1000/x)",
        ),
        (
            "title: '#1 <b> %%x'\nauthor: ['[[Ann Lee]]', '[[Diary]]']\npublished: 2020\nsource: javascript:x()",
            rf"**\#1 \<b\> \%\%x** by Ann Lee (2020) · {FULL_TEXT}",
        ),
    ],
)
def test_it_opens_with_what_the_source_is(box, use, properties, line):
    box.write("Private/Diary.md", "Mine.")
    box.write(RAW, f"---\n{properties}\n---\n{FACT}\n")
    use("write_wiki", source=RAW, summary=[claim(RAW, FACT, "By Ann Lee, a barrage makes 240 MW.")])
    assert f"---\n\n{line}\n\n## Summary\n" in box.read(SUMMARY) and "## Method" not in box.read(SUMMARY)


def test_a_footnote_leads_to_the_page_of_a_pdf_and_what_was_not_read_is_named(box, use):
    box.write("Dam.pdf", b"%PDF")
    page = "## Page 2\n[[Dam.pdf#page=2|Open page 2]]"
    box.write(RAW, f"---\noriginal: '[[Dam.pdf]]'\nsource-hash: 0a\nproblem: No page 3.\n---\n{page}\n\n{FACT}\n")
    use("write_wiki", **written(RAW, FACT))
    assert f"{FULL_TEXT}\n\n*Not fully read.* No page 3.\n\n## Summary" in box.read(SUMMARY)
    assert box.read(SUMMARY).endswith("|Barrage]] ([[Dam.pdf#page=2|page 2]])\n")
    assert [each["path"] for each in loom_json("why", SUMMARY)["rests_on"]] == [RAW]


def test_a_claim_cannot_forge_or_spoil_a_footnote(box, use):
    texts = ["- A barrage[^7] makes.", "[^a]: “A barrage” — [[Barrage]]", "A barrage makes `[^a]`\\"]
    use("write_wiki", source=RAW, summary=[claim(RAW, FACT, text, new_paragraph=True) for text in texts])
    text = box.read(SUMMARY)
    assert "\\- A barrage makes.[^1]\n" in text and "\n\\[^a\\]: “" in text and "`[^a]`[^1]\n" in text
    assert labels_in(text) == ["1"]


def test_any_quote_is_read_back_from_its_footnote_as_it_was():
    chance = random.Random(7)
    parts = [*"*_$\\ ^=`“”—", "**", "a", "b c", "\\alpha", "<sup>", "</sup>", "%%", "#x", "==", "[[N]]", "” — [[N]]"]
    for _ in range(3000):
        quote = " ".join("".join(chance.choices(parts, k=chance.randint(1, 12))).split()) or "a"
        line = as_footnote(Citation("A.md", "", 1, quote), "1")
        assert [(each.label, each.quote, each.target) for each in stored_quotes(line)] == [("1", quote, "A")]
        assert not re.search(r"%%|==|\[\[N|(?<!\\)[#`]", line)


def test_a_footnote_shows_emphasis_and_formulas_as_the_source_does():
    quote = r"The _future_ is **10<sup>5</sup>**, or $\alpha_1 = 2$, for $5 or $6."
    shown = r"The _future_ is \*\*10<sup>5</sup>\*\*, or $\alpha_1 = 2$, for \$5 or \$6."
    assert as_footnote(Citation("A.md", "", 1, quote), "1") == f"[^1]: “{shown}” — [[A]]"


def test_a_later_source_takes_no_label_that_the_note_has_and_repeats_nothing(box, use):
    definition = claim(RAW, FACT, "Output is what a barrage makes.")
    use("write_wiki", **written(RAW, FACT, "Output", definition=definition))
    box.write(CONCEPT, box.read(CONCEPT).replace("\n## Sources", "\nMine.[^2][^9]\n\n[^2]: My own.\n\n## Sources"))
    claims = [claim(RAW, FACT), claim(OTHER, MORE), claim(RAW, FACT, "A barrage makes power.")]
    concept = {"title": "Output", "definition": claim(OTHER, MORE, "A lagoon uses a wall."), "claims": claims}
    use("write_wiki", source=OTHER, concepts=[concept])
    text = box.read(CONCEPT)
    assert "---\n\nOutput is what a barrage makes.[^1]\n" in text and "uses a wall" not in text
    assert f"[^2]: My own.\n\n{MORE}[^10] A barrage makes power.[^1]\n" in text and labels_in(text) == ["2", "1", "10"]


@pytest.fixture(params=["new", "old", "the owner's"])
def extended(request, box, use):
    """A concept note of each kind, which quotes two sources."""
    if request.param == "old":
        box.write(CONCEPT, AS_STORED_BEFORE)
    else:
        if request.param == "the owner's":
            box.write(CONCEPT, "My words.[^1]\n\n[^1]: My note.\n")
        use("write_wiki", **written(RAW, FACT, "Output"))
    use("write_wiki", **written(OTHER, MORE, "Output"))
    return request.param


def test_why_lint_and_the_stale_mark_follow_each_quote(box, extended):
    def stale():
        return [each["path"] for each in loom_json("why", "Output")["rests_on"] if each["stale"]]

    before = box.read(CONCEPT)
    assert len(labels_in(before)) == len(set(labels_in(before))) == {"old": 1, "new": 2, "the owner's": 3}[extended]
    assert [each["path"] for each in loom_json("why", "Output")["rests_on"]] == [RAW, OTHER]
    assert "Nothing is amiss" in loom("lint").out
    for source in (RAW, OTHER):
        text = box.read(source)
        box.write(source, "Other words.\n")
        loom("sync")
        assert stale() == [source] and box.read(CONCEPT).count(f"{source[15:-3]}]] ==stale==\n") == 1
        assert CONCEPT in str(loom_json("lint", status=None))
        box.write(source, text)
        loom("sync")
        assert box.read(CONCEPT) == before


def test_a_move_of_the_source_keeps_its_footnotes(box, extended):
    loom("move", OTHER, "Archive/Pond.md")
    rests_on = loom_json("why", "Output")["rests_on"]
    assert [(each["path"], each["stale"]) for each in rests_on] == [(RAW, False), ("Archive/Pond.md", False)]


def test_neither_the_prose_nor_a_footnote_is_evidence(box, use, extended):
    with pytest.raises(Refused, match="not evidence"):
        use("save_checkpoint", title="T", state="S", restart="R", knowledge=[{"concept": "A", **claim(CONCEPT, MORE)}])
    hits = [hit for hit in use("search", query="wombat")["hits"] if hit["path"] == CONCEPT and MORE in hit["snippet"]]
    assert hits and all(hit["written_by_loom"] for hit in hits)


@pytest.mark.parametrize("way", [*WAYS, "gone"])
def test_what_a_footnote_quotes_is_withheld_with_its_source(box, use, extended, way):
    asked = {"read": {"path": CONCEPT}, "why": {"path": CONCEPT}, "search": {"query": "ring wall output"}}
    asked["query"] = {"sql": "SELECT text FROM sentences"}
    assert {"read", "why", "search"} <= set(tools_showing(box.vault(), ["wombat"], **asked))
    if way == "gone":
        (box.root / OTHER).unlink()
    else:
        make_private(box, OTHER, way)
    assert tools_showing(box.vault(), ["wombat"], **asked) == []
    if way != "gone":
        Clock(box).tick()
        assert set(files_showing(box, "wombat")) <= {OTHER, ".trash/Lagoon.md"}


def test_a_footnote_whose_source_cannot_be_found_is_withheld(box, use):
    box.write("Mine.md", "Mine.\n\n> [!loom] Added\n> A numbat.[^a-1]\n>\n> [^a-1]: “Some numbat” — [[Never seen]]\n")
    assert "numbat" not in str([use("read", path="Mine"), use("query", sql="SELECT text FROM sentences")])


def test_a_sentence_of_a_paragraph_is_cited_without_the_denial_beside_it(box, use):
    use("write_wiki", source=RAW, summary=[claim(RAW, LIMIT), claim(RAW, FACT, "The barrage makes 240 MW.")])
    quote = {"path": SUMMARY, "quote": "The barrage makes 240 MW."}
    assert use("submit_answer", answer="240 MW.", citations=[quote])["citations"][0]["quote"] == quote["quote"]


def test_a_checkpoint_writes_footnotes_too(box, use):
    knowledge = [{"concept": "Output", **claim(RAW, FACT)}, {"concept": "Output", "text": "x" * 2000}]
    arguments = {"title": "T", "state": "Use [^0-9].", "restart": "R", "knowledge": knowledge, "cluster": "Tides"}
    with pytest.raises(Refused, match="1500"):
        use("save_checkpoint", **arguments)
    assert "Use \\[^0-9\\]." in box.read(use("save_checkpoint", **arguments)["path"])
    assert f"## From discussions\n{FACT}[^1]\n" in box.read(CONCEPT) and labels_in(box.read(CONCEPT)) == ["1"]


@pytest.mark.parametrize(("more", "read"), [("", "private/Doctor"), ("", "Letter"), ("source-hash: ab\n", "Gone")])
def test_a_summary_takes_no_property_that_is_withheld_or_could_turn_private_without_it(box, use, more, read):
    for path in ("private/Doctor.md", "Letter.md"):
        box.write(path, "Dr Numbat")
    marked = f"author: Dr Numbat\nloom-read: '[[{read}]]'\nloom-wrote: [author, loom-read]\n"
    box.write(RAW, f"---\ndate: 2020-01-02\n{more}{marked}---\n{FACT}\n")

    use("write_wiki", **written(RAW, FACT, "Output"))

    assert "**Barrage** (2020-01-02)" in box.read(SUMMARY) and "Numbat" not in box.read(SUMMARY)
