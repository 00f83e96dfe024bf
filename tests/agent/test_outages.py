"""A passing overload is retried within the run. A usage limit is waited out, and costs no attempt."""

from datetime import timedelta

import pytest

from loom.agent import runner
from loom.agent.connection import RETRIES
from loom.agent.session import Session
from loom.agent.skill import Skill
from loom.bus.queue import Queue
from loom.core.errors import ModelUnavailable
from loom.run import checks
from loom.vault.vault import local_now
from loom.work.worker import Duty, Outcome, Worker
from tests.agent.asking import ANSWER, is_answered, notice_of_fallback
from tests.support.model import HttpError, call, say

pytestmark = pytest.mark.usefixtures("boiler")
PLAIN = Skill("plain", "", "Reply.", (), ())


def spend_limit(resets):
    words = f"You have reached your specified API usage limits. You will regain access on {resets:%F at %H:%M} UTC."
    return HttpError(400, "invalid_request_error", words)


def plan_limit(resets):
    headers = {"status": "rejected", "reset": str(int(resets.timestamp())), "representative-claim": "five_hour"}
    return HttpError(429, headers={f"anthropic-ratelimit-unified-{name}": value for name, value in headers.items()})


def work(box, hours_later=0):
    """Work a queue as a new process would. Returns its item, if that still waits."""
    vault = box.vault(now=lambda: local_now() + timedelta(hours=hours_later))
    queue = Queue(vault, "jobs", "jobs")
    id = queue.add("job", "job", {}).id if not box.notes_in("jobs") else None

    def handle(item):
        runner.run(Session(vault, "test"), PLAIN, [], "Go.")
        return Outcome()

    Worker(vault, [Duty(queue, handle, needs_model=lambda item: True)], quiet=0).drain()
    return id and queue.find(id, "todo")


@pytest.mark.parametrize(
    "error", [HttpError(529, "overloaded_error", headers={}), HttpError(429, headers={"retry-after": "1"})]
)
def test_a_passing_overload_repeats_only_its_own_request(box, model, error):
    model.script(call("search", query="boiler"), error, ANSWER)

    assert is_answered(box)
    assert [len(request.results) for request in model.requests] == [0, 1, 1]


def test_an_overload_that_lasts_ends_the_run(box, model):
    model.respond = lambda request: HttpError(529, "overloaded_error", headers={})

    assert "overloaded" in notice_of_fallback(box)
    assert len(model.requests) == 1 + RETRIES


def test_time_that_runs_out_between_retries_costs_no_attempt(box, model, monkeypatch):
    monkeypatch.setenv("LOOM_RUN_SECONDS", "5")
    model.respond = lambda request: HttpError(429, headers={"retry-after": "30"})

    with pytest.raises(ModelUnavailable, match="rate limit"):
        runner.run(Session(box.vault(), "test"), PLAIN, [], "Go.")


@pytest.mark.parametrize("limit", [spend_limit, plan_limit])
def test_a_limit_says_when_it_resets_and_queues_wait_until_then(box, anthropic, sign_in, limit):
    resets = local_now() + timedelta(hours=4)
    anthropic.respond = lambda request: limit(resets)

    assert f"It resets on {resets:%F at %H:%M}" in notice_of_fallback(box)
    assert f"{resets:%F at %H:%M}" in list(checks.claude(box.vault()))[-1].message

    anthropic.requests.clear()
    anthropic.script(say("Done."))
    work(box, hours_later=3.9)
    assert not anthropic.requests
    work(box, hours_later=4.1)
    assert len(box.notes_in("jobs/done")) == 1


@pytest.mark.parametrize(
    "error",
    [
        spend_limit(local_now() + timedelta(days=20)),
        HttpError(400, "invalid_request_error", "You have reached your specified workspace API usage limits."),
        HttpError(400, "invalid_request_error", "You're out of extra usage. Add more and keep going."),
        HttpError(400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
    ],
)
def test_a_limit_costs_no_attempt(box, model, error):
    model.respond = lambda request: error

    item = work(box)

    assert model.requests and item.number("attempts") == 0


@pytest.mark.parametrize("how", ["a question is answered", "the key is changed", "six hours pass"])
def test_a_limit_that_was_raised_does_not_hold_the_queues_for_the_month(box, model, monkeypatch, how):
    model.respond = lambda request: spend_limit(local_now() + timedelta(days=20))
    work(box)
    model.respond = lambda request: ANSWER if request.tools else say("Done.")
    work(box)
    assert not box.notes_in("jobs/done")

    if how == "a question is answered":
        assert is_answered(box)
    elif how == "the key is changed":
        monkeypatch.setenv("LOOM_ANTHROPIC_KEY", "another-dummy-key")
    work(box, hours_later=6.1 if how == "six hours pass" else 0)

    assert len(box.notes_in("jobs/done")) == 1
