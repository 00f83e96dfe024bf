"""GitHub: reviews that are asked of the owner, and what is assigned to them."""

import random
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import httpx

from loom.core.errors import NothingDone, Refused, UsageError
from loom.core.result import Json
from loom.features.loop import LoopSettings
from loom.features.loop.platforms.platform import Platform, Pulled, Signal
from loom.net.service import Rejected, Service, before_acting

MOST_REDIRECTS, MOST_PAGES, LIMITED_SECONDS = 3, 10, 60
CLASSIC_ADVICE = "For others, connect a classic token with the scope repo."
SSO_ADVICE = "Choose Configure SSO beside the token in GitHub's settings."
PULL_REQUEST, ISSUE = "github_pr", "github_issue"
QUERIES = {
    "is:pr is:open review-requested:@me": "user_is_reviewer",
    "is:pr is:open assignee:@me": "user_is_assignee",
    "is:issue is:open assignee:@me": "user_is_assignee",
}
EVENTS = {"APPROVE": "Approved", "REQUEST_CHANGES": "Asked for changes to", "COMMENT": "Reviewed"}
REPOSITORY = re.compile(r"[\w-]+/(?!\.+$)[\w.-]+", re.ASCII)
MOST_BODY, MOST_DIFF, MOST_COMMENTS, MOST_CONFIRMED = 4000, 60_000, 10, 50
NO_SSO = f"GitHub hides an organisation that wants single sign-on from this token. {SSO_ADVICE}"


class SearchResult(NamedTuple):
    items: list[Json]
    is_complete: bool
    etag: str = ""  # only where one page was all, since it says nothing of the others


class GitHubApi:
    """Call the REST API, with its limits, redirects and pages. The token goes to the configured host only."""

    def __init__(self, url: str, token: str) -> None:
        headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
            "User-Agent": "Loom",
        }
        self.service, self._url = Service("GitHub", "LOOM_GITHUB_URL", headers), url
        self.is_fine_grained = token.startswith("github_pat_")
        # What the answers so far have said of a classic token.
        self.scopes: set[str] | None = None
        self.lacks_sso = False

    def get(self, path: str, **query: Any) -> Any:
        return self.service.json(self._request("GET", self._url + path, params=query or None))

    def post(self, path: str, body: Json) -> Any:
        return self.service.json(self._request("POST", self._url + path, json=body))

    def search(self, query: str) -> SearchResult:
        return self._all_pages(self._first_page(query, {}))

    def search_if_changed(self, query: str, etag: str) -> SearchResult | None:
        response = self._first_page(query, {"If-None-Match": etag} if etag else {})
        return None if response.status_code == 304 else self._all_pages(response)

    def _first_page(self, query: str, headers: dict[str, str]) -> httpx.Response:
        asked = {"q": query, "sort": "updated", "order": "desc", "per_page": 100}
        return self._request("GET", f"{self._url}/search/issues", params=asked, headers=headers)

    def _all_pages(self, response: httpx.Response) -> SearchResult:
        items, timed_out = [], False
        for number in range(1, MOST_PAGES + 1):
            page = self.service.json(response)
            items += page["items"]
            timed_out = timed_out or page["incomplete_results"]
            following = response.links.get("next", {}).get("url", "")
            if not self._is_ours(following) or number == MOST_PAGES:
                break
            response = self._request("GET", following)
        is_complete = not timed_out and len(items) >= page["total_count"]
        return SearchResult(items, is_complete, response.headers.get("ETag", "") if is_complete and number == 1 else "")

    def _is_ours(self, url: str) -> bool:
        return url.startswith(f"{self._url}/")

    def _request(self, method: str, url: str, **options: Any) -> httpx.Response:
        for _ in range(MOST_REDIRECTS + 1):
            response = self.service.request(method, url, **options)
            moved = response.next_request  # as when a repository is renamed
            if not moved or moved.method != method or not self._is_ours(str(moved.url)):
                break
            url, options = str(moved.url), options | {"params": None}
        if (scopes := response.headers.get("X-OAuth-Scopes")) is not None:
            self.scopes = set(scopes.replace(",", " ").split())
        self.lacks_sso = self.lacks_sso or "X-GitHub-SSO" in response.headers
        if not response.is_success and response.status_code != 304:
            self._raise_for(response)
        return response

    def _raise_for(self, response: httpx.Response) -> None:
        status, headers = response.status_code, response.headers
        if status == 401:
            raise self.service.misconfigured("GitHub refuses the token. Run `loom connect github` with a new one.")
        if status in (403, 429):
            wait, reset = headers.get("Retry-After", ""), headers.get("X-RateLimit-Reset", "")
            is_spent = headers.get("X-RateLimit-Remaining") == "0"
            if wait or is_spent or status == 429 or "rate limit" in response.text.lower():
                until_reset = int(reset) - time.time() if is_spent and reset.isdecimal() else LIMITED_SECONDS
                seconds = int(wait) if wait.isdecimal() else until_reset
                raise NothingDone(f"GitHub asks Loom to slow down ({status}).", max(seconds, 1))
        self.service.require_up(response)
        if status < 400:
            raise Rejected(f"GitHub points somewhere that Loom does not follow ({status}). Check LOOM_GITHUB_URL.")
        said = self.service.json(response)
        reasons = [said.get("message", ""), *(each for each in said.get("errors", ()) if isinstance(each, str))]
        advice = f" {self._advice_on_access(response)}" if status in (403, 404) else ""
        raise Rejected(f"GitHub says no ({status}): {'. '.join(reasons)[:200].rstrip('.')}.{advice}")

    def _advice_on_access(self, response: httpx.Response) -> str:
        if "X-GitHub-SSO" in response.headers:
            return SSO_ADVICE
        advice = "Check that the token may reach that repository."
        if self.is_fine_grained:
            return f"{advice} A fine-grained one works for one owner only. {CLASSIC_ADVICE}"
        return advice


# Each names one kind, or GitHub refuses a fine-grained token.


class GitHub(Platform):
    def __init__(self, settings: LoopSettings) -> None:
        self._api = GitHubApi(settings.github_url, settings.github_token)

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
        """Ask by name about whatever has left the searches, since they also leave out what the token cannot see."""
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
        """Refuse if there are newer commits, since many repositories count the approval of an older one."""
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
