"""Sign in to a service with OAuth 2, keep its token fresh, and make requests with it.

Authlib writes the messages, and `Service` carries them. To ask only whether Loom is signed in, use `token_store`,
which does not load httpx.
"""

import os
import re
import secrets
import select
import sys
import time
import webbrowser
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any
from urllib.parse import parse_qsl

import httpx

from loom.core.errors import LoomError, NothingDone, Refused, SettingError
from loom.core.settings.addresses import origin_of
from loom.net import token_store
from loom.net.service import MISCONFIGURED_SECONDS, Service, before_acting

SIGN_IN_SECONDS = 600
POLL_SECONDS = 0.05
EARLY_SECONDS = 120  # a token is renewed this long before its end
ASSUMED_LIFE_SECONDS = 3600
FORM = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}


@dataclass(frozen=True)
class Provider:
    name: str  # as in `loom connect NAME`
    title: str
    prefix: str  # of its settings: PREFIX_CLIENT_ID, PREFIX_CLIENT_SECRET and PREFIX_TOKEN_URL
    client_id: str
    client_secret: str = field(repr=False)
    authorize_url: str
    token_urls: tuple[str, ...]  # the next is tried when one answers 400 or 401
    scopes: tuple[str, ...]
    api_urls: tuple[str, ...] = ()  # where the access token goes
    optional_scopes: tuple[str, ...] = ()  # asked for, but the owner may withhold them
    scope_separator: str = " "
    parameters: Mapping[str, str] = field(default_factory=dict)  # more for the consent page
    redirect_host: str = "127.0.0.1"  # or localhost
    redirect_port: int = 0  # any free one, unless the service wants it registered
    lapse_advice: str = ""


def sign_in(provider: Provider, tell: Callable[[str], object], *, seconds: float = SIGN_IN_SECONDS) -> None:
    """Show the consent page's address through `tell`, and wait for the browser or for a line on standard input."""
    from authlib.oauth2.rfc6749.parameters import prepare_grant_uri
    from authlib.oauth2.rfc7636 import create_s256_code_challenge

    if not (provider.client_id and provider.client_secret):
        raise SettingError(f"Set {provider.prefix}_CLIENT_ID and {provider.prefix}_CLIENT_SECRET first.")
    state, verifier = secrets.token_urlsafe(24), secrets.token_urlsafe(64)
    redirect = Redirect(state)
    with redirect.listening(provider.redirect_port) as port:
        back = f"http://{provider.redirect_host}:{port}/"
        scope = provider.scope_separator.join((*provider.scopes, *provider.optional_scopes))
        more = {"code_challenge": create_s256_code_challenge(verifier), "code_challenge_method": "S256"}
        more |= provider.parameters
        page = prepare_grant_uri(provider.authorize_url, provider.client_id, "code", back, scope, state, **more)
        tell(
            f"Open this address and sign in to {provider.title}:\n\n{page}\n\n"
            "A browser on another machine ends at a page that does not load. Paste that page's address here."
        )
        _open_browser(page)
        query = redirect.wait(seconds, tell)
    again = f"Run `loom connect {provider.name}` again"
    if not query:
        raise LoomError(f"The sign-in to {provider.title} was not finished in time. {again}.")
    if not query.get("code"):
        raise Refused(f"{provider.title} gave no access{_reason(query)}. {again} and allow it.")
    token = _grant(provider, "authorization_code", code=query["code"], redirect_uri=back, code_verifier=verifier)
    said = [str(each["scope"]) for each in (query, token) if each.get("scope") is not None]
    granted = re.findall(r"[^\s,]+", next(filter(None, said), "") if said else scope)  # an empty one grants nothing
    if missing := [needed for needed in provider.scopes if needed not in granted]:
        raise Refused(f"{provider.title} did not grant {', '.join(missing)}. {again} and tick every box.")
    with token_store.locked(provider.name):
        token_store.save(provider.name, _to_keep(token) | {"origins": _origins(provider)})


def access_token(provider: Provider, *, rejected: str = "") -> str:
    """Return a valid token, renewing it if needed. `rejected` is one that the service has just answered with 401."""
    if not token_store.is_signed_in(provider.name):
        raise _not_signed_in(provider)
    with token_store.locked(provider.name):  # a refresh token may work only once
        kept = token_store.read(provider.name)
        if not kept.get("access_token"):
            raise _not_signed_in(provider)
        if "origins" not in kept:  # an earlier version stored it, for the addresses that are set now
            kept["origins"] = _origins(provider)
            token_store.save(provider.name, kept)
        _require_same_service(provider, kept["origins"])
        if kept["access_token"] == rejected or kept.get("expires_at", 0) < time.time() + EARLY_SECONDS:
            if not kept.get("refresh_token"):
                raise _lapsed(provider, {})
            kept |= _to_keep(_grant(provider, "refresh_token", refresh_token=kept["refresh_token"]))
            token_store.save(provider.name, kept)
        return str(kept["access_token"])


def _origins(provider: Provider) -> list[str]:
    return sorted({origin_of(url) for url in (*provider.token_urls, *provider.api_urls)})


def _require_same_service(provider: Provider, origins: Collection[str]) -> None:
    if others := [origin for origin in _origins(provider) if origin not in origins]:
        problem = f"The sign-in to {provider.title} was not made for {others[0]}, so Loom did not send it there."
        advice = f"Set that address back, or run `loom connect {provider.name}`."
        raise NothingDone(f"{problem} {advice}", MISCONFIGURED_SECONDS)


def _grant(provider: Provider, grant_type: str, **proof: str) -> dict[str, Any]:
    from authlib.oauth2.rfc6749.parameters import prepare_token_request

    form = prepare_token_request(
        grant_type, client_id=provider.client_id, client_secret=provider.client_secret, **proof
    )
    with closing(Service(provider.title, f"{provider.prefix}_TOKEN_URL", FORM)) as service, before_acting():
        for url in provider.token_urls:
            response = service.request("POST", url, content=form)
            if response.status_code not in (400, 401):
                break
        service.require_up(response)
        answer = service.json(response)
    answer = answer if isinstance(answer, dict) else {}
    if response.is_success and answer.get("access_token"):
        return answer
    check = f"Check {provider.prefix}_CLIENT_ID and {provider.prefix}_CLIENT_SECRET"
    if grant_type == "refresh_token" and answer.get("error") != "invalid_client":
        raise _lapsed(provider, answer)
    problem = f"{provider.title} refuses the sign-in{_reason(answer)}."
    raise NothingDone(f"{problem} {check}, then run `loom connect {provider.name}`.", MISCONFIGURED_SECONDS)


def _to_keep(token: Mapping[str, Any]) -> dict[str, Any]:
    """Pick the tokens to store, and their end by this machine's clock. A refresh may bring no new refresh token."""
    from authlib.oauth2.rfc6749 import OAuth2Token

    life = "expires_in" if token.get("expires_in") else "expires_at"
    end = OAuth2Token({life: token.get(life)}).get("expires_at") or int(time.time()) + ASSUMED_LIFE_SECONDS
    return {key: token[key] for key in ("access_token", "refresh_token") if token.get(key)} | {"expires_at": end}


def _reason(answer: Mapping[str, Any]) -> str:
    """Quote the error's code if it is a standard one, and never its description, which may repeat the token."""
    code = str(answer.get("error", ""))
    return f" ({code})" if re.fullmatch(r"[a-z]{1,15}(_[a-z]{1,15}){1,3}", code) else ""


def _not_signed_in(provider: Provider) -> NothingDone:
    advice = f"Run `loom connect {provider.name}`."
    return NothingDone(f"Loom is not signed in to {provider.title}. {advice}", MISCONFIGURED_SECONDS)


def _lapsed(provider: Provider, answer: Mapping[str, Any]) -> NothingDone:
    advice = f"Run `loom connect {provider.name}`. {provider.lapse_advice}".strip()
    return NothingDone(f"The sign-in to {provider.title} has lapsed{_reason(answer)}. {advice}", MISCONFIGURED_SECONDS)


def _open_browser(page: str) -> None:
    # With no screen, a text browser would take the terminal that the address is to be pasted into.
    if sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        Thread(target=webbrowser.open, args=(page,), daemon=True).start()


def get_signed(service: Service, provider: Provider, url: str, query: Mapping[str, str | int]) -> httpx.Response:
    """GET with the access token. If the service turns it away, renew it once and try again."""
    token = ""
    for _ in range(2):
        token = access_token(provider, rejected=token)
        response = service.request("GET", url, params=query, headers={"Authorization": f"Bearer {token}"})
        if response.status_code != 401:
            return response
    raise service.misconfigured(f"{provider.title} refuses the sign-in (401). Run `loom connect {provider.name}`.")


class Redirect:
    """Catches the end of a sign-in: the browser comes back to loopback, or its address is pasted in."""

    def __init__(self, state: str) -> None:
        self._state = state
        self._query: dict[str, str] = {}

    def offer(self, address: str) -> bool:
        """Take an address if it belongs to this sign-in. Any page or program can knock on a loopback port."""
        query = dict(parse_qsl(address.strip("\"'<>").partition("#")[0].partition("?")[2], keep_blank_values=True))
        if is_ours := secrets.compare_digest(query.get("state", "").encode(), self._state.encode()):
            self._query = self._query or query
        return is_ours

    @contextmanager
    def listening(self, port: int) -> Iterator[int]:
        offer = self.offer

        class Handler(BaseHTTPRequestHandler):
            timeout = 10

            def do_GET(self) -> None:
                is_ours = offer(self.path)
                self.send_response(200 if is_ours else 400)
                self.send_header("Content-Type", "text/plain; charset=utf-8")
                self.end_headers()
                self.wfile.write(b"Close this tab and go back to Loom." if is_ours else b"This is another sign-in.")

            def log_message(self, format: str, *args: object) -> None:
                pass  # the address holds the code

        try:
            server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        except OSError as error:
            raise LoomError(f"Loom cannot listen on port {port} ({error.strerror}). Free it and try again.") from None
        with server:
            Thread(target=server.serve_forever, args=(POLL_SECONDS,), daemon=True).start()
            try:
                yield server.server_port
            finally:
                server.shutdown()

    def wait(self, seconds: float, tell: Callable[[str], object]) -> dict[str, str]:
        """Return the query that came back, or nothing once the time is up."""
        deadline, inputs, typed = time.monotonic() + seconds, _standard_input(), b""
        while not self._query and time.monotonic() < deadline:
            if not select.select(inputs, [], [], POLL_SECONDS)[0]:
                continue
            if not (more := os.read(inputs[0], 4096)):
                inputs, more = [], b"\n"
            *lines, typed = (typed + more).split(b"\n")
            for line in filter(bytes.strip, lines):
                if not self.offer(line.decode(errors="replace").strip()):
                    tell("That is not where this sign-in ended. Paste the whole address from the browser's bar.")
        return self._query


def _standard_input() -> list[int]:
    try:
        return [sys.stdin.fileno()]
    except (AttributeError, ValueError):  # closed, or no file
        return []
