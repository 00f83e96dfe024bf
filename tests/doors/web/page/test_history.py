"""Timeline, Activity and Changes in the page."""

import json

from playwright.sync_api import expect

from loom.features.loop import signal_files
from loom.features.loop.tick import analyze


def test_the_timeline_tells_what_became_of_each_signal_and_leads_to_its_card(box, site):
    page = site.open()
    site.press("t")
    invitation = {"id": "e1", "title": "Planning", "organizer": "team@example.org", "response_status": "needsAction"}
    sale = {"from": "noreply@example.org", "subject": "Sale"}
    for source, type, payload in (("gcal", "calendar_event", invitation), ("gmail", "email", sale)):
        signal_files.inject(box.vault(), json.dumps({"source": source, "type": type, "payload": payload}).encode())
    analyze(box.vault())
    expect(page.locator(".entry", has_text="Sale")).to_contain_text("Skipped")
    site.link("Planning").click()
    page.get_by_label("Your answer").select_option("Decline")
    site.act("Run")
    expect(site.panel.locator(".payload")).to_contain_text('"response": "declined"')
    site.act("Approve")
    expect(site.panel.locator(".notice")).to_contain_text(["is not connected"])
