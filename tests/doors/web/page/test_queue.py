"""The queue in the page."""

import json
from dataclasses import replace

from playwright.sync_api import expect

from loom.changes.record import Change
from loom.features.loop import notices, signal_files
from loom.features.loop.cards import Cards
from loom.features.loop.tick import analyze
from loom.vault.edit import Edit
from loom.work.proposals import Proposals
from tests.support.browser import MARKUP, file_card


def test_a_card_is_tried_prepared_and_then_sent_once(box, slack, site):
    box.write("Team lead.md", "---\nstyle: Prefers short answers.\n---\n")  # nothing but properties
    card = file_card(box, "Reply to the team lead", refs=["[[Team lead]]"])
    page = site.open()
    for shown in ("85% confidence", "Is the report ready?", "Prefers short answers."):
        expect(site.panel).to_contain_text(shown)
    expect(site.button("Approve")).to_be_disabled()

    site.act("Run")
    expect(site.panel.get_by_role("alert")).to_contain_text("needs your words")
    page.get_by_label("Your words").fill("Nearly.")
    site.act("Dry run")
    expect(site.panel.locator(".trial")).to_contain_text("Nearly.")
    expect(site.button("Approve")).to_be_disabled()
    assert Cards(box.vault()).find(card.id).payload is None

    site.act("Run")
    expect(site.panel.locator(".sealed")).to_contain_text("Nearly.")
    page.get_by_label("Your words").fill("Yes, it is.")
    expect(site.button("Approve")).to_be_disabled()  # it would send the earlier words
    site.act("Run")
    expect(site.panel.locator(".payload")).to_contain_text('"text": "Yes, it is."')
    seal = Cards(box.vault()).find(card.id).seal
    assert slack.posted == []

    site.button("Approve").dblclick()
    expect(site.panel.locator("header")).to_contain_text("Sent")
    expect(site.panel).to_contain_text("Posted to Reply to the team lead (direct message C0GENERAL)")
    expect(page.get_by_label("Your words")).to_be_hidden()
    expect(site.rows).to_have_count(0)
    assert [each.post_data_json for each in site.posts if "/approve/" in each.url] == [{"seal": seal}]
    assert [each["text"] for each in slack.posted] == ["Yes, it is."]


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


def test_markup_stays_text_and_only_web_addresses_are_links(box, site):
    card = file_card(box, MARKUP, f"{MARKUP} https://example.org/a?b=1. \u202egpj.exe data:text/html,x")
    Cards(box.vault()).run(card.id, text=MARKUP)
    Proposals(box.vault()).file(Change("owner", "Add markup", [Edit("New.md", None, MARKUP.encode())]))
    notices.notify(box.vault(), MARKUP, MARKUP)
    page = site.open()
    site.rows.filter(has_text="Slack reply").click()
    for part in (".sealed > .prose", ".fields"):
        expect(site.panel.locator(part)).to_contain_text(MARKUP)
    expect(site.panel.locator(".fields")).to_contain_text("U+202Egpj.exe")
    assert {link.get_attribute("href") for link in page.locator("a[target]").all()} == {"https://example.org/a?b=1"}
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
    expect(site.panel.locator("footer button:visible")).to_have_text(["Dismiss", "Approve"])
    site.act("Approve")
    expect(site.rows).to_have_count(0)
    assert box.read("Boiler.md") == "Due in June.\n"
    page.locator("[data-status=done]").click()
    expect(site.panel.get_by_role("heading", name="What changed")).to_be_visible()
    site.link("See the change, or undo it").click()
    expect(site.panel.locator("ins")).to_have_text("+Due in June.")
    site.act("Undo")
    expect(site.panel.locator("header")).to_contain_text("Undone")
    assert box.read("Boiler.md") == "Due in May.\n"


def test_a_review_has_the_verdict_that_was_chosen(box, site):
    pull = {"repo": "a/b", "number": 3, "title": "Mend it", "state": "open", "user_is_reviewer": True}
    signal_files.inject(box.vault(), json.dumps({"source": "github", "type": "github_pr", "payload": pull}).encode())
    analyze(box.vault())
    page = site.open()
    page.get_by_label("Your verdict").select_option("APPROVE")
    site.act("Run")
    expect(site.panel.locator(".sealed")).to_contain_text("Verdict: APPROVE")
    page.get_by_label("Your verdict").select_option("REQUEST_CHANGES")
    page.reload()
    expect(page.get_by_label("Your verdict")).to_have_value("REQUEST_CHANGES")
    expect(site.button("Run")).to_be_enabled()
    expect(site.button("Approve")).to_be_disabled()  # it would send the earlier verdict


def test_a_failed_card_can_be_run_again_with_a_warning(box, site):
    Cards(box.vault()).store.save(replace(file_card(box, "Ann"), result="Slack did not answer."), "failed")
    page = site.open()
    page.locator("[data-status=failed]").click()
    expect(site.panel.locator(".notice")).to_have_text("Slack did not answer.")
    page.get_by_label("Your words").fill("Once more.")
    site.act("Run")
    expect(site.panel.locator("header")).to_contain_text("Ready to approve")
    expect(site.panel).to_contain_text("An earlier try may have gone out")
