import json
import posixpath
import random
from urllib.parse import quote

import pytest

from loom.changes import disk, journal
from loom.changes import record as records
from loom.core.caller import Caller
from loom.features.garden.moves import plan_move
from loom.features.garden.survey import Survey
from loom.index.index import Index
from loom.vault.links import find_links, resolve
from loom.vault.names import name_key
from tests.support.command_line import loom, loom_json, tool

LINKS = """\
---
up: "[[NAME|x]]" # kept
also:
  - '[[QUOTED#Top]]'
---
[[NAME]] ![[NAME#^id]] [[FOLDER/NAME.md#A#B|label]] [t](ENCODED.md#Top "title") [t](<NAME.md>) %%[[NAME]]%%

| a |
|---|
| [[NAME\\|cell]] |

`[[Old note]]` [[Old notes]] [w](https://example.com/Old%20note.md)

```
[[Old note]]
```

    [[Old note]]

- item
lazily continued

    [[NAME]]
"""


def links_to(folder, name, encoded):
    text = LINKS.replace("QUOTED", name.replace("'", "''")).replace("ENCODED", encoded)
    return text.replace("FOLDER", folder).replace("NAME", name)


@pytest.mark.parametrize(
    ("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "cp1252"), ("\r\n", "utf-16")]
)
def test_every_kind_of_link_follows_and_nothing_else_changes(box, line_end, encoding):
    def saved(text):
        return f"{text}Müller".replace("\n", line_end).encode(encoding)

    box.write("A/Old note.md", "Text.\n")
    box.write("Links.md", saved(links_to("A", "Old note", "Old%20note")))
    before = box.snapshot()

    result = loom_json("move", "old note", "B/Jo's (café)")

    assert (result["path"], result["relinked"]) == ("B/Jo's (café).md", ["Links.md"])
    assert box.snapshot(bookkeeping=False) == {
        "B/Jo's (café).md": b"Text.\n",
        "Links.md": saved(links_to("B", "Jo's (café)", "Jo's%20%28café%29")),
    }
    loom("undo")
    assert box.snapshot(bookkeeping=False) == before


def test_canvases_bases_html_and_the_notes_own_links(box):
    canvas = '{"nodes":[\n\t{"id":"a","type":"file","file":"A/Old.md"},\n\t{"id":"b","text":"\\"See\\" [[Old]]\\n"}]}'
    box.write("Board.canvas", canvas)
    box.write("View.base", 'filters:\n  and:\n    - categories.contains(link("Old"))\n')
    box.write("A/Old.md", '[[./Near]] [p](pics/a.png) <img src="pics/a.png"> [[Twin]] [[Old#Top]] [[../Gone]]\n')
    for path in ("A/Near.md", "A/pics/a.png", "A/Twin.md", "B/C/Twin.md", "Deep/New.md"):
        box.write(path, "x")
    box.write("B/C/Captured.md", "[[New]] [[Twin]]")

    loom("move", "A/Old.md", "B/C/New.md")

    assert box.read("Board.canvas") == canvas.replace("A/Old", "B/C/New").replace("[[Old", "[[B/C/New")
    assert 'link("B/C/New")' in box.read("View.base")
    assert box.read("B/C/Captured.md") == "[[Deep/New]] [[Twin]]"
    assert box.read("B/C/New.md") == (
        '[[../../A/Near]] [p](../../A/pics/a.png) <img src="../../A/pics/a.png"> '
        "[[A/Twin]] [[B/C/New#Top]] [[../Gone]]\n"
    )


@pytest.mark.parametrize("seed", range(40))
def test_a_move_keeps_every_link_pointing_at_the_same_note(box, seed):
    dice = random.Random(seed)
    places = [f"{folder}{name}.md" for folder in ("", "a/", "a/b/", "b/") for name in ("N", "v1.2", "Jo's é (x)")]
    new, *paths = dice.sample(places, 8)
    old = paths[0]

    def link(source):
        path = dice.choice(paths)
        relative = posixpath.relpath(f"/{path}", f"/{posixpath.dirname(source)}")
        target = dice.choice([path, f"/{path}", relative, f"./{relative}", path.rpartition("/")[2], path[2:]])
        target = dice.choice([target, target[:-3], target.lower()])
        return dice.choice([f"[[{target}]]", f"![[{target}#h|l]]", f"[l]({quote(target)}#h)", f"[l](<{target}>)"])

    def destinations(path, among):
        def named(key):
            return [each for each in among if name_key(each) == key]

        return [resolve(each.target, path, named) for each in find_links(box.read(path))]

    box.write(".obsidian/app.json", json.dumps({"newLinkFormat": dice.choice(["shortest", "relative", "absolute"])}))
    for path in paths:
        box.write(path, f'---\nup: "{link(path)}"\n---\n' + " ".join(link(path) for _ in range(12)))
    before, led_to = box.snapshot(), {path: destinations(path, paths) for path in paths}

    loom("move", f"./{old}", f"./{new}")

    moved = {path: new if path == old else path for path in paths}
    for path, were in led_to.items():
        now = destinations(moved[path], moved.values())
        assert [each for was, each in zip(were, now, strict=True) if was] == [moved[was] for was in were if was]
    loom("undo")
    assert box.snapshot(bookkeeping=False) == before


def test_undo_keeps_what_was_written_since_and_can_be_undone(box):
    box.write("A/Old.md", "[[./Near]]\n\nText.\n")
    box.write("A/Near.md", "[[Old]]\n")
    loom("move", "Old", "B/New")
    box.write("B/New.md", box.read("B/New.md") + "\nLater.\n")
    moved = box.snapshot(bookkeeping=False)

    undoing = loom_json("undo")["change"]
    assert box.snapshot(bookkeeping=False) == {
        "A/Old.md": b"[[./Near]]\n\nText.\n\nLater.\n",
        "A/Near.md": b"[[Old]]\n",
    }
    loom("undo", undoing)
    assert box.snapshot(bookkeeping=False) == moved


def test_a_rename_makes_no_quote_stale(box):
    box.write("A/Old.md", "It was fitted by [[Old]] and sons.\n")
    proof = "- “fitted by \\[\\[Old\\]\\] and sons” — [[A/Old|Old]]\n"
    box.write("House.md", f"> [!loom] Added\n> Sons did.\n> {proof}")
    box.write("builder-inbox/done/2026-01/Who ~abcdefghjk.md", proof)

    assert loom_json("move", "Old", "New")["path"] == "A/New.md"

    assert box.read("House.md").endswith(proof.replace("Old\\", "New\\").replace("A/Old", "A/New"))
    assert loom_json("sync")["stale"] == []


@pytest.mark.parametrize("made", range(4))
def test_a_move_that_a_crash_cut_off_is_finished(box, made):
    box.write("A/Old.md", "[[./Near]]")
    box.write("A/Near.md", "[[Old]]")
    vault = box.vault()
    with Index(vault) as index:
        change = plan_move(Survey(index, Caller.terminal()), "A/Old.md", "New.md", "owner").change
    record = records.pending_record(vault, "abcdefghjk", change)
    box.write(record.note.path, record.note.data)
    for edit in change.edits[:made]:
        disk.make(vault, edit)

    journal.recover(vault)

    assert box.snapshot(bookkeeping=False) == {"New.md": b"[[./A/Near]]", "A/Near.md": b"[[New]]"}


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("Old", "a/taken", "not free"),
        ("Old", "What? #1", "would not sync"),
        ("Old", "../Out", "outside the vault"),
        ("Old", ".obsidian/x", "hidden"),
        ("Old", "ops/history/x", "Loom's own"),
        ("Old", "Old", "there already"),
        ("Old", "日本", "Save it as UTF-8"),
        ("Taken", "Other", "Several files"),
        ("A", "C", "is a folder"),
        ("Nothing", "Other", "no note"),
    ],
)
def test_a_bad_move_changes_nothing(box, old, new, says):
    for path in ("Old.md", "A/Taken.md", "B/Taken.md"):
        box.write(path, "Grüße an [[Old]], für später.".encode("cp1252"))
    before = box.snapshot()

    assert says in loom("move", old, new, status=None).err
    assert box.snapshot(bookkeeping=False) == before


def test_the_tool_only_proposes_and_keeps_off_private_notes(box):
    box.write("Old.md", "Text.")
    box.write("Private/Zebra.md", "[[Old]] ![[scan.png]]")
    box.write("scan.png", b"\0")
    before = box.snapshot()

    assert tool("move", 1, path="Zebra", to="./Out")["code"] == "not_found"
    assert tool("move", 1, path="scan.png", to="other")["code"] == "not_found"
    for to in ("Private/", "CLAUDE", "ops/skills/x"):
        assert tool("move", 1, path="Old", to=to)["code"] == "refused"
    result = tool("move", path="Old", to="New")

    assert "Zebra" not in json.dumps(result) and box.snapshot(bookkeeping=False) == before
    loom("approve", result["proposal"])
    assert (box.read("New.md"), box.read("Private/Zebra.md")) == ("Text.", "[[New]] ![[scan.png]]")


def test_earlier_records_turn_private_with_a_note_that_is_moved_out_of_sight(box):
    path = loom_json("capture", "The zebra plan")["path"]
    assert tool("list_changes")["changes"]

    loom("move", path, "Private/Other name")

    assert tool("list_changes")["changes"] == []
