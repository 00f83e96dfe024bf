"""The conversation in the page."""

import threading

from playwright.sync_api import expect

from loom.changes.record import Change
from loom.vault.edit import Edit
from loom.work import outbox
from loom.work.proposals import Proposals
from tests.support.browser import MARKUP, PHONE
from tests.support.model import answer, call, plan

BOILER = "The boiler is serviced in <b>May</b>."
GIVE_FILE = """([kind, name]) => {
  const data = new DataTransfer();
  data.items.add(new File([`Notes on ${name}.`], name));
  const event = kind === "drop" ? new DragEvent(kind, { dataTransfer: data, bubbles: true }) : new ClipboardEvent(kind, { clipboardData: data, bubbles: true });
  document.activeElement.dispatchEvent(event);
}"""  # noqa: E501


def send(site, text):
    expect(site.button("Send")).to_be_visible()
    site.page.get_by_label("Message").fill(text)
    site.press("Enter")


def test_an_answer_outlives_a_reload_and_opens_its_note_and_a_run_can_be_stopped(box, model, site):
    box.write("Boiler.md", f"{BOILER}\n\nThe key is under the pot.\n")
    released = threading.Event()
    model.respond = lambda request: (released.wait(60), answer("In **May**.", "Boiler.md", BOILER))[1]
    page = site.open("ask")
    send(site, "When is the boiler serviced?")
    page.get_by_label("Message").fill("Half a thou")
    expect(page.locator("#turns .busy")).to_contain_text("Reading")
    page.reload()
    expect(site.button("Stop")).to_be_visible()
    expect(page.get_by_label("Message")).to_have_value("Half a thou")
    released.set()
    expect(page.locator(".answer strong")).to_have_text("May")
    page.reload()
    page.locator("a.quote").click()
    expect(page.locator("#note-view")).to_contain_text("under the pot")
    page.go_back()
    expect(page.locator(".turn.own")).to_have_text(["When is the boiler serviced?"])

    released.clear()
    send(site, "And who does that?")
    site.button("Stop").click()
    expect(page.locator(".turn").last).to_contain_text("Stopped.")
    released.set()
    site.button("Start afresh").click()
    expect(page.get_by_text("Ask your vault")).to_be_visible()


def test_a_figure_opens_the_rows_that_it_rests_on(box, model, site):
    box.write("Costs.md", "- Tea $4\n- Cake $3\n")
    model.script(call("submit_answer", answer="You spent $7.", queries=["SELECT sum(number) FROM amounts"]))
    page = site.open("ask")
    send(site, "What did I spend?")
    page.locator('#turns a[href^="#/rows/"]').click()
    expect(page.locator("#rows-view")).to_contain_text("Cake $3")
    expect(page.get_by_text("Written by Loom")).to_have_count(0)

    box.write("Plan.md", "- [ ] Buy jam %%loom%%\n")
    model.script(call("submit_answer", answer="Buy jam.", queries=["SELECT text FROM tasks"]))
    site.button("Back").click()
    send(site, "What did you suggest?")
    page.locator('.figure:has-text("Written by Loom") a').click()
    expect(page.locator("#rows-view header")).to_contain_text("Written by Loom")


def test_thoughts_and_files_are_saved_and_words_come_back_if_they_were_not(box, site):
    page = site.open("ask")
    send(site, MARKUP)
    expect(page.locator(".turn")).to_contain_text([MARKUP, "Saved."])
    site.button("Undo").click()
    expect(page.locator(".turn").last).to_contain_text("Undid")
    assert box.notes_in("inbox") == [] and page.locator("#turns :is(img, script)").count() == 0

    page.evaluate(GIVE_FILE, ["paste", "Pasted.txt"])
    site.link("Timeline").click()
    outbox.deliver(box.vault(), "page", "Feed the cat", "a reminder")
    expect(page.locator("#toast")).to_contain_text("Loom has a message for you.")
    page.evaluate(GIVE_FILE, ["drop", "Dropped.txt"])
    page.route("**/api/conversation", lambda route: route.abort() if route.request.post_data else route.fallback())
    send(site, "Two files")
    expect(page.locator("#ask-problem")).to_contain_text("doubles nothing")
    expect(page.get_by_label("Message")).to_have_value("Two files")
    page.unroute_all()
    site.press("Enter")
    expect(page.locator(".turn").last.get_by_role("link")).to_have_text(["Pasted", "Dropped"])


def test_a_gap_is_filed_from_passages_and_its_question_is_answered_in_the_page(box, site):
    box.write("Music.md", "The zither prize is given each spring.\n")
    page = site.open("ask")
    send(site, "Who won the zither prize?")
    site.button("Not what I needed").click()
    expect(page.locator(".turn").last).to_contain_text("Filed gap")
    site.button("Work on gaps now").click()
    page.get_by_text("Loom has a question for you").click()
    page.get_by_label("Your reply").fill("Ann won the zither prize.")
    page.reload()
    page.get_by_text("Loom has a question for you").click()
    site.button("Reply").click()
    expect(page.locator("#questions")).to_be_hidden()
    assert any(b"Ann won the zither prize." in data for data in box.snapshot(bookkeeping=False).values())
    site.button("Work on gaps now").click()
    expect(page.locator(".turn").last).to_contain_text("worked through")
    page.keyboard.type("cats")
    expect(page.get_by_label("Message")).to_have_value("cats")

    send(site, "Where is my kayak stored?")
    expect(page.locator(".turn .notice")).to_contain_text("A gap is filed")


def test_a_message_is_a_repeat_only_while_the_same_words_and_files_have_no_reply(box, site):
    page, keys = site.open("ask"), []
    message, problem = page.get_by_label("Message"), page.locator("#ask-problem")

    def cut_off(route, *, arrives=False):
        if route.request.method != "POST":
            return route.fallback()
        keys.append(route.request.post_data.split("\r\n")[3])
        if arrives:
            route.fetch(headers=route.request.headers | {"origin": site.url}).body()
        return route.abort()

    page.route("**/api/conversation", cut_off)
    for name in ("First.txt", "First.txt", "Other.txt"):
        page.evaluate(GIVE_FILE, ["drop", name])
        send(site, "A letter")
        expect(problem).to_contain_text("doubles nothing")
        page.reload()
        expect(problem).to_contain_text("Add your files again")
        page.reload()
        expect(message).to_have_value("A letter")
    assert keys[0] == keys[1] != keys[2]

    page.route("**/api/conversation", lambda route: cut_off(route, arrives=True))
    for turns in (2, 4):
        send(site, "Fed the cat.")
        expect(page.locator(".turn")).to_have_count(turns)
        expect(message).to_have_value("")


def test_signing_out_drops_the_words_of_a_message_under_way(box, model, site):
    box.write("Boiler.md", BOILER)
    released = threading.Event()
    model.respond = lambda request: (released.wait(60), answer("In May.", "Boiler.md", BOILER))[1]
    page = site.open("ask")
    send(site, "When is the boiler serviced?")
    expect(page.locator("#turns .busy")).to_contain_text("Reading")
    page.once("dialog", lambda dialog: dialog.accept())
    site.button("Sign out").click()
    expect(page.locator("#gate")).to_be_visible()
    released.set()
    assert page.evaluate("sessionStorage.length") == 0
    expect(site.open("ask").locator(".answer")).to_be_visible()


def test_a_draft_is_marked_as_looms_revised_and_saved(box, model, site):
    box.write("Boiler.md", "It has leaked since Monday.")
    cited = [{"path": "Boiler.md", "quote": "It has leaked since Monday."}]
    texts = ("Dear landlord, the boiler has leaked since Monday [1].", "It has leaked since Monday [1].")
    model.planner = plan("write")
    model.script(*(call("submit_draft", title="Letter", text=text, citations=cited) for text in texts))
    page = site.open("ask")
    send(site, "draft a note to the landlord")
    expect(page.locator(".turn").last).to_contain_text("Written by Loom")
    send(site, "shorter")
    expect(page.locator(".answer")).to_have_text([text.replace(" [1]", "") for text in texts])
    site.button("Save the draft").click()
    expect(site.button("Undo")).to_be_visible()
    saved = box.read(*box.notes_in("inbox"))
    assert "written-by: loom" in saved and "It has leaked since Monday (" in saved


def test_nothing_that_a_yes_would_approve_is_out_of_sight(box, site):
    text = f"{'Pay the rent. ' * 20}To \u202ennA.\n"
    proposal = Proposals(box.vault()).file(Change("builder", "Add a note", [Edit("New.md", None, text.encode())]))
    site.page.set_viewport_size(PHONE)
    payload = site.open("ask").locator(".turn pre")
    send(site, f"/show {proposal.id}")
    expect(payload).to_contain_text("To U+202EnnA.")
    assert payload.evaluate("(block) => block.scrollWidth <= block.clientWidth")
