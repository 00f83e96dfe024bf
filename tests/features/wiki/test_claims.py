"""One refused claim costs that claim only."""

import pytest

from loom.core.errors import Refused
from tests.support.command_line import loom, loom_json
from tests.support.model import HttpError, call, refusing
from tests.support.wiki import claim

RAW, SUMMARY = "wiki/Tides/raw/Barrage.md", "wiki/Tides/sources/Barrage (summary).md"
FACT = "A barrage makes 240 MW from the tidal range."
FREE, SWAPPED = "Damming an estuary yields 240 MW.", "The tidal range makes a barrage."


@pytest.fixture(autouse=True)
def source(box):
    box.write(RAW, f"{FACT}\n")


def handed_in(*bad):
    concepts = [{"title": "Output", "claims": [claim(RAW, FACT)]}, {"title": "Range", "claims": list(bad)}]
    return {"source": RAW, "summary": [*bad, claim(RAW, FACT)], "concepts": concepts}


@pytest.mark.parametrize("tries", [1, 2])
def test_a_claim_that_is_not_corrected_is_left_out_after_one_review(box, model, tries):
    model.referee = refusing(SWAPPED)
    model.script(*[call("write_wiki", **handed_in(claim(RAW, FACT, SWAPPED), claim(RAW, "Not there.")))] * tries)

    assert loom_json("wiki", "tides")["sources"] == [RAW]

    assert "Range, claim 1: It does not follow" in model.requests[1].results[0] and len(model.reviews) == 1
    assert FACT in box.read(SUMMARY) and SWAPPED not in box.read(SUMMARY) and "Not there" not in box.read(SUMMARY)
    assert box.notes_in("wiki/Tides/concepts") == ["wiki/Tides/concepts/Output.md"]


def test_a_correction_is_kept(box, model):
    model.referee = refusing(SWAPPED)
    model.script(*(call("write_wiki", **handed_in(claim(RAW, FACT, text))) for text in (SWAPPED, FREE)))
    loom("wiki", "tides")
    assert FREE in box.read("wiki/Tides/concepts/Range.md")


def test_a_host_gets_one_correction_too_and_hears_what_was_left_out(box, use):
    arguments = handed_in(claim(RAW, FACT, "A barrage makes 900 MW."))
    with pytest.raises(Refused, match="900"):
        use("write_wiki", **arguments)
    assert "900" in use("write_wiki", **arguments)["left_out"] and "900" not in box.read(SUMMARY)


def test_a_source_with_no_claim_left_stays_unbuilt(box, use):
    for _ in range(2):
        with pytest.raises(Refused, match="900"):
            use("write_wiki", source=RAW, summary=[claim(RAW, FACT, "A barrage makes 900 MW.")], concepts=[])
    assert not box.notes_in("wiki/Tides/sources")


def test_a_referees_outage_leaves_the_source_for_later(box, model):
    model.referee = lambda request: HttpError(500)
    model.script(*[call("write_wiki", **handed_in(claim(RAW, FACT, "The barrage yields 240 MW.")))] * 2)
    loom("wiki", "tides", status=1)
    assert model.reviews and not box.notes_in("wiki/Tides/sources")


def test_a_checkpoint_is_saved_without_what_its_quote_does_not_bear_out(box, model, use):
    model.referee = refusing(SWAPPED)
    knowledge = [{"concept": name, **claim(RAW, FACT, text)} for name, text in (("Range", SWAPPED), ("Output", FREE))]
    arguments = {"title": "Tides", "state": "Begun.", "restart": "Go on.", "knowledge": knowledge, "cluster": "Tides"}
    with pytest.raises(Refused, match="Range, claim 1"):
        use("save_checkpoint", **arguments)
    assert "Begun." in box.read(use("save_checkpoint", **arguments)["path"])
    assert box.notes_in("wiki/Tides/concepts") == ["wiki/Tides/concepts/Output.md"]
