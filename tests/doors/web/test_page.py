"""The page in headless Chromium, against the real server and a real vault."""

import json
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

from loom.changes.record import Change
from loom.features.loop import notices, signal_files
from loom.features.loop.cards import Cards
from loom.features.loop.tick import analyze
from loom.vault.edit import Edit
from loom.work import web_server
from loom.work.proposals import Proposals
from tests.doors.web.conftest import TOKEN
from tests.support.browser import DESKTOP, Site
from tests.support.model import answer, call
from tests.support.platforms.serving import serving
from tests.support.platforms.slack import FakeSlack

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b>bold</b> [x](javascript:alert(1))'
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
FLAGS = ["--disable-gpu", "--disable-software-rasterizer"]  # a simulated GPU costs more than all the rest


@pytest.fixture(scope="module")
def tab(server):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        context = browser.new_context(viewport=DESKTOP, reduced_motion="reduce")
        context.set_default_timeout(60_000)
        yield Site(context.new_page(), server.url, TOKEN)


@pytest.fixture
def site(tab, api):
    """Every test also proves that nothing leaves the origin, and that no address holds the token."""
    yield tab
    urls, faults = [each.url for each in tab.requests], [*tab.faults]
    tab.reset()
    assert [url for url in urls if not url.startswith((f"{tab.url}/", "file:"))] == []
    assert [url for url in urls if TOKEN in url.partition("#")[0]] == []
    assert faults == []


@pytest.fixture
def slack(box, monkeypatch):
    with serving(FakeSlack(), monkeypatch) as fake:
        yield fake


def file_card(box, title, text="Is the report ready?", refs=(), cards=None):
    payload = {"channel": "C0GENERAL", "ts": "1.0", "is_dm": True, "user_name": title, "text": text, "url": text}
    signal = {"source": "slack", "type": "slack_message", "payload": payload}
    facts = {"why": text, "confidence": 0.85, "memory_refs": refs, "suggested_action": "Reply in Slack."}
    cards = cards or Cards(box.vault())
    return cards.file(type="slack_reply", title=title, signal=signal, thread=title, version=text, **facts)[0]


def test_a_card_is_tried_prepared_and_then_sent_once(box, slack, site):
    box.write("Team lead.md", "Prefers short answers.\n")
    card = file_card(box, "Reply to the team lead", refs=["[[Team lead]]"])
    page = site.open()
    for shown in ("85% confidence", "Is the report ready?", "Prefers short answers."):
        expect(site.panel).to_contain_text(shown)
    expect(site.button("Approve")).to_have_count(0)

    site.act("Run")
    expect(site.panel.get_by_role("alert")).to_contain_text("needs your words")
    page.get_by_label("Your words").fill("Nearly.")
    site.act("Dry run")
    expect(site.panel.locator(".trial")).to_contain_text("Nearly.")
    expect(site.button("Approve")).to_have_count(0)
    assert Cards(box.vault()).find(card.id).payload is None

    site.act("Run")
    expect(site.panel.locator(".sealed")).to_contain_text("Nearly.")
    page.get_by_label("Your words").fill("Yes, it is.")
    expect(site.button("Approve")).to_have_count(0)  # it would send the earlier words
    site.act("Run")
    expect(site.panel.locator(".payload")).to_contain_text('"text": "Yes, it is."')
    seal = Cards(box.vault()).find(card.id).seal
    assert slack.posted == []

    site.button("Approve").dblclick()
    expect(site.panel.locator("header")).to_contain_text("Done")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert [each.post_data_json for each in site.posts if "/approve/" in each.url] == [{"seal": seal}]
    assert [each["text"] for each in slack.posted] == ["Yes, it is."]


def test_the_timeline_tells_what_became_of_each_signal_and_leads_to_its_card(box, site):
    page = site.open()
    site.press("t")
    invitation = {"id": "e1", "title": "Planning", "organizer": "team@example.org", "response_status": "needsAction"}
    sale = {"from": "noreply@example.org", "subject": "Sale"}
    for source, type, payload in (("gcal", "calendar_event", invitation), ("gmail", "email", sale)):
        signal_files.inject(box.vault(), json.dumps({"source": source, "type": type, "payload": payload}).encode())
    analyze(box.vault())
    expect(page.locator(".entry", has_text="Sale")).to_contain_text("Skipped")
    site.button("Planning").click()
    page.get_by_label("Your answer").select_option("Decline")
    site.act("Run")
    expect(site.panel.locator(".payload")).to_contain_text('"response": "declined"')
    site.act("Approve")
    expect(site.panel.locator(".notice")).to_contain_text(["is not connected"])


def test_approve_is_refused_when_the_screen_is_behind(box, slack, site):
    card = file_card(box, "Reply")
    Cards(box.vault()).run(card.id, text="What was read.")
    site.page.route("**/api/activity/stream", lambda route: None)  # the page hears of no change
    site.page.goto(f"{site.url}/#token={site.token}")
    expect(site.button("Approve")).to_be_enabled()
    Cards(box.vault()).run(card.id, text="What was never read.")
    site.act("Approve")
    expect(site.panel.get_by_role("alert")).to_contain_text("has changed since it was shown")
    expect(site.panel.locator(".sealed")).to_contain_text("What was never read.")
    assert slack.posted == []


def test_done_and_dismiss_each_close_one_card(box, site):
    for title in ("One", "Two", "Three"):
        file_card(box, title)
    page = site.open()
    site.button("Dismiss").dblclick(delay=100)
    expect(site.rows).to_have_count(2)
    site.act("Done")
    expect(site.rows).to_have_count(1)
    assert sorted(card.status for card in Cards(box.vault()).all()) == ["dismissed", "done", "pending"]
    page.get_by_role("button", name="Dismissed").click()
    expect(site.rows).to_contain_text([Cards(box.vault()).all("dismissed")[0].title])
    expect(site.panel.locator("header")).to_contain_text("Dismissed")


def test_keys_move_about_and_never_act(box, site):
    for title in ("One", "Two"):
        Cards(box.vault()).run(file_card(box, title).id, text="Ready to go.")
    page = site.open()
    first, second = (site.rows.nth(at).locator("strong").inner_text() for at in (0, 1))
    for key, view in (("t", "Timeline"), ("A", "Activity"), ("c", "Changes"), ("/", "Ask")):
        site.press(key)
        site.expect_view(view)
    page.keyboard.type("qta/")
    expect(page.get_by_label("Question")).to_have_value("qta/")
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


def test_markup_stays_text_and_only_web_addresses_are_links(box, site):
    box.write("Sender.md", MARKUP)
    card = file_card(box, MARKUP, f"{MARKUP} https://example.org/a?b=1. \u202egpj.exe data:text/html,x", ["[[Sender]]"])
    Cards(box.vault()).run(card.id, text=MARKUP)
    Proposals(box.vault()).file(Change("owner", "Add markup", [Edit("New.md", None, MARKUP.encode())]))
    notices.notify(box.vault(), MARKUP, MARKUP)
    page = site.open()
    site.rows.filter(has_text="Slack reply").click()
    for part in (".sealed > .prose", ".note .prose", ".fields"):
        expect(site.panel.locator(part)).to_contain_text(MARKUP)
    expect(site.panel.locator(".fields")).to_contain_text("U+202Egpj.exe")
    assert {link.get_attribute("href") for link in page.locator("a").all()} == {"https://example.org/a?b=1"}
    assert page.locator("main :is(img, script, b)").count() == 0
    site.rows.filter(has_text="Add markup").click()
    expect(site.panel.locator("ins")).to_have_text(f"+{MARKUP}")
    site.press("t")
    expect(page.locator(".entry")).to_contain_text([MARKUP])
    site.press("a")
    expect(page.locator(".event").first).to_be_visible()
    assert page.locator("main :is(img, script, b)").count() == 0
    expect(page).to_have_title("(2) Loom")


def test_a_proposal_shows_its_diff_and_its_change_can_be_undone(box, site):
    box.write("Boiler.md", "Due in May.\n")
    Proposals(box.vault()).file(
        Change("builder", "Mend a date", [Edit("Boiler.md", b"Due in May.\n", b"Due in June.\n")])
    )
    page = site.open()
    expect(site.panel.locator("del, ins")).to_have_text(["-Due in May.", "+Due in June."])
    expect(site.panel.locator("footer button")).to_have_text(["Approve", "Dismiss"])
    site.act("Approve")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert box.read("Boiler.md") == "Due in June.\n"
    site.press("c")
    expect(site.panel.locator("ins")).to_have_text("+Due in June.")
    site.act("Undo")
    expect(site.panel.locator("header")).to_contain_text("Undone")
    assert box.read("Boiler.md") == "Due in May.\n"


def test_asking_shows_progress_and_then_the_answer_with_its_quotes(box, model, site):
    box.write("Boiler.md", "The boiler is serviced in <b>May</b>.\n\nThe key is under the pot.\n")
    model.script(answer("In **<b>May</b>**.", "Boiler.md", "The boiler is serviced in <b>May</b>."))
    page = site.open()
    site.press("/")
    page.keyboard.type("When is the boiler serviced?\n")
    expect(page.locator(".exchange .busy").first).to_be_visible()
    expect(page.locator(".answer")).to_have_text("In <b>May</b>.")
    expect(page.locator(".answer strong")).to_have_text("<b>May</b>")
    expect(page.locator("blockquote")).to_have_text("The boiler is serviced in <b>May</b>.")
    page.locator(".quote summary").click()
    expect(page.locator(".quote details")).to_contain_text("under the pot")


def test_a_figure_opens_the_rows_that_it_rests_on(box, model, site):
    box.write("Costs.md", "- Tea <b>hot</b> $4\n- Cake $3\n")
    model.script(call("submit_answer", answer="You spent $7.", queries=["SELECT sum(number) FROM amounts"]))
    page = site.open()
    site.press("/")
    page.keyboard.type("What did I spend?\n")
    expect(page.locator("blockquote")).to_have_text("7, from 2 rows in 1 note")
    page.get_by_text("Show the rows").click()
    expect(page.locator(".quote details p.prose")).to_have_text(["Tea <b>hot</b> $4", "Cake $3"])


def test_the_token_leaves_the_address_and_a_wrong_one_is_explained(site):
    page = site.page
    page.goto(site.url)
    site.expect_view("Open your vault")
    for wrong in ("wrong", "“wrong”"):
        page.get_by_label("Token").fill(wrong)
        site.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("does not accept")
    site.open()
    visited = page.evaluate("navigation.entries().map((entry) => entry.url)")
    assert visited[-2:] == [f"{site.url}/"] * 2 and "#" not in str(visited)
    site.press("t")
    page.reload()
    site.expect_view("Timeline")
    expect(page.get_by_text("Nothing has come in")).to_be_visible()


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
    expect(site.page.get_by_text("Nothing needs you")).to_be_visible()
    expect(site.page).to_have_url(f"{site.url}/")


def test_a_review_has_the_verdict_that_was_chosen(box, site):
    pull = {"repo": "a/b", "number": 3, "title": "Mend it", "state": "open", "user_is_reviewer": True}
    signal_files.inject(box.vault(), json.dumps({"source": "github", "type": "github_pr", "payload": pull}).encode())
    analyze(box.vault())
    page = site.open()
    page.get_by_label("Your verdict").select_option("APPROVE")
    site.act("Run")
    expect(site.panel.locator(".sealed")).to_contain_text("Verdict: APPROVE")
    page.get_by_label("Your verdict").select_option("REQUEST_CHANGES")
    expect(site.button("Approve")).to_have_count(0)  # it would send the earlier verdict


def test_a_long_queue_comes_in_parts_and_a_failed_card_can_be_run_again(box, site):
    cards = Cards(box.vault())
    with cards.batch():
        *_, last = [file_card(box, f"Card {number}", cards=cards) for number in range(102)]
    cards.store.save(replace(last, result="Slack did not answer."), "failed")
    page = site.open()
    expect(site.rows).to_have_count(100)
    page.get_by_text("Show more").click()
    expect(site.rows).to_have_count(101)
    expect(page.get_by_text("Show more")).to_have_count(0)
    page.locator("[data-status=failed]").click()
    expect(site.panel.locator(".notice")).to_have_text("Slack did not answer.")
    page.get_by_label("Your words").fill("Once more.")
    site.act("Run")
    expect(site.panel.locator("header")).to_contain_text("Ready to approve")


def test_asking_says_when_the_notes_do_not_tell_and_keeps_a_question_that_failed(box, site):
    page = site.open()
    site.press("/")
    page.get_by_label("Question").fill("Who won the zither prize?")
    site.press("Enter")
    expect(page.locator(".exchange .notice")).to_have_text("Your notes do not have this.")
    assert len(box.notes_in("builder-inbox")) == 1
    failure = 'event: error\ndata: {"error": "The run failed.", "code": "run_failed"}\n\n'
    page.route("**/api/ai/chat", lambda route: route.fulfill(body=failure))
    page.get_by_label("Question").fill("And before that?")
    site.press("Enter")
    expect(page.locator(".exchange").get_by_role("alert")).to_have_text("The run failed.")
    expect(page.get_by_label("Question")).to_have_value("And before that?")
