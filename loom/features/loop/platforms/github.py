"""GitHub: reviews that are asked of the owner, and what is assigned to them."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from loom.core.errors import Refused, UsageError
from loom.core.settings import Settings
from loom.features.loop.platforms.github_api import CLASSIC_ADVICE, SSO_ADVICE, Api
from loom.features.loop.platforms.platform import Json, Platform, Pulled, Signal
from loom.net.service import Rejected, before_acting

PULL_REQUEST, ISSUE = "github_pr", "github_issue"
# Each names one kind, or GitHub refuses a fine-grained token.
QUERIES = {
    "is:pr is:open review-requested:@me": "user_is_reviewer",
    "is:pr is:open assignee:@me": "user_is_assignee",
    "is:issue is:open assignee:@me": "user_is_assignee",
}
EVENTS = {"APPROVE": "Approved", "REQUEST_CHANGES": "Asked for changes to", "COMMENT": "Reviewed"}
REPOSITORY = re.compile(r"[\w-]+/(?!\.+$)[\w.-]+", re.ASCII)
MOST_BODY, MOST_DIFF, MOST_COMMENTS, MOST_CONFIRMED = 4000, 60_000, 10, 50
NO_SSO = f"GitHub hides an organisation that wants single sign-on from this token. {SSO_ADVICE}"


class GitHub(Platform):
    def __init__(self, settings: Settings) -> None:
        self._api = Api(settings.github_url, settings.github_token)

    def close(self) -> None:
        self._api.service.close()

    @cached_property
    def _login(self) -> str:
        return str(self._api.get("/user")["login"])

    def account(self) -> str:
        return self._login

    def limits(self) -> Iterator[str]:
        repositories = self._api.get("/user/repos", visibility="private", per_page=100)
        if self._api.is_fine_grained:
            owners = ", ".join(sorted({str(each["owner"]["login"]) for each in repositories}))
            seen = f"private repositories only of {owners}" if owners else "no private repository"
            yield f"The token is fine-grained: it sees {seen}, and posts only in its one owner's. {CLASSIC_ADVICE}"
        elif self._api.scopes is not None and "repo" not in self._api.scopes:
            yield "The token lacks the scope repo, so it sees no private repository. Add that in GitHub's settings."
        if self._api.lacks_sso:
            yield NO_SSO

    def pull(self, cursor: Mapping[str, Any]) -> Pulled:
        answers = {query: self._api.search_if_changed(query, cursor.get(query, "")) for query in QUERIES}
        if any(answer and answer.items for answer in answers.values()):  # the two roles come from two answers
            answers = {query: answer or self._api.search(query) for query, answer in answers.items()}
        found = {query: answer for query, answer in answers.items() if answer}
        signals: dict[tuple[str, str], Signal] = {}
        for query, answer in found.items():
            for signal in map(_signal, answer.items):
                signals.setdefault(_name(signal.payload), signal).payload[QUERIES[query]] = True
        etags = {query: each.etag for query, each in found.items()}
        return Pulled(list(signals.values()), {**cursor, **etags}, [NO_SSO] if self._api.lacks_sso else ())

    def settled(self, signals: Sequence[Signal]) -> list[Signal]:
        """A search leaves out what the token cannot see, so whatever has left it is asked about by name."""
        ours = [signal for signal in signals if signal.type in (PULL_REQUEST, ISSUE)]
        answers = [self._api.search(query) for query in QUERIES] if ours else []
        if not all(answer.is_complete for answer in answers):
            return []
        waiting = {_name(_signal(item).payload) for answer in answers for item in answer.items}
        gone = [signal for signal in ours if _name(signal.payload) not in waiting]
        # At random, so that those which stay in doubt cannot crowd the others out for good.
        asked = gone if len(gone) <= MOST_CONFIRMED else random.sample(gone, MOST_CONFIRMED)
        return [signal for signal in asked if self._is_settled(signal)]

    def _is_settled(self, signal: Signal) -> bool:
        try:
            item = self._api.get(_path(signal.payload, "pulls" if signal.type == PULL_REQUEST else "issues"))
        except (Rejected, UsageError):
            return False
        people = [*(item.get("requested_reviewers") or ()), *(item.get("assignees") or ())]
        return item["state"] != "open" or all(person["login"] != self._login for person in people)

    def context(self, signal: Signal) -> Json:
        if signal.type != PULL_REQUEST:
            path = _path(signal.payload, "issues")
            last_page = max(-(-self._api.get(path)["comments"] // 100), 1)
            comments = self._api.get(f"{path}/comments", per_page=100, page=last_page)[-MOST_COMMENTS:]
            return {"comments": [{"author": _author(each), "body": _body(each)} for each in comments]}
        path = _path(signal.payload, "pulls")
        pull = self._api.get(path)  # first, so that a push in between cannot pass for a commit that was read
        files = self._api.get(f"{path}/files", per_page=100)
        diff = "\n".join(f"--- {each['filename']} ({each['status']})\n{each.get('patch', '')}" for each in files)
        is_whole = len(diff) <= MOST_DIFF and len(files) >= pull["changed_files"]
        return {
            "commit_id": pull["head"]["sha"],
            "body": _body(pull),
            "diff": diff[:MOST_DIFF],
            "diff_is_whole": is_whole and all("patch" in each for each in files),
        }

    def perform(self, action: Mapping[str, Any]) -> str:
        try:
            if action.get("action") == "review":
                return self._review(action)
            if action.get("action") != "comment" or not action.get("body"):
                raise UsageError("On GitHub, Loom can post a review, or a comment that has a body.")
            self._api.post(f"{_path(action, 'issues')}/comments", {"body": action["body"]})
        except Rejected as error:
            raise Refused(str(error)) from None
        return f"Commented on {action['repo']}#{action['number']}."

    def _review(self, action: Mapping[str, Any]) -> str:
        path, review = _path(action, "pulls"), {key: action.get(key) or "" for key in ("commit_id", "event", "body")}
        if review["event"] not in EVENTS or not review["commit_id"]:
            raise UsageError(f"A review needs the commit that was read, and one of {', '.join(EVENTS)}.")
        if review["event"] == "APPROVE":
            self._require_head(path, review["commit_id"])
        elif not review["body"]:
            raise UsageError("A review that does not approve needs a body.")
        self._api.post(f"{path}/reviews", review)
        return f"{EVENTS[review['event']]} {action['repo']}#{action['number']}."

    def _require_head(self, path: str, commit: str) -> None:
        """Many repositories count the approval of an older commit."""
        with before_acting():
            head = self._api.get(path)["head"]["sha"]
        if head != commit:
            raise Refused("The pull request has new commits, so Loom did not approve it. Prepare the review again.")


def _signal(item: Json) -> Signal:
    payload = {
        "repo": "/".join(item["repository_url"].split("/")[-2:]),
        **{key: item[key] for key in ("number", "title", "state", "updated_at")},
        **dict.fromkeys(QUERIES.values(), False),
        "draft": bool(item.get("draft")),
        "author": _author(item),
        "body": _body(item),
        "url": item["html_url"],
    }
    return Signal("github", PULL_REQUEST if "pull_request" in item else ISSUE, payload)


def _author(item: Json) -> str:
    return str((item.get("user") or {}).get("login", ""))


def _body(item: Json) -> str:
    return str(item.get("body") or "")[:MOST_BODY]


def _name(payload: Mapping[str, Any]) -> tuple[str, str]:
    return str(payload.get("repo")).lower(), str(payload.get("number"))


def _path(payload: Mapping[str, Any], kind: str) -> str:
    repo, number = str(payload.get("repo")), str(payload.get("number"))
    if not REPOSITORY.fullmatch(repo) or not re.fullmatch("[0-9]+", number):
        raise UsageError("That names no issue or pull request. It takes a repo, as owner/name, and a number.")
    return f"/repos/{repo}/{kind}/{number}"


PLATFORM = GitHub
