"""What an edit or a repair adds is reviewed, and a proof turns private with the rows behind it."""

import pytest

from loom.changes.citation import Citation
from loom.changes.draft import Draft
from loom.core.errors import Refused
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.work.complaints import Complaints
from tests.features.builder.test_repairs import ALIAS, ANSWER, QUESTION, READ, SERVICED, passage, repair
from tests.support.command_line import tool
from tests.support.model import call, gap, refusing

TRUE, SWAPPED = "The furnace was serviced on 14 October.", "The cellar was serviced on 14 October."


@pytest.fixture(autouse=True)
def before(box):
    box.write("Boiler.md", f"{SERVICED}\n")
    box.write("House.md", "The furnace is in the cellar.\n")
    return box.snapshot(bookkeeping=False)


def edit(*edits, status=0):
    version = tool("read", path="House")["version"]
    return tool("edit", status=status, summary="s", reason="r", edits=[each | {"version": version} for each in edits])


def test_edits_get_one_review_and_are_all_or_nothing(box, model, before):
    model.referee = refusing("cellar")
    assert "does not follow" in edit(passage(TRUE), passage(SWAPPED), status=1)["error"]
    assert box.snapshot(bookkeeping=False) == before and len(model.reviews) == 1


def test_a_free_paraphrase_is_added_only_on_a_referees_word(box, model, monkeypatch):
    free = passage("A technician came round, on 14 October.")
    with monkeypatch.context() as patch:
        patch.setenv("LOOM_PROVIDER", "hermes")
        assert "technician" in edit(free, status=1)["error"]
    assert edit(free)["status"] == "changed" and "technician" in box.read("House.md")


def test_a_draft_that_nobody_reviews_is_checked_by_code(box):
    with Index(box.vault()) as index:
        draft = Draft(Gate(index))
        draft.create("New.md", f"{SERVICED} Pigeons carry letters.", [Citation("Boiler.md", "", 1, SERVICED)])
        with pytest.raises(Refused, match="pigeons"):
            draft.change("test", "s", "r")


@pytest.mark.parametrize("tries", [1, 2])
def test_a_repair_stands_without_the_passage_that_was_not_corrected(box, model, build, complain, tries):
    model.referee = refusing("cellar")
    attempts = [repair(ALIAS, passage(SWAPPED))] * tries + [{"type": "text", "text": "I give up."}] * (2 - tries)
    model.script(gap(), READ, *attempts, ANSWER)

    item = build(complain(QUESTION))

    assert item.note.get("outcome") == "proved" and "Edit 2: " in model.requests[3].results[-1]
    assert "Furnace" in box.read("Boiler.md") and SWAPPED not in box.read("House.md")
    assert len(model.reviews) == 2  # of the passage, and of the fresh answer


def test_the_referee_sees_nothing_that_the_gate_withholds(box, model, build, complain):
    box.write("private/Lawsuit.md", "x")
    box.write("private/2031-02-03.md", "x")
    box.write("Boiler.md", f"## [[2031-02-03]]\nSee [[Lawsuit]]. {SERVICED} %%aside%% It is grey.\n")
    edit(passage(TRUE))
    (review,) = model.reviews
    assert "It is grey" in review.text and not any(map(model.saw, ("Lawsuit", "aside", "2031")))


def test_a_proof_turns_private_with_the_notes_behind_its_query(box, model, build, complain):
    box.write("Visit.md", "---\ncost: 80\n---\nA visit.\n")
    cited = [{"path": "Boiler", "quote": SERVICED}]
    sql = "SELECT sum(number) FROM properties WHERE key = 'cost'"
    model.script(call("submit_answer", answer="It was serviced for 80.", citations=cited, queries=[sql]))
    item = build(complain("What did the service cost?"))
    assert item.note.get("outcome") == "proved" and not Complaints(box.vault()).is_private(item)

    box.write("Visit.md", "---\ncost: 80\nloom: private\n---\nA visit.\n")

    assert Complaints(box.vault()).is_private(item)
