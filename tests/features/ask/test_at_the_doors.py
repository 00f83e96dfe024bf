"""How an answer of the models on this machine reaches the owner."""

import pytest

from loom.features.ask.unaided import is_a_follow_up
from loom.index import vector_store
from loom.index.retelling import NOISE
from loom.vault.shown_text import letter_for_letter
from tests.support.command_line import loom, loom_json
from tests.support.model import HttpError

PLUMBER = r"The plumber is Bob Smith of \[Pipes\](https://example.org) #urgent."
ESCAPED = r"The plumber is **Bob Smith** of \[Pipes\](https://example.org) \#urgent."


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (r"It is \*1234#, or *99#.", "It is *1234#, or *99#."),
        (r"In `C:\me\_old\*.bak` as `__<me>__`.", r"In C:\me\_old\*.bak as __<me>__."),
        ("The key is _abc== or 2*3*4, and ends in *", "The key is _abc== or 2*3*4, and ends in *"),
        ("**Bold _and_ [[Ann|her]]** ==sister==<!-- no --> [here](a_b_.md)", "Bold and her sister here"),
    ],
)
def test_only_markup_is_taken_out_of_a_sentence(written, shown):
    assert letter_for_letter(written, without=NOISE) == shown


def test_a_note_s_words_are_no_markup_in_a_callout(box, real_models):
    box.write("Plumber.md", PLUMBER)
    box.write("Diary.md", "@loom Who is the plumber?\n")
    loom("worker", "retrieve")
    assert f"> {ESCAPED}\n" in box.read("Diary.md")


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("[[Amara]]: Hello there. The surgery opens at 9:40.", "When does the surgery open?"),
        ("[[Amara]]: Hello there. My fee is £40.", "What is my fee?"),
        ("[[Amara]]: Hello there. My fee is £40.", "What is {}'s fee?"),
        ("## [[Amara]]\n\nThe fee is £40.", "What is {}'s fee?"),
        ("| Item | [[Amara]] |\n|---|---|\n| Jab | £55 |", "How much is the {} jab?"),
    ],
)
def test_a_withheld_name_around_a_sentence_is_neither_shown_nor_confirmed(box, real_models, text, question):
    box.write("Amara.md", "#private")
    box.write("Cat.md", text)
    right, wrong = (loom_json("retrieve", question.format(name)) for name in ("Amara", "Lund"))
    assert (right["status"], right["citations"]) == (wrong["status"], wrong["citations"])
    assert "Amara" not in str(right) and "Xq" not in str(right)
    assert (right["status"] == "answered") == ("surgery" in question)


def test_a_follow_up_is_told_from_a_question_in_full():
    for question in ["and hers?", "Where was she born?", "When was that?", "Why?", "What about Ann?", "Who wrote it?"]:
        assert is_a_follow_up(question), question
    for question in [
        "How long does it take to boil an egg?",
        "Where did Ann leave her keys?",
        "What is due this week?",
        "What did I do this week?",
        "Who is the IT contact?",
        "Is there a spare key?",
        "When does the boiler need its service?",
        "What is my number?",
        "Who is Tom?",
        "Wo liegt der Schlüssel?",
    ]:
        assert not is_a_follow_up(question), question


def test_a_follow_up_gets_no_guess_and_files_no_gap(box, real_models):
    box.write("People.md", "Ann was born in York.")
    for question in ("What about Ann?", "When was that?"):
        answer = loom_json("retrieve", question)
        assert (answer["status"], answer["complaint"]) == ("passages", None) and "by itself" in answer["notice"]


def test_in_an_outage_the_reader_answers_but_files_no_gap(box, real_models, model):
    box.write("Hall.md", "Our vet is Dr Amara. The room for coats is by the door.")
    model.script(HttpError(401), HttpError(401))
    assert loom_json("retrieve", "Who is our vet?")["answer"] == "Our vet is **Dr Amara**."
    answer = loom_json("retrieve", "What colour is the living room?")
    assert (answer["status"], len(answer["citations"])) == ("passages", 1) and "401" in answer["notice"]


def test_with_no_workers_a_question_makes_a_few_vectors_and_tells_of_many(box, real_models, monkeypatch):
    question = "What colour is the living room?"
    box.write("Hall.md", "The room for coats is by the door.")
    assert loom_json("retrieve", question)["status"] == "gap"
    box.write("Shed.md", "The shed has room for two bikes.")
    assert loom_json("retrieve", question)["status"] == "gap"
    box.write("Loft.md", "The loft has no room for more boxes.")
    monkeypatch.setattr(vector_store, "MOST_TO_TOP_UP", 0)
    answer = loom_json("retrieve", question)
    assert answer["status"] == "passages" and "loom index --embed" in answer["notice"]
