"""Timeline, Activity and Changes in the page."""

import json

import pytest
from playwright.sync_api import expect

from loom.changes import journal
from loom.changes.record import Change
from loom.features.loop import signal_files
from loom.features.loop.tick import analyze
from loom.index.index import Index
from loom.vault.edit import Edit
from tests.support.browser import MARKUP, PHONE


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


def commit(box, summary, *edits):
    for edit in edits:
        if edit.before is not None:
            (box.root / edit.path).write_bytes(edit.before)
    return journal.commit(box.vault(), Change("owner", summary, edits))


def test_a_diff_says_what_happened_marks_the_words_and_can_be_undone_and_redone(box, site):
    box.write("Old.md", "Text\n")
    long = " ".join(f"word{number}" for number in range(5000))
    change = commit(
        box,
        "Tidy up",
        Edit("Links.md", b"See [[Old]] for the boiler.\r\nEnd\r\n", b"See [[New]] for the boiler.\r\nEnd\r\n"),
        Edit("Kanji.md", "明日は東京に行きます。\n".encode(), "明日は大阪に行きます。\n".encode()),
        Edit("Long.md", f"a {long} b\n".encode(), f"c {long} d\n".encode()),
        Edit("Dashes.md", b"Top\n-- gone\n", b"Top\n++ come\n"),
        Edit("Fresh.md", None, f"{MARKUP}\n".encode()),
        Edit("Stale.md", b"Bye\n", None),
        Edit("Photo.png", None, b"\0PNG"),
        Edit.rename("Old.md", "New.md"),
    )
    page = site.open(f"changes/{change.id}")
    expect(page.locator(".diff .file")).to_have_text(
        [
            "Renamed Old to New",
            *(f"Edited {name}" for name in ("Links", "Kanji", "Long", "Dashes")),
            "Created Fresh",
            "Moved Stale to the trash",
            "Created Photo.png, a file of 4 bytes",
        ]
    )
    expect(page.locator("del mark")).to_have_text(["Old", "東京", "a", "b"])
    expect(page.locator("ins mark")).to_have_text(["New", "大阪", "c", "d"])
    expect(page.locator(".diff .box", has_text="Dashes").locator("del, ins")).to_have_text(["--- gone", "+++ come"])
    expect(page.locator(".diff ins").last).to_have_text(f"+{MARKUP}")
    expect(site.link("New")).to_have_attribute("href", "#/note/New.md")
    expect(site.link("Old")).to_have_count(0)

    site.act("Undo")
    expect(site.link("Old")).to_be_visible()
    page.locator("#toast").get_by_role("button", name="Undo").click()
    expect(site.link("New")).to_be_visible()
    site.act("Undo")
    site.act("Redo")
    expect(site.rows).to_have_count(5)
    assert box.read("Links.md").startswith("See [[New]]") and not (box.root / "Stale.md").exists()


@pytest.mark.parametrize("view", ["activity", "changes"])
def test_a_long_list_goes_further_back_and_keeps_its_place(box, site, view):
    with Index(box.vault()) as index:
        for number in range(60):
            change = Change("owner", f"Write <{number}>", [Edit(f"{number}.md", None, b"Text\n")])
            journal.commit(box.vault(), change, index=index)
    site.page.set_viewport_size(PHONE)
    page = site.open(view)
    entries = page.locator(f"#{view}-view [data-id]")
    for count in (40, 60):
        site.button("Show earlier").click()
        expect(entries).to_have_count(count)
    expect(site.button("Show earlier")).to_have_count(0)
    watched = entries.filter(has_text="Write <20>")
    watched.evaluate("(entry) => entry.scrollIntoView({block: 'center'})")
    top = watched.bounding_box()["y"]

    site.requests.clear()
    commit(box, "Write the newest", Edit("Newest.md", None, b"Text\n"))
    box.write("18.md", "---\nloom: private\n---\nText\n")
    expect(entries.filter(has_text="Write <18>")).to_have_count(0)
    assert watched.bounding_box()["y"] == pytest.approx(top, abs=1)
    assert [each.url for each in site.requests if each.url.endswith("before=")] == []
    expect(entries.filter(has_text="Write <55>")).to_be_hidden()  # it may be private by now

    watched.get_by_text("Write <20>").click()
    expect(site.panel.locator(".file")).to_have_text("Created 20")
    with page.expect_response("**/api/changes/*"):  # the list is hidden meanwhile
        commit(box, "Write the newest again", Edit("Newer.md", None, b"Text\n"))
    page.go_back()
    expect(watched).to_be_visible()
    assert watched.bounding_box()["y"] == pytest.approx(top, abs=1)

    entries.first.scroll_into_view_if_needed()
    expect(entries.first).to_contain_text("Write the newest again")
    expect(entries).to_have_count(61)
    expect(page.locator(f"#{view}-view .withheld")).to_contain_text("only in the terminal", use_inner_text=True)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
