import time

import pytest

from loom.core.errors import NothingDone, Refused, Unavailable, UsageError
from loom.core.settings import load_settings
from loom.features.loop.platforms import open_platform
from loom.features.loop.platforms.platform import Signal
from tests.support.chat.fake import Reply
from tests.support.command_line import loom, loom_json
from tests.support.platforms.github import ME, FakeGitHub
from tests.support.platforms.serving import serving

REVIEW = {"action": "review", "repo": "acme/app", "number": 1, "commit_id": "a" * 40, "event": "APPROVE", "body": ""}
COMMENT = {"action": "comment", "repo": "acme/app", "number": 1, "body": "Thanks"}


@pytest.fixture
def hub(monkeypatch):
    with serving(FakeGitHub(), monkeypatch) as fake:
        fake.add(1, reviewers=[ME])
        yield fake


@pytest.fixture
def github(hub):
    with open_platform("github", load_settings()) as platform:
        yield platform


def roles(pulled):
    return {
        payload["number"]: (type, payload["user_is_reviewer"], payload["user_is_assignee"])
        for _, type, payload in pulled.signals
    }


def test_reviews_and_assignments_come_once_each_from_every_page(hub, github):
    hub.page_size = 1
    hub.add(2, reviewers=[ME], assignees=[ME], draft=True)
    hub.add(3, is_pr=False, assignees=[ME])
    hub.add(4, reviewers=["ann"])
    pulled = github.pull({})
    assert roles(pulled) == {
        1: ("github_pr", True, False),
        2: ("github_pr", True, True),
        3: ("github_issue", False, True),
    }
    assert [(each.payload["repo"], each.payload["draft"], each.payload["body"]) for each in pulled.signals[:2]] == [
        ("acme/app", False, ""),
        ("acme/app", True, ""),
    ]
    assert github.account() == ME
    assert {request.method for request in hub.requests} == {"GET"}


def test_an_unchanged_answer_brings_nothing_and_hides_no_role(hub, github):
    cursor = github.pull({}).cursor
    assert github.pull(cursor)[:2] == ([], cursor)
    hub.items[1]["assignees"] = [ME]
    assert roles(github.pull(cursor)) == {1: ("github_pr", True, True)}


def test_the_token_follows_no_link_or_redirect_to_another_host(hub, github):
    other = FakeGitHub()
    hub.add(2, reviewers=[ME])
    hub.page_size, hub.next_host = 1, other.url
    hub.renamed["/repos/acme/app/issues/1/comments"] = f"{other.url}/repos/acme/app/issues/1/comments"
    assert list(roles(github.pull({}))) == [1]
    with pytest.raises(Refused, match="does not follow"):
        github.perform(COMMENT)
    other.close()
    assert other.requests == []


def test_a_renamed_repository_is_followed(hub, github):
    hub.renamed["/repos/acme/old/issues/1/comments"] = f"{hub.url}/repos/acme/app/issues/1/comments"
    github.perform(COMMENT | {"repo": "acme/old"})
    assert hub.posted == [(1, "comments", {"body": "Thanks"})]


def test_only_what_is_surely_dealt_with_is_settled(hub, github):
    for number in (2, 3, 4):
        hub.add(number, reviewers=[ME])
    hub.add(5, is_pr=False, assignees=[ME])
    signals = [*github.pull({}).signals, Signal("github", "github_pr", {"title": "Injected"})]
    hub.items[2]["reviewers"], hub.items[3]["state"], hub.hidden, hub.items[5]["assignees"] = [], "closed", {4}, ["ann"]
    assert [each.payload["number"] for each in github.settled(signals)] == [2, 3, 5]
    hub.times_out = True
    assert github.settled(signals) == []


def test_context_is_bounded_and_names_the_commit(hub, github):
    hub.add(2, is_pr=False, assignees=[ME], said=[str(number) for number in range(130)])
    pull, issue = github.pull({}).signals
    assert github.context(pull) == {
        "commit_id": "a" * 40,
        "body": "",
        "diff": "--- app.py (modified)\n+print(1)",
        "diff_is_whole": True,
    }
    hub.items[1]["patch"] = "+x\n" * 100_000
    assert (len(github.context(pull)["diff"]), github.context(pull)["diff_is_whole"]) == (60_000, False)
    assert [each["body"] for each in github.context(issue)["comments"]] == [str(number) for number in range(120, 130)]


def test_an_approval_holds_only_for_the_commit_that_was_read(hub, github):
    assert github.perform(REVIEW) == "Approved acme/app#1."
    hub.items[1]["sha"] = "b" * 40
    with pytest.raises(Refused, match="new commits"):
        github.perform(REVIEW)
    assert hub.posted == [(1, "reviews", {"commit_id": "a" * 40, "event": "APPROVE", "body": ""})]


@pytest.mark.parametrize(
    "change", [{"event": ""}, {"commit_id": None}, {"event": "COMMENT"}, {"repo": "acme/.."}, {"number": "1/merge"}]
)
def test_a_malformed_review_makes_no_request(hub, github, change):
    with pytest.raises(UsageError):
        github.perform(REVIEW | change)
    assert hub.requests == []


def test_a_limit_is_told_from_a_lack_of_permission(hub, github):
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 900}
    for headers, said, seconds in [({"Retry-After": 7}, "", 7), (spent, "", 900), ({}, "A secondary rate limit", 60)]:
        hub.answer = Reply(403, {"message": said}, headers)
        with pytest.raises(NothingDone) as raised:
            github.perform(COMMENT)
        assert raised.value.retry_seconds == pytest.approx(seconds, rel=0.1)
    hub.answer = Reply(403, {"message": "Resource not accessible"})
    with pytest.raises(Refused, match="not accessible"):
        github.perform(COMMENT)


@pytest.mark.parametrize("fault", ["lost", 502])
def test_a_write_that_may_have_worked_is_not_called_undone(hub, github, fault):
    hub.fault = lambda request: fault
    with pytest.raises(Unavailable) as raised:
        github.perform(COMMENT)
    assert not isinstance(raised.value, NothingDone)


@pytest.mark.parametrize(("owners", "seen"), [([ME, ME], "private repositories only of octocat,"), ([], "no private")])
def test_the_reach_of_a_fine_grained_token_is_told_wherever_the_account_is_shown(box, hub, owners, seen):
    hub.private_owners = owners
    for command in (["connect", "github"], ["accounts"], ["doctor"]):
        shown = " ".join(loom(*command, status=None).out.split())
        assert f"it sees {seen}" in shown and "classic token" in shown


@pytest.mark.parametrize(
    ("headers", "limits"),
    [
        ({"X-OAuth-Scopes": "read:org, repo"}, []),
        ({"X-OAuth-Scopes": "public_repo, repo:status"}, ["lacks the scope repo"]),
        ({"X-OAuth-Scopes": ""}, ["lacks the scope repo"]),
        ({"X-OAuth-Scopes": "repo", "X-GitHub-SSO": "partial-results; organizations=1"}, ["single sign-on"]),
    ],
)
def test_what_a_classic_token_cannot_see_is_told(hub, monkeypatch, headers, limits):
    hub.secret, hub.headers = "ghp_for_tests", headers
    monkeypatch.setenv("LOOM_GITHUB_TOKEN", hub.secret)
    (row,) = loom_json("accounts")["accounts"]
    assert all(words in limit for words, limit in zip(limits, row["limits"], strict=True))


def test_a_pull_says_when_github_left_an_organisation_out(hub, github):
    assert not github.pull({}).problems
    hub.headers = {"X-GitHub-SSO": "partial-results; organizations=1"}
    pulled = github.pull({})
    assert len(pulled.signals) == 1 and "Configure SSO" in pulled.problems[0]


def test_a_post_beyond_a_fine_grained_token_names_the_cause(hub, github):
    hub.answer = Reply(403, {"message": "Resource not accessible by personal access token"})
    with pytest.raises(Refused, match=r"one owner only.*classic token"):
        github.perform(COMMENT)
