import json

import pytest

from loom.doors.commands import tree
from tests.support.command_line import loom, loom_json

THOUGHTS = [
    "Buy oat milk",
    "search for a new flat",
    "-5 degrees tonight",
    "How to bleed a radiator",
    "- [ ] ask Ada whether Friday works?",
    "---\nloom: private\n---\nAm I ill?",
    "Notes from the call.\n\nShould we move it?",
    "牛乳",
    "Meeting with Bo\n- budget agreed\n- who books the room?",
    "Call with Bo\nbudget agreed\nnext one in May?",
    "- ask Ada whether Friday works?",
    "Who will get the piano is Anna, Mum decided",
    "What is needed is a plan",
    "How much I miss the sea",
    "Who has the key - Anna",
]
QUESTIONS = ["boiler?", "when was the boiler serviced", "¿dónde está la caldera", "ボイラーは？", "Is it due?!\n"]
QUESTIONS += ["how much is the fee", "what did Ann say was wrong", "When was the boiler\nserviced?", "Who?\nWhen?"]


@pytest.mark.parametrize("text", THOUGHTS)
def test_a_thought_is_saved_and_the_output_says_where(box, text):
    shown = loom(text).out

    [path] = box.notes_in("inbox")
    assert box.read(path) == f"{text}\n"
    assert shown == f"Captured in {path}\n"


@pytest.mark.parametrize("text", QUESTIONS)
def test_a_question_is_asked_and_not_saved(box, text):
    assert loom_json(text)["action"] == loom_json(input=text.encode())["action"] == "recalled"
    assert not box.notes_in("inbox")


def test_passages_are_quoted_and_labelled_with_the_way_to_file_a_gap(box):
    box.write("Boiler.md", "# Service\nThe boiler was serviced in May.\n")

    lines = loom("When was the boiler serviced?").out.splitlines()

    assert lines[0] == "These are the closest passages, not an answer."
    assert lines[2:4] == ["[1] Boiler.md:2 › Service", "    > The boiler was serviced in May."]
    assert "loom complain" in lines[-3]


@pytest.mark.parametrize("options", [[], ["--read-only"]])
def test_a_thought_that_was_taken_for_a_question_is_saved_by_the_step_that_is_named(box, options):
    text = "Sell Ann's piano, for $200?"
    last_line = loom(*options, text).out.splitlines()[-1]
    assert "nothing was saved" in last_line and not box.notes_in("inbox")
    loom("What else?")

    step = last_line.rpartition(": loom ")[2].split()
    loom(*step), loom("undo"), loom(*step), loom(*step)
    loom("builder")

    assert [box.read(path) for path in box.notes_in("inbox")] == [f"{text}\n"]
    assert [each["question"] for each in loom_json("answer")["questions"]] == ["What else?"]


def test_json_names_the_step_too_and_a_question_by_command_needs_none(box):
    asked = loom_json("Sell the piano?")

    assert (asked["saved"], asked["save_with"]) == (False, f"loom capture --asked {asked['id']}")
    assert "nothing was saved" not in loom("retrieve", "Sell the piano?").out
    assert "nothing was saved" in loom("capture", "--asked", "zzzz", status=1).err


@pytest.mark.parametrize(
    ("arguments", "input", "saved"),
    [
        ([], b"serach\n", "serach\n"),
        (["capture", "-"], b"Is it due?\n", "Is it due?\n"),
        (["buy", "oat", "milk"], b"", "buy oat milk\n"),
        (["capture", "tar", "-x", "extracts"], b"", "tar -x extracts\n"),
        (["capture", "--", "--json"], b"", "--json\n"),
    ],
)
def test_piped_and_unquoted_words_are_saved_as_they_came(box, arguments, input, saved):
    assert loom(*arguments, input=input).out.startswith("Captured in")
    assert list(box.snapshot(bookkeeping=False).values()) == [saved.encode()]


def test_colour_codes_stay_out_of_the_name_of_a_piped_note(box):
    assert loom_json(input=b"\x1b[32mAll passed\x1b[0m")["path"].endswith(" All passed.md")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["serach", "Ada's"], "Did you mean `loom search`? To save it, use: loom capture serach 'Ada'\"'\"'s'"),
        (["serach", "boiler", "--limit", "3"], "Did you mean `loom search`?"),
        (["Undo"], "Did you mean `loom undo`?"),
        (["ask", "when is it due?"], "Did you mean `loom retrieve`?"),
        (["milk"], "loom capture milk"),
        (["check", "the", "oven"], "put it all in quotes"),
        (["-read-only", "a thought"], "not an option"),
        (["—read-only", "a thought"], "not an option"),
        (["--Vault", "Elsewhere", "a thought"], "not an option"),
        (["--jsn", "a thought"], "not an option"),
        (["--vault", "", "a thought"], "--vault is empty"),
        ([], "nothing to save or ask"),
    ],
)
def test_a_mistyped_command_or_option_gets_advice_and_writes_nothing(box, arguments, advice):
    assert advice in loom(*arguments, status=2).err
    assert box.snapshot() == {}


@pytest.mark.parametrize(
    ("input", "cause"), [(b"\x89PNG\0\0", "binary"), (b"x" * 4_000_001, "4 MB")], ids=["binary", "big"]
)
def test_piped_input_that_is_no_note_is_refused(box, input, cause):
    assert cause in loom(input=input, status=2).err
    assert box.snapshot() == {}


def test_help_and_version_need_no_vault():
    assert all(f"\n  {name} " in loom("help", "--all").out for name in set(tree().actions) - {"init"})
    screen = loom("--help").out
    assert set(screen.split()) >= set(tree().actions) - {"init"}
    assert len(screen.splitlines()) < 24 and max(map(len, screen.splitlines())) <= 80
    assert loom("-V").out == loom("version").out == f"loom {json.loads(loom('--version', '--json').out)['version']}\n"
    for name in tree().actions:
        assert loom("help", name).out.startswith(f"usage: loom {name}")
