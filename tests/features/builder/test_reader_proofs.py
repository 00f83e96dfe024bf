"""The loop with no language model, and with the real reader."""

import pytest

from loom.work.complaints import Complaints

QUESTION = "What is the padlock combination?"


def replied(box, text):
    id = box.json("complain", QUESTION)["id"]
    box.run("builder")
    return id, reply_to(box, id, text)


def reply_to(box, id, text):
    box.run("answer", id, text)
    box.run("builder")
    return Complaints(box.vault()).queue.find(id)


def test_a_reply_that_does_not_answer_stays_open_until_one_does(box, real_models):
    id, item = replied(box, "The padlock is on the shed.")
    assert item.state == "waiting" and "Is that the answer?" in item.note.text
    assert reply_to(box, id, "4-1-7").note.get("outcome") == "proved"
    assert box.json("retrieve", QUESTION)["answer"] == "**4-1-7**"


def test_the_owner_s_yes_closes_what_the_reader_cannot_see(box, real_models):
    id, _ = replied(box, "Same as the old flat, but backwards.")
    assert reply_to(box, id, "yes").note.get("outcome") == "answered by you"
    assert "backwards" in box.json("retrieve", QUESTION)["citations"][0]["quote"]


def test_an_answer_that_the_owner_complains_of_does_not_close_the_complaint(box, real_models):
    box.write("Shed.md", "The padlock combination is 9-9-9.", settled=False)
    id = box.json("complain", QUESTION)["id"]
    box.run("builder")
    assert Complaints(box.vault()).queue.find(id).state == "waiting"


def test_the_demo_proves_an_attachment_and_a_reply(box, real_models):
    steps = box.json("demo")["steps"]
    assert sum("proved" in step["output"] for step in steps if step["command"] == ["loom", "builder"]) == 2
    shown = "".join(step["output"] for step in steps)
    assert "collected on **Thursdays**" in shown and "opens with **4-1-7**" in shown


def test_a_word_or_two_with_no_figure_are_no_proof(box, real_models):
    _, item = replied(box, "Ask Jo")
    assert item.state == "waiting" and "Is that the answer?" in item.note.text


def test_no_is_an_answer_to_a_question_that_asks_for_yes_or_no(box, real_models):
    id = box.json("complain", "Is Tom allergic to nuts?")["id"]
    box.run("builder")
    assert reply_to(box, id, "No").note.get("outcome") == "answered by you"


def test_a_comment_in_a_reply_is_not_put_to_the_owner(box, real_models):
    _, item = replied(box, "Look in the drawer %% under the will %% first")
    assert "drawer first" in item.note.get("asked")


@pytest.mark.parametrize("blank", ["XXXX-XXXX", "[enter combination here]\nDate: DD/MM/YYYY", "TBD"])
def test_a_blank_form_proves_nothing(box, real_models, blank):
    id = box.json("complain", QUESTION)["id"]
    box.write("Padlock.txt", f"Padlock combination: {blank}\n")
    box.run("builder")
    assert Complaints(box.vault()).queue.find(id).state == "waiting"


def test_a_bare_reply_is_an_answer_only_after_the_owner_s_yes(box, real_models):
    question = "Where is the stopcock?"
    id = box.json("complain", question)["id"]
    box.run("builder")
    assert reply_to(box, id, "Under the stairs").state == "waiting"
    assert box.json("retrieve", question)["status"] == "passages"
    reply_to(box, id, "yes")
    assert box.json("retrieve", question)["answer"] == "**Under the stairs**"
