"""The list of decisions, and the state around it."""

import random
import shutil
from dataclasses import replace

import pytest

from loom.changes.record import Change
from loom.core.caller import Caller
from loom.doors.web.app import make_app
from loom.features.loop import tick
from loom.features.loop.cards import Cards
from loom.index import update
from loom.privacy.gate import Gate
from loom.privacy.kept_answers import KeptAnswers
from loom.vault import scan
from loom.vault.edit import Edit
from loom.work import decision_list, decisions
from loom.work.proposals import Proposals
from tests.doors.web.conftest import TOKEN
from tests.support.cards import file_card
from tests.support.platforms.serving import serving
from tests.support.platforms.slack import FakeSlack
from tests.support.sandbox import eventually

PRIVATE = "---\nloom: private\n---\n"


@pytest.fixture
def settled(monkeypatch):
    """Rely at once on what is kept of a file, as Loom does once it is two seconds old."""
    for module in (scan, update):
        monkeypatch.setattr(module, "STAMP_TRUSTED_AFTER_NS", 0)


def listing(api, **query):
    return api.ok("GET", "/api/decisions", params=query)


def titles(api, **query):
    return [each["title"] for each in listing(api, **query)["decisions"]]


def card(box, title, type="draft_reply", **fields):
    return file_card(box, type, title=title, thread=title, **fields)


def propose(box, path, title):
    before = (box.root / path).read_bytes()
    return Proposals(box.vault()).file(Change("builder", title, [Edit(path, before, before + f"{title}\n".encode())]))


def test_it_is_searched_filtered_sorted_and_paged(api, box):
    store = Cards(box.vault()).store
    filed = [
        card(box, "Mail", body="Die Straße ist GESPERRT", date="Tue, 2 Mar 2027 23:30:00 -0000"),
        card(box, "Fair", "rsvp", start="2027-05-01"),
        card(box, "Call", "rsvp", start="2027-04-01T09:00"),
        card(box, "Chat", "slack_reply", ts="1700000000.000100"),
    ]
    # As text the times are in another order.
    for each, created, confidence in zip(
        filed, ("12:00+05:00", "08:00Z", "04:00-05:00", "10:00Z"), "3915", strict=True
    ):
        saved = store.save(replace(each, confidence=float(f"0.{confidence}")), "pending")
        store.queue.update(saved.item, {"created": f"2020-01-01T{created}"})

    assert titles(api) == ["Chat", "Call", "Fair", "Mail"] == titles(api, sort="oldest")[::-1]
    assert titles(api, sort="confidence") == ["Fair", "Chat", "Mail", "Call"]
    assert [(each["title"], each["when"]) for each in listing(api, sort="when")["decisions"]] == [
        ("Fair", "2027-05-01"),
        ("Call", "2027-04-01T09:00:00"),
        ("Mail", "2027-03-02T23:30:00+00:00"),
        ("Chat", "2023-11-14T22:13:20+00:00"),
    ]
    assert titles(api, q=" gesperrt  STRASSE ana@") == ["Mail"] and titles(api, q="gesperrt planning") == []
    assert titles(api, type="rsvp") == ["Call", "Fair"] and titles(api, source="slack") == ["Chat"]
    part = listing(api, source="gcal", limit=1)
    assert (part["total"], part["more"], part["sources"]) == (2, True, {"gmail": 1, "gcal": 2, "slack": 1})
    assert titles(api, offset=1, limit=2) == ["Call", "Fair"] and not listing(api, offset=2, limit=2)["more"]
    assert api.code("GET", "/api/decisions?sort=size") == api.code("GET", "/api/decisions?offset=-1") == (400, "usage")

    card(box, "Mail", version="2", body="Any news?")
    assert titles(api)[0] == "Mail" and titles(api, q="gesperrt") == []


def test_decided_and_failed_proposals_of_every_kind_are_under_their_tabs(api, box, settled, monkeypatch):
    for name in ("Applied", "Refused", "Stale"):
        box.write(f"{name}.md", "A line.\n")
    applied, refused = (propose(box, f"{name}.md", name) for name in ("Applied", "Refused"))
    stale = Proposals(box.vault()).file(Change("builder", "Stale", [Edit("Stale.md", b"A line.\n", b"The line.\n")]))
    box.write("Stale.md", "Other words.\n")
    api.ok("POST", f"/api/dismiss/{refused.id}")
    for each in (applied, stale):
        api.post(f"/api/approve/{each.id}")
    with serving(FakeSlack(), monkeypatch) as slack:
        for text in ("Quince", "Medlar"):
            box.tool("propose_send", to="slack:C0GENERAL", text=text)
        sent, lost = (listing(api, type="send", q=text)["decisions"][0]["id"] for text in ("Quince", "Medlar"))
        api.ok("POST", f"/api/approve/{sent}")
        slack.errors["chat.postMessage"] = "is_archived"
        api.post(f"/api/approve/{lost}")

    tabs = {tab: listing(api, status=tab)["decisions"] for tab in decision_list.TABS}
    ids = {tab: {each["id"] for each in found} for tab, found in tabs.items()}
    assert ids == {"pending": set(), "done": {applied.id, sent}, "dismissed": {refused.id}, "failed": {stale.id, lost}}
    assert api.ok("GET", "/api/state")["counts"] == {"pending": 0, "done": 2, "dismissed": 1, "failed": 2}
    for each in tabs["done"] + tabs["failed"]:
        alone = api.ok("GET", f"/api/decision/{each['id']}")
        assert (each["status"], each["result"]) == (alone["status"], alone["result"]) and each["result"]


def test_a_search_confirms_no_private_word_and_no_secret(api, box, monkeypatch):
    box.write("Zanzibar.md", "A trip.\n")
    box.write("People/Ann.md", "A friend.\n")
    card(box, "Quince", refs=["[[People/Ann]]"])
    card(box, "Long", body=f"{'word ' * 400} [[Zanzibar]] hunter2hunter2")
    assert [titles(api, q=word) for word in ("quince", "zanzib", "hunter2")] == [["Quince"], ["Long"], ["Long"]]
    assert not listing(api)["withheld"]

    box.write("Zanzibar.md", f"{PRIVATE}A trip.\n")
    box.write("People/Ann.md", f"{PRIVATE}A friend.\n")
    assert titles(api) == ["Long"]
    assert listing(api, q="quince") == listing(api, q="zanzib") == listing(api, q="nothing-of-the-kind")
    assert listing(api, q="quince")["withheld"] is True and not listing(api, status="done")["withheld"]
    assert listing(api)["types"] == {"draft_reply": 1}
    monkeypatch.setenv("LOOM_GITHUB_TOKEN", "hunter2hunter2")
    assert titles(api, q="hunter2") == titles(api, q=TOKEN) == []


def move(box, old, new):
    (box.root / new).parent.mkdir(parents=True, exist_ok=True)
    (box.root / old).rename(box.root / new)


def link_folder(box):
    move(box, "People", "Private/People")
    (box.root / "People").symlink_to(box.root / "Private/People")


HIDING = {
    "marked": lambda box, _: box.write("People/Ann.md", f"{PRIVATE}A friend."),
    "source marked": lambda box, _: box.write("Diary.md", "Met Ann. #private\n"),
    "transcript marked": lambda box, _: box.write("ops/chats/page/2027-01-01.md", "Of Ann. #private\n"),
    "moved": lambda box, _: move(box, "People/Ann.md", "Private/Anne.md"),
    "linked": lambda box, _: link_folder(box),
    "deleted": lambda box, _: (box.root / "People/Ann.md").unlink(),
    "trashed": lambda box, _: move(box, "People/Ann.md", ".trash/Ann.md"),
    "setting": lambda _, monkeypatch: monkeypatch.setenv("LOOM_PRIVATE", "People"),
    "folder missing": lambda _, monkeypatch: monkeypatch.setenv("LOOM_PRIVATE", "Gone"),
}


@pytest.mark.parametrize("how", HIDING)
def test_what_was_listed_is_withheld_at_once(api, box, settled, monkeypatch, how):
    box.settle_names()
    box.write("Diary.md", "Met Ann.\n")
    box.write("ops/chats/page/2027-01-01.md", "Of Ann.\n")
    box.write("People/Ann.md", '---\nsaid-in: ["[[Diary]]", ops/chats/page/2027-01-01.md]\n---\nA friend.\n')
    card(box, "Lunch", refs=["[[People/Ann]]"])
    assert titles(api) == titles(api) == titles(api) == ["Lunch"]

    HIDING[how](box, monkeypatch)
    assert titles(api) == [] and api.ok("GET", "/api/state")["counts"]["pending"] == 0


def test_a_file_that_is_there_for_a_moment_leaves_no_verdict_behind(box, settled):
    def exists_for_a_moment(gate, path):
        gate.judge.read(path)
        file = box.write(path, "Here.\n")
        found = gate.judge.exists(path)
        file.unlink()
        return found

    kept = KeptAnswers(exists_for_a_moment)
    for _ in range(2):
        with Gate(box.vault(), Caller.remote_owner()) as gate:
            assert kept.of(gate, ["Ann.md"]) == [False]


def test_an_attachment_is_judged_again_when_its_folder_leads_elsewhere(box, settled, monkeypatch):
    box.write("Maps/Map.png", "An image.")
    scanned, kept = scan.Scan(box.vault()), KeptAnswers(Gate.shows)
    monkeypatch.setattr("loom.index.index.current_scan", lambda vault: scanned)  # as on a network drive, for a while

    def shown():
        with Gate(box.vault(), Caller.remote_owner()) as gate:
            return kept.of(gate, ["Maps/Map.png"])

    assert shown() == shown() == shown() == [True]
    move(box, "Maps", "Private/Maps")
    (box.root / "Maps").symlink_to(box.root / "Private/Maps")
    assert shown() == [False]


def test_no_request_has_to_make_the_api_document(box):
    assert "/api/decisions" in make_app(box.vault, print).openapi_schema["paths"]


@pytest.mark.parametrize("seed", range(2))
def test_what_is_kept_agrees_with_a_fresh_look_whatever_happens_to_the_notes(box, settled, seed):
    chance, names = random.Random(seed), ["Ann.md", "Bo.md", "Wiki.md", "Ann 2.md", "Plan.md", "Map.png"]
    folders = ["", "", "People/", "Private/", ".trash/", ".trash/private/", "ops/tasks/"]

    def text(name):
        other = chance.choice(names).removesuffix(".md")
        opening = chance.choice(
            ["", "", "", PRIVATE, "---\nwritten-by: loom\n---\n", f'---\nsaid-in: "[[{other}]]"\n---\n']
        )
        return f"{opening}All about {name}, at some length.\n- “All about {other}.md” — [[{other}]]\n"

    box.settle_names()
    for name in names:
        box.write(name, f"All about {name}, at some length.\n")
    for name in names:
        card(box, f"Of {name}", refs=[f"[[{name.removesuffix('.md')}]]"])
        card(box, f"Names {name}", body=f"{'word ' * chance.choice([1, 400])}[[{name.removesuffix('.md')}]]")
    for name in names[:3]:
        proposal = propose(box, name, f"Edit {name}")
    Proposals(box.vault()).put_in(proposal.id, "approved")
    outcomes = set()
    for _ in range(40):
        name = chance.choice(names)
        there = [folder + name for folder in folders if (box.root / folder / name).exists()]
        step = chance.choice(["write", "write", "move", "move", "delete", "forget"]) if there else "write"
        if step == "write":
            box.write(chance.choice([*there, name]), text(name))
        elif step == "move":
            move(box, chance.choice(there), chance.choice(folders) + chance.choice([name, name, *names[:5]]))
        elif step == "delete":
            (box.root / chance.choice(there)).unlink()
        else:
            shutil.rmtree(box.vault().cache_folder, ignore_errors=True)

        with Gate(box.vault(), Caller.remote_owner()) as gate:
            kept = {each.decision.id: each for each in decision_list.every(gate).shown}
        with Gate(box.vault(), Caller.remote_owner()) as gate:
            queue = Proposals(gate.vault).queue
            fresh = {item.id: item for item in queue.items(*queue.states) if gate.shows_item(item.note)}
            assert set(kept) == set(fresh)
            for id, item in fresh.items():
                decision = decisions.masked(gate, decisions.kind_of(item).read(item))
                assert kept[id].decision.as_json() == decision.as_json()
                if signal := decision.details.get("signal"):
                    assert gate.masked(signal["payload"]["body"]).lower() in kept[id].words
        outcomes.add(frozenset(kept))
    assert len(outcomes) > 8


def test_the_state_says_why_no_card_may_come(api, box, monkeypatch):
    def state():
        found = api.ok("GET", "/api/state")
        return found["workers"], [each["code"] for each in found["alerts"]]

    assert state() == ([], ["no_account", "loop_off"])
    monkeypatch.setenv("LOOM_LOOP", "1")
    with serving(FakeSlack(), monkeypatch):
        assert state() == ([], ["worker_stopped"])
        worker = box.start("worker", "loop", "--watch")
        eventually(lambda: "loop" in api.ok("GET", "/api/state")["last_ticks"])
        assert state() == (["loop"], [])
        worker.kill()
        worker.wait()
        assert state() == ([], ["worker_stopped"])
        box.run("tick")  # as a timer does
        assert "builder" in state()[0] and state()[1] == []
        monkeypatch.setenv("LOOM_SLACK_TOKEN", "xoxp-revoked")
        assert state()[1] == []  # no account is asked
        box.run("loop", "tick")
        assert state()[1] == ["account_down"]
    tick.save_state(box.vault(), {"ticked": box.vault().now().timestamp() - 7200, "platforms": {}})
    assert state()[1] == ["worker_late"]
