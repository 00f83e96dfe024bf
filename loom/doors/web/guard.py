"""What every request passes before any route sees it: the Host, the Origin, the token and the size of its body."""

import re
import traceback
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from anyio import to_thread
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from loom.core import registry
from loom.core.errors import LoomError, SettingError, explain
from loom.core.feature import Op
from loom.core.parameters import Upload, parameters_of
from loom.core.redact import Redactor
from loom.core.settings.sources import configured_secrets
from loom.doors.web import tokens
from loom.doors.web.errors import REDACTOR, Denied, error_reply
from loom.vault.vault import Vault

OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?", re.IGNORECASE)
MOST_BYTES, MOST_UPLOADED_BYTES = 2_000_000, 50_000_000
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "media-src blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # with no-referrer, a browser may send `Origin: null` from the page itself
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Bearer(NamedTuple):
    vault: Vault  # with the settings as they were when the request came
    holder: str
    is_page: bool
    again: Callable[[], "Bearer"]  # admits it afresh, for a stream that outlives those settings
    warn: Callable[[str], None]


class Guard:
    def __init__(self, app: ASGIApp, open_vault: Callable[[], Vault], warn: Callable[[str], None]) -> None:
        self.app, self.open_vault, self.warn = app, open_vault, warn

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        has_started = False

        async def with_headers(message: Message) -> None:
            nonlocal has_started
            if message["type"] == "http.response.start":
                has_started = True
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        REDACTOR.set(Redactor(()))
        try:
            _require_own_site(headers := Headers(scope=scope))
            if scope["path"].startswith("/api/"):
                bearer = scope["bearer"] = await to_thread.run_sync(self._admit, scope["path"], headers)
                REDACTOR.set(bearer.vault.redact)
            if "\0" in scope["path"] or b"%00" in scope["query_string"]:
                raise Denied("usage", "An address cannot hold a NUL character. Take it out.")
            most = MOST_UPLOADED_BYTES if scope["path"] in _upload_paths() else MOST_BYTES
            await self.app(scope, _limited(receive, headers, most), with_headers)
        except Exception as error:
            if not isinstance(error, LoomError | Denied | ClientDisconnect):
                self.warn(REDACTOR.get()(traceback.format_exc()))
            if not has_started:
                await error_reply(error)(scope, receive, with_headers)
        return None

    def _admit(self, path: str, headers: Headers) -> Bearer:
        try:
            vault = self.open_vault()
        except (LoomError, OSError) as error:  # no token can be checked, so the bearer is told no more than this
            self.warn(Redactor(configured_secrets())(explain(error)))
            raise SettingError("Loom cannot read its settings or its vault. Run `loom doctor`.") from None
        if not (holder := tokens.holder_of(vault.settings, headers.get("authorization", ""))):
            raise Denied("unauthorized", "The token is missing or wrong. `loom serve token` prints it.")
        if holder == tokens.PLUGIN and path not in plugin_paths():
            raise Denied("forbidden", "The plugin's token reaches schema memory only. Use LOOM_SERVE_TOKEN.")
        is_page = holder == tokens.OWNER and "origin" in headers
        return Bearer(vault, holder, is_page, lambda: self._admit(path, headers), self.warn)


@cache
def plugin_paths() -> set[str]:
    reached = [op for op in registry.operations() if op.for_plugin]
    routes = (f"/api{op.http.split()[1]}" for op in reached if op.http)
    return {"/api/tools", *routes, *(f"/api/tools/{op.tool}" for op in reached if op.tool)}


@cache
def _upload_paths() -> set[str]:
    return {f"/api{op.http.split()[1]}" for op in registry.operations() if op.http and takes_a_file(op)}


def takes_a_file(op: Op) -> bool:
    return any(Upload in each.kinds for each in parameters_of(op.load()))


def _require_own_site(headers: Headers) -> None:
    hosts = headers.getlist("host")
    if len(hosts) != 1 or not OWN_HOST.fullmatch(hosts[0]):
        raise Denied("forbidden", "Loom answers to 127.0.0.1 and localhost only. Use the address that it printed.")
    if any(origin.lower() != f"http://{hosts[0].lower()}" for origin in headers.getlist("origin")):
        raise Denied("forbidden", "Loom answers no other site's page. Open its own with `loom loop web`.")


def _limited(receive: Receive, headers: Headers, most: int) -> Receive:
    """Limit a body as it is read, since a chunked body declares no length."""
    too_large, taken = Denied("too_large", f"This body can be {most // 1_000_000} MB at most. Send less."), 0
    if int(headers.get("content-length", 0)) > most:
        raise too_large

    async def counted() -> Message:
        nonlocal taken
        message = await receive()
        if (taken := taken + len(message.get("body", b""))) > most:
            raise too_large
        return message

    return counted
