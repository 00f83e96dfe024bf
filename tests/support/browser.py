"""Loom's page in a browser's tab, as a test drives it."""

from playwright.sync_api import expect

expect.set_options(timeout=60_000)  # it only ends a hang


DESKTOP = {"width": 1280, "height": 800}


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

    def open(self):
        self.page.goto(f"{self.url}/#token={self.token}")
        expect(self.page.locator("#live")).to_have_text("Live")
        return self.page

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
