"""GitHub's REST API: its limits, redirects and pages. The token goes to the configured host only."""

import time
from typing import Any, NamedTuple

import httpx

from loom.core.errors import NothingDone
from loom.features.loop.platforms.platform import Json
from loom.net.service import Rejected, Service

MOST_REDIRECTS, MOST_PAGES, LIMITED_SECONDS = 3, 10, 60
CLASSIC_ADVICE = "For others, connect a classic token with the scope repo."
SSO_ADVICE = "Choose Configure SSO beside the token in GitHub's settings."


class Found(NamedTuple):
    items: list[Json]
    is_complete: bool
    etag: str = ""  # only where one page was all, since it says nothing of the others


class Api:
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

    def search(self, query: str) -> Found:
        return self._all_pages(self._first_page(query, {}))

    def search_if_changed(self, query: str, etag: str) -> Found | None:
        response = self._first_page(query, {"If-None-Match": etag} if etag else {})
        return None if response.status_code == 304 else self._all_pages(response)

    def _first_page(self, query: str, headers: dict[str, str]) -> httpx.Response:
        asked = {"q": query, "sort": "updated", "order": "desc", "per_page": 100}
        return self._request("GET", f"{self._url}/search/issues", params=asked, headers=headers)

    def _all_pages(self, response: httpx.Response) -> Found:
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
        return Found(items, is_complete, response.headers.get("ETag", "") if is_complete and number == 1 else "")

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
