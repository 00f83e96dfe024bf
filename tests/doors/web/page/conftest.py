"""The page in headless Chromium, against the real server and a real vault."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.doors.web.conftest import TOKEN
from tests.support.browser import DESKTOP, PATIENCE_MS, Site
from tests.support.platforms.serving import serving
from tests.support.platforms.slack import FakeSlack

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = ["--disable-gpu", "--disable-software-rasterizer"]  # a simulated GPU costs more than all the rest


@pytest.fixture(scope="module")
def tab(server):
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        context = browser.new_context(viewport=DESKTOP, reduced_motion="reduce")
        context.set_default_timeout(PATIENCE_MS)
        yield Site(context.new_page(), server.url, TOKEN)


@pytest.fixture
def site(tab, api):
    """Every test also proves that nothing leaves the origin, and that no address holds the token."""
    yield tab
    urls, faults = [each.url for each in tab.requests], [*tab.faults]
    tab.reset()
    assert [url for url in urls if not url.startswith((f"{tab.url}/", f"blob:{tab.url}/", "file:"))] == []
    assert [url for url in urls if TOKEN in url.partition("#")[0]] == []
    assert faults == []


@pytest.fixture
def slack(box, monkeypatch):
    with serving(FakeSlack(), monkeypatch) as fake:
        yield fake
