import json
import random

import pytest

from loom.features.garden import duplicates
from loom.vault.note import Note
from tests.support.command_line import loom, loom_json
from tests.support.model import HttpError, call, say

ESSAY = " ".join(f"word{number}" for number in range(80))
PRIVATE = "---\nloom: private\n---\n"


def found(kind, *fields):
    findings = [each for each in loom_json("lint")["findings"] if each["kind"] == kind]
    return [tuple(each[field] for field in fields) if fields else each["path"] for each in findings]


def test_a_broken_link_comes_with_its_likely_target(box):
    box.write("Home/Boiler service.md", "---\naliases: [Heating]\n---\nMay.\n")
    box.write("Chapter 12 draft.md", "Text.\n")
    box.write("ops/chats/repl/2026-01-05.md", "A chat.\n")
    box.write("Templates/Day.md", "[[{{date}}]] [[Nowhere]]\n")
    box.write(
        "Index.md",
        "[[Old/Boiler service]] [[heating]]\n[[boiler-service#May|x]] [a](Boiler%20sevrice.md)\n[[Chapter 13 draft]]\n"
        "[[Boiler service]] [[2026-01-05]] [[#Top]] [web](https://example.com/a.md) `[[Code]]` %%[[Hidden]]%%\n"
        "$x = [[1, 2]]$\n\n    [[Indented code]]\n\n- item\n\n    [[In a list]]\n",
    )
    boiler = ["Home/Boiler service.md"]

    assert found("broken_link", "line", "target", "likely", "because") == [
        (1, "Old/Boiler service", boiler, "moved"),
        (1, "heating", boiler, "alias"),
        (2, "boiler-service", boiler, "spelling"),
        (2, "Boiler sevrice.md", boiler, "similar"),
        (3, "Chapter 13 draft", [], None),
        (11, "In a list", [], None),
    ]


def test_any_use_of_an_attachment_counts(box):
    box.settle_names()
    box.write(".obsidian/app.json", '{"userIgnoreFilters": ["Archive/"]}')
    uses = {
        "Note.md": '---\ncover: plain.png\nup: "[[linked.png]]"\n---\n<img src="my%20tag.png"> %%![[hidden.png]]%%',
        "Board.canvas": json.dumps({"nodes": [{"type": "file", "file": "pics/cärd.png"}]}),
        "View.base": "filters: 'file.hasLink(\"based.png\")'\n",
        "Archive/Old.md": "![[excluded.png]] and notunused.png",
        "Private/Diary.md": "![](pics/secret.png)",
        "builder-inbox/todo/Look.md": "![[complaint.png]]",
        "ops/history/2026-01/Old.md": "pics/unused.png",
    }
    for path, text in uses.items():
        box.write(path, text)
    for name in ("plain", "linked", "my tag", "hidden", "cärd", "based", "excluded", "secret", "complaint", "unused"):
        box.write(f"pics/{name}.png", b"\x89PNG\0")

    assert found("unused_attachment") == ["pics/unused.png"]

    box.write(".Evicted.md.icloud", "")
    assert (found("unused_attachment"), found("unreadable")) == ([], ["Evicted.md"])


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("---\nok: 1\ntitle: a: b\n---\n", 3, "`title` is not valid"),
        ("---\na: 1\na: 2\n---\n", 3, "stands twice"),
        ("---\ntitle: x\nText", 1, "no closing"),
        ("\n---\ntitle: x\n---\n", 1, "first line"),
        ("---\nup: [[Home]]\n---\n", 2, "no quotes"),
        ("---\ntags: #a\n---\n", 2, "comment"),
        ("---\r\ntags: a, b\r\n---\r\n", 2, "commas"),
        ("---\nalias: x\n---\n", 2, "`aliases`"),
        ("---\ncreated: {{date}}\n---\n", None, ""),
        ("---\nProse between two rules.\n---\n", None, ""),
        ('---\nup: "[[Home]]"\ngrid: [[1, 2], [3, 4]]\ntags:\n---\n', None, ""),
    ],
)
def test_properties_that_obsidian_cannot_use(box, text, line, says):
    box.write("Note.md", text)
    box.write("Templates/Any.md", text)

    faults = found("frontmatter", "path", "line", "problem")

    assert [(path, at, says in problem) for path, at, problem in faults] == ([("Note.md", line, True)] if line else [])


def test_empty_notes_orphans_conflicts_and_stale_text(box):
    box.settle_names()
    notes = {
        "Untitled.md": "\n",
        "Plan.md": "# Plan\n",
        "Record.md": "---\nrating: 5\n---\n",
        "Linked.md": "one\ntwo\n",
        "Hub.md": "[[Linked]]\n\n> [!loom] Added\n> It is three.\n> - “three and four” — [[Linked]]\n",
        "Linked.sync-conflict-20260101-101010-ABCDEFG.md": "one\n",
        "Linked (Conflicted copy phone 202601011010).md": "one\nmore\n",
        "Merged.md": "[[Hub]]\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n",
        "2026-01-05.md": "A day.\n",
        "inbox/Thought.md": "A thought.\n",
    }
    for path, text in notes.items():
        box.write(path, text)
    loom("digest")  # its links do not adopt an orphan
    conflicts = [each for each in loom_json("lint")["findings"] if each["kind"] == "conflict"]

    assert found("empty") == ["Plan.md", "Untitled.md"]
    assert found("orphan") == ["Record.md"]
    assert found("stale", "path", "line") == [("Hub.md", 5)]
    assert [(each.get("original"), each.get("adds_nothing"), each.get("line")) for each in conflicts] == [
        ("Linked.md", False, None),
        ("Linked.md", True, None),
        (None, None, 2),
    ]


def test_duplicates_are_found_and_filled_in_forms_are_not(box):
    box.write("Essay.md", ESSAY)
    box.write("Essay again.md", ESSAY.replace("word40", "other"))
    box.write("Half.md", ESSAY[: len(ESSAY) // 2])
    box.write("Templates/Day.md", ESSAY.replace("word", "form"))
    for name in "ab":
        box.write(f"Day {name}.md", ESSAY.replace("word", "form"))
        box.write(f"List {name}.md", ESSAY.replace("word", "help") + f"\n```dataview\nlist from #{name}\n```\n")

    assert found("duplicate", "path", "twins", "similarity") == [("Essay again.md", ["Essay.md"], 0.93)]


def test_comparisons_grow_with_the_notes_and_not_with_their_pairs(box, monkeypatch):
    compared, share, words = [], duplicates._share, random.Random(1)
    monkeypatch.setattr(duplicates, "_share", lambda *pair: compared.append(1) or share(*pair))
    texts = [f"{ESSAY} " + " ".join(str(words.random()) for _ in range(15)) for _ in range(400)]

    assert not list(
        duplicates.duplicates_among(box.vault(), [Note.from_text(f"{n}.md", text) for n, text in enumerate(texts)], [])
    )
    assert 0 < len(compared) <= len(texts) * duplicates.KEYS * duplicates.MOST_COMPARED


def test_people_get_a_capped_list_and_read_only_writes_nothing(box):
    for number in range(12):
        box.write(f"Note {number}.md", f"[[Wanted]] [[Missing {number}]] #Tag\n")
    box.write("Other.md", "#tag")
    box.write("Untitled.md", "")
    before = box.snapshot()

    shown = loom("--read-only", "lint").out
    for command in ("schema", "normalize", "cleaner", "restore"):
        loom("--read-only", command)
    for command in (["glossary"], ["digest"], ["sync"], ["move", "Other", "New"]):
        assert "read-only" in loom("--read-only", *command, status=1).err

    assert "[[Wanted]]  in Note 0.md:1 and 11 other notes" in shown
    assert "and 5 more" in shown
    assert box.snapshot() == before


def test_no_tool_or_page_names_a_private_note(box):
    box.write("Private/Zebra plan.md", f"---\naliases: [stripes]\ntags: [zebra]\n---\n{ESSAY} [[Zebra lost]] [[Open]]")
    box.write("Zebra diary.md", f"{PRIVATE}A zebra diary is a book of days. #Zebra ![[zebra.png]] [[Zebra lost]]")
    box.write("Zebra diary.sync-conflict-20260101-101010-ABCDEFG.md", "A zebra diary is a book")
    box.write("Private/Zebra empty.md", "")
    box.write("Private/zebra unused.png", b"\0")
    box.write("zebra.png", b"\0")
    box.write("Open.md", f"Open is a friend of [[Zebra diary]].\n\n{ESSAY} [[stripes]] [[Old/Zebra plan]]")
    box.write("Derived.md", "> [!loom] Added\n> **Stripe** is a zebra thing.\n> - “zebra gone” — [[Zebra diary]]\n")
    box.write("Model.md", "---\nwritten-by: loom\n---\n[[Zebra diary]] [[Zebra lost]]")
    tools = ("lint", "schema", "normalize", "glossary", "digest", "sync", "clean_preview", "clean", "restore")

    results = [loom("tool", name).out for name in tools] + [box.read(path) for path in box.notes_in("wiki")]

    assert [text for text in results if "zebra" in text.lower()] == []
    assert "Private/Zebra empty.md" in loom("lint").out


def test_a_contradiction_is_shown_only_with_two_checked_quotes(box, model):
    may = {"path": "Boiler.md", "quote": "The boiler was fitted in 2019."}
    june = {"path": "House.md", "quote": "The boiler was fitted in 2021."}
    for each in (may, june):
        box.write(each["path"], f"# Facts\n{each['quote']}\n")
    box.write("Private/Zebra.md", "The boiler was fitted in 1999.")
    box.write("Model.md", "> [!loom] Added\n> The boiler was fitted in 2005.\n")
    others = [("House.md", "It was fitted in 1850."), ("Model.md", "The boiler was fitted in 2005."), may.values()]
    model.script(
        [call("report_contradiction", first=may, second={"path": p, "quote": q}, about="No") for p, q in others],
        [call("report_contradiction", first=a, second=b, about="The year") for a, b in ((may, june), (june, may))],
        HttpError(500),
    )

    result = loom_json("lint", "--agent", status=1)

    shown = [each for each in result["findings"] if each["kind"] == "contradiction"]
    assert [[(quote["path"], quote["line"]) for quote in each["quotes"]] for each in shown] == [
        [("Boiler.md", 2), ("House.md", 2)]
    ]
    assert "did not finish" in result["problem"]
    assert not model.saw("Zebra") and not model.saw("1999")

    model.script(call("report_contradiction", first=may, second=june, about="The year"), say("Done."))
    assert "“The boiler was fitted in 2021.”  House.md:2" in loom("lint", "--agent").out


def test_without_a_model_the_agent_flag_still_gives_the_other_findings(box):
    box.write("Note.md", "[[Missing]]")

    ran = loom("lint", "--agent", status=1)

    assert "[[Missing]]" in ran.out and "did not finish" in ran.err
