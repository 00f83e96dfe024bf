"""RSS and Atom feeds. A private feed has its key in its address, so only the host is ever named."""

import io
import time
from collections.abc import Mapping
from contextlib import closing
from hashlib import sha256
from multiprocessing.pool import ThreadPool
from typing import Any
from urllib.parse import urljoin, urlsplit

import feedparser
import httpx
from bs4 import BeautifulSoup

from loom.core.errors import Unavailable
from loom.core.result import Json
from loom.core.wording import plural
from loom.features.loop import LoopSettings
from loom.features.loop.platforms.platform import Platform, Pulled, Signal
from loom.net.service import SECONDS, Rejected, Service, TooBig

MOST_BYTES, MOST_ITEMS, MOST_SUMMARY, AT_ONCE = 5_000_000, 100, 2000, 8
FIRST_SECONDS, FIRST_UNDATED, MOST_REMEMBERED = 3 * 86400, 3, 1000
CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class Feed(Service):
    def __init__(self, url: str, number: int) -> None:
        self.url, self.host = url, urlsplit(url).hostname or ""
        super().__init__(f"Feed {number} ({self.host})", "LOOM_RSS_FEEDS")

    def pull(self, known: Mapping[str, Any]) -> Pulled:
        """Fetch the new items. Dates are often missing or wrong, so after the first time, new means not seen."""
        response, data = self._fetch(known.get("unless", {}))
        if response.status_code == 304:
            return Pulled([], known)
        # As a stream, since feedparser takes bytes for the name of a file.
        parsed = feedparser.parse(io.BytesIO(data), response_headers=dict(response.headers), sanitize_html=False)
        if not parsed.get("version"):
            raise Rejected(f"{self.name} is not RSS or Atom. Give the address of the feed, not of the site.")
        entries = {_digest(_id_of(entry)): entry for entry in sorted(parsed.entries, key=_date_of, reverse=True)}
        if "seen" in known:
            seen = set(known["seen"])
            fresh = [entry for mark, entry in entries.items() if mark not in seen]
        else:
            recent = _stamp(time.gmtime(time.time() - FIRST_SECONDS))
            fresh = [entry for entry in entries.values() if _date_of(entry) >= recent]
            fresh += [entry for entry in entries.values() if not _date_of(entry)][:FIRST_UNDATED]
        title = _plain(parsed.feed.get("title_detail")) or self.host
        unless = {asks: response.headers[gives] for gives, asks in CONDITIONS.items() if gives in response.headers}
        signals = [self._signal(title, entry) for entry in fresh[:MOST_ITEMS]]
        # Some that have left the feed too, since one that arrives cut short would otherwise bring them back.
        left = [mark for mark in known.get("seen", ()) if mark not in entries][:MOST_REMEMBERED]
        return Pulled(signals, {"unless": unless, "seen": [*entries, *left]})

    def _fetch(self, unless: Mapping[str, str]) -> tuple[httpx.Response, bytes]:
        headers, data, deadline = {"User-Agent": "Loom", **unless}, bytearray(), time.monotonic() + SECONDS
        with self._reaching(), self._client.stream("GET", self.url, headers=headers, follow_redirects=True) as response:
            self.require_up(response)
            if response.status_code not in (200, 304):
                raise Rejected(f"{self.name} answers {response.status_code}. Check its address in LOOM_RSS_FEEDS.")
            for chunk in response.iter_bytes():
                data += chunk
                if len(data) > MOST_BYTES:
                    raise TooBig(f"{self.name} is larger than {MOST_BYTES // 1_000_000} MB, so Loom does not read it.")
                if time.monotonic() > deadline:
                    raise Unavailable(f"{self.name} takes over {SECONDS} seconds to arrive.")
        return response, bytes(data)

    def _signal(self, feed: str, entry: Json) -> Signal:
        summary = _plain(entry.get("summary_detail") or next(iter(entry.get("content", ())), None))
        link = entry.get("link", "")
        if link.startswith("/"):
            link = urljoin(str(httpx.URL(self.url).copy_with(userinfo=b"")), link)
        payload = {
            "feed": feed[:200],
            "id": _id_of(entry)[:500],
            "title": (_plain(entry.get("title_detail")) or summary[:80])[:300],
            "url": link[:2000] if link.startswith(("http://", "https://")) else "",
            "summary": summary[:MOST_SUMMARY],
            "date": _date_of(entry),
        }
        return Signal("rss", "rss_item", payload)


class Feeds(Platform):
    def __init__(self, settings: LoopSettings) -> None:
        self._urls = settings.rss_feeds

    def account(self) -> str:
        if problems := self._pull_all({}).problems:
            raise Unavailable(" ".join(problems))
        return plural(len(self._urls), "feed")

    def pull(self, cursor: Mapping[str, Any]) -> Pulled:
        pulled = self._pull_all(cursor)
        if pulled.problems and len(pulled.problems) == len(self._urls):
            raise Unavailable(" ".join(pulled.problems))
        return pulled

    def _pull_all(self, cursor: Mapping[str, Any]) -> Pulled:
        def pull_one(number: int, url: str) -> Pulled:
            known = cursor.get(_digest(url), {})
            with closing(Feed(url, number)) as feed:
                try:
                    return feed.pull(known)
                except (Rejected, Unavailable) as error:
                    return Pulled([], known, [str(error)])
                except Exception as error:  # whatever one feed holds, the others are read
                    return Pulled([], known, [f"{feed.name} cannot be read ({type(error).__name__})."])

        with ThreadPool(AT_ONCE) as pool:  # an executor's threads would keep the process alive for a feed that hangs
            results = pool.starmap(pull_one, enumerate(self._urls, 1), chunksize=1)
        signals = [signal for pulled in results for signal in pulled.signals]
        cursors = {_digest(url): pulled.cursor for url, pulled in zip(self._urls, results, strict=True)}
        return Pulled(signals, cursors, [problem for pulled in results for problem in pulled.problems])


def _id_of(entry: Json) -> str:
    return str(entry.get("id") or entry.get("link") or _digest(entry.get("title", "") + entry.get("summary", "")))


def _date_of(entry: Json) -> str:
    dates = (entry[key] for key in ("published_parsed", "updated_parsed") if key in entry)
    return next((_stamp(date) for date in dates if date), "")


def _stamp(date: time.struct_time) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", date)


def _plain(detail: Json | None) -> str:
    text = detail["value"] if detail else ""
    if detail and "html" in detail["type"]:
        text = BeautifulSoup(f"<div>{text}", "html.parser").get_text(" ")
    return " ".join(text.split())


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:12]


PLATFORM = Feeds
