"""The way in, addresses, keys and small screens."""

from playwright.sync_api import expect

from loom.features.loop import notices
from loom.features.loop.cards import Cards
from loom.work import web_server
from tests.doors.web.conftest import TOKEN
from tests.support.browser import file_card


def test_keys_move_about_and_never_act(box, site):
    for title in ("One", "Two"):
        Cards(box.vault()).run(file_card(box, title).id, text="Ready to go.")
    page = site.open()
    first, second = (site.rows.nth(at).locator("strong").inner_text() for at in (0, 1))
    for key, view in (("t", "Timeline"), ("A", "Activity"), ("c", "Changes"), ("/", "Ask")):
        site.press(key)
        site.expect_view(view)
    page.keyboard.type("qta/")
    expect(page.get_by_label("Message")).to_have_value("qta/")
    site.press("Escape", "q", "Control+a", "ArrowDown")
    site.expect_view("Queue")
    expect(site.panel.locator("h2")).to_have_text(second)
    expect(site.button("Approve")).to_be_enabled()
    site.press("Enter")
    expect(site.panel.locator(".body")).to_be_focused()
    site.press("Enter", "Enter", "Control+Enter", "Space", "Escape")
    expect(site.rows.nth(1)).to_be_focused()
    site.press("ArrowUp")
    expect(site.panel.locator("h2")).to_have_text(first)

    page.get_by_label("Your words").press_sequentially("at q/\n")
    site.press("ArrowDown")
    file_card(box, "Three")
    notices.notify(box.vault(), "A new card")
    expect(site.rows).to_have_count(3)
    expect(page.get_by_label("Your words")).to_have_value("at q/\n")
    expect(page.get_by_label("Your words")).to_be_focused()
    site.press("Escape", "Escape", "ArrowRight")
    expect(page.get_by_text("Nothing is done yet")).to_be_visible()
    assert site.posts == []


def test_the_token_leaves_the_address_and_a_wrong_one_is_explained(site):
    page = site.page
    page.goto(site.url)
    site.expect_view("Open your vault")
    for wrong in ("wrong", "“wrong”"):
        page.get_by_label("Token").fill(wrong)
        site.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("does not accept")
    page.goto(f"{site.url}/#token={site.token}")
    site.expect_view("Ask")
    visited = page.evaluate("navigation.entries().map((entry) => entry.url)")
    assert visited[-1] == f"{site.url}/#/ask" and "token" not in str(visited)
    site.press("Escape", "t")
    page.reload()
    site.expect_view("Timeline")
    expect(page.get_by_text("Nothing to show yet")).to_be_visible()


def test_the_page_says_when_the_server_is_gone_and_catches_up(box, site):
    page = site.open()
    page.route("**/api/**", lambda route: route.abort())
    site.press("a")
    expect(page.locator("#offline")).to_be_visible()
    expect(page.locator("#live")).to_have_text("Reconnecting")
    Cards(box.vault()).done(file_card(box, "Closed meanwhile").id)
    page.unroute("**/api/**")
    expect(page.locator("#offline")).to_be_hidden()
    expect(page.locator("#events")).to_contain_text("Closed meanwhile")


def test_a_phone_shows_the_list_or_the_panel_and_nothing_sticks_out(box, site):
    Cards(box.vault()).run(file_card(box, "W" * 100, "x" * 500).id, text="y" * 500)
    site.page.set_viewport_size({"width": 360, "height": 700})
    page = site.open()
    expect(site.panel).to_be_hidden()
    site.rows.click()
    expect(site.button("Approve")).to_be_in_viewport(ratio=1)
    expect(site.rows).to_be_hidden()
    assert page.locator("html, #queue-view .body").evaluate_all("all => all.every((each) => each.scrollWidth <= 360)")
    site.act("Back")
    expect(site.rows).to_be_focused()


def test_the_file_that_the_browser_is_given_leads_to_the_page(box, site):
    site.page.goto(web_server.redirect_to(box.vault(), f"{site.url}/#token={TOKEN}").as_uri())
    expect(site.page).to_have_url(f"{site.url}/#/ask")


def test_a_pasted_address_signs_in_a_new_tab_needs_no_token_and_signing_out_ends_both(box, site):
    card = file_card(box, "One")
    page = site.page
    page.goto(f"{site.url}/#/queue/{card.id}")
    page.get_by_label("Token").fill(f"The page, with its token: {site.url}/#token={site.token} ")
    site.press("Enter")
    page.get_by_label("Your words").fill("Private words")
    with page.context.new_page() as other:
        other.goto(f"{site.url}/#/changes")
        other.on("dialog", lambda dialog: dialog.accept())
        other.get_by_role("button", name="Sign out").click()
        expect(other.get_by_label("Token")).to_be_visible()
    site.expect_view("Open your vault")
    assert page.evaluate("sessionStorage.length") == 0


def test_back_stays_in_the_page_and_a_field_that_vanishes_turns_no_letter_into_a_key(box, site):
    card = file_card(box, "One")
    page = site.open("ask")
    site.link("Timeline").click()
    page.locator("[data-view=queue]").click()
    site.rows.click()
    expect(page).to_have_url(f"{site.url}/#/queue/{card.id}")
    page.get_by_label("Your words").press_sequentially("wh")
    page.get_by_label("Your words").evaluate("(field) => field.remove()")
    page.keyboard.type("at a cat")
    site.expect_view("Queue")
    for view in ("Queue", "Timeline", "Ask"):
        page.go_back()
        site.expect_view(view)
