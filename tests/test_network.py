"""The workers as they are really run: separate processes that meet only in the vault."""

import random
import signal
import time
from datetime import timedelta

import pytest

from loom.vault.vault import local_now
from loom.work import transcripts
from loom.work.schedules import Schedules
from loom.work.steps import all_workers, steps_for
from loom.work.worker import Worker
from tests.support.model import answer, call, gap
from tests.support.sandbox import SHARED_DATA, eventually

QUESTION = "Which plumber descaled the Vaillant boiler?"
REPLY = "Okonkwo descaled the Vaillant boiler in March."
QUESTIONS = "ops/queues/questions"
# Seconds from taking an item to each kill. A kill costs an attempt, so more of them would rightly fail the item.
LONGEST_LIVES = (0.2, 4)


@pytest.fixture
def notes(box, monkeypatch):
    monkeypatch.setenv("LOOM_SETTLE_SECONDS", "0.2")
    if (SHARED_DATA / "vaults" / "jzhao.tar.gz").exists():
        box.unpack("jzhao")
    else:
        box.write("Garden.md", "The beans go in after the last frost.\n")
    return box.snapshot()


def truthful(box):
    """A model that answers when it is shown the reply, and otherwise knows nothing."""

    def respond(request):
        if request.skill == "builder":
            return call("ask_owner", id="", diagnosis="No note has it.", question=QUESTION)
        return answer(REPLY, box.notes_in("inbox")[0], REPLY) if "Okonkwo" in request.prompt else gap()

    return respond


def is_in(box, folder):
    return (box.root / folder).is_dir() and box.notes_in(folder)


class Network:
    """Kills a worker at a random moment after it takes an item, and now and then an idle one."""

    def __init__(self, box, seed):
        self.box, self.chance = box, random.Random(seed)
        self.workers = {role: self._start(role) for role in all_workers()}
        self.kills_at_work = 0

    def run_until(self, check):
        left = {role: list(LONGEST_LIVES) for role in ("retrieve", "builder")}

        def step():
            for role, folder in (("retrieve", QUESTIONS), ("builder", "builder-inbox")):
                if left[role] and is_in(self.box, f"{folder}/working"):
                    time.sleep(self.chance.uniform(0, left[role].pop(0)))
                    self.kills_at_work += bool(is_in(self.box, f"{folder}/working"))
                    self._kill(role)
                    if self.chance.random() < 0.5:
                        self._kill("tasks")
            return check()

        return eventually(step, 180)

    def _kill(self, role):
        assert self.workers[role].poll() is None, self.workers[role].stdout.read()
        self.workers[role].send_signal(signal.SIGKILL)
        self.workers[role].wait()
        self.workers[role] = self._start(role)

    def _start(self, role):
        return self.box.start("worker", role, "--watch")


@pytest.mark.parametrize("seed", [1])
def test_killed_workers_carry_a_question_through_gap_reply_and_repair_to_its_answer(box, model, notes, seed):
    model.respond = truthful(box)
    network = Network(box, seed)
    asked = box.json("retrieve", "--queue", QUESTION)["id"]
    (complaint,) = network.run_until(lambda: is_in(box, f"{QUESTIONS}/waiting") and is_in(box, "builder-inbox/waiting"))
    box.write(complaint, f"{box.read(complaint)}{REPLY}\n", settled=False)
    (question,) = network.run_until(lambda: is_in(box, f"{QUESTIONS}/done"))

    assert network.kills_at_work >= 2
    assert asked in question and "status: answered" in box.read(question)
    (closed,), (source,) = box.notes_in("builder-inbox"), box.notes_in("inbox")
    assert "outcome: proved" in box.read(closed) and "count: 1" in box.read(closed)
    assert box.read(source).count(REPLY) == 1
    assert [change["summary"] for change in box.json("changes")["changes"]] == [f"Reply: {QUESTION}"]
    assert len(box.notes_in("ops/history")) == 1
    told_of_gap, told_the_answer = transcripts.messages(box.vault(), "terminal")
    assert "is filed" in told_of_gap.text and f"“{REPLY}” — [[{source[:-3]}" in told_the_answer.text
    assert notes.items() <= box.snapshot().items()
    story = [event["type"] for event in box.json("replay", "plumber")["events"]]
    assert story.index("question.gap") < story.index("change.made") < story.index("question.answered")


def test_an_idle_day_makes_no_model_request_and_changes_no_file(box, model, notes):
    model.respond, now = truthful(box), local_now()
    vault = box.vault(now=lambda: now)
    workers = [Worker(vault, steps_for(vault, role), quiet=0) for role in all_workers()]

    def tick():
        Worker(vault, steps_for(vault), quiet=0).drain()

    # A vault that has been used: a repair for the nightly check, a gap that waits, a schedule that is not due.
    box.run("answer", box.json("complain", QUESTION)["id"], REPLY)
    tick()
    model.respond = lambda request: truthful(box)(request) if request.skill == "builder" else gap()
    box.run("retrieve", "--queue", "Who tuned the harpsichord?")
    Schedules(vault).add("every 2d", "Sum up the week", {"kind": "prompt"})
    tick()
    assert "finds:" in box.read(*box.notes_in("builder-inbox/done")) and box.notes_in(f"{QUESTIONS}/waiting")

    def stamps():
        return {file: file.stat().st_mtime_ns for file in box.root.rglob("*")}

    before, requests = (box.snapshot(), stamps()), len(model.requests)
    for minutes in range(0, 24 * 60 + 1, 10):
        now += timedelta(minutes=10)
        for worker in workers:
            worker.drain()
        if minutes % 60 == 0:
            tick()
    assert len(model.requests) == requests
    assert (box.snapshot(), stamps()) == before
