from loom.features.chat.decision_prompts import question_reply
from loom.work.complaints import Complaints
from tests.support.command_line import loom, loom_json


def test_a_question_that_comes_again_says_why(box):
    id = loom_json("complain", "Who tunes the piano?")["id"]
    queue = Complaints(vault := box.vault()).queue
    assert "earlier reply" not in question_reply(vault, queue.find(id)).text
    loom("answer", id, "Somebody.")
    assert "earlier reply is saved" in question_reply(vault, queue.find(id)).text
