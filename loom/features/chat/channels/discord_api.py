"""Calls to Discord's REST API, within its rate limits and with its errors put as advice."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote

from loom.core.errors import LoomError, NothingDone, Unavailable
from loom.net.service import Rejected, Service, TooBig

LONGEST_SLEEP_SECONDS = 2
CLOUDFLARE_BLOCK, TOO_LARGE = 40333, 40005
_PERMISSIONS = "Let the bot view the channel, read its history, send messages and attach files."
_ADVICE = {
    10003: "Check the channel's id with `loom discord --list-chats`.",
    10013: "Check the user's id in LOOM_DISCORD_ALLOW.",
    50001: _PERMISSIONS,
    50013: _PERMISSIONS,
    50007: "Share a server with the bot, allow direct messages from that server, and unblock the bot.",
    50278: "The bot shares no server with that person. Add it to one that they are in.",
}


class Api:
    def __init__(self, url: str, token: str) -> None:
        # Quoted, since the HTTP library logs a header that it cannot send. A true token is left as it is.
        token = quote(token)
        headers = {"Authorization": f"Bot {token}", "User-Agent": "DiscordBot (Loom, 1)"}
        self.service = Service("Discord", "LOOM_DISCORD_URL", headers)
        self.answered_at = 0.0  # by Discord's own clock
        self._url, self._token = url, token
        self._closed_until: dict[str, float] = {}  # by route, and "" for all of them

    def call(self, method: str, path: str, **options: Any) -> Any:
        route = f"{method} {path}"
        self._wait_for(route)
        response = self.service.request(method, self._url + path, **options)
        with suppress(KeyError, ValueError):
            self.answered_at = parsedate_to_datetime(response.headers["Date"]).timestamp()
        if response.headers.get("X-RateLimit-Remaining") == "0":
            with suppress(KeyError, ValueError):
                self._closed_until[route] = time.monotonic() + float(response.headers["X-RateLimit-Reset-After"])
        body = {"code": TOO_LARGE} if response.status_code == 413 else self.service.json(response)
        if response.is_success:
            return body
        error = body if isinstance(body, dict) else {}
        try:
            self.service.require_up(response, error.get("retry_after"))
        except Unavailable as busy:
            self._closed_until["" if error.get("global") else route] = time.monotonic() + busy.retry_seconds
            raise
        raise self._refusal(response.status_code, error)

    def _wait_for(self, route: str) -> None:
        seconds = max(self._closed_until.get(each, 0) for each in (route, "")) - time.monotonic()
        if seconds > LONGEST_SLEEP_SECONDS:
            raise NothingDone("Discord asks Loom to slow down.", seconds)
        if seconds > 0:
            time.sleep(seconds)

    def _refusal(self, status: int, error: dict[str, Any]) -> LoomError:
        code = error.get("code")
        if status == 401:
            return self.service.misconfigured(
                "Discord does not accept LOOM_DISCORD_TOKEN (401). Copy it from the developer portal's Bot page."
            )
        if not code or code == CLOUDFLARE_BLOCK:
            return self.service.misconfigured(
                f"The call did not reach Discord's API ({status}). Check LOOM_DISCORD_URL."
            )
        if code == TOO_LARGE:
            return TooBig("Discord lets a bot send files of up to 10 MB.")
        reason = str(error.get("message", "no reason")).replace(self._token, "…")
        return Rejected(f"Discord says: {reason} ({code}). {_ADVICE.get(code, '')}".strip())
