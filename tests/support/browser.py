"""Loom's page in a browser's tab, as a test drives it."""

import os

from playwright.sync_api import expect

from loom.features.loop.cards import Cards

PATIENCE_MS = int(os.environ.get("PAGE_TEST_SECONDS", "60")) * 1000  # it only ends a hang
expect.set_options(timeout=PATIENCE_MS)

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 320, "height": 640}
MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b>bold</b> [x](javascript:alert(1))'


class Site:
    def __init__(self, page, url, token):
        self.page, self.url, self.token, self.requests, self.faults = page, url, token, [], []
        self.panel = page.locator("section:not([hidden]) > .panel")
        self.rows = page.locator("section:not([hidden]) .row")
        page.context.on("request", lambda request: self.requests.append(request))
        page.on("pageerror", lambda error: self.faults.append(error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))

    def reset(self):
        """As good as a new tab, which costs a new process."""
        self.page.unroute_all(behavior="ignoreErrors")
        self.page.goto(f"{self.url}/icon.svg")
        self.page.evaluate("sessionStorage.clear()")
        self.page.set_viewport_size(DESKTOP)
        self.requests.clear()
        self.faults.clear()

    def open(self, address="queue"):
        self.page.goto(f"{self.url}/icon.svg")
        self.page.evaluate("(token) => sessionStorage.setItem('token', token)", self.token)
        self.page.goto(f"{self.url}/#/{address}")
        expect(self.page.locator("#live")).to_have_text("Live")
        return self.page

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def act(self, name):
        self.panel.get_by_role("button", name=name, exact=True).click()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def expect_view(self, name):
        expect(self.page.get_by_role("heading", level=1)).to_have_text(name)

    @property
    def posts(self):
        return [request for request in self.requests if request.method == "POST"]


def file_card(box, title, text="Is the report ready?", refs=(), cards=None):
    payload = {"channel": "C0GENERAL", "ts": "1.0", "is_dm": True, "user_name": title, "text": text, "url": text}
    signal = {"source": "slack", "type": "slack_message", "payload": payload}
    facts = {"why": text, "confidence": 0.85, "memory_refs": refs, "suggested_action": "Reply in Slack."}
    cards = cards or Cards(box.vault())
    return cards.file(type="slack_reply", title=title, signal=signal, thread=title, version=text, **facts)[0]
