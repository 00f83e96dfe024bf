"""What a lesson states about the notes is checked, and a refusal never ends the lesson."""

import pytest

from tests.support.command_line import loom, loom_json
from tests.support.lessons import ASK_MITOSIS, LEARNER_NOTE, ON_OSMOSIS, OPENING, OSMOSIS, fill, judging, refusal, use
from tests.support.model import HttpError, call, refusing

TRUE, SWAPPED = "Water goes towards the solute.", "Solute goes towards the water."


@pytest.fixture(autouse=True)
def biology(box, monkeypatch):
    fill(box, monkeypatch)


def saying(feedback):
    return judging("right", **ASK_MITOSIS) | {"feedback": feedback}


def answer(words):
    use("tutor", subject="Biology")
    use("submit_turn", **OPENING)
    use("tutor", subject="Biology", answer=words)


@pytest.mark.parametrize("tries", [1, 2])
def test_a_sentence_that_is_not_corrected_is_left_out_and_the_lesson_goes_on(box, model, tries):
    box.write("private/Therapy.md", "x")
    model.referee = refusing(SWAPPED)
    model.script(call("submit_turn", **OPENING), *[call("submit_turn", **saying(f"Right. {SWAPPED} {TRUE}"))] * tries)
    loom("tutor", "Biology")
    assert not model.reviews  # a question claims nothing

    text = loom_json("tutor", "Biology", "Water moves in, as in [[Therapy]]")["text"]

    assert text.startswith(f"Right. {TRUE}\n") and text.endswith(ASK_MITOSIS["question"])
    assert len(model.reviews) == 1 and "Water moves in" in model.reviews[0].text and not model.saw("Therapy")


def test_a_lesson_goes_on_while_the_referee_is_down(box, model):
    model.referee = lambda request: HttpError(500)
    model.script(call("submit_turn", **OPENING), *[call("submit_turn", **saying(f"Good reasoning. {SWAPPED}"))] * 2)
    loom("tutor", "Biology")
    assert loom_json("tutor", "Biology", "Water moves in")["text"].startswith(f"Good reasoning.\n\n“{OSMOSIS}")


@pytest.mark.parametrize(
    "feedback",
    [
        "Exactly right, and nicely argued from first principles.",
        "Sehr gut!",
        f"Not quite. {TRUE}",
        "You said that water does not cross a membrane, but it crosses one.",
        "It is not 40 cells that matter here, since water moves across one membrane.",
    ],
)
def test_praise_and_the_learners_own_words_pass_with_no_referee(feedback):
    answer("Water does not cross a membrane. It takes 40 cells.")
    assert use("submit_turn", **saying(feedback))["text"].startswith(feedback)


@pytest.mark.parametrize(
    ("feedback", "why"),
    [
        ("Water moves at 3 mm a second.", "3 mm"),
        ("Good, as Pfeffer showed.", "Pfeffer"),
        ("Osmosis is not the movement of water.", "around"),
        ("Kidneys filter blood all night.", "takes nothing"),
    ],
)
def test_a_host_corrects_an_invention_once_and_then_it_is_left_out(feedback, why):
    answer("Water moves in")
    assert why in refusal("submit_turn", **saying(f"Right. {feedback}"))
    assert use("submit_turn", **saying(f"Right. {feedback}"))["text"].startswith("Right.\n")


def test_a_refused_comment_reaches_neither_the_learner_nor_their_note(box, model):
    model.referee = refusing(SWAPPED)
    point = {"topic": "Osmosis", "verdict": "wrong", "said": "pumps salt", "comment": SWAPPED, "citation": ON_OSMOSIS}
    model.script(*[call("submit_examination", subject="Biology", points=[point], **ASK_MITOSIS)] * 2)
    shown = loom("feynman", "Biology", input=b"Osmosis pumps salt out.").out
    assert OSMOSIS in shown and SWAPPED not in shown + box.read(LEARNER_NOTE)
