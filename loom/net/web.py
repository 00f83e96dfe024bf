"""Fetch one address from the public web, within limits on size and time."""

import ipaddress
import socket
import time
from collections.abc import Callable
from typing import NamedTuple

import httpx

from loom.core.errors import LoomError, Refused, UsageError

MAX_BYTES = 30_000_000
SECONDS = 60
SILENCE_SECONDS = 20
MOST_REDIRECTS = 5
NAT64 = ipaddress.ip_network("64:ff9b::/96")


class Fetched(NamedTuple):
    url: str  # after redirects
    media_type: str
    charset: str | None
    data: bytes


def is_public(address: str) -> bool:
    parsed = ipaddress.ip_address(address)
    if isinstance(parsed, ipaddress.IPv6Address):  # it may only wrap an IPv4 address
        wrapped = ipaddress.IPv4Address(parsed.packed[-4:]) if parsed in NAT64 else None
        parsed = parsed.ipv4_mapped or parsed.sixtofour or wrapped or parsed
    return parsed.is_global and not parsed.is_multicast and not parsed.is_reserved


def web_address(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo:
        raise UsageError(f"{text.rpartition('@')[2][:100]!r} is not a web address. Give https://…, with no password.")
    return url.copy_with(fragment=None)


def fetch(
    address: str,
    *,
    allow_private: bool,
    max_bytes: int = MAX_BYTES,
    seconds: float = SECONDS,
    check: Callable[[str], None] | None = None,  # it may refuse an address that a redirect leads to
) -> Fetched:
    url, deadline = web_address(address), time.monotonic() + seconds
    headers = {"User-Agent": "Loom", "Accept-Encoding": "gzip"}
    try:
        for _ in range(MOST_REDIRECTS + 1):
            # The checked address is the one connected to, so a second lookup cannot give another. Nor can a proxy.
            pinned = url.copy_with(host=_checked_address(url, allow_private))
            request = httpx.Request(
                "GET",
                pinned,
                headers={**headers, "Host": url.netloc.decode()},
                extensions={
                    "sni_hostname": url.raw_host.decode(),
                    "timeout": httpx.Timeout(min(SILENCE_SECONDS, seconds)).as_dict(),
                },
            )
            with httpx.HTTPTransport() as transport:
                response = transport.handle_request(request)
                if not response.has_redirect_location:
                    return _read(url, response, max_bytes, deadline)
            url = web_address(str(url.join(response.headers["Location"])))
            if check:
                check(str(url))
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
        raise LoomError(f"{url.host} cannot be reached ({type(error).__name__}). Check the address.") from None
    raise LoomError(f"{address} redirects more than {MOST_REDIRECTS} times. Give the address that it ends at.")


def _checked_address(url: httpx.URL, allow_private: bool) -> str:
    found = socket.getaddrinfo(url.raw_host.decode(), url.port, type=socket.SOCK_STREAM)
    addresses = [str(each[4][0]) for each in sorted(found, key=lambda each: each[0] != socket.AF_INET)]
    if not allow_private and not all(map(is_public, addresses)):
        raise Refused(f"{url.host} is on this machine or a local network. LOOM_FETCH_PRIVATE_ADDRESSES=1 allows that.")
    return addresses[0]


def _read(url: httpx.URL, response: httpx.Response, max_bytes: int, deadline: float) -> Fetched:
    if response.status_code != 200:
        raise LoomError(f"{url} answers with {response.status_code}. Save the page yourself, and ingest the file.")
    too_large = Refused(f"{url} is larger than {max_bytes / 1e6:g} MB. Download it yourself, and ingest the file.")
    length = response.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > max_bytes:
        raise too_large
    data = bytearray()
    for chunk in response.iter_bytes():
        data += chunk
        if len(data) > max_bytes:
            raise too_large
        if time.monotonic() > deadline:
            raise LoomError(f"{url} is too slow. Download it yourself, and ingest the file.")
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    return Fetched(str(url), media_type, response.charset_encoding, bytes(data))
