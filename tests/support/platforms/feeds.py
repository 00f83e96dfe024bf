"""A site that serves feeds, and honours conditional requests."""

import time
from email.utils import formatdate
from hashlib import sha256

from tests.support.chat.fake import Fake, Reply


def item(name, days_ago=0, more=""):
    date = "" if days_ago is None else f"<pubDate>{formatdate(time.time() - days_ago * 86400)}</pubDate>"
    return f"<item><title>{name}</title><link>https://example.org/{len(name)}{ord(name[0])}</link>{date}{more}</item>"


def rss(*items, encoding="utf-8"):
    head = f'<?xml version="1.0" encoding="{encoding}"?><rss version="2.0"><channel><title>Garden news</title>'
    return f"{head}{''.join(items)}</channel></rss>".encode(encoding)


class FakeFeeds(Fake):
    def __init__(self):
        super().__init__()
        self.pages, self.env = {}, {"LOOM_RSS_FEEDS": f"{self.url}/feed"}
        self.validator = "ETag", "If-None-Match"

    def handle(self, request):
        page = self.pages.get(request.path, Reply(404, b""))
        if isinstance(page, Reply):
            return page
        (gives, asks), version = self.validator, sha256(page).hexdigest()
        headers = {gives: version, "Content-Type": "application/xml"}
        return Reply(304, b"") if request.headers[asks] == version else Reply(200, page, headers)
