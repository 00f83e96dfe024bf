"""The queue's list in a browser."""

from playwright.sync_api import expect

from loom.features.loop import tick
from loom.features.loop.cards import Cards
from tests.support.browser import PHONE, file_card
from tests.support.cards import file_card as file_typed


def test_a_search_a_filter_and_a_page_reach_every_card_and_stay_in_the_address(box, site):
    cards = Cards(box.vault())
    oldest = file_typed(box, "rsvp", title="Quince harvest")
    cards.store.queue.update(oldest.item, {"created": "2020-01-01T00:00:00Z"})
    with cards.batch():
        for number in range(100):
            file_card(box, f"Card {number}", cards=cards)
    page = site.open()
    search, pager = page.get_by_label("Search the queue"), page.locator(".pager")
    expect(site.rows).to_have_count(50)
    site.rows.first.click()
    search.press_sequentially("quince")  # Q and C are shortcuts, and a card is open
    expect(site.rows).to_contain_text(["Quince harvest"])
    expect(site.rows).to_have_count(1)
    expect(search).to_be_focused()
    search.press_sequentially(" jam")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.reload()
    expect(search).to_have_value("quince jam")
    page.go_back()
    expect(search).to_have_value("")

    site.button("Filter").click()
    page.get_by_label("Kind").select_option(label="RSVP")
    expect(site.rows).to_have_count(1)
    page.get_by_label("Kind").select_option(label="Any kind")
    page.get_by_label("Order").select_option("oldest")
    expect(site.rows).to_have_count(50)
    expect(site.rows.first).to_contain_text("Quince harvest")
    page.get_by_label("Order").select_option("newest")
    for shown in ("51–100 of 101", "101–101 of 101"):
        site.link("Next").click()
        expect(pager).to_contain_text(shown)
    site.rows.first.click()
    page.reload()
    site.act("Dismiss")
    expect(pager).to_contain_text("51–100 of 100")
    assert all("limit=50" in each.url for each in site.requests if "/api/decisions" in each.url)


def test_a_row_says_when_its_message_is_in_the_readers_zone(box, site):
    for title, fields in {
        "Mail": {"date": "Tue, 2 Mar 2021 02:30:00 +0000"},
        "Fair": {"start": "2021-05-01"},
        "Call": {"start": "2021-03-14T02:30"},  # an hour that Los Angeles skipped
    }.items():
        file_typed(box, "rsvp" if "start" in fields else "draft_reply", title=title, thread=title, **fields)
    session = site.page.context.new_cdp_session(site.page)
    session.send("Emulation.setTimezoneOverride", {"timezoneId": "America/Los_Angeles"})
    site.open("queue?sort=when")
    expect(site.rows.locator("time")).to_have_text(["May 1, 2021", "Mar 14, 2021, 2:30 AM", "Mar 1, 2021, 6:30 PM"])
    session.detach()

    file_typed(box, title="Mail", thread="Mail", version="2", body="Any news?")
    expect(site.rows.filter(has_text="Follow-up")).to_contain_text(["Mail"])


def test_it_says_why_nothing_may_be_there(box, site, slack, monkeypatch):
    site.page.set_viewport_size(PHONE)
    page = site.open()
    view = page.locator("#queue-view .master")
    expect(view.locator(".blank strong")).to_have_text(["The Loop is off"])

    monkeypatch.setenv("LOOM_LOOP", "1")
    page.reload()
    expect(view.locator(".blank")).to_contain_text("worker is not runningNo new card can come. loom up")
    box.run("tick")
    page.reload()
    expect(view.locator(".blank strong")).to_have_text(["Nothing needs you"])

    box.write("Private/Ann.md", "A friend.\n")
    file_card(box, "Quince", refs=["[[Private/Ann]]"])
    page.reload()
    expect(view).to_contain_text("shown only in the terminal: loom queue proposals")
    expect(view).not_to_contain_text("Nothing needs you")
    assert "Quince" in box.run("queue", "proposals").stdout and "Quince" not in page.content()

    monkeypatch.setenv("LOOM_SLACK_TOKEN", "xoxp-revoked")
    tick.tick(box.vault())
    file_card(box, "Lunch")
    expect(site.rows).to_have_count(1)
    expect(view.locator("[data-tone=warn].notice")).to_contain_text("Loom has trouble reading Slack")
    assert page.evaluate("document.querySelector('#queue-view .master').scrollWidth") <= PHONE["width"]
