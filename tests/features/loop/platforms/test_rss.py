import gzip
import json

import pytest

from loom.core.errors import SettingError, Unavailable
from loom.core.settings import load_settings
from loom.features.loop.platforms import open_platform
from tests.support.chat.fake import Reply
from tests.support.platforms.feeds import FakeFeeds, item, rss
from tests.support.platforms.serving import serving

ATOM = b"""<feed xmlns="http://www.w3.org/2005/Atom"><title>Log</title><entry><id>urn:1</id><link href="/one"/>
<title>a &lt; b</title><content type="html">&lt;p&gt;One&lt;/p&gt;&lt;script&gt;x()&lt;/script&gt;</content>
</entry></feed>"""


@pytest.fixture
def site(monkeypatch):
    with serving(FakeFeeds(), monkeypatch) as fake:
        yield fake


def feeds():
    return open_platform("rss", load_settings())


def titles(pulled):
    return [signal.payload["title"] for signal in pulled.signals]


@pytest.mark.parametrize("validator", [("ETag", "If-None-Match"), ("Last-Modified", "If-Modified-Since")])
def test_first_the_last_days_and_then_whatever_is_new(site, validator):
    site.validator, items = validator, [item("Old", 30), item("Beans", 1)]
    site.pages["/feed"] = rss(*items)
    first = feeds().pull({})
    assert titles(first) == ["Beans"]
    assert feeds().pull(json.loads(json.dumps(first.cursor))) == ([], first.cursor, [])
    assert site.requests[-1].headers[validator[1]]
    site.pages["/feed"] = rss(*items, item("Backdated", 90), item("Undated", None))
    assert titles(feeds().pull(first.cursor)) == ["Backdated", "Undated"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1252"])
def test_a_feed_is_read_in_its_encoding_and_despite_a_bare_ampersand(site, encoding):
    site.pages["/feed"] = rss(item("Café & crème"), encoding=encoding)
    assert titles(feeds().pull({})) == ["Café & crème"]


def test_a_feed_that_was_cut_short_brings_no_item_back(site):
    whole, cursor, found = rss(item("Beans"), item("Old", 30)), {}, []
    for site.pages["/feed"] in (whole, whole[: whole.index(b"<item>")], whole):
        pulled = feeds().pull(cursor)
        cursor, found = pulled.cursor, found + titles(pulled)
    assert found == ["Beans"]


def test_a_moved_atom_feed_gives_plain_text(site):
    site.pages = {"/feed": Reply(301, b"", {"Location": "/atom"}), "/atom": ATOM}
    payload = {"feed": "Log", "id": "urn:1", "title": "a < b", "url": f"{site.url}/one", "summary": "One", "date": ""}
    assert feeds().pull({}).signals == [("rss", "rss_item", payload)]


@pytest.mark.parametrize(
    ("page", "problem"),
    [
        (Reply(404, b""), "answers 404"),
        (Reply(503, b""), "is down"),
        (b"<html><p>A site</html>", "not RSS or Atom"),
        (b"", "not RSS or Atom"),
        (Reply(200, gzip.compress(b" " * 6_000_000), {"Content-Encoding": "gzip"}), "larger than 5 MB"),
    ],
)
def test_a_bad_feed_is_named_without_its_key_and_the_others_are_read(site, monkeypatch, page, problem):
    site.pages = {"/feed": rss(item("Beans")), "/hush": page}
    monkeypatch.setenv("LOOM_RSS_FEEDS", f"{site.url}/feed?tags=a,b,{site.url}/hush")
    pulled = feeds().pull({})
    assert titles(pulled) == ["Beans"]
    with pytest.raises(Unavailable, match=f"Feed 2 .*{problem}") as raised:
        feeds().account()
    assert "hush" not in f"{raised.value}{pulled}"


def test_a_feed_that_names_a_file_does_not_get_it_read(site, tmp_path):
    (tmp_path / "mine.xml").write_bytes(rss(item("Mine")))
    site.pages["/feed"] = bytes(tmp_path / "mine.xml")
    with pytest.raises(Unavailable, match="not RSS or Atom"):
        feeds().pull({})


def test_only_web_addresses_are_feeds(monkeypatch):
    monkeypatch.setenv("LOOM_RSS_FEEDS", "example.org/feed")
    with pytest.raises(SettingError, match="start with http"):
        load_settings()
