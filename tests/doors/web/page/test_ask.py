"""The conversation in the page."""

from playwright.sync_api import expect

from tests.support.model import answer, call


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
