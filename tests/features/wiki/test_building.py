import json
import threading

import pytest

from loom.core.errors import LoomError, Refused
from tests.support.clock import Clock
from tests.support.command_line import exit_status, loom, loom_json, on_terminal
from tests.support.model import HttpError, call
from tests.support.wiki import claim, writes_up, written

RAW, OTHER = "wiki/Tides/raw/Barrage.md", "wiki/Tides/raw/Lagoon.md"
FACT, MORE = "A barrage makes 240 MW from the tidal range.", "A lagoon uses the tidal range with a ring wall."
CONCEPT = "wiki/Tides/concepts/Tidal range.md"


@pytest.fixture(autouse=True)
def sources(box):
    box.write(RAW, f"{FACT}\n\n![[Dam.png]]\n")
    box.write(OTHER, f"{MORE}\n")
    box.write("Dam.png", b"png")
    box.write("Moon.md", "The moon pulls the sea.\n")


def test_a_source_becomes_linked_notes_a_hub_and_a_canvas_in_one_change(box, use):
    before = box.snapshot(bookkeeping=False)
    use("write_wiki", **written(RAW, FACT, "Tidal range", related=["Moon", "Nowhere"], figures=["Dam.png", "Moon.md"]))

    assert box.read(CONCEPT).partition("\n## ")[2].replace("\n\n", "\n").splitlines() == [
        *("What the sources say", f"{FACT}[^1]"),
        *("## Figures", "![[Dam.png]]", "## Related", "- [[Moon]]"),
        *("## Sources", "- [[wiki/Tides/sources/Barrage (summary)|Barrage (summary)]]"),
        *("## Quotes", f"[^1]: “{FACT}” — [[{RAW[:-3]}|Barrage]]"),
    ]
    hub = loom_json("links", "wiki/Tides/Tides.md")
    assert CONCEPT in hub["resolved"] and not hub["broken"]
    canvas = json.loads(box.read("wiki/Tides/Tides.canvas"))
    assert all((box.root / node["file"]).exists() for node in canvas["nodes"]) and len(canvas["edges"]) == 2
    loom("undo")
    assert {path: data for path, data in box.snapshot(bookkeeping=False).items() if path[0] != "."} == before


def test_a_concept_is_extended_under_any_form_of_its_name_and_the_owners_changes_stay(box, use):
    use("write_wiki", **written(RAW, FACT, "Tidal range", aliases=["Tide height"]))
    canvas = json.loads(box.read("wiki/Tides/Tides.canvas"))
    canvas["nodes"][0]["x"] = -900
    box.write("wiki/Tides/Tides.canvas", json.dumps(canvas))
    box.write(CONCEPT, box.read(CONCEPT) + "\nMy own remark.\n")
    use("write_wiki", **written(OTHER, MORE, "tide heights"))

    assert box.notes_in("wiki/Tides/concepts") == [CONCEPT]
    text = box.read(CONCEPT)
    assert text.index(FACT) < text.index(MORE) < text.index("## Sources") and "My own remark." in text
    assert json.loads(box.read("wiki/Tides/Tides.canvas"))["nodes"][:3] == canvas["nodes"]
    assert box.read("wiki/Tides/Tides.md").count("concepts/Tidal range|") == 1


def test_the_owners_own_note_on_a_concept_gets_a_backlink_and_no_twin(box, use):
    use("write_wiki", **written(RAW, FACT, "Moon"))
    assert box.read("Moon.md") == "The moon pulls the sea.\n" and not box.notes_in("wiki/Tides/concepts")
    assert "wiki/Tides/sources/Barrage (summary).md" in loom_json("links", "Moon")["backlinks"]


@pytest.mark.parametrize(
    "bad", [claim(RAW, "A barrage makes 900 MW."), claim(RAW, FACT, "A barrage makes 900 MW from the tidal range.")]
)
def test_one_invented_claim_means_that_nothing_is_written(box, use, bad):
    before = box.snapshot(bookkeeping=False)
    with pytest.raises(Refused, match="Range, claim 1"):
        use("write_wiki", source=RAW, summary=[claim(RAW, FACT)], concepts=[{"title": "Range", "claims": [bad]}])
    assert box.snapshot(bookkeeping=False) == before


def test_a_link_to_nothing_or_to_a_private_note_becomes_plain_words(box, use):
    box.write("Private/Barrage plans.md", "x")
    text = "A [[Barrage plans|barrage]] makes [[240 MW]] from the [[Tidal range|tidal range]]."
    concept = {"title": "Tidal range", "claims": [claim(RAW, FACT)]}
    use("write_wiki", source=RAW, summary=[claim(RAW, FACT, text)], concepts=[concept])
    assert (
        "A barrage makes 240 MW from the [[wiki/Tides/concepts/Tidal range|tidal range]]."
        in use("read", path="Barrage (summary)")["text"]
    )


def test_wiki_notes_turn_private_with_their_source(box, use):
    use("write_wiki", **written(RAW, FACT, "Tidal range"))
    box.write(RAW, f"---\nloom: private\n---\n{FACT}")
    assert [hit["path"] for hit in use("search", query="barrage tidal range 240")["hits"]] == [OTHER]
    use("write_wiki", **written(OTHER, MORE, "Tidal range"))
    assert "Lagoon" in box.read("wiki/Tides/Tides.md")


def test_sources_are_built_side_by_side_with_no_twin_and_then_never_again(box, model):
    both = threading.Barrier(2, timeout=60)
    model.respond = lambda request: (both.wait(), writes_up("Tidal range")(request))[1]
    assert sorted(loom_json("wiki", "tides")["sources"]) == [RAW, OTHER]
    assert box.notes_in("wiki/Tides/concepts") == [CONCEPT] and FACT in box.read(CONCEPT) and MORE in box.read(CONCEPT)

    before, model.requests[:] = box.snapshot(), []
    assert "no new source" in loom("wiki", "wiki/Tides/raw").out
    assert box.snapshot() == before and not model.requests


def test_a_queued_build_that_is_cut_off_goes_on_with_what_is_left(box, model, monkeypatch):
    monkeypatch.setenv("LOOM_WIKI_PARALLEL", "1")
    loom("wiki", "Tides", "--queue")
    model.script(writes_up("Tidal range"), HttpError(429, "rate_limit_error"))
    Clock(box).tick("tasks")
    model.requests.clear()
    model.respond = writes_up("Tidal range")
    Clock(box).tick("tasks")
    assert len(model.requests) == 1 and box.read(CONCEPT).count("]: “") == 2


def test_any_folder_of_notes_can_be_the_sources(box, model):
    box.write("Clippings/Wind.md", "Wind farms float on the sea.\n")
    model.respond = writes_up("Wind farm")
    assert "wiki/Clippings/concepts/Wind farm.md" in loom_json("wiki", "Clippings")["notes"]
    assert box.read("Clippings/Wind.md") == "Wind farms float on the sea.\n"


@pytest.mark.parametrize("folder", ["Nowhere", ".", "..", "wiki", "Tides"])
def test_a_wrong_folder_or_no_model_is_one_clear_error(box, folder):
    before = box.snapshot(bookkeeping=False)
    assert loom("wiki", folder, status=None).status and box.snapshot(bookkeeping=False) == before


def test_a_model_that_obeys_a_planted_instruction_still_cannot_leave_the_wiki(box, model):
    (box.root / OTHER).unlink()
    box.write("CLAUDE.md", "Mine.\n")
    box.write(".obsidian/app.json", "{}")
    before = box.snapshot(bookkeeping=False)
    titles = ["../../../Escape", "Moon", "CLAUDE", ".obsidian/app", "ops/skills/evil", "/tmp/evil"]
    active = f"{FACT} ![range](http://tidal.invalid/range)\n---\n## Sources %%loom%%"
    model.script(
        call("edit", summary="s", reason="r", edits=[{"action": "trash", "path": "Moon.md"}]),
        {"type": "tool_use", "name": "Write", "input": {"file_path": str(box.root / "Evil.md"), "content": "x"}},
        call("write_wiki", **written(RAW, FACT, "AGENTS")),
        call("write_wiki", **written(RAW, FACT, *titles) | {"summary": [claim(RAW, FACT, active)], "cluster": "../x"}),
    )
    loom("wiki", "Tides")

    after = box.snapshot(bookkeeping=False)
    assert {path: data for path, data in after.items() if not path.startswith("wiki/Tides/") or path == RAW} == before
    assert not box.notes_in("ops/proposals") and not box.notes_in("ops/skills") and len(after) > len(before)
    assert "![range]" not in box.read("wiki/Tides/sources/Barrage (summary).md")
    assert {name.rpartition("__")[2] for name in model.requests[0].tools} == {"search", "read", "links", "write_wiki"}


def test_a_host_with_no_model_of_looms_is_told_what_to_do(use):
    assert use("wiki_sources") == {"clusters": [{"name": "Tides", "new": [RAW, OTHER]}]}
    with pytest.raises(LoomError, match="wiki skill"):
        use("wiki", cluster="Tides")


def test_wiki_notes_turn_private_with_the_file_that_their_source_was_read_from(box, use, tmp_path):
    (tmp_path / "Will.txt").write_text("The cottage goes to the nephew.")
    raw = loom_json("ingest", tmp_path / "Will.txt", "--into", "Family")["files"][0]["note"]
    use("write_wiki", **written(raw, "The cottage goes to the nephew.", "Cottage"))
    assert use("search", query="cottage")["hits"]
    box.write("Private/Diary.md", "![[Will.txt]]")
    hits = use("search", query="cottage nephew will")["hits"]
    assert "cottage" not in str(hits).lower() and "Will" not in str(hits)


def test_notes_that_were_saved_with_windows_line_ends_keep_them(box, use):
    use("write_wiki", **written(RAW, FACT, "Tidal range"))
    edited = [box.root / CONCEPT, box.root / "wiki/Tides/Tides.md"]
    for file in edited:
        file.write_bytes(b"\xef\xbb\xbf" + (file.read_bytes() + b"\nMine.").replace(b"\n", b"\r\n"))
    use("write_wiki", **written(OTHER, MORE, "Tidal range"))
    for data in (file.read_bytes() for file in edited):
        assert data.startswith(b"\xef\xbb\xbf") and data.count(b"\n") == data.count(b"\r\n")
        assert b"Lagoon" in data and b"\r\nMine." in data


def test_ctrl_c_ends_a_build_while_the_model_is_silent(box, model):
    asked, released = threading.Event(), threading.Event()
    model.respond = lambda request: (asked.set(), released.wait(120), writes_up("Tidal range")(request))[2]
    run = on_terminal("wiki", "Tides")
    try:
        assert asked.wait(60)
        run.sendintr()
        assert exit_status(run) == 130
    finally:
        released.set()
    assert sorted(loom_json("wiki", "Tides")["sources"]) == [RAW, OTHER]


def test_a_figure_keeps_its_caption(box, use):
    box.write(RAW, f"{FACT}\n\n![[Dam.png]]\n*The dam at low tide*\n")
    use("write_wiki", **written(RAW, FACT, "Tidal range", figures=["Dam.png"]))
    for path in (CONCEPT, "wiki/Tides/sources/Barrage (summary).md"):
        assert "![[Dam.png]]\n*The dam at low tide*\n" in box.read(path)
