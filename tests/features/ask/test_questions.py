import os
import signal

import pytest

from loom.features.ask.questions import Questions
from loom.features.builder.replies import Replies
from loom.work.complaints import Complaints
from tests.changes.children import in_child
from tests.support.clock import Clock
from tests.support.model import HttpError, answer

QUESTION, REPLY = "Where is the stopcock?", "The stopcock is under the sink."
FOLDER = "ops/queues/questions"


@pytest.fixture
def clock(box):
    return Clock(box)


def reply(clock, text):
    complaints = Complaints(clock.vault)
    Replies(complaints).answer(complaints.queue.items("todo", "waiting")[0].id, text)
    clock.tick("builder")


def test_a_gap_told_just_before_a_crash_does_not_hide_the_answer(box, clock, monkeypatch):
    Questions(clock.vault).add(QUESTION, "terminal")
    in_child(lambda: clock.tick("retrieve"), lambda: monkeypatch.setattr("loom.work.worker.finish", die))
    reply(clock, REPLY)
    clock.tick("retrieve")
    told_of_gap, told_the_answer = clock.sent("terminal")
    assert "is filed" in told_of_gap and REPLY in told_the_answer


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_dropped_question_whose_gap_is_skipped_says_so_in_the_vault(box, clock):
    box.write(f"{FOLDER}/todo/{QUESTION[:-1]}.md", "")
    clock.tick()
    reply(clock, None)
    clock.tick()
    assert "closed with no answer" in clock.sent()[-1] and box.notes_in(f"{FOLDER}/done")


def test_an_outage_is_waited_out_at_no_cost_in_attempts(box, clock, model):
    box.write("House.md", REPLY)
    path = Questions(clock.vault).add(QUESTION, "terminal").path
    model.script(HttpError(429, "rate_limit_error"), answer("Under the sink.", "House.md", REPLY))
    assert clock.tick().deferred == 1
    assert "attempts" not in box.read(path) and not clock.sent("terminal")
    clock.tick()
    assert "Under the sink." in clock.sent("terminal")[0]


def test_a_private_question_reaches_no_model_and_no_transcript(box, clock, model):
    box.write("House.md", REPLY)
    box.write(f"{FOLDER}/todo/Mine.md", f"---\nloom: private\n---\n{QUESTION}\n")
    clock.tick()
    assert REPLY in box.read(*box.notes_in(f"{FOLDER}/done"))
    assert not model.requests and not clock.sent()


def test_whoever_asked_hears_of_a_failure(box, clock):
    box.write(f"{FOLDER}/todo/Long.md", "---\nreply_to: terminal\n---\n" + "why " * 50_000)
    clock.tick()
    (told,) = clock.sent("terminal")
    assert "failed" in told and "characters" in told
