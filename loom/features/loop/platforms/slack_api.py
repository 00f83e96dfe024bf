"""Slack's Web API, whose failures come as 200, and its escaping."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from loom.core.errors import NothingDone, Unavailable
from loom.features.loop.platforms.platform import Json
from loom.net.service import Rejected, Service

MOST_PAGES = 10
BAD_TOKEN = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")
TROUBLE = ("internal_error", "fatal_error", "service_unavailable", "request_timeout")  # part of it may have worked
MARKUP = re.compile(r"<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>")


class Api:
    def __init__(self, url: str, token: str) -> None:
        self.service, self._url = Service("Slack", "LOOM_SLACK_URL", {"Authorization": f"Bearer {token}"}), url

    def get(self, method: str, **arguments: Any) -> Json:
        return self._call("GET", method, params=arguments)

    def post(self, method: str, **arguments: Any) -> Json:
        return self._call("POST", method, data=arguments)

    def listed(self, method: str, key: str, **arguments: Any) -> Iterator[Json]:
        for _ in range(MOST_PAGES):
            page = self.get(method, limit=200, **arguments)
            yield from page[key]
            arguments["cursor"] = (page.get("response_metadata") or {}).get("next_cursor")
            if not arguments["cursor"]:
                return

    def matches(self, query: str) -> Iterator[Json]:
        """Newest first."""
        for number in range(1, MOST_PAGES + 1):
            found = self.get("search.messages", query=query, sort="timestamp", count=100, page=number)["messages"]
            yield from found["matches"]
            if number >= found["paging"]["pages"]:
                return

    def _call(self, verb: str, method: str, **options: Any) -> Json:
        response = self.service.request(verb, f"{self._url}/{method}", **options)
        self.service.require_up(response)
        answer: Json = self.service.json(response)
        if answer.get("ok"):
            return answer
        if not answer.get("error"):
            raise self.service.not_understood(response)
        error = str(answer["error"])[:60]
        if error in BAD_TOKEN:
            raise self.service.misconfigured(f"Slack refuses the token ({error}). Run `loom connect slack` again.")
        if error == "ratelimited":
            raise NothingDone("Slack asks Loom to slow down.", 60)
        if error in TROUBLE:
            raise Unavailable(f"Slack is in trouble ({error}).")
        if error == "missing_scope":
            raise Rejected(f"The Slack app lacks the scope {answer.get('needed')}. Add it, and install the app again.")
        raise Rejected(f"Slack says no ({error}).")


def escaped(text: str) -> str:
    """Otherwise `<!channel>` would ping everyone."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def readable(text: str, name_of: Callable[[str], str]) -> str:
    def shown(found: re.Match[str]) -> str:
        mark, target, label = found.groups()
        if not mark:
            return f"{label} ({target})" if label and label != target else target
        name = label or (name_of(target) if mark == "@" else target)
        return ("#" if mark == "#" else "@") + name.removeprefix("@")

    return MARKUP.sub(shown, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
