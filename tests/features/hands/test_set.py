from datetime import date, timedelta

import pytest

from tests.support.command_line import loom, loom_json, tool


@pytest.mark.parametrize(
    ("before", "arguments", "after"),
    [
        ("", ["rating", "7"], "rating: 7\n"),
        ("Rating: 6 # of 10\nzip: 01234\n", ["rating", "7.5"], "Rating: 7.5 # of 10\nzip: 01234\n"),
        ("a: no\n", ["imdbId", "007"], "a: no\nimdbId: '007'\n"),
        ("", ["by", "[[Frank Herbert]]"], "by: '[[Frank Herbert]]'\n"),
        ("", ["note", "a: b\n---\nc"], 'note: "a: b\\n---\\nc"\n'),
        ("read: false\n", ["read", "true"], "read: true\n"),
        ("due: 2020-01-01\n", ["due", "tomorrow"], f"due: {date.today() + timedelta(1)}\n"),
        ("tags: [a]\n", ["tags", "#b", "--add"], 'tags: [a, "b"]\n'),
        ("genre:\n- a\n", ["genre", "b, [[C, D]]"], "genre:\n- b\n- '[[C, D]]'\n"),
        ("mood: ok\nloom-wrote: [mood]\n", ["mood", "fine"], "mood: fine\n"),
    ],
)
def test_a_value_is_written_in_its_type_and_all_else_stays(box, before, arguments, after):
    box.write("Dune.md", f"---\n{before}---\nText\n" if before else "Text\n")

    assert loom_json("set", "dune", *arguments)["path"] == "Dune.md"
    assert box.read("Dune.md") == f"---\n{after}---\nText\n"


def test_an_inline_field_is_set_where_it_stands(box):
    box.write("Dune.md", "**Status**:: reading\n- [ ] Return it [status:: late]\n")

    assert "it was reading" in loom("set", "Dune", "status", "read").out
    assert box.read("Dune.md") == "**Status**:: read\n- [ ] Return it [status:: late]\n"


def test_the_vaults_types_hold_and_the_same_value_changes_nothing(box):
    box.write(".obsidian/types.json", '{"types": {"rating": "number", "isbn": "text"}}')
    box.write("Dune.md", "---\nrating: 6\n---\n")

    assert "is a number" in loom("set", "Dune", "rating", "good", status=2).err
    assert loom_json("set", "Dune", "rating", "6")["change"] is None
    loom("set", "Dune", "isbn", "441")
    assert box.read("Dune.md") == "---\nrating: 6\nisbn: '441'\n---\n"


def test_a_host_adds_a_marked_value_and_needs_a_yes_to_replace_or_publish(box):
    box.write("Dune.md", "---\nrating: 6\n---\n")

    tool("set_property", note="Dune", key="genre", value="SF")
    waiting = [tool("set_property", note="Dune", key=key, value="1")["status"] for key in ("rating", "dg-publish")]

    assert box.read("Dune.md") == "---\nrating: 6\ngenre: SF\nloom-wrote:\n- genre\n---\n"
    assert waiting == ["proposed"] * 2
    for key in ("loom-wrote", "written-by", "private"):
        assert tool("set_property", 1, note="Dune", key=key, value="true")["code"] == "refused"
