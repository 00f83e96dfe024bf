"""Make HTTP requests to one outside service. An address may hold a secret, so none reaches an error or a log."""

import logging
import math
import os
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import httpx

from loom.core.errors import LoomError, NothingDone, Unavailable

SECONDS = 30
MISCONFIGURED_SECONDS = 60
MOST_ANSWER_BYTES = 100_000_000


class Rejected(LoomError):
    """The service said no to this one request, and would again."""

    code = "rejected"


class TooBig(Rejected):
    code = "too_big"


class Missing(Rejected):
    """The service answered 404."""


class Service:
    """An HTTP client for one service. `variable` is the setting that holds its address, for advice in errors."""

    def __init__(self, name: str, variable: str, headers: Mapping[str, str] | None = None) -> None:
        logging.getLogger("httpx").setLevel(logging.WARNING)  # at INFO it logs each address
        self.name, self._variable, self._headers = name, variable, dict(headers or {})
        self._client = httpx.Client(timeout=SECONDS, verify=_trusted(os.environ.get("SSL_CERT_FILE")))

    def close(self) -> None:
        self._client.close()

    def wait_at_most(self, seconds: float) -> None:
        self._client.timeout = httpx.Timeout(seconds)

    def request(self, method: str, url: str, **options: Any) -> httpx.Response:
        """Return the answer whatever its status, since services differ there. Raise `Unavailable` if there is none."""
        headers = self._headers | options.pop("headers", {})
        with self._reaching(), self._client.stream(method, url, headers=headers, **options) as response:
            try:
                body = _body(response, MOST_ANSWER_BYTES)
            except TooBig as error:  # the service may have acted, so this is no rejection
                raise Unavailable(f"{self.name}'s answer was not read. {error} Check {self._variable}.") from None
        response.headers.pop("Content-Encoding", None)  # the body is unpacked already
        whole = httpx.Response(response.status_code, headers=response.headers, content=body, request=response.request)
        whole.next_request = response.next_request
        return whole

    def download(self, url: str, most_bytes: int, **options: Any) -> bytes:
        """Fetch a file. The service's headers go along only if passed, because files often come from another host."""
        with self._reaching(), self._client.stream("GET", url, **options) as response:
            self.require_up(response)
            if response.status_code != 200:
                raise Rejected(f"{self.name} no longer has the file ({response.status_code}).")
            return _body(response, most_bytes)

    def require_up(self, response: httpx.Response, retry_seconds: object = None) -> None:
        """Raise `Unavailable` for a 429 or a 5xx. `retry_seconds` is what the body asked for, if anything."""
        if response.status_code == 429:
            asked = _seconds(retry_seconds) or _seconds(response.headers.get("Retry-After"))
            raise NothingDone(f"{self.name} asks Loom to slow down (429).", asked)
        if response.status_code >= 500:
            raise Unavailable(f"{self.name} is down ({response.status_code}).")

    def json(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            self.require_up(response)
            problem = f"{self.name} answers with something that is not JSON ({response.status_code})."
            raise Unavailable(f"{problem} Check {self._variable}.", MISCONFIGURED_SECONDS) from None

    def not_understood(self, response: httpx.Response) -> Unavailable:
        """Make the error for a success that does not look like the service's own. The request may have had effect."""
        problem = f"{self.name}'s answer has an unknown form ({response.status_code})."
        return Unavailable(f"{problem} Check {self._variable}.", MISCONFIGURED_SECONDS)

    def misconfigured(self, message: str) -> Unavailable:
        """Make the error for what the owner must mend, such as a token. Work waits, and tries only now and then."""
        return NothingDone(message, MISCONFIGURED_SECONDS)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            advice = f"Check the network, {self._variable} and the key."
            kind = NothingDone if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) else Unavailable
            raise kind(f"{self.name} cannot be reached ({type(error).__name__}). {advice}") from None


@contextmanager
def before_acting() -> Iterator[None]:
    """Mark the calls that only prepare an action: if they fail, it has surely not happened."""
    try:
        yield
    except Unavailable as error:
        raise NothingDone(str(error), error.retry_seconds) from None


def _body(response: httpx.Response, most_bytes: int) -> bytes:
    data = bytearray()
    for chunk in response.iter_bytes():
        data += chunk
        if len(data) > most_bytes:
            raise TooBig(f"It is larger than {most_bytes // 1_000_000} MB.")
    return bytes(data)


@cache
def _trusted(chosen_file: str | None) -> ssl.SSLContext:
    """Load the certificates once, since that costs more than most requests do."""
    return httpx.create_ssl_context()


def _seconds(value: object) -> float:
    try:
        seconds = float(str(value))
    except ValueError:
        return 0
    return seconds if math.isfinite(seconds) and seconds > 0 else 0
