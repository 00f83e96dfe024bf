"""One odd note never stops the rest."""

import json
import os

import pytest

from loom.index import entries
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.files import MAX_NOTE_BYTES

MANY = 200_000  # enough that work which grows with the square of the length would never end


def in_properties(text):
    return f"---\n{text}\n---\n"


PATHOLOGICAL = {
    "one word": "a" * MANY,
    "digits": "1" * MANY,
    "backticks": "x" + "`" * MANY,
    "runs of backticks": "".join("x" + "`" * length for length in range(600)),
    "fences": "> ```\n" * (MANY // 6),
    "brackets": "[" * MANY + "](",
    "open links": "[[a [b](c" * (MANY // 9),
    "open titles": "[a](b '" * (MANY // 7),
    "comments": "%% " * (MANY // 3),
    "quotes": "> " * MANY,
    "spaces": "[a](" + " " * MANY + "b" + " " * MANY,
    "long heading": "# " + "a b " * MANY + "\n" + "c d " * MANY,
    "many aliases": in_properties(f"aliases: [{'a b, ' * 19_000}]") + "c d " * MANY,
    "nested lists": in_properties("a: " + "[b," * 30_000),
    "nested keys": in_properties("? " * 45_000),
    "spaces in properties": in_properties("a" + " " * MANY + "b\n" + " \n" * MANY),
    "almost private": in_properties(",loom:" * MANY + "\n loom:" * MANY),
}


@pytest.mark.parametrize("kind", PATHOLOGICAL)
def test_a_pathological_note_is_indexed_to_its_end(box, kind):
    box.write("Odd.md", f"{PATHOLOGICAL[kind]}\n\nwalrus\n")

    with Index(box.vault()) as index:
        assert [match.hit.path for match in Gate(index).search("walrus")] == ["Odd.md"]


def test_index_names_each_odd_file_and_says_why(box, monkeypatch):
    monkeypatch.setenv("LOOM_PRIVATE", "Jornal")
    box.write("Good.md", "walrus")
    box.write("Odd.md", "---\ncreated: [soon\n---\n")
    box.write("Picture.md", b"\x89PNG\0\0\0\rIHDR\0\0")
    box.write("Zeros.md", b"\0" * 100)
    box.write("Good (Ann's conflicted copy 2025-01-02).md", "walrus")
    box.write(".Evicted.md.icloud", "")
    box.write(os.fsdecode(b"caf\xe9.md"), "walrus")
    box.write(".obsidian/app.json", json.dumps({"userIgnoreFilters": ["/(/"]}))
    os.truncate(box.write("Huge.md", "walrus"), MAX_NOTE_BYTES + 1)
    os.mkfifo(box.root / "Pipe.md")
    (box.root / "Dangling.md").symlink_to("nowhere")
    expected = {
        "Odd.md": "created: [soon",
        "Picture.md": "binary",
        "Zeros.md": "binary",
        "Good (Ann's conflicted copy 2025-01-02).md": "sync-conflict",
        "Evicted.md": "iCloud",
        "caf\\xe9.md": "not valid UTF-8",
        ".obsidian/app.json": "/(/",
        "Huge.md": "larger than 16 MB",
        "Pipe.md": "special file",
        "Dangling.md": "symbolic link",
        "Jornal": "LOOM_PRIVATE",
    }

    for _ in ("cold", "warm"):
        reasons = {problem["path"]: problem["reason"] for problem in box.json("index")["problems"]}
        assert reasons.keys() == expected.keys()
        assert all(expected[path] in reason for path, reason in reasons.items())
    assert [hit["path"] for hit in box.json("search", "walrus")["hits"]] == ["Good.md"]


def test_a_mended_note_is_no_longer_a_problem(box):
    for content, problems in [(b"\0" * 9, ["A.md"]), ("walrus", [])]:
        box.write("A.md", content)
        with Index(box.vault()) as index:
            assert list(index.problems()) == problems
            assert bool(index.search("walrus")) == (not problems)


def test_a_note_that_breaks_the_parser_is_named_and_the_rest_are_indexed(box, monkeypatch):
    box.write("Bad.md", "walrus")
    box.write("Good.md", "walrus")
    cut = entries.passages_of
    monkeypatch.setattr(entries, "passages_of", lambda note: 1 / 0 if note.title == "Bad" else cut(note))

    with Index(box.vault()) as index:
        assert index.notes() == ["Good.md"]
        assert "ZeroDivisionError" in index.problems()["Bad.md"]
