from contextlib import closing
from datetime import datetime, timedelta

import pytest

from loom.agent.session import Session
from loom.features.tutor import learner, turns
from loom.features.tutor.subjects import find_subject
from tests.doors.test_repl import PROMPT_IS_READY, Terminal
from tests.support.command_line import exit_status, loom, loom_json, on_terminal
from tests.support.lessons import (
    ASK_MITOSIS,
    ASK_OSMOSIS,
    LEARNER_NOTE,
    ON_MITOSIS,
    ON_OSMOSIS,
    OPENING,
    OSMOSIS,
    fill,
    hinted,
    judging,
    refusal,
    standings,
    use,
)
from tests.support.model import after, call, say


@pytest.fixture(autouse=True)
def biology(box, monkeypatch):
    fill(box, monkeypatch)


def begin():
    assert use("tutor", subject="Biology")["status"] == "your_turn"
    return use("submit_turn", **OPENING)


def answer(words, turn):
    assert use("tutor", subject="Biology", answer=words)["learner_says"] == words
    return use("submit_turn", **turn)


def weak_topics(box):
    with Session(box.vault(), "test").notes() as notes:
        return [each.topic for each in learner.weak_items(notes, 10)]


def test_help_grows_on_misses_fades_on_success_and_only_free_recall_is_known(box):
    before = box.snapshot(bookkeeping=False)
    begin()
    faint = answer("Air gets in", judging("wrong", slip="Thinks that air swells it", **hinted(1)))
    assert OSMOSIS not in faint["text"] and faint["citations"][0]["quote"] == OSMOSIS
    answer("No idea", {"subject": "Biology", "verdict": "stuck", **hinted(2)})
    assert OSMOSIS in answer("Sugar moves", judging("wrong", **hinted(3)))["text"]
    assert standings(box) == {"Osmosis": ("weak", 3)} and weak_topics(box) == ["Osmosis"]

    use("tutor", subject="Biology", answer="Water moves in")
    assert "2 at most" in refusal("submit_turn", **judging("right", **hinted(3)))
    use("submit_turn", **judging("right", **ASK_OSMOSIS))
    answer("Water moves in", judging("right", **ASK_MITOSIS))
    assert standings(box) == {"Osmosis": ("learning", 0)}  # it was still on the screen
    answer("Two identical nuclei", judging("right", ON_MITOSIS, **ASK_OSMOSIS))
    answer("Water follows solute", judging("right", **ASK_MITOSIS))

    assert standings(box) == {"Osmosis": ("known", 0), "Mitosis": ("known", 0)}
    assert "Thinks that air swells it" in box.read(LEARNER_NOTE)
    assert {path for path, _ in box.snapshot(bookkeeping=False).items() - before.items()} == {
        LEARNER_NOTE,
        *box.notes_in("study/lessons"),
    }


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"citations": []}, "needs a quote"),
        ({"citations": [], "verdict": "none"}, "needs a quote"),
        ({"citations": [{**ON_OSMOSIS, "quote": "Osmosis moves salt"}]}, "not in"),
        ({"citations": [{"path": "Made.md", "quote": "Raisins breathe air."}]}, "not evidence"),
        ({"answer_in": {**ON_OSMOSIS, "quote": "Osmosis moves salt"}}, "not in"),
        ({"question": "Why? And how?"}, "exactly one"),
        ({"question": "Tell me more."}, "exactly one"),
        ({"feedback": "Are you sure?"}, "Only `question`"),
        ({"hint_level": 3}, "is 1"),
        ({"hint_level": 0, "hint": ""}, "is 1"),
        ({"hint": ""}, "goes with"),
    ],
)
def test_a_turn_that_breaks_the_method_changes_nothing(box, change, why):
    box.write("Made.md", "---\nwritten-by: loom\n---\nRaisins breathe air.\n")
    begin()
    use("tutor", subject="Biology", answer="Air")
    before = box.snapshot(bookkeeping=False)
    assert why in refusal("submit_turn", **judging("wrong", **hinted(1)) | change)
    assert box.snapshot(bookkeeping=False) == before


def test_no_verdict_without_an_answer(box):
    begin()
    assert "has not answered" in refusal("submit_turn", **judging("right", **ASK_MITOSIS))


def test_a_lesson_resumes_within_the_gap_and_a_new_one_opens_at_a_weak_spot(box):
    begin()
    asked = answer("Air", judging("wrong", **hinted(1)))
    assert use("tutor", subject="biology")["text"] == asked["text"]
    for hours, is_open in ((7.9, True), (8.1, False)):
        later = box.vault(now=lambda hours=hours: datetime.now().astimezone() + timedelta(hours=hours))
        assert bool(turns.open_lesson(later, "tutor", "Biology")) == is_open

    ended = loom("tutor", "Biology", "--end").out
    assert "loom feynman Biology" in ended and "loom anki --generate Osmosis" in ended
    assert use("tutor", subject="Biology")["weak_spots"] == ["Osmosis"]
    assert "weak spot" in refusal("submit_turn", **OPENING | ASK_MITOSIS)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_owners_edits_win(box, line_end):
    mine = (
        "---\nloom: page\n---\nUse kitchen examples.\n\n| Mine | Topic   | Standing | Help |\n|:--|--|--|--|\n"
        "| p. 4 | osmosis | Weak     |      |\n| dull | Mitosis | **skip** ||\n\nBelow.\n"
    ).replace("\n", line_end)
    box.write(LEARNER_NOTE, mine)
    assert "kitchen" in use("tutor", subject="Biology")["remarks"]
    assert "skipped" in refusal("submit_turn", **OPENING | ASK_MITOSIS)
    use("submit_turn", **OPENING)
    answer("Water", judging("right", **ASK_OSMOSIS))
    assert box.read(LEARNER_NOTE) == mine.replace("| Weak     |      |", "| known |  |")


def test_a_topic_stays_text_in_the_table(box):
    name = "P(A|B) of <x> [[y]] #z_1 \\ $"
    for _ in range(2):
        learner.record(box.vault(), "Biology", [learner.Topic(name, "weak", 1, "2026-01-01", "Biology/Osmosis.md")])
    assert standings(box) == {name: ("weak", 1)}


def test_nothing_of_a_lesson_answers_a_question(box):
    begin()
    answer("Zeppelins inflate it", judging("wrong", slip="Zeppelins inflate raisins", **hinted(1)))
    assert loom_json("search", "zeppelins")["hits"] == []
    cited = [{"path": LEARNER_NOTE, "quote": "Zeppelins inflate raisins"}]
    assert "no note" in refusal("submit_answer", answer="Zeppelins", citations=cited)


def test_a_source_that_turns_private_takes_its_topics_and_its_lesson_along(box):
    begin()
    answer("Air", judging("wrong", slip="Thinks of air", **hinted(1)))
    box.write("Biology/Osmosis.md", f"---\nloom: private\n---\n{OSMOSIS}")
    brief = str(use("tutor", subject="Biology")).lower()
    assert "mitosis" in brief and not any(word in brief for word in ("osmosis", "raisin", "of air"))
    assert weak_topics(box) == []


def test_what_a_subject_can_be(box):
    for path in ("wiki/Cell biology/raw/Paper", "A/Notes/One", "B/Notes/Two", "C++/Three", "C#/Four", "private/Six/x"):
        box.write(f"{path}.md", "Some words.")
    expected = {
        "cell": ("Cell biology", ["wiki/Cell biology/raw/Paper.md"]),
        "#exam": ("exam", ["Biology/Mitosis.md"]),
        "[[Osmosis]]": ("Osmosis", ["Biology/Osmosis.md"]),
        "identical chromosomes": ("identical chromosomes", ["Biology/Mitosis.md"]),
        "A/Notes": ("A - Notes", ["A/Notes/One.md"]),
        "c++": ("C++", ["C++/Three.md"]),
        "C#": ("C♯", ["C#/Four.md"]),
    }
    with Session(box.vault(), "test").notes() as notes:
        found = {asked: find_subject(notes, asked) for asked in expected}
    assert {asked: (each.name, each.paths) for asked, each in found.items()} == expected
    assert "Say which" in loom("tutor", "Notes", status=2).err
    assert "No note" in loom("tutor", "Six", status=1).err


def test_with_no_model_it_says_so_and_keeps_the_answer(box):
    assert "LOOM_PROVIDER" in loom("tutor", "Biology", status=1).err
    assert box.notes_in("study") == []
    assert "is kept in" in loom("tutor", "Biology", input=b"Water moves", status=1).err
    assert use("tutor", subject="Biology")["learner_says"] == "Water moves"


def test_it_is_off_until_switched_on(monkeypatch):
    monkeypatch.delenv("LOOM_TUTOR")
    assert "LOOM_TUTOR=1" in loom("tutor", "Biology", status=1).err
    assert "tutor" not in [each["name"] for each in loom_json("tool")["tools"]]


def test_unchecked_words_are_withheld_and_a_late_addition_is_judged_too(box, model):
    model.script(call("submit_turn", **OPENING), say("Correct! Raisins breathe."))
    loom("tutor", "Biology")
    failed = loom("tutor", "Biology", "Air", status=1)
    assert "withheld" in failed.err and "breathe" not in failed.out + failed.err

    right = call("submit_turn", **judging("right", **ASK_MITOSIS))
    model.script(after(lambda: turns.hear(box.vault(), "tutor", "Biology", "No, water"), right), right)
    assert loom_json("tutor", "Biology")["judged"] == [{"topic": "Osmosis", "standing": "known"}]
    assert "No, water" in model.requests[-1].results[0]


def test_on_a_terminal_it_is_a_conversation(box, model):
    model.script(call("submit_turn", **OPENING), call("submit_turn", **judging("right", **ASK_MITOSIS)))
    child = on_terminal("tutor", "Biology")
    child.expect("raisin swell")
    child.sendline("Water moves in")
    child.expect("dividing a nucleus")
    child.sendline("/end")
    child.expect("Known: Osmosis")
    assert exit_status(child) == 0 and len(model.requests) == 2


def test_in_the_repl_it_is_a_conversation_that_can_be_left_and_ended_later(box, model):
    model.script(call("submit_turn", **OPENING), call("submit_turn", **judging("right", **ASK_MITOSIS)))
    repl = Terminal()
    with closing(repl.child):
        repl.child.send("/tutor Biology\r")
        repl.see("raisin swell")
        repl.child.sendline("Water moves in")
        repl.see("dividing a nucleus")
        repl.see("> ")
        repl.child.sendeof()
        repl.see("resumes this lesson")
        repl.see(PROMPT_IS_READY)
        assert "Known: Osmosis" in repl.enter("/end")
        assert "No lesson" in repl.enter("/end")
    assert standings(box) == {"Osmosis": ("known", 0)} and len(model.requests) == 2
