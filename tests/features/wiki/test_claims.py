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


GOOD = claim(RAW, FACT)
WRONG_TYPES = [FACT, None, [GOOD], GOOD | {"evidence": FACT}, GOOD | {"evidence": [FACT]}, GOOD | {"text": 240}]


@pytest.mark.parametrize(
    "bad",
    [
        claim(RAW, FACT, "A barrage makes " + "tidal " * 300),
        claim(RAW, FACT, " "),
        claim(RAW, "A barrage " * 300, "A barrage makes."),
        claim(RAW, FACT, "A barrage makes.", page=3),
        {"text": "A barrage makes."},
        {"text": "A barrage makes.", "evidence": []},
        {"text": "A barrage makes.", "evidence": [{"path": RAW}]},
        {"text": "A barrage makes.", "evidence": GOOD["evidence"] * 7},
        {"evidence": GOOD["evidence"]},
        *WRONG_TYPES,
    ],
)
def test_a_malformed_claim_costs_only_itself(box, use, bad):
    with pytest.raises(Refused, match="Summary, claim 1"):
        use("write_wiki", **handed_in(bad))
    assert "Range, claim 1" in use("write_wiki", **handed_in(bad))["left_out"]
    assert f"## Summary\n{FACT}[^1]\n" in box.read(SUMMARY)


def test_the_sdk_lets_a_malformed_claim_through_to_the_check(box, model):
    model.script(call("write_wiki", **handed_in({"text": "x" * 2000, "page": 3}, {"evidence": [{}]}, *WRONG_TYPES)))
    assert loom_json("wiki", "tides")["sources"] == [RAW] and FACT in box.read(SUMMARY)


def test_a_bad_title_or_too_much_of_anything_costs_only_the_surplus(box, use):
    titles = ["?", "AGENTS", "x" * 81, *(f"Idea {letter * 3}" for letter in "abcdefghij")]
    concepts = [{"title": title, "claims": [GOOD] * 13, "aliases": ["!", *[title] * 6]} for title in titles]
    with pytest.raises(Refused, match="first 12 concepts"):
        use("write_wiki", source=RAW, summary=[GOOD], concepts=concepts)
    use("write_wiki", source=RAW, summary=[GOOD], concepts=concepts)
    assert len(box.notes_in("wiki/Tides/concepts")) == 9


def test_what_is_left_neither_dangles_nor_loses_its_paragraph_nor_links_to_nothing(box, use):
    lost = claim(RAW, FACT, "A lagoon makes 900 MW.", new_paragraph=True)
    texts = ["It makes 240 MW.", "This makes the tidal range.", "The [[Range|range]] makes 240 MW.", "It is tidal."]
    arguments = handed_in(lost) | {"summary": [GOOD, lost, *(claim(RAW, FACT, text) for text in texts)]}
    with pytest.raises(Refused, match=r"claim 3: It refers back.*claim 4: It refers back"):
        use("write_wiki", **arguments)
    use("write_wiki", **arguments)
    assert f"\n{FACT}[^1]\n\nThe range makes 240 MW.[^1] It is tidal.[^1]\n" in box.read(SUMMARY)


@pytest.mark.parametrize("is_hosted", [True, False])
def test_a_referees_outage_does_not_cost_a_claim_in_the_models_own_words(box, model, use, is_hosted):
    model.referee = lambda request: HttpError(500)
    arguments = handed_in(claim(RAW, FACT, "Damming an estuary yields plenty."))
    if is_hosted:
        for _ in range(2):
            with pytest.raises(Refused, match="can wait"):
                use("write_wiki", **arguments)
    else:
        model.script(*[call("write_wiki", **arguments)] * 2)
        loom("wiki", "tides", status=1)
    assert not box.notes_in("wiki/Tides/sources")


def test_a_malformed_concept_or_definition_costs_only_itself(box, model):
    odd = ["Range", {"claims": [GOOD]}, {"title": "Dam", "claims": FACT}, {"title": "Weir", "claims": [GOOD], "x": 1}]
    concepts = [*odd, {"title": "Output", "definition": FACT, "claims": [GOOD]}]
    model.script(*[call("write_wiki", source=RAW, summary=[GOOD], concepts=concepts)] * 2)
    loom("wiki", "tides")
    assert "Concept 3: `claims`" in model.requests[1].results[0]
    assert box.notes_in("wiki/Tides/concepts") == ["wiki/Tides/concepts/Output.md"]


def test_a_malformed_lesson_does_not_cost_the_checkpoint(box, use):
    knowledge = [FACT, {"concept": "Range", "text": FACT, "evidence": FACT}, {"concept": "Output", **GOOD}]
    arguments = {"title": "Tides", "state": "Begun.", "restart": "Go on.", "knowledge": knowledge, "cluster": "Tides"}
    with pytest.raises(Refused, match="`evidence`"):
        use("save_checkpoint", **arguments)
    assert "Begun." in box.read(use("save_checkpoint", **arguments)["path"])
    assert box.notes_in("wiki/Tides/concepts") == ["wiki/Tides/concepts/Output.md"]
