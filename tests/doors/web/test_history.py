"""The timeline, the activity and the changes over HTTP, and the stream that says when to ask again."""

import json
import shutil

import pytest

from loom.bus import events
from loom.changes import journal
from loom.changes.record import Change
from loom.doors.web import following
from loom.features.loop import notices, signal_files
from loom.features.loop.cards import Cards
from loom.features.loop.tick import analyze
from loom.index.index import Index
from loom.vault.edit import Edit
from loom.vault.scan import Scan
from loom.work.proposals import Proposals
from loom.work.running import as_watching
from tests.support.cards import Outside, file_card, say_yes


def receive(box, *subjects):
    """Make a card of a mail for each subject, and give their ids by subject."""
    mails = [{"from": "ann@example.org", "subject": each, "message_id": f"<{each}@x>"} for each in subjects]
    signal_files.inject(box.vault(), json.dumps([{"source": "gmail", "payload": each} for each in mails]).encode())
    analyze(box.vault())
    return {card.facts["subject"]: card.id for card in Cards(box.vault()).all()}


def write(box, summary, path):
    return journal.commit(box.vault(), Change("owner", summary, [Edit(path, None, f"{summary}\n".encode())]))


def walked(api, route, field, **query):
    found, reply = [], {"more": True}
    while reply["more"]:
        reply = api.ok("GET", f"/api/{route}", params={**query, "before": found[-1]["id"] if found else ""})
        assert reply[field] or not found
        found += reply[field]
    return found


def cards_on_timeline(api):
    entries = walked(api, "timeline", "entries", limit=2)
    return {each["payload"]["subject"]: each["card_now"] for each in entries if each["kind"] == "signal"}


def test_each_signal_has_the_fate_of_its_own_card_and_events_say_the_same(api, box, monkeypatch):
    Outside(monkeypatch)
    ids, cards = receive(box, "sent", "marked", "dismissed", "open", "ready"), Cards(box.vault())
    for name in ("sent", "ready"):
        cards.run(ids[name], text="Yes.")
    say_yes(box, ids["sent"])
    api.ok("POST", f"/api/done/{ids['marked']}")
    api.ok("POST", f"/api/dismiss/{ids['dismissed']}")
    notices.notify(box.vault(), "Build done")
    assert {
        name: (now["status"], now["closed_as"], now["prepared"]) for name, now in cards_on_timeline(api).items()
    } == {
        "sent": ("done", "sent", True),
        "marked": ("done", "marked done", False),
        "dismissed": ("dismissed", None, False),
        "open": ("pending", None, False),
        "ready": ("pending", None, True),
    }
    assert api.ok("GET", "/api/timeline")["entries"][0]["title"] == "Build done"
    told = api.ok("GET", "/api/activity?routine=0")["events"]
    assert [(each["text"], each["item"], each["status"]) for each in told if each["item"]][:3] == [
        ("You dismissed “ann@example.org: dismissed”", ids["dismissed"], "dismissed"),
        ("Marked done: “ann@example.org: marked”", ids["marked"], "done"),
        ("Sent: “ann@example.org: sent”", ids["sent"], "done"),
    ]
    routine = {each["type"] for each in api.ok("GET", "/api/activity")["events"]} - {each["type"] for each in told}
    assert routine == {"signals.stored", "signals.triaged", "notice.raised"}


@pytest.mark.parametrize("where", ["subject", "body", "the cut", "another field"])
def test_a_private_name_or_a_secret_in_a_mail_is_served_nowhere(api, box, monkeypatch, where):
    box.write("Zanzibar trip.md", "Soon.\n")
    link, filler = "[[Zanzibar trip]]", "word " * 400
    fields = {
        "subject": {"subject": f"About {link}"},
        "body": {"body": f"{filler}{link}"},
        "the cut": {"remark": f"{filler[:288]}{link}"},
        "another field": {"attachments": [{"name": link}]},
    }[where]
    mail = {"from": "ann@example.org", "subject": "Lunch", "labels": ["hunter2hunter2"], **fields}
    mails = [{**mail, "from": sender} for sender in ("ann@example.org", "noreply@example.org")]  # the last is skipped
    signal_files.inject(box.vault(), json.dumps([{"source": "gmail", "payload": each} for each in mails]).encode())
    analyze(box.vault())
    (card,) = Cards(box.vault()).all()
    routes = ["decisions", f"decision/{card.id}", "timeline", "signals", "activity"]

    def served():
        tools = [api.post("/api/tools/read_card", json={"id": card.id}), api.post("/api/tools/list_cards")]
        return "\n".join(reply.text for reply in [*tools, *(api.get(f"/api/{route}") for route in routes)])

    assert "Zanzibar" in served() and "hunter2" in served()
    box.write("Zanzibar trip.md", "Soon. #private\n")
    monkeypatch.setenv("LOOM_GITHUB_TOKEN", "hunter2hunter2")
    assert "Zanzibar" not in served() and "hunter2" not in served()
    assert "noreply@example.org" in api.get("/api/timeline").text
    assert api.ok("GET", "/api/decisions")["total"] == (0 if where == "subject" else 1)


def test_a_payload_that_cannot_be_shown_whole_cannot_be_approved(api, box, monkeypatch):
    outside = Outside(monkeypatch)
    card = Cards(box.vault()).run(file_card(box, message_id="<hunter2hunter2@x>").id, text="Yes.")
    assert "hunter2" in str(card.payload) and "hunter2" not in card.shown
    monkeypatch.setenv("LOOM_GITHUB_TOKEN", "hunter2hunter2")
    served = api.ok("GET", f"/api/decision/{card.id}")
    assert served["payload"] is None and "only in the terminal" in served["notice"]
    assert api.code("POST", f"/api/approve/{card.id}", json={"seal": card.seal}) == (403, "refused")
    assert outside.done == []


def test_a_card_in_the_trash_keeps_its_history_unless_it_is_private(api, box, monkeypatch):
    ids, cards = receive(box, "plain", "quokka", "kept"), Cards(box.vault())
    for name in ("plain", "quokka", "kept"):
        cards.done(ids[name])
    path = cards.find(ids["quokka"]).path
    box.write(path, box.read(path).replace("---\n", "---\nloom: private\n", 1))
    for name in ("plain", "quokka"):
        cards.store.discard(cards.find(ids[name]))
    assert {name: now["trashed"] for name, now in cards_on_timeline(api).items()} == {"plain": True, "kept": False}
    done = [each for each in api.ok("GET", "/api/activity")["events"] if each["type"] == "item.done"]
    assert [each["status"] for each in done] == ["done", "trashed"]
    for _ in ("in the trash", "gone for good"):
        assert [
            route for route in ("timeline", "signals", "activity") if "quokka" in api.get(f"/api/{route}").text
        ] == []
        assert api.ok("GET", "/api/timeline")["withheld"]
        shutil.rmtree(box.root / ".trash", ignore_errors=True)


def test_the_cursor_reaches_everything_across_rolled_logs_and_past_what_is_not_shown(api, box, monkeypatch):
    monkeypatch.setattr(events, "ROLL_BYTES", 700)
    vault, names = box.vault(), [f"Note {number}" for number in range(7)]
    for name in names:
        write(box, name, f"{name}.md")
        write(box, "Secret", f"private/{name}.md")
    untold = {"id": "0", "ts": vault.timestamp(), "actor": "memory", "type": "memory.used"}
    with (box.root / "events.jsonl").open("a") as log:
        log.write(f"{json.dumps(untold)}\n" * 6000)
    assert len(events.parts_in(box.root / "ops/events")) > 2
    assert [each["summary"] for each in walked(api, "changes", "changes", limit=3)] == names[::-1]
    assert [each["notes"] for each in walked(api, "activity", "events", limit=3)] == [[f"{n}.md"] for n in names[::-1]]
    assert api.ok("GET", "/api/changes?limit=1")["withheld"] and api.ok("GET", "/api/activity?limit=1")["withheld"]
    assert "withheld" not in api.ok("POST", "/api/tools/list_changes")
    assert api.ok("GET", "/api/changes?before=nothing")["changes"] == []


def test_a_change_leads_with_its_rename_and_names_the_notes_that_can_be_opened(api, box):
    box.write("Old.md", "Text\n")
    box.write("Index.md", "[[Old]]\n")
    edits = [Edit("Index.md", b"[[Old]]\n", b"[[New]]\n"), Edit.rename("Old.md", "New.md")]
    id = journal.commit(box.vault(), Change("owner", "Move it", edits)).id
    change = api.ok("GET", f"/api/changes/{id}")
    assert change["diff"].startswith("--- Old.md\n+++ New.md\n(moved)\n") and change["notes"] == ["Index.md", "New.md"]
    for _ in range(3):
        id = api.ok("POST", f"/api/undo/{id}")["change"]
    titles = [each["title"] for each in api.ok("GET", "/api/changes")["changes"]]
    assert titles == ["Undo: Move it", "Redo: Move it", "Undo: Move it", "Move it"]


def test_a_change_stays_in_view_when_its_note_moves_between_a_scan_and_the_reading(api, box, monkeypatch):
    id = write(box, "Plan", "Plan.md").id
    assert api.ok("GET", f"/api/changes/{id}")["notes"] == ["Plan.md"]
    (box.root / "Plan.md").touch()
    box.write("Brief.md", "Here for a moment.\n")
    box.write("Other.md", "It stays.\n")
    scan = Scan(box.vault())
    (box.root / "Plan.md").rename(box.root / "Plans.md")
    (box.root / "Brief.md").unlink()
    with monkeypatch.context() as patch:
        patch.setattr("loom.index.index.current_scan", lambda vault: scan)
        with Index(box.vault()) as index:
            assert sorted(index.notes()) == ["Other.md", "Plan.md"]
    assert [each["id"] for each in api.ok("GET", "/api/changes")["changes"]] == [id]


def test_the_stream_catches_up_on_a_burst_of_any_size(api, box):
    vault = box.vault()
    burst = [{"id": f"e{n}", "ts": vault.timestamp(), "actor": "loop", "type": "notice.raised"} for n in range(700)]
    box.write("events.jsonl", "".join(f"{json.dumps(each)}\n" for each in burst))
    with api.stream("GET", "/api/activity/stream?after=e0") as reply:
        told = api.events(reply)
        assert [next(told)[1].get("id") for _ in burst] == [None, *(each["id"] for each in burst[1:])]


@pytest.mark.parametrize("cause", ["moved", "edited", "marked", "withheld event", "setting", "worker"])
def test_the_stream_says_that_something_changed_and_not_what(api, box, monkeypatch, cause):
    monkeypatch.setattr(following, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(following, "OUTSIDE_SECONDS", 0.02)
    vault, note = box.vault(), box.write("Health/Rash.md", "Itchy.\n")
    proposal = Proposals(vault).file(Change("builder", "Mend", [Edit("List.md", None, b"Milk\n")]))
    (box.root / "ops/proposals/dismissed").mkdir()
    worker = as_watching(vault, "loop")
    causes = {
        "moved": lambda: shutil.move(box.root / proposal.path, box.root / "ops/proposals/dismissed"),
        "edited": lambda: box.write(proposal.path, box.read(proposal.path) + "Hm.\n"),
        "marked": lambda: note.write_text("---\nloom: private\n---\nItchy.\n"),
        "withheld event": lambda: events.record(vault, "outbox", "message.sent", private=True, to="page"),
        "setting": lambda: monkeypatch.setenv("LOOM_PRIVATE", "Health"),
        "worker": worker.__enter__,
    }
    with api.stream("GET", "/api/activity/stream", timeout=20) as reply:
        lines = (line for line in reply.iter_lines() if not line.startswith(":"))
        assert [next(lines) for _ in range(3)] == ["event: ready", "data: {}", ""]
        causes[cause]()
        assert [next(lines), next(lines)] == ["event: changed", ""]


def test_what_idle_programs_write_is_no_news(box):
    quiet = [".obsidian/workspace.json", "Loom.md", "ops/Logbook.md", "ops/signals/kept/seen.txt", "Home/.a.md.swp"]
    assert [path for path in [*quiet, "Home/A.md"] if following._matters(box.vault(), path)] == ["Home/A.md"]
