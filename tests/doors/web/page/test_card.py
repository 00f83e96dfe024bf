"""The panel of one card: its buttons stay put, typed words last, and a send that goes wrong is announced."""

import threading

from playwright.sync_api import expect

from loom.changes.record import Change
from loom.features.loop.cards import Cards
from loom.vault.edit import Edit
from loom.work.proposals import Proposals
from tests.support.browser import DESKTOP, PHONE, file_card

BOXES = """(buttons) => buttons.map((each) => [each.textContent, JSON.stringify(each.getBoundingClientRect())])"""


def test_no_button_moves_in_any_state_or_from_one_card_to_the_next(box, site):
    card, other = file_card(box, "Ann"), file_card(box, "A long name " * 9, "Many lines.\n" * 60)
    edit = Proposals(box.vault()).file(Change("owner", "Add a note", [Edit("New.md", None, b"New.\n")]))
    page, places, held = site.open(f"queue/{card.id}"), {}, []

    def measure(once_shown):
        expect(site.panel).to_contain_text(once_shown)
        for width in (320, 390, 1280):
            page.set_viewport_size({**DESKTOP, "width": width})
            for name, place in site.panel.locator("footer button:visible").evaluate_all(BOXES):
                assert places.setdefault((width, name), place) == place, (once_shown, width, name)
            assert page.evaluate(
                "[...document.querySelectorAll('html, footer')].every((it) => it.scrollWidth <= it.clientWidth)"
            )

    measure("Run only prepares")
    dismiss = site.button("Dismiss").element_handle()
    page.route("**/api/run/*", lambda route: held.append(route), times=1)
    site.act("Run")
    measure("Preparing…")
    held[0].continue_()
    measure("needs your words")
    page.get_by_label("Your words").fill("Yes.")
    site.act("Dry run")
    measure("nothing is kept")
    site.act("Run")
    measure("Approve does exactly")
    page.get_by_label("Your words").fill("No.")
    measure("Press Run")
    for id, shown in ((other.id, "Many lines."), (edit.id, "What would change")):
        page.locator(f".row[data-id='{id}']").click()
        measure(shown)
    assert len(places) == 3 * 5 and dismiss.evaluate("(node) => node.isConnected")


def test_a_second_tap_closes_no_other_card_and_the_first_can_be_taken_back(box, site):
    for title in ("One", "Two"):
        file_card(box, title)
    page = site.open()
    expect(site.button("Dismiss")).to_be_enabled()
    title = site.panel.locator("h2").inner_text()
    page.get_by_label("Your words").fill("Half a thought")
    # A tap at the very moment when the next card is drawn.
    site.panel.evaluate("""(panel) => new MutationObserver((_, observer) => {
        if (panel.querySelector("#words").value || !panel.querySelector(".fields")) return;
        observer.disconnect();
        panel.querySelector(".dismiss").click();
        window.tapped = true;
    }).observe(panel, { childList: true, subtree: true })""")
    site.act("Dismiss")
    site.button("Undo").click()
    expect(site.panel.locator("h2")).to_have_text(title)
    expect(page.get_by_label("Your words")).to_have_value("Half a thought")

    site.act("Done")
    page.locator("[data-status=done]").click()
    expect(site.panel.locator("header")).to_contain_text("Marked done")
    site.act("Reopen")
    expect(site.button("Run")).to_be_enabled()
    assert [each.url.split("/")[-2] for each in site.posts] == ["dismiss", "reopen", "done", "reopen"]
    assert page.evaluate("window.tapped") and len(Cards(box.vault()).all("pending")) == 2


def test_words_outlast_a_reload_back_and_whatever_becomes_of_the_card(box, site):
    cards = Cards(box.vault())
    card = cards.run(file_card(box, "Ann").id, text="A draft.")
    page = site.open()
    words = page.get_by_label("Your words")
    site.act("Edit the prepared text")
    page.keyboard.type(" More.")
    page.locator("[data-view=timeline]").click()
    page.go_back()
    page.reload()
    expect(words).to_have_value("A draft. More.")
    expect(site.button("Run")).to_be_enabled()
    expect(site.button("Approve")).to_be_disabled()
    site.act("Run")
    expect(site.button("Approve")).to_be_enabled()
    page.reload()
    expect(site.button("Approve")).to_be_enabled()

    words.focus()
    site.press("End")
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.imeSetComposition", {"text": "に", "selectionStart": 1, "selectionEnd": 1})
    file_card(box, "Ann", "And the figures?")
    expect(site.panel).to_contain_text("A follow-up came in")
    cards.done(card.id)
    expect(site.panel).to_contain_text("stay here for you to copy")
    (box.vault().root / cards.find(card.id).path).unlink()
    file_card(box, "Bo")
    expect(site.panel).to_contain_text("This card is not here")
    keyboard.send("Input.insertText", {"text": "日本"})
    expect(words).to_have_value("A draft. More.日本")
    page.reload()
    expect(words).to_have_value("A draft. More.日本")
    expect(site.panel).not_to_contain_text("And the figures?")


def test_a_send_that_is_cut_off_or_fails_is_announced_in_any_view(box, slack, site):
    cards, may_answer = Cards(box.vault()), threading.Event()
    card = cards.run(file_card(box, "Ann").id, text="Yes.")
    page = site.open(f"queue/{card.id}")
    toast = page.locator("#toast")

    page.route("**/api/{approve,decision}/*", lambda route: route.abort())
    site.act("Approve")
    expect(toast).to_contain_text("No answer came")
    expect(site.panel).to_contain_text("Don't send it again")
    expect(site.button("Approve")).to_be_disabled()
    page.unroute_all()
    expect(toast).to_contain_text("Ann It was not sent.")

    slack.fault = lambda request: may_answer.wait(60) and "lost"
    site.act("Approve")
    expect(site.panel).to_contain_text("Carrying it out")
    page.reload()
    expect(toast).to_contain_text("not through yet")
    expect(site.button("Approve")).to_be_disabled()
    page.locator("[data-view=ask]").click()
    may_answer.set()
    expect(toast).to_contain_text("Ann It may have gone out")
    page.set_viewport_size(PHONE)
    page.route("**/api/unsent*", lambda route: route.fulfill(status=500, json={"error": "", "code": "failed"}), times=1)
    site.open(f"queue/{card.id}?status=failed")
    expect(toast).to_contain_text("Ann It may have gone out")
    site.act("Back")
    expect(site.rows).to_be_visible()
    toast.get_by_role("link", name="Ann").click()
    expect(site.panel).to_contain_text("Whether it went out is unknown")
    expect(site.button("Approve")).to_have_count(0)
    expect(toast).to_be_empty()
    assert len(slack.posted) == 1
