import json

import pytest

from loom.core.errors import NotFound, PrivateFolderMissing
from loom.work import transcripts
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json
from tests.support.hiding import WAYS, files_showing, make_private, tools_showing
from tests.support.wiki import writes_up, written

SECRET, FACT = "wiki/Tides/raw/Quokka.md", "A wombat barrage uses the tidal range."
HUB, CANVAS, SHARED = "wiki/Tides/Tides.md", "wiki/Tides/Tides.canvas", "wiki/Tides/concepts/Tidal range.md"
SHELTER, PLANTED = "ops/private/withheld", ("quokka", "wombat", "numbat")
ASKED = {name: {"query": "barrage tidal range"} for name in ("search", "memory_search")} | {"read": {"path": "Tides"}}


def add(box, use, name, *concepts):
    path, fact = f"wiki/Tides/raw/{name}.md", f"A {name} uses the tidal range."
    box.write(path, f"{fact}\n")
    return use("write_wiki", **written(path, fact, *concepts))


@pytest.fixture
def built(box, use):
    box.write(SECRET, f"{FACT}\n")
    use("write_wiki", **written(SECRET, FACT, "Tidal range", "Numbat"))
    for name in ("Lagoon", "Mill", "Turbine", "Weir"):  # so that the last diffs of the hub do not reach the first line
        add(box, use, name, f"{name} design")
    Clock(box).tick()


@pytest.mark.parametrize("way", WAYS)
def test_nothing_of_a_private_source_is_left_and_the_cluster_comes_back_whole(box, use, built, way):
    before = box.snapshot(bookkeeping=False)
    assert "search" in tools_showing(box.vault(), PLANTED, **ASKED)
    make_public = make_private(box, SECRET, way)
    assert tools_showing(box.vault(), PLANTED, **ASKED) == []
    Clock(box).tick()
    assert set(files_showing(box, *PLANTED)) <= {SECRET, ".trash/Quokka.md"}
    assert tools_showing(box.vault(), PLANTED, **ASKED) == []
    assert "A Weir uses" in use("read", path="Weir design")["text"]
    make_public()
    Clock(box).tick()
    assert box.snapshot(bookkeeping=False) == before


@pytest.mark.parametrize("is_swept", [True, False])
def test_a_cluster_is_built_on_while_its_hub_canvas_and_a_concept_are_withheld(box, use, built, is_swept):
    make_public = make_private(box, SECRET, "mark")
    if is_swept:
        Clock(box).tick()
        assert all((box.root / SHELTER / path).exists() for path in (HUB, CANVAS, SHARED))
    told = add(box, use, "Sluice", "tidal ranges", "Gates")["paths"]
    new = ["wiki/Tides/sources/Sluice (summary).md", "wiki/Tides/concepts/Gates.md"]
    assert told == (new if is_swept else [*new, CANVAS])
    Clock(box).tick()
    assert files_showing(box, *PLANTED) == [SECRET]
    assert all("A Sluice uses" in use("read", path=path)["text"] for path in new)

    make_public()
    Clock(box).tick()
    assert not box.notes_in(SHELTER) and [path for path in box.notes_in("wiki") if "Tidal" in path] == [SHARED]
    assert FACT in box.read(SHARED) and "A Sluice uses" in box.read(SHARED)
    hub = loom_json("links", HUB)
    assert {SHARED, *new} <= set(hub["resolved"]) and not hub["broken"]
    cards = [node["file"] for node in json.loads(box.read(CANVAS))["nodes"]]
    assert len(cards) == len(set(cards)) == 14 and all((box.root / card).exists() for card in cards)


def test_what_rests_on_a_deleted_source_is_withheld_and_the_cluster_is_built_on(box, use, built):
    (box.root / SECRET).unlink()
    Clock(box).tick()
    assert tools_showing(box.vault(), PLANTED, **ASKED) == []
    add(box, use, "Sluice", "Tidal range")
    assert "A Sluice uses" in use("read", path="Sluice (summary)")["text"]
    assert [path for path in box.notes_in("wiki") if "Tidal" in path] == [SHARED]


def test_a_new_summary_leaves_the_name_of_a_sheltered_one_free(box, use, built):
    make_public = make_private(box, SECRET, "rename")
    Clock(box).tick()
    box.write("Quokka.md", "Another animal lives here.\n")
    use("write_wiki", **written("Quokka.md", "Another animal lives here.", "Animal"), cluster="Tides")
    make_public()
    Clock(box).tick()
    assert not box.notes_in(SHELTER) and FACT in box.read("wiki/Tides/sources/Quokka (summary).md")


def test_a_cluster_that_was_built_from_a_folder_is_not_named_once_that_is_private(box, use, model):
    box.write("Quokka/Notes.md", f"{FACT}\n")
    model.respond = writes_up("Numbat")
    loom("wiki", "Quokka")
    (box.root / "private").mkdir()
    (box.root / "Quokka").rename(box.root / "private/Quokka")
    Clock(box).tick()
    assert files_showing(box, *PLANTED) == [] and use("wiki_sources") == {"clusters": []}


def test_a_checkpoint_goes_with_its_transcript_and_the_owner_still_resumes_it(box, use):
    transcripts.add_turn(box.vault(), "terminal", "You", "Is the wombat well?")
    transcripts.add_turn(box.vault(), "terminal", "Loom", "I found nothing.")
    path = loom_json("checkpoint")["path"]
    make_private(box, box.notes_in("ops/chats")[0], "mark")
    Clock(box).tick()
    assert files_showing(box, "wombat") == []
    assert loom_json("checkpoint", "--resume")["path"] == f"{SHELTER}/{path}"
    with pytest.raises(NotFound):
        use("resume_checkpoint")


def test_a_hub_of_the_owners_keeps_their_words_and_loses_the_private_names(box, use):
    box.write(HUB, "My own overview.\n")
    box.write(SECRET, f"{FACT}\n")
    use("write_wiki", **written(SECRET, FACT, "Numbat"))
    before, make_public = box.read(HUB), make_private(box, SECRET, "mark")
    Clock(box).tick()
    assert box.read(HUB).startswith("My own overview.\n") and files_showing(box, *PLANTED) == [SECRET]
    make_public()
    Clock(box).tick()
    assert box.read(HUB) == before


def test_with_a_private_folder_missing_a_cluster_does_not_pass_for_built(box, use, monkeypatch):
    box.write(SECRET, f"{FACT}\n")
    monkeypatch.setenv("LOOM_PRIVATE", "Journal")
    assert "Journal" in loom_json("wiki", "Tides", status=1)["error"]
    with pytest.raises(PrivateFolderMissing):
        use("wiki_sources")
