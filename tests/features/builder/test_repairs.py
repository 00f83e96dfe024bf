"""The builder with a model of its own."""

from datetime import timedelta

import pytest

from loom.changes import record as records
from loom.changes.undo import undo
from loom.features.builder import proof, remedies
from loom.features.builder.rounds import question_in
from loom.work.proposals import Proposals
from tests.support.command_line import loom, loom_json
from tests.support.model import HttpError, after, answer, call, gap

SERVICED = "It was serviced on 14 October."
FITTER = "Our fitter is Marta Lind."
BOILER = f"\ufeff---\r\ntags: [home]  # keep\r\n---\r\n{SERVICED}\r\n"
GUESS = "The overhaul was on 3 May."
QUESTION = "When was the furnace overhauled?"
READ = [call("read", path="Boiler"), call("read", path="House")]
ANSWER = answer("On 14 October.", "Boiler", SERVICED)
ALIAS = {"action": "alias", "path": "Boiler", "text": "Furnace"}
LINK = {"action": "link", "path": "House", "text": "Boiler"}


def passage(text, path="Boiler", quote=SERVICED):
    return {"action": "passage", "path": "House", "text": text, "evidence": [{"path": path, "quote": quote}]}


def repair(*edits, text="On 14 October.", path="Boiler", quote=SERVICED):
    citations = [{"path": path, "quote": quote}]
    return call("finish_complaint", id="", diagnosis="Other words.", edits=edits, answer=text, citations=citations)


@pytest.fixture(autouse=True)
def before(box):
    box.write("Boiler.md", BOILER)
    box.write("House.md", f"The furnace is in the cellar. {FITTER}\n\n> [!loom] Added by Loom\n> {GUESS}\n")
    return box.snapshot(bookkeeping=False)


@pytest.mark.parametrize(
    ("edit", "path", "added"),
    [
        (ALIAS, "Boiler.md", "aliases:\r\n- Furnace\r\n"),
        (LINK, "House.md", "> - [[Boiler]]\n"),
        (passage("The furnace was serviced on 14 October."), "House.md", f"“{SERVICED}” — [[Boiler]]"),
    ],
    ids=["alias", "link", "passage"],
)
def test_a_repair_is_proved_shown_and_can_be_undone(box, model, build, complain, before, edit, path, added):
    on_disk_during_proof = {}
    proving = after(lambda: on_disk_during_proof.update(box.snapshot(bookkeeping=False)), ANSWER)
    model.script(gap(), READ, repair(edit), call("read", path=path), proving)

    item = build(complain(QUESTION))

    assert (item.state, item.note.get("outcome")) == ("done", "proved")
    assert added in box.read(path)
    for shown in (QUESTION, "**Diagnosis:** Other words.", item.note.get("change"), "**Proof:**", SERVICED):
        assert shown in item.note.body
    assert on_disk_during_proof == before
    assert added.split()[-1] in model.requests[-1].results[0] and not model.requests[3].results
    assert "Other words." not in model.requests[-1].text
    assert [each.id for each in proof.repaired_questions(box.vault())] == [item.id]
    undo(box.vault())
    assert box.snapshot(bookkeeping=False) == before
    assert proof.repaired_questions(box.vault()) == []


@pytest.mark.parametrize(
    ("attempt", "why"),
    [
        (repair(passage(GUESS, quote=GUESS)), "not in Boiler.md"),
        (repair(passage(GUESS)), "do not support"),
        (repair(passage(GUESS, "House", GUESS)), "not evidence"),
        (repair(ALIAS, text=GUESS, path="House", quote=GUESS), "not evidence"),
        (repair(ALIAS, text="On 3 May.", path="House", quote=FITTER), "do not support"),
        (repair(ALIAS, text="The furnace was overhauled.", path="House", quote=FITTER), "nothing from its quotes"),
        (repair({**ALIAS, "text": "Furnace bought in 1998"}), "do not support"),
        (repair({"action": "rewrite", "path": "Boiler", "old": "It", "text": "The furnace"}), "only adds"),
    ],
    ids=["false quote", "idle quote", "Loom's text", "Loom's answer", "invented answer", "echo", "alias", "rewrite"],
)
def test_a_made_up_repair_is_refused_with_the_vault_unchanged(box, model, build, complain, before, attempt, why):
    model.script(gap(), READ, attempt)

    item = build(complain(QUESTION))

    assert why in model.requests[3].results[-1]
    assert (item.state, question_in(item)) == ("waiting", QUESTION)
    assert box.snapshot(bookkeeping=False) == before and not box.notes_in("ops/history")


@pytest.mark.parametrize(
    "fresh",
    [gap(), answer(GUESS, "House", GUESS), answer("On 3 May.", "House", FITTER)],
    ids=["gap", "Loom's text", "idle quote"],
)
def test_a_repair_that_a_fresh_recall_does_not_confirm_is_dropped(box, model, build, complain, before, fresh):
    model.script(fresh, *[fresh] * (fresh != gap()), READ, repair(ALIAS), fresh, fresh)

    item = build(complain(QUESTION))

    assert item.state == "waiting" and "fresh recall still does not answer" in item.note.body
    assert box.snapshot(bookkeeping=False) == before


def test_a_repair_that_would_bury_an_earlier_one_is_dropped(box, model, build, complain):
    rivals = [f"Room {number}" for number in range(proof.TOP_HITS)]
    for name in rivals:
        box.write(f"{name}.md", "Warm.\n")
    for number in range(30):
        box.write(f"Other {number}.md", "Cold.\n")
    model.script(answer("In the cellar.", "House", "The furnace is in the cellar."))
    earlier = build(complain("Where is the furnace?"))
    before = box.snapshot(bookkeeping=False)
    reading = [call("read", path=name) for name in rivals]
    model.script(gap(), reading, repair(*({**ALIAS, "path": name} for name in rivals)), ANSWER)

    item = build(complain(QUESTION))

    assert item.state == "waiting" and earlier.id in item.note.body
    assert box.snapshot(bookkeeping=False) == before


def test_check_is_free_and_names_a_repair_that_no_longer_holds(box, model, build, complain):
    model.script(gap(), READ, repair(ALIAS), ANSWER)
    id = build(complain(QUESTION)).id

    assert box.json("check") == {"checked": 1, "failing": []}
    box.write("Boiler.md", BOILER)
    assert [each["id"] for each in box.json("check", status=1)["failing"]] == [id]
    assert len(model.requests) == 4


def test_a_question_that_the_notes_answer_by_now_closes_with_no_change(box, model, build, complain, before):
    model.script(ANSWER)

    item = build(complain("When was the boiler serviced?"))
    build()

    assert (item.note.get("outcome"), len(model.requests)) == ("proved", 1)
    assert box.snapshot(bookkeeping=False) == before


@pytest.mark.parametrize("during", ["repair", "proof"])
def test_a_note_edited_in_the_middle_of_a_run_is_not_overwritten(box, model, build, complain, during):
    edited = f"{BOILER}Typed just now.\r\n"
    replies = {"repair": repair(ALIAS), "proof": ANSWER}
    replies[during] = after(lambda: box.write("Boiler.md", edited), replies[during])
    model.script(gap(), READ, *replies.values())

    item = build(complain(QUESTION))

    assert box.read("Boiler.md") == edited
    assert item.state == {"repair": "waiting", "proof": "todo"}[during]


@pytest.mark.parametrize("again", [[ANSWER], [gap(), READ, repair(LINK), ANSWER]], ids=["answered", "other edits"])
def test_a_crash_after_the_commit_does_not_repair_twice(box, model, build, complain, crash_at, again):
    id = complain(QUESTION)
    model.script(gap(), READ, repair(ALIAS), ANSWER, *again)
    crash_at(remedies, "proved", build)
    repaired = box.snapshot(bookkeeping=False)

    item = build(id)

    (record,) = records.newest_first(box.vault())
    assert (item.state, item.note.get("change")) == ("done", record.id)
    assert box.snapshot(bookkeeping=False) == repaired


@pytest.mark.parametrize("good_replies", [0, 1, 3], ids=["asking again", "diagnosing", "proving"])
def test_a_model_outage_costs_no_attempt_and_leaves_no_text(box, model, build, complain, before, good_replies):
    model.script(*[gap(), READ, repair(ALIAS)][:good_replies], HttpError(429))

    item = build(complain(QUESTION))

    assert (item.state, item.number("attempts"), item.sections) == ("todo", 0, [])
    assert box.snapshot(bookkeeping=False) == before


def test_a_model_that_runs_out_of_turns_hands_over_to_the_owner(box, model, build, complain, monkeypatch):
    monkeypatch.setenv("LOOM_MAX_TURNS", "2")
    model.respond = lambda request: call("search", query="furnace")

    item = build(complain(QUESTION), timedelta(days=1))

    assert (item.state, len(model.requests)) == ("waiting", 4)


def test_the_models_question_waits_until_a_reply_proves_the_answer(box, model, build, complain):
    id = complain("Who made the boiler?")
    model.script(gap(), call("ask_owner", id=id, diagnosis="No make.", question="Which make is it?"), gap())
    assert question_in(build(id)) == "Which make is it?"

    loom("answer", id, "I will look.")
    assert build(id).state == "waiting"
    source = loom_json("answer", id, "Vaillant")["path"]
    model.script(answer("Vaillant made it.", source, "Vaillant"))

    assert build(id).note.get("outcome") == "proved"


def test_a_dislike_becomes_a_proposal_with_a_diff(box, model, build, complain, before):
    rewrite = {"action": "rewrite", "path": "Boiler", "old": "It was", "text": "The boiler was"}
    model.script(READ, call("propose_rewrite", id="", summary="Name it", diagnosis="Vague.", edits=[rewrite]))

    item = build(complain("Say what 'it' is", "dislike", "Boiler"))

    (proposal,) = (proposals := Proposals(box.vault())).pending()
    assert (item.state, item.note.get("proposal")) == ("done", proposal.id)
    assert f"-{SERVICED}\n+The boiler was serviced" in proposal.note.body
    assert box.snapshot(bookkeeping=False) == before
    proposals.put_in(proposal.id, "approved")
    assert box.read("Boiler.md") == BOILER.replace(SERVICED, "The boiler was serviced on 14 October. %%loom%%")
