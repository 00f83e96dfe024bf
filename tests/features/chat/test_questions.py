"""/questions, /answer and /skip in a chat."""

import pytest

from tests.support.command_line import loom, loom_json


def waiting(*words):
    id = loom_json("complain", *words)["id"]
    loom("tick")
    return id


@pytest.mark.parametrize("command", ["/questions", "/answer", "/answer {}", "/answer {} Ann", "/skip {}"])
def test_a_private_question_is_neither_shown_nor_answered(phone, command):
    phone.box.write("private/Zanzibar.md", "A trip.\n")
    id = waiting("Who books the ferry?", "--target", "Zanzibar")

    reply = phone.send(command.format(id))

    assert "ferry" not in reply and ("No question waits" in reply or "There is no open question" in reply)
    assert [each["id"] for each in loom_json("answer")["questions"]] == [id]


@pytest.mark.parametrize("command", ["/skip {}", "/answer {} --skip"])
def test_a_question_is_listed_and_skipped(phone, command):
    code = waiting("Who tunes the piano?")[:4]
    phone.replies()
    assert phone.send("/answer").startswith(f"{code}: Who tunes the piano?")

    assert phone.send(command.format(code)) == f"Skipped {code}."
    assert phone.send("/questions") == "No question waits for you." and phone.captures() == []


def test_the_reader_s_sentence_is_no_markup(phone, real_models):
    phone.box.write("Plumber.md", r"The plumber is Bob Smith of \[Pipes\](https://example.org), on `*21*`.")
    assert phone.send("Who is the plumber?").startswith(
        "The plumber is Bob Smith of [Pipes](https://example.org), on *21*."
    )
