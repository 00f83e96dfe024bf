"""Where no referee judges, the claim checker does. Without it, the rules alone decide."""

from dataclasses import replace

import pytest

from loom.agent.session import Session
from loom.changes import judging
from loom.changes.claims import Claim
from loom.changes.evidence import cite, grounds_of
from loom.changes.judging import judge
from loom.changes.premises import LONGEST_PREMISE, reading_of
from loom.features.tutor.feedback import feedback_claim
from loom.ondevice.catalogue import CHECKER, DEFAULTS, folder_of
from tests.support.command_line import tool
from tests.support.model import HttpError, answer
from tests.support.wiki import claim as wiki_claim

LENT = "Ann lent Bob the ladder."
RAIN = "I cancelled my morning run because it rained."
FILM = '---\ndirector:\n  - "[[Ridley Scott]]"\nrating: 7\n---\n'
PRICES = "| Item | Price |\n|---|---|\n| Tea | $3 |\n| Coffee | $4 |\n"
SUGAR = "Insulin lowers blood sugar, while glucagon raises it."
CHAT = "**Ann:** Hello there. I am allergic to cats.\n**Bob:** Oh dear.\n"


@pytest.fixture
def claim(box):
    def make(text, note, quote="", question="", **more):
        box.write("Thing.md", f"{note}\n")
        with Session(box.vault(), "test").notes() as notes:
            return Claim(text, grounds_of(notes, [cite(notes, "Thing", quote or note)], question), **more)

    return make


def judged(box, *claims):
    return judge(Session(box.vault(), "test").models, claims)


def submit(box, text, note, status=0, **more):
    box.write("Thing.md", f"{note}\n")
    return tool("submit_answer", status=status, answer=text, citations=[{"path": "Thing", "quote": note}], **more)


@pytest.fixture
def damaged():
    """A checker that was fetched. Any attempt to load it leaves a notice."""
    folder_of(DEFAULTS[CHECKER].name).mkdir(parents=True)


@pytest.mark.parametrize(
    ("text", "note", "quote", "premise"),
    [
        ("You stayed in.", RAIN, "", "you cancelled your morning run because it rained."),
        ("It is good.", FILM, "rating: 7", "The rating of Thing is 7."),
        ("Scott made it.", FILM, "Ridley Scott", "The director of Thing is Ridley Scott."),
        ("It costs $4.", PRICES, "| Coffee | $4 |", "Item Coffee. The price of Coffee is $4."),
        ("Ann has an allergy.", CHAT, "I am allergic to cats.", "Ann: Ann is allergic to cats."),
        ("You paid.", "Update: I paid on 2026-03-04.", "", "Update: you paid on March 4, 2026."),
        ("It is open.", "- [ ] Fix the I/O board", "", "Still to do: Fix the I/O board."),
    ],
)
def test_the_checker_gets_plain_sentences(claim, text, note, quote, premise):
    assert reading_of(text, claim(text, note, quote), is_fragment=False).premise == f"Thing: {premise}"


def test_of_a_long_quote_the_checker_gets_the_part_that_matters(claim):
    filler = "The garden needs water in summer. " * 25
    premise = reading_of(
        "Bob has the ladder.", claim("", f"{filler}{LENT} {filler}".strip()), is_fragment=False
    ).premise

    assert LENT in premise and len(premise) < LONGEST_PREMISE + 50


def test_a_private_passage_lends_no_speaker(claim):
    assert claim("", "%%Zed: %%I am allergic to cats.", "I am allergic to cats.").grounds.leads == [""]


def test_what_follows_stands_and_what_does_not_is_refused(box, claim, real_models):
    true = [
        claim("Wet weather made you skip jogging.", "I skipped jogging because the weather was wet."),
        claim("The physician purchased an automobile.", "The doctor bought a car."),
        claim("You rated Thing 7.", FILM, "rating: 7"),
        claim("Coffee costs $4.", PRICES, "| Coffee | $4 |"),
        claim("Your plumber is Ann Lee.", "Ann Lee.", question="Who is your plumber?"),
        claim(
            "You saw the dentist on 3 March 2026.",
            "# 2026-03-04\nI saw the dentist yesterday.",
            "I saw the dentist yesterday.",
        ),
    ]
    false = [
        claim("Bob lent Ann the ladder.", LENT),
        claim("You cancelled your morning run because it rained and you were ill.", RAIN),
        claim("Tea costs $4.", PRICES, "| Tea | $3 |\n| Coffee | $4 |"),
        claim("Bob is allergic to cats.", CHAT, "I am allergic to cats."),
        claim("Oslo.", "I flew from Oslo to Rome.", question="Where did I fly to?"),
        claim("Someone bought 1 car for Zed.", "The doctor bought a car for somebody."),
        claim("Zelda purchased an automobile.", "She bought a car."),
    ]

    assert [each.fault for each in judged(box, *true)] == [""] * len(true)
    assert [each.text for each, found in zip(false, judged(box, *false), strict=True) if not found.fault] == []


def test_a_host_meets_the_checker_but_sums_and_other_languages_meet_only_rules(box, real_models):
    assert "say otherwise" in submit(box, "Bob lent Ann the ladder.", LENT, status=1)["error"]
    assert submit(box, "You paid $7 in total.", "I paid $3 for tea and $4 for coffee.")["notice"] is None
    assert submit(box, "Die Leiter hat Bob von Ann bekommen.", "Ann hat Bob die Leiter geliehen.")["notice"] is None


def test_no_way_of_writing_a_false_sentence_keeps_it_from_the_checker(box, real_models):
    turned, paid = "Bob lent Ann the ladder", "I paid $3 for tea and $4 for coffee."
    false = [
        (f"{turned}{', the ladder that was lent' * 20}.", LENT),
        (f"{turned}, und das ist auch sehr gut so.", LENT),
        (f"{turned} 这是一个很好的事情我们都知道.", LENT),
        (f"{turned}.", f"{LENT} Das ist auch sehr gut so, und wir sind froh."),
        *((f"{turned}{end}", LENT) for end in (",", ", right?", ":\n- the ladder")),
        ("Bob lent Ann 1 ladder.", LENT),
        ("Bob\nlent Ann\nthe ladder.", LENT),
        ("The ladder was lent by:\n- Bob", LENT),
        ("Anna lent Bob the ladder.", LENT),
        ("Zelda bought a car.", "The doctor bought a car."),
        ("Tea cost $4.", paid),
        ("You paid $7 in total, and the waiter stole your wallet.", paid),
    ]
    true = [
        ("Ann lent it to:\n- Bob", LENT),
        ("Ann hat Bob die Leiter geliehen.", LENT),
        ("It was not serviced in May, but on 14 October.", "The boiler was serviced on 14 October."),
        ("In total, you paid $7.", paid),
        ("Based on your notes, coffee was $4.", paid),
    ]

    for text, note in false:
        assert "quotes" in submit(box, text, note, status=1)["error"], text
    for text, note in true:
        assert submit(box, text, note)["answer"] == text
    assert "say otherwise" in submit(box, f"{turned}.", LENT, 1, queries=["SELECT count(*) FROM notes"])["error"]


def test_two_figures_that_have_changed_places_are_refused_by_code(box):
    note = "My weight went from 85 to 80 kg."

    assert "80, 85" in submit(box, "Your weight went from 80 to 85 kg.", note, status=1)["error"]
    assert submit(box, "Your weight went down to 80 kg from 85.", note)["status"] == "answered"


@pytest.mark.parametrize(
    ("question", "note", "right", "wrong"),
    [
        ("When did the wall fall?", "The wall was built in 1961 and fell in 1989.", "In 1989", "In 1961"),
        ("What does glucagon do?", SUGAR, "Raises blood sugar", "Lowers blood sugar"),
    ],
)
def test_a_card_with_the_wrong_part_of_its_quote_is_refused(box, claim, real_models, question, note, right, wrong):
    found = judged(box, *(claim(text, note, answers=question) for text in (right, wrong)))

    assert [bool(each.fault) for each in found] == [False, True]


def test_a_tutor_may_speak_to_the_learner_but_hides_no_fact_behind_praise(box, claim, real_models):
    grounds = replace(claim("", SUGAR).grounds, is_answer=True)
    remarks = ["Now explain how glucagon works.", "You didn't mention glucagon.", "Great, you have understood insulin."]
    false = ["Right, insulin raises blood sugar.", "The point is that insulin also cures baldness."]

    found = judged(box, *(feedback_claim(text, grounds) for text in [*remarks, *false]))

    assert [bool(each.fault) for each in found] == [False, False, False, True, True]


def test_a_wiki_claim_meets_the_checker(box, real_models):
    box.write(raw := "wiki/Tools/raw/Loan.md", f"{LENT}\n")

    result = tool("write_wiki", status=1, source=raw, summary=[wiki_claim(raw, LENT, "Bob lent Ann the ladder.")])

    assert "say otherwise" in result["error"]


def test_a_paraphrase_that_it_confirms_stands_when_the_referee_is_out(box, model, real_models):
    box.write("Thing.md", f"{LENT}\n")
    model.script(answer("The ladder was lent to Bob by Ann. Bob lent Ann the ladder.", "Thing", LENT))
    model.referee = lambda request: HttpError(500)

    assert box.json("Who has the ladder?")["answer"] == "The ladder was lent to Bob by Ann."


def test_sentences_past_the_limit_are_refused_unread(box, claim, real_models, monkeypatch):
    monkeypatch.setattr(judging, "MOST_SENTENCES", 1)

    found = judged(box, *[claim("The ladder was lent to Bob by Ann.", LENT)] * 2)

    assert [each.fault for each in found] == ["", judging.TOO_MANY]


def test_with_no_checker_the_rules_decide_and_nothing_is_said(box):
    assert submit(box, "Bob lent Ann the ladder.", LENT)["notice"] is None


def test_a_damaged_checker_is_named_once(box, damaged):
    notice = submit(box, "Bob got the ladder. Ann lent it.", LENT)["notice"]
    edit = {"action": "create", "path": "Loan.md", "text": "Bob got the ladder from Ann."}
    edited = tool(
        "edit", summary="A loan", reason="Asked.", edits=[{**edit, "evidence": [{"path": "Thing", "quote": LENT}]}]
    )

    assert notice.count("The checker") == 1 and "loom models get" in notice
    assert (edited["status"], edited["notice"]) == ("changed", notice)


def test_a_repeated_quote_does_not_load_it(box, damaged):
    assert submit(box, LENT, LENT)["notice"] is None


def test_a_referee_does_not_load_it(box, model, damaged):
    assert submit(box, "Bob got the ladder from Ann.", LENT)["notice"] is None
    assert len(model.reviews) == 1
