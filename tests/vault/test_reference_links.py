"""Reference-style links, and links with a bracket in their text, are links for all that reads links."""

import json

import pytest

from loom.privacy.gate import Gate
from loom.vault.links import find_links, find_mentions
from loom.vault.markdown import literal
from tests.support.command_line import loom, loom_json, tool

FORMS = [
    "See [LABEL][b].\n\n[b]: ADDRESS\n",
    "See [LABEL][].\n\n[label]: <ADDRESS> 'Title'\n",
    "See [LABEL].\r\n\r\n  [LABEL]: ADDRESS#Top (Title)\r\n",
    'See ![LABEL][The  B].\n\n[the b]:\n  ADDRESS\n  "Title"\n',
    "> See [LABEL [1]][b\\]].\n>\n> [b\\]]: ADDRESS\n",
    "See [LABEL\\] onward](ADDRESS).\n",
    "See [LABEL \\[ onward](ADDRESS).\n",
    "See [\\[LABEL\\]](<ADDRESS>).\n",
]


def written(form, address="Boiler.md"):
    return form.replace("LABEL", "Label").replace("ADDRESS", address)


@pytest.mark.parametrize("form", FORMS)
def test_it_is_a_link_and_a_move_rewrites_only_its_address(box, form):
    (box.root / "Index.md").write_bytes(written(form).encode())
    box.write("Boiler.md", "Serviced.\n")
    assert loom_json("links", "Boiler")["backlinks"] == ["Index.md"]
    assert loom_json("query", "SELECT path, line, target FROM links")["rows"] == [["Index.md", 1, "Boiler.md"]]
    assert loom_json("base", "--expr", "file.hasLink('Boiler')", "--this", "Index")["value"] is True
    loom("move", "Boiler.md", "New heater.md")
    address = "New heater.md" if "<ADDRESS>" in form else "New%20heater.md"
    assert (box.root / "Index.md").read_bytes() == written(form, address).encode()


@pytest.mark.parametrize("form", FORMS)
def test_one_to_a_private_note_is_withheld_with_its_text(box, form):
    box.write("Index.md", written(form))
    box.write("Boiler.md", "#private\n")
    shown = [tool("read", path="Index"), tool("links", path="Index"), tool("search", query="see")]
    shown.append(tool("query", sql="SELECT text FROM sentences UNION SELECT target FROM links"))
    assert "See" in shown[0]["text"]
    assert not any(word in json.dumps(shown).lower() for word in ("label", "boiler", "title"))
    assert tool("search", query="label")["hits"] == []


def test_one_in_a_heading_is_withheld_though_its_definition_is_elsewhere(box):
    box.write("Index.md", "# About [Label][b]\nThe roof leaks.\n\n[b]: Boiler.md\n")
    box.write("Boiler.md", "#private\n")
    with Gate(box.vault()) as notes:
        assert [match.hit.heading for match in notes.search("roof")] == ["About [private]"]


def test_lint_names_one_that_is_broken(box):
    box.write("Index.md", "See [it][b].\n\n[b]: Gone.md\n[Ann]: Perhaps\n")
    report = loom("lint", "--json", status=None).out
    assert "Gone.md" in report and "Perhaps" not in report


def test_a_move_leaves_what_only_looks_like_a_definition(box):
    text = "[Ann]: Yes\n[Ann]: Yes\n[Bo]: Yes.md is the file\n[^1]: Yes.md\n\n```\n[a]\n[a]: Yes.md\n```\n"
    box.write("Talk.md", f"{text}\n[unused]: Yes.md\n")
    box.write("Yes.md", "A band.\n")
    loom("move", "Yes.md", "Band.md")
    assert box.read("Talk.md") == f"{text}\n[unused]: Band.md\n"


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("[[b]] [b](C.md) \\[b] [b][other]\n\n[b]: B.md", ["b", "C.md"]),
        ("[![i][p]][b]\n\n[b]: B.md\n[p]: p.png", ["B.md", "p.png"]),
        ("[b] [w]\n\n[b]: B.md\n[b]: Second.md\n[w]: https://example.org/W.md", ["B.md"]),
        ("[C:\\](A.md) [a\\\\](B.md) [a \\[b] c](C.md)", ["A.md", "B.md", "C.md"]),
    ],
)
def test_what_counts(text, targets):
    assert [link.target for link in find_links(text)] == targets


@pytest.mark.parametrize("text", [literal("[step 2\\] on](My%20note.md)"), "[b]: My note.md", "- [b]: <My note.md> x"])
def test_what_is_no_link_still_names_the_note(text):
    assert "My note.md" in [link.target for link in find_mentions(text)]


@pytest.mark.parametrize(
    "text",
    [
        "[Ann]: Yes\n[Bo]: Are you sure?\n[Ann]: I said so.\n",
        "The call on Monday\n[Ann]: Yes\nThen [Ann] left.\n",
        "- [x]: Yes\n- [x] Pay the rent\n",
    ],
)
def test_a_move_leaves_a_transcript_and_a_checklist_as_they_are(box, text):
    box.write("Talk.md", text)
    box.write("Yes.md", "A band.\n")
    loom("move", "Yes.md", "Band.md")
    assert box.read("Talk.md") == text


@pytest.mark.parametrize("before", ["", "\n", "## Links\n", "\n[w]: https://example.org\r\n"])
def test_a_move_rewrites_a_definition_that_has_no_suffix(box, before):
    text = f"See [it][b].\n\n{before}[b]: Yes\n"
    (box.root / "Index.md").write_bytes(text.encode())
    box.write("Yes.md", "A band.\n")
    loom("move", "Yes.md", "Band.md")
    assert (box.root / "Index.md").read_bytes() == text.replace("Yes", "Band").encode()
