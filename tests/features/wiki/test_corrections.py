import pytest

from loom.core.errors import Refused
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json
from tests.support.model import answer
from tests.support.wiki import written

RAW, CONCEPT = "wiki/Tides/raw/Barrage.md", "wiki/Tides/concepts/Output.md"
FACT = "A barrage makes **240 MW** [peak] at 100% of the `range`, or $5\nan hour."


@pytest.fixture
def built(box, use):
    box.write(RAW, f"{FACT}\n\nOther words.\n")
    box.write("Mine.md", "My words.\r\n")
    use("write_wiki", **written(RAW, FACT, "Output"))
    passage = {
        "action": "passage",
        "path": "Mine.md",
        "text": "A barrage makes 240 MW.",
        "version": use("read", path="Mine")["version"],
    }
    use("edit", summary="s", reason="r", edits=[{**passage, "evidence": [{"path": RAW, "quote": FACT}]}])
    return Clock(box)


def test_why_shows_both_directions(built, use):
    assert [(each["path"], each["stale"]) for each in loom_json("why", "Output")["rests_on"]] == [(RAW, False)]
    resting = [each["path"] for each in use("why", path=RAW)["supports"]]
    assert resting == ["Mine.md", "wiki/Tides/Tides.md", CONCEPT, "wiki/Tides/sources/Barrage (summary).md"]


@pytest.mark.parametrize("how", ["edited", "deleted"])
def test_what_rests_on_a_changed_passage_is_marked_once_and_cleared_when_it_is_back(box, built, use, how):
    before = box.snapshot(bookkeeping=False)
    built.edit(RAW, "240", "24") if how == "edited" else (box.root / RAW).unlink()
    for _ in range(2):
        built.tick("tasks", hours=1)

    assert [box.read(path).count("==stale==") for path in (CONCEPT, "Mine.md")] == [1, 1]
    assert len(box.notes_in("builder-inbox/todo")) == 4 and "stale" in loom("why", "Mine").out
    with pytest.raises(Refused, match="has changed since" if how == "edited" else "is not in Mine.md"):
        use("submit_answer", answer="240", citations=[{"path": "Mine.md", "quote": "A barrage makes 240 MW."}])
    use("submit_answer", answer="Mine", citations=[{"path": "Mine.md", "quote": "My words."}])

    box.write(RAW, before[RAW])
    built.tick("tasks", hours=1)
    assert box.snapshot(bookkeeping=False) == before


def test_another_edit_a_rewrap_or_a_move_makes_nothing_stale(box, built):
    text = box.read(RAW).replace("Other", "New").replace("makes ", "makes\r\n")
    (box.root / RAW).unlink()
    box.write("Archive/Barrage.md", text)
    built.tick("tasks", hours=1)
    assert not box.notes_in("builder-inbox") and not box.notes_in("ops/queues")


def test_a_repaired_answer_goes_stale_and_its_question_is_open_again(box, model):
    box.write("Boiler.md", "The boiler was serviced in May.\n")
    model.script(answer("In May.", "Boiler.md", "The boiler was serviced in May."))
    loom("complain", "When was the boiler serviced?")
    loom("builder")
    (closed,) = box.notes_in("builder-inbox/done")
    assert [each["path"] for each in loom_json("why", "Boiler")["supports"]] == [closed]

    box.write("Boiler.md", "The boiler was serviced in June.\n")
    for hours in (1, 2):
        Clock(box).tick("tasks", hours=hours)
    (again,) = box.notes_in("builder-inbox/todo")
    assert "stale: true" in box.read(closed) and "When was the boiler serviced?" in box.read(again)


def test_a_model_is_not_told_of_a_private_note_that_rests_on_this_one(box, built, use):
    box.write("Mine.md", "---\nloom: private\n---\n" + box.read("Mine.md"))
    assert "Mine" not in str(use("why", path=RAW)) and "Mine" in loom("why", RAW).out


@pytest.mark.parametrize("ending", ["%%loom%%", "^a1b2c3"])
def test_a_quote_is_still_watched_after_a_rewrite_or_a_link_to_its_line(box, ending):
    box.write("Pump.md", "The pump is red.")
    box.write("wiki/Colour.md", f"---\nwritten-by: loom\n---\n> - “The pump is blue.” — [[Pump]] {ending}\n")
    loom("sync")
    assert box.read("wiki/Colour.md").endswith(f"[[Pump]] ==stale== {ending}\n")
    box.write("Pump.md", "The pump is blue.")
    loom("sync")
    assert "stale" not in box.read("wiki/Colour.md")
